"""Figures from stored curves."""

from fdc_tracking.plots.figures import (
    plot_comparison,
    plot_curve,
    plot_pool,
    save_comparison_plot,
    save_curve_plot,
    save_pool_plot,
)

__all__ = [
    "plot_comparison",
    "plot_curve",
    "plot_pool",
    "save_comparison_plot",
    "save_curve_plot",
    "save_pool_plot",
]

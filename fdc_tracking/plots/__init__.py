"""Figures from stored curves."""

from fdc_tracking.plots.figures import plot_comparison, plot_curve, plot_pool

__all__ = ["plot_comparison", "plot_curve", "plot_pool"]

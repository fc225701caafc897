"""Whole figures, with all their panels, as files or bytes. None of this needs pyplot."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from fdc_tracking.analysis import Comparison, Pool, Summary
from fdc_tracking.analysis.grid import Grid
from fdc_tracking.curve import Curve
from fdc_tracking.plots import panels
from fdc_tracking.plots.folds import draw_ranking_differences
from fdc_tracking.plots.heat_map import draw_heat_map, heat_map_height
from fdc_tracking.plots.overlay import draw_differences
from fdc_tracking.plots.style import Look, Style
from fdc_tracking.plots.text import set_legend

# Text stays text, so it can be edited and an SVG's viewer can supply any script.
EDITABLE: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": "fdc", "pdf.fonttype": 42}
UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def curve_figure(curve: Curve, summaries: Sequence[Summary], title: str, look: Look) -> Figure:
    """With a panel for each scorer's summary."""
    style, count = look.style, len(summaries)
    figure = _figure(style, panels.curve_height(curve, style) * (1 + 0.8 * (count - 1)))
    if style.is_narrow and count > 1:  # so that each has its legend beneath it
        axes = [part.subplots() for part in figure.subfigures(count, squeeze=False)[:, 0]]
    else:
        axes = list(figure.subplots(count, squeeze=False)[:, 0])
    for ax, summary in zip(axes, summaries, strict=True):
        own, heading = curve.for_scorer(summary.scorer), title * (ax is axes[0])
        set_legend(ax, panels.curve_panel(ax, own, summary, heading, look), style)
    return figure


def comparison_figure(comparison: Comparison, title: str, look: Look) -> Figure:
    """The overlay and, where runs are paired, their differences."""
    style = look.style
    figure = _figure(style, panels.comparison_height(comparison, style))
    if comparison.differences.empty or (panels.is_unswept(comparison) and style.is_narrow):
        scores = beside = figure.subplots()
    elif panels.is_unswept(comparison):
        figure.set_figwidth(1.25 * style.width)
        scores, beside = figure.subplots(1, 2, sharey=True, width_ratios=(2, 1))
        draw_ranking_differences(beside, comparison)
        panels.finish(beside, style)
    else:
        figure.set_figheight(1.45 * style.height)
        scores, below = figure.subplots(2, sharex=True, height_ratios=(2, 1))
        set_legend(scores, panels.comparison_panel(scores, comparison, title, look), style)
        scores.set_xlabel("")
        draw_differences(below, comparison, look.logx)
        panels.dash_by_colour(below, style)
        panels.finish(below, style)
        return figure
    set_legend(beside, panels.comparison_panel(scores, comparison, title, look), style)
    return figure


def pool_figure(pool: Pool, title: str, look: Look) -> Figure:
    figure = _figure(look.style, panels.pool_height(pool, look.style))
    ax = figure.subplots()
    set_legend(ax, panels.pool_panel(ax, pool, title, look), look.style)
    return figure


def heat_map_figure(grid: Grid, title: str, look: Look) -> Figure:
    figure = _figure(look.style, heat_map_height(grid, look.style))
    ax = figure.subplots()
    bar = draw_heat_map(ax, grid, look.style)
    panels.finish(ax, look.style, title, grid.sentence)
    panels.finish(bar, look.style)
    ax.grid(visible=False)
    return figure


def save_figure(figure: Figure, folder: Path, stem: str, style: Style) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for suffix in style.suffixes:
        (folder / f"{stem}.{suffix}").write_bytes(as_bytes(figure, suffix, style))


def as_bytes(figure: Figure, suffix: str, style: Style) -> bytes:
    file = io.BytesIO()
    with rc_context(EDITABLE), warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", r"Glyph \d+ .* missing from|Matplotlib currently does not"
        )
        if engine := figure.get_layout_engine():
            engine.execute(figure)
            figure.set_layout_engine(None)  # one layout serves every file
        figure.savefig(file, format=suffix, dpi=style.dpi, metadata=UNDATED.get(suffix))
    return file.getvalue()


def _figure(style: Style, height: float) -> Figure:
    return Figure((style.width, height), layout="constrained")

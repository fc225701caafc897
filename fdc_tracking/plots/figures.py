"""Whole figures from panels, as files or bytes. None of this needs pyplot."""

import io
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, starmap
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import LogFormatter, LogFormatterMathtext, ScalarFormatter
from matplotlib.transforms import Bbox

from fdc_tracking.analysis.comparison import Grid, Ranking
from fdc_tracking.analysis.pooling import MeanCurve
from fdc_tracking.plots.families import (
    MOST_MEMBERS_NAMED,
    MOST_RUNS_RANKED,
    draw_differences,
    draw_heat_map,
    draw_members,
    draw_overlay,
    draw_pool,
    draw_ranking,
    draw_ranking_differences,
    has_lines,
    heat_map_height,
)
from fdc_tracking.plots.frame import COLOURS, XAxis, tidy
from fdc_tracking.plots.style import Entry, Look, Style, set_heading, set_legend

# Text stays text, so it can be edited and an SVG's viewer can supply any script.
EDITABLE: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": "fdc", "pdf.fonttype": 42}
UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
DASHES = dict(zip(COLOURS[1:], [(4, 1.5), (1, 1), (6, 1, 1, 1), (2, 2), (8, 2)], strict=False))


@dataclass(frozen=True)
class Panel:
    """One chart, with the sentence that stands above it."""

    draw: Callable[[Axes, Look], Sequence[Entry]]  # returns the lines of its legend
    sentence: str = ""
    height: Callable[[Style], float] = lambda style: style.height

    def on(self, ax: Axes, title: str, look: Look) -> Sequence[Entry]:
        """Draw it with its heading, in a style, and return the lines of its legend."""
        entries = self.draw(ax, look)
        finish(ax, look.style, title, self.sentence)
        return entries


def height_for(rows: int, inches_each: float, style: Style) -> float:
    """Return the height of a panel that names so many rows."""
    return max(style.height, style.height / 2.75 + inches_each * style.scale * rows)


def comparison_panel(comparison: Ranking, axis: XAxis, sentence: str) -> Panel:
    def overlay(ax: Axes, look: Look) -> list[Entry]:
        entries = draw_overlay(ax, comparison, axis.with_log(look.logx), look)
        dash_by_colour(ax, look.style)
        return entries

    if comparison.first.axis.is_swept:
        return Panel(overlay, sentence)
    rows = min(len(comparison.curves), MOST_RUNS_RANKED)
    return Panel(
        lambda ax, look: draw_ranking(ax, comparison, look),
        sentence,
        lambda style: style.height / 2 + 0.34 * style.scale * rows,
    )


def pool_panel(pool: MeanCurve, axis: XAxis, sentence: str) -> Panel:
    def draw(ax: Axes, look: Look) -> list[Entry]:
        scaled = axis.with_log(look.logx)
        entries = (
            draw_pool(ax, pool, scaled, look) if has_lines(pool) else draw_members(ax, pool, look)
        )
        dash_by_colour(ax, look.style)
        return entries

    rows = 0 if has_lines(pool) else min(len(pool.curves), MOST_MEMBERS_NAMED)
    return Panel(draw, sentence, partial(height_for, rows, 0.2))


def plain_panel(draw: Callable[[Axes], object]) -> Panel:
    """Return the panel of a function that draws on axes, its legend included."""

    def without_entries(ax: Axes, _: Look) -> list[Entry]:
        draw(ax)
        return []

    return Panel(without_entries)


def figure_of(panels: Sequence[Panel], title: str, look: Look) -> Figure:
    """Return a figure with the panels one above the other."""
    style, count = look.style, len(panels)
    figure = _figure(style, panels[0].height(style) * (1 + 0.8 * (count - 1)))
    if style.is_narrow and count > 1:  # so that each has its legend beneath it
        axes = [part.subplots() for part in figure.subfigures(count, squeeze=False)[:, 0]]
    else:
        axes = list(figure.subplots(count, squeeze=False)[:, 0])
    for ax, panel in zip(axes, panels, strict=True):
        set_legend(ax, panel.on(ax, title if ax is axes[0] else "", look), style)
        if slanted := [label for label in ax.get_xticklabels() if label.get_rotation()]:
            tallest = max(label.get_window_extent().height for label in slanted)
            figure.set_figheight(figure.get_figheight() + tallest / figure.dpi)
    return figure


def comparison_figure(
    comparison: Ranking, axis: XAxis, sentence: str, title: str, look: Look
) -> Figure:
    """Return the runs' scores and, where they are paired, their differences."""
    style, panel = look.style, comparison_panel(comparison, axis, sentence)
    is_swept, has_differences = comparison.first.axis.is_swept, not comparison.differences.empty
    has_room = not style.is_for_print and (is_swept or not style.is_narrow)
    if not (has_differences and comparison.has_signal and has_room):
        return figure_of([panel], title, look)
    figure = _figure(style, 1.45 * style.height if is_swept else panel.height(style))
    if is_swept:
        scores, below = figure.subplots(2, sharex=True, height_ratios=(2, 1))
        set_legend(scores, panel.on(scores, title, look), style)
        scores.set_xlabel("")
        draw_differences(below, comparison, axis.with_log(look.logx))
        finish(below, style)
    else:
        figure.set_figwidth(1.25 * style.width)
        scores, beside = figure.subplots(1, 2, sharey=True, width_ratios=(2, 1))
        draw_ranking_differences(beside, comparison)
        finish(beside, style)
        set_legend(beside, panel.on(scores, title, look), style)
    return figure


def heat_map_figure(grid: Grid, sentence: str, title: str, look: Look) -> Figure:
    figure = _figure(look.style, heat_map_height(grid, look.style))
    ax = figure.subplots()
    bar = draw_heat_map(ax, grid, look.style)
    finish(ax, look.style, title, sentence)
    finish(bar, look.style)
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
        if figure.get_layout_engine():
            lay_out(figure, style)
            figure.set_layout_engine(None)  # one layout serves every file
        figure.savefig(file, format=suffix, dpi=style.dpi, metadata=UNDATED.get(suffix))
    return file.getvalue()


def lay_out(figure: Figure, style: Style) -> None:
    """Lay out a figure of our own, with no text too small and no tick labels on one another."""
    engine = figure.get_layout_engine()
    axes = [each for ax in figure.axes for each in (ax, *ax.child_axes)]
    assert engine is not None
    sides = [side for ax in axes for side in (ax.xaxis, ax.yaxis)]
    if style.smallest_text:
        for side in sides:
            if isinstance(side.get_major_formatter(), LogFormatterMathtext):  # exponents are small
                side.set_major_formatter("{x:g}")
                if side.get_scale() == "log":
                    side.set_minor_formatter(LogFormatter())
        for text in figure.findobj(Text):
            text.set_fontsize(max(float(text.get_fontsize()), style.smallest_text))
    # The margins of axes with a fixed shape take several passes to settle.
    for _ in range(1 if all(ax.get_aspect() == "auto" for ax in axes) else 4):
        engine.execute(figure)
    for _ in range(2):
        if not sum(map(_part_labels, sides)):
            break
        engine.execute(figure)


def _part_labels(side: Axis) -> bool:
    """Turn or thin out tick labels that touch, and return whether the layout must be redone."""
    low, high = sorted(side.get_view_interval())
    ticks = zip(side.get_majorticklocs(), side.get_majorticklabels(), strict=False)
    labels = {at: label for at, label in ticks if low <= at <= high and label.get_text()}
    if any(label.get_rotation() % 90 for label in labels.values()):  # their boxes say nothing
        return False
    boxes = [label.get_window_extent() for label in labels.values()]
    if side is side.axes.xaxis:
        boxes = [box.padded(side.figure.dpi / 72) for box in boxes]
    step = 1
    while any(starmap(Bbox.overlaps, pairwise(boxes[::step]))):
        step += 1
    # A layout may bring a new tick at the edge, and the next would take it away again.
    is_cut = any(not 0 <= x <= side.figure.bbox.x1 for box in boxes for x in box.intervalx)
    if step == 1 and not is_cut:
        return False
    are_names = side.get_scale() == "linear" and not isinstance(
        side.get_major_formatter(), ScalarFormatter
    )
    is_level = side is side.axes.xaxis and not any(each.get_rotation() for each in labels.values())
    if step > 1 and are_names and is_level:
        side.set_tick_params(labelrotation=90)
    else:
        side.set_ticks(list(labels)[::step])
    return True


def _figure(style: Style, height: float) -> Figure:
    return Figure((style.width, height), layout="constrained")


def finish(ax: Axes, style: Style, title: str = "", sentence: str = "") -> None:
    """Give a drawn chart its heading and the sizes of its style."""
    tidy(ax)
    if style.has_heading and (title or sentence):
        set_heading(ax, title, sentence)
    if style.scale != 1:
        _shrink(ax, style.scale)


def dash_by_colour(ax: Axes, style: Style) -> None:
    """Dash each run's line in a style for grey, where small markers do not tell them apart."""
    for line in ax.get_lines() if style.is_for_print else ():
        if line.get_linestyle() == "-" and (dashes := DASHES.get(str(line.get_color()))):
            line.set_dashes(dashes)


def _shrink(ax: Axes, scale: float) -> None:
    for line in ax.get_lines():
        line.set(linewidth=line.get_linewidth() * scale, markersize=line.get_markersize() * scale)
    texts: list[Text] = [ax.xaxis.label, ax.yaxis.label, *ax.texts]
    for text in texts:
        text.set_fontsize(float(text.get_fontsize()) * scale)
    size = float(ax.xaxis.label.get_fontsize()) * 0.9
    ax.tick_params(labelsize=size, length=2.5)
    for axis in (ax.xaxis, ax.yaxis):
        axis.get_offset_text().set_fontsize(size)

"""One finished panel: what is drawn, with its heading and legend, in a style."""

from collections.abc import Callable
from functools import partial

from matplotlib.axes import Axes
from matplotlib.text import Text

from fdc_tracking.analysis import Comparison, Pool, Summary
from fdc_tracking.curve import Curve
from fdc_tracking.plots.each import draw_each, rows_shown
from fdc_tracking.plots.folds import MOST_ROWS, draw_folds, draw_ranking
from fdc_tracking.plots.frame import COLOURS, tidy
from fdc_tracking.plots.overlay import draw_overlay
from fdc_tracking.plots.pool import MOST_ROWS_NAMED, draw_members, draw_pool, has_lines
from fdc_tracking.plots.single import draw_curve
from fdc_tracking.plots.style import Look, Style
from fdc_tracking.plots.text import Entry, set_heading

DASHES = dict(zip(COLOURS[1:], [(4, 1.5), (1, 1), (6, 1, 1, 1), (2, 2), (8, 2)], strict=False))
WITHOUT_A_LINE: dict[str, Callable[..., list[Entry]]] = {"each": draw_each, "none": draw_folds}


def curve_panel(ax: Axes, curve: Curve, summary: Summary, title: str, look: Look) -> list[Entry]:
    draw = WITHOUT_A_LINE.get(curve.axis.role, partial(draw_curve, logx=look.logx))
    entries = draw(ax, curve, summary)
    finish(ax, look.style, title, summary.sentence)
    return entries


def comparison_panel(ax: Axes, comparison: Comparison, title: str, look: Look) -> list[Entry]:
    if is_unswept(comparison):
        entries = draw_ranking(ax, comparison)
    else:
        entries = draw_overlay(ax, comparison, look.logx)
        dash_by_colour(ax, look.style)
    finish(ax, look.style, title, comparison.verdicts[0])
    return entries


def pool_panel(ax: Axes, pool: Pool, title: str, look: Look) -> list[Entry]:
    entries = draw_pool(ax, pool, look.logx) if has_lines(pool) else draw_members(ax, pool)
    dash_by_colour(ax, look.style)
    finish(ax, look.style, title, pool.sentences[0])
    return entries


def finish(ax: Axes, style: Style, title: str = "", sentence: str = "") -> None:
    tidy(ax)
    if style.has_heading and (title or sentence):
        set_heading(ax, title, sentence)
    if style.scale != 1:
        _shrink(ax, style.scale)


def dash_by_colour(ax: Axes, style: Style) -> None:
    """In grey, runs that differ in colour need more than their small markers to tell them apart."""
    for line in ax.get_lines() if style.is_for_grey else ():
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


def is_unswept(comparison: Comparison) -> bool:
    return not comparison.curves[comparison.leader].axis.is_swept


def curve_height(curve: Curve, style: Style) -> float:
    return _with_rows(rows_shown(curve) if curve.axis.role == "each" else 0, 0.22, style)


def pool_height(pool: Pool, style: Style) -> float:
    return _with_rows(0 if has_lines(pool) else min(len(pool.curves), MOST_ROWS_NAMED), 0.2, style)


def comparison_height(comparison: Comparison, style: Style) -> float:
    if not is_unswept(comparison):
        return style.height
    return style.height / 2 + 0.34 * style.scale * min(len(comparison.curves), MOST_ROWS)


def _with_rows(rows: int, inches_each: float, style: Style) -> float:
    return max(style.height, style.height / 2.75 + inches_each * style.scale * rows)

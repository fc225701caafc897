"""Each feature alone, and all without it: a row per feature, the best alone on top."""

import numpy as np
from matplotlib.axes import Axes

from fdc_tracking.analysis import Summary
from fdc_tracking.analysis.prose.wording import figure
from fdc_tracking.curve import Curve
from fdc_tracking.plots import frame
from fdc_tracking.plots.frame import BLACK, BLUE, VERMILION, finite
from fdc_tracking.plots.scales import limits_without_wild, lowest_shown
from fdc_tracking.plots.text import SMALL, Entry, literal, set_labels, wrapped

MOST_ROWS = 30
MOST_MISSED = 10  # rows kept for those that are missed most, however they score alone


def rows_shown(curve: Curve) -> int:
    return min(len(curve.x) // 2, MOST_ROWS)


def draw_each(ax: Axes, curve: Curve, summary: Summary) -> list[Entry]:
    whole = summary.each
    assert whole is not None
    missed = whole[whole["loss"] > whole["loss_margin"].fillna(0)].nlargest(MOST_MISSED, "loss")
    kept = missed.index.append(whole.index).unique()[:MOST_ROWS]
    table, shown = whole[whole.index.isin(kept)], curve.metric.shown
    rows, every = np.arange(len(table)), float(curve.primary.mean()[-1])
    entries: list[Entry] = []
    for shift, side, spread, label, marker, colour in (
        (-0.15, "alone", "alone_margin", "alone", "o", BLUE),
        (0.15, "without", "loss_margin", "all without it", "s", VERMILION),
    ):
        scores, margins = (finite(table[name].to_numpy()) for name in (side, spread))
        room = np.inf if curve.metric.ceiling is None else np.abs(curve.metric.ceiling - scores)
        reach = frame.reach(curve, margins, np.minimum(margins, room))
        marks = ax.errorbar(
            shown(scores), rows + shift, xerr=reach, fmt=marker, c=colour, ms=4.5, lw=0.9
        )
        entries.append((marks.lines[0], label + ", 90% interval" * (curve.n_folds > 1)))
    line = ax.axvline(shown(every), color=BLACK, linewidth=0.8)
    entries.append((line, f"all {len(whole)} {curve.axis.noun}, {figure(curve, every, digits=3)}"))
    entries += frame.chance_span(ax, curve, slice(len(whole)), upright=True)
    marks_at = summary.baseline_score, summary.goal
    entries += frame.reference_lines(ax, curve, *marks_at, close_up=False, upright=True)
    values = np.array([*table["alone"], *table["without"], every, *marks_at], dtype=float)
    if limits := limits_without_wild(values, lowest_shown(curve)):
        ax.set_xlim(frame.shown_limits(curve, limits))
    ax.set_yticks(rows, [wrapped(name, lines=1) for name in table["name"]], size=SMALL)
    ax.set_ylim(len(rows) - 0.4, -0.6)
    for tick in ax.get_yticklabels():
        literal(tick)
    part = f"{len(table)} of {len(whole)} {curve.axis.noun}" * (len(table) < len(whole))
    set_labels(ax, frame.score_label(curve), part)
    return entries

"""Curves of several files or areas, and their mean."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fdc_tracking.analysis import Pool
from fdc_tracking.analysis.prose.wording import figure, plural
from fdc_tracking.plots import frame
from fdc_tracking.plots.frame import BLACK, BLUE, COLOURS, PALE, finite
from fdc_tracking.plots.overlay import MARKERS
from fdc_tracking.plots.scales import XAxis, lowest_shown
from fdc_tracking.plots.text import SMALL, Entry, literal, set_labels, wrapped

MOST_NAMED = 6  # curves with a colour of their own
MOST_ROWS_NAMED = 40
FEWEST_FOR_A_BAND = 3  # that of two would hide them both


def has_lines(pool: Pool) -> bool:
    return pool.first.axis.is_swept and pool.first.axis.role != "each"


def draw_pool(ax: Axes, pool: Pool, logx: bool | None) -> list[Entry]:
    curves, count = list(pool.curves.values()), len(pool.curves)
    axis = XAxis.of(curves, logx)
    frame.set_x_axis(ax, axis)
    entries: list[Entry] = []
    drawn = []
    for at, (label, curve) in enumerate(pool.curves.items()):
        x, order = axis.place(curve.x)
        mean = np.where(curve.primary.complete(), curve.primary.mean(), np.nan)[order]
        style = frame.line_style(axis, len(x), "." if axis.categorical or len(x) == 1 else "")
        style |= {"color": PALE, "linewidth": 0.8}
        if count <= MOST_NAMED:
            style = frame.line_style(axis, len(x), MARKERS[at]) | {"color": COLOURS[at]}
        (line,) = ax.plot(x, curve.metric.shown(finite(mean)), label=label, **style)
        drawn.append((x, mean))
        if count <= MOST_NAMED or not entries:
            entries.append((line, label if count <= MOST_NAMED else f"each {pool.by}"))
    entries += _mean(ax, pool, axis, BLACK if count <= MOST_NAMED else BLUE)
    baseline = _mean_baseline(pool)
    close_up = pool.first.axis.role == "parameter"
    entries += frame.reference_lines(ax, pool.first, baseline, pool.goal, close_up=close_up)
    x, means = np.concatenate(drawn, axis=1)
    others = np.array([baseline, pool.goal], dtype=float)
    entries += frame.cut_off_wild(ax, pool.first, x, means, others, lowest_shown(pool.first))
    set_labels(ax, axis.label, frame.score_label(pool.first))
    return entries


def _mean(ax: Axes, pool: Pool, axis: XAxis, colour: str) -> list[Entry]:
    x, order = axis.place(pool.points["x"].tolist())
    points, shown = pool.points.iloc[order], pool.first.metric.shown
    of_all = (points["curves"] == len(pool.curves)).to_numpy()
    mean, low, high = (
        shown(np.where(of_all, points[name], np.nan)) for name in ("mean", "low", "high")
    )
    style: dict[str, Any] = {"color": colour, "linewidth": 2, "zorder": 4}
    marks = frame.line_style(axis, len(x), "o")
    entries: list[Entry] = [(ax.plot(x, mean, label="mean", **style, **marks)[0], "mean")]
    if len(pool.curves) >= FEWEST_FOR_A_BAND:
        entries.append((frame.band(ax, axis, x, low, high, colour), _interval_label(pool)))
    if pool.first.axis.is_count and pool.members["x"].nunique() > 1:
        ends = np.array([pool.low, pool.high], dtype=float)
        at, reach = pool.members["x"].mean(), frame.reach(pool.first, *np.abs(ends - pool.mean))
        spread = reach if len(pool.curves) >= FEWEST_FOR_A_BAND else None
        bars = ax.errorbar(at, shown(pool.mean), spread, fmt="D", c=BLACK, capsize=3, zorder=5)
        entries.append(
            (
                bars.lines[0],
                f"mean at their largest sizes, {figure(pool.first, pool.mean, digits=3)}",
            )
        )
    return entries


def draw_members(ax: Axes, pool: Pool) -> list[Entry]:
    """Where there is no curve: a row each."""
    rows, scores = np.arange(len(pool.members)), finite(pool.members["score"].to_numpy(float))
    shown = pool.first.metric.shown
    (dots,) = ax.plot(shown(scores), rows, "o", color=BLACK, markersize=4, zorder=3)
    line = ax.axvline(shown(pool.mean), color=BLUE, linewidth=1.6, label="mean")
    entries: list[Entry] = [
        (dots, f"each {pool.by}"),
        (line, f"mean, {figure(pool.first, pool.mean, digits=3)}"),
    ]
    if pool.low is not None and pool.high is not None and len(rows) >= FEWEST_FOR_A_BAND:
        band = ax.axvspan(shown(pool.low), shown(pool.high), color=BLUE, alpha=0.17, linewidth=0)
        entries.append((band, _interval_label(pool)))
    baseline = _mean_baseline(pool)
    entries += frame.reference_lines(
        ax, pool.first, baseline, pool.goal, close_up=False, upright=True
    )
    named = rows[:: -(-len(rows) // MOST_ROWS_NAMED)]
    ax.set_yticks(named, [wrapped(run, lines=1) for run in pool.members["run"][named]], size=SMALL)
    ax.set_ylim(len(rows) - 0.4, -0.6)
    for tick in ax.get_yticklabels():
        literal(tick)
    set_labels(ax, frame.score_label(pool.first), "")
    return entries


def _mean_baseline(pool: Pool) -> float | None:
    return pool.as_curve().primary.baseline


def _interval_label(pool: Pool) -> str:
    return f"90% interval across {plural(pool.by)}"

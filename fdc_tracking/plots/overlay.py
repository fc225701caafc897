"""Several curves on one chart, and their differences from the leader."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fdc_tracking.analysis import Comparison
from fdc_tracking.curve import Curve
from fdc_tracking.plots import frame
from fdc_tracking.plots.frame import COLOURS, PALE, finite
from fdc_tracking.plots.scales import XAxis, lowest_difference_shown, lowest_shown
from fdc_tracking.plots.text import Entry, set_labels

DIFFERENCE_LABEL = "Difference from leader\n(95% interval)"
MARKERS = "os^Dv<P"
MOST_BANDS = 3  # more would hide each other
DODGE = 0.07  # between the runs within one category


def shared_baseline(curves: Sequence[Curve]) -> float | None:
    """The baseline, unless the runs have different ones."""
    baselines = np.array([curve.primary.baseline for curve in curves], dtype=float)
    return float(baselines[0]) if np.allclose(baselines, baselines[0], atol=0) else None


def draw_overlay(ax: Axes, comparison: Comparison, logx: bool | None) -> list[Entry]:
    curves = list(comparison.curves.values())
    axis = XAxis.of(curves, logx)
    frame.set_x_axis(ax, axis)
    entries: list[Entry] = []
    spreads: list[Entry] = []
    drawn = []
    for rank, label, shift, style in _styled(comparison, axis):
        curve = comparison.curves[label]
        x, order = axis.place(curve.x)
        # A mean over some of the folds cannot be held against one over all of them.
        mean = np.where(curve.primary.complete(), curve.primary.mean(), np.nan)[order]
        shown = curve.metric.shown
        (line,) = ax.plot(x + shift, shown(finite(mean)), label=label, **style)
        drawn.append((x + shift, mean))
        if rank < len(COLOURS):
            entries.append((line, label))
        elif rank == len(COLOURS):
            rest = len(curves) - rank
            entries.append((line, label if rest == 1 else f"{rest} other runs"))
        if len(curves) <= MOST_BANDS and curve.n_folds > 1:
            low, high = np.where(curve.primary.complete(), frame.interval(curve), np.nan)[:, order]
            band = frame.band(ax, axis, x + shift, shown(low), shown(high), style["color"])
            spreads.append((band, frame.INTERVAL))
    baseline = shared_baseline(curves)
    leader = comparison.curves[comparison.leader]
    tuning = leader.axis.role == "parameter"
    entries += spreads[:1] + frame.reference_lines(
        ax, leader, baseline, comparison.goal, close_up=tuning
    )
    x, means = np.concatenate(drawn, axis=1)
    others = np.array([baseline, comparison.goal], dtype=float)
    entries += frame.cut_off_wild(ax, leader, x, means, others, lowest_shown(leader))
    set_labels(ax, axis.label, frame.score_label(leader))
    return entries


def draw_differences(ax: Axes, comparison: Comparison, logx: bool | None) -> None:
    axis, leader = (
        XAxis.of(list(comparison.curves.values()), logx),
        comparison.curves[comparison.leader],
    )
    shown = leader.metric.shown
    frame.set_x_axis(ax, axis)
    ax.axhline(0, color=COLOURS[0], linewidth=1.2)
    by_run = dict(list(comparison.differences.groupby("run")))
    drawn, ends = [], [np.zeros(1)]
    for rank, label, shift, style in _styled(comparison, axis):
        if label not in by_run:
            continue
        x, order = axis.place(by_run[label]["x"].tolist())
        mean, low, high = by_run[label][["difference", "low", "high"]].to_numpy()[order].T
        ax.plot(x + shift, shown(finite(mean)), label=label, **style)
        drawn.append((x + shift, mean))
        if rank < len(COLOURS):
            frame.band(ax, axis, x + shift, shown(low), shown(high), style["color"])
            ends.append(low)
    lowest = lowest_difference_shown(leader)
    x, means = np.concatenate(drawn, axis=1)
    frame.cut_off_wild(ax, leader, x, means, np.concatenate(ends), lowest)
    set_labels(ax, axis.label, "")
    ax.set_ylabel(DIFFERENCE_LABEL)


def _styled(
    comparison: Comparison, axis: XAxis
) -> Iterator[tuple[int, str, float, dict[str, Any]]]:
    """Rank, label, sideways shift and style. The best few stand out, and the rest are grey."""
    named = min(len(comparison.curves), len(COLOURS))
    for rank, label in enumerate(comparison.ranking["run"]):
        n_points = len(comparison.curves[label].x)
        if rank < named:
            style = frame.line_style(axis, n_points, MARKERS[rank])
            style |= {"color": COLOURS[rank], "linewidth": 1.4, "zorder": 3 - rank / 10}
        else:
            style = frame.line_style(
                axis, n_points, "." if axis.categorical or n_points == 1 else ""
            )
            style |= {"color": PALE, "linewidth": 0.7, "zorder": 1}
        shift = DODGE * (min(rank, named) - (named - 1) / 2) if axis.categorical else 0.0
        yield rank, label, shift, style

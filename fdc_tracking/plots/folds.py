"""Plain cross-validation, which has no curve: the fold scores of one run, or of several."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fdc_tracking.analysis import Comparison, Summary
from fdc_tracking.analysis.prose.wording import figure, plural
from fdc_tracking.curve import Curve
from fdc_tracking.plots import frame
from fdc_tracking.plots.frame import BLACK, BLUE, GREY, INTERVAL, ORANGE, SKY, finite
from fdc_tracking.plots.overlay import DIFFERENCE_LABEL, shared_baseline
from fdc_tracking.plots.scales import (
    XAxis,
    limits_without_wild,
    lowest_difference_shown,
    lowest_shown,
)
from fdc_tracking.plots.text import SMALL, Entry, literal, set_labels, wrapped

MOST_ROWS = 25


def draw_folds(ax: Axes, curve: Curve, summary: Summary) -> list[Entry]:
    folds = np.arange(curve.n_folds, dtype=float)
    valid, train = curve.primary.by_fold()[0], curve.primary.by_fold("train")[0]
    shown = curve.metric.shown
    label = "training" if curve.rows.in_sample else "validation"
    entries: list[Entry] = [
        (ax.plot(folds, shown(finite(valid)), "o", color=BLUE, label=label, zorder=3)[0], label)
    ]
    if not curve.rows.in_sample:
        (marks,) = ax.plot(
            folds, shown(finite(train)), "s", markersize=7.5, color=ORANGE, label="training"
        )
        entries.append((marks, "training"))
    mean, (low, high) = summary.best_score, frame.interval(curve)
    if curve.n_folds > 1 and np.isfinite(mean):
        line = ax.axhline(shown(mean), color=BLUE, linewidth=1.2, label="mean")
        band = ax.axhspan(shown(low[0]), shown(high[0]), color=BLUE, alpha=0.15, linewidth=0)
        entries += [(line, f"mean, {figure(curve, mean, digits=3)}"), (band, INTERVAL)]
    entries += frame.rival_line(ax, curve, summary)
    entries += frame.chance_span(ax, curve, slice(None))
    entries += frame.reference_lines(ax, curve, summary.baseline_score, summary.goal, close_up=True)
    others = np.array([*train, summary.baseline_score, summary.goal], dtype=float)
    entries += frame.cut_off_wild(ax, curve, folds, valid, others, lowest_shown(curve))
    ax.set_xlim(-0.5, curve.n_folds - 0.5)
    ax.xaxis.set_major_locator(frame.whole_ticks())
    if curve.rows.fold_names:
        frame.set_x_axis(ax, XAxis("", "linear", curve.rows.fold_names, categorical=True))
    set_labels(ax, "Tested on" if curve.rows.fold_names else "Fold", frame.score_label(curve))
    return entries


def draw_ranking(ax: Axes, comparison: Comparison) -> list[Entry]:
    """A row per run, so that long names can be read."""
    labels = comparison.ranking["run"].tolist()
    curves = [comparison.curves[label] for label in labels[:MOST_ROWS]]
    by_fold = [curve.primary.by_fold()[0] for curve in curves]
    rows = np.arange(len(curves))
    scores, row_of = np.concatenate(by_fold), np.repeat(rows, [len(folds) for folds in by_fold])
    means = finite(np.array([curve.primary.mean()[0] for curve in curves]))
    leader, shown = curves[0], curves[0].metric.shown
    spreads = frame.reach(leader, *np.abs(np.hstack([frame.interval(c) for c in curves]) - means))
    (dots,) = ax.plot(shown(finite(scores)), row_of + 0.2, "o", c=SKY, ms=3.5, label="folds")
    bars = ax.errorbar(
        shown(means), rows, xerr=spreads, fmt="D", color=BLUE, markersize=5, capsize=2
    )
    entries: list[Entry] = [(bars.lines[0], "mean")]
    if any(curve.n_folds > 1 for curve in curves):
        by = curves[0].rows.pooled_by
        interval = f"90% interval across {plural(by)}" if by else INTERVAL
        entries = [(bars.lines[0], f"mean, {interval}"), (dots, f"one {by or 'fold'}")]
    baseline = shared_baseline(curves)
    entries += frame.reference_lines(
        ax, leader, baseline, comparison.goal, close_up=True, upright=True
    )
    values = np.array([*scores, baseline, comparison.goal], dtype=float)
    if limits := limits_without_wild(values, lowest_shown(leader)):
        ax.set_xlim(frame.shown_limits(leader, limits))
        _name_wild(ax, leader, means, limits[0])
    ax.set_yticks(rows, [wrapped(label) for label in labels[:MOST_ROWS]], size=SMALL)
    ax.set_ylim(len(rows) - 0.4, -0.6)
    for tick in ax.get_yticklabels():
        literal(tick)
    selection = f"The best {MOST_ROWS} of {len(labels)} runs" * (len(labels) > MOST_ROWS)
    set_labels(ax, frame.score_label(curves[0]), selection)
    return entries


def draw_ranking_differences(ax: Axes, comparison: Comparison) -> None:
    table = comparison.ranking.head(MOST_ROWS)
    means, low, high = (finite(table[k].to_numpy()) for k in ("difference", "low", "high"))
    ax.axvline(0, color=GREY, linewidth=0.8)
    leader, rows = comparison.curves[comparison.leader], np.arange(len(table))
    shown, lowest = leader.metric.shown(means), lowest_difference_shown(leader)
    ax.errorbar(shown, rows, xerr=high - means, fmt="o", c=BLACK, ms=4, capsize=2)
    ends = np.concatenate([[0], means, low, np.where(low >= lowest, high, np.nan)])
    if limits := limits_without_wild(ends, lowest):
        ax.set_xlim(frame.shown_limits(leader, limits))
    ax.tick_params(labelleft=False)
    ax.set_xlabel(DIFFERENCE_LABEL)


def _name_wild(ax: Axes, leader: Curve, means: np.ndarray, lowest: float) -> None:
    style: dict[str, Any] = {"transform": ax.get_yaxis_transform(), "size": SMALL, "color": GREY}
    at, text, side = (0.99, "{} →", "right") if leader.metric.is_error else (0.01, "← {}", "left")
    for row in np.flatnonzero(means < lowest):
        ax.text(
            at, float(row), text.format(figure(leader, means[row])), ha=side, va="bottom", **style
        )

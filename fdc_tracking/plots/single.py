"""One curve: its means, their interval, the spread of the draws, and the answer."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fdc_tracking.analysis import Summary
from fdc_tracking.analysis.forecast import Forecast
from fdc_tracking.analysis.prose.wording import figure, place, score_range, size_range
from fdc_tracking.curve import Curve, FloatArray
from fdc_tracking.plots import frame
from fdc_tracking.plots.frame import BLACK, BLUE, GREEN, ORANGE, VERMILION, finite
from fdc_tracking.plots.scales import XAxis, lowest_shown
from fdc_tracking.plots.text import Entry, set_labels

DODGE = 0.1  # of a category's width, between validation and training


def draw_curve(ax: Axes, curve: Curve, summary: Summary, logx: bool | None) -> list[Entry]:
    axis = XAxis.of([curve], logx)
    x, order = axis.place(curve.x)
    low, high = frame.interval(curve)
    table = curve.points().drop(columns="x").assign(low=low, high=high).iloc[order]
    points = {str(name): finite(column.to_numpy(float)) for name, column in table.items()}
    frame.set_x_axis(ax, axis)
    shown = {name: curve.metric.shown(values) for name, values in points.items()}
    entries = _scores(ax, curve, axis, x, shown)
    tuning = curve.axis.role == "parameter" and not curve.primary.shuffles
    entries += frame.reference_lines(
        ax, curve, summary.baseline_score, summary.goal, close_up=tuning
    )
    entries += frame.rival_line(ax, curve, summary)
    entries += _needed(ax, curve, summary, x.max())
    if summary.selected_score is not None and summary.beats_chance is not False:
        at, label = axis.place([summary.selected_x])[0][0], place(curve, summary.selected_x)
        entries.append(_mark(ax, curve, at, summary.selected_score, "*", BLACK, f"selected{label}"))
    if not curve.axis.is_count:
        entries += _best(ax, curve, axis, summary)
    if curve.primary.shuffles:
        ends = shown["chance_p5"], shown["chance_p95"]
        entries.append(frame.chance_band(ax, axis, x, *ends, curve.primary.shuffles))
    clear = axis.place(summary.clear_times)[0]
    entries += frame.mark_on_edge(ax, clear, "|", BLACK, "beats chance")
    if summary.forecast is not None:
        entries += _forecast(ax, curve, summary.forecast, summary)
    entries += _failures(ax, curve, x, points, curve.primary.complete()[order])

    marks = [summary.baseline_score, summary.goal, summary.forecast_score]
    lowest = lowest_shown(curve)
    tops = np.where(points["low"] >= lowest, points["high"], np.nan)
    others = np.array([*points["train_mean"], *points["low"], *tops, *marks], dtype=float)
    others = np.append(others, points.get("chance_p95", []))
    entries += frame.cut_off_wild(ax, curve, x, table["valid_mean"].to_numpy(), others, lowest)
    set_labels(ax, axis.label, frame.score_label(curve))
    return entries


def _scores(
    ax: Axes, curve: Curve, axis: XAxis, x: FloatArray, points: dict[str, FloatArray]
) -> list[Entry]:
    sides = [("valid", "validation", BLUE, "o", 3.0), ("train", "training", ORANGE, "s", 2.5)]
    if curve.rows.in_sample:
        sides = [("valid", "training", BLUE, "o", 3.0)]
    elif not curve.rows.trained:
        sides = [("valid", "mean", BLUE, "o", 3.0)]
    lines: list[Entry] = []
    spreads: list[Entry] = []
    for side, label, colour, marker, height in sides:
        mean = points[f"{side}_mean"]
        at = x + DODGE * (axis.categorical and side == "train")
        style = frame.line_style(axis, len(x), marker)
        lines.append((ax.plot(at, mean, c=colour, zorder=height, label=label, **style)[0], label))
    if curve.n_folds > 1:
        band = frame.band(ax, axis, x, points["low"], points["high"], BLUE)
        spreads.append((band, frame.INTERVAL))
    if curve.n_draws > 1:
        low, high = points["valid_p10"], points["valid_p90"]
        style = {"color": BLUE, "linewidth": 0.8, "linestyle": (0, (4, 2))}
        edge, _ = ax.plot(x, low, x, high, marker="_" if len(x) == 1 else "", **style)
        across = "subsets" if curve.axis.is_count and not curve.rows.drawn_share else "draws"
        spreads.append((edge, f"10th–90th percentile across {across}"))
    return lines + spreads


def _needed(ax: Axes, curve: Curve, summary: Summary, largest: float) -> list[Entry]:
    if summary.needed is None or summary.goal is None:
        return []
    label = f"needed: {summary.needed}"
    if summary.needed_low:
        label += f" (90%: {size_range(summary.needed_low, summary.needed_high)})"
        span = [summary.needed_low, summary.needed_high or largest]
        ends = [0, 1] if summary.needed_high else [0]
        style: dict[str, Any] = {"color": VERMILION, "lw": 2, "markersize": 9, "zorder": 4}
        ax.plot(span, [curve.metric.shown(summary.goal)] * 2, "|-", markevery=ends, **style)
    ax.axvline(summary.needed, color=VERMILION, linewidth=0.7, zorder=1)
    entries = [_mark(ax, curve, summary.needed, summary.goal, "D", VERMILION, label)]
    if summary.needed_safe is not None:
        label = f"safe: {summary.needed_safe}"
        entries.append(_mark(ax, curve, summary.needed_safe, summary.goal, "^", GREEN, label))
    return entries


def _best(ax: Axes, curve: Curve, axis: XAxis, summary: Summary) -> list[Entry]:
    label = f"best{place(curve, summary.best_x)}"
    return [
        _mark(
            ax, curve, axis.place([summary.best_x])[0][0], summary.best_score, "D", VERMILION, label
        )
    ]


def _forecast(ax: Axes, curve: Curve, ahead: Forecast, summary: Summary) -> list[Entry]:
    sizes = np.linspace(ahead.trend.size, max(ahead.size, summary.forecast_needed or 0), 33)
    shown = curve.metric.shown
    (line,) = ax.plot(sizes, shown(ahead.trend.scores_at(sizes)), "--", c=BLUE, label="forecast")
    label = f"forecast: {figure(curve, ahead.score)}"
    if ahead.error is not None:
        reach = frame.reach(curve, ahead.error, min(ahead.error, ahead.trend.ceiling - ahead.score))
        ax.errorbar(ahead.size, shown(ahead.score), reach, fmt="none", c=BLUE, capsize=3)
        label += f" (90%: {score_range(curve, ahead.score, ahead.error)})"
    entries: list[Entry] = [(line, label)]
    if summary.forecast_needed is not None and summary.goal is not None:
        label = f"forecast to need {summary.forecast_needed}"
        entries.append(
            _mark(ax, curve, summary.forecast_needed, summary.goal, "d", VERMILION, label)
        )
    return entries


def _failures(
    ax: Axes, curve: Curve, x: FloatArray, points: dict[str, FloatArray], complete: np.ndarray
) -> list[Entry]:
    lost = points["cells"] == 0
    entries = frame.mark_on_edge(ax, x[lost], "x", BLACK, "no score")
    partly = ~lost & (~complete | (points["cells"] < curve.n_folds * curve.n_draws))
    if partly.any():
        label = "some fits failed"
        style: dict[str, Any] = {"color": BLACK, "markersize": 10, "fillstyle": "none"}
        means = curve.metric.shown(points["valid_mean"][partly])
        (rings,) = ax.plot(x[partly], means, "o", label=label, **style)
        entries.append((rings, label))
    return entries


def _mark(
    ax: Axes, curve: Curve, x: float, score: float, marker: str, colour: str, label: str
) -> Entry:
    style: dict[str, Any] = {"markersize": 8, "markeredgecolor": "white", "zorder": 5}
    if marker == "^":  # beneath and around the diamond, where the two sizes are equal
        style |= {"markersize": 11, "zorder": 4.5}
    if marker == "*":
        style |= {"markersize": 13, "zorder": 6}
    return ax.plot([x], [curve.metric.shown(score)], marker, color=colour, label=label, **style)[
        0
    ], label

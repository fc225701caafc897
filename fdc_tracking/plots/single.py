"""One curve: its means, both spreads, and the answer."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fdc_tracking.analysis import Summary
from fdc_tracking.analysis.forecast import Forecast, forecast
from fdc_tracking.analysis.wording import number, place
from fdc_tracking.curve import Curve, FloatArray
from fdc_tracking.plots import frame
from fdc_tracking.plots.frame import BLACK, BLUE, GREEN, ORANGE, VERMILION, finite
from fdc_tracking.plots.scales import XAxis, lowest_shown
from fdc_tracking.plots.text import Entry, set_labels, set_legend

FOLD_SPREAD = "±1 SD across folds"


def draw_curve(ax: Axes, curve: Curve, summary: Summary, logx: bool | None) -> None:
    axis = XAxis.of([curve], logx)
    x, order = axis.place(curve.x)
    table = curve.points().drop(columns="x").iloc[order]
    points = {str(name): finite(column.to_numpy(float)) for name, column in table.items()}
    frame.set_x_axis(ax, axis)
    entries = _scores(ax, curve, axis, x, points)
    entries += frame.reference_lines(ax, summary.baseline_score, summary.goal)
    entries += _needed(ax, summary)
    if curve.kind == "validation":
        entries += _best(ax, curve, axis, summary)
    if summary.forecast_score is not None and isinstance(ahead := forecast(curve), Forecast):
        entries += _forecast(ax, ahead, summary)
    entries += _failures(ax, curve, x, points, curve.lead.complete()[order])

    marks = [summary.baseline_score, summary.goal, summary.forecast_score]
    mean, spread = points["valid_mean"], points["valid_std"]
    lowest = lowest_shown(curve)
    tops = np.where(mean - spread >= lowest, mean + spread, np.nan)
    others = [points["train_mean"], points["valid_p10"], mean - spread, tops, marks]
    others = np.concatenate([np.array(values, dtype=float) for values in others])
    entries += frame.cut_off_wild(ax, x, table["valid_mean"].to_numpy(), others, lowest)
    set_labels(ax, axis.label, frame.score_label(curve))
    set_legend(ax, entries)


def _scores(
    ax: Axes, curve: Curve, axis: XAxis, x: FloatArray, points: dict[str, FloatArray]
) -> list[Entry]:
    sides = [("valid", "validation", BLUE, "o", 3.0), ("train", "training", ORANGE, "s", 2.5)]
    if curve.rows.in_sample:
        sides = [("valid", "training", BLUE, "o", 3.0)]
    lines: list[Entry] = []
    spreads: list[Entry] = []
    for side, label, colour, marker, height in sides:
        mean, spread = points[f"{side}_mean"], points[f"{side}_std"]
        style = frame.line_style(axis, len(x), marker) | {"color": colour, "zorder": height}
        lines.append((ax.plot(x, mean, label=label, **style)[0], label))
        if curve.n_folds == 1:
            continue
        band: Any
        if axis.categorical or len(x) == 1:
            band = ax.errorbar(x, mean, spread, fmt="none", color=colour, capsize=4, zorder=height)
        else:
            band = ax.fill_between(x, mean - spread, mean + spread, color=colour, alpha=0.2, lw=0)
        spreads.append((band, FOLD_SPREAD))
    if curve.n_draws > 1:
        low, high = points["valid_p10"], points["valid_p90"]
        style = {"color": BLUE, "linewidth": 0.8, "linestyle": (0, (2, 1.5))}
        edge, _ = ax.plot(x, low, x, high, marker="_" if len(x) == 1 else "", **style)
        spreads.append((edge, "10th–90th percentile across subsets"))
    return lines + spreads[:1] + spreads[2 if curve.n_folds > 1 else 1 :]


def _needed(ax: Axes, summary: Summary) -> list[Entry]:
    if summary.needed is None or summary.goal is None:
        return []
    label = f"needed: {summary.needed}"
    if summary.needed_low and summary.needed_high:
        label += f" (90%: {summary.needed_low} to {summary.needed_high})"
        span = [summary.needed_low, summary.needed_high]
        ax.plot(span, [summary.goal] * 2, "|-", color=VERMILION, lw=2, markersize=9, zorder=4)
    ax.axvline(summary.needed, color=VERMILION, linewidth=0.7, zorder=1)
    entries = [_mark(ax, summary.needed, summary.goal, "D", VERMILION, label)]
    if summary.needed_safe is not None:
        label = f"nine subsets in ten: {summary.needed_safe}"
        entries.append(_mark(ax, summary.needed_safe, summary.goal, "^", GREEN, label))
    return entries


def _best(ax: Axes, curve: Curve, axis: XAxis, summary: Summary) -> list[Entry]:
    label = f"best{place(curve, summary.best_x)}"
    return [
        _mark(ax, axis.place([summary.best_x])[0][0], summary.best_score, "D", VERMILION, label)
    ]


def _forecast(ax: Axes, ahead: Forecast, summary: Summary) -> list[Entry]:
    sizes = np.linspace(ahead.trend.size, max(ahead.size, summary.forecast_needed or 0), 33)
    (line,) = ax.plot(sizes, ahead.trend.scores_at(sizes), "--", color=BLUE, label="forecast")
    upward = min(ahead.error, ahead.trend.ceiling - ahead.score)
    ax.errorbar(ahead.size, ahead.score, [[ahead.error], [upward]], fmt="none", c=BLUE, capsize=3)
    figures = f"{number(ahead.score)} ± {number(ahead.error, digits=1)}"
    entries: list[Entry] = [(line, f"forecast: {figures} at {ahead.size}")]
    if summary.forecast_needed is not None and summary.goal is not None:
        label = f"forecast to need {summary.forecast_needed}"
        entries.append(_mark(ax, summary.forecast_needed, summary.goal, "d", VERMILION, label))
    return entries


def _failures(
    ax: Axes, curve: Curve, x: FloatArray, points: dict[str, FloatArray], complete: np.ndarray
) -> list[Entry]:
    lost = points["cells"] == 0
    entries = frame.mark_on_floor(ax, x[lost], "x", BLACK, "no score: every fit failed")
    partly = ~lost & (~complete | (points["cells"] < curve.n_folds * curve.n_draws))
    if partly.any():
        style: dict[str, Any] = {"color": BLACK, "markersize": 10, "fillstyle": "none"}
        (rings,) = ax.plot(x[partly], points["valid_mean"][partly], "o", **style)
        entries.append((rings, "some fits failed"))
    return entries


def _mark(ax: Axes, x: float, y: float, marker: str, colour: str, label: str) -> Entry:
    style: dict[str, Any] = {"markersize": 7.5, "markeredgecolor": "white", "zorder": 5}
    return ax.plot([x], [y], marker, color=colour, label=label, **style)[0], label

"""Charts of one curve: a line with its answer, each feature's worth, or the folds' scores."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fdc_tracking.analysis.answer import Answer
from fdc_tracking.analysis.sizes import Forecast
from fdc_tracking.curve import Curve, FloatArray, XValue
from fdc_tracking.curve.formatting import format_score, size_range, span
from fdc_tracking.plots import frame
from fdc_tracking.plots.frame import (
    BLACK,
    BLUE,
    GREEN,
    ORANGE,
    VERMILION,
    XAxis,
    finite,
    limits_without_outliers,
    lowest_shown,
)
from fdc_tracking.plots.style import Entry, Look, name_rows, set_labels

DODGE = 0.1  # of a category's width, between validation and training
MOST_FEATURES_SHOWN = 30
MOST_MISSED = 10  # rows kept for those that are missed most, however they score alone


def draw_curve(
    ax: Axes, answer: Answer, axis: XAxis, place: Callable[[XValue], str], look: Look
) -> list[Entry]:
    """Draw the means, their interval and the answer. ``place`` puts a value of x into words."""
    curve, style, axis = answer.curve, look.style, axis.with_log(look.logx)
    if style.is_for_print:
        answer = _as_measured(answer)
    x, order = axis.place(curve.x)
    low, high = frame.interval(curve)
    table = curve.points().drop(columns="x").assign(low=low, high=high).iloc[order]
    points = {str(name): finite(column.to_numpy(float)) for name, column in table.items()}
    frame.set_x_axis(ax, axis)
    shown = {name: curve.metric.shown(values) for name, values in points.items()}
    entries = _scores(ax, curve, axis, x, shown, look)
    tuning = curve.axis.is_setting and not curve.primary.shuffles
    if curve.primary.shuffles:
        ends = shown["chance_p5"], shown["chance_p95"]
        entries.append(frame.chance_band(ax, axis, x, *ends, curve.primary.shuffles, style))
    levels = answer.baseline_score, answer.goal
    entries += frame.reference_lines(ax, curve, *levels, style, close_up=tuning)
    entries += frame.chance_line(ax, curve, answer)
    entries += _needed(ax, curve, answer, x.max())
    if answer.selected_score is not None and answer.beats_chance is not False:
        at, label = axis.place([answer.selected_x])[0][0], place(answer.selected_x)
        entries.append(_mark(ax, curve, at, answer.selected_score, "*", BLACK, f"selected{label}"))
    if not curve.axis.is_count:
        at, label = axis.place([answer.best_x])[0][0], f"best{place(answer.best_x)}"
        entries.append(_mark(ax, curve, at, answer.best_score, "D", VERMILION, label))
    clear = axis.place(answer.clear_times)[0]
    entries += frame.mark_on_edge(ax, clear, "|", BLACK, "beats chance")
    if answer.forecast is not None:
        entries += _forecast(ax, curve, answer.forecast, answer)
    entries += _failures(ax, curve, x, points, curve.primary.complete()[order])

    marks = [*levels, answer.forecast_score, *(points["train_mean"] if look.shows_training else ())]
    lowest = lowest_shown(curve)
    tops = np.where(points["low"] >= lowest, points["high"], np.nan)
    others = np.array([*points["low"], *tops, *marks], dtype=float)
    others = np.append(others, points.get("chance_p95", []))
    entries += frame.cut_off_outliers(ax, curve, x, table["valid_mean"].to_numpy(), others, lowest)
    set_labels(ax, axis.label, frame.score_label(curve))
    return entries


def _as_measured(answer: Answer) -> Answer:
    """Return the answer without its forecast and its advice, and with one mark for one point."""
    marked = answer.needed if answer.curve.axis.is_count else answer.best_x
    if answer.select_is_auto or answer.selected_x == marked:
        answer = replace(answer, selected_score=None)
    return replace(answer, forecast=None, needed_safe=None)


def _scores(
    ax: Axes, curve: Curve, axis: XAxis, x: FloatArray, points: dict[str, FloatArray], look: Look
) -> list[Entry]:
    label = "training" if curve.rows.in_sample else "validation" if curve.rows.trained else "mean"
    marks = frame.line_style(axis, len(x), "o")
    (line,) = ax.plot(x, points["valid_mean"], c=BLUE, lw=1.8, zorder=3, label=label, **marks)
    entries: list[Entry] = [(line, label)]
    if look.shows_training and curve.rows.has_training_scores:
        at, marks = x + DODGE * axis.categorical, frame.line_style(axis, len(x), "s")
        entries.append(frame.training(ax, at, points["train_mean"], marks, ORANGE))
    if curve.n_folds > 1:
        band = frame.band(ax, axis, x, points["low"], points["high"], BLUE)
        entries.append((band, frame.interval_label(look.style)))
    if curve.n_draws > 1:
        low, high = points["valid_p10"], points["valid_p90"]
        style: dict[str, Any] = {"color": BLUE, "linewidth": 0.8, "linestyle": (0, (4, 2))}
        edge, _ = ax.plot(x, low, x, high, marker="_" if len(x) == 1 else "", **style)
        across = "subsets" if curve.axis.is_count and not curve.rows.drawn_share else "draws"
        share = "10–90% of" if look.style.is_for_print else "10th–90th percentile across"
        entries.append((edge, f"{share} {across}"))
    return entries


def _needed(ax: Axes, curve: Curve, answer: Answer, largest: float) -> list[Entry]:
    if answer.needed is None or answer.goal is None:
        return []
    label = f"needed: {answer.needed}"
    if answer.needed_low:
        label += f" (90%: {size_range(answer.needed_low, answer.needed_high)})"
        span = [answer.needed_low, answer.needed_high or largest]
        ends = [0, 1] if answer.needed_high else [0]
        style: dict[str, Any] = {"color": VERMILION, "lw": 2, "markersize": 9, "zorder": 4}
        ax.plot(span, [curve.metric.shown(answer.goal)] * 2, "|-", markevery=ends, **style)
    ax.axvline(answer.needed, color=VERMILION, linewidth=0.7, zorder=1)
    entries = [_mark(ax, curve, answer.needed, answer.goal, "D", VERMILION, label)]
    if answer.needed_safe is not None:
        label = f"safe: {answer.needed_safe}"
        entries.append(_mark(ax, curve, answer.needed_safe, answer.goal, "^", GREEN, label))
    return entries


def _forecast(ax: Axes, curve: Curve, ahead: Forecast, answer: Answer) -> list[Entry]:
    sizes = np.linspace(ahead.trend.size, max(ahead.size, answer.forecast_needed or 0), 33)
    shown = curve.metric.shown
    (line,) = ax.plot(sizes, shown(ahead.trend.scores_at(sizes)), "--", c=BLUE, label="forecast")
    label = f"forecast: {format_score(curve, ahead.score)}"
    if ahead.gain_interval:
        below, above = np.abs(np.subtract(ahead.gain_interval, ahead.gain))
        above = min(above, ahead.trend.ceiling - ahead.score)
        lengths = frame.error_bars(curve, below, above)
        ax.errorbar(ahead.size, shown(ahead.score), lengths, fmt="none", c=BLUE, capsize=3)
        label += f" (90%: {span(curve, ahead.score - below, ahead.score + above)})"
    entries: list[Entry] = [(line, label)]
    if answer.forecast_needed is not None and answer.goal is not None:
        label = f"forecast to need {answer.forecast_needed}"
        entries.append(_mark(ax, curve, answer.forecast_needed, answer.goal, "d", VERMILION, label))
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
    (mark,) = ax.plot([x], [curve.metric.shown(score)], marker, color=colour, label=label, **style)
    return mark, label


def draw_each(ax: Axes, answer: Answer, look: Look) -> list[Entry]:
    """Draw each feature alone and all without it: a row per feature, the best alone on top."""
    curve, whole = answer.curve, answer.each
    assert whole is not None
    missed = whole[whole["loss"] > whole["loss_margin"].fillna(0)].nlargest(MOST_MISSED, "loss")
    kept = missed.index.append(whole.index).unique()[:MOST_FEATURES_SHOWN]
    table, shown = whole[whole.index.isin(kept)], curve.metric.shown
    rows, every = np.arange(len(table)), float(curve.primary.mean()[-1])
    entries: list[Entry] = []
    for shift, side, spread, label, marker, colour in (
        (-0.15, "alone", "alone_margin", "alone", "o", BLUE),
        (0.15, "without", "loss_margin", "all without it", "s", VERMILION),
    ):
        scores, margins = (finite(table[name].to_numpy()) for name in (side, spread))
        room = np.inf if curve.metric.ceiling is None else np.abs(curve.metric.ceiling - scores)
        lengths = frame.error_bars(curve, margins, np.minimum(margins, room))
        marks = ax.errorbar(
            shown(scores), rows + shift, xerr=lengths, fmt=marker, c=colour, ms=4.5, lw=0.9
        )
        entries.append((marks.lines[0], f"{label}, 90% interval" if curve.n_folds > 1 else label))
    if look.train and curve.rows.has_training_scores:
        train = shown(curve.primary.mean("train"))[np.r_[table.index, table.index + len(whole)]]
        at = np.r_[rows - 0.15, rows + 0.15]
        entries.append(frame.training(ax, train, at, frame.LONE_SQUARES, ORANGE))
    line = ax.axvline(shown(every), color=BLACK, linewidth=0.8)
    entries.append((line, f"all {len(whole)} {curve.axis.noun}, {frame.figure_text(curve, every)}"))
    entries += frame.chance_span(ax, curve, slice(len(whole)), look.style, upright=True)
    marks_at = answer.baseline_score, answer.goal
    entries += frame.reference_lines(ax, curve, *marks_at, look.style, close_up=False, upright=True)
    values = np.array([*table["alone"], *table["without"], every, *marks_at], dtype=float)
    if limits := limits_without_outliers(values, lowest_shown(curve)):
        ax.set_xlim(frame.shown_limits(curve, limits))
    name_rows(ax, rows, table["name"], frame.lines_for_a_name(len(rows)), look.style)
    ax.set_ylim(len(rows) - 0.4, -0.6)
    part = f"{len(table)} of {len(whole)} {curve.axis.noun}" if len(table) < len(whole) else ""
    set_labels(ax, frame.score_label(curve), part)
    return entries


def draw_folds(ax: Axes, answer: Answer, look: Look) -> list[Entry]:
    """Draw the fold scores of plain cross-validation, which has no curve."""
    curve = answer.curve
    folds = np.arange(curve.n_folds, dtype=float)
    valid, train = curve.primary.by_fold()[0], curve.primary.by_fold("train")[0]
    shown = curve.metric.shown
    label = "training" if curve.rows.in_sample else "validation"
    entries: list[Entry] = [
        (ax.plot(folds, shown(finite(valid)), "o", color=BLUE, label=label, zorder=3)[0], label)
    ]
    levels = answer.baseline_score, answer.goal
    others = np.array(levels, dtype=float)
    if look.shows_training and curve.rows.has_training_scores:
        marks = frame.LONE_SQUARES | {"markersize": 8}
        entries.append(frame.training(ax, folds, shown(train), marks, ORANGE))
        others = np.append(others, train)
    mean, (low, high) = answer.best_score, frame.interval(curve)
    if curve.n_folds > 1 and np.isfinite(mean):
        line = ax.axhline(shown(mean), color=BLUE, linewidth=1.2, label="mean")
        band = ax.axhspan(shown(low[0]), shown(high[0]), color=BLUE, alpha=0.15, linewidth=0)
        entries.append((line, f"mean, {frame.figure_text(curve, mean)}"))
        entries.append((band, frame.interval_label(look.style)))
    entries += frame.chance_line(ax, curve, answer)
    entries += frame.chance_span(ax, curve, slice(None), look.style)
    entries += frame.reference_lines(ax, curve, *levels, look.style, close_up=True)
    entries += frame.cut_off_outliers(ax, curve, folds, valid, others, lowest_shown(curve))
    ax.set_xlim(-0.5, curve.n_folds - 0.5)
    ax.xaxis.set_major_locator(frame.whole_ticks())
    if curve.rows.fold_names:
        frame.set_x_axis(ax, XAxis("", "linear", curve.rows.fold_names, categorical=True))
    set_labels(ax, "Tested on" if curve.rows.fold_names else "Fold", frame.score_label(curve))
    return entries

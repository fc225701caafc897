"""What all charts share: colours, scales, and the lines that scores are read against."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import starmap
from typing import Any, Literal, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from fdc_tracking.analysis.answer import Answer
from fdc_tracking.analysis.intervals import HalfWidths, usual_half_width
from fdc_tracking.analysis.significance import ChanceLevel, score_to_beat
from fdc_tracking.curve import Curve, FloatArray, IntArray, NullDistribution, XValue
from fdc_tracking.curve.axis import x_key
from fdc_tracking.curve.formatting import format_goal, format_score, x_text
from fdc_tracking.curve.scores import BAND
from fdc_tracking.plots.style import Entry, Style, letters_across, literal, shortened
from fdc_tracking.wording import capital

Scale = Literal["linear", "log", "symlog"]

OUTLYING = 2  # times the height of what matters
FAR, FAR_IN_PRINT = 3, 0.4  # times the height of the scores
# Okabe and Ito's palette for colour-blind readers, less its yellow, which is faint on white.
COLOURS = BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, BLACK = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#E69F00",
    "#CC79A7",
    "#56B4E9",
    "#000000",
)
GREY, PALE = "#666666", "#C4C4C4"
# Hatched, so that it is told from an interval in grey too.
HATCHED: dict[str, Any] = {"facecolor": "none", "edgecolor": PALE, "hatch": "/////", "lw": 0.5}
LONE_SQUARES: dict[str, Any] = {"marker": "s", "markersize": 4.5, "linestyle": "none"}
MOST_TALL_ROWS = 7
MOST_MARKERS = 32
MOST_CATEGORY_TICKS = 30


@dataclass(frozen=True)
class XAxis:
    """One x-axis for all the curves on a chart."""

    label: str
    scale: Scale
    values: tuple[XValue, ...]  # distinct
    categorical: bool

    @classmethod
    def of(cls, curves: Sequence[Curve], label: str, log_span: float) -> Self:
        """Return their axis: logarithmic for a geometric grid that spans a factor ``log_span``."""
        values = tuple({x_key(x): x for curve in curves for x in curve.x}.values())
        axis = cls(label, "linear", values, any(curve.numeric_x is None for curve in curves))
        if axis.categorical:
            return axis
        return axis.with_log(_is_geometric(np.sort(np.array(values, dtype=float)), log_span))

    def with_log(self, logx: bool | None) -> Self:
        """Return the axis with the scale that the user asked for, if any."""
        if logx is None or self.categorical:
            return self
        log: Scale = "log" if np.array(self.values, dtype=float).min() > 0 else "symlog"
        return replace(self, scale=log if logx else "linear")

    def place(self, x: Iterable[XValue]) -> tuple[FloatArray, IntArray]:
        """Return ascending positions on the axis, and the order of ``x`` that goes with them."""
        if self.categorical:
            slots: dict[Hashable, int] = {x_key(v): slot for slot, v in enumerate(self.values)}
            x = [slots[x_key(value)] for value in x]
        positions = np.array(list(x), dtype=float)
        order = np.argsort(positions, kind="stable")
        return positions[order], order


def _is_geometric(grid: FloatArray, span: float) -> bool:
    """Return whether the values are wide apart, and more evenly spread on a log axis."""
    positive = grid[grid > 0]
    if grid[0] < 0 or len(positive) < 3 or positive[-1] < span * positive[0]:
        return False

    def unevenness(values: FloatArray) -> float:
        shares = (values - values[0]) / (values[-1] - values[0])
        return float(np.abs(shares - np.linspace(0, 1, len(values))).mean())

    return unevenness(np.log(positive)) < unevenness(positive)


def lowest_shown(curve: Curve) -> float:
    """Return the score below which a point would only flatten the rest, as an R² of -1000 does."""
    means = curve.primary.mean()
    means = means[np.isfinite(means)]
    if not len(means):
        return -np.inf
    baseline = score_to_beat(curve)
    anchor = min(float(np.median(means)) if baseline is None else baseline, means.max())
    least_height = 0.5 if curve.metric.ceiling == 1 else abs(anchor) / 2
    return float(anchor - OUTLYING * max(means.max() - anchor, least_height))


def lowest_difference_shown(leader: Curve) -> float:
    return lowest_shown(leader) - float(leader.primary.mean()[leader.primary.best_point()])


def limits_without_outliers(values: FloatArray, lowest: float) -> tuple[float, float] | None:
    """Return limits around the values from ``lowest`` up; None if that is all of them, or none."""
    inside = values[np.isfinite(values) & (values >= lowest)]
    if not len(inside) or not np.any(values < lowest):
        return None
    padding = 0.08 * (np.ptp(inside) or inside[0] - lowest or 1)
    return float(inside.min() - padding), float(inside.max() + padding)


def score_label(curve: Curve) -> str:
    metric = curve.metric
    label = metric.label if metric.words == metric.name != metric.measure else capital(metric.label)
    if metric.unit:
        label += f" ({metric.unit})"
    return f"{label} (training score)" if curve.rows.in_sample else label


def finite(values: FloatArray) -> FloatArray:
    return np.where(np.isfinite(values), values, np.nan)


def interval(curve: Curve) -> tuple[FloatArray, FloatArray]:
    """Return the ends of each point's interval, as the sentences give them."""
    points = zip(
        finite(curve.primary.mean()), HalfWidths.on_new_trials(curve).interval, strict=True
    )
    low, high = np.transpose(list(starmap(curve.metric.interval, points)))
    return low, high


def figure_text(curve: Curve, score: float, *others: float | None) -> str:
    """Return a score for a legend, with the digits that the curve's intervals support."""
    return format_score(curve, score, *others, margin=usual_half_width(curve))


def lines_for_a_name(n_rows: int) -> int:
    return 2 if n_rows <= MOST_TALL_ROWS else 1


def interval_label(style: Style, of: str = "on new trials") -> str:
    return "90% interval" if style.is_for_print else f"90% interval {of}"


def training(ax: Axes, x: FloatArray, y: FloatArray, marks: dict[str, Any], colour: str) -> Entry:
    """Draw training scores, fainter than the validation scores that they go with."""
    style: dict[str, Any] = {"lw": 0.8, "fillstyle": "none", "mew": 0.7, "zorder": 2, **marks}
    return ax.plot(finite(x), finite(y), color=colour, label="training", **style)[0], "training"


def error_bars(curve: Curve, worse: Any, better: Any) -> FloatArray:
    """Return the lengths of error bars: towards smaller figures, and then towards larger ones."""
    lengths = np.array([better, worse] if curve.metric.is_error else [worse, better], dtype=float)
    return lengths.reshape(2, -1)


def tidy(ax: Axes) -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="#EBEBEB", linewidth=0.6)
    ax.set_axisbelow(True)


def line_style(axis: XAxis, n_points: int, marker: str) -> dict[str, Any]:
    """Return a line's markers. Nothing lies between categories, so no line joins them."""
    if axis.categorical:
        return {"marker": marker, "markersize": 6, "linestyle": "none"}
    return {"marker": marker, "markersize": 4, "markevery": -(-n_points // MOST_MARKERS)}


def band(
    ax: Axes, axis: XAxis, x: FloatArray, low: FloatArray, high: FloatArray, colour: str
) -> Any:
    """Draw an interval: shaded along a line, or as bars where points stand alone."""
    low, high = finite(low), finite(high)
    if axis.categorical or len(x) == 1:
        return ax.errorbar(
            x, (low + high) / 2, abs(high - low) / 2, fmt="none", c=colour, lw=1, capsize=3
        )
    return ax.fill_between(x, low, high, color=colour, alpha=0.17, linewidth=0)


def chance_band(
    ax: Axes,
    axis: XAxis,
    x: FloatArray,
    low: FloatArray,
    high: FloatArray,
    shuffles: NullDistribution,
    style: Style,
) -> Entry:
    if axis.categorical or len(x) == 1:
        return band(ax, axis, x, low, high, GREY), _chance_label(shuffles, style)
    return ax.fill_between(x, low, high, **HATCHED), _chance_label(shuffles, style)


def chance_span(
    ax: Axes, curve: Curve, points: slice, style: Style, *, upright: bool = False
) -> list[Entry]:
    """Draw one chance band for all of ``points``, across a chart that has no x."""
    if (shuffles := curve.primary.shuffles) is None:
        return []
    scores = shuffles.scores[points]
    if not len(scores := scores[np.isfinite(scores)]):
        return []
    draw = ax.axvspan if upright else ax.axhspan
    low, high = np.percentile(curve.metric.shown(scores), BAND)
    return [(draw(low, high, **HATCHED), _chance_label(shuffles, style))]


def _chance_label(shuffles: NullDistribution, style: Style) -> str:
    how = "shuffled labels" if shuffles.method == "permute" else "shifted target"
    return f"{how}, 5–95%" if style.is_for_print else f"{how}, 5th–95th percentile"


def set_x_axis(ax: Axes, axis: XAxis) -> None:
    if axis.categorical:
        _set_categories(ax, axis)
        return
    sizes = np.abs(np.array(axis.values, dtype=float))
    whole = all(isinstance(value, int) for value in axis.values)
    if axis.scale == "symlog":
        ax.set_xscale("symlog", linthresh=min(sizes[sizes > 0], default=1), linscale=0.8)
    elif axis.scale == "log":
        ax.set_xscale("log")
        if sizes.min() >= 1e-3 and sizes.max() <= 1e4:
            few_decades = sizes.max() <= 300 * sizes.min()
            ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if few_decades else (1,)))
            ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
            ax.xaxis.set_minor_formatter(NullFormatter())
    elif whole:
        ax.xaxis.set_major_locator(whole_ticks())


def whole_ticks() -> MaxNLocator:
    return MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)


def _set_categories(ax: Axes, axis: XAxis) -> None:
    slots = range(0, len(axis.values), -(-len(axis.values) // MOST_CATEGORY_TICKS))
    room, names = letters_across(ax), [x_text(axis.values[slot]) for slot in slots]
    is_crowded = len(names) * min(max(map(len, names)), 24) > 0.8 * room
    is_steep = is_crowded and room < max(60, 6 * len(names))
    width, lines = (
        (min(24, max(room // 3, 12)), 1 + (room > 6 * len(names))) if is_steep else (24, 2)
    )
    ax.set_xticks(slots, shortened(names, width, lines))
    ax.set_xlim(-0.5, len(axis.values) - 0.5)
    for label in ax.get_xticklabels():
        literal(label)
        if is_steep:
            label.set(rotation=90)
        elif is_crowded:
            label.set(rotation=35, horizontalalignment="right", rotation_mode="anchor")


def reference_lines(
    ax: Axes,
    curve: Curve,
    baseline: float | None,
    goal: float | None,
    style: Style,
    *,
    close_up: bool,
    upright: bool = False,
) -> list[Entry]:
    """Draw the goal and the baseline, after the scores.

    With ``close_up``, a distant baseline does not squeeze the scores. Print leaves out both if they
    are distant.
    """
    draw, limits = (ax.axvline, ax.get_xlim) if upright else (ax.axhline, ax.get_ylim)
    shown, (low, high) = curve.metric.shown, limits()
    entries: list[Entry] = []

    def add(name: str, score: float, text: str, furthest: float, **look: Any) -> None:
        is_far = max(low - shown(score), shown(score) - high) > furthest * (high - low)
        if is_far and style.is_for_print:
            return
        before, line = limits(), draw(shown(score), label=name, **look)
        if is_far:
            (ax.set_xlim if upright else ax.set_ylim)(before)
            text += " (off the axis)"
        entries.append((line, f"{name}, {text}"))

    furthest = FAR_IN_PRINT if style.is_for_print else np.inf
    if goal is not None:
        is_round = float(f"{goal:.4g}") == goal  # as one that was typed
        text = format_goal(curve, goal) if is_round else figure_text(curve, goal, baseline)
        add("goal", goal, text, furthest, color=BLACK, linestyle="-.", linewidth=0.8)
    if baseline is not None:
        if baseline >= min(shown(low), shown(high)):  # that the scores fall short is the news
            furthest = np.inf
        elif close_up:
            furthest = min(furthest, FAR)
        text = format_score(curve, round(baseline, 12), goal)
        add("baseline", baseline, text, furthest, color=GREY, linestyle=":", linewidth=1.3)
    return entries


def chance_line(ax: Axes, curve: Curve, answer: Answer) -> list[Entry]:
    """Draw the chance level that the sentence names, where that is not the baseline."""
    if answer.beats_chance is not False or (baseline := score_to_beat(curve)) is None:
        return []
    chance = ChanceLevel.of(curve, baseline)
    if chance.score == baseline:
        return []
    line = ax.axhline(curve.metric.shown(chance.score), color=BLACK, linestyle=":", linewidth=1)
    return [(line, f"{chance.source.removeprefix('the ')}, {format_score(curve, chance.score)}")]


def mark_on_edge(
    ax: Axes, x: FloatArray, marker: str, colour: str, label: str, *, top: bool = False
) -> list[Entry]:
    """Mark points that have no place on the chart along its bottom or top."""
    if not len(x):
        return []
    style: dict[str, Any] = {"marker": marker, "color": colour, "linestyle": "none", "zorder": 4}
    height = np.full(len(x), 0.975 if top else 0.025)
    (marks,) = ax.plot(x, height, transform=ax.get_xaxis_transform(), label=label, **style)
    return [(marks, label)]


def cut_off_outliers(
    ax: Axes, curve: Curve, x: FloatArray, scores: FloatArray, others: FloatArray, lowest: float
) -> list[Entry]:
    """Keep the y-axis to the scores and ``others`` that matter, and mark the scores cut off."""
    limits = limits_without_outliers(np.concatenate([scores, others]), lowest)
    if limits is None:
        return []
    ax.set_ylim(shown_limits(curve, limits))
    outlying, is_error = scores < lowest, curve.metric.is_error
    marker, where = ("^", "above the axis, up") if is_error else ("v", "below the axis, down")
    label = f"{where} to {format_score(curve, min(scores[outlying], default=0))}"
    return mark_on_edge(ax, x[outlying], marker, GREY, label, top=is_error)


def shown_limits(curve: Curve, limits: tuple[float, float]) -> tuple[float, float]:
    low, high = sorted(map(curve.metric.shown, limits))
    return low, high

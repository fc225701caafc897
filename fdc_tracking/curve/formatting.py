"""A curve's scores and points as text, for sentences, tables and plots."""

import math
from collections.abc import Iterable

import numpy as np

from fdc_tracking.curve.axis import XValue
from fdc_tracking.curve.curve import Curve
from fdc_tracking.wording import counted, number


def format_score(
    curve: Curve, score: float, *others: float | None, digits: int = 2, margin: float = math.nan
) -> str:
    """Format a score so that it differs from ``others``. An error is shown as positive."""
    shown = curve.metric.shown
    return number(shown(score), *map(shown, others), digits=digits, margin=margin)


def format_goal(curve: Curve, goal: float) -> str:
    """Format a goal as the user typed it."""
    return f"{curve.metric.shown(goal):g}"


def score_text(curve: Curve, score: str, interval: str = "") -> str:
    """Put the scorer's name to a formatted score, and a warning if no rows were held out."""
    metric, alarms = curve.metric, ""
    if metric.max_fpr is not None:
        alarms = f" at {100 * metric.max_fpr:g}% false alarms"
        metric = metric.as_recall()
    text = f"{metric.label} {score}{metric.unit}{interval}{alarms}"
    return f"{text} (a training score)" if curve.rows.in_sample else text


def with_class(curve: Curve, score: str) -> str:
    """Put the scorer's name to a formatted score only if it depends on a positive class."""
    return score_text(curve, score) if curve.metric.positive_class else score


def percent(share: float) -> str:
    return f"{float(number(100 * share, 100)):g}%"


def false_alarms_at(curve: Curve, x: XValue) -> float | None:
    """Return their share at a point, or between two sizes, where the score comes with one."""
    if not (shares := curve.primary.false_alarms):
        return None
    if x in curve.x:
        return shares[curve.x.index(x)]
    return float(np.interp(float(str(x)), np.array(curve.x, dtype=float), shares))


def with_false_alarms(curve: Curve, score: str, share: float | None) -> str:
    """Put the share of false alarms to a recall or precision, which says little without it."""
    if share is None or not curve.primary.false_alarms:
        return score
    return f"{score} with {percent(share)} false alarms"


def with_false_alarms_at(curve: Curve, score: str, x: XValue) -> str:
    """Put the false alarms at ``x`` to a score's text, if it has any."""
    return with_false_alarms(curve, score, false_alarms_at(curve, x))


def most_false_alarms(places: Iterable[tuple[Curve, XValue]]) -> str:
    """Return the words on false alarms that follow a score of several curves, each at its x."""
    shares = {share for at in places if (share := false_alarms_at(*at)) is not None}
    if not shares:
        return ""
    return f" with {'up to ' if len(shares) > 1 else ''}{percent(max(shares))} false alarms"


def span(curve: Curve, low: float, high: float, margin: float = math.nan) -> str:
    """Format two scores as a range, such as "0.85 to 0.93", the smaller figure first."""
    low, high = sorted(map(curve.metric.shown, (low, high)))
    return f"{number(low, high, margin=margin)} to {number(high, low, margin=margin)}"


def score_range(curve: Curve, score: float, half_width: float | None) -> str:
    """Format an interval, within the scorer's range. It is empty if its width is unknown."""
    if half_width is None or math.isnan(half_width):
        return ""
    return span(curve, *curve.metric.interval(score, half_width), half_width)


def gain_text(gain: float, interval: tuple[float, float] | None, opening: str = "") -> str:
    """Format a gain with its interval, such as "0.03 (0.01 to 0.06)"."""
    if interval is None:
        return number(gain)
    margin = (interval[1] - interval[0]) / 2
    middle, low, high = (number(value, margin=margin) for value in (gain, *interval))
    return f"{middle} ({opening}{low} to {high})"


def size_text(curve: Curve, size: object) -> str:
    """Format a size with what it counts, such as "12 neurons"."""
    return counted(size, curve.axis.noun, commas=False)


def size_range(low: int, high: int | None) -> str:
    if not high:
        return f"{low} or more"
    return str(low) if low == high else f"{low} to {high}"


def x_text(value: XValue) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def time_text(curve: Curve, time: XValue) -> str:
    return f"{time:.9g} {curve.axis.unit}".rstrip()

"""A curve's scores and points as text, for sentences, tables and plots."""

import math

from fdc_tracking.curve.axis import XValue
from fdc_tracking.curve.curve import Curve
from fdc_tracking.wording import counted, number


def format_score(curve: Curve, score: float, *others: float | None, digits: int = 2) -> str:
    """Format a score so that it differs from ``others``. An error is shown as positive."""
    shown = curve.metric.shown
    return number(shown(score), *map(shown, others), digits=digits)


def format_goal(curve: Curve, goal: float) -> str:
    """Format a goal as the user typed it."""
    return f"{curve.metric.shown(goal):g}"


def score_text(curve: Curve, score: str) -> str:
    """Put the scorer's name to a formatted score, and a warning if no rows were held out."""
    text = f"{curve.metric.label} {score}{curve.metric.unit}"
    return f"{text} (a training score)" if curve.rows.in_sample else text


def with_class(curve: Curve, score: str) -> str:
    """Put the scorer's name to a formatted score only if it depends on a positive class."""
    return f"{curve.metric.label} {score}" if curve.metric.positive_class else score


def span(curve: Curve, low: float, high: float) -> str:
    """Format two scores as a range, such as "0.85 to 0.93", the smaller figure first."""
    low, high = sorted(map(curve.metric.shown, (low, high)))
    return f"{number(low, high)} to {number(high, low)}"


def score_range(curve: Curve, score: float, half_width: float | None) -> str:
    """Format an interval, cut off at a perfect score. It is empty if its width is unknown."""
    if half_width is None or math.isnan(half_width):
        return ""
    low, high, ceiling = score - half_width, score + half_width, curve.metric.ceiling
    if ceiling is not None and score <= ceiling:
        high = min(high, ceiling)
    return span(curve, low, high)


def size_text(curve: Curve, size: object) -> str:
    """Format a size with what it counts, such as "12 neurons"."""
    return counted(size, curve.axis.noun, commas=False)


def size_range(low: int, high: int | None) -> str:
    return f"{low} to {high}" if high else f"{low} or more"


def x_text(value: XValue) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def time_text(curve: Curve, time: XValue) -> str:
    return f"{time:.9g} {curve.axis.unit}".rstrip()

"""Numbers and names as sentences and plots give them."""

import math
import re
from collections.abc import Sequence

from fdc_tracking.curve import Curve, Subsets, XValue

MOST_EXTRA_DIGITS = 4


def number(value: float, *others: float | None, digits: int = 2) -> str:
    """Short, yet long enough to tell ``value`` from ``others`` and from a perfect 1."""
    if not math.isfinite(value):
        return str(value)
    # Equal scores that were summed in another order must read the same.
    value, *rivals = (float(f"{n:.12g}") for n in (value, 1.0, *others) if n is not None)
    distinct = [other for other in rivals if other != value]
    for shown in range(digits, digits + MOST_EXTRA_DIGITS):
        if all(_rounded(other, shown) != _rounded(value, shown) for other in distinct):
            return _rounded(value, shown)
    return _rounded(value, digits)


def _rounded(value: float, digits: int) -> str:
    if value == 0 or not 1e-4 <= abs(value) < 1e9:
        return f"{value + 0.0:.{digits}g}"
    size = abs(value) if abs(value) >= 1 else float(f"{abs(value):.{digits}g}")  # 0.0999 is 0.10
    magnitude = math.floor(math.log10(size))
    decimals = digits - magnitude - (magnitude < 0)
    return f"{value:.{max(decimals, 0)}f}"


def figure(curve: Curve, score: float, *others: float | None, digits: int = 2) -> str:
    """``number`` for a score, of which an error is shown as positive."""
    shown = curve.metric.shown
    return number(shown(score), *map(shown, others), digits=digits)


def goal_figure(curve: Curve, goal: float) -> str:
    return f"{curve.metric.shown(goal):g}"


def score_text(curve: Curve, figure: str) -> str:
    """A figure with its scorer's name, and a warning where no rows were held out."""
    metric = curve.metric
    return f"{metric.label} {figure}{metric.unit}" + " (a training score)" * curve.rows.in_sample


def with_class(curve: Curve, figure: str) -> str:
    """Return a figure as it is or, where it depends on a positive class, with that named."""
    return f"{curve.metric.label} {figure}" if curve.metric.positive_class else figure


def has_one_fold(curve: Curve) -> bool:
    """A deployed model is scored on all rows, which is no fold that a user knows of."""
    return curve.n_folds == 1 and curve.rows.trained


def span(curve: Curve, low: float, high: float) -> str:
    """Such as "0.85 to 0.93", the smaller figure first."""
    low, high = sorted(map(curve.metric.shown, (low, high)))
    return f"{number(low, high)} to {number(high, low)}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def score_range(curve: Curve, score: float, margin: float | None) -> str:
    """Such as "0.85 to 0.93", cut off at a perfect score; nothing where the margin is unknown."""
    if margin is None or math.isnan(margin):
        return ""
    low, high, ceiling = score - margin, score + margin, curve.metric.ceiling
    if ceiling is not None and score <= ceiling:
        high = min(high, ceiling)
    return span(curve, low, high)


def size_range(low: int, high: int | None) -> str:
    return f"{low} to {high}" if high else f"{low} or more"


def counted(count: object, noun: str) -> str:
    return f"{count} {singular(noun) if count == 1 else noun}"


def singular(noun: str) -> str:
    """Of the regular plurals; a user's noun may be any other."""
    return re.sub(
        r"(?<=[^aeiou])ies$", "y", re.sub(r"(?<=ss|sh|ch)es$|(?<![se])s$|(?<=[^i]e)s$", "", noun)
    )


def plural(noun: str) -> str:
    """Of a column's name, which may be no English word."""
    return (
        f"{noun}s" if re.fullmatch(r"[a-z]+([a-gi-rt-w]|[aeiou]y)", noun) else f"values of {noun}"
    )


def listed(names: Sequence[str], most: int, rest: str = "more") -> str:
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most} {rest}"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def some_of(curve: Curve, subsets: Subsets, size: object) -> str:
    """Such as "7 of 30 features, chosen by elimination,"."""
    subject = f"{size} of {counted(len(subsets.unit_names), curve.axis.noun)}"
    if subsets.are_chosen:
        subject += f", chosen by {subsets.chosen_by},"
    return subject if subsets.retrained else f"Without retraining, {subject}"


def x_text(value: XValue) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def time_text(curve: Curve, time: XValue) -> str:
    return f"{time:.9g} {curve.axis.unit}".rstrip()


def place(curve: Curve, x: XValue) -> str:
    """Such as " at 64 features" or " at C=0.1"; nothing where nothing was swept."""
    if not curve.axis.is_swept:
        return ""
    if curve.axis.role == "each":
        return f" {x}" if str(x).startswith("without ") else f" with {x}"
    if curve.axis.role == "time" and curve.axis.width:
        return f" from {x} to {time_text(curve, float(str(x)) + curve.axis.width)}"
    if curve.axis.role == "time":
        return f" at {'time ' * (not curve.axis.unit)}{time_text(curve, x)}"
    if not curve.axis.is_count:
        return f" at {curve.x_name}={x_text(x)}"
    return f" at {counted(x, curve.axis.noun)}"

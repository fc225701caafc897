"""Numbers, counts and lists as people read them."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, ClassVar

MOST_EXTRA_DIGITS = 4
MOST_SUPPORTED_DIGITS = 4
MOST_NAMES_LISTED = 8
_LONG_NUMBER = re.compile(r"(?<![\w.])\d+\.\d{9,}(e[-+]?\d+)?(?![\w.])")  # as no one types it


class Displayed:
    """A result that a notebook shows as its sentence, plot and table."""

    _as_html: ClassVar[Callable[[Any], str]]  # the package sets it, since reports lie far above

    def _repr_html_(self) -> str:
        return Displayed._as_html(self)


def number(value: float, *others: float | None, digits: int = 2, margin: float = math.nan) -> str:
    """Format a number with enough digits to tell it from ``others`` and from a perfect 1.

    Given the half-width of its interval as ``margin``, it has the digits that this supports.
    """
    if not math.isfinite(value):
        return str(value)
    if 0 < 1e-12 * abs(value) < margin < math.inf:
        digits = _supported_digits(abs(value), margin)
    # Equal scores that were summed in another order must read the same.
    value, *nearby = (float(f"{n:.12g}") for n in (value, 1.0, *others) if n is not None)
    distinct = [other for other in nearby if other != value]
    for shown in range(digits, digits + MOST_EXTRA_DIGITS):
        if all(_rounded(other, shown) != _rounded(value, shown) for other in distinct):
            return _rounded(value, shown)
    return _rounded(value, digits)


def _supported_digits(size: float, margin: float) -> int:
    """Return the digits down to the first of the standard error, which is about half the margin."""
    magnitude = math.floor(math.log10(size))
    digits = magnitude + (magnitude < 0) - math.floor(math.log10(margin / 2))
    return min(max(digits, 2 if magnitude == -1 else 1), MOST_SUPPORTED_DIGITS)


def _rounded(value: float, digits: int) -> str:
    if value == 0 or not 1e-4 <= abs(value) < 1e9:
        return f"{value + 0.0:.{digits}g}"
    size = abs(value) if abs(value) >= 1 else float(f"{abs(value):.{digits}g}")  # 0.0999 is 0.10
    magnitude = math.floor(math.log10(size))
    decimals = digits - magnitude - (magnitude < 0)
    return f"{value:.{max(decimals, 0)}f}"


def with_short_numbers(names: Sequence[str]) -> list[str]:
    """Round the long numbers in names to four digits, or to as many as keep the names apart."""

    def rounded(digits: int, match: re.Match[str]) -> str:
        whole = len(match[0].partition(".")[0])
        return f"{float(match[0]):.{max(digits, whole)}g}"

    for digits in range(4, 17):
        short = [_LONG_NUMBER.sub(partial(rounded, digits), name) for name in names]
        if len(set(short)) == len(set(names)):
            return short
    return list(names)


def counted(count: object, nouns: str, *, commas: bool = True) -> str:
    """Return a count with its noun, such as "1 row" or "1,200 rows". Give the plural."""
    figure = f"{count:,}" if commas else str(count)
    return f"{figure} {singular(nouns) if count == 1 else nouns}"


def singular(noun: str) -> str:
    """Return the singular of a regular plural. Any other noun stays as it is."""
    return re.sub(
        r"(?<=[^aeiou])ies$", "y", re.sub(r"(?<=ss|sh|ch)es$|(?<![se])s$|(?<=[^i]e)s$", "", noun)
    )


def plural(noun: str) -> str:
    """Return the plural of a column's name, which may be no English word."""
    is_regular = re.fullmatch(r"[a-z]+([a-gi-rt-w]|[aeiou]y)", noun)
    return f"{noun}s" if is_regular else f"values of {noun}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def listed(names: Sequence[str], most: int, rest: str = "more", *, separator: str = "") -> str:
    """Return "a, b and c", or "a, b and 3 more". A ``separator`` also replaces the "and"."""
    if len(names) > most:
        last = "; and" if ";" in separator else " and"
        return f"{(separator or ', ').join(names[:most])}{last} {len(names) - most} {rest}"
    if separator or len(names) < 2:
        return separator.join(names)
    return f"{', '.join(names[:-1])} and {names[-1]}"


def quoted(names: Iterable[object], most: int = MOST_NAMES_LISTED) -> str:
    """Return the first few names in quotes, and how many more there are."""
    return listed([repr(str(name)) for name in names], most, separator=", ")

"""Numeric columns that say where a row is, not what was measured. On sorted rows they leak."""

import re

import numpy as np
from numpy.typing import NDArray

SAVED_INDEX = re.compile(r"unnamed: \d+(\.\d+)?|__index_level_\d+__|level_0|\.\.\.1", re.IGNORECASE)
IDENTIFIER = re.compile(
    r"(.*[ _.])?(id|idx)|index|no\.?|nr\.?|#"
    r"|(row|trial|sample|record|obs)[ _.]?(n[or]\.?|num|number|index|#)?",
    re.IGNORECASE,
)
CALENDAR = re.compile(r"date|datetime|date_time|timestamp|datum", re.IGNORECASE)
CLOCK = re.compile(r"(t|time|timestamps?)([ _]?[(\[]?(s|ms|sec)[)\]]?)?", re.IGNORECASE)
LEAST_ROWS = 10  # fewer values can run in steps of one by chance


def is_row_counter(name: str, numbers: NDArray[np.float64]) -> bool:
    if SAVED_INDEX.fullmatch(name):
        return True
    if _has_fractions(numbers[:LEAST_ROWS]) or _has_fractions(numbers):
        return False
    values = numbers[np.isfinite(numbers)]
    if len(values) < 3:
        return False
    steps, span = np.diff(values), np.ptp(values)
    if IDENTIFIER.fullmatch(name) and span and ((steps >= 0).all() or _all_differ(values)):
        return True
    by_one = max(np.count_nonzero(steps == 1), np.count_nonzero(steps == -1))
    if len(values) < LEAST_ROWS:
        return bool(values[0] in (0, 1) and (steps == 1).all())
    if (steps > 0).all() or (steps < 0).all():
        # Rows may have been removed. A sorted measurement with steps this small would have ties.
        return bool(by_one >= max(LEAST_ROWS - 2, len(steps) / 4))
    starts_again = by_one >= 0.8 * len(steps) and span >= LEAST_ROWS - 1
    shuffled = span == len(values) - 1 and _all_differ(values)
    return bool(starts_again or shuffled)


def is_clock(name: str, numbers: NDArray[np.float64]) -> bool:
    """Dates as serial numbers, or the time of each row. A reaction time does not only rise."""
    if CALENDAR.fullmatch(name):
        return True
    if name == "T" or not CLOCK.fullmatch(name) or len(numbers) < LEAST_ROWS:
        return False
    return bool((np.diff(numbers[np.isfinite(numbers)]) > 0).all())


def _has_fractions(numbers: NDArray[np.float64]) -> bool:
    return numbers.dtype.kind == "f" and bool((numbers > np.floor(numbers)).any())


def _all_differ(values: NDArray[np.float64]) -> bool:
    return len(np.unique(values)) == len(values)

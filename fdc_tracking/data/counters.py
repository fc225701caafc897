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
SAMPLE_ROWS = 1000


def is_row_counter(name: str, numbers: NDArray[np.float64]) -> bool:
    if SAVED_INDEX.fullmatch(name):
        return True
    # The first rows rule out nearly every measurement at little cost.
    return _counts(name, numbers[:SAMPLE_ROWS], partial=len(numbers) > SAMPLE_ROWS) and _counts(
        name, numbers, partial=False
    )


def is_clock(name: str, numbers: NDArray[np.float64]) -> bool:
    """Dates as serial numbers, or the time of each row. A reaction time does not only rise."""
    if CALENDAR.fullmatch(name):
        return True
    if name == "T" or not CLOCK.fullmatch(name) or len(numbers) < LEAST_ROWS:
        return False
    return bool((np.diff(numbers[np.isfinite(numbers)]) > 0).all())


def _counts(name: str, numbers: NDArray[np.float64], *, partial: bool) -> bool:
    values = numbers[np.isfinite(numbers)]
    if len(values) < 3 or (values != np.rint(values)).any():
        return False
    steps = np.diff(values)
    n_distinct = len(np.unique(values))
    all_distinct = n_distinct == len(values)
    if all_distinct and (partial or IDENTIFIER.fullmatch(name)):
        return True
    if len(values) < LEAST_ROWS:
        return values[0] in (0, 1) and bool((steps == 1).all())
    by_one = max(np.mean(steps == 1), np.mean(steps == -1))
    if all_distinct:
        # With rejected rows missing, or shuffled. A sorted measurement has ties or wider steps.
        in_order = (steps > 0).all() or (steps < 0).all()
        return bool(
            (in_order and by_one >= 0.6) or np.ptp(values) == len(values) - 1 or by_one >= 0.8
        )
    # Starting again in each block.
    return bool(by_one >= 0.8 and n_distinct >= LEAST_ROWS)

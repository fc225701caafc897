"""Numeric columns that say where a row is, not what was measured. On sorted rows they leak.

A column's steps are compared only with each other, so that its unit does not matter.
"""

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
CLOCK = re.compile(
    r"(t|(?!.*(reaction|response))(.*[ _.])?(times?|timestamps?|onsets?|clock|elapsed))"
    r"([ _]?[(\[]?(s|ms|us|sec|min|h)[)\]]?)?",
    re.IGNORECASE,
)
LEAST_ROWS = 10  # fewer values can run in even steps by chance
LEAST_JITTERED_ROWS = 20
MOST_RESTARTS = 100
HEAD_ROWS = 100  # enough to clear most measurements without a look at the rest
EVEN = 1e-3  # of a step

Floats = NDArray[np.float64]


def is_row_counter(name: str, numbers: Floats, steady: bool) -> bool:
    """Whole numbers that count or name the rows. ``steady`` is what ``keeps_time`` says of them."""
    if SAVED_INDEX.fullmatch(name):
        return True
    named = IDENTIFIER.fullmatch(name)
    if not (named or steady or len(numbers) < LEAST_ROWS):
        return False
    values = _finite(numbers)
    if len(values) < 3 or np.fmod(values, 1).any():
        return False
    steps = np.diff(values)
    if named and np.ptp(values) and ((steps >= 0).all() or _all_differ(values)):
        return True
    if len(values) < LEAST_ROWS:
        return bool(values[0] in (0, 1) and (steps == 1).all())
    return steady and 1 in np.diff(np.unique(values))


def is_date(name: str) -> bool:
    """Dates as serial numbers."""
    return bool(CALENDAR.fullmatch(name))


def is_named_clock(name: str, numbers: Floats) -> bool:
    """A time that only rises, however unevenly, but for a few fresh starts. T is a temperature."""
    if name == "T" or not CLOCK.fullmatch(name):
        return False
    steps = np.diff(_finite(numbers))
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(rises >= (LEAST_ROWS - 1) * (falls + 1))


def is_time_within(numbers: Floats) -> bool:
    """A clock that starts afresh so often tells the time within a visit, not a row's place."""
    steps = np.diff(_finite(numbers))
    fewer, more = sorted([np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)])
    return bool(fewer > MOST_RESTARTS and more > 3 * fewer)  # a shuffled one goes either way


def keeps_time(numbers: Floats) -> bool:
    """Whether the values are a clock's: evenly spaced, or rising at a steady pace."""
    head = np.diff(_finite(numbers[:HEAD_ROWS]))
    one_way = max(np.count_nonzero(head > 0), np.count_nonzero(head < 0)) >= 0.7 * len(head)
    return (one_way and _runs_steadily(_finite(numbers))) or _is_shuffled_run(numbers)


def _runs_steadily(values: Floats) -> bool:
    if len(values) < LEAST_ROWS:
        return False
    steps = np.diff(values)
    steps = -steps if np.median(steps) < 0 else steps
    forward = steps[steps > 0]
    if not len(forward) or _changes_pace(forward):
        return False
    pace = np.median(forward)
    if len(forward) == len(steps):
        # Rows may have been removed. A sorted measurement with steps this small would have ties.
        least = np.count_nonzero(steps <= steps.min() * (1 + EVEN))
        if least >= max(LEAST_ROWS - 2, len(steps) / 4):
            return True
    even = np.count_nonzero(np.abs(steps - pace) <= EVEN * pace)
    if even >= 0.8 * len(steps) and np.ptp(values) >= (LEAST_ROWS - 1) * pace * (1 - EVEN):
        return True
    # Onsets jitter, but keep their distance. Of a sorted measurement's steps, a third are short.
    restarts = steps <= -(LEAST_ROWS / 2) * pace
    short = np.count_nonzero((steps < pace / 2) & ~restarts)
    few_restarts = np.count_nonzero(restarts) <= len(steps) / LEAST_ROWS
    return bool(few_restarts and short <= (len(values) - LEAST_JITTERED_ROWS) // 10)


def _changes_pace(steps: Floats) -> bool:
    """Whether the steps grow or shrink down the rows, as those of a sensor that settles do."""
    sizes = np.round(steps / np.median(steps) / EVEN)
    levels, ranks = np.unique(sizes, return_inverse=True)
    return len(levels) > 4 and abs(np.corrcoef(ranks, np.arange(len(steps)))[0, 1]) > 0.7


def _is_shuffled_run(numbers: Floats) -> bool:
    head = _finite(numbers[:HEAD_ROWS])
    if len(head) < LEAST_ROWS or not _all_differ(head):
        return False
    low, count = np.fmin.reduce(numbers), np.count_nonzero(~np.isnan(numbers))
    step = (np.fmax.reduce(numbers) - low) / (count - 1)
    if not np.isfinite(step):
        return False
    ticks = (head - low) / step
    if np.abs(ticks - np.rint(ticks)).max() > 10 * EVEN:
        return False
    return bool(np.abs(np.diff(np.sort(_finite(numbers))) - step).max() <= 10 * EVEN * step)


def _finite(numbers: Floats) -> Floats:
    return numbers[np.isfinite(numbers)].astype(float, copy=False)


def _all_differ(values: Floats) -> bool:
    return len(np.unique(values)) == len(values)

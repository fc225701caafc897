"""Columns that leak the target: row counters, clocks, and the target in another coding.

A column's steps are compared only with each other, so that its unit does not matter.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fdc_tracking.angles import TURNS
from fdc_tracking.data.columns.cells import Column, Floats
from fdc_tracking.data.columns.labels import are_few_levels, is_whole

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

FALSE_ALARMS = 0.01  # per table, from columns that match the classes by chance
LEAST_R2 = 0.99  # a column so coarse that it falls short is no mere change of unit
FLOAT_ERROR = 1e-5  # of a standard deviation; a unit may have been changed in float32
MOST_DIGITS = 12


def is_row_counter(name: str, numbers: Floats, steady: bool) -> bool:
    """Return whether whole numbers count or name the rows. ``steady`` is ``keeps_time``'s."""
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
    """Return whether the name is that of dates, which may be serial numbers."""
    return bool(CALENDAR.fullmatch(name))


def is_named_clock(name: str, numbers: Floats) -> bool:
    """Return whether a column named as a time rises, but for a few restarts. T is no time."""
    if name == "T" or not CLOCK.fullmatch(name):
        return False
    steps = np.diff(_finite(numbers))
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(rises >= (LEAST_ROWS - 1) * (falls + 1))


def is_time_within(numbers: Floats) -> bool:
    """Return whether a clock restarts so often that it tells the time within a visit."""
    steps = np.diff(_finite(numbers))
    fewer, more = sorted([np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)])
    return bool(fewer > MOST_RESTARTS and more > 3 * fewer)  # a shuffled one goes either way


def keeps_time(numbers: Floats) -> bool:
    """Return whether the values are a clock's: evenly spaced, or rising at a steady pace."""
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
    """Return whether the steps grow or shrink down the rows, as a settling sensor's do."""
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


def recodings(target: Column, columns: Mapping[int, Column]) -> set[int]:
    """Return the columns that relabel the target's classes, or give its values in another unit."""
    classes, _ = pd.factorize(target.spellings() if len(target.words) else target.numbers)
    sizes = np.bincount(classes)
    is_few = are_few_levels(len(sizes), len(classes))
    if len(target.words) or is_few or (is_whole(target.numbers) and sizes.min() > 1):
        return set(_relabelings(classes, columns))
    readings = [target.numbers]
    if target.table.circular:  # from zero, or around it
        turn = TURNS[target.table.circular]
        readings += [target.numbers % turn, (target.numbers + turn / 2) % turn - turn / 2]
    return {position for y in readings for position in _rescalings(y, columns)}


def _relabelings(classes: NDArray[np.intp], columns: Mapping[int, Column]) -> Iterator[int]:
    """Yield the columns with a value of their own for each class, and those of a one-hot code."""
    first_rows = np.unique(classes, return_index=True)[1]
    sample = np.arange(0, len(classes), 1 + len(classes) // HEAD_ROWS)
    classmates, marked = first_rows[classes[sample]], {}
    for position, column in columns.items():
        here, there = column.numbers[sample], column.numbers[classmates]
        if ((here < there) | (here > there)).any():  # which clears most columns at once
            continue
        codes, values = pd.factorize(column.spellings() if column.is_text else column.numbers)
        codes, known = codes[codes >= 0], classes[codes >= 0]
        code_of = np.full(len(first_rows), -1)
        code_of[known] = codes
        if len(values) < 2 or (code_of[known] != codes).any():
            continue
        if _log_chance(np.bincount(codes)) > math.log(FALSE_ALARMS / len(columns)):
            continue
        shared = np.bincount(code_of[code_of >= 0])  # by how many classes each value is
        if shared.max() == 1:
            yield position
        elif len(values) == 2 and shared.min() == 1:
            marked[position] = code_of.tolist().index(shared.argmin())
    # A lone mark may be a trait, as feathers are of birds. A code may leave out one class.
    if len(set(marked.values())) >= len(first_rows) - 1:
        yield from marked


def _log_chance(sizes: NDArray[Any]) -> float:
    """Return the log probability that a shuffle leaves the rows in the same sets of these sizes."""
    swaps = [*sizes, *Counter(sizes).values()]
    return sum(math.lgamma(count + 1) for count in swaps) - math.lgamma(sizes.sum() + 1)


def _rescalings(y: Floats, columns: Mapping[int, Column]) -> Iterator[int]:
    """Yield the columns that lie on a straight line with ``y``, but for the rounding of both."""
    sample = slice(None, None, 1 + len(y) // (10 * HEAD_ROWS))
    for position, column in columns.items():
        if not _is_correlated(column.numbers[sample], y[sample]):
            continue
        known = np.isfinite(column.numbers) & np.isfinite(y)
        x, target = column.numbers[known].astype(float), y[known].astype(float)
        across, along = x - x.mean(), target - target.mean()
        slope = (across @ along) / (along @ along)
        rounding = _last_digit(x) + abs(slope) * _last_digit(target)
        # Rounding moves a value by half a digit, and the fitted line is a little off too.
        if (np.abs(across - slope * along) <= 0.75 * rounding + FLOAT_ERROR * x.std()).all():
            yield position


def _is_correlated(x: Floats, y: Floats) -> bool:
    known = np.isfinite(x) & np.isfinite(y)
    if np.count_nonzero(known) < LEAST_ROWS:
        return False
    with np.errstate(all="ignore"):  # a constant has no correlation
        return bool(np.corrcoef(x[known], y[known])[0, 1] ** 2 > LEAST_R2)


def _last_digit(values: Floats) -> Floats:
    """Return what each value was rounded to, be it by decimals or by significant digits."""
    sizes = np.abs(values)
    leading = 10 ** np.floor(np.log10(np.where(sizes > 0, sizes, sizes[sizes > 0].min())))
    coarsest = np.zeros(len(values))
    for first in (leading, leading.max()):
        for step in (first / 10**digits for digits in range(MOST_DIGITS)):
            if np.allclose(values / step, np.rint(values / step), rtol=0, atol=1e-3):
                coarsest = np.maximum(coarsest, step)
                break
    return coarsest

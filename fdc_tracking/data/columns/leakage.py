"""Columns that are the target in another coding, and so would give it away."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fdc_tracking.angles import TURNS
from fdc_tracking.data.columns.cells import MOST_LEVELS, Column
from fdc_tracking.data.columns.counters import HEAD_ROWS, LEAST_ROWS, Floats
from fdc_tracking.data.columns.labels import is_whole

FALSE_ALARMS = 0.01  # per table, from columns that match the classes by chance
LEAST_R2 = 0.99  # a column so coarse that it falls short is no mere change of unit
FLOAT_ERROR = 1e-5  # of a standard deviation; a unit may have been changed in float32
MOST_DIGITS = 12


def recodings(target: Column, columns: Mapping[int, Column]) -> set[int]:
    """Return the columns that relabel the target's classes, or give its values in another unit."""
    classes, _ = pd.factorize(target.spellings() if len(target.words) else target.numbers)
    sizes = np.bincount(classes)
    is_few = len(sizes) <= min(MOST_LEVELS, len(classes) / 2)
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

"""A time series at the centres of bins."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fdc_tracking.data.recordings.spikes import Floats, touching
from fdc_tracking.data.recordings.windows import DUST

LONGEST_STEP = 3.5  # times the usual one. So two frames in a row may be lost


def in_gaps(times: Floats, edges: Floats) -> NDArray[np.bool_]:
    """The bins that reach into a pause between samples."""
    steps = np.diff(times)
    after = np.flatnonzero(steps > LONGEST_STEP * np.median(steps[steps > 0]))
    return touching(np.column_stack([times[after], times[after + 1]]), edges)


def interpolated(times: Floats, values: Floats, at: Floats, turn: float | None) -> Floats:
    """Beside a NaN it is NaN. Angles, whose full ``turn`` is given, go the short way round."""
    before, share = _between(times, at)
    first, second = values[before], values[before + 1]
    change = second - first if turn is None else (second - first + turn / 2) % turn - turn / 2
    result = first + share * change
    if turn is not None:
        lowest = -turn / 2 if np.fmin.reduce(values) < 0 else 0
        result = (result - lowest) % turn + lowest
    lost = np.isnan(result)  # on a sample itself, its neighbour does not matter
    return np.select([lost & (share < DUST), lost & (share > 1 - DUST)], [first, second], result)


def nearest(times: Floats, values: NDArray[Any], at: Floats) -> NDArray[Any]:
    before, share = _between(times, at)
    return values[before + (share > 0.5 + DUST)]


def _between(times: Floats, at: Floats) -> tuple[NDArray[np.intp], Floats]:
    """The sample before each time, and how far that is on the way to the next."""
    before = np.searchsorted(times, at, side="right") - 1
    return before, (at - times[before]) / (times[before + 1] - times[before])

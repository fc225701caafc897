"""``dataset.window`` and ``dataset.bin``: which stretch of a trial counts, and in what steps."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fdc_tracking.data.recordings.spikes import Floats
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.errors import DataError

DUST = 1e-4  # of a step
ROUNDING = 0.05  # of a step: times in column names are rounded, as 33, 67, 100


class Bins(NamedTuple):
    starts: Floats
    width: float | None
    parts: list[NDArray[np.intp]]  # for each, which of the data's own times it holds
    notes: list[str]


def clean(time: float) -> float:
    """Without float dust, so that 0.38 is 0.38."""
    return round(float(time), 9) + 0.0


def step_of(times: Floats) -> float | None:
    """The width of bins that start at these sorted times."""
    steps = np.diff(times)
    if not len(steps):
        return None
    return clean(steps.mean() if np.ptp(steps) <= 2 * ROUNDING * steps.min() else steps.min())


def count_bins(start: float, stop: float, width: float, slack: float = DUST) -> int:
    """How many whole bins fit. None at all is refused."""
    if not (count := math.floor(min((stop - start) / width + slack, 1e18))):
        raise DataError(
            f"dataset.bin={width:g} is longer than the time from {start:g} to {stop:g}. "
            "Give a shorter bin, in the same unit."
        )
    return count


def rest_notes(end: float, stop: float, width: float) -> list[str]:
    if stop - end <= ROUNDING * width:
        return []
    return [f"Left out the time from {end:g} to {stop:g}, which is no whole bin of {width:g}."]


def regroup(times: Floats, source: FileSettings, *, samples: bool) -> Bins:
    """The bins asked for, from the data's own. These are ``samples``, or bins to be summed."""
    name, step = source.file.name, step_of(times)
    own = step or source.bin or 0.0
    slack, end = own * (DUST if samples else ROUNDING), times[-1] + own
    start, stop = source.window or (times[0], end if own else np.inf)
    last = stop - slack if samples or not step else stop - own + slack
    inside = np.flatnonzero((times >= start - slack) & (times < last))
    beyond = step and (start <= times[0] - own + slack or stop >= end + own - slack)
    if beyond or not len(inside):
        fault = "reaches outside" if beyond else "holds no whole bin of"
        raise DataError(
            f"dataset.window=[{start:g},{stop:g}] {fault} {name}, whose times run from "
            f"{times[0]:g} to {end:g}{' s' * samples} in steps of {own:g}."
        )
    notes = []
    if not samples and step:
        taken = times[inside[0]], times[inside[-1]] + own
        if not np.allclose(taken, (start, stop), rtol=0, atol=slack):
            notes = [f"Took the whole bins in dataset.window: from {taken[0]:g} to {taken[1]:g}."]
        start, stop = taken
    if source.bin is None or not step:
        return Bins(times[inside], own or None, list(inside[:, None]), notes)
    ratio = source.bin / own
    if ratio < 1 - ROUNDING * (not samples) - DUST or (
        not samples and abs(ratio - round(ratio)) > ROUNDING
    ):
        need = "at least that" if samples else "a multiple of that"
        raise DataError(f"{name} has steps of {own:g}, so dataset.bin must be {need}.")
    count = count_bins(start, stop, source.bin, slack / source.bin)
    edges = start + source.bin * np.arange(count + 1)
    parts = np.split(np.arange(len(times)), np.searchsorted(times, edges - slack))[1:-1]
    notes += rest_notes(edges[-1], stop, source.bin)
    filled = [number for number, part in enumerate(parts) if len(part)]
    starts = np.array([*map(clean, edges[filled])])
    return Bins(starts, source.bin, [parts[number] for number in filled], notes)

"""Arithmetic on times: intervals, and the bins that a window holds.

Along the last axis of ``edges``, each bin has its start and not its end.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fdc_tracking.data.settings import FileSettings
from fdc_tracking.errors import DataError

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

ROUNDED_BY = 0.05  # of a step: the times in column names are rounded, as 33, 67, 100


def tolerance(times: NDArray[Any]) -> float:
    """Return how far apart two such times may be and still be the same.

    1 + 3 × 0.1 is a little over 1.3, and a spike at 1.3 belongs to the bin that starts there.
    """
    return max(1e-9, 2 * float(np.spacing(np.fmax.reduce(np.abs(times), axis=None, initial=0))))


def clean(time: float) -> float:
    """Return a time without its rounding error, so that 0.38 is 0.38."""
    return round(float(time), 9) + 0.0


def within(intervals: Floats, edges: Floats) -> Mask:
    """Return the bins that lie wholly in the intervals."""
    slack = tolerance(edges[..., -1])
    starts, stops = merged(intervals, slack).T
    ends = np.r_[-np.inf, stops][np.searchsorted(starts, edges[..., :-1] + slack, side="right")]
    return ends >= edges[..., 1:] - slack


def touching(intervals: Floats, edges: Floats) -> Mask:
    """Return the bins that share any time with the intervals."""
    slack = tolerance(edges[..., -1])
    starts, stops = merged(intervals, slack).T
    nearest = np.r_[starts, np.inf][np.searchsorted(stops, edges[..., :-1] + slack, side="right")]
    return nearest < edges[..., 1:] - slack


def merged(intervals: Floats, slack: float = 0) -> Floats:
    """Return the intervals in order, with those that meet as one."""
    known = intervals[intervals[:, 0] <= intervals[:, 1]]
    starts, stops = known[np.argsort(known[:, 0])].T
    stops = np.maximum.accumulate(stops)
    opens = ~(starts <= np.r_[np.nan, stops[:-1]] + slack)
    return np.column_stack([starts[opens], stops[np.roll(opens, -1)]])


def count_bins(start: float, stop: float, width: float, slack: float = 0) -> int:
    """Count the whole bins that fit, and refuse if there is none."""
    slack = max(slack, tolerance(np.array([start, stop])))
    if not (count := math.floor(min((stop - start + slack) / width, 1e18))):
        raise DataError(
            f"dataset.bin={width:g} is longer than the time from {start:g} to {stop:g}. "
            "Give a shorter bin, in the same unit."
        )
    return count


def rest_notes(end: float, stop: float, width: float) -> list[str]:
    if stop - end <= ROUNDED_BY * width:
        return []
    return [f"Left out the time from {end:g} to {stop:g}, which is no whole bin of {width:g}."]


def step_of(times: Floats) -> float | None:
    """Return the width of bins that start at these sorted times, which may have been rounded."""
    steps = np.diff(times)
    if not len(steps):
        return None
    is_even = np.ptp(steps) <= 2 * ROUNDED_BY * steps.min() or _last_digit(steps)
    return clean(steps.mean() if is_even else steps.min())


def _last_digit(steps: Floats) -> float:
    """Return by how much the steps differ if rounding explains it, as in 8, 9, 8. Or else 0."""
    spread = clean(np.ptp(steps))
    return spread if spread in (1, 0.1, 0.01, 0.001, 0.0001) and spread < steps.min() / 1.9 else 0


class Rebinning(NamedTuple):
    """The bins that were asked for, in terms of the data's own times."""

    starts: Floats
    width: float | None
    parts: list[NDArray[np.intp]]  # for each, which of the data's own times it holds
    notes: list[str]


def rebin(times: Floats, source: FileSettings, *, samples: bool) -> Rebinning:
    """Return the bins of ``window`` and ``bin``. ``times`` are of samples, or of bins to sum."""
    name, step = source.file.name, step_of(times)
    own = step or source.bin or 0.0
    if samples:
        slack = tolerance(times.astype(np.float32))  # as files store the rate
    else:
        slack = max(ROUNDED_BY * own, _last_digit(np.diff(times)) if step else 0)
    end = times[-1] + own
    start, stop = source.window or (times[0], end if own else np.inf)
    last = stop - slack if samples or not step else stop - own + slack
    inside = np.flatnonzero((times >= start - slack) & (times < last))
    beyond = step and (start <= times[0] - own + slack or stop >= end + own - slack)
    if beyond or not len(inside):
        fault = "reaches outside" if beyond else "holds no whole bin of"
        raise DataError(
            f"dataset.window=[{start:g},{stop:g}] {fault} {name}, whose times run from "
            f"{times[0]:g} to {end:g}{' s' if samples else ''} in steps of {own:g}."
        )
    notes = []
    if not samples and step:
        taken = times[inside[0]], times[inside[-1]] + own
        if not np.allclose(taken, (start, stop), rtol=0, atol=slack):
            notes = [f"Took the whole bins in dataset.window: from {taken[0]:g} to {taken[1]:g}."]
        start, stop = taken
    if source.bin is None or not step:
        return Rebinning(times[inside], own or None, list(inside[:, None]), notes)
    is_multiple = abs(source.bin - round(source.bin / own) * own) <= slack
    if source.bin < own - slack or not (samples or is_multiple):
        need = "at least that" if samples else "a multiple of that"
        raise DataError(f"{name} has steps of {own:g}, so dataset.bin must be {need}.")
    edges = start + source.bin * np.arange(count_bins(start, stop, source.bin, slack) + 1)
    parts = np.split(np.arange(len(times)), np.searchsorted(times, edges - slack))[1:-1]
    notes += rest_notes(edges[-1], stop, source.bin)
    filled = [number for number, part in enumerate(parts) if len(part)]
    starts = np.array([*map(clean, edges[filled])])
    return Rebinning(starts, source.bin, [parts[number] for number in filled], notes)

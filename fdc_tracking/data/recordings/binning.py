"""Windows and bins in time: counting spikes and resampling series in them."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fdc_tracking.data.settings import FileSettings
from fdc_tracking.data.table import Table
from fdc_tracking.errors import DataError
from fdc_tracking.wording import counted

Floats = NDArray[np.float64]
NANOSECOND = 1e-9

DUST = 1e-4  # of a step
TIME_TOLERANCE = 0.05  # of a step: times in column names are rounded, as 33, 67, 100

LONGEST_STEP = 3.5  # times the usual one. So two frames in a row may be lost

MOST_SHARED = 0.5  # of a window; with more, one row is largely a copy of another
LONGEST = 30  # seconds; a longer window that overlaps so much was meant in milliseconds


def count_spikes(spikes: Floats, edges: Floats) -> NDArray[np.intp]:
    """``spikes`` are sorted. Along the last axis, each bin has its start and not its end."""
    return np.diff(np.searchsorted(spikes, edges - _dust(edges)))


def within(intervals: Floats, edges: Floats) -> NDArray[np.bool_]:
    """The bins that lie wholly in the intervals, of which each row is a start and a stop."""
    dust = _dust(edges)
    starts, stops = _merged(intervals, dust)
    ends = np.r_[-np.inf, stops][np.searchsorted(starts, edges[..., :-1] + dust, side="right")]
    return ends >= edges[..., 1:] - dust


def touching(intervals: Floats, edges: Floats) -> NDArray[np.bool_]:
    """The bins that share any time with the intervals."""
    dust = _dust(edges)
    starts, stops = _merged(intervals, dust)
    nearest = np.r_[starts, np.inf][np.searchsorted(stops, edges[..., :-1] + dust, side="right")]
    return nearest < edges[..., 1:] - dust


def _merged(intervals: Floats, dust: float) -> tuple[Floats, Floats]:
    known = intervals[~np.isnan(intervals).any(axis=1)]
    starts, stops = known[np.argsort(known[:, 0])].T
    stops = np.maximum.accumulate(stops)
    opens = starts > np.r_[-np.inf, stops[:-1]] + dust
    return starts[opens], stops[np.roll(opens, -1)]


def _dust(edges: Floats) -> float:
    """1 + 3 × 0.1 is a little over 1.3, and a spike at 1.3 belongs to the bin that starts there."""
    ends = np.abs(edges[..., -1])
    return max(NANOSECOND, 2 * float(np.spacing(np.fmax.reduce(ends, axis=None, initial=0))))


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
    return clean(steps.mean() if np.ptp(steps) <= 2 * TIME_TOLERANCE * steps.min() else steps.min())


def count_bins(start: float, stop: float, width: float, slack: float = DUST) -> int:
    """How many whole bins fit. None at all is refused."""
    if not (count := math.floor(min((stop - start) / width + slack, 1e18))):
        raise DataError(
            f"dataset.bin={width:g} is longer than the time from {start:g} to {stop:g}. "
            "Give a shorter bin, in the same unit."
        )
    return count


def rest_notes(end: float, stop: float, width: float) -> list[str]:
    if stop - end <= TIME_TOLERANCE * width:
        return []
    return [f"Left out the time from {end:g} to {stop:g}, which is no whole bin of {width:g}."]


def regroup(times: Floats, source: FileSettings, *, samples: bool) -> Bins:
    """The bins asked for, from the data's own. These are ``samples``, or bins to be summed."""
    name, step = source.file.name, step_of(times)
    own = step or source.bin or 0.0
    slack, end = own * (DUST if samples else TIME_TOLERANCE), times[-1] + own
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
    if ratio < 1 - TIME_TOLERANCE * (not samples) - DUST or (
        not samples and abs(ratio - round(ratio)) > TIME_TOLERANCE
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


def overlap_notes(table: Table, groups: NDArray[Any] | None, target: Any) -> list[str]:
    """Near copies with one target, which a split could part, give that target away."""
    if table.spans is None:
        return []
    files = np.zeros(len(table.rows)) if table.origins is None else table.origins.astype(str)
    order = np.lexsort((table.spans[:, 0], files))
    before, after = order[:-1], order[1:]
    starts, stops = table.spans.T
    shares = (stops[before] - starts[after]) / (stops - starts)[after]
    shares[files[before] != files[after]] = 0
    if groups is not None:
        shares[groups[before] == groups[after]] = 0
    if not (count := int(np.sum(shares > DUST))):
        return []
    near = shares > MOST_SHARED + DUST
    if near.any() and (stops[0] - starts[0] > LONGEST or _alike(target, before[near], after[near])):
        worst = int(shares.argmax())
        raise DataError(
            f"{table.file_of(before[worst])}: {table.line(before[worst])} and "
            f"{table.line(after[worst])} share {shares[worst]:.0%} of their windows, so the same "
            "activity would be on both sides of a split. Shorten dataset.window, which is in "
            "seconds, or keep such trials together with dataset.groups."
        )
    return [
        f"The windows of {counted(count, 'trials')} overlap the one before, by up to "
        f"{shares.max():.0%}. What they share counts in both."
    ]


def _alike(target: Any, before: NDArray[np.intp], after: NDArray[np.intp]) -> bool:
    """Whether these pairs of trials share their target more often than others do.

    In a rapid stream of stimuli in random order they do not, and a neighbour tells nothing.
    """
    if target is None:
        return False
    if target.ndim > 1 or target.dtype.kind == "f":
        return True
    chance = np.sum((np.unique(target, return_counts=True)[1] / len(target)) ** 2)
    alike = np.mean(target[before] == target[after])
    return bool(alike > chance + 3 * np.sqrt(chance * (1 - chance) / len(before)))

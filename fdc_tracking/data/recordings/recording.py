"""What was measured, on one clock, and the stretches of time in it.

Along the last axis of ``edges``, each bin has its start and not its end.
"""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fdc_tracking.data.names import matches
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.errors import DataError
from fdc_tracking.wording import quoted

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]

ROUNDED_BY = 0.05  # of a step: the times in column names are rounded, as 33, 67, 100

LONGEST_STEP = 3.5  # times the usual one. So two frames in a row may be lost

MOST_LISTED = 30

Continuity = Literal["continuous", "step", "instantaneous"]
LazyColumns = Mapping[str, Callable[[], NDArray[Any]]]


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
            notes = [f"Took the whole bins in the window: from {taken[0]:g} to {taken[1]:g}."]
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


@dataclass(frozen=True, eq=False)
class Recording:
    """A signal, with what describes its units and what happened meanwhile.

    Intervals are arrays with a start and a stop in each row.
    """

    signal: "Spikes | Traces | Samples"
    names: Sequence[str]  # of the units
    units: "MetadataTable"  # a row per neuron or channel
    intervals: Mapping[str, "MetadataTable"]  # trials, epochs and events, by their paths
    series: Mapping[str, Callable[[], "Series"]] = field(default_factory=dict)  # by their paths
    observed: Callable[[int], Floats] | None = None  # a unit's intervals, if the file states them
    invalid: Floats | None = None  # the intervals in which no unit counts
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Spikes:
    """The spike times of each unit."""

    read: Callable[[int], Floats]  # one unit's, sorted


@dataclass(frozen=True, eq=False)
class Traces:
    """Channels × time, sampled throughout."""

    read: Callable[[Indices, slice], NDArray[Any]]  # these channels × these samples
    length: int
    rate: float
    start: float = 0.0
    times: Floats | None = None  # of each sample, if the file has them
    usual: tuple[str, ...] = ("mean",)  # measures. With none, each sample is a feature

    @classmethod
    def of_columns(cls, columns: Sequence[NDArray[Any]], rate: float) -> "Traces":
        return cls(
            lambda ids, some: np.array([columns[i][some] for i in ids]), len(columns[0]), rate
        )

    @property
    def stop(self) -> float:
        if self.times is None:
            return self.start + self.length / self.rate
        return float(self.times[-1] + 1 / self.rate)

    def pauses(self) -> Floats:
        """Return the intervals in which the samples' own times show that there are none."""
        times = np.empty(0) if self.times is None else self.times
        before = np.flatnonzero(np.diff(times) > LONGEST_STEP / self.rate)
        return np.column_stack([times[before] + 1 / self.rate, times[before + 1]])

    def first_from(self, times: Floats) -> Indices:
        """Return the first sample at or after each time."""
        times = times - tolerance(times)
        if self.times is not None:
            return np.searchsorted(self.times, times)
        return np.clip(np.ceil((times - self.start) * self.rate), 0, self.length).astype(np.intp)


@dataclass(frozen=True, eq=False)
class Samples:
    """Channels × time, in one segment for each trial."""

    read: Callable[[NDArray[np.intp], slice], NDArray[Any]]  # segments × these channels × time
    times: Floats  # of a segment's samples, from its onset
    rate: float
    onsets: Floats
    after_pause: NDArray[np.bool_]  # the segments whose forerunner is not in the file


@dataclass(frozen=True, eq=False)
class Series:
    """Behaviour or a stimulus over time, as it is stored."""

    times: Floats
    values: NDArray[Any]  # a row per sample
    continuity: Continuity | None = None  # if the file states it
    conversion: float = 1.0
    offset: float = 0.0
    compass_unit: str | None = None  # as the file spells it, for a compass direction
    spatial: bool = False  # a position or a direction


@dataclass(frozen=True, eq=False)
class MetadataTable:
    """Columns that describe trials or units. ``title.column`` names one beyond doubt."""

    title: str
    length: int
    columns: LazyColumns
    tagged: frozenset[str] = frozenset()  # columns whose values are tags, as in aud/left
    lines: NDArray[np.int64] | None = None  # the rows' numbers in the user's editor

    def find(self, pattern: str) -> dict[str, str]:
        """Return the columns that a name or glob stands for, by what to call them."""
        own = list(self.columns)
        for names in (own, [f"{self.title}.{name}" for name in own]):
            if found := matches(pattern, names):
                return {names[index]: own[index] for index in found}
        whole, is_part = re.subn(r"_\d+$", "", pattern)  # as goal_0 is of a column of pairs
        return self.find(whole) if is_part else {}

    def spans(self) -> Floats:
        """Return each row's start and stop, which are NaN if the table lacks them."""
        unknown = partial(np.full, self.length, np.nan)
        return np.column_stack(
            [self.columns.get(f"{e}_time", unknown)() for e in ("start", "stop")]
        )

    def __str__(self) -> str:
        return f"{self.title} ({quoted(self.columns, MOST_LISTED)})"

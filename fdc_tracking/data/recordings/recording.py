"""What was measured, on one clock, in seconds. Each part is read only when it is asked for."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fdc_tracking.data.names import matches
from fdc_tracking.data.recordings.times import Floats
from fdc_tracking.wording import quoted

MOST_LISTED = 30

Continuity = Literal["continuous", "step", "instantaneous"]
LazyColumns = Mapping[str, Callable[[], NDArray[Any]]]


@dataclass(frozen=True, eq=False)
class Recording:
    """A signal, with what describes its units and what happened meanwhile.

    Intervals are arrays with a start and a stop in each row.
    """

    signal: "Spikes | Samples"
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
class Samples:
    """Channels × time, in one segment for each trial."""

    read: Callable[[NDArray[np.intp], slice], NDArray[Any]]  # segments × these channels × time
    times: Floats  # of a segment's samples, from its onset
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


@dataclass(frozen=True, eq=False)
class MetadataTable:
    """Columns that describe trials or units. ``title.column`` names one beyond doubt."""

    title: str
    length: int
    columns: LazyColumns
    tagged: frozenset[str] = frozenset()  # columns whose values are tags, as in aud/left

    def find(self, pattern: str) -> dict[str, str]:
        """Return the columns that a name or glob stands for, by what to call them."""
        own = list(self.columns)
        for names in (own, [f"{self.title}.{name}" for name in own]):
            if found := matches(pattern, names):
                return {names[index]: own[index] for index in found}
        whole, is_part = re.subn(r"_\d+$", "", pattern)  # as goal_0 is of a column of pairs
        return self.find(whole) if is_part else {}

    def spans(self) -> Floats:
        """Return each row's start and stop."""
        return np.column_stack([self.columns[f"{end}_time"]() for end in ("start", "stop")])

    def __str__(self) -> str:
        return f"{self.title} ({quoted(self.columns, MOST_LISTED)})"

"""The units' spike counts, with a gap wherever a unit was not observed."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fdc_tracking.data.recordings.spikes import Floats, count_spikes, touching, within

# Without obs_intervals, the recording is taken to reach beyond its first and last spike by the
# time in which so many spikes usually fall. A longer silence of all units is not believable.
SPIKES_OF_MARGIN = 20


class Units:
    """The rows ``kept`` of a file's table of units. Spike times are read a unit at a time."""

    def __init__(self, file: Any, kept: NDArray[np.intp]) -> None:
        self._table, self._invalid, self._kept = file.units, file.invalid_times, kept
        ids = self._table.id[:]
        numbers = ids[kept] if len(set(ids)) == len(ids) else kept
        self.names = [f"unit_{number}" for number in numbers]
        self._span = (np.nan, np.nan)

    @property
    def observed(self) -> str:
        """For a message, after ``counts``."""
        return "its units were observed between {:g} and {:g} s".format(*self._span)

    def counts(self, edges: Floats) -> Floats:
        """Units × bins × rows, for ``edges`` that are rows × edges."""
        counts = np.empty((len(self._kept), edges.shape[1] - 1, len(edges)))
        spike_times, ends = self._ragged("spike_times")
        extremes = []
        for index, row in enumerate(self._kept):
            spikes = np.sort(spike_times[ends[row] : ends[row + 1]].astype(float), kind="stable")
            spikes = spikes[np.isfinite(spikes)]
            counts[index] = count_spikes(spikes, edges).T
            extremes += [*spikes[:1], *spikes[-1:]]
        others = np.setdiff1d(np.flatnonzero(np.diff(ends)), self._kept)
        extremes += [spike_times[at] for row in others for at in (ends[row], ends[row + 1] - 1)]
        self._mark_unobserved(counts, edges, _recording(np.array(extremes, float), ends[-1]))
        return counts

    def _mark_unobserved(self, counts: Floats, edges: Floats, recording: Floats) -> None:
        stated = [np.empty((0, 2))] * len(self._kept)
        if "obs_intervals" in self._table.colnames:
            intervals, ends = self._ragged("obs_intervals")
            stated = [intervals[ends[row] : ends[row + 1]].astype(float) for row in self._kept]
        outside = ~within(recording, edges).T
        for of_unit, own in zip(counts, stated, strict=True):
            of_unit[~within(own, edges).T if len(own) else outside] = np.nan
        if self._invalid is not None:
            invalid = np.column_stack(
                [self._invalid[key][:] for key in ("start_time", "stop_time")]
            )
            counts[:, touching(invalid, edges).T] = np.nan
        spans = np.concatenate([own if len(own) else recording for own in stated])
        self._span = np.nanmin(spans), np.nanmax(spans)

    def _ragged(self, name: str) -> tuple[Any, NDArray[np.intp]]:
        """A column's values, still in the file, and where each row's begin and end."""
        column = self._table[name]
        return column.target.data, np.r_[0, column.data[:].astype(np.intp)]


def _recording(extremes: Floats, n_spikes: int) -> Floats:
    """The one interval in which a unit without ``obs_intervals`` was observed."""
    if not len(extremes):
        return np.zeros((1, 2))
    first, last = np.nanmin(extremes), np.nanmax(extremes)
    margin = SPIKES_OF_MARGIN * (last - first) / n_spikes
    session = 0 if first >= 0 else -np.inf
    return np.array([[max(first - margin, session), last + margin]])

"""NWB files: spike counts by trial, or in continuous bins."""

import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pynwb import NWBHDF5IO, TimeSeries
from pynwb.behavior import CompassDirection
from pynwb.core import VectorIndex
from pynwb.ecephys import ElectricalSeries
from pynwb.epoch import TimeIntervals

from fdc_tracking.angles import TURNS
from fdc_tracking.data import limits
from fdc_tracking.data.columns.cells import MOST_LEVELS, check_for_codes, read_column, without_codes
from fdc_tracking.data.columns.labels import MOST_RADIANS, check_angles
from fdc_tracking.data.names import find_one_column, matches, same_names
from fdc_tracking.data.recordings.binning import (
    NANOSECOND,
    Floats,
    clean,
    count_bins,
    count_spikes,
    in_gaps,
    interpolated,
    nearest,
    rest_notes,
    touching,
    within,
)
from fdc_tracking.data.recordings.metadata import (
    MOST_LISTED,
    MetadataTable,
    about_units,
    kept_units,
    no_column,
    with_columns,
    with_measurements,
)
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.data.spelling import cell_text
from fdc_tracking.data.table import Table
from fdc_tracking.errors import DataError
from fdc_tracking.wording import counted, quoted

NOT_DESCRIPTIONS = ("spike_times", "obs_intervals", "waveform", "timeseries")

Readers = dict[str, Callable[[], NDArray[Any]]]

# Without obs_intervals, the recording is taken to reach beyond its first and last spike by the
# time in which so many spikes usually fall. A longer silence of all units is not believable.
SPIKES_OF_MARGIN = 20


def sheet_of(table: Any) -> MetadataTable:
    return MetadataTable(table.name, len(table), _readers(table))


def sheet_of_units(units: Any) -> MetadataTable:
    """With the columns of each unit's electrodes, or the location of their group."""
    readers = _readers(units)
    if "electrodes" in units.colnames:
        for name in _region(units).table.colnames:
            key = f"electrodes.{name}" if name in readers else name
            readers[key] = partial(_of_electrodes, units, name)
    if "electrode_group" in units.colnames:
        key = "electrode_group.location" if "location" in readers else "location"
        readers[key] = lambda: as_text([group.location for group in units["electrode_group"][:]])
    return MetadataTable("units", len(units), readers)


def as_text(values: Any) -> NDArray[np.object_]:
    """Bytes are decoded, and a part of the file stands for its name."""
    return np.array([cell_text(getattr(value, "name", value)) for value in values], dtype=object)


def _readers(table: Any) -> Readers:
    names = (name for name in table.colnames if not name.startswith(NOT_DESCRIPTIONS))
    return {name: partial(_cells, table, name) for name in names} | {"id": lambda: table.id[:]}


def _cells(table: Any, name: str) -> NDArray[Any]:
    column = table[name]
    if not isinstance(column, VectorIndex):
        return _plain(column)
    values, ends = _plain(column.target), column.data[:].astype(np.intp)
    sizes = np.diff(ends, prepend=0)
    if values.dtype != object and (sizes.max() > 1 or values.ndim > 1):
        if values.ndim > 1 or np.ptp(sizes):
            raise DataError(
                f"{name!r} in {table.name!r} holds a list of numbers for each row. Name a column "
                "with one value to a row."
            )
        return values.reshape(len(ends), -1)
    return _gathered(values, ends)


def _plain(column: Any) -> NDArray[Any]:
    limits.check_cells(repr(column.name), int(np.prod(column.data.shape)))
    is_coded = hasattr(column, "elements")
    values = np.asarray(column[:] if is_coded else column.data[:])
    return values if values.dtype.kind in "biuf" else as_text(values.ravel()).reshape(values.shape)


def _gathered(values: NDArray[Any], ends: NDArray[np.intp]) -> NDArray[np.object_]:
    """A row's distinct values, joined with +. A row without any is missing."""
    rows = np.split(values, ends[:-1])
    return as_text("+".join(sorted(set(map(cell_text, row)))) for row in rows)


def _region(units: Any) -> Any:
    column = units["electrodes"]
    return column.target if isinstance(column, VectorIndex) else column


def _of_electrodes(units: Any, name: str) -> NDArray[Any]:
    column, region = units["electrodes"], _region(units)
    values = _cells(region.table, name)[region.data[:]]
    return values if column is region else _gathered(values, column.data[:].astype(np.intp))


class SpikeTrains:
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


@dataclass(frozen=True, eq=False)
class Series:
    name: str
    times: Floats
    values: NDArray[Any]  # samples × columns
    circular: Literal["degrees", "radians"] | None = None
    holds_states: bool = False  # between two of which there is nothing
    notes: tuple[str, ...] = ()

    def at(self, times: Floats) -> NDArray[Any]:
        if self.holds_states:
            return nearest(self.times, self.values, times)
        turn = TURNS[self.circular] if self.circular else None
        return np.column_stack([interpolated(self.times, c, times, turn) for c in self.values.T])


def read_series(source: FileSettings, name: str, part: Any) -> Series:
    limits.check_cells(f"{source.file.name}: {name!r}", int(np.prod(part.data.shape)))
    times, stored = np.asarray(part.get_timestamps()[:], dtype=float), np.asarray(part.data[:])
    known = np.isfinite(times)
    if len(times) != len(stored) or len(np.unique(times[known])) < 2:
        raise DataError(
            f"{source.file.name}: {name!r} has {len(stored):,} samples and {len(times):,} times. "
            "It needs a time for each, and two that differ. Name another dataset.target."
        )
    times, stored, rows = times[known], stored.reshape(len(times), -1)[known], np.flatnonzero(known)
    if (back := np.diff(times) < 0).any():
        raise DataError(
            f"{source.file.name}: the times of {name!r} run backwards after "
            f"{times[back.argmax()]:g} s, so they cannot be matched with spikes. Mend the file."
        )
    if stored.dtype.kind not in "biuf":
        return Series(name, times, as_text(stored.ravel()).reshape(stored.shape), holds_states=True)
    codes = source.missing or ()
    values = without_codes(stored.astype(float), codes) * part.conversion + part.offset
    values = np.where(np.isfinite(values), without_codes(values, codes), np.nan)
    series = _with_angles(Series(name, times, values), source, part)
    # Before interpolation blurs them.
    table = Table(source.file.name, [name] * values.shape[1], [], rows, missing=source.missing)
    if series.circular:
        check_angles(table, 0, values[:, 0], series.circular)
        return series
    check_for_codes(table, dict(enumerate(values.T)))
    levels = np.unique(stored[~np.isnan(values)])
    if len(levels) > MOST_LEVELS or np.any(levels % 1) or np.mean(stored[1:] == stored[:-1]) < 0.5:
        return series
    note = f"{name!r} steps between {len(levels)} states, so each bin takes its nearest sample's."
    return replace(series, holds_states=True, notes=(note,))


def _with_angles(series: Series, source: FileSettings, part: Any) -> Series:
    if source.circular is not None or not isinstance(part.parent, CompassDirection):
        return replace(series, circular=source.circular or None)
    unit, largest = part.unit.strip().casefold(), np.fmax.reduce(np.abs(series.values), axis=None)
    # A series that states no unit has "meters".
    is_stated = unit.startswith(("deg", "°", "rad"))
    in_radians = unit.startswith("rad") if is_stated else largest <= MOST_RADIANS
    circular: Literal["degrees", "radians"] = "radians" if in_radians else "degrees"
    why = "" if is_stated else ", to judge by its values"
    note = f"{series.name!r} is a compass direction, so it is an angle in {circular}{why}."
    return replace(series, circular=circular, notes=(note,))


@dataclass(frozen=True)
class Contents:
    file: Any
    units: MetadataTable
    trials: MetadataTable | None
    series: Mapping[str, Any]  # the target's, by what to call them; none if it is a column
    of_units: Sequence[str]  # the names in `where` that describe units
    of_trials: Sequence[str]  # the names that are columns of `trials`


def find_contents(source: FileSettings, file: Any) -> Contents:
    parts = sorted(((_path(part), part) for part in file.objects.values()), key=lambda it: it[0])
    tables = {
        path: sheet_of(part)
        for path, part in parts
        if isinstance(part, TimeIntervals) and part is not file.invalid_times
    }
    all_series = {path: part for path, part in parts if _could_be_a_target(part)}
    if file.units is None or not len(file.units) or "spike_times" not in file.units.colnames:
        held = [*file.acquisition, *file.processing, *tables]
        raise DataError(
            f"{source.file.name} has no units with spike times. It has "
            f"{quoted(held, MOST_LISTED) or 'no data'}. Use the file with the sorted spikes."
        )
    units = sheet_of_units(file.units)
    there = [
        *tables.values(),
        *[f"time series ({quoted(all_series, MOST_LISTED)})"] * bool(all_series),
        units,
    ]
    named = _named_table(source, tables)
    series = _target_series(source, all_series, {named.title: named} if named else tables)
    names = [name for name in source.label_columns if not (series and name in source.target)]
    trials = named
    if trials is None and (series or source.target):
        # Of a time series' rows, `where` asks the units first.
        clues = [n for n in names if not (n in source.where and units.find(n))]
        trials = _table_with(source, clues[0], tables, there) if clues else None
    elif trials is None:
        trials = _usual_table(source, tables, there)
    of_units = about_units(source, units, trials)
    of_trials = [name for name in names if name not in of_units]
    for name in of_trials:
        if trials and not trials.find(name):
            raise no_column(source, name, [trials, units])
    return Contents(file, units, trials, series, of_units, of_trials)


def _path(part: Any) -> str:
    """Such as ``behavior/Position/x``."""
    is_top = part.parent is None or part.parent.parent is None
    return str(part.name) if is_top else f"{_path(part.parent)}/{part.name}"


def _could_be_a_target(part: Any) -> bool:
    is_series = isinstance(part, TimeSeries) and not isinstance(part, ElectricalSeries)
    return is_series and len(getattr(part.data, "shape", ())) in (1, 2)


def _ending_in(pattern: str, paths: Sequence[str]) -> dict[str, str]:
    """The paths whose last parts a name or glob stands for, with those parts."""
    if pattern in paths and "/" in pattern:
        return {pattern: pattern}
    if pattern.startswith("/"):
        return {paths[index]: pattern for index in same_names(pattern[1:], paths)}
    ends = ["/".join(path.split("/")[-1 - pattern.count("/") :]) for path in paths]
    return {paths[index]: ends[index] for index in matches(pattern, ends)}


def _named_table(source: FileSettings, tables: Mapping[str, MetadataTable]) -> MetadataTable | None:
    if source.trials is None:
        return None
    if len(found := _ending_in(source.trials, list(tables))) != 1:
        raise DataError(
            f"dataset.trials={source.trials!r} is not one table of intervals in "
            f"{source.file.name}. It has {quoted(tables, MOST_LISTED) or 'none'}."
        )
    return tables[next(iter(found))]


def _target_series(
    source: FileSettings, series: Mapping[str, Any], tables: Mapping[str, MetadataTable]
) -> dict[str, Any]:
    """None if the target is a column. Where it could be either, a window asks for trials."""
    is_column = all(any(t.find(name) for t in tables.values()) for name in source.target)
    found: dict[str, Any] = {}
    for pattern in source.target:
        paths = _ending_in(pattern, list(series))
        paths = paths or _ending_in(re.sub(r"_\d+$", "", pattern), list(series))  # one column
        if (is_column and source.window) or not (paths or found):
            return {}
        if not paths:
            raise no_column(source, pattern, [f"time series ({quoted(series, MOST_LISTED)})"])
        if len(set(paths.values())) < len(paths):
            whole = (path if "/" in path else f"/{path}" for path in paths)
            raise DataError(
                f"{source.file.name}: {pattern!r} could be any of {quoted(whole)}. Spell it so."
            )
        found |= {name: series[path] for path, name in paths.items()}
    return found


def _table_with(
    source: FileSettings, name: str, tables: Mapping[str, MetadataTable], there: Sequence[object]
) -> MetadataTable:
    found = [path for path, table in tables.items() if table.find(name)]
    if not found:
        raise no_column(source, name, there)
    if len(found) > 1:
        raise DataError(
            f"{source.file.name}: {name!r} is a column of {quoted(found, MOST_LISTED)}. Choose "
            f"one, as with dataset.trials={found[0]}."
        )
    return tables[found[0]]


def _usual_table(
    source: FileSettings, tables: Mapping[str, MetadataTable], there: Sequence[object]
) -> MetadataTable:
    if source.window is None or ("trials" not in tables and len(tables) != 1):
        raise DataError(
            f"Set dataset.target to a column of trials or to a time series. {source.file.name} "
            f"has {'; '.join(map(str, there))}."
        )
    return tables.get("trials") or next(iter(tables.values()))


def by_trial(source: FileSettings, contents: Contents, units: SpikeTrains) -> Table:
    name, trials, align = source.file.name, contents.trials, source.align or "start_time"
    if not (trials and trials.length):
        raise DataError(f"{name} has no trials in that table. Check dataset.trials.")
    onsets = times_in(source, trials, align)
    if source.window is None:
        left = times_in(source, trials, "stop_time") - onsets
        raise DataError(
            f"Set dataset.window=[from,to], in seconds from {align!r}. The trials of {name} end "
            f"{np.nanmin(left):.3g} to {np.nanmax(left):.3g} s after it."
        )
    start, stop = source.window
    width = source.bin or clean(stop - start)
    n_bins = count_bins(start, stop, width)
    limits.check_cells(name, trials.length * n_bins * len(units.names), limits.FEWER_BINS)
    offsets = start + width * np.arange(n_bins + 1)
    edges = onsets[:, None] + offsets
    counts = units.counts(edges)
    unaligned, blind = np.isnan(onsets), np.isnan(counts).all(axis=0).any(axis=0)
    if blind.all():
        raise DataError(
            f"dataset.window=[{start:g},{stop:g}] is outside the recording in every trial of "
            f"{name}: {align!r} runs from {np.nanmin(onsets):g} to {np.nanmax(onsets):g} s, and "
            f"{units.observed}. The window is in seconds."
        )
    reasons = {
        f"without {align!r}": unaligned,
        "not observed throughout the window": blind & ~unaligned,
    }
    notes = [
        f"Left out {counted(int(rows.sum()), 'trials')} {why}: rows {quoted(np.flatnonzero(rows))}."
        for why, rows in reasons.items()
        if rows.any()
    ]
    table = trials.table(source, contents.of_trials)
    return replace(
        with_measurements(table, units.names, counts, [*map(clean, offsets[:-1])]),
        bin_width=width,
        mask=np.asarray(~blind),
        spans=edges[:, [0, -1]],
        notes=(*notes, *rest_notes(offsets[-1], stop, width)),
    )


def times_in(source: FileSettings, trials: MetadataTable, name: str) -> Floats:
    """A column of times, with NaN where a trial has none."""
    if len(trials.find(name)) != 1:
        raise no_column(source, name, [trials])
    table = trials.table(source, [name])
    column = read_column(table, find_one_column(table, "align", name))
    if not column.words.empty or column.n_missing == trials.length:
        raise DataError(
            f"{source.file.name}: {name!r} holds no time for each trial. Set dataset.align to "
            f"another column of {trials}."
        )
    return np.where(np.isfinite(column.numbers), column.numbers, np.nan)


def by_time(source: FileSettings, contents: Contents, units: SpikeTrains) -> Table:
    name, target = source.file.name, next(iter(contents.series))
    if source.bin is None or source.window or source.align:
        raise DataError(
            f"{target!r} is a time series of {name}, so a row is a bin of time. Set its length in "
            "seconds, as with dataset.bin=0.1, and no dataset.window or dataset.align."
        )
    series = [read_series(source, title, part) for title, part in contents.series.items()]
    start, stop = max(each.times[0] for each in series), min(each.times[-1] for each in series)
    if start >= stop:
        raise DataError(f"{name}: the series of dataset.target share no time. Name one of them.")
    n_bins = count_bins(start, stop, source.bin, NANOSECOND / source.bin)
    limits.check_cells(name, n_bins * len(units.names), limits.FEWER_BINS)
    edges = start + source.bin * np.arange(n_bins + 1)
    counts = units.counts(edges[None]).transpose(0, 2, 1)  # as one bin to each row
    blind = np.isnan(counts[:, 0]).all(axis=0)
    paused = np.any([in_gaps(each.times, edges) for each in series], axis=0)
    counts[..., paused] = np.nan  # the spikes' recording may have paused too
    table, outside = Table(name, [], [], np.arange(n_bins)), np.zeros(n_bins, dtype=bool)
    if contents.trials:
        table, outside = _by_interval(source, contents.trials, contents, edges)
    reasons = {
        f"in pauses of {target!r}": paused,
        "in which no unit was observed": blind & ~paused,
        f"outside {contents.trials and contents.trials.title!r}": outside & ~blind & ~paused,
    }
    notes = [f"{counted(int(r.sum()), 'bins')} {why}" for why, r in reasons.items() if r.any()]
    if not (wanted := ~(paused | blind | outside)).any():
        raise DataError(
            f"{name} has only {' and '.join(notes)}: {target!r} runs from {start:g} to {stop:g} s, "
            f"and {units.observed}. Check dataset.target and dataset.bin."
        )
    centres = edges[:-1] + source.bin / 2
    table = with_columns(table, {each.name: each.at(centres) for each in series})
    return replace(
        with_measurements(table, units.names, counts, None),
        circular=next(filter(None, (each.circular for each in series)), None),
        continuous=True,
        mask=wanted,
        notes=(*(f"Left out {note}." for note in notes), *(n for s in series for n in s.notes)),
    )


def _by_interval(
    source: FileSettings, trials: MetadataTable, contents: Contents, edges: Floats
) -> tuple[Table, NDArray[np.bool_]]:
    """For each bin, the columns of the interval that it lies in; and the bins that lie in none."""
    starts, stops = (times_in(source, trials, key) for key in ("start_time", "stop_time"))
    firsts = np.searchsorted(edges, starts - NANOSECOND)
    ends = np.searchsorted(edges, stops + NANOSECOND, side="right") - 1
    rows = np.full(len(edges) - 1, -1)
    for row in np.flatnonzero((firsts < ends) & ~np.isnan(stops)):
        if contents.of_trials and (other := rows[firsts[row] : ends[row]].max()) >= 0:
            raise DataError(
                f"{source.file.name}: rows {other} and {row} of {trials.title!r} overlap, so a bin "
                "would have two values. Use the columns of another table."
            )
        rows[firsts[row] : ends[row]] = row
    table = trials.table(source, contents.of_trials)
    columns = [np.where(rows < 0, np.nan, np.array([*c], object)[rows]) for c in table.columns]
    return replace(table, columns=columns, rows=np.arange(len(rows))), rows < 0


def read(source: FileSettings) -> Table:
    with _opened(source) as contents:
        units = SpikeTrains(contents.file, kept_units(source, contents.units, contents.of_units))
        table = (by_time if contents.series else by_trial)(source, contents, units)
    return replace(table, of_units=frozenset(contents.of_units))


def describe(source: FileSettings) -> Mapping[str, Table]:
    with _opened(source) as contents:
        tables = dict.fromkeys(contents.of_units, contents.units.table(source, contents.of_units))
        if contents.trials:
            others = [name for name in source.where if name not in tables]
            tables |= dict.fromkeys(others, contents.trials.table(source, others))
    return tables


@contextmanager
def _opened(source: FileSettings) -> Iterator[Contents]:
    # pynwb remarks on every part of a file, also on those that are left unread.
    with warnings.catch_warnings(action="ignore"), NWBHDF5IO(source.file, "r") as io:
        yield find_contents(source, io.read())

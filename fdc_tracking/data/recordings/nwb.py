"""The reader of NWB files."""

import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pynwb import NWBHDF5IO, TimeSeries
from pynwb.behavior import CompassDirection, SpatialSeries
from pynwb.core import VectorIndex
from pynwb.ecephys import ElectricalSeries, SpikeEventSeries
from pynwb.epoch import TimeIntervals
from pynwb.image import IndexSeries
from pynwb.misc import AbstractFeatureSeries, IntervalSeries, Units
from pynwb.ophys import RoiResponseSeries

from fdc_tracking.data import limits
from fdc_tracking.data.columns.cells import without_codes
from fdc_tracking.data.recordings.recording import (
    MOST_LISTED,
    Floats,
    LazyColumns,
    MetadataTable,
    Recording,
    Series,
    Spikes,
    Traces,
)
from fdc_tracking.data.recordings.selection import one_path
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.data.table import cell_text
from fdc_tracking.errors import DataError
from fdc_tracking.wording import quoted

MEASUREMENTS = ("spike_times", "obs_intervals", "waveform_mean", "waveform_sd", "waveforms")
MASKS = ("image_mask", "pixel_mask", "voxel_mask")
LENGTH = re.compile(r"px|pixels?|[cm]?m|(centi|milli)?met(er|re)s?", re.IGNORECASE)
PERSISTING = (AbstractFeatureSeries, IndexSeries, IntervalSeries)  # by the schema
PADDING = -1  # of the spike times, in the Allen Institute's older files


@contextmanager
def open_recording(source: FileSettings) -> Iterator[Recording]:
    """Yield the file's recording, whose parts can be read while it is open."""
    # pynwb remarks on every part of a file, also on those that are left unread.
    with warnings.catch_warnings(action="ignore"), NWBHDF5IO(source.file, "r") as io:
        file = io.read()
        parts = dict(sorted(((_path(p), p) for p in file.objects.values()), key=lambda it: it[0]))
        intervals = {
            path: _intervals(part)
            for path, part in parts.items()
            if _holds_intervals(part) and part is not file.invalid_times
        }
        signal, notes = _choose_signal(source, file, parts, intervals)
        series = {p: part for p, part in parts.items() if _is_series(part) and part is not signal}
        yield Recording(
            **(
                _of_units(file, signal) if isinstance(signal, Units) else _of_series(source, signal)
            ),
            intervals=intervals,
            series={path: partial(_series, part) for path, part in series.items()},
            invalid=None if file.invalid_times is None else _intervals(file.invalid_times).spans(),
            notes=notes,
        )


def _path(part: Any) -> str:
    """Return a path such as ``behavior/Position/x``."""
    is_top = part.parent is None or part.parent.parent is None
    return str(part.name) if is_top else f"{_path(part.parent)}/{part.name}"


def _choose_signal(
    source: FileSettings, file: Any, parts: Mapping[str, Any], intervals: Mapping[str, Any]
) -> tuple[Any, tuple[str, ...]]:
    """Return a table of units or else a series of the brain, and a note if there was a choice."""
    tables = [
        path
        for path, part in parts.items()
        if isinstance(part, Units) and len(part) and "spike_times" in part.colnames
    ]
    sampled = [path for path, part in parts.items() if _is_sampled(part)]
    neural = [p for p in sampled if isinstance(parts[p], ElectricalSeries | RoiResponseSeries)]
    paths = tables or neural
    if source.signal is not None:
        path = one_path(source, "signal", "table of units or series", [*tables, *sampled])
    elif not paths:
        held = [*file.acquisition, *file.processing, *intervals]
        other = f", or name a series, as with dataset.signal={sampled[0]}" if sampled else ""
        raise DataError(
            f"{source.file.name} has no units with spike times, and no calcium or voltage traces. "
            f"It has {quoted(held, MOST_LISTED) or 'no data'}. Use the file with those{other}."
        )
    elif len(paths) > 1 and "units" not in paths:
        raise DataError(
            f"{source.file.name} has {'units' if tables else 'traces'} in "
            f"{quoted(paths, MOST_LISTED)}. Choose one, as with dataset.signal={paths[0]}."
        )
    else:
        path = "units" if "units" in paths else paths[0]
    if not (others := [other for other in (*tables, *neural) if other != path]):
        return parts[path], ()
    what = "units" if path in tables else "traces"
    note = f"Took the {what} in {path!r}, and not {quoted(others)}. Set dataset.signal for another."
    return parts[path], (note,)


def _of_units(file: Any, units: Any) -> dict[str, Any]:
    ids, spikes = units.id[:], _rows_of(units["spike_times"])
    stated = _rows_of(units["obs_intervals"]) if "obs_intervals" in units.colnames else None
    return {
        "signal": Spikes(lambda unit: _sorted_spikes(spikes(unit))),
        "names": _names("unit", ids),
        "units": _unit_table(file, units),
        "observed": stated and (lambda unit: stated(unit).reshape(-1, 2)),
    }


def _of_series(source: FileSettings, series: Any) -> dict[str, Any]:
    """Return the traces, and the rows of the cells or electrodes that they are from."""
    length, width = (*series.data.shape, 1)[:2]
    region = getattr(series, "rois", getattr(series, "electrodes", None))
    rows = np.arange(width) if region is None else np.asarray(region.data[:])
    times = None if series.timestamps is None else np.asarray(series.timestamps[:], dtype=float)
    place = f"{source.file.name}: {series.name!r}"
    if len(rows) != width or (times is not None and len(times) != length):
        raise DataError(
            f"{place} has the shape {series.data.shape}, which does not fit its channels and "
            "times. Save it with a row per time, and a column per channel."
        )
    rate, start = series.rate, series.starting_time
    if times is not None:
        steps, start = np.diff(times), times[0]
        usual = np.median(steps) if (steps >= 0).all() else 0
        # The mean of the usual steps, since times may have been rounded.
        rate = 1 / steps[np.abs(steps - usual) < 0.75 * usual].mean() if usual else 0
    if not rate > 0:
        raise DataError(f"{place} has no rate, or times that do not rise. Mend the file.")
    factors = getattr(series, "channel_conversion", None)
    scale = series.conversion * (np.ones(width) if factors is None else np.asarray(factors[:]))

    def read(channels: NDArray[np.intp], some: slice) -> Any:
        among = slice(channels[0], channels[-1] + 1)
        stored = (
            series.data[some, among] if len(series.data.shape) > 1 else series.data[some][:, None]
        )
        stored = without_codes(stored.T[channels - channels[0]].astype(float), source.missing or ())
        return stored * scale[channels, None] + series.offset

    columns = {"id": rows.copy} if region is None else _columns(region.table, MASKS)
    columns = {name: partial(lambda c: c()[rows], cells) for name, cells in columns.items()}
    noun = "roi" if isinstance(series, RoiResponseSeries) else "channel"
    return {
        "signal": Traces(read, length, float(rate), float(start), times),
        "names": _names(noun, columns["id"]()),
        "units": MetadataTable("units", width, columns),
    }


def _names(noun: str, ids: NDArray[Any]) -> list[str]:
    return [f"{noun}_{n}" for n in (ids if len(set(ids)) == len(ids) else range(len(ids)))]


def _rows_of(column: Any) -> Any:
    """Return a function that reads one row of a ragged column of numbers."""
    values, ends = column.target.data, np.r_[0, column.data[:].astype(np.intp)]
    return lambda row: np.asarray(values[ends[row] : ends[row + 1]], dtype=float)


def _sorted_spikes(times: Floats) -> Floats:
    return np.sort(times[np.isfinite(times) & (times != PADDING)], kind="stable")


def _unit_table(file: Any, units: Any) -> MetadataTable:
    """Return the units' columns, those of their electrodes, and the location of their group."""
    columns = dict(_columns(units, MEASUREMENTS))
    links = {"electrodes", "max_electrode", "peak_channel_id"} & set(units.colnames)
    if links and file.electrodes is not None:
        for name in file.electrodes.colnames:
            key = f"electrodes.{name}" if name in columns else name
            columns[key] = partial(_of_electrodes, units, file.electrodes, name)
    if "electrode_group" in units.colnames:
        key = "electrode_group.location" if "location" in columns else "location"
        columns[key] = lambda: _as_text(group.location for group in units["electrode_group"][:])
    return MetadataTable("units", len(units), columns)


def _of_electrodes(units: Any, electrodes: Any, name: str) -> NDArray[Any]:
    """Return the value at each unit's peak channel or, if that is not known, at all of its own."""
    values = _cells(electrodes, name)
    if "max_electrode" in units.colnames:
        rows = pd.RangeIndex(len(values)).get_indexer(_cells(units, "max_electrode").astype(float))
    elif "peak_channel_id" in units.colnames:
        rows = pd.Index(electrodes.id[:]).get_indexer(_cells(units, "peak_channel_id"))
    elif not isinstance(column := units["electrodes"], VectorIndex):
        rows = column.data[:]
    else:
        rows, ends = column.target.data[:], column.data[:].astype(np.intp)
        sizes = np.diff(ends, prepend=0)
        means: Any = (
            units["waveform_mean"].data if "waveform_mean" in units.colnames else np.empty(0)
        )
        if len(means.shape) != 3 or (sizes != means.shape[2]).any():
            return _gathered(values[rows], ends)
        rows = rows[ends - sizes + [np.nan_to_num(np.ptp(m, axis=0)).argmax() for m in means]]
    return values[rows] if rows.min() >= 0 else np.array([*values, np.nan], object)[rows]


def _holds_intervals(part: Any) -> bool:
    # Older releases of pynwb have no class for events.
    return isinstance(part, TimeIntervals) or (
        getattr(part, "neurodata_type", None) == "EventsTable" and "timestamp" in part.colnames
    )


def _intervals(table: Any) -> MetadataTable:
    """Return a table of intervals. An event starts at its timestamp, and lasts its duration."""
    columns = _columns(table, ("timeseries",))
    if not isinstance(table, TimeIntervals):
        start, duration = columns["timestamp"], columns.get("duration", lambda: np.nan)
        columns = {"start_time": start, "stop_time": lambda: start() + duration(), **columns}
    return MetadataTable(table.name, len(table), columns)


def _is_sampled(part: Any) -> bool:
    if not isinstance(part, TimeSeries) or isinstance(part, (SpikeEventSeries, *PERSISTING)):
        return False
    shape: Any = getattr(part.data, "shape", ())
    return len(shape) in (1, 2) and shape[0] > 1 and part.data.dtype.kind in "biuf"


def _is_series(part: Any) -> bool:
    is_series = isinstance(part, TimeSeries) and not isinstance(part, ElectricalSeries)
    return is_series and len(getattr(part.data, "shape", ())) in (1, 2)


def _series(part: Any) -> Series:
    values = _array(part)
    if isinstance(
        part, IntervalSeries
    ):  # a positive mark opens an interval; a negative one ends it
        opened = accumulate(values.tolist(), lambda old, m: {*old, m} - {-m} | {0}, initial={0})
        values = np.array([*map(max, opened)][1:])
    return Series(
        np.asarray(part.get_timestamps()[:], dtype=float),
        values,
        "step" if isinstance(part, PERSISTING) else part.continuity,
        part.conversion,
        part.offset,
        part.unit if isinstance(part.parent, CompassDirection) else None,
        spatial=isinstance(part, SpatialSeries) or bool(LENGTH.fullmatch(part.unit.strip())),
    )


def _columns(table: Any, skipped: tuple[str, ...]) -> LazyColumns:
    names = (name for name in table.colnames if name not in skipped)
    return {name: partial(_cells, table, name) for name in names} | {"id": lambda: table.id[:]}


def _cells(table: Any, name: str) -> NDArray[Any]:
    column = table[name]
    if not isinstance(column, VectorIndex):
        return _array(column)
    values, ends = _array(column.target), column.data[:].astype(np.intp)
    sizes = np.diff(ends, prepend=0)
    if values.dtype != object and (sizes.max() > 1 or values.ndim > 1):
        if values.ndim > 1 or np.ptp(sizes):
            raise DataError(
                f"{name!r} in {table.name!r} holds a list of numbers for each row. Name a column "
                "with one value to a row."
            )
        return values.reshape(len(ends), -1)
    return _gathered(values, ends)


def _array(part: Any) -> NDArray[Any]:
    """Return the numbers or the texts of a column or a series."""
    limits.check_cells(repr(part.name), int(np.prod(part.data.shape)))
    is_coded = hasattr(part, "elements")
    values = np.asarray(part[:] if is_coded else part.data[:])
    return values if values.dtype.kind in "biuf" else _as_text(values.ravel()).reshape(values.shape)


def _gathered(values: NDArray[Any], ends: NDArray[np.intp]) -> NDArray[np.object_]:
    """Return each row's distinct values, joined with +. A row without any is missing."""
    rows = np.split(values, ends[:-1])
    return _as_text("+".join(sorted(set(map(cell_text, row)))) for row in rows)


def _as_text(values: Any) -> NDArray[np.object_]:
    """Return texts. Bytes are decoded, and a part of the file stands for its name."""
    return np.array([cell_text(getattr(value, "name", value)) for value in values], dtype=object)

"""The parts of a recording that the settings name: its trials, series and units."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fdc_tracking.data.columns.cells import read_column
from fdc_tracking.data.names import matches, same_names
from fdc_tracking.data.recordings.recording import (
    MOST_LISTED,
    Floats,
    MetadataTable,
    Recording,
    Samples,
)
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.data.table import Table, as_cells
from fdc_tracking.errors import DataError
from fdc_tracking.wording import quoted

EVENTS = "dataset.events"  # its place among the intervals
TIME_COLUMN = r"(?i)({})([ _]?time)?[ _]?([(\[]?s(ec)?[)\]]?)?"  # as in Start (s)


@dataclass(frozen=True)
class NamedParts:
    """Where each name of the settings is found. A series is given as its name and its path."""

    trials: MetadataTable | None
    targets: Mapping[str, str]  # none if the target is a column
    series: Mapping[str, str]  # the others that describe the bins, as in `where`
    of_units: Sequence[str]  # the names in `where` that describe units
    of_trials: Sequence[str]  # the names that are columns of `trials`


def find_parts(source: FileSettings, recording: Recording) -> NamedParts:
    """Find each name. Of a series' bins, the units are asked first, then tables, then series."""
    units, trials = recording.units, _named_table(source, recording.intervals)
    tables = [trials] if trials else list(recording.intervals.values())
    targets = _target_series(source, recording, tables)
    names = [name for name in source.label_columns if not (targets and name in source.target)]
    series: dict[str, str] = {}
    for name in dict.fromkeys(names if targets else ()):
        is_column = any(table.find(name) for table in (units, *tables))
        if not is_column and (found := _series_named(source, recording, name)):
            series |= {key: path for key, path in found.items() if key not in targets}
            names = [other for other in names if other != name]
    clues = [name for name in names if not (name in source.where and units.find(name))]
    if trials is None and source.target and clues:
        trials = _table_with(source, recording, clues[0])
    elif trials is None and (source.window or not targets):
        trials = _usual_table(source, recording)
    of_units = [name for name in source.where if units.find(name)]
    for name in names:
        if trials and name in of_units and trials.find(name):
            raise DataError(
                f"{source.file.name}: {name!r} describes both trials and units. Write "
                f"{trials.title}.{name} or {units.title}.{name}."
            )
        if trials and name not in of_units and not trials.find(name):
            raise no_column(source, name, [trials, units])
    return NamedParts(trials, targets, series, of_units, [n for n in names if n not in of_units])


def ending_in(pattern: str, paths: Sequence[str]) -> dict[str, str]:
    """Return the paths whose last parts a name or glob stands for, with those parts."""
    if pattern in paths and "/" in pattern:
        return {pattern: pattern}
    if pattern.startswith("/"):
        return {paths[index]: pattern for index in same_names(pattern[1:], paths)}
    ends = ["/".join(path.split("/")[-1 - pattern.count("/") :]) for path in paths]
    return {paths[index]: ends[index] for index in matches(pattern, ends)}


def one_path(source: FileSettings, key: str, what: str, paths: Sequence[str]) -> str:
    """Return the path that ``dataset.<key>`` names."""
    name = getattr(source, key)
    if len(found := [name] if name in paths else list(ending_in(name, paths))) != 1:
        raise DataError(
            f"dataset.{key}={name!r} is not one {what} in {source.file.name}. It has "
            f"{quoted(paths, MOST_LISTED) or 'none'}."
        )
    return found[0]


def _named_table(source: FileSettings, tables: Mapping[str, MetadataTable]) -> MetadataTable | None:
    if source.events:
        return tables[EVENTS]
    if source.trials is None:
        return None
    return tables[one_path(source, "trials", "table of intervals", list(tables))]


def _target_series(
    source: FileSettings, recording: Recording, tables: Sequence[MetadataTable]
) -> dict[str, str]:
    """Return none if the target is a column. Where it could be either, a window asks for trials."""
    if source.window and all(any(t.find(name) for t in tables) for name in source.target):
        return {}
    found: dict[str, str] = {}
    for pattern in source.target:
        if not (own := _series_named(source, recording, pattern)):
            if found:
                raise no_column(source, pattern, _contents(recording))
            return {}
        found |= own
    return found


def _series_named(source: FileSettings, recording: Recording, pattern: str) -> dict[str, str]:
    series = list(recording.series)
    paths = ending_in(pattern, series) or ending_in(re.sub(r"_\d+$", "", pattern), series)
    if len(set(paths.values())) < len(paths):
        whole = (path if "/" in path else f"/{path}" for path in paths)
        raise DataError(
            f"{source.file.name}: {pattern!r} could be any of {quoted(whole)}. Spell it so."
        )
    return {name: path for path, name in paths.items()}


def _table_with(source: FileSettings, recording: Recording, name: str) -> MetadataTable:
    found = [path for path, table in recording.intervals.items() if table.find(name)]
    if not found:
        raise no_column(source, name, _contents(recording))
    if len(found) > 1:
        raise DataError(
            f"{source.file.name}: {name!r} is a column of {quoted(found, MOST_LISTED)}. Choose "
            f"one, as with dataset.trials={found[0]}."
        )
    return recording.intervals[found[0]]


def _usual_table(source: FileSettings, recording: Recording) -> MetadataTable:
    tables = recording.intervals
    lacks_window = source.window is None and not isinstance(recording.signal, Samples)
    if lacks_window or ("trials" not in tables and len(tables) != 1):
        wish = "dataset.target to a column of trials or to a time series"
        if source.target:
            wish = "dataset.trials to the table that dataset.window counts from"
        raise DataError(f"Set {wish}. {source.file.name} has {'; '.join(_contents(recording))}.")
    return tables.get("trials") or next(iter(tables.values()))


def _contents(recording: Recording) -> list[str]:
    series = [f"time series ({quoted(recording.series, MOST_LISTED)})"] if recording.series else []
    tables = [*map(str, recording.intervals.values())] or ["no trials, which dataset.events gives"]
    return [*tables, *series, str(recording.units)]


def no_column(source: FileSettings, name: str, there: Iterable[object]) -> DataError:
    return DataError(
        f"{source.file.name} has no column {name!r}. It has {'; '.join(map(str, there))}."
    )


def frame_cells(column: pd.Series) -> NDArray[Any]:
    """Return a frame's column as a table holds it."""
    if isinstance(column.dtype, np.dtype) and column.dtype != object:
        return as_cells(column.to_numpy())
    cells = [cell if np.isscalar(cell) else str(cell) for cell in column]
    return np.where(column.isna(), np.nan, np.array(cells, dtype=object))


def described_by(title: str, frame: pd.DataFrame) -> MetadataTable:
    columns = {str(name): partial(frame_cells, column) for name, column in frame.items()}
    return MetadataTable(title, len(frame), columns)


def trial_table(table: Table) -> MetadataTable:
    """Return a user's table of trials, with its start and stop under the names that NWB uses."""

    def seconds(words: str) -> Floats | None:
        found = (p for p, n in enumerate(table.names) if re.fullmatch(TIME_COLUMN.format(words), n))
        position = min(found, key=lambda p: table.names[p] not in times, default=None)
        return None if position is None else 1.0 * read_column(table, position).in_seconds().numbers

    times: dict[str, Floats | None] = dict.fromkeys(("start_time", "stop_time"))
    start, stop, duration = map(seconds, ("start|onset", "stop|end|offset", "duration"))
    if stop is None and start is not None and duration is not None:
        stop = start + duration
    columns = dict(zip(table.names, table.columns, strict=True))
    columns |= {name: t for name, t in zip(times, (start, stop), strict=True) if t is not None}
    columns.setdefault("id", np.arange(len(table.rows)))
    lazy = {name: cells.copy for name, cells in columns.items()}
    return MetadataTable(table.name, len(table.rows), lazy, lines=table.rows)


def read_columns(source: FileSettings, metadata: MetadataTable, patterns: Iterable[str]) -> Table:
    """Return a table of just the columns that these names or globs stand for."""
    found = {name: own for pattern in patterns for name, own in metadata.find(pattern).items()}
    tagged = frozenset(name for name, own in found.items() if own in metadata.tagged)
    rows = np.arange(metadata.length) if metadata.lines is None else metadata.lines
    empty = Table(source.file.name, [], [], rows, missing=source.missing, tagged=tagged)
    return with_columns(empty, {name: metadata.columns[own]() for name, own in found.items()})


def with_columns(table: Table, arrays: Mapping[str, NDArray[Any]]) -> Table:
    """Return the table with more columns. Several values to a row give ``name_0``, ``name_1``."""
    names, columns, variables = [*table.names], [*table.columns], {**table.variables}
    for name, array in arrays.items():
        parts = array.reshape(len(array), -1).T
        if len(parts) > 1:
            variables[name] = range(len(names), len(names) + len(parts))
        names += [f"{name}_{index}" for index in range(len(parts))] if len(parts) > 1 else [name]
        columns.extend(parts)
    return replace(table, names=names, columns=columns, variables=variables)

"""Finding the units, the table of trials and the time series that the settings name."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pynwb import TimeSeries
from pynwb.ecephys import ElectricalSeries
from pynwb.epoch import TimeIntervals

from fdc_tracking.data.columns.names import matches, same_names
from fdc_tracking.data.formats.nwb.sheets import sheet_of, sheet_of_units
from fdc_tracking.data.formats.recorded import MOST_LISTED, Sheet, about_units, no_column
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.data.table import listed
from fdc_tracking.errors import DataError


@dataclass(frozen=True)
class Contents:
    file: Any
    units: Sheet
    trials: Sheet | None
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
            f"{listed(held, MOST_LISTED) or 'no data'}. Use the file with the sorted spikes."
        )
    units = sheet_of_units(file.units)
    there = [
        *tables.values(),
        *[f"time series ({listed(all_series, MOST_LISTED)})"] * bool(all_series),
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


def _named_table(source: FileSettings, tables: Mapping[str, Sheet]) -> Sheet | None:
    if source.trials is None:
        return None
    if len(found := _ending_in(source.trials, list(tables))) != 1:
        raise DataError(
            f"dataset.trials={source.trials!r} is not one table of intervals in "
            f"{source.file.name}. It has {listed(tables, MOST_LISTED) or 'none'}."
        )
    return tables[next(iter(found))]


def _target_series(
    source: FileSettings, series: Mapping[str, Any], tables: Mapping[str, Sheet]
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
            raise no_column(source, pattern, [f"time series ({listed(series, MOST_LISTED)})"])
        if len(set(paths.values())) < len(paths):
            whole = (path if "/" in path else f"/{path}" for path in paths)
            raise DataError(
                f"{source.file.name}: {pattern!r} could be any of {listed(whole)}. Spell it so."
            )
        found |= {name: series[path] for path, name in paths.items()}
    return found


def _table_with(
    source: FileSettings, name: str, tables: Mapping[str, Sheet], there: Sequence[object]
) -> Sheet:
    found = [path for path, table in tables.items() if table.find(name)]
    if not found:
        raise no_column(source, name, there)
    if len(found) > 1:
        raise DataError(
            f"{source.file.name}: {name!r} is a column of {listed(found, MOST_LISTED)}. Choose "
            f"one, as with dataset.trials={found[0]}."
        )
    return tables[found[0]]


def _usual_table(
    source: FileSettings, tables: Mapping[str, Sheet], there: Sequence[object]
) -> Sheet:
    if source.window is None or ("trials" not in tables and len(tables) != 1):
        raise DataError(
            f"Set dataset.target to a column of trials or to a time series. {source.file.name} "
            f"has {'; '.join(map(str, there))}."
        )
    return tables.get("trials") or next(iter(tables.values()))

"""What the readers of recordings share: tables of trials and of units, read a column at a time."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fdc_tracking.data.names import matches
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.data.table import Table
from fdc_tracking.data.where import matching_rows
from fdc_tracking.errors import DataError
from fdc_tracking.wording import quoted

MOST_LISTED = 30


@dataclass(frozen=True)
class MetadataTable:
    """Columns that describe trials or units. ``title.column`` names one beyond doubt."""

    title: str
    length: int
    columns: Mapping[str, Callable[[], NDArray[Any]]]

    def find(self, pattern: str) -> dict[str, str]:
        """The columns that a name or glob stands for, by what to call them."""
        own = list(self.columns)
        for names in (own, [f"{self.title}.{name}" for name in own]):
            if found := matches(pattern, names):
                return {names[index]: own[index] for index in found}
        whole, is_part = re.subn(r"_\d+$", "", pattern)  # as goal_0 is of a column of pairs
        return self.find(whole) if is_part else {}

    def table(self, source: FileSettings, patterns: Iterable[str]) -> Table:
        """Only the columns asked for. One with several values to a row gives ``name_0``, ..."""
        found = {name: own for pattern in patterns for name, own in self.find(pattern).items()}
        empty = Table(source.file.name, [], [], np.arange(self.length), missing=source.missing)
        return with_columns(empty, {name: self.columns[own]() for name, own in found.items()})

    def __str__(self) -> str:
        return f"{self.title} ({quoted(self.columns, MOST_LISTED)})"


def with_columns(table: Table, arrays: Mapping[str, NDArray[Any]]) -> Table:
    names, columns, variables = [*table.names], [*table.columns], {**table.variables}
    for name, array in arrays.items():
        parts = array.reshape(len(array), -1).T
        if len(parts) > 1:
            variables[name] = range(len(names), len(names) + len(parts))
        names += [f"{name}_{index}" for index in range(len(parts))] if len(parts) > 1 else [name]
        columns.extend(parts)
    return replace(table, names=names, columns=columns, variables=variables)


def about_units(
    source: FileSettings, units: MetadataTable, trials: MetadataTable | None
) -> list[str]:
    """The names in ``where`` that describe units."""
    names = [name for name in source.where if units.find(name)]
    for name in names:
        if trials and trials.find(name):
            raise DataError(
                f"{source.file.name}: {name!r} describes both trials and units. Write "
                f"{trials.title}.{name} or {units.title}.{name}."
            )
    return names


def kept_units(
    source: FileSettings, units: MetadataTable, names: Sequence[str]
) -> NDArray[np.intp]:
    where = {name: source.where[name] for name in names}
    return np.flatnonzero(matching_rows(units.table(source, names), where))


def no_column(source: FileSettings, name: str, there: Iterable[object]) -> DataError:
    return DataError(
        f"{source.file.name} has no column {name!r}. It has {'; '.join(map(str, there))}."
    )


def with_measurements(
    table: Table, units: Sequence[str], values: NDArray[np.float64], times: list[float] | None
) -> Table:
    """``values`` are units × bins × rows. No other column is a feature."""
    names = [
        unit if times is None or len(times) == 1 else f"{unit}__t{time:.12g}"
        for unit in units
        for time in times or [0]
    ]
    return replace(
        table,
        names=[*table.names, *names],
        columns=[*table.columns, *values.reshape(len(names), -1)],
        units=[*table.names, *(unit for unit in units for _ in times or [0])],
        times=times and [*[np.nan] * len(table.names), *times * len(units)],
        time_unit="s",
        measured=range(len(table.names), len(table.names) + len(names)),
    )

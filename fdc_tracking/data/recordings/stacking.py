"""``dataset.combine=rows``: the tables of several files as one, matched by their columns' names."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fdc_tracking.data.columns.cells import read_column
from fdc_tracking.data.columns.features import other_kind
from fdc_tracking.data.columns.names import matching_columns
from fdc_tracking.data.limits import check_cells
from fdc_tracking.data.settings import FILE, FileSettings
from fdc_tracking.data.table import Table, listed
from fdc_tracking.data.text.spelling import name_key
from fdc_tracking.errors import DataError


def stacked(tables: Sequence[Table], name: str, settings: FileSettings) -> Table:
    """With the first file's columns in their places, and ``file`` last."""
    first, columns = tables[0], _matched(tables)
    check_cells(name, len(columns) * sum(len(table.rows) for table in tables))
    _refuse_other_sensors(tables, columns, settings)
    sources = [next(iter(found.items())) for found in columns]
    origins = np.repeat([t.name for t in tables], [len(t.rows) for t in tables]).astype(object)
    own = {p for p, (table, at) in enumerate(sources) if name_key(table.names[at]) == FILE}
    names = [table.names[at] + " (own)" * (p in own) for p, (table, at) in enumerate(sources)]
    barred = {
        position
        for position, found in enumerate(columns)
        if len(found) < len(tables) or any(at in table.barred for table, at in found.items())
    }
    kinds = {
        position: kind
        for position, found in enumerate(columns)
        if position not in barred and (kind := _place_in_a_file(found))
    }
    decimals = {table.decimal for table in tables} - {None}
    sums = {n: parts for n, found in zip(names, columns, strict=True) if (parts := _parts(found))}
    return replace(
        first,
        name=name,
        names=[*names, FILE],
        columns=[*(_joined(tables, found) for found in columns), origins],
        rows=np.concatenate([table.rows for table in tables]),
        decimal=decimals.pop() if len(decimals) == 1 else None,
        units=first.units and [*((t.units or t.names)[at] for t, at in sources), FILE],
        times=first.times and [*(t.times[at] if t.times else np.nan for t, at in sources), np.nan],
        barred=frozenset({*barred, len(names)}),
        kinds=kinds,
        sums=sums,
        origins=origins,
        wanted=np.concatenate([table.wanted_rows for table in tables]),
        after_gap=_of_all([table.after_gap for table in tables]),
        spans=_of_all([table.spans for table in tables]),
        notes=(),
    )


def _matched(tables: Sequence[Table]) -> list[dict[Table, int]]:
    """For each column, where it is in the tables that have it."""
    columns = [{tables[0]: position} for position in range(len(tables[0].names))]
    exact = {name: columns[found[0]] for name, found in tables[0].positions.items()}
    alike = {name_key(name): found for name, found in exact.items()}
    for table in tables[1:]:
        for position, name in sorted(enumerate(table.names), key=lambda it: it[1] not in exact):
            found = exact.get(name) or alike.get(name_key(name))
            if found is None or table in found:
                columns.append(found := {})
                exact[name] = alike[name_key(name)] = found
            found[table] = position
    return columns


def _refuse_other_sensors(
    tables: Sequence[Table], columns: Sequence[Mapping[Table, int]], settings: FileSettings
) -> None:
    odd = [found for found in columns if len(found) < len(tables)]
    for table in tables if odd else ():
        asked = matching_columns(table, settings.features or ["*"])
        asked -= table.barred | matching_columns(table, settings.exclude)
        sensors = [f for f in odd if f.get(table) in asked and _is_sensor(table, f[table])]
        if sensors:
            lacking = next(other for other in tables if other not in sensors[0])
            names = (table.names[found[table]] for found in sensors if lacking not in found)
            raise DataError(
                f"dataset.combine=rows needs the same sensors in every file, and {lacking.name} "
                f"lacks {listed(names)}, which {table.name} has. Leave those out with "
                "dataset.exclude, or use by=file or dataset.combine=pseudo."
            )


def _is_sensor(table: Table, position: int) -> bool:
    column = read_column(table, position)
    return column.n_gaps < len(table.rows) and not other_kind(column)


def _place_in_a_file(found: Mapping[Table, int]) -> str | None:
    """A counter or a clock in one file is one in the stack, where its fresh starts may hide it."""
    columns = (read_column(table, position) for table, position in found.items())
    return next(filter(None, (other_kind(c) for c in columns if not c.is_text)), None)


def _parts(found: Mapping[Table, int]) -> list[str]:
    """Return the bins that any file summed into a column, since their own bins may differ."""
    parts = (part for table, at in found.items() for part in table.sums.get(table.names[at], ()))
    return list({name_key(part): part for part in parts}.values())


def _joined(tables: Sequence[Table], found: Mapping[Table, int]) -> NDArray[Any]:
    cells = {table: table.columns[at] for table, at in found.items()}
    if _parts(found):  # codes for gaps are not looked for in a sum, so they are read now
        cells = {table: read_column(table, at).checked_numbers() for table, at in found.items()}
    return np.concatenate([cells.get(t, np.full(len(t.rows), np.nan)) for t in tables])


def _of_all(parts: Sequence[NDArray[Any] | None]) -> NDArray[Any] | None:
    known = [part for part in parts if part is not None]
    return np.concatenate(known) if len(known) == len(parts) else None

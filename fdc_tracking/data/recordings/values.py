"""The values that columns of trials or of units have, found without counting a spike."""

from collections.abc import Mapping, Sequence

import numpy as np

from fdc_tracking.data.assembly import own_table
from fdc_tracking.data.formats import describe_file
from fdc_tracking.data.recordings.where import (
    Where,
    in_order,
    no_such_value,
    nothing_left,
    rows_with,
    values_in,
)
from fdc_tracking.data.settings import DatasetSettings, FileSettings
from fdc_tracking.data.table import Table


def values_kept(
    sources: Mapping[str, DatasetSettings], where: Where, name: str | None = None
) -> dict[str, tuple[Where, list[str]]]:
    """For each source of which ``where`` keeps anything: the part that applies, and the values
    of ``name`` that are left. A value that no source has is refused."""
    asked = {**({} if name is None else {name: ()}), **where}
    there: dict[str, set[str]] = {key: set() for key in asked}
    kept: dict[str, tuple[Where, list[str]]] = {}
    matched = set()
    for label, source in sources.items():
        tables = _tables(source.model_copy(update={"where": asked}))
        cells = {key: values_in(table, key) for key, table in tables.items()}
        rows = {table: np.ones(len(table.rows), dtype=bool) for table in tables.values()}
        own = {}
        for key, values in where.items():
            own[key] = tuple(value for value in values if rows_with(cells[key], [value]).any())
            rows[tables[key]] &= rows_with(cells[key], own[key])
            there[key].update(cells[key].dropna())
            matched |= {(key, value) for value in own[key]}
        if all(marked.any() for marked in rows.values()):
            left = [] if name is None else cells[name][rows[tables[name]]].dropna().unique()
            kept[label] = own, list(left)
    place = next(iter(sources)) if len(sources) == 1 else f"the {len(sources)} files"
    for key, values in where.items():
        for value in values:
            if (key, value) not in matched:
                raise no_such_value(place, key, value, in_order(list(there[key])))
    if not kept:
        raise nothing_left(place, where)
    return kept


def _tables(source: DatasetSettings) -> Mapping[str, Table]:
    """For each name in ``where``, the table of trials or of units that has it."""
    names: Sequence[str] = list(source.where)
    if not names:
        return {}
    if isinstance(source, FileSettings) and (described := describe_file(source)):
        return described
    return dict.fromkeys(names, own_table(source))

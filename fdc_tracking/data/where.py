"""``dataset.where``: the rows of a table of trials or of units that have the given values."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fdc_tracking.data.columns.cells import read_column
from fdc_tracking.data.columns.labels import PLAIN_WHOLE, missing_words
from fdc_tracking.data.names import find_one_column, same_values
from fdc_tracking.data.settings import as_range
from fdc_tracking.data.table import Table, as_number, cell_text, folded, natural_order
from fdc_tracking.errors import DataError
from fdc_tracking.wording import quoted

Where = Mapping[str, Sequence[str]]


def matching_rows(table: Table, where: Where) -> NDArray[np.bool_]:
    """Return the rows that are kept. Refuse a value, or values together, that no row has."""
    rows = np.ones(len(table.rows), dtype=bool)
    for name, values in where.items():
        found = rows_by_value(table, name, values)
        for value in values:
            if not found[value].any():
                there = in_order(values_in(table, name).dropna())
                raise no_such_value(table.name, name, value, there)
        rows &= np.any([*found.values()], axis=0)
    if where and not rows.any():
        raise nothing_left(table.name, where)
    return rows


def rows_by_value(table: Table, name: str, values: Sequence[str]) -> dict[str, NDArray[np.bool_]]:
    """Return the rows of each value, which may be a range or, in a column of tags, some tags."""
    position, found = find_one_column(table, "where", name), {}
    cells = None if all(map(as_range, values)) else values_in(table, name)
    for value in values:
        if bounds := as_range(value):
            numbers = read_column(table, position).in_seconds().numbers
            for bound in (bound for bound in bounds if bound % 1 > 0):
                numbers = np.where(numbers == np.float32(bound), bound, numbers)  # as 0.7 is stored
            found[value] = (bounds[0] <= numbers) & (numbers < bounds[1])
        elif cells is not None:
            there = cells.dropna().unique().tolist()
            meant = [there[at] for at in same_values(value, there)]
            if not meant and table.names[position] in table.tagged:
                meant = [text for text in there if _tags(value) <= _tags(text)]
            found[value] = cells.isin(meant).to_numpy()
    return found


def _tags(text: str) -> set[str]:
    return set(folded(text).split("/"))


def values_in(table: Table, name: str) -> pd.Series:
    """Return a column as text, NaN where missing. ``3.0`` is ``3``, and ``03`` is another value."""
    column = read_column(table, find_one_column(table, "where", name), numeric_codes=False)
    if table.missing == ():
        column = column.with_words(missing_words(column))
    cells = pd.Series(column.checked_labels(), dtype=object)
    plain = {
        text: cell_text(as_number(text)) if PLAIN_WHOLE.fullmatch(text) and len(text) < 16 else text
        for text in cells.dropna().unique()
    }
    return cells.map(plain).astype(object)


def in_order(values: Sequence[str]) -> list[str]:
    """Return each once: numbers by size, then text with 2 before 10."""
    numbers = {text: as_number(text) for text in set(values)}
    return sorted(
        numbers, key=lambda text: (numbers[text] is None, numbers[text] or 0, natural_order(text))
    )


def of_all_files(values: Iterable[Sequence[str]]) -> list[str]:
    """Return all files' values, and only once those that they spell differently, as 0.50."""
    found: list[str] = []
    for own in values:
        known = {own[at] for value in found for at in same_values(value, own)}
        found += [text for text in own if text not in known]
    return in_order(found)


def no_such_value(source: str, name: str, value: str, there: Sequence[str]) -> DataError:
    held = f"from {there[0]} to {there[-1]}" if there and as_range(value) else quoted(there)
    return DataError(
        f"dataset.where.{name}={value!r} matches nothing in {source}, where {name!r} is "
        f"{held or 'empty'}."
    )


def nothing_left(source: str, where: Where) -> DataError:
    return DataError(
        f"Nothing in {source} has the values of {quoted(where)} together. Loosen dataset.where."
    )

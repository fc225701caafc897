"""``dataset.where``: the rows of a table of trials or of units that have the given values."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fdc_tracking.data.columns.cells import read_column
from fdc_tracking.data.columns.labels import PLAIN_WHOLE, missing_words
from fdc_tracking.data.names import find_one_column, same_values
from fdc_tracking.data.spelling import as_number, cell_text, natural_order
from fdc_tracking.data.table import Table
from fdc_tracking.errors import DataError
from fdc_tracking.wording import quoted

Where = Mapping[str, Sequence[str]]


def matching_rows(table: Table, where: Where) -> NDArray[np.bool_]:
    """A value that no row has is refused, and so are values that no row has together."""
    rows = np.ones(len(table.rows), dtype=bool)
    for name, values in where.items():
        cells = values_in(table, name)
        for value in values:
            if not rows_with(cells, [value]).any():
                raise no_such_value(table.name, name, value, in_order(cells.dropna()))
        rows &= rows_with(cells, values)
    if where and not rows.any():
        raise nothing_left(table.name, where)
    return rows


def values_in(table: Table, name: str) -> pd.Series:
    """A column as text, NaN where missing. ``3.0`` is ``3``, and ``03`` is another value."""
    column = read_column(table, find_one_column(table, "where", name), numeric_codes=False)
    if table.missing == ():
        column = column.with_words(missing_words(column))
    cells = pd.Series(column.checked_labels(), dtype=object)
    plain = {
        text: cell_text(as_number(text)) if PLAIN_WHOLE.fullmatch(text) and len(text) < 16 else text
        for text in cells.dropna().unique()
    }
    return cells.map(plain).astype(object)


def rows_with(cells: pd.Series, values: Sequence[str]) -> NDArray[np.bool_]:
    there = cells.dropna().unique().tolist()
    return np.array(cells.isin([there[at] for value in values for at in same_values(value, there)]))


def in_order(values: Sequence[str]) -> list[str]:
    """Each once: numbers by size, then text with 2 before 10."""
    numbers = {text: as_number(text) for text in set(values)}
    return sorted(
        numbers, key=lambda text: (numbers[text] is None, numbers[text] or 0, natural_order(text))
    )


def of_all_files(values: Iterable[Sequence[str]]) -> list[str]:
    """Each file's values, but only once those that files spell differently, as 0.5 and 0.50."""
    found: list[str] = []
    for own in values:
        known = {own[at] for value in found for at in same_values(value, own)}
        found += [text for text in own if text not in known]
    return in_order(found)


def no_such_value(source: str, name: str, value: str, there: Sequence[str]) -> DataError:
    return DataError(
        f"dataset.where.{name}={value!r} matches nothing in {source}, where {name!r} is "
        f"{quoted(there) or 'empty'}."
    )


def nothing_left(source: str, where: Where) -> DataError:
    return DataError(
        f"Nothing in {source} has the values of {quoted(where)} together. Loosen dataset.where."
    )

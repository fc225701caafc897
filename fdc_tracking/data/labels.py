"""The target and the groups."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fdc_tracking.data.codes import check_for_codes
from fdc_tracking.data.columns import MOST_LEVELS, Column, read_column
from fdc_tracking.data.dataset import Readings
from fdc_tracking.data.spelling import cell_text
from fdc_tracking.data.table import Table, counted, listed
from fdc_tracking.errors import DataError


def with_labelled_rows(table: Table, target: Sequence[int], groups: Sequence[int]) -> Table:
    """The table without the rows that lack a target or a group."""
    for position in (*target, *groups):
        # Trial 999 is a group even where 999 is the sensors' code for a gap.
        gaps = read_column(table, position, numeric_codes=position in target).gaps
        name = table.names[position]
        if gaps.all():
            raise DataError(f"{table.name} has no row with a value for {name!r}.")
        if gaps.any():
            cells = pd.Series(table.columns[position][gaps]).dropna().unique()
            spellings = sorted({cell_text(cell) for cell in cells} - {""})
            written = f" (written as {listed(spellings)})" if spellings else ""
            note = f"Left out {counted(int(gaps.sum()), 'row')} without {name!r}{written}."
            table = table.keeping(~gaps).noting(note)
    return table


def read_target(table: Table, positions: Sequence[int]) -> Readings:
    columns = [read_column(table, position) for position in positions]
    check_for_codes(table, {column.position: _finite(column) for column in columns})
    try:
        numbers: NDArray[Any] | DataError = _stacked(columns, False)
    except DataError as error:
        numbers = error
    return Readings(_stacked(columns, None), _stacked(columns, True), numbers)


def _stacked(columns: Sequence[Column], classes: bool | None) -> NDArray[Any]:
    outputs = [_output(column, classes) for column in columns]
    if len(outputs) == 1:
        return outputs[0]
    if any(output.dtype == object for output in outputs):
        outputs = [column.checked_labels() for column in columns]
    return np.column_stack(outputs)


def read_groups(table: Table, position: int) -> NDArray[Any]:
    column = read_column(table, position, numeric_codes=False)
    if not column.words.empty or (np.abs(column.numbers) >= 2**53).any():
        return column.checked_labels()
    return column.numbers.astype(np.int64) if _is_whole(column.numbers) else column.numbers.copy()


def _output(column: Column, classes: bool | None) -> NDArray[Any]:
    if column.is_text:
        return column.checked_labels()
    if classes is False:
        return column.checked_numbers().astype(float)
    few = column.n_levels <= MOST_LEVELS
    if not column.words.empty and (few or _is_whole(_finite(column))):
        return column.checked_labels()
    numbers = column.checked_numbers()
    if _is_whole(numbers):
        return (
            numbers.astype(np.int64) if np.abs(numbers).max() < 2**53 else column.checked_labels()
        )
    # scikit-learn's classifiers take "22.5" as a class, but not 22.5.
    return column.checked_labels() if classes and few else numbers.copy()


def _finite(column: Column) -> NDArray[np.float64]:
    return np.where(np.isinf(column.numbers), np.nan, column.numbers)


def _is_whole(numbers: NDArray[np.float64]) -> bool:
    return np.array_equal(numbers, np.rint(numbers), equal_nan=True)

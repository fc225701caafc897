"""The target and the groups: which rows have them, and what the target's cells stand for."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fdc_tracking.data.columns.cells import MOST_LEVELS, Column, read_column
from fdc_tracking.data.columns.codes import check_for_codes, declaring
from fdc_tracking.data.dataset import Readings
from fdc_tracking.data.table import Table, counted, listed
from fdc_tracking.data.text.spelling import cell_text, parse_number
from fdc_tracking.errors import DataError

PLAIN_WHOLE = re.compile(r"[-+−]?(0|[1-9]\d*)([.,]0{0,2}|\.0+)?")
LEAST_CLASS = 3  # rows with one gap word, for it to pass for a class


def labelled_rows(
    table: Table, target: Sequence[int], groups: Sequence[int]
) -> tuple[Table, dict[int, Column], DataError | None, NDArray[np.bool_]]:
    """The table without the rows that lack a target or a group, those columns, and the rows kept.

    The error is for whoever takes the target as classes: a gap word might be one of them.
    """
    columns, doubt, keep = {}, None, np.ones(len(table.rows), dtype=bool)
    for position in dict.fromkeys([*target, *groups]):
        # Trial 999 is a group even where 999 is the sensors' code for a gap.
        column = read_column(table, position, numeric_codes=position in target)
        name, words = table.names[position], gap_words(column)
        among_words, common = not column.words.empty, _as_common_as_labels(column, words)
        if table.missing == ():
            column = column.with_words(words if among_words else common)
        elif not common.empty and among_words:
            raise _doubt(column, common)
        elif not common.empty and position in target:
            doubt = _doubt(column, common)
        columns[position], gaps = column, column.gaps & keep
        if (gaps == keep).all():
            raise DataError(f"{table.name} has no row with a value for {name!r}.")
        if gaps.any():
            cells = pd.Series(table.columns[position][gaps]).dropna().unique()
            spellings = sorted({cell_text(cell) for cell in cells} - {""})
            written = f" (written as {listed(spellings)})" if spellings else ""
            table = table.noting(
                f"Left out {counted(int(gaps.sum()), 'row')} without {name!r}{written}."
            )
        keep &= ~gaps
    table = table.keeping(keep)
    return table, {p: column.keeping(table, keep) for p, column in columns.items()}, doubt, keep


def gap_words(column: Column) -> pd.Series:
    """The cells that are gaps only by custom, as NA is, and not because they were declared so."""
    rows = np.flatnonzero(column.gaps)
    cells = zip(rows, column.table.columns[column.position][rows], strict=True)
    declared = {str(code).strip().casefold() for code in column.table.missing or ()} | {""}
    words = {
        row: word
        for row, cell in cells
        if isinstance(cell, str) and (word := cell_text(cell)).casefold() not in declared
        if parse_number(word, column.table.decimal or ".") is None
    }
    return pd.Series(words.values(), index=np.array([*words], dtype=int), dtype=object)


def _as_common_as_labels(column: Column, words: pd.Series) -> pd.Series:
    if words.empty or (column.words.empty and column.n_levels > MOST_LEVELS):
        return words[:0]
    sizes = pd.Series(column.spellings()).value_counts()
    if not sizes.median() > 1:
        return words[:0]
    return words[words.map(words.value_counts()) >= max(LEAST_CLASS, sizes.min() / 2)]


def _doubt(column: Column, common: pd.Series) -> DataError:
    table, word = column.table, common.iloc[0]
    keeping = "spell it otherwise in the file" if table.missing else "dataset.missing=[]"
    return DataError(
        f"{table.place(common.index[0], column.position)}: {word!r} could be a gap or a label, "
        f"since it fills {counted(int((common == word).sum()), 'row')}. Set "
        f"{declaring(table, *common.unique())} to leave those rows out, or {keeping} to keep them."
    )


def read_target(columns: Sequence[Column], doubt: DataError | None) -> tuple[Readings, list[str]]:
    """The target's readings, and notes on classes that are equal as numbers."""
    check_for_codes(columns[0].table, {column.position: _finite(column) for column in columns})
    classes, numbers = (_stacked(columns, read) for read in (_as_classes, _as_numbers))
    if isinstance(classes, DataError) and isinstance(numbers, DataError):
        raise classes
    is_text = isinstance(classes, np.ndarray) and classes.dtype == object
    as_text = isinstance(numbers, DataError) or (is_text and any(map(is_spelled, columns)))
    whole = isinstance(classes, np.ndarray) and not is_text
    notes = [note for column in columns if is_text for note in twin_notes(column, "classes")]
    return Readings(classes if as_text or whole else numbers, doubt or classes, numbers), notes


def _stacked(
    columns: Sequence[Column], read: Callable[[Column], NDArray[Any]]
) -> NDArray[Any] | DataError:
    try:
        outputs = [read(column) for column in columns]
        if len(outputs) > 1 and any(output.dtype == object for output in outputs):
            outputs = [column.checked_labels() for column in columns]
    except DataError as error:
        return error
    return outputs[0] if len(outputs) == 1 else np.column_stack(outputs)


def _as_numbers(column: Column) -> NDArray[Any]:
    column = column.in_seconds()
    return column.checked_labels() if column.is_text else column.checked_numbers().astype(float)


def _as_classes(column: Column) -> NDArray[Any]:
    few, whole = column.n_levels <= MOST_LEVELS, is_whole(_finite(column))
    if column.is_text or (not column.words.empty and (few or whole)):
        return column.checked_labels()
    if few and np.isinf(column.numbers).any():
        return column.checked_labels()
    numbers = column.checked_numbers()
    # Many values, of which some stand alone, are a measurement however they are written.
    could_be_classes = few or np.unique(numbers, return_counts=True)[1].min() > 1
    if could_be_classes and is_spelled(column):
        return column.checked_labels()
    if whole and np.abs(numbers).max() < 2**53:
        return numbers.astype(np.int64)
    # scikit-learn's classifiers take "22.5" as a class, but not 22.5.
    return column.checked_labels() if few or (whole and could_be_classes) else numbers.astype(float)


def is_spelled(column: Column) -> bool:
    """Whether the text says more than the numbers do, as 01, TRUE, or 1.10 beside 1.1."""
    if column.table.columns[column.position].dtype != object:
        return False
    texts = set(column.spellings())
    if len(texts) > column.n_levels:
        return True
    return is_whole(column.numbers) and not all(map(PLAIN_WHOLE.fullmatch, texts))


def twin_notes(column: Column, noun: str) -> list[str]:
    written = pd.Series(column.numbers, index=column.spellings()).dropna()
    written = written[~written.index.duplicated()]
    twins = written[written.duplicated(keep=False)].sort_values(kind="stable").index
    return [f"Kept {listed(twins)} apart as {noun}, as they are written."] if len(twins) else []


def _finite(column: Column) -> NDArray[np.float64]:
    return np.where(np.isinf(column.numbers), np.nan, column.numbers)


def is_whole(numbers: NDArray[np.float64]) -> bool:
    return np.array_equal(numbers, np.rint(numbers), equal_nan=True)

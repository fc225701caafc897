"""The target, groups and weights: which rows have them, and what their cells stand for."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fdc_tracking.angles import TURNS
from fdc_tracking.data.columns.cells import (
    MOST_LEVELS,
    Column,
    check_for_codes,
    check_spellings,
    declaring,
    read_column,
)
from fdc_tracking.data.dataset import Readings
from fdc_tracking.data.names import first_groups
from fdc_tracking.data.table import Table, cell_text, parse_number
from fdc_tracking.errors import DataError
from fdc_tracking.wording import counted, quoted

PLAIN_WHOLE = re.compile(r"[-+−]?(0|[1-9]\d*)([.,]0{0,2}|\.0+)?")
LEAST_CLASS = 3  # rows with one missing-value word, for it to pass for a class
SHARE_SEEN_ONCE = 0.05  # of many whole numbers, from which they are measurements

# The usual ways to number a subject's rows: S01_1, S01-1, S01/1, S01 1, S01.1 and S01T1.
STEMS = ("(.*)_", "(.*)-", "(.*)/", "(.*) ", "(.*)[.]", "^([^0-9]*[0-9]+)")
LEAST_ROWS = 6
SHARE_ALONE = 0.9

MOST_RADIANS = 1.01 * TURNS["radians"]  # 6.3 is a full turn, rounded
MOST_DEGREES = 720


def labelled_rows(
    table: Table, target: Sequence[int], groups: Sequence[int]
) -> tuple[Table, dict[int, Column], DataError | None, NDArray[np.bool_]]:
    """Drop the rows without a target or a group; return the table, those columns and the mask.

    The error is for whoever takes the target as classes: a missing-value word might be one of them.
    """
    columns, doubt, keep = {}, None, np.ones(len(table.rows), dtype=bool)
    for position in dict.fromkeys([*target, *groups]):
        # Trial 999 is a group even where 999 is the sensors' code for a missing value.
        column = read_column(table, position, numeric_codes=position in target)
        name, words = table.names[position], missing_words(column)
        among_words, common = not column.words.empty, _as_common_as_labels(column, words)
        if table.missing == ():
            column = column.with_words(words if among_words else common)
        elif not common.empty and among_words:
            raise _doubt(column, common)
        elif not common.empty and position in target:
            doubt = _doubt(column, common)
        columns[position], missing = column, column.missing & keep
        if (missing == keep).all():
            raise DataError(f"{table.name} has no row with a value for {name!r}.")
        if missing.any():
            cells = pd.Series(table.columns[position][missing]).dropna().unique()
            spellings = sorted({cell_text(cell) for cell in cells} - {""})
            written = f" (written as {quoted(spellings)})" if spellings else ""
            table = table.noting(
                f"Left out {counted(int(missing.sum()), 'rows')} without {name!r}{written}."
            )
        keep &= ~missing
    table = table.keeping(keep)
    return table, {p: column.keeping(table, keep) for p, column in columns.items()}, doubt, keep


def missing_words(column: Column) -> pd.Series:
    """Return the cells that are missing only by custom, as NA is, and were not declared so."""
    rows = np.flatnonzero(column.missing)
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
        f"{table.place(common.index[0], column.position)}: {word!r} could be a missing value or a "
        f"label, since it fills {counted(int((common == word).sum()), 'rows')}. Set "
        f"{declaring(table, *common.unique())} to leave those rows out, or {keeping} to keep them."
    )


def read_target(columns: Sequence[Column], doubt: DataError | None) -> tuple[Readings, list[str]]:
    """Return the target's readings, and notes on classes that are equal as numbers."""
    check_for_codes(columns[0].table, {column.position: _finite(column) for column in columns})
    classes, numbers = (_stacked(columns, read) for read in (_as_classes, _as_numbers))
    if isinstance(classes, DataError) and isinstance(numbers, DataError):
        raise classes
    is_text = isinstance(classes, np.ndarray) and classes.dtype == object
    as_text = isinstance(numbers, DataError) or (is_text and any(map(_is_spelled, columns)))
    whole = isinstance(classes, np.ndarray) and not is_text
    notes = [
        note for column in columns if is_text for note in _notes_on_equal_numbers(column, "classes")
    ]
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
    if could_be_classes and _is_spelled(column):
        return column.checked_labels()
    if whole and np.abs(numbers).max() < 2**53:
        return numbers.astype(np.int64)
    # scikit-learn's classifiers take "22.5" as a class, but not 22.5.
    return column.checked_labels() if few or (whole and could_be_classes) else numbers.astype(float)


def looks_continuous(target: NDArray[Any]) -> bool:
    """Return whether the values are plainly measurements, which no classifier should be given."""
    if target.dtype.kind not in "iuf":
        return False
    values, counts = np.unique(target, return_counts=True)
    if not is_whole(values):
        return not are_few_levels(len(values), len(target))
    return len(values) > MOST_LEVELS and bool(np.mean(counts == 1) >= SHARE_SEEN_ONCE)


def looks_like_classes(target: NDArray[Any], n_folds: int) -> bool:
    """Return whether the values are no measurements, and common enough to fill the folds."""
    counts = np.unique(target, return_counts=True)[1]
    # Classes too rare for the folds are a slip if the others are few and common.
    usual = np.median(counts) if len(counts) <= MOST_LEVELS else counts.min()
    return bool(usual >= n_folds) and not looks_continuous(target)


def are_few_levels(n_levels: int, n_rows: int) -> bool:
    return n_levels <= min(MOST_LEVELS, n_rows / 2)


def _is_spelled(column: Column) -> bool:
    """Return whether the text says more than the numbers do, as 01, TRUE, or 1.10 beside 1.1."""
    if column.table.columns[column.position].dtype != object:
        return False
    texts = set(column.spellings())
    if len(texts) > column.n_levels:
        return True
    return is_whole(column.numbers) and not all(map(PLAIN_WHOLE.fullmatch, texts))


def _notes_on_equal_numbers(column: Column, noun: str) -> list[str]:
    written = pd.Series(column.numbers, index=column.spellings()).dropna()
    written = written[~written.index.duplicated()]
    equal = written[written.duplicated(keep=False)].sort_values(kind="stable").index
    return [f"Kept {quoted(equal)} apart as {noun}, as they are written."] if len(equal) else []


def _finite(column: Column) -> NDArray[np.float64]:
    return np.where(np.isinf(column.numbers), np.nan, column.numbers)


def is_whole(numbers: NDArray[np.float64]) -> bool:
    return np.array_equal(numbers, np.rint(numbers), equal_nan=True)


def read_groups(column: Column, pattern: str | None) -> tuple[NDArray[Any], list[str]]:
    """Return a group per row, and notes. ``pattern`` finds it in the cell's text."""
    if pattern is not None:
        return _extracted(column, pattern), []
    groups = read_labels(column)
    _check_that_rows_share(column, groups)
    return groups, _notes_on_equal_numbers(column, "groups")


def read_labels(column: Column) -> NDArray[Any]:
    """Return whole numbers if they are written plainly, or else the text."""
    numbers = column.numbers
    if column.words.empty and is_whole(numbers) and np.abs(numbers).max() < 2**53:
        return column.checked_labels() if _is_spelled(column) else numbers.astype(np.int64)
    return column.checked_labels()


def _extracted(column: Column, pattern: str) -> NDArray[Any]:
    texts = pd.Series(column.spellings(), dtype=object)
    groups = texts.map(first_groups("groups_from", pattern, texts.unique(), STEMS[0]))
    if len(missed := texts[groups.isna()]):
        raise DataError(
            f"{column.table.place(missed.index[0], column.position)}: dataset.groups_from="
            f"{pattern!r} finds no group in {missed.iloc[0]!r}. Mend the pattern or the cell."
        )
    check_spellings(column, groups)
    if len(groups) >= LEAST_ROWS and groups.is_unique:
        raise _alone(column, f"dataset.groups_from={pattern!r}", _shared_stem(texts))
    return groups.to_numpy(dtype=object)


def _check_that_rows_share(column: Column, groups: NDArray[Any]) -> None:
    alone = ~pd.Series(groups).duplicated(keep=False)
    if len(groups) >= LEAST_ROWS and alone.mean() > SHARE_ALONE:
        stem = _shared_stem(pd.Series(column.spellings(), dtype=object))
        # Without a stem, the few rows that do share a group are reason enough to have groups.
        if alone.all() or stem:
            raise _alone(column, repr(column.table.names[column.position]), stem, not alone.all())


def _shared_stem(texts: pd.Series) -> tuple[str, str] | None:
    """Return a pattern that gathers the rows, and what it would do."""
    for pattern in STEMS:
        stems = texts.str[:200].str.extract(pattern, expand=False)
        if stems.notna().all() and 1 < (count := stems.nunique()) <= len(texts) / 2:
            return pattern, f" makes {count:,} groups, with {texts[0]!r} in {stems[0]!r}"
    return None


def _alone(
    column: Column, cause: str, stem: tuple[str, str] | None, nearly: bool = False
) -> DataError:
    pattern, effect = stem or (STEMS[0], " would put 'S01_1' in 'S01'")
    # Without groups, the few rows that share one would be split.
    keeping = "set dataset.groups_from='(.*)'" if nearly else "remove dataset.groups"
    rows = "nearly every row" if nearly else "every row"
    return DataError(
        f"{column.table.name}: {cause} makes {rows} a group of its own, "
        f"so one subject's rows could be on both sides of a split. "
        f"dataset.groups_from={pattern!r}{effect}. If the rows are different subjects, {keeping}."
    )


def read_weights(table: Table, position: int) -> NDArray[np.float64]:
    column = read_column(table, position).in_seconds()
    weights = column.numbers.astype(float)
    if (unfit := ~(np.isfinite(weights) & (weights >= 0))).any():
        row = int(unfit.argmax())
        written = repr(cell_text(table.columns[position][row])[:60])
        held = "a missing value" if column.missing[row] else written
        raise DataError(
            f"{table.place(row, position)}: {held} is no weight. Give every row a finite number "
            "that is not negative, and 0 to one that should not count."
        )
    if not weights.any():
        raise DataError(
            f"{table.name}: every weight in {table.names[position]!r} is 0. Check dataset.weights."
        )
    check_for_codes(table, {position: weights})
    return weights


def read_angles(table: Table, columns: Sequence[Column], unit: str) -> NDArray[np.float64]:
    if len(columns) != 1:
        raise DataError(
            f"An angle is one column, and the target in {table.name} has {len(columns)}. Set "
            "dataset.target to one, or set dataset.circular=false."
        )
    angles = columns[0].checked_numbers().astype(float)
    check_angles(table, columns[0].position, angles, unit)
    return angles


def check_angles(table: Table, position: int, angles: NDArray[np.float64], unit: str) -> None:
    """Refuse values that plainly are not in that unit."""
    row = int(np.nan_to_num(np.abs(angles)).argmax())
    place, largest = table.place(row, position), angles[row]
    steps = np.abs(np.diff(angles[~np.isnan(angles)]))
    if abs(largest) > TURNS["degrees"] and steps.max(initial=0) < TURNS[unit] / 4:
        return  # they count the turns too
    if abs(largest) > MOST_DEGREES:
        raise DataError(
            f"{place}: {largest:g} is no angle in {unit}. Wrap the angles to one turn, or mark it "
            f"as missing with {declaring(table, largest)}."
        )
    if unit == "radians" and abs(largest) > MOST_RADIANS:
        raise DataError(
            f"{place}: {largest:g} is more than a turn in radians. Set dataset.circular=degrees "
            "if that is the unit, or wrap the angles to one turn."
        )
    if unit == "degrees" and abs(largest) <= MOST_RADIANS:
        raise DataError(
            f"{place}: the largest angle is {largest:g}, which is hardly in degrees. Set "
            "dataset.circular=radians, or dataset.circular=false for angles that never wrap."
        )

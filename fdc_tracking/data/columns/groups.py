"""The groups, whose rows stay on one side of every split."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fdc_tracking.data.columns.cells import Column, check_spellings
from fdc_tracking.data.columns.labels import is_spelled, is_whole, twin_notes
from fdc_tracking.data.columns.patterns import first_groups
from fdc_tracking.errors import DataError

# The usual ways to number a subject's rows: S01_1, S01-1, S01/1, S01 1, S01.1 and S01T1.
STEMS = ("(.*)_", "(.*)-", "(.*)/", "(.*) ", "(.*)[.]", "^([^0-9]*[0-9]+)")
LEAST_ROWS = 6
SHARE_ALONE = 0.9


def read_groups(column: Column, pattern: str | None) -> tuple[NDArray[Any], list[str]]:
    """A group per row, and notes. ``pattern`` finds it in the cell's text."""
    if pattern is not None:
        return _extracted(column, pattern), []
    groups = read_labels(column)
    _check_that_rows_share(column, groups)
    return groups, twin_notes(column, "groups")


def read_labels(column: Column) -> NDArray[Any]:
    """Whole numbers that are written plainly, or else the text."""
    numbers = column.numbers
    if column.words.empty and is_whole(numbers) and np.abs(numbers).max() < 2**53:
        return column.checked_labels() if is_spelled(column) else numbers.astype(np.int64)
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
    """A pattern that gathers the rows, and what it would do."""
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
    return DataError(
        f"{column.table.name}: {cause} makes {'nearly ' * nearly}every row a group of its own, "
        f"so one subject's rows could be on both sides of a split. "
        f"dataset.groups_from={pattern!r}{effect}. If the rows are different subjects, {keeping}."
    )

"""What a column's cells mean: numbers, words, missing values, and codes that stand for those."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fdc_tracking.data.table import (
    DATE,
    MISSING,
    MISSING_AMONG_NUMBERS,
    STOPWATCH,
    Table,
    cell_text,
    decimal_mark,
    folded,
    is_number,
    label_text,
    parse_number,
    seconds,
)
from fdc_tracking.errors import DataError
from fdc_tracking.wording import counted

MOST_LEVELS = 20  # a column with more distinct numbers than this is a measurement, not a label
# Numbers in dress: $3.50, <0.01, 4.2 mV, and the accountant's (12) and 12-.
QUANTITY = re.compile(
    r"-?[$€£¥<>~] ?-?[\d.,]+|-?(\d+[.,][\d.,]+ ?|\d+ )[^\d\s]{1,6}|\([\d.,]+\)|[\d.,]+-"
)
NO_WORDS = pd.Series([], index=np.empty(0, dtype=int), dtype=object)

# A sensor saturates at 100, 1023 or 65535, so a positive value must look typed to be a suspect.
TYPED_CODE = re.compile(r"-?(99+[78]?|888+|777+)(\.9+|\.25)?|-(88|77|32768|32767|2147483648)")
ROUND_CODE = re.compile(r"-(1|9|[1-9]00{1,4}|99+00)")
FILL_VALUE = 1e20  # netCDF and its kin fill missing values with numbers from here up
FILL_RATIO = 1e6  # to the usual value, which in a small unit may be as large
FAR = 3  # times the whole range of the other values
VERY_FAR = 10
LEAST_LEVELS = 10

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Column:
    """A column of a table, in which each row is a number, a word or missing."""

    table: Table
    position: int
    numbers: NDArray[Any]  # NaN in the other rows; int64 is kept, to spare a copy of the table
    words: pd.Series  # only the rows that hold one

    @property
    def missing(self) -> NDArray[np.bool_]:
        missing = np.isnan(self.numbers)
        missing[self.words.index] = False
        return missing

    @cached_property
    def n_missing(self) -> int:
        return int(np.count_nonzero(np.isnan(self.numbers))) - len(self.words)

    @cached_property
    def n_levels(self) -> int:
        return len(np.unique(self.numbers[~np.isnan(self.numbers)]))

    @property
    def is_text(self) -> bool:
        """Whether the words are what the column is for, rather than strays among numbers."""
        if self.words.empty:
            return False
        distinct = self.words.unique()
        measured = len(distinct) > MOST_LEVELS or self.n_levels > 1
        if measured and all(map(QUANTITY.fullmatch, distinct)):
            return False
        n_numbers = int(np.count_nonzero(~np.isnan(self.numbers)))
        return len(self.words) > n_numbers and len(distinct) >= self.n_levels

    @property
    def is_dates(self) -> bool:
        return not self.words.empty and all(map(DATE.match, self.words.iloc[:MOST_LEVELS]))

    def checked_numbers(self, other_way_out: str = "") -> NDArray[Any]:
        """Return the column as numbers. A stray word or infinity is refused."""
        if not self.words.empty:
            row, word = self.words.index[0], self.words.iloc[0]
            fault = (
                "has another decimal mark than the rest" if is_number(word) else "is not a number"
            )
            raise DataError(
                f"{self.table.place(row, self.position)}: {word[:60]!r} {fault}. Mend it, "
                f"or mark it as missing with {declaring(self.table, word[:60])}{other_way_out}."
            )
        if (infinite := np.isinf(self.numbers)).any():
            row = int(infinite.argmax())
            raise DataError(
                f"{self.table.place(row, self.position)} is infinite. Mend it, "
                f"or mark it as missing with {declaring(self.table, self.numbers[row])}."
            )
        return self.numbers

    def spellings(self) -> NDArray[np.object_]:
        """Return the column as it was written, with NaN where values are missing."""
        indices, distinct = pd.factorize(self.table.columns[self.position])
        texts = np.array([*map(label_text, distinct), np.nan], dtype=object)[indices]
        texts[self.missing] = np.nan
        return texts

    def checked_labels(self) -> NDArray[np.object_]:
        """Return the ``spellings``, unless one label has two of them."""
        labels = self.spellings()
        check_spellings(self, pd.Series(labels, dtype=object).dropna())
        return labels

    def in_seconds(self) -> Self:
        """Return the column with ``0:01:30`` as 90, if all its words are such times."""
        if self.words.empty or not all(map(STOPWATCH.fullmatch, self.words)):
            return self
        numbers = self.numbers.copy()
        numbers[self.words.index] = [seconds(m) for m in map(STOPWATCH.fullmatch, self.words) if m]
        return replace(self, numbers=numbers, words=NO_WORDS)

    def with_words(self, words: pd.Series) -> Self:
        """Return the column with these of its missing values taken as words."""
        return replace(self, words=pd.concat([self.words, words]).sort_index())

    def keeping(self, table: Table, rows: NDArray[np.bool_]) -> Self:
        """Return the column in ``table``, which has only the marked rows."""
        words = self.words[rows[self.words.index]]
        words = words.set_axis(np.cumsum(rows)[words.index] - 1)
        return replace(self, table=table, numbers=self.numbers[rows], words=words)


def read_column(table: Table, position: int, *, numeric_codes: bool = True) -> Column:
    cells = table.columns[position]
    if cells.dtype in (np.int64, np.float64):
        numbers, words = cells, NO_WORDS
    elif cells.dtype.kind in "biuf":
        numbers, words = cells.astype(float), NO_WORDS
    else:
        numbers, words = _numbers_and_words(table, position)
    if numeric_codes and table.names[position] not in table.sums:  # a sum may equal a code
        numbers = without_codes(numbers, table.missing or ())
    return Column(table, position, numbers, words)


def _numbers_and_words(table: Table, position: int) -> tuple[NDArray[np.float64], pd.Series]:
    # Each distinct cell is read once. A null's index is -1, which is the empty cell put last.
    indices, distinct = pd.factorize(table.columns[position])
    cells = [
        cell if isinstance(cell, float) else unicodedata.normalize("NFC", cell_text(cell))
        for cell in (*distinct, "")
    ]
    missing = MISSING.union(
        str(code).strip() for code in table.missing or () if isinstance(code, str)
    )
    decimal = _decimal(table, position, cells, indices)
    values = [parse_number(cell, decimal) if isinstance(cell, str) else cell for cell in cells]
    words = {cell for cell, value in zip(cells, values, strict=True) if value is None} - missing
    n_numbers = len(values) - values.count(None)
    if n_numbers > len(words - MISSING_AMONG_NUMBERS) or (
        len(words) == 1 and words <= MISSING_AMONG_NUMBERS
    ):
        words -= MISSING_AMONG_NUMBERS
    rows = np.flatnonzero(np.array([cell in words for cell in cells])[indices])
    texts = np.array(cells, dtype=object)[indices[rows]]
    return np.array(values, dtype=float)[indices], pd.Series(texts, index=rows, dtype=object)


def _decimal(table: Table, position: int, cells: Sequence[Any], indices: NDArray[Any]) -> str:
    """Return the mark that the column shows, else the one that the file shows."""
    texts = {index: cell for index, cell in enumerate(cells) if isinstance(cell, str)}
    if decimal := decimal_mark(texts.values()) or table.decimal:
        return decimal
    for index, text in texts.items():
        if "," in text and None not in (parse_number(text, "."), parse_number(text, ",")):
            raise DataError(
                f"{table.place(int(np.argmax(indices == index)), position)}: the comma in "
                f"{text!r} could mark decimals or thousands. Save the file with decimal points "
                "and no thousands separators."
            )
    return "."


def check_spellings(column: Column, labels: pd.Series) -> None:
    seen: dict[str, tuple[int, str]] = {}
    for row, word in labels.drop_duplicates().items():
        first_row, first = seen.setdefault(folded(word).rstrip("."), (row, word))
        if first != word:
            raise DataError(
                f"{column.table.place(row, column.position)}: {word!r} differs only in case, "
                f"spacing or a full stop from {first!r} in {column.table.line(first_row)}. "
                "Spell them alike, or clearly apart."
            )


def without_codes(numbers: Floats, missing: Iterable[float | str]) -> Floats:
    """Return the numbers, with NaN for each declared code."""
    for code in missing:
        value = parse_number(code, ".") if isinstance(code, str) else code
        if value is not None:
            with np.errstate(over="ignore"):
                single = float(np.float32(value))  # -99.9 is another number once stored as single
            is_code = (numbers == value) | ((numbers == single) & np.isfinite(single))
            numbers = np.where(is_code, np.nan, numbers)
    return numbers


def declaring(table: Table, *codes: float | str) -> str:
    """Return the setting that adds ``codes`` to those already declared."""
    spelled = (
        repr(c) if isinstance(c, str) else _spelled(c) for c in (*(table.missing or ()), *codes)
    )
    return f"dataset.missing=[{','.join(spelled)}]"


def check_for_codes(table: Table, columns: Mapping[int, Floats]) -> None:
    """Refuse undeclared codes in these columns, unless the user has said that there are none."""
    if table.missing == ():
        return
    found: dict[float, int] = {}
    for position, numbers in columns.items():
        for extreme in (float(np.fmin.reduce(numbers)), float(np.fmax.reduce(numbers))):
            if extreme not in found and _is_code(extreme, numbers):
                found[extreme] = position
    if found:
        code, position = next(iter(found.items()))
        rows = np.flatnonzero(columns[position] == code)
        raise DataError(
            f"{table.place(rows[0], position)}: {_spelled(code)} looks like a code for a missing "
            f"value, far outside the rest in {counted(len(rows), 'rows')}. Set "
            f"{declaring(table, *found)} to mark it as missing, or dataset.missing=[] to keep it."
        )


def _spelled(number: float) -> str:
    with np.errstate(over="ignore"):
        single = np.float32(number)
    return cell_text(single if float(single) == number else float(number))


def _looks_typed(number: float) -> bool:
    return bool(TYPED_CODE.fullmatch(_digits(number)))


def _digits(number: float) -> str:
    return f"{number:.7g}" if number % 1 else f"{number:.0f}"


def _is_code(extreme: float, numbers: Floats) -> bool:
    if abs(extreme) >= FILL_VALUE:
        usual = np.abs(numbers[~np.isnan(numbers) & (numbers != extreme) & (numbers != 0)])
        return bool(len(usual) and abs(extreme) > FILL_RATIO * np.median(usual))
    typed = _looks_typed(extreme)
    if not (typed or ROUND_CODE.fullmatch(_digits(extreme))):
        return False
    levels = np.unique(numbers[~np.isnan(numbers) & (numbers != extreme)])
    # A second code, as -998 is beside -999, must not pass for the nearest real value.
    ends = [level for level in (*levels[:3], *levels[-3:]) if _looks_typed(level)]
    levels = levels[~np.isin(levels, ends)]
    if not len(levels):
        return typed and extreme <= -999
    distance, spread = np.abs(levels - extreme).min(), np.ptp(levels)
    if np.count_nonzero(numbers == extreme) == 1:
        return typed and extreme <= -999 and distance > VERY_FAR * spread
    if typed and distance > FAR * spread:
        return len(levels) > 1 or abs(extreme) >= 999
    if len(levels) < LEAST_LEVELS:
        return extreme <= -9 and len(levels) > 1 and distance > VERY_FAR * spread
    if extreme < 0 <= levels[0]:
        # The one negative value of a positive quantity need only stand clear of the lowest tenth.
        return bool(distance > levels[max(LEAST_LEVELS, len(levels) // 10) - 1] - levels[0])
    return bool(distance > FAR * spread)

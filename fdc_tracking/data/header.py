"""Finding the header among titles, export details and rows of units."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_high

from fdc_tracking.data.names import name_key
from fdc_tracking.data.spelling import is_number, is_word, parse_number

HEAD_ROWS = 200
HEAD_COLUMNS = 60  # enough to tell names from numbers, however wide the table

Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    """``cells`` is None if the table starts with data. ``body`` indexes its first row of data."""

    cells: Row | None
    body: int
    notes: tuple[str, ...]

    def names(self, width: int) -> list[str]:
        """A name for every column: one that has none is called after its position."""
        cells = [*(self.cells or ()), *[""] * width][:width]
        return [cell or f"column_{number}" for number, cell in enumerate(cells, 1)]

    def unnamed(self, width: int) -> frozenset[int]:
        if self.cells is None:
            return frozenset()
        return frozenset(range(width)) - {index for index, cell in enumerate(self.cells) if cell}


def find_header(rows: Sequence[Row], numbers: Sequence[int], wanted: Sequence[str]) -> Header:
    """Look at the first non-empty ``rows``, numbered ``numbers``, for the ``wanted`` names."""
    index = _row_with_names(rows, wanted)
    if index is None:
        start = _first_row_of_numbers(rows)
        index = _best_row_of_names(rows, start)
        if index is None and not _names_among_numbers(rows[start], rows[start + 1 :]):
            while start and len(rows[start - 1]) == len(rows[start]) and _numbers(rows[start - 1]):
                start -= 1
            note = f"Found no header, so data start at row {numbers[start]} with column_1, ..."
            return Header(None, start, (note,))
        index = start if index is None else index
    notes = [f"Took row {numbers[index]} as the header, and left out all above."] if index else []
    body = index + 1
    while body < len(rows) and _holds_units(rows[body], rows[body + 1 :]):
        notes.append(f"Left out row {numbers[body]}, which has units or names in place of numbers.")
        body += 1
    return Header(rows[index], body, tuple(notes))


def extent(row: Row) -> int:
    """The length of a row without its trailing empty cells."""
    return next((index for index in range(len(row), 0, -1) if row[index - 1]), 0)


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _numbers(row: Row) -> int:
    return sum(map(is_number, row[:HEAD_COLUMNS]))


def _data_like(rows: Sequence[Row]) -> Sequence[Row]:
    """Titles are at the top, so the lower half shows what a row of data looks like."""
    return rows[len(rows) // 2 :]


def _row_with_names(rows: Sequence[Row], wanted: Sequence[str]) -> int | None:
    # A name such as "3" would also be found in a row of data.
    keys = {name_key(name) for name in wanted if not is_number(name)}
    if not keys:
        return None
    least = 0.75 * median_high(map(_filled, _data_like(rows)))
    for index, row in enumerate(rows):
        if _filled(row) >= least and keys <= set(map(name_key, row)):
            return index
    return None


def _first_row_of_numbers(rows: Sequence[Row]) -> int:
    width = median_high(map(extent, _data_like(rows)))
    numbers = median_high(map(_numbers, _data_like(rows)))
    full = (
        i for i, row in enumerate(rows) if extent(row) >= width and 2 * _numbers(row) >= numbers
    )
    return next(full, 0)


def _best_row_of_names(rows: Sequence[Row], start: int) -> int | None:
    """Group names above the header, and units below it, repeat more than the header does."""
    least = median_high(map(_filled, _data_like(rows))) / 2
    candidates = [
        index
        for index, row in enumerate(rows[:start])
        if _filled(row) >= max(least, 2) and _names_among_numbers(row, rows[start:])
    ]
    return max(candidates, key=lambda i: len({*rows[i]} - {""}) - _numbers(rows[i]), default=None)


def _column(rows: Sequence[Row], index: int) -> list[str]:
    return [row[index] for row in rows if index < len(row) and row[index]]


def _mostly_numbers(cells: Sequence[str]) -> bool:
    return 2 * sum(map(is_number, cells)) > len(cells)


def _names_among_numbers(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row is a header, though it may name columns by wavelength or position."""
    if not _numbers(row):
        return True
    for index, cell in enumerate(row):
        if not is_word(cell) or cell in (column := _column(below, index)):
            continue
        # A word with digits, above other words, is more likely a date or an identifier.
        if _mostly_numbers(column) or not any(map(str.isdigit, cell)):
            return True
    values = [value for cell in row if (value := parse_number(cell, ".")) is not None]
    steps = {round(after - before, 6) for before, after in pairwise(values)}
    evenly_rising = len(steps) == 1 and min(steps) > 0
    return evenly_rising and (len(values) >= 5 or values[:2] == [0, 1])


def _holds_units(row: Row, below: Sequence[Row]) -> bool:
    if _numbers(row):
        return False
    words = [
        (cell, _column(below, i)) for i, cell in enumerate(row[:HEAD_COLUMNS]) if is_word(cell)
    ]
    above_numbers = [_mostly_numbers(column) for _, column in words]
    has_a_label = any(cell in column and not _mostly_numbers(column) for cell, column in words)
    return sum(above_numbers) >= 2 and not has_a_label

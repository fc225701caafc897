"""Finding the header among titles, export details and rows of units."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import isclose
from statistics import median_high
from typing import TypeVar

from fdc_tracking.data.columns.names import column_per_trial
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.data.text.spelling import is_number, is_word, name_key, parse_number
from fdc_tracking.data.text.stacked import Row, join_header, n_filled
from fdc_tracking.errors import DataError

HEAD_ROWS = 200
HEAD_COLUMNS = 60  # enough to tell names from numbers, however wide the table

RowT = TypeVar("RowT")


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


def find_header(rows: Sequence[Row], numbers: Sequence[int], source: FileSettings) -> Header:
    """Look at the first non-empty ``rows``, numbered ``numbers``, for the names of the columns."""
    line = "column" if source.transpose else "row"
    if source.names is not None:
        return _given_header(rows, [f"{line} {number}" for number in numbers], source)
    _check_for_a_row_per_feature(rows, source)
    index = _row_with_names(rows, source.label_columns)
    if index is None:
        start = _first_row_of_numbers(rows)
        index = _best_row_of_names(rows, start)
        if index is None and not _names_among_numbers(rows[start], rows[start + 1 :]):
            start = _first_row_of_data(rows, start)
            if start:
                _check_title(rows[start - 1], f"{line} {numbers[start - 1]}", source)
            note = f"Found no header, so data start at {line} {numbers[start]} with column_1, ..."
            return Header(None, start, (note,))
        index = start if index is None else index
    body = index + 1
    while body < len(rows) and _holds_units(rows[body], rows[body + 1 :]):
        body += 1
    if joined := join_header(rows, index, body, source.label_columns):
        names, levels = joined
        note = f"Joined {line}s {numbers[levels[0]]} to {numbers[levels[-1]]} into one header"
        return Header(
            names, levels.stop, (note + ", and left out all above" * (levels[0] > 0) + ".",)
        )
    notes = [f"Took {line} {numbers[index]} as the header, and left out all above."] * (index > 0)
    for number in numbers[index + 1 : body]:
        notes.append(f"Left out {line} {number}, which has units or names in place of numbers.")
    return Header(rows[index], body, tuple(notes))


def _given_header(rows: Sequence[Row], lines: Sequence[str], source: FileSettings) -> Header:
    """The names of ``dataset.names``. They replace a header only where there plainly is one."""
    names = list(source.names or ())
    start = _first_row_of_data(rows, _first_row_of_numbers(rows))
    first, below = rows[start], rows[start + 1 :]
    words = [_column(below, index) for index, cell in enumerate(first) if is_word(cell)]
    counting = len(first) > 2 and list(first) == [str(index) for index in range(len(first))]
    if below and (counting or any(map(_mostly_numbers, words))):
        start += 1
    data = rows[start:]
    width = max(map(extent, lower_half(data)))
    margin = min(next(index for index, cell in enumerate([*row, "end"]) if cell) for row in data)
    if width - margin == len(names):
        names = [*[""] * margin, *names]
    elif not width <= len(names) <= max(map(len, data)):
        raise DataError(
            f"{source.file.name} has {width - margin} columns, but dataset.names has "
            f"{len(names)}. Give one name for each."
        )
    note = f"Took the names from dataset.names, and left out all above {lines[start]}."
    return Header(names, start, (note,) if start else ())


def _check_for_a_row_per_feature(rows: Sequence[Row], source: FileSettings) -> None:
    """Such a file's row of labels starts with the target's name, and would pass for a header."""
    targets = set(map(name_key, source.target))
    for row in rows:
        column = next((index for index, cell in enumerate(row) if cell), 0)
        if name_key(row[column]) not in targets:
            continue
        names, labels = _column(rows, column), [cell for cell in row[column + 1 :] if cell]
        # Under a true header, the target's column would repeat itself or hold numbers.
        all_names = 1 < len(set(names)) == len(names) and all(map(is_word, names))
        like_labels = 2 * len(set(labels)) <= len(labels) or all(map(is_number, labels))
        if like_labels and len(labels) > 3 and all_names:
            raise column_per_trial(source.file.name, row[column], source.transpose)


def _check_title(row: Row, place: str, source: FileSettings) -> None:
    """A title that names the target, right above data without a header, is a broken header."""
    words = {name_key(word) for cell in row for word in cell.split()}
    for name in source.target:
        if name_key(name) in words and not name.startswith("column_"):
            raise DataError(
                f"{source.file.name}, {place} has {name!r}, but not one name for each column. "
                "Put quotes around names that hold spaces, or set dataset.names."
            )


def _first_row_of_data(rows: Sequence[Row], start: int) -> int:
    """Rows just above the first full one are data with gaps."""
    while start and len(rows[start - 1]) == len(rows[start]) and _numbers(rows[start - 1]):
        start -= 1
    return start


def extent(row: Row) -> int:
    """The length of a row without its trailing empty cells."""
    return next((index for index in range(len(row), 0, -1) if row[index - 1]), 0)


def _numbers(row: Row) -> int:
    return sum(map(is_number, row[:HEAD_COLUMNS]))


def lower_half(rows: Sequence[RowT]) -> Sequence[RowT]:
    """Titles are at the top, so the lower half shows what a row of data looks like."""
    return rows[len(rows) // 2 :]


def _row_with_names(rows: Sequence[Row], wanted: Sequence[str]) -> int | None:
    # A name such as "3" would also be found in a row of data.
    keys = {name_key(name) for name in wanted if not is_number(name)}
    if not keys:
        return None
    least = 0.75 * median_high(map(n_filled, lower_half(rows)))
    for index, row in enumerate(rows):
        if n_filled(row) >= least and keys <= set(map(name_key, row)):
            return index
    return None


def _first_row_of_numbers(rows: Sequence[Row]) -> int:
    width = median_high(map(extent, lower_half(rows)))
    numbers = median_high(map(_numbers, lower_half(rows)))
    full = (
        i for i, row in enumerate(rows) if extent(row) >= width and 2 * _numbers(row) >= numbers
    )
    return next(full, 0)


def _best_row_of_names(rows: Sequence[Row], start: int) -> int | None:
    """Group names above the header, and units below it, repeat more than the header does."""
    least = median_high(map(n_filled, lower_half(rows))) / 2
    candidates = [
        index
        for index, row in enumerate(rows[:start])
        if n_filled(row) >= max(least, 2) and _names_among_numbers(row, rows[start:])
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
    steps = [after - before for before, after in pairwise(values)]
    evenly_rising = bool(steps) and min(steps) > 0 and isclose(min(steps), max(steps), rel_tol=1e-6)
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

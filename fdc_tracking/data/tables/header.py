"""Finding a table among titles, rows of units, stacked headers and footers."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise
from math import isclose
from statistics import median_high
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fdc_tracking.data.names import column_per_trial
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.data.table import (
    DATE,
    Table,
    cell_text,
    decimal_mark,
    is_number,
    is_word,
    name_key,
    parse_number,
)
from fdc_tracking.errors import DataError

HEAD_ROWS = 200
HEAD_COLUMNS = 60  # enough to tell names from numbers, however wide the table
MOST_HEADER_ROWS = 4
MOST_FOOTERS = 10
BLANK_LEVEL = re.compile(r"Unnamed: \d+_level_\d+")  # pandas saves an empty header cell so
SUMMARY = re.compile(
    r"((grand )?totals?|sum|summe|gesamt|mean|mittelwert|moyenne|average|avg|median"
    r"|sd|std|stdev|sem|min|max|count)[.:]?",
    re.IGNORECASE,
)

Row = Sequence[str]
RowT = TypeVar("RowT")


@dataclass(frozen=True)
class Header:
    """A table's names, or None for ``cells`` if it has none, and its first row of data."""

    cells: Row | None
    body: int
    notes: tuple[str, ...]

    def names(self, width: int) -> list[str]:
        """Return a name for every column: one that has none is called after its position."""
        cells = [*(self.cells or ()), *[""] * width][:width]
        return [cell or f"column_{number}" for number, cell in enumerate(cells, 1)]

    def unnamed(self, width: int) -> frozenset[int]:
        if self.cells is None:
            return frozenset()
        return frozenset(range(width)) - {index for index, cell in enumerate(self.cells) if cell}


def find_header(rows: Sequence[Row], numbers: Sequence[int], source: FileSettings) -> Header:
    """Find the columns' names among the first non-empty ``rows``, numbered ``numbers``."""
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
    if joined := _join_header(rows, index, body, source.label_columns):
        names, levels = joined
        note = f"Joined {line}s {numbers[levels[0]]} to {numbers[levels[-1]]} into one header"
        ending = ", and left out all above." if levels[0] else "."
        return Header(names, levels.stop, (note + ending,))
    took = f"Took {line} {numbers[index]} as the header, and left out all above."
    notes = [took] if index else []
    for number in numbers[index + 1 : body]:
        notes.append(f"Left out {line} {number}, which has units or names in place of numbers.")
    return Header(rows[index], body, tuple(notes))


def _given_header(rows: Sequence[Row], lines: Sequence[str], source: FileSettings) -> Header:
    """Return ``dataset.names``, which replace a header only where there plainly is one."""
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
    note = f"Took the names that were given, and left out all above {lines[start]}."
    return Header(names, start, (note,) if start else ())


def _check_for_a_row_per_feature(rows: Sequence[Row], source: FileSettings) -> None:
    """Refuse a file with a row per feature, whose row of labels would pass for a header."""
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
    """Refuse a title that names the target right above the data: it is a broken header."""
    words = {name_key(word) for cell in row for word in cell.split()}
    for name in source.target:
        if name_key(name) in words and not name.startswith("column_"):
            raise DataError(
                f"{source.file.name}, {place} has {name!r}, but not one name for each column. "
                "Put quotes around names that hold spaces, or set dataset.names."
            )


def _first_row_of_data(rows: Sequence[Row], start: int) -> int:
    """Move ``start`` up over the rows that are data with missing values."""
    while start and len(rows[start - 1]) == len(rows[start]) and _numbers(rows[start - 1]):
        start -= 1
    return start


def extent(row: Row) -> int:
    """Return the length of a row without its trailing empty cells."""
    return next((index for index in range(len(row), 0, -1) if row[index - 1]), 0)


def _numbers(row: Row) -> int:
    return sum(map(is_number, row[:HEAD_COLUMNS]))


def lower_half(rows: Sequence[RowT]) -> Sequence[RowT]:
    """Return the lower half of the rows, which is free of titles."""
    return rows[len(rows) // 2 :]


def _row_with_names(rows: Sequence[Row], wanted: Sequence[str]) -> int | None:
    # A name such as "3" would also be found in a row of data.
    keys = {name_key(name) for name in wanted if not is_number(name)}
    if not keys:
        return None
    least = 0.75 * median_high(map(_n_filled, lower_half(rows)))
    for index, row in enumerate(rows):
        if _n_filled(row) >= least and keys <= set(map(name_key, row)):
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
    """Return the row with the most distinct names. Group names and units repeat more."""
    least = median_high(map(_n_filled, lower_half(rows))) / 2
    candidates = [
        index
        for index, row in enumerate(rows[:start])
        if _n_filled(row) >= max(least, 2) and _names_among_numbers(row, rows[start:])
    ]
    return max(candidates, key=lambda i: len({*rows[i]} - {""}) - _numbers(rows[i]), default=None)


def _column(rows: Sequence[Row], index: int) -> list[str]:
    return [row[index] for row in rows if index < len(row) and row[index]]


def _mostly_numbers(cells: Sequence[str]) -> bool:
    return 2 * sum(map(is_number, cells)) > len(cells)


def _names_among_numbers(row: Row, below: Sequence[Row]) -> bool:
    """Return whether a row is a header, though it may name columns by wavelength or position."""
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


def _join_header(
    rows: Sequence[Row], index: int, body: int, wanted: Sequence[str]
) -> tuple[list[str], range] | None:
    """Join the rows around ``index`` into names if that is needed; return them and the rows.

    ``rows[index + 1 : body]`` hold words where the data has numbers.
    """
    keys = {name_key(name) for name in wanted}
    if body < len(rows) - 1 and _numbers_the_repeats(rows[body - 1], rows[body]):
        body += 1
    top = index
    while top and body - top < MOST_HEADER_ROWS and _n_filled(rows[top - 1]) >= 2:
        needed = _lacks_a_name(rows[top:body], keys, rows[top - 1])
        if not needed and not (_repeats(rows[index]) and _repeats(rows[top - 1])):
            break
        top -= 1
    if body - top < 2 or not (
        _repeats(rows[index])
        or _lacks_a_name([rows[index]], keys, *rows[top:body])
        or any(_has_holes(rows[index], row) for row in rows[index + 1 : body])
    ):
        return None
    levels = _padded(rows[top:body])
    n_named = sum(map(any, zip(*levels, strict=True)))
    # A last row of units is not part of the names, unless they need it.
    for depth in range(2, len(levels) + 1):
        names = _joined(levels[:depth], keys)
        if len(set(names) - {""}) == n_named:
            return names, range(top, body)
    return None


def _n_filled(row: Row) -> int:
    return sum(map(bool, row))


def _repeats(row: Row) -> bool:
    return len(set(row) - {""}) < _n_filled(row)


def _has_holes(upper: Row, lower: Row) -> bool:
    """Return whether a cell of ``upper`` spans several of ``lower``, as a merged one does."""
    start = next((index for index, cell in enumerate(upper) if cell), 0)
    return any(b and not a for a, b in zip(upper[start:], lower[start:], strict=False))


def _lacks_a_name(levels: Sequence[Row], keys: Collection[str], *others: Row) -> bool:
    """Return whether ``levels`` leave two columns alike, or lack a key that ``others`` have."""
    held = {name_key(cell) for row in levels for cell in row}
    offered = {name_key(cell) for row in others for cell in row}
    return _repeats(_joined(_padded(levels), keys)) or any(key in offered - held for key in keys)


def _numbers_the_repeats(upper: Row, lower: Row) -> bool:
    """Return whether ``lower`` gives each repeated name the same numbers, as time bins do."""
    below: dict[str, list[str]] = {}
    name = ""
    for above, cell in zip(*_padded([upper, lower]), strict=True):
        name = above or (name if cell else "")
        below.setdefault(name, []).append(cell)
    runs = [tuple(cells) for name, cells in below.items() if name and len(cells) > 1]
    lone = all(cells[0] in ("", name) for name, cells in below.items() if len(cells) == 1)
    return lone and len(runs) > 1 and len(set(runs)) == 1 and not _repeats(runs[0])


def _padded(levels: Sequence[Row]) -> list[list[str]]:
    width = max(map(len, levels))
    cleared = [["" if BLANK_LEVEL.fullmatch(cell) else cell for cell in row] for row in levels]
    return [row + [""] * (width - len(row)) for row in cleared]


def _joined(levels: Sequence[Row], keys: Collection[str]) -> list[str]:
    columns = [list(parts) for parts in zip(*levels, strict=True)]
    counts = Counter(key for parts in columns for key in set(map(name_key, parts)))
    own = [
        next((p for p in c if name_key(p) in keys and counts[name_key(p)] == 1), "")
        for c in columns
    ]
    _spread(columns, own)
    # A row that says the same of every column, as DeepLabCut's scorer does, adds nothing.
    nested = [parts for parts in columns[1:] if all(parts)]
    while len(columns[0]) > 2 and len({parts[0] for parts in nested}) == 1:
        for parts in columns:
            first = parts.pop(0)
            parts[0] = parts[0] if any(parts) else first
    return [
        name or "_".join(dict.fromkeys(filter(None, parts)))
        for parts, name in zip(columns, own, strict=True)
    ]


def _spread(columns: list[list[str]], own: Sequence[str]) -> None:
    """Copy a name to the right, over the empty cells that a merged cell leaves."""
    leaves = Counter(parts[-1] for parts in columns if parts[-1])
    end = len(columns)
    # After the last x and y come columns of their own, such as a speed.
    while len(leaves) < leaves.total() and leaves[columns[end - 1][-1]] < 2:
        end -= 1
    for index in range(1, end):
        parts, left = columns[index], columns[index - 1]
        if parts[-1] and not own[index] and not own[index - 1]:
            for level in range(len(parts) - 1):
                if parts[level]:
                    break
                parts[level] = left[level]


def without_footers(table: Table) -> Table:
    end = n_rows = len(table.rows)
    while end > max(n_rows - MOST_FOOTERS, 2) and _is_footer(table, end - 1):
        end -= 1
    if end == n_rows:
        return table
    note = f"Left out the totals or notes from {table.line(end)} on."
    return table.keeping(np.arange(n_rows) < end).noting(note)


def _is_footer(table: Table, row: int) -> bool:
    filled = [
        (cells, text)
        for cells in table.columns
        if not pd.isna(cells[row]) and (text := cell_text(cells[row]))
    ]
    words = [(cells, text) for cells, text in filled if is_word(text) and not DATE.match(text)]
    for cells, text in words[:1]:
        footnote = len(filled) == 1 and len(table.columns) > 2 and " " in text
        # A word that also occurs above is a label, even if it is "mean".
        if (footnote or SUMMARY.fullmatch(text)) and text not in map(cell_text, cells[:row]):
            return True
    return _holds_sums(table, row)


def _holds_sums(table: Table, row: int) -> bool:
    """Return whether most of the row's numbers are the sums of those above."""
    columns = (
        _numbers_of_row(cells[: row + 1], table.decimal) for cells in table.columns[:HEAD_COLUMNS]
    )
    is_sum = [
        np.isclose(cells[row], above.sum(), rtol=1e-4, atol=0)
        for cells in columns
        if cells is not None and np.isfinite(cells[row])
        # In a sparse column, one count equals the sum of the others by chance.
        if np.count_nonzero(above := cells[:row][np.isfinite(cells[:row])]) >= 5 and cells[row]
    ]
    return sum(is_sum) >= 2 and 2 * sum(is_sum) > len(is_sum)


def _numbers_of_row(cells: NDArray[Any], decimal: str | None) -> NDArray[Any] | None:
    """Return the cells as numbers, if the last is one. A target's are still text."""
    if cells.dtype.kind in "if":
        return cells
    if not is_number(cell_text(cells[-1])):
        return None
    texts = pd.Series(cells).astype(str).str.replace(decimal or ".", ".")
    return pd.to_numeric(texts, errors="coerce").to_numpy(dtype=float)


def table_of_grid(source: FileSettings, grid: Sequence[Sequence[Any]]) -> Table | None:
    """Return the table in a grid of cells, or None if all are empty, which is ``""``."""
    if source.transpose:
        grid = list(zip(*grid, strict=True))
    numbers = [n for n, row in enumerate(grid, 1) if any(c != "" and _text(c) for c in row)]
    if not numbers:
        return None
    rows = [grid[number - 1] for number in numbers]
    head = [[_text(cell) for cell in row] for row in rows[:HEAD_ROWS]]
    header = find_header(head, numbers, source)
    body, width = rows[header.body :], len(rows[0])
    typed = (c for row in body[:HEAD_ROWS] for c in row[:HEAD_COLUMNS] if isinstance(c, str))
    return Table(
        source.file.name,
        header.names(width),
        [_typed_column([row[index] for row in body]) for index in range(width)],
        np.array(numbers[header.body :], dtype=np.int64),
        decimal=decimal_mark(map(cell_text, typed)),
        unnamed=header.unnamed(width),
        transposed=source.transpose,
        notes=header.notes,
    )


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, timedelta):
        return cell_text(cell.total_seconds())
    # An error cell, such as #DIV/0!, keeps its spelling in ``value``.
    return cell_text(getattr(cell, "value", cell))


def _typed_column(cells: Sequence[Any]) -> NDArray[Any]:
    if all(type(cell) in (int, float) or cell == "" for cell in cells):
        return np.array([np.nan if cell == "" else cell for cell in cells], dtype=float)
    cells = [cell.total_seconds() if isinstance(cell, timedelta) else cell for cell in cells]
    return np.array([c if isinstance(c, float) else _text(c) for c in cells], dtype=object)

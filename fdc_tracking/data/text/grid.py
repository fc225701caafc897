"""A table from rows of typed cells, as a sheet holds them."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fdc_tracking.data.settings import FileSettings
from fdc_tracking.data.table import Table
from fdc_tracking.data.text.header import HEAD_COLUMNS, HEAD_ROWS, find_header
from fdc_tracking.data.text.spelling import cell_text, decimal_mark


def table_of_grid(source: FileSettings, grid: Sequence[Sequence[Any]]) -> Table | None:
    """None if no cell holds anything. An empty cell is ``""``."""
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
    table = Table(
        source.file.name,
        header.names(width),
        [_column([row[index] for row in body]) for index in range(width)],
        np.array(numbers[header.body :], dtype=np.int64),
        decimal=decimal_mark(map(cell_text, typed)),
        unnamed=header.unnamed(width),
        notes=header.notes,
    )
    return replace(table, transposed=source.transpose)


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, timedelta):
        return cell_text(cell.total_seconds())
    # An error cell, such as #DIV/0!, keeps its spelling in ``value``.
    return cell_text(getattr(cell, "value", cell))


def _column(cells: Sequence[Any]) -> NDArray[Any]:
    if all(type(cell) in (int, float) or cell == "" for cell in cells):
        return np.array([np.nan if cell == "" else cell for cell in cells], dtype=float)
    cells = [cell.total_seconds() if isinstance(cell, timedelta) else cell for cell in cells]
    return np.array([c if isinstance(c, float) else _text(c) for c in cells], dtype=object)

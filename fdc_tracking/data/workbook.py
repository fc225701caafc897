"""Excel workbooks: which sheet holds the table, and its cells."""

import zipfile
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from fdc_tracking.data import limits
from fdc_tracking.data.header import HEAD_COLUMNS, HEAD_ROWS, find_header
from fdc_tracking.data.names import matches, name_key
from fdc_tracking.data.settings import DatasetSettings
from fdc_tracking.data.spelling import cell_text, decimal_mark, is_number
from fdc_tracking.data.table import DataFile, Table, listed
from fdc_tracking.errors import DataError, cause_of, did_you_mean


def read_workbook(file: DataFile, selection: DatasetSettings) -> Table:
    name = file.path.name
    if zipfile.is_zipfile(file.path):
        limits.check_zip(file.path)
    with CalamineWorkbook.from_path(file.path) as book:
        titles = _candidate_sheets(file, book)
        sheets = {title: _load_sheet(name, book, title) for title in titles}
    ends = [sheet.end for sheet in sheets.values() if sheet.end]
    limits.check_cells(name, sum((row + 1) * (column + 1) for row, column in ends))
    tables = {
        title: table
        for title, sheet in sheets.items()
        if (table := _sheet_table(name, sheet, selection)) is not None
    }
    if not tables:
        raise DataError(
            f"{name} is empty."
            if file.sheet is None
            else f"{name} has nothing on sheet {file.sheet!r}."
        )
    if len(tables) == 1:
        return next(iter(tables.values()))
    fitting = [title for title, table in tables.items() if _has_numbers(table)]
    fitting = [title for title in fitting if _has_labels(tables[title], selection)] or fitting
    if len(fitting) != 1:
        raise DataError(
            f"{name} has several sheets that could hold the data: {listed(fitting or tables)}. "
            "Choose one with dataset.sheet."
        )
    return tables[fitting[0]].noting(f"Read sheet {fitting[0]!r}, the only one that fits.")


def _candidate_sheets(file: DataFile, book: CalamineWorkbook) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if file.sheet is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    titles = [sheet.name for sheet in sheets]
    if file.sheet in titles:
        return [file.sheet]
    if alike := [title for title in titles if name_key(title) == name_key(file.sheet)]:
        return alike
    raise DataError(
        f"{file.path.name} has no sheet {file.sheet!r}. {did_you_mean(file.sheet, titles)}"
    )


def _load_sheet(name: str, book: CalamineWorkbook, title: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(title, load_merged_cells=True)
    except CalamineError as error:
        # calamine has a limit of its own, which one stray cell in a far corner is enough to pass.
        raise DataError(
            f"{name}: sheet {title!r} cannot be read ({cause_of(error)}). "
            "Copy the table alone into a new workbook."
        ) from error


def _sheet_table(name: str, sheet: CalamineSheet, selection: DatasetSettings) -> Table | None:
    grid: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    # A label merged down a block of rows is stored in the first of them alone.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        if left == right and top < len(grid) and left < len(grid[top]):
            for row in grid[top + 1 : bottom + 1]:
                row[left] = grid[top][left]
    numbers = [n for n, row in enumerate(grid, 1) if any(c != "" and _text(c) for c in row)]
    if not numbers:
        return None
    rows = [grid[number - 1] for number in numbers]
    head = [[_text(cell) for cell in row] for row in rows[:HEAD_ROWS]]
    header = find_header(head, numbers, selection.label_columns)
    body, width = rows[header.body :], len(rows[0])
    typed = (c for row in body[:HEAD_ROWS] for c in row[:HEAD_COLUMNS] if isinstance(c, str))
    return Table(
        name,
        header.names(width),
        [_column([row[index] for row in body]) for index in range(width)],
        np.array(numbers[header.body :], dtype=np.int64),
        decimal=decimal_mark(map(cell_text, typed)),
        unnamed=header.unnamed(width),
        notes=header.notes,
    )


def _text(cell: object) -> str:
    # An error cell, such as #DIV/0!, keeps its spelling in ``value``.
    return cell_text(getattr(cell, "value", cell))


def _column(cells: Sequence[Any]) -> NDArray[Any]:
    if all(isinstance(cell, int | float) or cell == "" for cell in cells):
        return np.array([np.nan if cell == "" else cell for cell in cells], dtype=float)
    return np.array([c if isinstance(c, float) else _text(c) for c in cells], dtype=object)


def _has_numbers(table: Table) -> bool:
    return any(is_number(cell_text(cell)) for cells in table.columns for cell in cells[:HEAD_ROWS])


def _has_labels(table: Table, selection: DatasetSettings) -> bool:
    return all(matches(name, table.names) for name in selection.label_columns)

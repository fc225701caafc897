"""Excel workbooks: which sheet holds the table, and its cells."""

import zipfile
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from fdc_tracking.data import limits
from fdc_tracking.data.names import matches
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.data.table import Table, cell_text, is_number, name_key
from fdc_tracking.data.tables.header import HEAD_ROWS, table_of_grid, without_footers
from fdc_tracking.errors import DataError, cause_of, did_you_mean
from fdc_tracking.wording import quoted


def read(source: FileSettings) -> Table:
    name = source.file.name
    if zipfile.is_zipfile(source.file):
        limits.check_zip(source.file)
    with source.file.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
        titles = _candidate_sheets(source, book)
        sheets = {title: _load_sheet(name, book, title) for title in titles}
    ends = [sheet.end for sheet in sheets.values() if sheet.end]
    limits.check_cells(name, sum((row + 1) * (column + 1) for row, column in ends))
    tables, faults = {}, []
    for title, sheet in sheets.items():
        try:
            if (table := table_of_grid(source, _cells(sheet, source.transpose))) is not None:
                tables[title] = without_footers(table)
        except DataError as fault:  # it matters only if no other sheet has the data
            faults.append(fault)
    if faults and not any(_has_labels(table, source) for table in tables.values()):
        raise faults[0]
    if not tables:
        raise DataError(
            f"{name} is empty."
            if source.sheet is None
            else f"{name} has nothing on sheet {source.sheet!r}."
        )
    if len(tables) == 1 and not faults:
        return next(iter(tables.values()))
    fitting = [title for title, table in tables.items() if _has_numbers(table)]
    fitting = [title for title in fitting if _has_labels(tables[title], source)] or fitting
    if len(fitting) != 1:
        raise DataError(
            f"{name} has several sheets that could hold the data: {quoted(fitting or tables)}. "
            "Choose one with dataset.sheet."
        )
    return tables[fitting[0]].noting(f"Read sheet {fitting[0]!r}, the only one that fits.")


def _candidate_sheets(source: FileSettings, book: CalamineWorkbook) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if source.sheet is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    titles = [sheet.name for sheet in sheets]
    if source.sheet in titles:
        return [source.sheet]
    if alike := [title for title in titles if name_key(title) == name_key(source.sheet)]:
        return alike
    raise DataError(
        f"{source.file.name} has no sheet {source.sheet!r}. {did_you_mean(source.sheet, titles)}"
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


def _cells(sheet: CalamineSheet, transposed: bool) -> list[list[Any]]:
    grid: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    # A label merged over a block of trials is stored in the first of them alone.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        if (
            (top == bottom if transposed else left == right)
            and top < len(grid)
            and left < len(grid[top])
        ):
            for row in grid[top : bottom + 1]:
                row[left : right + 1] = [grid[top][left]] * len(row[left : right + 1])
    return grid


def _has_numbers(table: Table) -> bool:
    return any(is_number(cell_text(cell)) for cells in table.columns for cell in cells[:HEAD_ROWS])


def _has_labels(table: Table, source: FileSettings) -> bool:
    return all(matches(name, table.names) for name in source.label_columns)

"""Text with commas, semicolons, tabs or spaces."""

import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, dropwhile, islice
from statistics import mode
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fdc_tracking.data.names import matches
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.data.spelling import (
    MISSING,
    MISSING_AMONG_NUMBERS,
    decimal_mark,
    is_number,
    is_word,
)
from fdc_tracking.data.table import Table
from fdc_tracking.data.tables.header import (
    HEAD_COLUMNS,
    HEAD_ROWS,
    Header,
    Row,
    extent,
    find_header,
    lower_half,
    without_footers,
)
from fdc_tracking.data.tables.lines import (
    Record,
    RecordStream,
    find_delimiter,
    join_cells,
    read_lines,
    read_records,
    split_cells,
)
from fdc_tracking.errors import DataError
from fdc_tracking.wording import counted

HEAD_BYTES = 1_000_000
LEAST_HEAD_ROWS = 20
MOST_CLASSES = 100  # with fractions for names, among the first rows

COMMENT_MARKS = ("#", "```")

CELL = re.compile(r'^#\s+\S+|"[^"]*"|\S+')  # numpy.savetxt puts "# " before the first name
SAMPLED = 200  # characters of a line


def read(source: FileSettings) -> Table:
    name = source.file.name
    records, delimiter, n_first_lines = _records(source)
    if source.transpose:
        records = _transposed(name, list(records), delimiter)
    head = []
    for record in islice(records, HEAD_ROWS):
        head.append(record)
        if record.line >= n_first_lines and not source.transpose:
            break
    if not head:
        raise DataError(f"{name} is empty.")
    rows = [split_cells(record.text, delimiter) for record in head]
    header = find_header(rows, [record.line for record in head], source)
    body, sample = head[header.body :], rows[header.body :]
    if not body:
        raise DataError(f"{name} has a header but no rows of data.")

    header = _with_row_names(header, body, sample, delimiter)
    usual = mode(record.n_cells for record in body)
    names = header.names(len(header.cells) if header.cells else usual)
    decimal, notes = find_decimal(name, sample, delimiter)
    words = _word_columns(names, sample, source)
    columns, lines = read_body(
        name, chain(body, records), delimiter, header, usual, decimal, words, source.missing or ()
    )
    table = Table(
        name,
        names,
        columns,
        lines,
        decimal=decimal,
        unnamed=header.unnamed(len(names)),
        transposed=source.transpose,
        notes=(*header.notes, *notes),
    )
    return without_footers(table)


def _records(source: FileSettings) -> tuple[Iterator[Record], str, int]:
    """The records, their delimiter, and how many lines it was judged by."""
    name, lines = source.file.name, read_lines(source)
    first_lines = _first_lines(lines)
    lines, delimiter = chain(first_lines, lines), find_delimiter(first_lines)
    if is_spaced(first_lines, delimiter):
        lines, delimiter = with_tabs(lines, first_lines), "\t"
    if delimiter is None:
        if not "".join(first_lines).strip():
            raise DataError(f"{name} is empty.")
        raise DataError(
            f"{name} has no commas, semicolons, tabs or spaces between columns. Save it as CSV."
        )
    return read_records(name, lines, delimiter), delimiter, len(first_lines)


def _transposed(name: str, records: Sequence[Record], delimiter: str) -> Iterator[Record]:
    """A record for each column, numbered as the columns are."""
    width = mode(record.n_cells for record in reversed(lower_half(records))) if records else 0
    rows: list[Row] = []
    for record in dropwhile(lambda title: 2 * title.n_cells <= width, records):
        cells = split_cells(record.text, delimiter)
        if not rows and len(cells) == width - 1:  # R gives the column of names no header cell
            cells.insert(0, "")
        if len(cells) >= width and not any(cells[width:]):
            rows.append(cells[:width])
        elif not record.text.startswith(COMMENT_MARKS):
            raise DataError(
                f"{name}, row {record.line} has {counted(len(cells), 'cells')} where {width} are "
                "expected. Mend or remove the row, or fetch the file again if it was cut short."
            )
    for number, column in enumerate(zip(*rows, strict=True), 1):
        if any(column):
            yield Record(number, join_cells(column, delimiter), len(column))


def _first_lines(lines: Iterator[str]) -> list[str]:
    """Fewer for a very wide table. Empty lines do not count."""
    first, rows, size = [], 0, 0
    for line in lines:
        first.append(line)
        rows += bool(line.strip(",; \t\n"))
        size += len(line)
        if rows >= HEAD_ROWS or (rows >= LEAST_HEAD_ROWS and size > HEAD_BYTES):
            break
    return first


def _with_row_names(
    header: Header, body: Sequence[Record], sample: Sequence[Row], delimiter: str
) -> Header:
    """R's write.table starts each row with its name, and gives that column no header cell."""
    if header.cells is None or any(len(row) != len(header.cells) + 1 for row in sample):
        return header
    from_r = delimiter == "\t" or all(record.text.startswith('"') for record in body)
    distinct = len({row[0] for row in sample}) == len(sample)
    if not (from_r and distinct and any(row[-1] for row in sample)):
        return header
    note = "The header is one cell short, so the first column was taken as row names."
    return replace(header, cells=["", *header.cells], notes=(*header.notes, note))


def _word_columns(names: Sequence[str], sample: Sequence[Row], source: FileSettings) -> set[int]:
    """Columns to keep as written, since "None" and 1.10 may be classes."""

    def cells(index: int) -> set[str]:
        return {row[index] for row in sample if index < len(row)}

    def is_wordy(index: int) -> bool:
        column = (row[index] for row in sample if index < len(row))
        return not any(map(is_number, column)) and not MISSING.issuperset(cells(index))

    def is_measured(index: int) -> bool:
        """pandas reads such a target many times faster as numbers."""
        return len(cells(index)) > MOST_CLASSES and bool(decimal_mark(cells(index)))

    labels = {index for pattern in source.label_columns for index in matches(pattern, names)}
    measured = {i for pattern in source.target for i in matches(pattern, names) if is_measured(i)}
    return (labels - measured).union(filter(is_wordy, range(len(names))))


def read_body(
    name: str,
    records: Iterable[Record],
    delimiter: str,
    header: Header,
    usual: int,
    decimal: str | None,
    as_written: Collection[int],
    missing: Iterable[float | str] = (),
) -> tuple[list[NDArray[Any]], NDArray[np.int64]]:
    """The columns, and each row's line. Most records have ``usual`` cells."""
    width = len(header.cells) if header.cells else usual
    text = RecordStream(_even_records(name, records, delimiter, header, width, usual))
    marks = [*MISSING_AMONG_NUMBERS, *(code for code in missing if is_word(str(code)))]
    with warnings.catch_warnings():
        # A column that turns to words part of the way down is dealt with cell by cell, later.
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        frame = pd.read_csv(
            text,
            sep=delimiter,
            decimal=decimal if decimal and decimal != delimiter else ".",
            names=range(width),
            dtype=dict.fromkeys(as_written, object),
            keep_default_na=False,
            na_values={index: marks for index in range(width) if index not in as_written},
            skipinitialspace=True,
        )
    return [column.to_numpy() for _, column in frame.items()], np.array(text.lines, dtype=np.int64)


def _even_records(
    name: str, records: Iterable[Record], delimiter: str, header: Header, width: int, usual: int
) -> Iterator[Record]:
    """Records of ``width`` cells. pandas would pad a short row, and so hide a lost cell."""
    named = extent(header.cells) if header.cells else width
    for record in records:
        if record.n_cells == width == usual:
            yield record
        elif record.n_cells >= named or not record.text.startswith(COMMENT_MARKS):
            # Only trailing delimiters may differ from the header's.
            surplus = record.n_cells - named
            text, *trailing = record.text.rsplit(delimiter, max(surplus, 0))
            may_have_shifted = record.n_cells < usual and text.endswith(delimiter)
            if surplus < 0 or may_have_shifted or "".join(trailing).replace('""', "").strip():
                raise DataError(
                    f"{name}, row {record.line} has {counted(record.n_cells, 'cells')} where "
                    f"{width if record.n_cells != width else usual} are expected. "
                    "Mend or remove the row, or fetch the file again if it was cut short."
                )
            yield record._replace(text=text + delimiter * (width - named))


def find_decimal(name: str, sample: Sequence[Row], delimiter: str) -> tuple[str | None, list[str]]:
    """The mark, if the first rows show one, and a note if it rests on convention alone."""
    cells = [cell for row in sample for cell in row[:HEAD_COLUMNS]]
    if (decimal := decimal_mark(cells)) or delimiter != ";":
        return decimal, []
    # Semicolons come from places where 1,250 is a fraction, and 1.250 may well not be.
    for mark in ",.":
        marked = [cell for cell in cells if mark in cell and is_number(cell)]
        if marked and mark == "." and _mixes_points_with_whole_numbers(sample):
            raise DataError(
                f"{name}: the point in {marked[0]!r} could mark decimals or thousands. "
                "Save the file without thousands separators, or with commas between columns."
            )
        if marked:
            return mark, [f"Took the {mark!r} in numbers such as {marked[0]} as the decimal mark."]
    return None, []


def _mixes_points_with_whole_numbers(sample: Sequence[Row]) -> bool:
    columns = zip(*(row[:HEAD_COLUMNS] for row in sample), strict=False)
    return any(len({"." in cell for cell in column if is_number(cell)}) == 2 for column in columns)


def is_spaced(lines: Sequence[str], delimiter: str | None) -> bool:
    """Whether spaces set the columns apart, and ``delimiter`` is a decimal comma or a stray."""
    filled = [line.strip() for line in lines if line.strip() and not line.startswith("#")]
    data = lower_half(filled)
    if not data or mode(len(CELL.findall(line)) for line in data) < 2:
        return False
    if delimiter is None or not any(delimiter in line for line in data):
        return any(is_number(cell) for line in data for cell in line[:SAMPLED].split())
    if any(delimiter in line and len(line.split()) < 2 for line in filled):
        return False
    return all(_splits_better(line[:SAMPLED], delimiter) for line in data)


def _splits_better(line: str, delimiter: str) -> bool:
    cells = [cell.strip() for cell in line.split(delimiter)]
    glued = (cell.split() for cell in cells if " " in cell and not is_number(cell))
    if not any(sum(map(is_number, parts)) > 1 for parts in glued):
        return False
    return sum(map(is_number, line.split())) >= sum(map(is_number, cells))


def with_tabs(lines: Iterable[str], first_lines: Sequence[str]) -> Iterator[str]:
    """The lines with a tab between cells. A title stays one cell, and a comment is emptied."""
    width = mode(len(CELL.findall(line)) for line in lower_half([*filter(str.strip, first_lines)]))
    in_table = False
    for line in lines:
        is_comment = line.startswith("#")
        cells = CELL.findall(line) if is_comment or '"' in line else line.split()
        # R's header is one cell short.
        fits = len(cells) == width or (len(cells) == width - 1 and line.startswith('"'))
        if is_comment:
            yield "\t".join(cells if fits and not in_table else []) + "\n"
        else:
            in_table = in_table or fits or (len(cells) > 1 and all(map(is_number, cells)))
            yield ("\t" if in_table else " ").join(cells) + "\n"

"""Text with commas, semicolons, tabs or spaces: a look at the first lines, then pandas."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, dropwhile, islice
from statistics import mode

from fdc_tracking.data.columns.names import matches
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.data.table import Table, counted
from fdc_tracking.data.text.body import COMMENT_MARKS, read_body
from fdc_tracking.data.text.decimals import find_decimal
from fdc_tracking.data.text.footers import without_footers
from fdc_tracking.data.text.header import HEAD_ROWS, Header, find_header, lower_half
from fdc_tracking.data.text.lines import read_lines
from fdc_tracking.data.text.records import (
    Record,
    find_delimiter,
    join_cells,
    read_records,
    split_cells,
)
from fdc_tracking.data.text.spaces import is_spaced, with_tabs
from fdc_tracking.data.text.spelling import GAPS, decimal_mark, is_number
from fdc_tracking.data.text.stacked import Row
from fdc_tracking.errors import DataError

HEAD_BYTES = 1_000_000
LEAST_HEAD_ROWS = 20
MOST_CLASSES = 100  # with fractions for names, among the first rows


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
                f"{name}, row {record.line} has {counted(len(cells), 'cell')} where {width} are "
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
        return not any(map(is_number, column)) and not GAPS.issuperset(cells(index))

    def is_measured(index: int) -> bool:
        """pandas reads such a target many times faster as numbers."""
        return len(cells(index)) > MOST_CLASSES and bool(decimal_mark(cells(index)))

    labels = {index for pattern in source.label_columns for index in matches(pattern, names)}
    measured = {i for pattern in source.target for i in matches(pattern, names) if is_measured(i)}
    return (labels - measured).union(filter(is_wordy, range(len(names))))

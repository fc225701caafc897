"""Delimited text: from a file's bytes to lines, to records of cells, to a table."""

import bz2
import csv
import gzip
import io
import lzma
import re
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, dropwhile, islice
from pathlib import Path
from statistics import mode
from typing import IO, Any, NamedTuple

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes
from numpy.typing import NDArray

from fdc_tracking.data import limits
from fdc_tracking.data.names import matches
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.data.table import (
    MISSING,
    MISSING_AMONG_NUMBERS,
    Table,
    cell_text,
    decimal_mark,
    is_number,
    is_word,
)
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
from fdc_tracking.errors import DataError
from fdc_tracking.wording import counted

CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19\x1c-\x1e]")
ENCODINGS = ("utf_8", "utf_16", "cp1252")
UNPACKERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}

DELIMITERS = "\t;,"  # a tie goes to the one that is least likely to occur inside a cell
QUOTED = re.compile(r'"[^"]*"')

HEAD_BYTES = 1_000_000
LEAST_HEAD_ROWS = 20
MOST_CLASSES = 100  # with fractions for names, among the first rows

COMMENT_MARKS = ("#", "```")

CELL = re.compile(r'^#\s+\S+|"[^"]*"|\S+')  # numpy.savetxt puts "# " before the first name
SAMPLED = 200  # characters of a line


class Record(NamedTuple):
    line: int
    text: str
    n_cells: int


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
    rows = [_split_cells(record.text, delimiter) for record in head]
    header = find_header(rows, [record.line for record in head], source)
    body, sample = head[header.body :], rows[header.body :]
    if not body:
        raise DataError(f"{name} has a header but no rows of data.")

    header = _with_row_names(header, body, sample, delimiter)
    usual = mode(record.n_cells for record in body)
    names = header.names(len(header.cells) if header.cells else usual)
    decimal, notes = _find_decimal(name, sample, delimiter)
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
    """Return the records, their delimiter, and how many lines it was judged by."""
    name, lines = source.file.name, read_lines(source)
    first_lines = _first_lines(lines)
    lines, delimiter = chain(first_lines, lines), _find_delimiter(first_lines)
    if _is_spaced(first_lines, delimiter):
        lines, delimiter = _with_tabs(lines, first_lines), "\t"
    if delimiter is None:
        if not "".join(first_lines).strip():
            raise DataError(f"{name} is empty.")
        raise DataError(
            f"{name} has no commas, semicolons, tabs or spaces between columns. Save it as CSV."
        )
    return read_records(name, lines, delimiter), delimiter, len(first_lines)


def _transposed(name: str, records: Sequence[Record], delimiter: str) -> Iterator[Record]:
    """Yield a record for each column, numbered as the columns are."""
    width = mode(record.n_cells for record in reversed(lower_half(records))) if records else 0
    rows: list[Row] = []
    for record in dropwhile(lambda title: 2 * title.n_cells <= width, records):
        cells = _split_cells(record.text, delimiter)
        if not rows and len(cells) == width - 1:  # R gives the column of names no header cell
            cells.insert(0, "")
        if len(cells) >= width and not any(cells[width:]):
            rows.append(cells[:width])
        elif not record.text.startswith(COMMENT_MARKS):
            raise _ragged(name, record.line, len(cells), width)
    for number, column in enumerate(zip(*rows, strict=True), 1):
        if any(column):
            yield Record(number, join_cells(column, delimiter), len(column))


def _first_lines(lines: Iterator[str]) -> list[str]:
    """Return the lines to judge a file by: fewer if it is very wide, and empty ones aside."""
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
    """Add a header cell for the column of row names, which R's write.table gives none."""
    if header.cells is None or any(len(row) != len(header.cells) + 1 for row in sample):
        return header
    from_r = delimiter == "\t" or all(record.text.startswith('"') for record in body)
    distinct = len({row[0] for row in sample}) == len(sample)
    if not (from_r and distinct and any(row[-1] for row in sample)):
        return header
    note = "The header is one cell short, so the first column was taken as row names."
    return replace(header, cells=["", *header.cells], notes=(*header.notes, note))


def _word_columns(names: Sequence[str], sample: Sequence[Row], source: FileSettings) -> set[int]:
    """Return the columns to keep as written, since "None" and 1.10 may be classes."""

    def cells(index: int) -> set[str]:
        return {row[index] for row in sample if index < len(row)}

    def is_wordy(index: int) -> bool:
        column = (row[index] for row in sample if index < len(row))
        return not any(map(is_number, column)) and not MISSING.issuperset(cells(index))

    def is_measured(index: int) -> bool:
        """Return whether a target is numbers, which pandas reads many times faster as such."""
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
    """Return the columns, and each row's line. Most records have ``usual`` cells."""
    width = len(header.cells) if header.cells else usual
    text = _RecordStream(_even_records(name, records, delimiter, header, width, usual))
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
    """Yield records of ``width`` cells. pandas would pad a short row, and so hide a lost cell."""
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
                expected = width if record.n_cells != width else usual
                raise _ragged(name, record.line, record.n_cells, expected)
            yield record._replace(text=text + delimiter * (width - named))


def _ragged(name: str, line: int, n_cells: int, expected: int) -> DataError:
    return DataError(
        f"{name}, row {line} has {counted(n_cells, 'cells')} where {expected} are expected. "
        "Mend or remove the row, or fetch the file again if it was cut short."
    )


def _find_decimal(name: str, sample: Sequence[Row], delimiter: str) -> tuple[str | None, list[str]]:
    """Return the mark, if the first rows show one, and a note if it rests on convention alone."""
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


def _is_spaced(lines: Sequence[str], delimiter: str | None) -> bool:
    """Return whether spaces part the columns, and ``delimiter`` is a decimal comma or a stray."""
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


def _with_tabs(lines: Iterable[str], first_lines: Sequence[str]) -> Iterator[str]:
    """Yield the lines with tabs between cells. A title stays one cell; a comment is emptied."""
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


def unpacked(path: Path) -> IO[bytes]:
    return UNPACKERS.get(path.suffix.lower(), open)(path, "rb")


def read_lines(source: FileSettings) -> Iterator[str]:
    name = source.file.name
    with unpacked(source.file) as stream:
        limits.check_text(name, stream)
        stream.seek(0)
        data = stream.read()
    if data and not source.encoding and _is_binary(data[:100_000]):
        raise DataError(
            f"{name} is not text, and its name shows no other format that is read. If it has one, "
            "set dataset.format, where mne is whatever mne.io.read_raw opens."
        )
    encodings = list(source.encoding or ENCODINGS)
    # Tables are not prose, and judged as prose they are misread: ask only whether they decode.
    decoded = from_bytes(
        data, steps=1, chunk_size=1, threshold=np.inf, cp_isolation=encodings
    ).best()
    if decoded is None:
        raise DataError(
            f"{name} is not text in {' or '.join(encodings)}. Name its encoding, as in "
            "dataset.encoding=[shift_jis], or its format with dataset.format."
        )
    lines = io.TextIOWrapper(io.BytesIO(data), encoding=decoded.encoding)
    return chain([lines.readline().removeprefix("\ufeff")], lines)


def _is_binary(opening: bytes) -> bool:
    """Return whether control characters abound, and no wide encoding makes plain text of them."""
    if len(CONTROL.findall(opening)) < len(opening) / 200 and opening.count(0) < len(opening) / 2:
        return False
    texts = (opening.decode(f"utf_{form}", "replace") for form in ("16_le", "16_be", "32"))
    return not any(
        len(re.findall(r"[\t-~]", text)) > len(text) / 3 and not CONTROL.search(text.encode())
        for text in texts
    )


class _RecordStream(io.TextIOBase):
    """Records as a file for pandas to read, so that their text is never held all at once."""

    def __init__(self, records: Iterator[Record]) -> None:
        self._records = records
        self.lines: list[int] = []

    def read(self, size: int | None = -1, /) -> str:
        """Return the next whole records, about ``size`` characters of them."""
        texts, length = [], 0
        for record in self._records:
            self.lines.append(record.line)
            texts.append(record.text)
            length += len(record.text)
            if size is not None and 0 <= size <= length:
                break
        return "\n".join([*texts, ""])


def _find_delimiter(lines: Sequence[str]) -> str | None:
    """Return the delimiter that cuts most lines to one length, and then gives most numbers."""
    unquoted = QUOTED.sub("", "".join(lines)).split("\n")

    def merit(delimiter: str) -> tuple[int, int]:
        lengths = Counter(line.count(delimiter) for line in unquoted if delimiter in line)
        cells = (cell for line in unquoted for cell in line[:100].split(delimiter))
        return max(lengths.values()), sum(is_number(cell.strip()) for cell in cells)

    present = [mark for mark in DELIMITERS if any(mark in line for line in unquoted)]
    return max(present, key=merit, default=None)


def _split_cells(text: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
    return [cell_text(cell) for cell in cells]


def join_cells(cells: Iterable[str], delimiter: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerow(cells)
    return text.getvalue().removesuffix("\n")


def read_records(name: str, lines: Iterable[str], delimiter: str) -> Iterator[Record]:
    """Yield every record that is not empty. Cells are only counted, since splitting is slow."""
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        if "\0" in line:
            raise DataError(
                f"{name}, row {number} holds NUL bytes, as damaged files and binary files do. "
                + (
                    "Set dataset.encoding=[utf_16_le] if it is text in UTF-16."
                    if re.search(r"([ -~]\0){4}", line)
                    else "Fetch or save it again, or set dataset.format."
                )
            )
        if '"' in line and _quotes_matter(line, delimiter):
            yield _quoted_record(name, number, line, numbered, delimiter)
        elif line.strip(f'{delimiter}" \t\n\u00a0\x1a'):
            yield Record(number, line.removesuffix("\n"), line.count(delimiter) + 1)


def _quotes_matter(line: str, delimiter: str) -> bool:
    parts = line.split('"')
    return len(parts) % 2 == 0 or delimiter in "".join(parts[1::2])


def _quoted_record(
    name: str, number: int, line: str, following: Iterator[tuple[int, str]], delimiter: str
) -> Record:
    """Return the record that starts on ``line``, and runs on for as long as a quote is open."""
    unclosed = DataError(
        f'{name}, row {number} opens a quote (") that it does not close. '
        "Close or remove it, or fetch the file again if it was cut short."
    )
    taken = [line]

    def feed() -> Iterator[str]:
        yield line
        for _, more in following:
            taken.append(more)
            yield more
        raise unclosed

    try:
        cells = next(csv.reader(feed(), delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        raise unclosed from None
    # Two stray quotes, such as ditto marks, would swallow the whole rows between them.
    spanning = [cell for cell in cells if "\n" in cell]
    if spanning and all(part.count(delimiter) >= len(cells) - 1 > 1 for part in taken + spanning):
        raise unclosed
    return Record(number, "".join(taken).removesuffix("\n"), len(cells))

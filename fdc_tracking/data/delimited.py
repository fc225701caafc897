"""CSV and TSV, gzipped or not: a short look at the first lines, then pandas for the rest."""

import gzip
import io
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from statistics import mode

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes

from fdc_tracking.data import limits
from fdc_tracking.data.decimals import find_decimal
from fdc_tracking.data.header import HEAD_ROWS, Header, Row, extent, find_header
from fdc_tracking.data.names import name_key
from fdc_tracking.data.records import (
    Record,
    RecordStream,
    find_delimiter,
    read_records,
    split_cells,
)
from fdc_tracking.data.settings import DatasetSettings
from fdc_tracking.data.spelling import GAPS, GAPS_AMONG_NUMBERS, decimal_mark, is_number, is_word
from fdc_tracking.data.table import DataFile, Table, counted
from fdc_tracking.errors import DataError

ENCODINGS = ("utf_8", "utf_16", "cp1252")
HEAD_BYTES = 1_000_000
LEAST_HEAD_ROWS = 20
COMMENT_MARKS = ("#", "```")


def read_delimited(file: DataFile, selection: DatasetSettings) -> Table:
    name = file.path.name
    lines = _lines(file)
    first_lines = _first_lines(lines)
    delimiter = find_delimiter(first_lines)
    if delimiter is None:
        if not "".join(first_lines).strip():
            raise DataError(f"{name} is empty.")
        raise DataError(
            f"{name} has no commas, semicolons or tabs between columns. Save it as CSV."
        )
    records = read_records(name, chain(first_lines, lines), delimiter)
    head = []
    for record in records:
        head.append(record)
        if record.line >= len(first_lines):
            break
    if not head:
        raise DataError(f"{name} is empty.")
    rows = [split_cells(record.text, delimiter) for record in head]
    header = find_header(rows, [record.line for record in head], selection.label_columns)
    body, sample = head[header.body :], rows[header.body :]
    if not body:
        raise DataError(f"{name} has a header but no rows of data.")

    header = _with_row_names(header, body, sample, delimiter)
    usual = mode(record.n_cells for record in body)
    width = len(header.cells) if header.cells else usual
    text = RecordStream(_even_records(name, chain(body, records), delimiter, header, width, usual))
    names = header.names(width)
    decimal, notes = find_decimal(name, sample, delimiter)
    words = _word_columns(names, sample, selection)
    gaps = [*GAPS_AMONG_NUMBERS, *(c for c in file.missing or () if is_word(str(c)))]
    with warnings.catch_warnings():
        # A column that turns to words part of the way down is dealt with cell by cell, later.
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        frame = pd.read_csv(
            text,
            sep=delimiter,
            decimal=decimal if decimal and decimal != delimiter else ".",
            names=range(width),
            dtype=dict.fromkeys(words, object),
            keep_default_na=False,
            na_values={index: gaps for index in range(width) if index not in words},
            skipinitialspace=True,
        )
    return Table(
        name,
        names,
        [column.to_numpy() for _, column in frame.items()],
        np.array(text.lines, dtype=np.int64),
        decimal=decimal,
        unnamed=header.unnamed(width),
        notes=(*header.notes, *notes),
    )


def _lines(file: DataFile) -> Iterator[str]:
    name = file.path.name
    with gzip.open(file.path) if name.lower().endswith(".gz") else file.path.open("rb") as stream:
        limits.check_text(name, stream)
        stream.seek(0)
        data = stream.read()
    encodings = list(file.encoding or ENCODINGS)
    # Tables are not prose, and judged as prose they are misread: ask only whether they decode.
    decoded = from_bytes(
        data, steps=1, chunk_size=1, threshold=np.inf, cp_isolation=encodings
    ).best()
    if decoded is None:
        raise DataError(
            f"{name} is not text in {' or '.join(encodings)}. Name its encoding, as in "
            "dataset.encoding=[shift_jis], or save it as CSV, xlsx, Parquet, npz or mat."
        )
    lines = io.TextIOWrapper(io.BytesIO(data), encoding=decoded.encoding)
    return chain([lines.readline().removeprefix("\ufeff")], lines)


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
                    f"{name}, row {record.line} has {counted(record.n_cells, 'cell')} where "
                    f"{width if record.n_cells != width else usual} are expected. "
                    "Mend or remove the row, or fetch the file again if it was cut short."
                )
            yield record._replace(text=text + delimiter * (width - named))


def _word_columns(
    names: Sequence[str], sample: Sequence[Row], selection: DatasetSettings
) -> set[int]:
    """Columns to keep as written, since "None" may be a class and 20 digits an identifier."""
    labels = set(map(name_key, selection.label_columns))

    def is_wordy(index: int) -> bool:
        cells = [row[index] for row in sample if index < len(row)]
        if name_key(names[index]) in labels:
            return any(map(is_word, cells)) or not decimal_mark(cells)
        return not any(map(is_number, cells)) and not GAPS.issuperset(cells)

    return set(filter(is_wordy, range(len(names))))

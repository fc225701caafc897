"""From a file's bytes to lines of text, and to records of delimited fields."""

import bz2
import csv
import gzip
import io
import lzma
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from charset_normalizer import from_bytes

from fdc_tracking.data import limits
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.data.spelling import cell_text, is_number
from fdc_tracking.errors import DataError

ENCODINGS = ("utf_8", "utf_16", "cp1252")
UNPACKERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}

DELIMITERS = "\t;,"  # a tie goes to the one that is least likely to occur inside a cell
QUOTED = re.compile(r'"[^"]*"')


def unpacked(path: Path) -> IO[bytes]:
    return UNPACKERS.get(path.suffix.lower(), open)(path, "rb")


def read_lines(source: FileSettings) -> Iterator[str]:
    name = source.file.name
    with unpacked(source.file) as stream:
        limits.check_text(name, stream)
        stream.seek(0)
        data = stream.read()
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


class Record(NamedTuple):
    line: int
    text: str
    n_cells: int


class RecordStream(io.TextIOBase):
    """Records as a file for pandas to read, so that their text is never held all at once."""

    def __init__(self, records: Iterator[Record]) -> None:
        self._records = records
        self.lines: list[int] = []

    def read(self, size: int | None = -1, /) -> str:
        """The next whole records, about ``size`` characters of them."""
        texts, length = [], 0
        for record in self._records:
            self.lines.append(record.line)
            texts.append(record.text)
            length += len(record.text)
            if size is not None and 0 <= size <= length:
                break
        return "\n".join([*texts, ""])


def find_delimiter(lines: Sequence[str]) -> str | None:
    """The delimiter that cuts the most lines to one length, and then gives the most numbers."""
    unquoted = QUOTED.sub("", "".join(lines)).split("\n")

    def merit(delimiter: str) -> tuple[int, int]:
        lengths = Counter(line.count(delimiter) for line in unquoted if delimiter in line)
        cells = (cell for line in unquoted for cell in line[:100].split(delimiter))
        return max(lengths.values()), sum(is_number(cell.strip()) for cell in cells)

    present = [mark for mark in DELIMITERS if any(mark in line for line in unquoted)]
    return max(present, key=merit, default=None)


def split_cells(text: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
    return [cell_text(cell) for cell in cells]


def join_cells(cells: Iterable[str], delimiter: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerow(cells)
    return text.getvalue().removesuffix("\n")


def read_records(name: str, lines: Iterable[str], delimiter: str) -> Iterator[Record]:
    """Every record that is not empty. Cells are only counted here, since splitting is slow."""
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        if "\0" in line:
            raise DataError(
                f"{name}, row {number} holds NUL bytes, as damaged files and binary files do. "
                "Save it again as CSV, or set dataset.encoding=[utf_16_le] if that is what it is."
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
    """The record that starts on ``line``, and runs on for as long as a quote is open."""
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

"""How large a table may be. Each reader asks before it unpacks anything into memory."""

import zipfile
from pathlib import Path
from typing import IO

import numpy as np

from fdc_tracking.errors import DataError

MOST_BYTES = 2_000_000_000
MOST_CELLS = MOST_BYTES // 8  # as float64
MOST_SPARSE_COLUMNS = 1_000_000  # one large index in a small file would make as many
BLOCK_BYTES = 1 << 16
WAY_OUT = "Save only the rows and columns that you need."
FEWER_BINS = "Set a longer dataset.bin or a shorter window, or keep fewer units with dataset.where."


def check_bytes(name: str, size: int) -> None:
    if size > MOST_BYTES:
        raise DataError(f"{name} is past the limit of {MOST_BYTES / 1e9:g} GB unpacked. {WAY_OUT}")


def check_cells(name: str, count: int, way_out: str = WAY_OUT) -> None:
    if count > MOST_CELLS:
        raise DataError(f"{name} is past the limit of {MOST_CELLS:,} cells. {way_out}")


def check_columns(name: str, count: int) -> None:
    if count > MOST_SPARSE_COLUMNS:
        raise DataError(f"{name} is past the limit of {MOST_SPARSE_COLUMNS:,} columns. {WAY_OUT}")


def check_text(name: str, stream: IO[bytes]) -> None:
    """Measure delimited text without keeping it: gzip's own record of its size wraps at 4 GiB."""
    size, delimiters, line_ends = 0, np.zeros(4, dtype=np.int64), np.zeros(2, dtype=np.int64)
    while block := stream.read(BLOCK_BYTES):
        size += len(block)
        check_bytes(name, size)
        characters = np.frombuffer(block, dtype=np.uint8)
        delimiters[:3] += [np.count_nonzero(characters == mark) for mark in b",;\t"]
        if b" " in block:
            spaces = characters == ord(" ")
            delimiters[3] += np.count_nonzero(spaces[1:] > spaces[:-1])
        line_ends += [np.count_nonzero(characters == mark) for mark in b"\r\n"]
        check_cells(name, delimiters.max() + line_ends.max())


def check_zip(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        check_bytes(path.name, sum(member.file_size for member in archive.infolist()))

"""How large a table may be. Each reader asks before it unpacks anything into memory."""

import zipfile
from io import BufferedIOBase
from pathlib import Path

from fdc_tracking.errors import DataError

MOST_BYTES = 2_000_000_000
MOST_CELLS = MOST_BYTES // 8  # as float64
BLOCK_BYTES = 1 << 20
WAY_OUT = "Save only the rows and columns that you need."


def check_bytes(name: str, size: int) -> None:
    if size > MOST_BYTES:
        raise DataError(f"{name} is past the limit of {MOST_BYTES / 1e9:g} GB unpacked. {WAY_OUT}")


def check_cells(name: str, count: int) -> None:
    if count > MOST_CELLS:
        raise DataError(
            f"{name} has {count:,} cells, past the limit of {MOST_CELLS:,} in a table. {WAY_OUT}"
        )


def check_stream(name: str, stream: BufferedIOBase) -> None:
    """Measure a stream without keeping it: gzip's own record of its size wraps at 4 GiB."""
    size = 0
    while block := stream.read(BLOCK_BYTES):
        size += len(block)
        check_bytes(name, size)


def check_zip(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        check_bytes(path.name, sum(member.file_size for member in archive.infolist()))

"""How large a table may be. Each reader asks before it unpacks anything into memory."""

import math
import sys
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

import numpy as np
import psutil

from fdc_tracking.data.settings import FileSettings
from fdc_tracking.errors import DataError

MOST_BYTES = 2_000_000_000
BYTES_PER_CELL = 32  # a float64, and the copies that loading and fitting make of it
MOST_SPARSE_COLUMNS = 1_000_000  # one large index in a small file would make as many
BLOCK_BYTES = 1 << 16
WAY_OUT = "Save only the rows and columns that you need."
CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
ROUND_BINS = [float(f"{digits}e{power}") for power in range(-9, 9) for digits in (1, 2, 2.5, 4, 5)]
ADVISED_SHARE = 0.95  # of the limit, which under ulimit -v differs a little from run to run


def memory_limit(*, with_held: bool = False) -> int:
    """Return the least of the machine's memory, the container's, and what ``ulimit -v`` leaves.

    ``with_held`` counts what the process holds as left, so that it does not fall as data loads.
    """
    limits = [psutil.virtual_memory().total]
    for path in CGROUP_LIMITS:
        with suppress(OSError, ValueError):  # there is no such file, or it says "max"
            limits.append(int(Path(path).read_text(encoding="ascii")))
    if sys.platform == "linux":
        process = psutil.Process()
        if (address_space := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            used = process.memory_info()
            limits.append(address_space - used.vms + (used.rss if with_held else 0))
    return int(min(limits))


def most_cells() -> int:
    return memory_limit(with_held=True) // BYTES_PER_CELL


def check_bytes(name: str, size: int) -> None:
    if size > MOST_BYTES:
        raise DataError(f"{name} is past the limit of {MOST_BYTES / 1e9:g} GB unpacked. {WAY_OUT}")


def check_cells(name: str, count: int, way_out: str = WAY_OUT) -> None:
    if count > (most := most_cells()):
        raise DataError(
            f"{name} is past the limit of {most:,} cells, which "
            f"{most * BYTES_PER_CELL / 1e9:,.1f} GB of memory allows. {way_out}"
        )


def check_bins(
    name: str,
    source: FileSettings,
    shape: tuple[int, int, int],
    width: float,
    *,
    lagged: int = 0,
    padding: int = 0,
) -> None:
    """Refuse stretches × bins × columns that would not fit, and name a bin and lags that would.

    The bins are ``width`` long, or 0 if no setting changes them. Each stretch has ``padding`` more
    as history, and ``lagged`` of the columns get the lags.
    """
    (stretches, bins, columns), lags = shape, source.each_lag

    def cells(bins: int, n_lags: int) -> int:
        return stretches * (bins + padding) * max(columns, lagged * (n_lags + 1))

    if (count := cells(bins, len(lags))) <= (most := most_cells()):
        return
    room, span = int(ADVISED_SHARE * most), bins * width
    ways = [
        f"dataset.bin={longer:g}"
        for longer in ROUND_BINS
        if width < longer <= span and cells(math.ceil(span / longer), len(lags)) <= room
    ][:1]
    if lags and cells(bins, 0) <= room:
        fewer = room // (stretches * (bins + padding) * lagged) - 1
        ways.append(
            lag_setting(fewer if isinstance(lags, range) else sorted(sorted(lags, key=abs)[:fewer]))
        )
    fewer_columns = (
        "keep fewer units with dataset.where" if width else "name fewer dataset.features"
    )
    way_out = (
        f"Set {' or '.join(ways)}, or {fewer_columns}."
        if ways
        else f"{fewer_columns.capitalize()}."
    )
    setting = f" with {lag_setting(source.lags)}" if lags else ""
    check_cells(f"{name}{setting} has {count:,} cells, and", count, way_out)


def lag_setting(lags: int | Sequence[int]) -> str:
    """Return the setting as it is typed."""
    return f"dataset.lags={lags if isinstance(lags, int) else list(lags)}".replace(" ", "")


def check_columns(name: str, count: int) -> None:
    if count > MOST_SPARSE_COLUMNS:
        raise DataError(f"{name} is past the limit of {MOST_SPARSE_COLUMNS:,} columns. {WAY_OUT}")


def check_text(name: str, stream: IO[bytes]) -> None:
    """Measure delimited text without keeping it: gzip's own record of its size wraps at 4 GiB."""
    size, delimiters, line_ends = 0, np.zeros(4, dtype=np.int64), np.zeros(2, dtype=np.int64)
    most = most_cells()
    while block := stream.read(BLOCK_BYTES):
        size += len(block)
        check_bytes(name, size)
        characters = np.frombuffer(block, dtype=np.uint8)
        delimiters[:3] += [np.count_nonzero(characters == mark) for mark in b",;\t"]
        if b" " in block:
            spaces = characters == ord(" ")
            delimiters[3] += np.count_nonzero(spaces[1:] > spaces[:-1])
        line_ends += [np.count_nonzero(characters == mark) for mark in b"\r\n"]
        if (cells := delimiters.max() + line_ends.max()) > most:
            check_cells(name, cells)


def check_zip(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        check_bytes(path.name, sum(member.file_size for member in archive.infolist()))

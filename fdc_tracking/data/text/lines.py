"""From a file's bytes, packed or not, to lines of text."""

import bz2
import gzip
import io
import lzma
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np
from charset_normalizer import from_bytes

from fdc_tracking.data import limits
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.errors import DataError

ENCODINGS = ("utf_8", "utf_16", "cp1252")
UNPACKERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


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

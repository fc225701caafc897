"""MATLAB's mat files, v7.3 too. A field of a struct is the variable ``struct.field``."""

import math
import warnings
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import h5py
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.io.matlab import matfile_version

from fdc_tracking.data import limits
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.data.table import Table, as_cells
from fdc_tracking.data.tables.arrays import Unreadable, Variables, table_of_arrays

HEADER_BYTES = 128
COMPRESSED = 15  # the type of a data element that holds a zlib stream
NOT_AN_ARRAY = Unreadable("is an object, or cells of unequal size. Save it as one matrix.")


def read(source: FileSettings) -> Table:
    name = source.file.name
    _check_unpacked_size(source.file)
    with warnings.catch_warnings():
        # mat-io warns as it is imported, and of time zones and objects that may not be needed.
        warnings.simplefilter("ignore")
        import matio

        shapes = [shape for shape, _ in matio.whosmat(source.file).values()]
        limits.check_cells(name, sum(map(math.prod, shapes)))
        contents = matio.load_from_mat(source.file, spmatrix=False)
    stored = {k: v for key, value in contents.items() for k, v in _flattened(key, value)}
    frames = {key: _columns(v) for key, v in stored.items() if isinstance(v, pd.DataFrame)}
    # A table's column goes by its own name, unless something else in the file has it too.
    uses = Counter([*stored, *(column for columns in frames.values() for column in columns)])
    variables: Variables = {}
    tables: dict[str, list[str]] = {}
    for key, value in stored.items():
        if key in frames:
            tables[key] = [title if uses[title] == 1 else f"{key}.{title}" for title in frames[key]]
            arrays = (_as_array(name, cells) for cells in frames[key].values())
            variables |= zip(tables[key], arrays, strict=True)
        elif not key.startswith("__"):
            variables[key] = _as_array(name, value)
    return table_of_arrays(source, variables, first=1, tables=tables)


def _flattened(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Yield a struct's fields. Those of an array of structs, one per trial, are cells."""
    if isinstance(value, np.ndarray) and value.dtype.names:
        for field in value.dtype.names:
            cells = value[field]
            yield from _flattened(f"{key}.{field}", cells.flat[0] if cells.size == 1 else cells)
    else:
        yield key, value


def _columns(frame: pd.DataFrame) -> dict[str, NDArray[Any]]:
    """Return a table's columns, with its row names or a timetable's times."""
    columns = {str(title): column.to_numpy() for title, column in frame.items()}
    if isinstance(frame.index, pd.RangeIndex):
        return columns
    return {str(frame.index.name or "Row"): frame.index.to_numpy()} | columns


def _as_array(name: str, value: Any) -> NDArray[Any] | Unreadable:
    if sparse.issparse(value):
        limits.check_cells(name, math.prod(value.shape))
        return value.toarray()
    if isinstance(value, pd.Categorical):
        levels = np.array([*value.categories, None], dtype=object)  # an undefined one's code is -1
        return levels[value.codes].squeeze()
    if not isinstance(value, np.ndarray):
        return NOT_AN_ARRAY
    value = np.asarray(value).squeeze()
    return _stacked_cells(name, value) if value.dtype == object else value


def _stacked_cells(name: str, cells: NDArray[Any]) -> NDArray[Any] | Unreadable:
    """Return a cell array as one array, if each cell holds one value or all hold the same shape."""
    parts = []
    for cell in cells.flat:
        part = _as_array(name, np.array(cell) if isinstance(cell, str | float) else cell)
        if isinstance(part, Unreadable) or part.dtype.names:
            return NOT_AN_ARRAY
        parts.append(as_cells(part) if part.size else np.array(np.nan))  # [] and '' are missing
    if len({part.shape for part in parts}) != 1:
        return NOT_AN_ARRAY
    return np.stack(parts).reshape(*cells.shape, *parts[0].shape)


def _check_unpacked_size(path: Path) -> None:
    """Refuse too large a file. Structs, cells and tables do not tell their size."""
    if h5py.is_hdf5(path):
        nodes: list[Any] = []
        with h5py.File(path, "r") as file:
            file.visititems(lambda _, node: nodes.append(node))
            arrays = [node for node in nodes if isinstance(node, h5py.Dataset)]
            limits.check_cells(path.name, sum(array.size or 0 for array in arrays))
            limits.check_bytes(path.name, sum(array.nbytes for array in arrays))
        return
    with path.open("rb") as stream:
        size = 0
        for block in _unpacked_blocks(stream) if matfile_version(stream)[0] == 1 else ():
            size += len(block)
            limits.check_bytes(path.name, size)


def _unpacked_blocks(stream: IO[bytes]) -> Iterator[bytes]:
    """Yield the compressed variables of a v5 to v7 file, a little at a time."""
    stream.seek(0)
    order: Any = "little" if stream.read(HEADER_BYTES).endswith(b"IM") else "big"
    while tag := stream.read(8):
        kind, left = int.from_bytes(tag[:4], order), int.from_bytes(tag[4:], order)
        unpacker = zlib.decompressobj()
        while kind == COMPRESSED and (packed := stream.read(min(left, 4096))):
            left -= len(packed)
            yield unpacker.decompress(packed)
        stream.seek(left, 1)

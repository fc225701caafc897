"""MATLAB's mat files, v7.3 too. A field of a struct is the variable ``struct.field``."""

import math
import warnings
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import h5py
import numpy as np
from pymatreader import read_mat, whosmat
from scipy import sparse
from scipy.io.matlab import matfile_version

from fdc_tracking.data import limits
from fdc_tracking.data.arrays import Unreadable, Variables
from fdc_tracking.data.table import DataFile

HEADER_BYTES = 128
COMPRESSED = 15  # the type of a data element that holds a zlib stream
NOT_AN_ARRAY = Unreadable(
    "is not a plain array. Save a string or categorical with cellstr, a table with table2array, "
    "and cells of unequal size as one matrix."
)


def read_matlab(file: DataFile) -> Variables:
    _check_size(file.path)
    with warnings.catch_warnings():
        # pymatreader warns of each object that it cannot read; we say so only if it is needed.
        warnings.simplefilter("ignore")
        contents = read_mat(file.path)
    variables = dict(_flattened(file.path.name, contents, ""))
    return variables | dict.fromkeys(_hdf5_objects(file.path), NOT_AN_ARRAY)


def _flattened(name: str, struct: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in struct.items():
        if key.startswith(("__", "#")):
            continue
        if isinstance(value, dict):
            yield from _flattened(name, value, f"{prefix}{key}.")
        elif sparse.issparse(value):
            limits.check_cells(name, math.prod(value.shape))
            yield prefix + key, value.toarray()
        else:
            yield prefix + key, _as_array(value)


def _as_array(value: Any) -> Any:
    if isinstance(value, list):
        # An empty cell, [] or '', is a gap.
        value = [np.nan if getattr(cell, "size", 1) == 0 else cell for cell in value]
    try:
        array = np.asarray(value)
    except ValueError:
        return NOT_AN_ARRAY
    return NOT_AN_ARRAY if array.dtype.hasobject else array


def _hdf5_objects(path: Path) -> list[str]:
    """In v7.3 an object, such as a categorical, is stored as six numbers that point elsewhere."""
    found = []

    def visit(key: str, node: h5py.HLObject) -> None:
        if "MATLAB_object_decode" in node.attrs and not key.startswith("#"):
            found.append(key.replace("/", "."))

    if h5py.is_hdf5(path):
        with h5py.File(path, "r") as file:
            file.visititems(visit)
    return found


def _check_size(path: Path) -> None:
    limits.check_cells(path.name, sum(math.prod(shape) for _, shape, _ in whosmat(path)))
    # Structs and cells do not tell the size of what is inside them.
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
    """The compressed variables of a v5 to v7 file, a little at a time."""
    stream.seek(0)
    order: Any = "little" if stream.read(HEADER_BYTES).endswith(b"IM") else "big"
    while tag := stream.read(8):
        kind, left = int.from_bytes(tag[:4], order), int.from_bytes(tag[4:], order)
        unpacker = zlib.decompressobj()
        while kind == COMPRESSED and (packed := stream.read(min(left, 4096))):
            left -= len(packed)
            yield unpacker.decompress(packed)
        stream.seek(left, 1)

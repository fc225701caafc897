"""NumPy's npz archives. Nothing is ever unpickled."""

import math
import zipfile
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from fdc_tracking.data import limits
from fdc_tracking.data.formats.arrays import Unreadable, Variables, table_of_arrays
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.data.table import Table

PICKLED = Unreadable(
    "holds pickled objects, which could run code and are never loaded. "
    "Save it with .astype(str) or .astype(float)."
)


def read(source: FileSettings) -> Table:
    limits.check_zip(source.file)
    variables: Variables = {}
    with zipfile.ZipFile(source.file) as archive:
        layouts = {}
        for member in archive.namelist():
            if member.endswith(".npy"):
                with archive.open(member) as stream:
                    layouts[member] = _layout(stream)
        limits.check_cells(source.file.name, sum(size for size, _ in layouts.values()))
        for member, (_, dtype) in layouts.items():
            with archive.open(member) as stream:
                array = PICKLED if dtype.hasobject else npy.read_array(stream, allow_pickle=False)
            variables[member.removesuffix(".npy")] = array
    return table_of_arrays(source, variables, first=0)


def _layout(stream: IO[bytes]) -> tuple[int, np.dtype[Any]]:
    """An array's number of cells and its type, from its header alone."""
    short = npy.read_magic(stream) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if short else npy.read_array_header_2_0)(stream)
    return math.prod(shape), dtype

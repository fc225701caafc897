"""The columns of NWB's tables, as cells."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pynwb.core import VectorIndex

from fdc_tracking.data import limits
from fdc_tracking.data.formats.recorded import Sheet
from fdc_tracking.data.text.spelling import cell_text
from fdc_tracking.errors import DataError

NOT_DESCRIPTIONS = ("spike_times", "obs_intervals", "waveform", "timeseries")

Readers = dict[str, Callable[[], NDArray[Any]]]


def sheet_of(table: Any) -> Sheet:
    return Sheet(table.name, len(table), _readers(table))


def sheet_of_units(units: Any) -> Sheet:
    """With the columns of each unit's electrodes, or the location of their group."""
    readers = _readers(units)
    if "electrodes" in units.colnames:
        for name in _region(units).table.colnames:
            key = f"electrodes.{name}" if name in readers else name
            readers[key] = partial(_of_electrodes, units, name)
    if "electrode_group" in units.colnames:
        key = "electrode_group.location" if "location" in readers else "location"
        readers[key] = lambda: as_text([group.location for group in units["electrode_group"][:]])
    return Sheet("units", len(units), readers)


def as_text(values: Any) -> NDArray[np.object_]:
    """Bytes are decoded, and a part of the file stands for its name."""
    return np.array([cell_text(getattr(value, "name", value)) for value in values], dtype=object)


def _readers(table: Any) -> Readers:
    names = (name for name in table.colnames if not name.startswith(NOT_DESCRIPTIONS))
    return {name: partial(_cells, table, name) for name in names} | {"id": lambda: table.id[:]}


def _cells(table: Any, name: str) -> NDArray[Any]:
    column = table[name]
    if not isinstance(column, VectorIndex):
        return _plain(column)
    values, ends = _plain(column.target), column.data[:].astype(np.intp)
    sizes = np.diff(ends, prepend=0)
    if values.dtype != object and (sizes.max() > 1 or values.ndim > 1):
        if values.ndim > 1 or np.ptp(sizes):
            raise DataError(
                f"{name!r} in {table.name!r} holds a list of numbers for each row. Name a column "
                "with one value to a row."
            )
        return values.reshape(len(ends), -1)
    return _gathered(values, ends)


def _plain(column: Any) -> NDArray[Any]:
    limits.check_cells(repr(column.name), int(np.prod(column.data.shape)))
    is_coded = hasattr(column, "elements")
    values = np.asarray(column[:] if is_coded else column.data[:])
    return values if values.dtype.kind in "biuf" else as_text(values.ravel()).reshape(values.shape)


def _gathered(values: NDArray[Any], ends: NDArray[np.intp]) -> NDArray[np.object_]:
    """A row's distinct values, joined with +. A row without any is a gap."""
    rows = np.split(values, ends[:-1])
    return as_text("+".join(sorted(set(map(cell_text, row)))) for row in rows)


def _region(units: Any) -> Any:
    column = units["electrodes"]
    return column.target if isinstance(column, VectorIndex) else column


def _of_electrodes(units: Any, name: str) -> NDArray[Any]:
    column, region = units["electrodes"], _region(units)
    values = _cells(region.table, name)[region.data[:]]
    return values if column is region else _gathered(values, column.data[:].astype(np.intp))

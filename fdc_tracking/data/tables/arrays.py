"""NumPy's npz files, and the table that a file's named arrays make. Nothing is unpickled."""

import math
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from fdc_tracking.data import limits
from fdc_tracking.data.names import matches
from fdc_tracking.data.settings import AXES, FileSettings
from fdc_tracking.data.table import Table, as_cells
from fdc_tracking.errors import DataError, did_you_mean
from fdc_tracking.wording import quoted


@dataclass(frozen=True)
class Unreadable:
    """A variable that is refused only if it is asked for. ``reason`` follows its name."""

    reason: str


PICKLED = Unreadable(
    "holds pickled objects, which could run code and are never loaded. "
    "Save it with .astype(str) or .astype(float)."
)

Variables: TypeAlias = dict[str, NDArray[Any] | Unreadable]
Arrays: TypeAlias = dict[str, NDArray[Any]]
Aliases: TypeAlias = Mapping[str, Sequence[str]]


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
    """Return an array's number of cells and its type, from its header alone."""
    short = npy.read_magic(stream) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if short else npy.read_array_header_2_0)(stream)
    return math.prod(shape), dtype


def table_of_arrays(
    source: FileSettings, variables: Variables, first: int, tables: Aliases | None = None
) -> Table:
    """Return the variables as a table. ``first`` is the index that their language counts from.

    ``tables`` gives the variables that are the columns of each table in the file.
    """
    name, tables = source.file.name, tables or {}
    aliases: dict[str, Sequence[str]] = {f"{t}.{key}": [key] for t in tables for key in tables[t]}
    aliases.update(tables)
    variables = _checked(variables)
    labels = _named(name, variables, aliases, source.label_columns)
    features = _named(name, variables, aliases, source.features or ())
    arrays = {key: array for key, array in variables.items() if not isinstance(array, Unreadable)}
    if not arrays:
        raise DataError(f"{name} holds no arrays of numbers.")
    # A label may also be one column of a matrix, which then holds the features too.
    own_names = [*variables, *aliases]
    whole = _named(
        name, variables, aliases, [p for p in source.label_columns if matches(p, own_names)]
    )
    n_rows = _count_rows(source, arrays, whole, labels or features)
    notes = []
    if source.features is None:
        beside = next((keys for keys in tables.values() if {*keys} & {*labels}), None)
        features = _default_features(source, arrays, whole, n_rows, beside)
        if others := [key for key in variables if key not in {*labels, *features}]:
            notes.append(f"Took {quoted(features)} as the features; left out {quoted(others)}.")

    used = {key: array for key, array in arrays.items() if key in {*labels, *features}}
    limits.check_cells(name, sum(array.size for array in used.values()))
    stated = {key: _stated_axes(source, array) for key, array in used.items() if key not in whole}
    if (source.axes or source.transpose) and not any(stated.values()):
        setting, ndim = ("axes", len(source.axes)) if source.axes else ("transpose", 2)
        raise DataError(
            f"{name}: dataset.{setting} is for an array with {ndim} axes, and none of "
            f"{quoted(used)} is one. Change or remove it."
        )
    names: list[str] = []
    units: list[str] = []
    times: list[float] = []
    columns: list[NDArray[Any]] = []
    positions: dict[str, range] = dict.fromkeys(variables, range(0))
    for key, array in used.items():
        array, taken = _trials_first(name, key, array, n_rows, stated.get(key))
        notes += taken
        for index in np.ndindex(array.shape[1:]):
            units.append(f"{key}_{index[0] + first}" if index else key)
            names.append(units[-1] + "".join(f"_t{step + first}" for step in index[1:]))
            times.append(index[1] + first if len(index) > 1 else np.nan)
        positions[key] = range(len(columns), len(names))
        columns.extend(array.reshape(n_rows, -1).T)
    return Table(
        name,
        names,
        columns,
        np.arange(n_rows) + first,
        variables=positions,
        aliases={
            alias: [column for key in keys for column in positions.get(key, ())]
            for alias, keys in aliases.items()
        },
        units=units if units != names else None,
        times=times,
        notes=tuple(notes),
    )


def _checked(variables: Variables) -> Variables:
    """Return vectors as vectors, records as their fields, and what is unreadable as such."""
    checked: Variables = {}
    for key, array in variables.items():
        if isinstance(array, Unreadable):
            checked[key] = array
        elif array.dtype.names:
            checked |= _checked({f"{key}.{field}": array[field] for field in array.dtype.names})
        elif array.dtype.kind == "c":
            checked[key] = Unreadable("holds complex numbers. Save their size or their parts.")
        elif array.size <= 1 or array.ndim > 3:
            checked[key] = Unreadable(
                f"is {_shape_of(array)}. Save it as trials × features, or trials × units × bins."
            )
        else:
            checked[key] = as_cells(array.ravel() if array.size == max(array.shape) else array)
    return checked


def _named(name: str, variables: Variables, aliases: Aliases, patterns: Sequence[str]) -> list[str]:
    """Return the variables that the patterns name, or of which they name a column, as X_3 does."""
    keys, others, found = list(variables), list(aliases), []
    for pattern in patterns:
        hits = [keys[index] for index in matches(pattern, keys)]
        hits = hits or [
            k for i in matches(pattern, others) for k in aliases[others[i]] if k in keys
        ]
        hits = hits or sorted((k for k in keys if pattern.startswith(f"{k}_")), key=len)[-1:]
        if not hits:
            raise DataError(f"{name} has no variable {pattern!r}. {did_you_mean(pattern, keys)}")
        readable = [key for key in hits if not isinstance(variables[key], Unreadable)]
        if not readable and isinstance(fault := variables[hits[0]], Unreadable):
            raise DataError(f"{name}: {hits[0]!r} {fault.reason}")
        found += readable
    return found


def _count_rows(source: FileSettings, arrays: Arrays, whole: list[str], named: list[str]) -> int:
    if whole:
        return max(arrays[whole[0]].shape)
    largest = max((arrays[key] for key in named or arrays), key=np.size)
    axes = _stated_axes(source, largest)
    return largest.shape[axes.index("trials") if axes else 0]


def _default_features(
    source: FileSettings,
    arrays: Arrays,
    labels: list[str],
    n_rows: int,
    beside: Sequence[str] | None,
) -> list[str]:
    """Return the one matrix with a row per trial. A second could be the target, recoded.

    Failing that, the vectors: those ``beside`` the target, if it is in a table.
    """
    keys = list(arrays)
    taken = {*labels, *(keys[i] for pattern in source.exclude for i in matches(pattern, keys))}
    free = {k: a for k, a in arrays.items() if k not in taken and a.dtype.kind in "biuf"}
    matrices = [key for key, array in free.items() if array.ndim > 1]
    fitting = [key for key in matrices if n_rows in free[key].shape]
    if len(fitting) > 1:
        raise DataError(
            f"{source.file.name} has several arrays that could be the features: "
            f"{quoted(fitting)}. Choose with dataset.features=[{fitting[0]}]."
        )
    if not fitting and beside and free.keys() & beside:
        return [key for key in beside if key in arrays and key not in labels]
    vectors = [key for key, array in free.items() if array.shape == (n_rows,)]
    # A matrix that does not fit is a mistake to report, unless vectors are all there is.
    largest = max(matrices, key=lambda key: free[key].size, default=None)
    if not fitting and largest and free[largest].size > n_rows * len(vectors):
        return [largest]
    return fitting or vectors


def _stated_axes(source: FileSettings, array: NDArray[Any]) -> Sequence[str] | None:
    """Return the order that the settings give for an array like this one."""
    if source.axes is not None and len(source.axes) == array.ndim:
        return source.axes
    return ("units", "trials") if source.transpose and array.ndim == 2 else None


def _trials_first(
    name: str, key: str, array: NDArray[Any], n_rows: int, stated: Sequence[str] | None
) -> tuple[NDArray[Any], list[str]]:
    """Return the array as trials × units × bins, and a note on the order that it was taken in."""
    axes = stated or _fitting_axes(name, key, array, n_rows)
    turned = array.transpose([axes.index(axis) for axis in AXES[: array.ndim]])
    if len(turned) != n_rows:
        way_out = f"Check dataset.{'axes and dataset.transpose' if stated else 'features'}."
        raise DataError(
            f"{name}: {key!r} is {_shape_of(array)}, but there are {n_rows:,} trials. {way_out}"
        )
    took = f"Took {key!r}, which is {_shape_of(array)}, as {' × '.join(axes)}."
    if array.ndim == 3:
        return turned, [took if stated else f"{took} Set dataset.axes for another order."]
    if array.ndim == 2 and axes[0] != "trials":
        return turned, [f"Transposed {key!r}, which has its {n_rows:,} trials as columns."]
    if array.shape == (n_rows, n_rows) and not stated:
        return turned, [f"{took} Set dataset.transpose=true if its columns are the trials."]
    return turned, []


def _fitting_axes(name: str, key: str, array: NDArray[Any], n_rows: int) -> list[str]:
    fitting = [axis for axis, length in enumerate(array.shape) if length == n_rows]
    if len(fitting) > 1 and array.ndim == 3:
        raise DataError(
            f"{name}: {key!r} is {_shape_of(array)}, so more than one axis could hold the "
            f"{n_rows:,} trials. Give their order, as in dataset.axes=[trials,units,bins]."
        )
    axes = list(AXES[1 : array.ndim])
    axes.insert(min(fitting, default=0), "trials")
    return axes


def _shape_of(array: NDArray[Any]) -> str:
    return " × ".join(map(str, array.shape)) or "a single value"

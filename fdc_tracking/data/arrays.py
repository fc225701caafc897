"""From the named arrays of an npz or mat file to one table."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fdc_tracking.data import limits
from fdc_tracking.data.names import matches
from fdc_tracking.data.settings import DatasetSettings
from fdc_tracking.data.table import Table, listed
from fdc_tracking.errors import DataError, did_you_mean


@dataclass(frozen=True)
class Unreadable:
    """A variable that is refused only if it is asked for. ``reason`` follows its name."""

    reason: str


Variables: TypeAlias = dict[str, NDArray[Any] | Unreadable]
Arrays: TypeAlias = dict[str, NDArray[Any]]


def table_of_arrays(
    name: str, variables: Variables, selection: DatasetSettings, first: int
) -> Table:
    """``first`` is the index that the file's own language counts from."""
    variables = _checked(variables)
    labels = _named(name, variables, selection.label_columns)
    features = _named(name, variables, selection.features or ())
    arrays = {key: array for key, array in variables.items() if not isinstance(array, Unreadable)}
    if not arrays:
        raise DataError(f"{name} holds no arrays of numbers.")
    n_rows = _count_rows(arrays, labels, features, selection)
    notes = []
    if selection.features is None:
        features = _default_features(name, arrays, selection, n_rows)
        if others := [key for key in variables if key not in {*labels, *features}]:
            notes.append(f"Took {listed(features)} as the features; left out {listed(others)}.")

    names: list[str] = []
    units: list[str] = []
    columns: list[NDArray[Any]] = []
    positions: dict[str, range] = dict.fromkeys(variables, range(0))
    used = {key: array for key, array in arrays.items() if key in {*labels, *features}}
    limits.check_cells(name, sum(array.size for array in used.values()))
    for key, array in used.items():
        if len(array) != n_rows and array.shape[1:] == (n_rows,):
            notes.append(f"Transposed {key!r}, which has its {n_rows:,} trials as columns.")
            array = array.T
        if len(array) != n_rows:
            raise DataError(
                f"{name}: {key!r} is {_shape(array)}, but there are {n_rows:,} trials. "
                "Save it as trials × features, or trials × units × bins."
            )
        for index in np.ndindex(array.shape[1:]):
            units.append(f"{key}_{index[0] + first}" if index else key)
            names.append(units[-1] + "".join(f"_t{step + first}" for step in index[1:]))
        cells = array.reshape(n_rows, -1)
        positions[key] = range(len(columns), len(names))
        columns.extend(
            cells.T if cells.dtype.kind in "biuf" else cells.astype(str).astype(object).T
        )
    return Table(
        name,
        names,
        columns,
        np.arange(n_rows) + first,
        variables=positions,
        units=units if units != names else None,
        notes=tuple(notes),
    )


def _checked(variables: Variables) -> Variables:
    """Vectors as vectors, a record array as its fields, and the rest with the reason why not."""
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
                f"is {_shape(array)}. Save it as trials × features, or trials × units × bins."
            )
        else:
            array = (
                np.char.decode(array, errors="backslashreplace")
                if array.dtype.kind == "S"
                else array
            )
            checked[key] = array.ravel() if array.size == max(array.shape) else array
    return checked


def _named(name: str, variables: Variables, patterns: tuple[str, ...]) -> list[str]:
    """The variables that the patterns name, or of which they name a column, as X_3 does."""
    keys, found = list(variables), []
    for pattern in patterns:
        hits = [keys[index] for index in matches(pattern, keys)]
        hits = hits or sorted((k for k in keys if pattern.startswith(f"{k}_")), key=len)[-1:]
        if not hits:
            raise DataError(f"{name} has no variable {pattern!r}. {did_you_mean(pattern, keys)}")
        readable = [key for key in hits if not isinstance(variables[key], Unreadable)]
        if not readable and isinstance(fault := variables[hits[0]], Unreadable):
            raise DataError(f"{name}: {hits[0]!r} {fault.reason}")
        found += readable
    return found


def _count_rows(
    arrays: Arrays, labels: list[str], features: list[str], selection: DatasetSettings
) -> int:
    if labels and matches(selection.label_columns[0], labels):
        return max(arrays[labels[0]].shape)
    return len(max((arrays[key] for key in labels or features or arrays), key=np.size))


def _default_features(
    name: str, arrays: Arrays, selection: DatasetSettings, n_rows: int
) -> list[str]:
    """The one matrix with a row per trial. Others beside it could be the target in another form."""
    keys = list(arrays)
    patterns = (*selection.label_columns, *selection.exclude)
    taken = {keys[index] for pattern in patterns for index in matches(pattern, keys)}
    free = {k: a for k, a in arrays.items() if k not in taken and a.dtype.kind in "biuf"}
    matrices = [key for key, array in free.items() if array.ndim > 1]
    fitting = [key for key in matrices if n_rows in free[key].shape]
    if len(fitting) > 1:
        raise DataError(
            f"{name} has several arrays that could be the features: {listed(fitting)}. "
            f"Choose with dataset.features=[{fitting[0]}]."
        )
    vectors = [key for key, array in free.items() if array.shape == (n_rows,)]
    # A matrix that does not fit is a mistake to report, unless vectors are all there is.
    largest = max(matrices, key=lambda key: free[key].size, default=None)
    if not fitting and largest and free[largest].size > n_rows * len(vectors):
        return [largest]
    return fitting or vectors


def _shape(array: NDArray[Any]) -> str:
    return " × ".join(map(str, array.shape)) or "a single value"

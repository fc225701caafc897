"""From the named arrays of an npz or mat file to one table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fdc_tracking.data import limits
from fdc_tracking.data.columns.names import matches
from fdc_tracking.data.formats.axes import shape_of, stated_axes, trials_first
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.data.table import Table, as_cells, listed
from fdc_tracking.errors import DataError, did_you_mean


@dataclass(frozen=True)
class Unreadable:
    """A variable that is refused only if it is asked for. ``reason`` follows its name."""

    reason: str


Variables: TypeAlias = dict[str, NDArray[Any] | Unreadable]
Arrays: TypeAlias = dict[str, NDArray[Any]]
Aliases: TypeAlias = Mapping[str, Sequence[str]]


def table_of_arrays(
    source: FileSettings, variables: Variables, first: int, tables: Aliases | None = None
) -> Table:
    """``first`` is the index that the file's own language counts from.

    ``tables`` gives the variables that are the columns of each table in the file.
    """
    name, tables = source.file.name, tables or {}
    aliases = {f"{table}.{key}": [key] for table, keys in tables.items() for key in keys} | {
        **tables
    }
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
            notes.append(f"Took {listed(features)} as the features; left out {listed(others)}.")

    used = {key: array for key, array in arrays.items() if key in {*labels, *features}}
    limits.check_cells(name, sum(array.size for array in used.values()))
    stated = {key: stated_axes(source, array) for key, array in used.items() if key not in whole}
    if (source.axes or source.transpose) and not any(stated.values()):
        setting, ndim = ("axes", len(source.axes)) if source.axes else ("transpose", 2)
        raise DataError(
            f"{name}: dataset.{setting} is for an array with {ndim} axes, and none of "
            f"{listed(used)} is one. Change or remove it."
        )
    names: list[str] = []
    units: list[str] = []
    times: list[float] = []
    columns: list[NDArray[Any]] = []
    positions: dict[str, range] = dict.fromkeys(variables, range(0))
    for key, array in used.items():
        array, taken = trials_first(name, key, array, n_rows, stated.get(key))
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
                f"is {shape_of(array)}. Save it as trials × features, or trials × units × bins."
            )
        else:
            checked[key] = as_cells(array.ravel() if array.size == max(array.shape) else array)
    return checked


def _named(name: str, variables: Variables, aliases: Aliases, patterns: Sequence[str]) -> list[str]:
    """The variables that the patterns name, or of which they name a column, as X_3 does."""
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
    axes = stated_axes(source, largest)
    return largest.shape[axes.index("trials") if axes else 0]


def _default_features(
    source: FileSettings,
    arrays: Arrays,
    labels: list[str],
    n_rows: int,
    beside: Sequence[str] | None,
) -> list[str]:
    """The one matrix with a row per trial. Others beside it could be the target in another form.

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
            f"{listed(fitting)}. Choose with dataset.features=[{fitting[0]}]."
        )
    if not fitting and beside and free.keys() & beside:
        return [key for key in beside if key in arrays and key not in labels]
    vectors = [key for key, array in free.items() if array.shape == (n_rows,)]
    # A matrix that does not fit is a mistake to report, unless vectors are all there is.
    largest = max(matrices, key=lambda key: free[key].size, default=None)
    if not fitting and largest and free[largest].size > n_rows * len(vectors):
        return [largest]
    return fitting or vectors

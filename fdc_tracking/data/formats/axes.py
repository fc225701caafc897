"""Which axis of an array holds the trials, which the units and which the time bins."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from fdc_tracking.data.settings import AXES, FileSettings
from fdc_tracking.errors import DataError


def stated_axes(source: FileSettings, array: NDArray[Any]) -> Sequence[str] | None:
    """The order that the settings give for an array like this one."""
    if source.axes is not None and len(source.axes) == array.ndim:
        return source.axes
    return ("units", "trials") if source.transpose and array.ndim == 2 else None


def trials_first(
    name: str, key: str, array: NDArray[Any], n_rows: int, stated: Sequence[str] | None
) -> tuple[NDArray[Any], list[str]]:
    """The array as trials × units × bins, and a note on the order that it was taken in."""
    axes = stated or _fitting_axes(name, key, array, n_rows)
    turned = array.transpose([axes.index(axis) for axis in AXES[: array.ndim]])
    if len(turned) != n_rows:
        way_out = f"Check dataset.{'axes and dataset.transpose' if stated else 'features'}."
        raise DataError(
            f"{name}: {key!r} is {shape_of(array)}, but there are {n_rows:,} trials. {way_out}"
        )
    took = f"Took {key!r}, which is {shape_of(array)}, as {' × '.join(axes)}."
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
            f"{name}: {key!r} is {shape_of(array)}, so more than one axis could hold the "
            f"{n_rows:,} trials. Give their order, as in dataset.axes=[trials,units,bins]."
        )
    axes = list(AXES[1 : array.ndim])
    axes.insert(min(fitting, default=0), "trials")
    return axes


def shape_of(array: NDArray[Any]) -> str:
    return " × ".join(map(str, array.shape)) or "a single value"

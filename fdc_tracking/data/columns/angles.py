"""A target that is an angle."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fdc_tracking.angles import TURNS
from fdc_tracking.data.columns.cells import Column
from fdc_tracking.data.columns.codes import declaring
from fdc_tracking.data.table import Table
from fdc_tracking.errors import DataError

MOST_RADIANS = 1.01 * TURNS["radians"]  # 6.3 is a full turn, rounded
MOST_DEGREES = 720


def read_angles(table: Table, columns: Sequence[Column], unit: str) -> NDArray[np.float64]:
    if len(columns) != 1:
        raise DataError(
            f"An angle is one column, and the target in {table.name} has {len(columns)}. Set "
            "dataset.target to one, or set dataset.circular=false."
        )
    angles = columns[0].checked_numbers().astype(float)
    check_angles(table, columns[0].position, angles, unit)
    return angles


def check_angles(table: Table, position: int, angles: NDArray[np.float64], unit: str) -> None:
    """Refuse values that plainly are not in that unit."""
    row = int(np.nan_to_num(np.abs(angles)).argmax())
    place, largest = table.place(row, position), angles[row]
    steps = np.abs(np.diff(angles[~np.isnan(angles)]))
    if abs(largest) > TURNS["degrees"] and steps.max(initial=0) < TURNS[unit] / 4:
        return  # they count the turns too
    if abs(largest) > MOST_DEGREES:
        raise DataError(
            f"{place}: {largest:g} is no angle in {unit}. Wrap the angles to one turn, or make it "
            f"a gap with {declaring(table, largest)}."
        )
    if unit == "radians" and abs(largest) > MOST_RADIANS:
        raise DataError(
            f"{place}: {largest:g} is more than a turn in radians. Set dataset.circular=degrees "
            "if that is the unit, or wrap the angles to one turn."
        )
    if unit == "degrees" and abs(largest) <= MOST_RADIANS:
        raise DataError(
            f"{place}: the largest angle is {largest:g}, which is hardly in degrees. Set "
            "dataset.circular=radians, or dataset.circular=false for angles that never wrap."
        )

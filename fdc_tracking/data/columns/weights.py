"""A weight for each row."""

import numpy as np
from numpy.typing import NDArray

from fdc_tracking.data.columns.cells import read_column
from fdc_tracking.data.columns.codes import check_for_codes
from fdc_tracking.data.table import Table
from fdc_tracking.data.text.spelling import cell_text
from fdc_tracking.errors import DataError


def read_weights(table: Table, position: int) -> NDArray[np.float64]:
    column = read_column(table, position).in_seconds()
    weights = column.numbers.astype(float)
    if (unfit := ~(np.isfinite(weights) & (weights >= 0))).any():
        row = int(unfit.argmax())
        held = "a gap" if column.gaps[row] else repr(cell_text(table.columns[position][row])[:60])
        raise DataError(
            f"{table.place(row, position)}: {held} is no weight. Give every row a finite number "
            "that is not negative, and 0 to one that should not count."
        )
    if not weights.any():
        raise DataError(
            f"{table.name}: every weight in {table.names[position]!r} is 0. Check dataset.weights."
        )
    check_for_codes(table, {position: weights})
    return weights

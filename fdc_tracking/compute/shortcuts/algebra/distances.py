"""Squared distances to the training rows, on nested subsets."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fdc_tracking.compute.shortcuts.algebra.linear import leading_sums, running_products
from fdc_tracking.compute.shortcuts.declined import Declined
from fdc_tracking.compute.shortcuts.rows import FLOAT64_ROUNDING, FoldRows
from fdc_tracking.curve import FloatArray, IntArray

# Below these, sums of products of whole numbers are exact.
FLOAT32_WHOLE, FLOAT64_WHOLE = 2**20, 2**50


class Distances:
    """One draw's ``|a|² - 2 a·b + |b|²``, as a single product that grows with the subset."""

    def __init__(
        self, data: FoldRows, order: IntArray, widths: IntArray, dtype: Any = np.float64
    ) -> None:
        values = data.X.T[order].astype(dtype, copy=False)
        norms = np.add.reduceat(values**2, [0, *widths[:-1]])
        ones = np.ones_like(norms)
        # After each size's new columns come two rows that add their squares.
        places = np.tile(widths, 2)
        self._queries = np.insert(values * -2, places, np.vstack([norms, ones]), axis=0)
        train = slice(data.n_train)
        self._train = np.insert(values[:, train], places, np.vstack([ones, norms])[:, train], 0)
        self._stops = widths + 2 * np.arange(1, len(widths) + 1)

    def running(self, rows: slice) -> Iterator[FloatArray]:
        """(row, training row) for each size. It is one array, updated in place."""
        queries = np.ascontiguousarray(self._queries[:, rows])
        return running_products(queries, self._train, self._stops)


def distance_errors(data: FoldRows, order: IntArray, widths: IntArray) -> FloatArray:
    """A bound for each size. scikit-learn computes distances in float64, whatever it is given."""
    return FLOAT64_ROUNDING * leading_sums(data.magnitude[order] ** 2, widths)


def refuse_rough_means(data: FoldRows) -> None:
    if data.is_float32 and data.imputed.any():
        raise Declined("means imputed in float32 round differently on each subset")

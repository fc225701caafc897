"""Solving ``(Σ share × scatter + diagonal) @ weights = means``, anew for each size of a draw.

The sum is over groups of training rows. A group's scatter is that of its rows about their class
means, over the number of all training rows.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.linalg import blas, lapack

from fdc_tracking.compute.shortcuts.algebra.cholesky import factorise, solve
from fdc_tracking.compute.shortcuts.algebra.linear import running_products
from fdc_tracking.curve import FloatArray, IntArray

MOST_SCATTER_ENTRIES = 2**23


class ScatterMatrices:
    """A matrix for each group, whose lower triangles a draw lays out row after row.

    A leading block is then a leading stretch, and so is one product away for any shares.
    """

    def __init__(self, groups: Sequence[FloatArray]) -> None:
        self._n_columns = len(groups[0])
        self._entries = np.empty((self._n_columns**2, len(groups)))
        for at, group in enumerate(groups):
            self._entries[:, at] = (group @ group.T).ravel()

    def arrange(self, order: IntArray) -> None:
        rows, columns = _lower_triangle(len(order))
        places = (order * self._n_columns).take(rows) + order.take(columns)
        self._packed = self._entries.take(places, axis=0)

    def squared_norms(self, scales: FloatArray, widths: IntArray) -> FloatArray:
        """(point, group): of each block, with its rows and columns over ``scales``."""
        weights = scales**-2
        columns = _lower_triangle(len(scales))[1]
        starts = _triangular(np.arange(len(scales) + 1))
        terms = np.square(self._packed)
        terms *= weights.take(columns, axis=0)
        of_row = 2 * np.add.reduceat(terms, starts[:-1]) - terms[starts[1:] - 1]
        return np.asarray(np.cumsum(of_row * weights, axis=0)[widths - 1])

    def solve(self, shares: FloatArray, diagonal: FloatArray, means: FloatArray) -> FloatArray:
        width = len(diagonal)
        block = lapack.dtpttr(width, np.dot(self._packed[: width * (width + 1) // 2], shares))[0]
        block.T.ravel()[:: width + 1] += diagonal
        return solve(factorise(block), means)


class ScatterRows:
    """The rows themselves, for where the matrices would be too large."""

    def __init__(self, groups: Sequence[FloatArray]) -> None:
        self._counts = [group.shape[1] for group in groups]
        self._deviations = np.hstack(groups)

    def arrange(self, order: IntArray) -> None:
        self._values = self._deviations[order]

    def squared_norms(self, scales: FloatArray, widths: IntArray) -> FloatArray:
        norms = np.empty((len(widths), len(self._counts)))
        for at, group in enumerate(np.split(self._values, np.cumsum(self._counts)[:-1], axis=1)):
            scaled = group / scales[:, at, None]
            if len(scaled) < scaled.shape[1]:
                squares = np.square(scaled @ scaled.T)
                norms[:, at] = [squares[:width, :width].sum() for width in widths]
            else:  # the product of the rows has the same norm as that of the columns
                norms[:, at] = [np.vdot(k, k) for k in running_products(scaled, scaled, widths)]
        return norms

    def solve(self, shares: FloatArray, diagonal: FloatArray, means: FloatArray) -> FloatArray:
        root = np.sqrt(diagonal)[:, None]
        values = self._values[: len(root)] / root
        values *= np.repeat(np.sqrt(shares), self._counts)
        right, is_wide = means / root, len(values) > values.shape[1]
        factor = factorise(blas.dsyrk(1.0, values.T, trans=not is_wide, lower=True).T, 1.0)
        if is_wide:  # Woodbury's identity
            return np.asarray((right - values @ solve(factor, values.T @ right)) / root)
        return np.asarray(solve(factor, right) / root)


def scatter_of(groups: Sequence[FloatArray]) -> ScatterMatrices | ScatterRows:
    """Each group is (column, row). Memory stays within a constant, or the size of the data."""
    n_columns, n_rows = len(groups[0]), sum(group.shape[1] for group in groups)
    fits = len(groups) * n_columns**2 <= max(MOST_SCATTER_ENTRIES, n_rows * n_columns / 4)
    return (ScatterMatrices if fits and n_columns <= 2 * n_rows else ScatterRows)(groups)


@lru_cache(maxsize=1)
def _lower_triangle(size: int) -> tuple[IntArray, IntArray]:
    return np.tril_indices(size)


def _triangular(sizes: IntArray) -> IntArray:
    return sizes * (sizes + 1) // 2

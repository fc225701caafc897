"""Each class's share, means and scatter in a fold's training rows."""

from collections.abc import Iterator

import numpy as np

from fdc_tracking.compute.shortcuts.rows import BLOCK_ROWS, FoldRows, slices
from fdc_tracking.curve import FloatArray, IntArray


class ClassMoments:
    """Arrays are (column, class), so that a draw reorders their first axis."""

    def __init__(self, data: FoldRows) -> None:
        self._data = data
        self._codes = data.codes[: data.n_train]
        self.counts = np.bincount(self._codes)
        self.priors = self.counts / data.n_train
        self.sums = self._zeros()
        for rows in slices(data.n_train, BLOCK_ROWS):
            self.sums += data.X[rows].T @ self._members(rows)
        self.means: FloatArray = self.sums / self.counts

    def variances(self) -> FloatArray:
        squares = self._zeros()
        for rows, deviations in self._deviations():
            squares += deviations**2 @ self._members(rows)
        return np.asarray(squares / self.counts)

    def scatter(self) -> FloatArray:
        return np.asarray(sum(deviations @ deviations.T for _, deviations in self._deviations()))

    def scaled_deviations(self, rows: slice | IntArray) -> FloatArray:
        """(column, row), whose product with itself is these rows' part of the pooled covariance."""
        deviations = self.means.take(self._codes[rows], axis=1)
        np.subtract(self._data.X[rows].T, deviations, out=deviations)
        deviations /= np.sqrt(self._data.n_train)
        return deviations

    def _deviations(self) -> Iterator[tuple[slice, FloatArray]]:
        for rows in slices(self._data.n_train, BLOCK_ROWS):
            yield rows, self._data.X[rows].T - self.means.take(self._codes[rows], axis=1)

    def _members(self, rows: slice) -> FloatArray:
        return np.asarray(self._codes[rows, None] == np.arange(len(self.counts)), dtype=float)

    def _zeros(self) -> FloatArray:
        return np.zeros((self._data.X.shape[1], len(self.counts)))

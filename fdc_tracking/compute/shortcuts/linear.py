"""Linear models on nested subsets: running sums of their outputs, and class moments."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import blas

from fdc_tracking.compute.shortcuts.metrics import ClassMetrics, ErrorMetrics
from fdc_tracking.compute.shortcuts.rows import BLOCK_ROWS, FoldRows, slices
from fdc_tracking.curve import FloatArray, IntArray

BatchedMetrics = ClassMetrics | ErrorMetrics

OUTPUTS_PER_PRODUCT = 40  # BLAS is slow on thinner products, and wider ones multiply more zeros


def leading_sums(terms: FloatArray, widths: IntArray) -> FloatArray:
    """Return, for each width, the sum of that many leading terms."""
    return np.asarray(np.cumsum(terms, axis=0)[widths - 1])


def with_squares(values: FloatArray) -> FloatArray:
    """Return each line of ``values`` followed by its squares."""
    powers = np.empty((2 * len(values), values.shape[1]))
    powers[::2] = values
    np.square(values, out=powers[1::2])
    return powers


def running_products(
    left: FloatArray, right: FloatArray, widths: IntArray, start: FloatArray | float = 0.0
) -> Iterator[FloatArray]:
    """Yield ``start + left[:width].T @ right[:width]`` for each width, updated in place."""
    total = np.full((left.shape[1], right.shape[1]), start, dtype=right.dtype)
    multiply = blas.get_blas_funcs("gemm", dtype=total.dtype)
    done = 0
    for stop in widths.tolist():
        # BLAS wants column-major arrays, which the transposes are.
        new_right, new_left = right[done:stop].T, left[done:stop].T
        multiply(1.0, new_right, new_left, 1.0, total.T, trans_b=True, overwrite_c=True)
        done = stop
        yield total


def running_kernels(data: FoldRows, order: IntArray, widths: IntArray) -> Iterator[FloatArray]:
    """Yield the lower triangle of the rows' products for each width, updated in place."""
    kernel = np.zeros((len(data.X),) * 2, order="F")
    for added in np.split(order[: widths[-1]], widths[:-1]):
        blas.dsyrk(1.0, data.X.T[added].T, 1.0, kernel, lower=True, overwrite_c=True)
        yield kernel


def running_outputs(
    weights: FloatArray, values: FloatArray, widths: IntArray, biases: FloatArray
) -> Iterator[FloatArray]:
    """Yield (output, row) for each width, where a column's weights are the same in any subset."""
    changes = biases.copy()
    changes[1:] -= biases[:-1]
    for total, change in zip(running_products(weights, values, widths), changes, strict=True):
        total += change[:, None]
        yield total


def add_models(
    metrics: BatchedMetrics,
    data: FoldRows,
    order: IntArray,
    widths: IntArray,
    weights: FloatArray,
    biases: FloatArray,
    margins: FloatArray,
) -> None:
    """Score a model per width. ``weights`` is (point, output, column), zero past the width."""
    n_outputs = weights.shape[1]
    groups = slices(len(widths), max(1, OUTPUTS_PER_PRODUCT // n_outputs))
    for rows, values in data.blocks(order[: widths[-1]]):
        for group in groups:
            width = widths[group][-1]
            outputs = weights[group, :, :width].reshape(-1, width) @ values[:width]
            outputs += biases[group].reshape(-1, 1)
            for point, of_point in enumerate(outputs.reshape(-1, n_outputs, values.shape[1])):
                metrics.add(group.start + point, rows, of_point, margins[group.start + point])


class ClassMoments:
    """Each class's training sums and means, as (column, class)."""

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
        """Return (column, row), whose Gram matrix is these rows' part of the pooled covariance."""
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

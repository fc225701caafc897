"""Solving for the nested subsets of a draw with Cholesky factors."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, eigh, eigvalsh, lapack

from fdc_tracking.compute.shortcuts.linear import (
    BatchedMetrics,
    add_models,
    leading_sums,
    running_outputs,
    running_products,
)
from fdc_tracking.compute.shortcuts.rows import Declined, FoldRows
from fdc_tracking.curve import FloatArray, IntArray

ILL_CONDITIONED = "some fold is ill-conditioned: near-collinear columns, or wild scales or offsets"
WORST_CONDITION = 1e7
ZERO = 1e-11  # of quantities whose natural size is 1
# Dropping a column that has at least this share in a dependency leaves the rest well apart.
LEAST_PIVOT = 0.1

MOST_SCATTER_ENTRIES = 2**23


class NestedModels:
    """The solutions of ``covariance @ weights = cross`` on each leading set of columns.

    The factor of a leading block is the leading block of the factor, so one Cholesky serves every
    size.
    """

    def __init__(
        self,
        factor: FloatArray,
        cross: FloatArray,
        order: IntArray,
        widths: IntArray,
        redundancy: "Redundancy | None" = None,
    ) -> None:
        self._factor, self._order, self._widths = factor, order, widths
        self._redundancy = redundancy
        # (column, output): the weights of the whitened columns, the same at every size.
        self.whitened = np.ascontiguousarray(blas.dtrsm(1.0, factor, cross, lower=True))
        self.squared_norms = leading_sums(self.whitened**2, widths)  # (point, output)

    def weights(self) -> FloatArray:
        """Return (point, output, column), zero past each point's width."""
        within = np.arange(len(self._order)) < self._widths[:, None, None]
        padded = np.multiply(within, self.whitened.T, order="C")
        stacked = padded.reshape(-1, len(self._order)).T
        solved = blas.dtrsm(1.0, self._factor, stacked, lower=True, trans_a=True, overwrite_b=True)
        weights = np.asarray(solved.T.reshape(padded.shape))
        if self._redundancy is not None:
            places, measures, directions = self._redundancy
            excess = (weights @ measures) * (places < self._widths[:, None, None])
            weights -= within * (excess @ directions.T)
        return weights

    def margins(self, noise: FloatArray) -> FloatArray:
        """Return how far rounding may move an output, given each column's ``noise``."""
        norms = np.sqrt(leading_sums(noise[self._order] ** 2, self._widths))
        return np.asarray(norms * (1 + np.sqrt(self.squared_norms.max(axis=1))))

    def add_to(
        self, metrics: BatchedMetrics, data: FoldRows, biases: FloatArray, noise: FloatArray
    ) -> None:
        order, widths, margins = self._order, self._widths, self.margins(noise)
        whitening_is_dearer = len(order) ** 2 > 2 * self.whitened.shape[1] * widths.sum()
        if whitening_is_dearer or self._redundancy is not None:
            add_models(metrics, data, order, widths, self.weights(), biases, margins)
            return
        inverse = lapack.dtrtri(self._factor, lower=True)[0]
        for rows, values in data.blocks(order):
            white = blas.dtrmm(
                1.0, inverse, values.T, side=1, lower=True, trans_a=True, overwrite_b=True
            ).T
            for point, outputs in enumerate(running_outputs(self.whitened, white, widths, biases)):
                metrics.add(point, rows, outputs, margins[point])


class Covariance:
    """A covariance that allows for dead columns and exact dependencies, and declines near ones.

    Exact dependencies are ordinary: two nearly silent channels fire in the same single trial.
    scikit-learn then takes the shortest weights that fit, measured on standardised columns if
    ``standardises``, else on the columns as they are.
    """

    def __init__(self, data: FoldRows, matrix: FloatArray, *, standardises: bool) -> None:
        self._matrix = matrix.copy()
        # A dead column gets no weight, whatever stands on its diagonal.
        live = np.diag(matrix)[~data.dead]
        self._matrix[data.dead, data.dead] = np.median(live) if live.size else 1
        self.spread = np.sqrt(np.diag(self._matrix))
        if not self.spread.all():
            raise Declined("a column is constant within each class, or up to rounding")
        self._metric = self.spread if standardises else np.ones_like(self.spread)

        # Eigenvalues interlace, so no subset of the columns has a larger condition number.
        correlation = self._matrix / np.outer(self.spread, self.spread)
        eigenvalues = eigvalsh(correlation, driver="ev")
        n_null = int(np.sum(eigenvalues < ZERO))
        self.condition = float(eigenvalues[-1] / eigenvalues[n_null])
        self.is_singular = n_null > 0
        self._null = np.empty((len(matrix), 0))
        if n_null:
            self._null = eigh(correlation, subset_by_index=(0, n_null - 1))[1]
            self.condition /= LEAST_PIVOT**2
        residues = data.train @ (self._null / self.spread[:, None]) if n_null else np.zeros(1)
        if self.condition > WORST_CONDITION or np.mean(residues**2) > ZERO**2:
            raise Declined(ILL_CONDITIONED)

    def unscaled_condition(self) -> float:
        """Return the condition number for a solver that takes the columns at their own scales."""
        if self.is_singular:  # a subset may keep a tiny column and lose those that it depends on
            return float(self.condition * (self.spread.max() / self.spread.min()) ** 2)
        eigenvalues = eigvalsh(self._matrix, driver="ev")
        return float(eigenvalues[-1] / eigenvalues[0]) if eigenvalues[0] > 0 else np.inf

    def models(self, cross: FloatArray, order: IntArray, widths: IntArray) -> NestedModels:
        matrix, cross = reordered(self._matrix, order), cross[order]
        redundancy = self._redundancy(order) if self.is_singular else None
        if redundancy is not None:
            places = redundancy.places
            matrix[places] = matrix[:, places] = cross[places] = 0
            matrix[places, places] = 1
        return NestedModels(factorise(matrix), cross, order, widths, redundancy)

    def _redundancy(self, order: IntArray) -> "Redundancy | None":
        """Return the columns that add nothing to those before them in ``order``."""
        absent = np.setdiff1d(np.arange(len(self._null)), order, assume_unique=True)
        null = self._null[np.concatenate([order, absent])]
        places, vectors = [], []
        while null.size:
            # Turn the basis until one vector alone has the last column that any of them has.
            last = np.flatnonzero(np.linalg.norm(null, axis=1) > ZERO)[-1]
            null = null @ np.linalg.qr(null[last, :, None], mode="complete").Q
            places.append(last)
            vectors.append(null[:, 0])
            null = null[:, 1:]
        basis, ascending = np.array(vectors[::-1]).T, np.array(places[::-1])
        if np.linalg.svd(basis[ascending], compute_uv=False)[-1] < LEAST_PIVOT:
            raise Declined(ILL_CONDITIONED)
        within = ascending < len(order)
        if not within.any():
            return None
        basis = np.where(np.abs(basis) > ZERO, basis, 0)[: len(order), within]
        metric = self._metric[order, None]
        directions = np.linalg.qr(basis / self.spread[order, None] * metric).Q
        return Redundancy(ascending[within], directions * metric, directions / metric)


class Redundancy(NamedTuple):
    """Directions in which weights change no training output. Arrays are (column, direction)."""

    places: IntArray  # of the column that completes each dependency
    measures: FloatArray  # how much of each direction some weights hold
    directions: FloatArray


def reordered(matrix: FloatArray, order: IntArray) -> FloatArray:
    return matrix.take(order, axis=0).take(order, axis=1)


def factorise(matrix: FloatArray, ridge: float = 0.0) -> FloatArray:
    """Return the lower factor of ``matrix + ridge * I``, from its upper triangle; NaN if none."""
    shifted = np.array(matrix, order="C")
    shifted.ravel()[:: len(shifted) + 1] += ridge
    factor, failed = lapack.dpotrf(shifted.T, lower=True, clean=False, overwrite_a=True)
    return np.full_like(factor, np.nan) if failed else np.asarray(factor)


def solve(factor: FloatArray, right: FloatArray) -> FloatArray:
    return np.asarray(lapack.dpotrs(factor, right, lower=True)[0])


class ScatterMatrices:
    """A scatter matrix for each group, whose lower triangles a draw lays out row after row.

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
        """Return each block's squared norm as (point, group), with both axes over ``scales``."""
        weights = scales**-2
        columns = _lower_triangle(len(scales))[1]
        starts = np.cumsum(np.arange(len(scales) + 1))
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
    """The groups' scatters kept as their rows, for where the matrices would be too large."""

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
    """Return the scatters of groups of deviations from class means, each as (column, row).

    Memory stays within a constant, or the size of the data.
    """
    n_columns, n_rows = len(groups[0]), sum(group.shape[1] for group in groups)
    fits = len(groups) * n_columns**2 <= max(MOST_SCATTER_ENTRIES, n_rows * n_columns / 4)
    return (ScatterMatrices if fits and n_columns <= 2 * n_rows else ScatterRows)(groups)


@lru_cache(maxsize=1)
def _lower_triangle(size: int) -> tuple[IntArray, IntArray]:
    return np.tril_indices(size)

"""A fold's covariance matrix, checked once for every subset of its columns."""

import numpy as np
from scipy.linalg import eigh, eigvalsh

from fdc_tracking.compute.shortcuts.algebra.cholesky import (
    NestedModels,
    Redundancy,
    factorise,
    reordered,
)
from fdc_tracking.compute.shortcuts.declined import Declined
from fdc_tracking.compute.shortcuts.rows import FoldRows
from fdc_tracking.curve import FloatArray, IntArray

ILL_CONDITIONED = "some fold is ill-conditioned: near-collinear columns, or wild scales or offsets"
WORST_CONDITION = 1e7
ZERO = 1e-11  # of quantities whose natural size is 1
# Dropping a column that has at least this share in a dependency leaves the rest well apart.
LEAST_PIVOT = 0.1


class Covariance:
    """Dead columns and exact dependencies are allowed for; near ones decline the fold.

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
        """The condition number for a solver that takes the columns at their own scales."""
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

    def _redundancy(self, order: IntArray) -> Redundancy | None:
        """The columns that add nothing to those before them in ``order``."""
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

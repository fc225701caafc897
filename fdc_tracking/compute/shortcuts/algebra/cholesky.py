"""Solving for every size of a draw with one factorisation."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from fdc_tracking.compute.shortcuts.algebra.linear import (
    Tally,
    leading_sums,
    running_outputs,
    tally_models,
)
from fdc_tracking.compute.shortcuts.rows import FoldRows
from fdc_tracking.curve import FloatArray, IntArray


def reordered(matrix: FloatArray, order: IntArray) -> FloatArray:
    return matrix.take(order, axis=0).take(order, axis=1)


def factorise(matrix: FloatArray, ridge: float = 0.0) -> FloatArray:
    """The lower factor of ``matrix + ridge * I``; NaN if none. Reads the upper triangle."""
    shifted = np.array(matrix, order="C")
    shifted.ravel()[:: len(shifted) + 1] += ridge
    factor, failed = lapack.dpotrf(shifted.T, lower=True, clean=False, overwrite_a=True)
    return np.full_like(factor, np.nan) if failed else np.asarray(factor)


def solve(factor: FloatArray, right: FloatArray) -> FloatArray:
    return np.asarray(lapack.dpotrs(factor, right, lower=True)[0])


class Redundancy(NamedTuple):
    """Directions in which weights change no training output. Arrays are (column, direction)."""

    places: IntArray  # of the column that completes each dependency
    measures: FloatArray  # how much of each direction some weights hold
    directions: FloatArray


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
        redundancy: Redundancy | None = None,
    ) -> None:
        self._factor, self._order, self._widths = factor, order, widths
        self._redundancy = redundancy
        # (column, output): the weights of the whitened columns, the same at every size.
        self.whitened = np.ascontiguousarray(blas.dtrsm(1.0, factor, cross, lower=True))
        self.squared_norms = leading_sums(self.whitened**2, widths)  # (point, output)

    def weights(self) -> FloatArray:
        """(point, output, column), zero past each point's width."""
        kept = np.arange(len(self._order)) < self._widths[:, None, None]
        padded = np.multiply(kept, self.whitened.T, order="C")
        stacked = padded.reshape(-1, len(self._order)).T
        solved = blas.dtrsm(1.0, self._factor, stacked, lower=True, trans_a=True, overwrite_b=True)
        weights = np.asarray(solved.T.reshape(padded.shape))
        if self._redundancy is not None:
            places, measures, directions = self._redundancy
            excess = (weights @ measures) * (places < self._widths[:, None, None])
            weights -= kept * (excess @ directions.T)
        return weights

    def margins(self, noise: FloatArray) -> FloatArray:
        """How far rounding may move an output, given each column's ``noise`` at unit weight."""
        reach = np.sqrt(leading_sums(noise[self._order] ** 2, self._widths))
        return np.asarray(reach * (1 + np.sqrt(self.squared_norms.max(axis=1))))

    def tally(self, tally: Tally, data: FoldRows, biases: FloatArray, noise: FloatArray) -> None:
        order, widths, margins = self._order, self._widths, self.margins(noise)
        whitening_is_dearer = len(order) ** 2 > 2 * self.whitened.shape[1] * widths.sum()
        if whitening_is_dearer or self._redundancy is not None:
            tally_models(tally, data, order, widths, self.weights(), biases, margins)
            return
        inverse = lapack.dtrtri(self._factor, lower=True)[0]
        for rows, values in data.blocks(order):
            white = blas.dtrmm(
                1.0, inverse, values.T, side=1, lower=True, trans_a=True, overwrite_b=True
            ).T
            for point, outputs in enumerate(running_outputs(self.whitened, white, widths, biases)):
                tally.add(point, rows, outputs, margins[point])

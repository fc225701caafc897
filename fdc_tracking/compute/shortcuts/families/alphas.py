"""A validation curve over ridge's ``alpha``."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import lapack

from fdc_tracking.compute.estimators import Estimator
from fdc_tracking.compute.shortcuts.algebra.cholesky import factorise, solve
from fdc_tracking.compute.shortcuts.algebra.least_squares import LeastSquares
from fdc_tracking.compute.shortcuts.algebra.linear import tally_models
from fdc_tracking.compute.shortcuts.rows import FoldRows
from fdc_tracking.curve import FloatArray


class RidgeAlphas:
    """One Gram matrix, or one kernel where that is smaller, for every ``alpha``.

    Twenty Cholesky factors of it cost no more than one eigendecomposition, and unlike that they
    lose no digits to columns of unlike scale.
    """

    def __init__(self, data: FoldRows, estimator: Estimator) -> None:
        self._fit = fit = LeastSquares(data)
        self._is_wide = data.X.shape[1] > data.n_train
        self._matrix = data.train @ data.train.T / data.n_train if self._is_wide else fit.covariance
        self._variance = np.einsum("rc,rc->c", data.train, data.train) / data.n_train

    def scores(self, grid: Sequence[float]) -> FloatArray:
        fit, (order, widths) = self._fit, self._fit.data.all_columns(len(grid))
        weights = np.zeros((len(grid), *fit.cross.T.shape))
        margins = np.full(len(grid), np.nan)
        for point, alpha in enumerate(grid):
            penalty = alpha / fit.data.n_train
            solution, condition = self._solve(penalty)
            spread = np.sqrt(self._variance + penalty)
            if fit.is_trusted(condition, spread):
                weights[point] = solution.T
                size = 1 + np.linalg.norm(solution.T * spread, axis=1).max()
                margins[point] = np.linalg.norm(fit.noise(condition, spread)) * size
        scores = None
        if fit.has_sufficient_statistics and not self._is_wide:
            scores = fit.scores_without_rows(order, weights)
        if scores is None:
            tally = fit.new_tally(order, widths)
            tally_models(tally, fit.data, order, widths, weights, fit.biases(len(grid)), margins)
            scores = tally.scores()
        scores[np.isnan(margins)] = np.nan
        return scores

    def _solve(self, penalty: float) -> tuple[FloatArray, float]:
        """The weights as (column, output), and an estimate of the condition number."""
        fit = self._fit
        spread = np.sqrt(np.diag(self._matrix) + penalty)[:, None]
        scaled = self._matrix / (spread * spread.T)
        np.fill_diagonal(scaled, 1)
        factor = factorise(scaled)
        if np.isnan(factor).any():
            return fit.cross, np.inf
        right = fit.train_targets / fit.data.n_train if self._is_wide else fit.cross
        solution = solve(factor, right / spread) / spread
        reciprocal = lapack.dpocon(factor, np.abs(scaled).sum(axis=0).max(), uplo="L")[0]
        weights = fit.data.train.T @ solution if self._is_wide else solution
        return weights, 1 / reciprocal if reciprocal > 0 else np.inf

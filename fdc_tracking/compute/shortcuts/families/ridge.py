"""``Ridge``, ``LinearRegression`` and ``RidgeClassifier``, on subsets and over ``alpha``."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.linalg import eigvalsh, lapack
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier

from fdc_tracking.compute.estimators import Estimator
from fdc_tracking.compute.shortcuts.candidates import (
    JoinedRidge,
    Sets,
    StackedRidge,
    unscaled_conditions,
)
from fdc_tracking.compute.shortcuts.cholesky import (
    ILL_CONDITIONED,
    Covariance,
    NestedModels,
    factorise,
    solve,
)
from fdc_tracking.compute.shortcuts.family import Family, one_of, positive, seed
from fdc_tracking.compute.shortcuts.least_squares import LeastSquares, linear_outage
from fdc_tracking.compute.shortcuts.linear import running_kernels
from fdc_tracking.compute.shortcuts.rows import Declined, FoldRows
from fdc_tracking.curve import FloatArray, IntArray

LEAST_SINGULAR_VALUE = 1e-6  # LinearRegression's tol, as a share of the largest
MOST_STACKED_COLUMNS = 300  # past which the products of all of them cost more than they save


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
        scores = fit.score_weights(order, widths, weights, margins, is_tall=not self._is_wide)
        scores[np.isnan(margins)] = np.nan
        return scores

    def _solve(self, penalty: float) -> tuple[FloatArray, float]:
        """Return the weights as (column, output), and an estimate of the condition number."""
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


class GramRidge:
    """Ridge from a Gram matrix per fold, and a Cholesky factor per draw."""

    def __init__(self, data: FoldRows, estimator: Estimator) -> None:
        alpha = getattr(estimator, "alpha", 0)
        if np.count_nonzero(~data.dead) >= data.n_train and not alpha:
            raise Declined("there are more columns than training rows, and no penalty")
        self._fit = fit = LeastSquares(data)
        penalised = fit.covariance + np.eye(len(fit.cross)) * (alpha / data.n_train)
        self._covariance = Covariance(data, penalised, standardises=False)
        condition, spread = self._covariance.condition, self._covariance.spread
        if self._covariance.is_singular and alpha:
            raise Declined(ILL_CONDITIONED)  # the penalty is lost in rounding
        if not alpha:
            singular_ratio = np.sqrt(self._covariance.unscaled_condition())
            truncates = singular_ratio * 2 * LEAST_SINGULAR_VALUE > 1
            condition = np.inf if truncates else max(condition, singular_ratio)
        if not fit.is_trusted(condition, spread):
            raise Declined(ILL_CONDITIONED)
        self._noise = fit.noise(condition, spread)

    def scores(self, order: IntArray, widths: IntArray) -> FloatArray:
        fit = self._fit
        models = self._covariance.models(fit.cross, order, widths)
        if fit.has_sufficient_statistics:
            scores = fit.scores_without_rows(order, models.weights())
            if scores is not None:
                return scores
        metrics = fit.new_metrics(order, widths)
        models.add_to(metrics, fit.data, fit.biases(len(widths)), self._noise)
        return metrics.scores()


class DualRidge:
    """Ridge in its dual form, for more columns than rows. The kernel grows with the subset."""

    def __init__(self, data: FoldRows, estimator: Estimator) -> None:
        self._fit = fit = LeastSquares(data)
        self._alpha = float(estimator.alpha)
        data.X = np.asfortranarray(data.X)
        condition = 1 + eigvalsh(data.train @ data.train.T, driver="ev")[-1] / self._alpha
        # The condition number is relative to the penalty, which is the least spread there can be.
        spread = np.sqrt(self._alpha * condition / data.n_train)
        if not fit.is_trusted(condition, spread):
            raise Declined(ILL_CONDITIONED)
        self._noise = fit.noise(condition, spread)

    def scores(self, order: IntArray, widths: IntArray) -> FloatArray:
        fit, n_train = self._fit, self._fit.data.n_train
        metrics, biases = fit.new_metrics(order, widths), fit.biases(len(widths))
        n_narrow = int(np.searchsorted(widths, n_train))
        if n_narrow:  # where the primal form is the smaller
            narrow = order[: widths[n_narrow - 1]]
            train = fit.data.train[:, narrow]
            factor = factorise(train.T @ train / n_train, self._alpha / n_train)
            models = NestedModels(factor, fit.cross[narrow], narrow, widths[:n_narrow])
            models.add_to(metrics, fit.data, biases[:n_narrow], self._noise)

        margin = float(np.linalg.norm(self._noise))
        kernels = running_kernels(fit.data, order, widths[n_narrow:])
        for point, kernel in zip(range(n_narrow, len(widths)), kernels, strict=False):
            dual = solve(factorise(kernel[:n_train, :n_train].T, self._alpha), fit.train_targets)
            outputs = np.concatenate(
                [fit.train_targets - self._alpha * dual, kernel[n_train:, :n_train] @ dual]
            )
            metrics.add(point, slice(None), (outputs + biases[point]).T, margin)
        return metrics.scores()


class RidgeCandidates:
    def __init__(self, data: FoldRows, estimator: Estimator) -> None:
        self._fit, self._alpha = LeastSquares(data), float(getattr(estimator, "alpha", 0))
        self._most_unscaled = np.inf if self._alpha else (2 * LEAST_SINGULAR_VALUE) ** -2

    @staticmethod
    def stacked(folds: Sequence["RidgeCandidates"]) -> StackedRidge | None:
        first = folds[0]
        if not first._fit.has_sufficient_statistics or len(first._fit.cross) > MOST_STACKED_COLUMNS:
            return None
        return StackedRidge([fold._fit for fold in folds], first._alpha, first._most_unscaled)

    @cached_property
    def _ridge(self) -> JoinedRidge:
        return JoinedRidge(self._fit)

    def joined(self, sets: Sets) -> FloatArray:
        covariances = self._ridge.products.of(sets)
        solved = self._ridge.solve(sets, covariances, self._alpha)
        unscaled = unscaled_conditions(covariances, solved.inverses)
        solved.conditions[unscaled > self._most_unscaled] = np.inf
        return self._ridge.scores(sets, solved)


def ridge(data: FoldRows, estimator: Estimator) -> GramRidge | DualRidge:
    is_wide = data.X.shape[1] > data.n_train and getattr(estimator, "alpha", 0) > 0
    return (DualRidge if is_wide else GramRidge)(data, estimator)


_SETTINGS = {"alpha": positive, "solver": one_of("cholesky"), "random_state": seed}
RIDGE = Family(
    "ridge",
    Ridge,
    ridge,
    _SETTINGS,
    grids={"alpha": RidgeAlphas},
    outage=linear_outage,
    forward=RidgeCandidates,
    stacked=RidgeCandidates.stacked,
    multiplies_all_columns=True,
)
RIDGE_CLASSIFIER = replace(
    RIDGE, name="ridge_classifier", estimator=RidgeClassifier, has_decisions=True
)
LINEAR = replace(RIDGE, name="linear", estimator=LinearRegression, settings={}, grids={})

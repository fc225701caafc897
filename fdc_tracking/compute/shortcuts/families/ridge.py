"""Least squares and ridge, with a fixed or a cross-validated ``alpha``, on subsets or a grid."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, eigh, eigvalsh, lapack
from sklearn.linear_model import (
    LinearRegression,
    Ridge,
    RidgeClassifier,
    RidgeClassifierCV,
    RidgeCV,
)

from fdc_tracking.compute.estimators import Estimator
from fdc_tracking.compute.meter import paced
from fdc_tracking.compute.shortcuts.candidates import (
    JoinedRidge,
    Sets,
    Solved,
    StackedRidge,
    diagonals,
    unscaled_conditions,
)
from fdc_tracking.compute.shortcuts.cholesky import (
    ILL_CONDITIONED,
    Covariance,
    NestedModels,
    factorise,
    reordered,
    solve,
)
from fdc_tracking.compute.shortcuts.family import Family, one_of, positive, seed
from fdc_tracking.compute.shortcuts.linear import (
    LeastSquares,
    leading_sums,
    linear_outage,
    running_kernels,
    running_products,
)
from fdc_tracking.compute.shortcuts.rows import BLOCK_ROWS, EPSILON, Declined, FoldRows, slices
from fdc_tracking.curve import FloatArray, IntArray
from fdc_tracking.decoders import GCV_TIE, RidgeClassifierGCV, RidgeGCV

LEAST_SINGULAR_VALUE = 1e-6  # LinearRegression's tol, as a share of the largest
MOST_STACKED_COLUMNS = 300  # past which the products of all of them cost more than they save

# Before 1.9, scikit-learn's rounding of a fit this nearly perfect shows in its error.
LEAST_LOO_ERROR_SHARE = 1e-9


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
        for point, alpha in enumerate(paced(grid)):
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
        self._penalty = alpha / data.n_train
        penalised = fit.covariance + np.eye(len(fit.cross)) * self._penalty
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
            scores = fit.scores_without_rows(order, models.weights(), self._penalty)
            if scores is not None:
                return scores
        metrics = fit.new_metrics(order, widths)
        models.add_to(metrics, fit.data, fit.biases(len(widths)), self._noise)
        return metrics.scores()

    def predictions(self) -> FloatArray:
        models = self._covariance.models(self._fit.cross, *self._fit.data.all_columns(1))
        return self._fit.predictions(models.weights()[0])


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


class LeaveOneOut:
    """The ``alpha`` with the least squared error on rows that are left out one at a time."""

    def __init__(self, data: FoldRows, estimator: Estimator) -> None:
        data.X = np.asfortranarray(data.X)
        self._data, self._fit = data, LeastSquares(data)
        self._alphas = np.unique(np.asarray(estimator.alphas, dtype=float))
        self._targets = np.ascontiguousarray(self._fit.truth.sides[0])  # (output, row)
        self._variance = float(self._fit.truth.variance[0].sum())
        self._rounding = data.rounding * (1 + self._fit.offset() / 10)
        self._is_tall = data.X.shape[1] < data.n_train
        self._nonzero = np.any(data.X, axis=0)
        if self._is_tall:
            self._extremes = _extremes(self._fit.covariance, self._nonzero)

    def scores(self, order: IntArray, widths: IntArray) -> FloatArray:
        narrow, wide = np.split(widths, [np.searchsorted(widths, self._data.n_train)])
        parts = [self._by_columns(order[: narrow[-1]], narrow)] if narrow.size else []
        return np.concatenate(parts + ([self._by_rows(order, wide)] if wide.size else []))

    def _by_columns(self, order: IntArray, widths: IntArray) -> FloatArray:
        """Score narrow subsets, where a Cholesky factor for each ``alpha`` serves every size."""
        data, fit, penalties = self._data, self._fit, self._alphas / self._data.n_train
        if self._is_tall:
            covariance, (least, most) = reordered(fit.covariance, order), self._extremes
        else:
            train = data.train[:, order]
            covariance = train.T @ train / data.n_train
            least, most = _extremes(covariance, self._nonzero[order])
        conditions = (most + penalties) / (least + penalties)
        factors = [factorise(covariance, penalty) for penalty in penalties]
        models = [NestedModels(factor, fit.cross[order], order, widths) for factor in factors]
        errors, sensitivities = self._errors(order, widths, factors, models)
        slack = sensitivities * (self._rounding + 10 * EPSILON * conditions)
        best, unsure = errors.argmin(axis=1), _contenders(errors, slack).sum(axis=1) != 1
        if not data.has_classes:
            unsure |= errors.min(axis=1) < LEAST_LOO_ERROR_SHARE * data.n_train * self._variance

        weights = np.zeros((len(widths), len(self._targets), len(order)))
        margins = np.zeros(len(widths))
        for at in np.unique(best):
            chosen, spread = best == at, np.sqrt(most + penalties[at])
            weights[chosen] = models[at].weights()[chosen]
            margins[chosen] = models[at].margins(fit.noise(conditions[at], spread))[chosen]
            unsure[chosen] |= not fit.is_trusted(conditions[at], spread)
        scores = fit.score_weights(order, widths, weights, margins, is_tall=self._is_tall)
        scores[unsure] = np.nan
        return scores

    def _errors(
        self,
        order: IntArray,
        widths: IntArray,
        factors: list[FloatArray],
        models: list[NestedModels],
    ) -> FloatArray:
        """Return, each as (point, alpha), the summed errors and their sensitivity to rounding."""
        n_train = self._data.n_train
        sums = np.zeros((2, len(widths), len(factors)))
        inverses = [lapack.dtrtri(factor, lower=True)[0] for factor in factors]
        averager = (np.arange(len(order)) < widths[:, None]) / n_train
        for rows in paced(slices(n_train, BLOCK_ROWS // 2)):
            values, targets = self._data.X.T[order, rows], self._targets[:, rows]
            squares = np.empty((len(widths), values.shape[1]))
            for at, (inverse, model) in enumerate(zip(inverses, models, strict=True)):
                white = blas.dtrmm(1.0, inverse, values.T, side=1, lower=True, trans_a=True).T
                residuals = running_products(model.whitened, white, widths, start=-targets)
                for of_point, residual in zip(squares, residuals, strict=True):
                    np.einsum("or,or->r", residual, residual, out=of_point)
                # Leaving a row out divides its residual by one less its leverage.
                gains = 1 / np.abs(1 - 1 / n_train - averager @ np.square(white, out=white))
                squares *= gains
                squares *= gains
                sums[0, :, at] += squares.sum(axis=1)
                sums[1, :, at] += np.einsum("pr,pr->p", squares + self._variance, gains)
        return sums

    def _by_rows(self, order: IntArray, widths: IntArray) -> FloatArray:
        """Score wide subsets, where one decomposition of a size's kernel serves every alpha."""
        data, fit, alphas, n_train = self._data, self._fit, self._alphas, self._data.n_train
        metrics, biases = fit.new_metrics(order, widths), fit.biases(len(widths))
        for point, kernel in enumerate(running_kernels(data, order, widths)):
            # Centring leaves a direction with no variance and no target. It gets a typical one.
            typical = np.trace(kernel[:n_train]) / n_train
            spectrum, vectors = eigh(kernel[:n_train, :n_train] + typical / n_train, driver="evd")
            inverses = 1 / (np.maximum(spectrum, 0) + alphas[:, None])  # (alpha, direction)
            duals = (inverses[:, None] * (self._targets @ vectors)) @ vectors.T
            diagonals = inverses @ np.square(vectors.T) - 1 / (
                n_train * (typical + alphas[:, None])
            )
            errors = np.sum(np.square(duals).sum(axis=1) / diagonals**2, axis=1)
            conditions = inverses[:, 0] / inverses[:, -1]
            # scikit-learn keeps that direction, and cancels it at the cost of some digits.
            lost = EPSILON * (10 * conditions + 4 * typical / alphas / np.sqrt(n_train))
            slack = (errors + n_train * self._variance) * (self._rounding + lost)
            tied = np.flatnonzero(_contenders(errors, slack))
            condition = conditions[tied].max(initial=1)
            spread = np.sqrt((spectrum[-1] + alphas[errors.argmin()]) / n_train)
            # Classes may well come out the same whichever wins. Errors do not.
            is_decided = len(tied) == 1 or (len(tied) > 1 and data.has_classes)
            if not (is_decided and fit.is_trusted(condition, spread)):
                metrics.unsure[point] = True
                continue
            fitted = self._targets - alphas[tied, None, None] * duals[tied]
            outputs = np.concatenate([fitted, duals[tied] @ kernel[n_train:, :n_train].T], axis=2)
            margin = (
                np.linalg.norm(fit.noise(condition, spread)) + 2 * np.ptp(outputs, axis=0).max()
            )
            metrics.add(point, slice(None), outputs[0] + biases[point, :, None], float(margin))
        return metrics.scores()


class LeaveOneOutCandidates:
    """Leave-one-out ridge on each set. A candidate adds its residual to each row's leverage."""

    def __init__(self, data: FoldRows, estimator: Estimator) -> None:
        self._data, fit = data, LeastSquares(data)
        self._ridge = JoinedRidge(fit, feels_scales=True)
        self._train = np.ascontiguousarray(data.train.T)
        self._alphas = np.unique(np.asarray(estimator.alphas, dtype=float)).tolist()
        self._targets, self._variance = fit.truth.sides[0], float(fit.truth.variance[0].sum())
        self._rounding = data.rounding * (1 + fit.offset() / 10)

    def joined(self, sets: Sets) -> FloatArray:
        if sets.columns.shape[1] >= self._data.n_train:
            return np.full(len(sets.added), np.nan)
        covariances = self._ridge.products.of(sets)
        solved = [self._ridge.solve(sets, covariances, alpha) for alpha in self._alphas]
        errors, slack = np.transpose(
            [self._errors(sets, covariances, *of) for of in zip(self._alphas, solved, strict=True)],
            (1, 2, 0),
        )
        best = errors.argmin(axis=1), np.arange(len(errors))
        winner = Solved(*(np.array(parts)[best] for parts in zip(*solved, strict=True)))
        unsure = (_contenders(errors, slack).sum(axis=1) != 1) | ~np.isfinite(slack).all(axis=1)
        return np.where(unsure, np.nan, self._ridge.scores(sets, winner))

    def _errors(
        self, sets: Sets, covariances: FloatArray, alpha: float, solved: Solved
    ) -> tuple[FloatArray, FloatArray]:
        """Return each candidate's summed error, and how far rounding may move it."""
        n_train, k, chosen = self._data.n_train, len(sets.chosen), self._train[sets.chosen]
        shared = np.linalg.inv(covariances[0, :k, :k] + np.eye(k) * alpha / n_train) @ chosen
        # The last rows of an inverse give what the chosen columns leave of the added ones.
        variances, directions = np.linalg.eigh(np.nan_to_num(solved.inverses[:, k:, k:]))
        scales = np.where(variances > 0, variances * n_train, np.inf)[:, None] ** -0.5
        white = sets.outputs(solved.inverses[:, :, k:] @ (directions * scales), self._train)
        room = 1 - (1 + np.einsum("cr,cr->r", chosen, shared)) / n_train
        gains = 1 / np.abs(room - np.einsum("cor,cor->cr", white, white))
        residuals = sets.outputs(solved.weights, self._train)
        residuals -= self._targets
        errors = np.einsum("cor,cor,cr->c", residuals, residuals, np.square(gains))
        sensitivities = (errors + n_train * self._variance) * gains.max(axis=1)
        return errors, sensitivities * (self._rounding + 10 * EPSILON * solved.conditions)


def _contenders(errors: FloatArray, slack: FloatArray) -> NDArray[np.bool_]:
    """Return which alphas, on the last axis, have the least error, up to rounding."""
    return np.asarray(errors - slack <= np.min(errors + slack, axis=-1, keepdims=True))


class _Criterion:
    """The choice of ``alpha`` by generalised cross-validation, which needs no rows."""

    def __init__(self, data: FoldRows, estimator: Estimator) -> None:
        if data.X.shape[1] >= data.n_train:
            raise Declined("there are more columns than training rows")
        data.allow_for_float64_model()
        self._data, self._fit = data, LeastSquares(data)
        self._alphas = np.unique(np.asarray(estimator.alphas, dtype=float))
        self._penalties = self._alphas / data.n_train
        self._variance = float(self._fit.truth.variance[0].sum())
        self._rounding = data.rounding * (1 + self._fit.offset() / 10)

    def _choose(
        self, weights: FloatArray, cross: FloatArray, traces: FloatArray, ranks: Any, most: Any
    ) -> tuple[IntArray, NDArray[np.bool_]]:
        """Return each model's alpha, and whether rounding cannot change it.

        ``weights`` is (alpha, model, output, column). ``traces``, those of the penalised
        covariances' inverses, is (alpha, model). ``most`` bounds the covariances' eigenvalues.
        """
        penalties, n_train = self._penalties[:, None], self._data.n_train
        norms = np.square(weights).sum(axis=(2, 3))
        room = n_train - 1 - ranks + penalties * traces
        errors = self._variance - np.sum(weights * cross, axis=(2, 3)) - penalties * norms
        slack = self._rounding * (self._variance + most * (norms + 2 * abs(errors) * traces / room))
        low, high = ((errors + sign * slack) * (n_train / room) ** 2 for sign in (-1, 1))
        tie = GCV_TIE * self._variance
        best = len(low) - 1 - np.argmax((low <= high.min(axis=0) + tie)[::-1], axis=0)
        at = best, np.arange(len(best))
        low[at] = np.inf
        return best, high[at] <= low.min(axis=0) + tie


class GramGCV(_Criterion):
    """A Cholesky factor for each ``alpha`` serves every size, and its inverse every leverage."""

    def __init__(self, data: FoldRows, estimator: Estimator) -> None:
        super().__init__(data, estimator)
        self._least, self._most = _extremes(self._fit.covariance, ~data.dead)

    def scores(self, order: IntArray, widths: IntArray) -> FloatArray:
        weights, margins = self._models(order, widths)
        scores = self._fit.score_weights(order, widths, weights, margins, is_tall=True)
        scores[np.isnan(margins)] = np.nan
        return scores

    def predictions(self) -> FloatArray | None:
        (weights,), (margin,) = self._models(*self._data.all_columns(1))
        return None if np.isnan(margin) else self._fit.predictions(weights)

    def _models(self, order: IntArray, widths: IntArray) -> tuple[FloatArray, FloatArray]:
        """Return weights as (point, output, column), and margins; NaN for a refit."""
        fit, live, found = self._fit, ~self._data.dead[order], []
        covariance, cross = reordered(fit.covariance, order), fit.cross[order]
        for penalty in paced(self._penalties.tolist()):
            factor, spread = factorise(covariance, penalty), np.sqrt(self._most + penalty)
            models = NestedModels(factor, cross, order, widths)
            # The inverse of a leading block of the factor is the leading block of its inverse.
            inverse = np.triu(lapack.dtrtri(factor, lower=True)[0].T)
            trace = leading_sums(np.einsum("ij,ij->j", inverse, inverse) * live, widths)
            condition = spread**2 * np.minimum(trace, 1 / (self._least + penalty))
            margin = condition * models.margins(fit.noise(1, spread))
            margin[~(condition < fit.highest_condition(spread))] = np.nan
            found.append((models.weights(), trace, margin))
        weights, traces, margins = map(np.array, zip(*found, strict=True))
        best, is_sure = self._choose(
            weights, cross.T, traces, np.cumsum(live)[widths - 1], self._most
        )
        at = best, np.arange(len(best))
        return weights[at], np.where(is_sure, margins[at], np.nan)


class GCVCandidates(_Criterion):
    @cached_property
    def _ridge(self) -> JoinedRidge:
        return JoinedRidge(self._fit, feels_scales=True)

    def joined(self, sets: Sets) -> FloatArray:
        covariances = self._ridge.products.of(sets)
        each = [self._ridge.solve(sets, covariances, alpha) for alpha in self._alphas.tolist()]
        solved = Solved(*map(np.array, zip(*each, strict=True)))
        best, is_sure = self._choose(
            solved.weights.swapaxes(2, 3),
            self._fit.cross[sets.columns].swapaxes(1, 2),
            np.einsum("acii->ac", solved.inverses),
            np.sum(~self._data.dead[sets.columns], axis=1),
            diagonals(covariances).sum(axis=1),
        )
        is_sure &= np.isfinite(solved.conditions).all(axis=0)
        winner = Solved(*(parts[best, np.arange(len(best))] for parts in solved))
        return np.where(is_sure, self._ridge.scores(sets, winner), np.nan)


def _extremes(covariance: FloatArray, live: NDArray[np.bool_]) -> tuple[float, float]:
    """Return the least and largest eigenvalue of the live columns, which bound every subset's."""
    spectrum = eigvalsh(covariance[np.ix_(live, live)], driver="ev") if live.any() else [0]
    return max(spectrum[0], 0), spectrum[-1]


def _penalties(value: Any) -> bool:
    is_row = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim == 1)
    return is_row and len(value) > 0 and all(map(positive, value))


_CV_SETTINGS = {"alphas": _penalties}
RIDGE_CV = Family(
    "ridge_cv",
    RidgeCV,
    LeaveOneOut,
    _CV_SETTINGS,
    outage=linear_outage,
    forward=LeaveOneOutCandidates,
    multiplies_all_columns=True,
)
RIDGE_CLASSIFIER_CV = replace(
    RIDGE_CV, name="ridge_classifier_cv", estimator=RidgeClassifierCV, has_decisions=True
)
RIDGE_GCV = replace(
    RIDGE_CV, name="ridge_gcv", estimator=RidgeGCV, dropping=GramGCV, forward=GCVCandidates
)
RIDGE_CLASSIFIER_GCV = replace(
    RIDGE_GCV, name="ridge_classifier_gcv", estimator=RidgeClassifierGCV, has_decisions=True
)

"""Linear models on nested subsets: their outputs, class moments, and least squares."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.linalg import blas

from fdc_tracking.compute.estimators import Estimator
from fdc_tracking.compute.meter import paced
from fdc_tracking.compute.shortcuts.metrics import CentredTargets, ClassMetrics, ErrorMetrics
from fdc_tracking.compute.shortcuts.rows import BLOCK_ROWS, Declined, FoldRows, slices
from fdc_tracking.curve import FloatArray, IntArray

BatchedMetrics = ClassMetrics | ErrorMetrics

OUTPUTS_PER_PRODUCT = 40  # BLAS is slow on thinner products, and wider ones multiply more zeros

# How many times rounding may be amplified before a score could be off by 1e-9, or 1e-5 in float32.
MOST_FLOAT64, MOST_FLOAT32 = 4e6, 400
# An error is a difference of larger sums; below this share of them, too few digits are left.
LEAST_ERROR_SHARE = 1e-5

# How many times the terms of a prediction may exceed the target's spread, in each precision.
OUTAGE_FLOAT64, OUTAGE_FLOAT32 = 1e5, 50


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
    for added in paced(np.split(order[: widths[-1]], widths[:-1])):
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


class LeastSquares:
    """One fold, centred for least squares. Classes become a target of ±1 for each."""

    def __init__(self, data: FoldRows) -> None:
        self.data = data
        if data.has_classes:
            targets = np.where(data.codes[:, None] == np.arange(len(data.classes)), 1.0, -1.0)
        else:
            targets = data.y.reshape(len(data.y), -1).astype(float)
        self._offsets = np.abs(data.centre())
        self.truth = CentredTargets(data, targets)
        self.train_targets = self.truth.sides[0].T
        self.cross = data.train.T @ self.train_targets / data.n_train
        spread = np.sqrt(self.truth.variance[: 2 if "r2" in self.truth.scorers else 1])
        self._target_size = float(np.max(np.abs(targets).max(axis=0) / spread))
        self._target_offset = float(np.max(np.abs(self.truth.means) / spread))
        if not np.isfinite(self._target_size):
            raise Declined("a target does not vary in some fold")

    @cached_property
    def covariance(self) -> FloatArray:
        """The training rows' own: where folds share that of all rows, it less the others'."""
        data, train, n_train = self.data, self.data.train, self.data.n_train
        if data.scatter:
            sums = data.X[n_train:].sum(axis=0)  # the training rows' are 0
            whole = data.scatter() * np.outer(data.stretch, data.stretch)
            whole += np.outer(sums, sums / len(data.X))
            gram = whole - self._valid_gram
            # A column loses digits if it is mostly in the validation rows, or far from zero.
            least = np.maximum(np.diag(whole) / 2, n_train * (self._offsets / 10) ** 2)
            rough = data.constant | ~(np.diag(gram) > least)
            if rough.mean() < 0.5:
                gram[rough] = train[:, rough].T @ train
                gram[:, rough] = gram[rough].T
                return np.asarray(gram / n_train)
        return train.T @ train / n_train

    @cached_property
    def _valid_gram(self) -> FloatArray:
        valid = self.data.X[self.data.n_train :]
        return valid.T @ valid

    def offset(self) -> float:
        """Return the most of its own deviations that a column's or target's mean is from zero."""
        train, varies = self.data.train, ~self.data.constant
        spread = np.sqrt(np.einsum("rc,rc->c", train, train)[varies] / len(train))
        return float(np.max(self._offsets[varies] / spread, initial=self._target_offset))

    def is_trusted(self, condition: float, spread: FloatArray | float) -> bool:
        """Return whether scores will match a refit's. ``spread`` includes the penalty."""
        return bool(condition < self.highest_condition(spread))

    def highest_condition(self, spread: FloatArray | float) -> float:
        if self.data.has_classes:  # margins see to the rest
            return MOST_FLOAT64
        size = np.linalg.norm(self.data.magnitude / spread) + self._target_size
        # A mean is rounded once for all the rows, so its error does not average out.
        offset = np.max(self._offsets / spread) + self._target_offset
        size += offset * (10 + np.sqrt(self.data.n_train) / 2)
        if self.data.is_float32:  # so little is allowed that the two cannot compound
            return float(MOST_FLOAT32 - size)
        # Where condition + √condition × size comes to the most.
        return float((2 * MOST_FLOAT64 / (size + np.sqrt(size**2 + 4 * MOST_FLOAT64))) ** 2)

    def noise(self, condition: float, spread: FloatArray | float) -> FloatArray:
        """Return how far each column's rounding may move an output."""
        return np.asarray(self.data.rounding * condition * (1 + self.data.magnitude / spread))

    def new_metrics(self, order: IntArray, widths: IntArray) -> BatchedMetrics:
        if self.data.has_classes:
            return ClassMetrics(self.data, order, widths)
        return ErrorMetrics(self.truth, len(widths))

    def biases(self, n_points: int) -> FloatArray:
        """Return the intercepts as (point, output). They are 0 for a centred regression."""
        return np.tile(self.truth.means * self.data.has_classes, (n_points, 1))

    def predictions(self, weights: FloatArray) -> FloatArray:
        """Return (validation row, output) from weights as (output, column)."""
        return np.asarray(self.data.X[self.data.n_train :] @ weights.T + self.truth.means)

    @property
    def has_sufficient_statistics(self) -> bool:
        return not self.data.has_classes and not self.truth.needs_rows

    def score_weights(
        self,
        order: IntArray,
        widths: IntArray,
        weights: FloatArray,
        margins: FloatArray,
        *,
        is_tall: bool,
    ) -> FloatArray:
        """Score weights as (point, output, column), from the moments or else the rows."""
        uses_moments = self.has_sufficient_statistics and is_tall
        if uses_moments and (scores := self.scores_without_rows(order, weights)) is not None:
            return scores
        metrics = self.new_metrics(order, widths)
        add_models(metrics, self.data, order, widths, weights, self.biases(len(widths)), margins)
        return metrics.scores()

    def scores_without_rows(
        self, order: IntArray, weights: FloatArray, penalty: float | None = None
    ) -> FloatArray | None:
        """Return scores from each side's second moments; None where a fit is too good for that.

        Weights that solve the normal equations with a ``penalty`` need no product for one side.
        """
        stacked = np.zeros((*weights.shape[:2], len(self.cross)))
        stacked[:, :, order] = weights
        metrics, squares = ErrorMetrics(self.truth, len(weights)), np.square(stacked)
        for side, (gram, cross, target) in enumerate(self.moments):
            if side == 0 and penalty is not None:
                mapped = cross - penalty * stacked
            else:
                mapped = (gram @ stacked.reshape(-1, len(gram)).T).T.reshape(stacked.shape)
            error = target + np.einsum("poc,poc->po", stacked, mapped - 2 * cross)
            if np.any(error < LEAST_ERROR_SHARE * (target + squares @ np.diag(gram))):
                return None
            metrics.squared[:, :, side] = error
        return metrics.scores()

    @cached_property
    def moments(self) -> list[tuple[FloatArray, FloatArray, FloatArray]]:
        """For each side, the means of x xᵀ, y xᵀ and y²."""
        valid, targets = self.data.X[self.data.n_train :], self.truth.sides[1]
        return [
            (self.covariance, self.cross.T.copy(), self.truth.variance[0]),
            (self._valid_gram / len(valid), targets @ valid / len(valid), np.mean(targets**2, 1)),
        ]


def linear_outage(data: FoldRows, model: Estimator) -> "ClassifierOutage | RegressorOutage":
    return (ClassifierOutage if data.has_classes else RegressorOutage)(data, model)


class ClassifierOutage:
    """A linear classifier's outage, as running sums: a failed column adds nothing if centred."""

    def __init__(self, data: FoldRows, model: Estimator) -> None:
        weights, biases = np.atleast_2d(model.coef_).astype(float), np.atleast_1d(model.intercept_)
        if len(weights) == 1:  # of two classes, the first has the decision 0
            weights, biases = np.vstack([0 * weights, weights]), np.append(0, biases)
        self._margin = data.rounding * float(_terms(data, model).max())
        self._data, self._weights = data, np.ascontiguousarray(weights.T)
        self._biases = biases + weights @ data.centre()

    def scores(self, order: IntArray, widths: IntArray) -> FloatArray:
        # A failed column is still in scikit-learn's sums.
        metrics = ClassMetrics(self._data, order, widths, rowwise_width=0)
        weights, biases = self._weights[order], np.tile(self._biases, (len(widths), 1))
        for rows, values in self._data.blocks(order):
            for point, outputs in enumerate(running_outputs(weights, values, widths, biases)):
                metrics.add(point, rows, outputs, self._margin)
        return metrics.scores()


class RegressorOutage:
    """A linear regressor's outage. It goes through the means, so a failed column has no weight."""

    def __init__(self, data: FoldRows, model: Estimator) -> None:
        self._fit, self._weights = LeastSquares(data), np.atleast_2d(model.coef_).astype(float)
        most = OUTAGE_FLOAT32 if data.is_float32 else OUTAGE_FLOAT64
        if not np.all(_terms(data, model) < most * np.sqrt(self._fit.truth.variance)):
            raise Declined("a prediction is a small difference of large terms in some fold")

    def scores(self, order: IntArray, widths: IntArray) -> FloatArray:
        fit, data, weights = self._fit, self._fit.data, self._weights[:, order]
        if fit.has_sufficient_statistics and data.X.shape[1] <= data.n_train:
            working = np.arange(len(order)) < widths[:, None, None]
            if (scores := fit.scores_without_rows(order, weights * working)) is not None:
                return scores
        data.X = np.asfortranarray(data.X)  # each draw gathers columns
        metrics, biases = fit.new_metrics(order, widths), fit.biases(len(widths))
        for rows, values in data.blocks(order):
            for point, outputs in enumerate(running_outputs(weights.T, values, widths, biases)):
                metrics.add(point, rows, outputs, 0.0)
        return metrics.scores()

    def predictions(self) -> FloatArray:
        return self._fit.predictions(self._weights)


def _terms(data: FoldRows, model: Estimator) -> FloatArray:
    """Return the size of what is summed for each output."""
    return np.asarray(np.abs(model.coef_) @ data.magnitude + np.abs(model.intercept_))

"""A fitted linear model, while the columns outside a subset rest at their training means."""

import numpy as np

from fdc_tracking.compute.estimators import Estimator
from fdc_tracking.compute.shortcuts.algebra.least_squares import LeastSquares
from fdc_tracking.compute.shortcuts.algebra.linear import running_outputs
from fdc_tracking.compute.shortcuts.declined import Declined
from fdc_tracking.compute.shortcuts.rows import FoldRows
from fdc_tracking.compute.shortcuts.tallies.classes import ClassTally
from fdc_tracking.curve import FloatArray, IntArray

# How many times the terms of a prediction may exceed the target's spread, in each precision.
MOST_FLOAT64, MOST_FLOAT32 = 1e5, 50


class Decisions:
    """A centred column adds nothing while it rests, so the outputs are running sums."""

    def __init__(self, data: FoldRows, model: Estimator) -> None:
        weights, biases = np.atleast_2d(model.coef_).astype(float), np.atleast_1d(model.intercept_)
        if len(weights) == 1:  # of two classes, the first has the decision 0
            weights, biases = np.vstack([0 * weights, weights]), np.append(0, biases)
        self._margin = data.rounding * float(_terms(data, model).max())
        self._data, self._weights = data, np.ascontiguousarray(weights.T)
        self._biases = biases + weights @ data.centre()

    def scores(self, order: IntArray, widths: IntArray) -> FloatArray:
        # A resting column is still in scikit-learn's sums.
        tally = ClassTally(self._data, order, widths, rowwise_width=0)
        weights, biases = self._weights[order], np.tile(self._biases, (len(widths), 1))
        for rows, values in self._data.blocks(order):
            for point, outputs in enumerate(running_outputs(weights, values, widths, biases)):
                tally.add(point, rows, outputs, self._margin)
        return tally.scores()


class Predictions:
    """A regression goes through the means, so a resting column is one with no weight."""

    def __init__(self, data: FoldRows, model: Estimator) -> None:
        self._fit, self._weights = LeastSquares(data), np.atleast_2d(model.coef_).astype(float)
        most = MOST_FLOAT32 if data.is_float32 else MOST_FLOAT64
        if not np.all(_terms(data, model) < most * np.sqrt(self._fit.truth.variance)):
            raise Declined("a prediction is a small difference of large terms in some fold")

    def scores(self, order: IntArray, widths: IntArray) -> FloatArray:
        fit, data, weights = self._fit, self._fit.data, self._weights[:, order]
        if fit.has_sufficient_statistics and data.X.shape[1] <= data.n_train:
            working = np.arange(len(order)) < widths[:, None, None]
            if (scores := fit.scores_without_rows(order, weights * working)) is not None:
                return scores
        data.X = np.asfortranarray(data.X)  # each draw gathers columns
        tally, biases = fit.new_tally(order, widths), fit.biases(len(widths))
        for rows, values in data.blocks(order):
            for point, outputs in enumerate(running_outputs(weights.T, values, widths, biases)):
                tally.add(point, rows, outputs, 0.0)
        return tally.scores()


def _terms(data: FoldRows, model: Estimator) -> FloatArray:
    """The size of what is summed for each output."""
    return np.asarray(np.abs(model.coef_) @ data.magnitude + np.abs(model.intercept_))


def linear_outage(data: FoldRows, model: Estimator) -> Decisions | Predictions:
    return (Decisions if data.has_classes else Predictions)(data, model)

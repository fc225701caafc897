"""A fitted linear model, while the columns outside a subset rest at their training means."""

import numpy as np

from fdc_tracking.compute.estimators import Estimator
from fdc_tracking.compute.shortcuts.algebra.linear import Tally, running_outputs
from fdc_tracking.compute.shortcuts.declined import Declined
from fdc_tracking.compute.shortcuts.rows import FoldRows
from fdc_tracking.compute.shortcuts.tallies.classes import ClassTally
from fdc_tracking.compute.shortcuts.tallies.errors import ErrorTally, Truth
from fdc_tracking.curve import FloatArray, IntArray

# How many times the terms of a prediction may exceed the target's spread, in each precision.
MOST_FLOAT64, MOST_FLOAT32 = 1e5, 50


class LinearOutage:
    """A centred column adds nothing while it rests, so the outputs are running sums."""

    def __init__(self, data: FoldRows, model: Estimator) -> None:
        weights = np.atleast_2d(model.coef_).astype(float)
        biases = np.broadcast_to(model.intercept_, len(weights)).astype(float)
        terms = np.abs(weights) @ data.magnitude + np.abs(biases)
        self._data, self._margin = data, data.rounding * float(terms.max())
        biases += weights @ data.centre()
        if not data.has_classes:
            self._truth = Truth(data, data.y.reshape(len(data.y), -1).astype(float))
            most = MOST_FLOAT32 if data.is_float32 else MOST_FLOAT64
            if not np.all(terms < most * np.sqrt(self._truth.variance)):
                raise Declined("a prediction is a small difference of large terms in some fold")
            biases -= self._truth.means
        elif len(weights) == 1:  # of two classes, the first has the decision 0
            weights, biases = np.vstack([0 * weights, weights]), np.append(0, biases)
        self._weights, self._biases = np.ascontiguousarray(weights.T), biases

    def scores(self, order: IntArray, widths: IntArray) -> FloatArray:
        data, n_points = self._data, len(widths)
        tally: Tally = (
            ClassTally(data, order, widths, rowwise_width=0)
            if data.has_classes
            else ErrorTally(self._truth, n_points)
        )
        weights, biases = self._weights[order], np.tile(self._biases, (n_points, 1))
        for rows, values in data.blocks(order):
            for point, outputs in enumerate(running_outputs(weights, values, widths, biases)):
                tally.add(point, rows, outputs, self._margin)
        return tally.scores()

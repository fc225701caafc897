"""``NearestCentroid`` on nested subsets, retrained or not."""

from functools import partial

import numpy as np
from sklearn.neighbors import NearestCentroid

from fdc_tracking.compute.estimators import Estimator
from fdc_tracking.compute.shortcuts.algebra.joined import Sets
from fdc_tracking.compute.shortcuts.algebra.linear import (
    leading_sums,
    running_outputs,
    with_squares,
)
from fdc_tracking.compute.shortcuts.algebra.moments import ClassMoments
from fdc_tracking.compute.shortcuts.declined import Declined
from fdc_tracking.compute.shortcuts.family import Family
from fdc_tracking.compute.shortcuts.rows import FoldRows
from fdc_tracking.compute.shortcuts.tallies.classes import ClassTally, validation_scores
from fdc_tracking.compute.shortcuts.tallies.probabilities import log_softmax
from fdc_tracking.curve import FloatArray, IntArray


class Centroids:
    """The nearest mean is the one with the largest ``x · mean - |mean|² / 2``."""

    def __init__(self, data: FoldRows, estimator: Estimator, *, retrained: bool = True) -> None:
        data.centre()
        classes = ClassMoments(data)
        self._data, self._means, self._retrained = data, classes.means, retrained
        if data.is_graded:
            variances = classes.variances() @ classes.counts / (data.n_train - len(classes.counts))
            variances[data.dead] = 1
            if not np.all(np.sqrt(variances) > 1e3 * data.rounding * data.magnitude):
                raise Declined("a column is constant within each class, or up to rounding")
            self._precisions = 1 / variances

    def scores(self, order: IntArray, widths: IntArray) -> FloatArray:
        data, means = self._data, self._means[order]
        biases = self._sums(self._means**2, order, widths) / -2
        margins = data.rounding * self._sums(data.magnitude**2, order, widths)
        tally = ClassTally(
            data, order, widths, log_softmax, rowwise_width=1 if self._retrained else 0
        )
        for rows, values in data.blocks(order):
            for point, outputs in enumerate(running_outputs(means, values, widths, biases)):
                tally.predict(point, rows, outputs, margins[point])
            if data.is_graded:
                self._grade(tally, values, order, widths)
        return tally.scores()

    def joined(self, sets: Sets) -> FloatArray:
        data, means = self._data, self._means[sets.columns]
        outputs = sets.outputs(means, data.valid_columns)
        outputs -= np.sum(means**2, axis=1)[:, :, None] / 2
        margins = data.rounding * np.sum(data.magnitude[sets.columns] ** 2, axis=1)
        return validation_scores(data, outputs, margins)

    def _grade(
        self, tally: ClassTally, values: FloatArray, order: IntArray, widths: IntArray
    ) -> None:
        """Its decisions, unlike its predictions, measure each column in its own deviations."""
        means, precisions = self._means, self._precisions[:, None]
        weights = np.stack(np.broadcast_arrays(2 * means * precisions, -precisions), axis=1)
        biases = -self._sums(means**2 * precisions, order, widths) - 2 * np.log(means.shape[1])
        sizes = 1 + self._data.magnitude**2 * self._precisions
        margins = self._data.rounding * self._sums(sizes, order, widths)
        weights = weights[order].reshape(2 * len(order), -1)
        decisions = running_outputs(weights, with_squares(values), 2 * widths, biases)
        for point, outputs in enumerate(decisions):
            tally.grade(point, outputs, margins[point])

    def _sums(self, terms: FloatArray, order: IntArray, widths: IntArray) -> FloatArray:
        """Over the columns that each point's model was trained on."""
        if self._retrained:
            return leading_sums(terms[order], widths)
        return np.repeat(terms.sum(axis=0, keepdims=True), len(widths), axis=0)


NEAREST_CENTROID = Family(
    "nearest_centroid",
    NearestCentroid,
    Centroids,
    outage=partial(Centroids, retrained=False),
    forward=Centroids,
    grades=True,
)

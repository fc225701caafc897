"""``NearestCentroid`` and ``MaxCorrelationClassifier`` on nested subsets."""

from functools import partial

import numpy as np
from sklearn.neighbors import NearestCentroid

from fdc_tracking.classifiers import FLAT, TIE, MaxCorrelationClassifier
from fdc_tracking.compute.estimators import Estimator
from fdc_tracking.compute.shortcuts.candidates import Sets
from fdc_tracking.compute.shortcuts.family import Family
from fdc_tracking.compute.shortcuts.linear import (
    ClassMoments,
    leading_sums,
    running_outputs,
    running_products,
    with_squares,
)
from fdc_tracking.compute.shortcuts.metrics import (
    ClassMetrics,
    validation_scores,
    validation_scores_with_ties,
)
from fdc_tracking.compute.shortcuts.ranking import log_softmax
from fdc_tracking.compute.shortcuts.rows import FLOAT64_ROUNDING, Declined, FoldRows
from fdc_tracking.curve import FloatArray, IntArray


class Centroids:
    """``NearestCentroid``, whose class is that with the largest ``x · mean - |mean|² / 2``."""

    def __init__(self, data: FoldRows, estimator: Estimator, *, retrained: bool = True) -> None:
        data.centre()
        classes = ClassMoments(data)
        self._data, self._means, self._retrained = data, classes.means, retrained
        if data.needs_decisions:
            variances = classes.variances() @ classes.counts / (data.n_train - len(classes.counts))
            variances[data.dead] = 1
            if not np.all(np.sqrt(variances) > 1e3 * data.rounding * data.magnitude):
                raise Declined("a column is constant within each class, or up to rounding")
            self._precisions = 1 / variances

    def scores(self, order: IntArray, widths: IntArray) -> FloatArray:
        data, means = self._data, self._means[order]
        biases = self._sums(self._means**2, order, widths) / -2
        margins = data.rounding * self._sums(data.magnitude**2, order, widths)
        metrics = ClassMetrics(
            data, order, widths, log_softmax, rowwise_width=1 if self._retrained else 0
        )
        for rows, values in data.blocks(order):
            for point, outputs in enumerate(running_outputs(means, values, widths, biases)):
                metrics.predict(point, rows, outputs, margins[point])
            if data.needs_decisions:
                self._add_decisions(metrics, values, order, widths)
        return metrics.scores()

    def joined(self, sets: Sets) -> FloatArray:
        data, means = self._data, self._means[sets.columns]
        outputs = sets.outputs(means, data.valid_columns)
        outputs -= np.sum(means**2, axis=1)[:, :, None] / 2
        margins = data.rounding * np.sum(data.magnitude[sets.columns] ** 2, axis=1)
        return validation_scores(data, outputs, margins)

    def _add_decisions(
        self, metrics: ClassMetrics, values: FloatArray, order: IntArray, widths: IntArray
    ) -> None:
        """Add its decisions, which measure each column in its deviations as predictions do not."""
        means, precisions = self._means, self._precisions[:, None]
        weights = np.stack(np.broadcast_arrays(2 * means * precisions, -precisions), axis=1)
        biases = -self._sums(means**2 * precisions, order, widths) - 2 * np.log(means.shape[1])
        sizes = 1 + self._data.magnitude**2 * self._precisions
        margins = self._data.rounding * self._sums(sizes, order, widths)
        weights = weights[order].reshape(2 * len(order), -1)
        decisions = running_outputs(weights, with_squares(values), 2 * widths, biases)
        for point, outputs in enumerate(decisions):
            metrics.add_decisions(point, outputs, margins[point])

    def _sums(self, terms: FloatArray, order: IntArray, widths: IntArray) -> FloatArray:
        """Sum the terms over the columns that each point's model was trained on."""
        if self._retrained:
            return leading_sums(terms[order], widths)
        return np.repeat(terms.sum(axis=0, keepdims=True), len(widths), axis=0)


NEAREST_CENTROID = Family(
    "nearest_centroid",
    NearestCentroid,
    Centroids,
    outage=partial(Centroids, retrained=False),
    forward=Centroids,
    has_decisions=True,
)


class _Scales:
    """How each of several models standardises its class means and rows.

    It takes each one's largest training value, a value's rounding, and its means' variances.
    """

    def __init__(
        self, widths: IntArray, largest: FloatArray, errors: FloatArray, variances: FloatArray
    ) -> None:
        self._widths, self._least = widths[:, None], FLAT * largest[:, None]
        self._errors = (errors * (widths > 1))[:, None]  # one column is flat, however it is rounded
        self.of_classes = self._inverses(variances)

    def of_rows(self, variances: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the rows' scales, and the margins of their correlations, both as (model, row)."""
        scales = self._inverses(variances)
        margins = 4 * self._errors * (scales + self.of_classes.max(axis=1, keepdims=True))
        # Two columns correlate by exactly 1, 0 or -1.
        return scales, (self._widths > 2) * (margins + FLOAT64_ROUNDING * self._widths)

    def _inverses(self, variances: FloatArray) -> FloatArray:
        """Invert the deviations: 0 for flat values, and NaN where rounding says if they are."""
        deviations = np.sqrt(variances)
        inverses = np.where(deviations > self._least, 1 / deviations, 0)
        inverses[np.abs(deviations - self._least) < 2 * self._errors] = np.nan
        return inverses


class Correlations:
    def __init__(self, data: FoldRows, estimator: Estimator) -> None:
        # A scaler's rounded mean moves one column against the others, as a fill value does.
        data.allow_for_fill_values()
        self._data, self._means = data, ClassMoments(data).means
        self._largest = np.maximum(data.train.max(axis=0), -data.train.min(axis=0))
        self._errors = data.rounding * data.magnitude

    def scores(self, order: IntArray, widths: IntArray) -> FloatArray:
        data, counts = self._data, widths[:, None]
        # No correlation changes when the first column is subtracted, and no sum then cancels much.
        means = self._means[order] - self._means[order[0]]
        centres = leading_sums(means, widths) / counts
        largest, errors = (
            np.maximum.accumulate(of_column[order])[widths - 1]
            for of_column in (self._largest, self._errors)
        )
        variances = leading_sums(means**2, widths) / counts - centres**2
        scales = _Scales(widths, largest, errors, variances)
        # (point, class, sum): from a row's products with the means, and its total, to covariances.
        mixing = np.dstack([np.tile(np.eye(means.shape[1]), (len(widths), 1, 1)), -centres])
        mixing *= (scales.of_classes / counts)[:, :, None]
        weights = np.column_stack([means, np.ones(len(means))])
        metrics = ClassMetrics(data, order, widths)
        for rows, values in data.blocks(order):
            values -= values[0].copy()
            of_rows, margins = scales.of_rows(_leading_variances(values, widths))
            metrics.unsure |= np.isnan(margins).any(axis=1)
            for point, sums in enumerate(running_products(weights, values, widths)):
                outputs = mixing[point] @ sums
                outputs *= of_rows[point]
                metrics.predict_with_ties(point, rows, outputs, TIE, margins[point])
                if data.needs_decisions and widths[point] <= 2:
                    metrics.add_decisions(point, np.round(outputs), 0.0)
                elif data.needs_decisions:
                    metrics.add_decisions(point, outputs, margins[point] + TIE)
        return metrics.scores()

    def joined(self, sets: Sets) -> FloatArray:
        data, columns, width = self._data, sets.columns, sets.columns.shape[1]
        means, values = (
            each - each.mean(axis=1, keepdims=True)
            for each in (self._means[columns], data.valid_columns[columns])
        )
        largest, errors = self._largest[columns].max(axis=1), self._errors[columns].max(axis=1)
        scales = _Scales(np.full(len(columns), width), largest, errors, np.mean(means**2, axis=1))
        of_rows, margins = scales.of_rows(np.mean(values**2, axis=1))
        outputs = (means.transpose(0, 2, 1) * scales.of_classes[:, :, None] / width) @ values
        return validation_scores_with_ties(data, outputs * of_rows[:, None], TIE, margins)


def _leading_variances(values: FloatArray, widths: IntArray) -> FloatArray:
    """Return, as (point, row), the variance of each row's leading values in (column, row)."""
    pieces = np.split(values[: widths[-1]], widths[:-1])
    sums = np.cumsum([np.add.reduce(piece) for piece in pieces], axis=0)
    squares = np.cumsum([np.einsum("cr,cr->r", piece, piece) for piece in pieces], axis=0)
    return np.asarray((squares - sums**2 / widths[:, None]) / widths[:, None])


MAX_CORRELATION = Family(
    "max_correlation",
    MaxCorrelationClassifier,
    Correlations,
    forward=Correlations,
    has_decisions=True,
)

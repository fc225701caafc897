"""Naive Bayes on nested subsets: a term per column, summed as the subset grows."""

from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.naive_bayes import GaussianNB, MultinomialNB

from fdc_tracking.classifiers import TIE, PoissonBayes, PoissonNB, poisson_rates
from fdc_tracking.compute.estimators import Estimator
from fdc_tracking.compute.shortcuts.candidates import Sets
from fdc_tracking.compute.shortcuts.family import Family, count, flag, positive
from fdc_tracking.compute.shortcuts.linear import (
    ClassMoments,
    leading_sums,
    running_outputs,
    running_products,
    with_squares,
)
from fdc_tracking.compute.shortcuts.metrics import (
    CentredTargets,
    ClassMetrics,
    ErrorMetrics,
    first_of_ties,
    validation_scores,
    validation_scores_with_ties,
)
from fdc_tracking.compute.shortcuts.ranking import LOGIT_RANGE, bayes_rule, log_softmax
from fdc_tracking.compute.shortcuts.rows import BLOCK_ROWS, Declined, FoldRows
from fdc_tracking.curve import FloatArray, IntArray

BLOCK_LIKELIHOODS = 2**18  # bins × rows, which stay in the processor's cache


class _Sums(NamedTuple):
    """The terms of a quadratic in a row, for some sizes that share their smoothing."""

    weights: FloatArray  # for x and x² in turn
    biases: FloatArray
    margins: FloatArray  # an output is within its margin, and its share of itself
    shares: FloatArray


class GaussianBayes:
    """``GaussianNB``, whose log-likelihoods are linear in the columns and their squares."""

    def __init__(self, data: FoldRows, estimator: Estimator) -> None:
        centres = data.centre()
        self._data, self._classes = data, ClassMoments(data)
        classes = self._classes
        self._variances = classes.variances()
        overall = (self._variances + classes.means**2) @ classes.priors
        self._smoothing = estimator.var_smoothing * overall
        # The size of the values behind each class's mean, which is what its rounding scales with.
        self._sizes = np.abs(classes.means + centres[:, None]) + np.sqrt(self._variances)
        self._sizes += (data.magnitude * data.imputed)[:, None]
        # Measured from the mean of its narrowest class, a column's largest terms do not cancel.
        origins = np.take_along_axis(classes.means, self._variances.argmin(1, keepdims=True), 1)
        self._means = classes.means - origins
        data.X -= origins.T

    def scores(self, order: IntArray, widths: IntArray) -> FloatArray:
        # Smoothing follows the subset's largest variance. Each time that grows, the sums restart.
        smoothing = np.maximum.accumulate(self._smoothing[order])[widths - 1]
        stretches = np.split(np.arange(len(widths)), np.flatnonzero(np.diff(smoothing)) + 1)
        models = [self._model(order, widths[points], smoothing[points[0]]) for points in stretches]
        metrics = ClassMetrics(self._data, order, widths, bayes_rule, rowwise_width=np.inf)
        for rows, values in self._data.blocks(order):
            powers = with_squares(values)
            for points, (model, bound) in zip(stretches, models, strict=True):
                stops = 2 * widths[points]
                sums = running_outputs(model.weights, powers, stops, model.biases)
                bounds = bound and running_outputs(bound.weights, powers, stops, bound.biases)
                for at, (point, outputs) in enumerate(zip(points, sums, strict=True)):
                    metrics.predict(point, rows, outputs, model.margins[at], model.shares[at])
                    if bound and bounds and not np.isnan(model.shares[at]):
                        of_rows = _row_margins(outputs, next(bounds), widths[point])
                        margins = bound.margins[at] + of_rows
                        metrics.add_decisions(point, outputs, margins, bound.shares[at])
        return metrics.scores()

    def joined(self, sets: Sets) -> FloatArray:
        data, columns = self._data, sets.columns
        smoothing = self._smoothing[columns].max(axis=1)[:, None, None]
        means, variances = self._means[columns], self._variances[columns] + smoothing
        constants, logs = means**2 / variances, np.log(2 * np.pi * variances)
        outputs = sets.outputs(means / variances, data.valid_columns)
        outputs -= sets.outputs(0.5 / variances, self._valid_squares)
        outputs += (np.log(self._classes.priors) - np.sum(constants + logs, axis=1) / 2)[:, :, None]
        shares = 2 * data.rounding * (1 + np.max(self._sizes[columns] / variances**0.5, (1, 2)))
        shares[shares > 0.1] = np.nan
        margins = shares * np.sum(1 + constants + np.abs(logs), axis=1).max(axis=1)
        return validation_scores(data, outputs, margins, shares)

    @cached_property
    def _valid_squares(self) -> FloatArray:
        return np.square(self._data.valid_columns)

    def _model(
        self, order: IntArray, widths: IntArray, smoothing: float
    ) -> tuple[_Sums, _Sums | None]:
        """Return the log-likelihoods and, for ranks, the sums of each term by its squared error.

        Ranks need that closer bound: a narrow class's rounded mean moves only the rows off it.
        """
        order, rounding = order[: widths[-1]], self._data.rounding
        means, variances = self._means[order], self._variances[order] + smoothing
        # The constant 2π changes no prediction, but probabilities are rounded at its size.
        scale = 2 * np.pi if self._data.needs_decisions else 1
        precisions, logs = 1 / variances, np.log(scale * variances)
        constants = means**2 * precisions
        weights = np.stack([means * precisions, precisions / -2], axis=1)
        biases = leading_sums(constants + logs, widths) / -2 + np.log(self._classes.priors)
        # A term's relative error is its mean's rounding over its deviation. The terms of a class
        # add up to at most twice its output and these constants.
        errors = rounding * self._sizes[order] * precisions**0.5
        worst = np.maximum.accumulate(errors.max(axis=1))[widths - 1]
        shares = 2 * (rounding + worst)
        shares[shares > 0.1] = np.nan  # even a class far behind might win
        sizes = leading_sums(1 + constants + np.abs(logs), widths).max(axis=1)
        model = _Sums(weights.reshape(2 * len(order), -1), biases, shares * sizes, shares)
        if not self._data.needs_decisions:
            return model, None
        shares = 2 * (rounding + worst**2)
        weights = (weights * errors[:, None] ** 2).reshape(2 * len(order), -1)
        return model, _Sums(
            weights, leading_sums(constants * errors**2, widths) / -2, shares * sizes, shares
        )


def _row_margins(outputs: FloatArray, bounds: FloatArray, width: int) -> FloatArray:
    """Return each row's margin, by Cauchy and Schwarz. A class far behind does not count."""
    top = np.maximum.reduce(outputs)
    matters = outputs > top - np.abs(top) / 4 - 2 * LOGIT_RANGE
    return np.asarray(2 * np.sqrt(width * np.maximum.reduce(np.abs(bounds) * matters)))


class MultinomialBayes:
    """``MultinomialNB``, where a subset changes only each class's total."""

    def __init__(self, data: FoldRows, estimator: Estimator) -> None:
        if data.X.min() < 0:
            raise Declined("the data has negative values")
        classes = ClassMoments(data)
        self._data, self._counts = data, classes.sums + estimator.alpha
        n_classes = len(classes.priors)
        self._log_priors = np.log(
            classes.priors if estimator.fit_prior else [1 / n_classes] * n_classes
        )
        # Priors alone decide a row of zeros. Equal ones tie exactly, and the first class wins.
        self._favourite = np.arange(n_classes) == np.argmax(self._log_priors)
        self._weights = np.column_stack([np.log(self._counts), np.ones(len(self._counts))])

    def scores(self, order: IntArray, widths: IntArray) -> FloatArray:
        data, weights = self._data, self._weights[order]
        log_totals = np.log(leading_sums(self._counts[order], widths))
        largest_log = max(np.abs(weights).max(), np.abs(log_totals).max())
        margins = data.rounding * (1 + largest_log * leading_sums(data.magnitude[order], widths))
        # (point, class, 3): what multiplies a row's total, 1, and whether that total is 0.
        corrections = np.stack(
            np.broadcast_arrays(-log_totals, self._log_priors, self._favourite), axis=-1
        )
        metrics = ClassMetrics(data, order, widths, bayes_rule)
        for rows, values in data.blocks(order):
            of_row = np.ones((3, values.shape[1]))
            for point, sums in enumerate(running_products(weights, values, widths)):
                of_row[0], of_row[2] = sums[-1], sums[-1] == 0
                outputs = corrections[point] @ of_row
                outputs += sums[:-1]
                metrics.predict(point, rows, outputs, margins[point])
                if data.needs_decisions:
                    outputs[self._favourite] -= of_row[2]
                    metrics.add_decisions(point, outputs, margins[point])
        return metrics.scores()

    def joined(self, sets: Sets) -> FloatArray:
        data, counts = self._data, self._counts[sets.columns]
        logs = np.log(counts), np.log(counts.sum(axis=1, keepdims=True))
        outputs = sets.outputs(logs[0] - logs[1], data.valid_columns) + self._log_priors[:, None]
        totals = sets.outputs(np.ones((*sets.columns.shape, 1)), data.valid_columns)
        outputs[:, self._favourite] += totals == 0
        largest_log = np.maximum(*(np.abs(each).max(axis=(1, 2)) for each in logs))
        margins = data.rounding * (1 + largest_log * data.magnitude[sets.columns].sum(axis=1))
        return validation_scores(data, outputs, margins)


GAUSSIAN_NB = Family(
    "gaussian_nb",
    GaussianNB,
    GaussianBayes,
    {"var_smoothing": positive},
    forward=GaussianBayes,
    has_decisions=True,
)
MULTINOMIAL_NB = Family(
    "multinomial_nb",
    MultinomialNB,
    MultinomialBayes,
    {"alpha": positive, "fit_prior": flag},
    forward=MultinomialBayes,
    has_decisions=True,
)


class PoissonNaiveBayes:
    """``PoissonNB``, where each column adds ``count × log(rate) - rate`` in any subset."""

    def __init__(self, data: FoldRows, estimator: Estimator, *, retrained: bool = True) -> None:
        if data.X.min() < 0:
            raise Declined("the data has negative values")
        self._data, self._retrained = data, retrained
        rates, log_priors = self._learn(estimator)
        self._weights = np.ascontiguousarray(np.log(rates))
        sizes = data.magnitude * (1 + np.abs(self._weights).max(axis=1)) + rates.max(axis=1)
        # What every model starts from, and what each of its columns adds.
        self._bias, self._biases = log_priors, -rates
        self._margin, self._margins = data.rounding, data.rounding * sizes
        if not retrained:  # every column is in the sum, and a working one adds its deviation
            self._bias += data.centre() @ self._weights - rates.sum(axis=0)
            self._margin += self._margins.sum()
            self._biases, self._margins = np.zeros_like(rates), np.zeros_like(sizes)

    def _learn(self, estimator: Estimator) -> tuple[FloatArray, FloatArray]:
        """Return the rates as (column, class), and the log priors."""
        classes = ClassMoments(self._data)
        rates = poisson_rates(classes.sums.T, classes.counts.astype(float)).T
        shares = classes.counts if estimator.fit_prior else np.ones(len(classes.counts))
        return rates, np.log(shares / shares.sum())

    def _models(self, order: IntArray, widths: IntArray) -> tuple[FloatArray, ...]:
        """Return the columns' weights, and each width's biases and margin."""
        biases = self._bias + leading_sums(self._biases[order], widths)
        margins = self._margin + leading_sums(self._margins[order], widths)
        return self._weights[order], biases, margins

    def scores(self, order: IntArray, widths: IntArray) -> FloatArray:
        data, (weights, biases, margins) = self._data, self._models(order, widths)
        rowwise_width = 1 if self._retrained else 0
        metrics = ClassMetrics(data, order, widths, log_softmax, rowwise_width=rowwise_width)
        for rows, values in data.blocks(order):
            for point, outputs in enumerate(running_outputs(weights, values, widths, biases)):
                metrics.predict_with_ties(point, rows, outputs, TIE, margins[point])
                metrics.add_decisions(point, outputs, margins[point] + TIE)
        return metrics.scores()

    def joined(self, sets: Sets) -> FloatArray:
        outputs = sets.outputs(self._weights[sets.columns], self._data.valid_columns)
        outputs += (self._bias + self._biases[sets.columns].sum(axis=1))[:, :, None]
        margins = self._margin + self._margins[sets.columns].sum(axis=1, keepdims=True)
        return self._validation_scores(outputs, margins)

    def _validation_scores(self, outputs: FloatArray, margins: FloatArray) -> FloatArray:
        return validation_scores_with_ties(self._data, outputs, TIE, margins)


class PoissonBins(PoissonNaiveBayes):
    """``PoissonBayes``, whose classes are bins of the target, and which predicts their centres."""

    def _learn(self, estimator: Estimator) -> tuple[FloatArray, FloatArray]:
        data = self._data
        targets = data.y.reshape(len(data.y), -1).astype(float)
        self._truth = CentredTargets(data, targets)
        if not np.isfinite(targets).all() or not np.ptp(self._truth.sides[1], axis=1).all():
            raise Declined("a target is infinite, or does not vary in some fold")
        model = clone(estimator).fit(data.train, targets[: data.n_train])
        self._centres = np.ascontiguousarray((model.centres_ - self._truth.means).T)
        data.X = np.asfortranarray(data.X)  # each draw gathers columns
        return model.rates_.T, np.zeros(len(model.rates_))

    def scores(self, order: IntArray, widths: IntArray) -> FloatArray:
        data, (weights, biases, margins) = self._data, self._models(order, widths)
        metrics, n_bins = ErrorMetrics(self._truth, len(widths)), len(self._bias)
        likeliest = np.empty((len(widths), len(data.X)), dtype=np.min_scalar_type(n_bins))
        # Each bias is the weight of a column of ones, which saves a pass over all the bins.
        weights = np.insert(weights, widths, np.diff(biases, axis=0, prepend=0), axis=0)
        stops = widths + np.arange(1, len(widths) + 1)
        most_rows = min(max(BLOCK_LIKELIHOODS // n_bins, 256), BLOCK_ROWS)
        for rows, values in data.blocks(np.insert(order, widths, 0), most_rows):
            values[stops - 1] = 1
            for point, outputs in enumerate(running_products(weights, values, stops)):
                likeliest[point, rows], is_unsure = first_of_ties(outputs, TIE, margins[point])
                metrics.unsure[point] |= is_unsure
        for point, bins in enumerate(likeliest):
            metrics.add(point, slice(None), self._centres.take(bins, axis=1), 0.0)
        return metrics.scores()

    def _validation_scores(self, outputs: FloatArray, margins: FloatArray) -> FloatArray:
        likeliest, is_unsure = first_of_ties(outputs, TIE, margins[:, None])
        predicted = self._centres[:, likeliest].swapaxes(0, 1)
        scores = ErrorMetrics(self._truth, len(outputs)).validation_scores(predicted)
        return np.where(is_unsure, np.nan, scores)


POISSON_NB = Family(
    "poisson_nb",
    PoissonNB,
    PoissonNaiveBayes,
    {"fit_prior": flag},
    outage=partial(PoissonNaiveBayes, retrained=False),
    forward=PoissonNaiveBayes,
    has_decisions=True,
)
POISSON_BAYES = Family(
    "poisson_bayes",
    PoissonBayes,
    PoissonBins,
    {"bins": count},
    outage=partial(PoissonBins, retrained=False),
    forward=PoissonBins,
)

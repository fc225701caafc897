"""``PoissonNB`` on nested subsets, retrained or not."""

from functools import partial

import numpy as np

from fdc_tracking.classifiers import TIE, PoissonNB, poisson_rates
from fdc_tracking.compute.estimators import Estimator
from fdc_tracking.compute.shortcuts.algebra.joined import Sets
from fdc_tracking.compute.shortcuts.algebra.linear import leading_sums, running_outputs
from fdc_tracking.compute.shortcuts.algebra.moments import ClassMoments
from fdc_tracking.compute.shortcuts.declined import Declined
from fdc_tracking.compute.shortcuts.family import Family
from fdc_tracking.compute.shortcuts.parameters import flag
from fdc_tracking.compute.shortcuts.rows import FoldRows
from fdc_tracking.compute.shortcuts.tallies.classes import ClassTally, validation_scores_with_ties
from fdc_tracking.compute.shortcuts.tallies.probabilities import log_softmax
from fdc_tracking.curve import FloatArray, IntArray


class PoissonBayes:
    """Each column adds ``count × log(rate) - rate``, whatever the other columns are."""

    def __init__(self, data: FoldRows, estimator: Estimator, *, retrained: bool = True) -> None:
        if data.X.min() < 0:
            raise Declined("the data has negative values")
        classes = ClassMoments(data)
        rates = poisson_rates(classes.sums.T, classes.counts.astype(float)).T
        shares = classes.counts if estimator.fit_prior else np.ones(len(classes.counts))
        self._data, self._retrained = data, retrained
        self._weights = np.ascontiguousarray(np.log(rates))
        sizes = data.magnitude * (1 + np.abs(self._weights).max(axis=1)) + rates.max(axis=1)
        # What every model starts from, and what each of its columns adds.
        self._bias, self._biases = np.log(shares / shares.sum()), -rates
        self._margin, self._margins = data.rounding, data.rounding * sizes
        if not retrained:  # every column is in the sum, and a working one adds its deviation
            self._bias += data.centre() @ self._weights - rates.sum(axis=0)
            self._margin += self._margins.sum()
            self._biases, self._margins = np.zeros_like(rates), np.zeros_like(sizes)

    def scores(self, order: IntArray, widths: IntArray) -> FloatArray:
        data, weights = self._data, self._weights[order]
        biases = self._bias + leading_sums(self._biases[order], widths)
        margins = self._margin + leading_sums(self._margins[order], widths)
        rowwise_width = 1 if self._retrained else 0
        tally = ClassTally(data, order, widths, log_softmax, rowwise_width=rowwise_width)
        for rows, values in data.blocks(order):
            for point, outputs in enumerate(running_outputs(weights, values, widths, biases)):
                tally.predict_with_ties(point, rows, outputs, TIE, margins[point])
                tally.grade(point, outputs, margins[point] + TIE)
        return tally.scores()

    def joined(self, sets: Sets) -> FloatArray:
        outputs = sets.outputs(self._weights[sets.columns], self._data.valid_columns)
        outputs += (self._bias + self._biases[sets.columns].sum(axis=1))[:, :, None]
        margins = self._margin + self._margins[sets.columns].sum(axis=1, keepdims=True)
        return validation_scores_with_ties(self._data, outputs, TIE, margins)


POISSON_NB = Family(
    "poisson_nb",
    PoissonNB,
    PoissonBayes,
    {"fit_prior": flag},
    outage=partial(PoissonBayes, retrained=False),
    forward=PoissonBayes,
    grades=True,
)

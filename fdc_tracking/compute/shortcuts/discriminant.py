"""``LinearDiscriminantAnalysis`` and ``NearestCentroid`` on nested subsets."""

import numpy as np
from numpy.typing import NDArray

from fdc_tracking.compute.estimators import Estimator
from fdc_tracking.compute.shortcuts.cholesky import factorise, reordered, solve
from fdc_tracking.compute.shortcuts.class_scores import ClassTally
from fdc_tracking.compute.shortcuts.covariance import Covariance
from fdc_tracking.compute.shortcuts.declined import Declined
from fdc_tracking.compute.shortcuts.linear import (
    leading_sums,
    running_outputs,
    running_products,
    tally_models,
)
from fdc_tracking.compute.shortcuts.moments import ClassMoments
from fdc_tracking.compute.shortcuts.rows import FLOAT64_ROUNDING, FoldRows
from fdc_tracking.curve import FloatArray, IntArray


class PlainDiscriminant:
    """The svd solver, which is textbook LDA for as long as it drops no direction."""

    def __init__(self, data: FoldRows, estimator: Estimator) -> None:
        if np.count_nonzero(~data.dead) > data.n_train - len(data.classes):
            raise Declined("there are more columns than training rows, and no shrinkage")
        data.centre()
        self._data, self._classes, self._tol = data, ClassMoments(data), estimator.tol
        # Its limit on conditioning also keeps each singular value either zero or above tol.
        self._covariance = Covariance(data, self._classes.pooled_covariance(), standardises=True)
        reach = data.magnitude / self._covariance.spread
        if reach.max() * data.rounding > 1e-2:
            raise Declined("a column varies by little more than its rounding in some fold")
        # Its SVD of the rows feels only the root of the condition number that our Cholesky does.
        condition = self._covariance.condition
        self._noise = (data.rounding * condition**0.5 + FLOAT64_ROUNDING * condition) * (1 + reach)

    def scores(self, order: IntArray, widths: IntArray) -> FloatArray:
        models = self._covariance.models(self._classes.means, order, widths)
        biases = np.log(self._classes.priors) - models.squared_norms / 2
        tally = ClassTally(self._data, len(widths))
        models.tally(tally, self._data, biases, self._noise)
        tally.unsure |= self._drops_a_direction(models.whitened, widths)
        return tally.scores()

    def _drops_a_direction(self, means: FloatArray, widths: IntArray) -> NDArray[np.bool_]:
        """The solver ignores directions in which the class means spread under tol of the most."""
        weighted = means * np.sqrt(self._classes.priors)
        between = np.array([total.copy() for total in running_products(weighted, weighted, widths)])
        spreads = np.linalg.eigvalsh(between)
        n_live = np.cumsum(np.any(means, axis=1))[widths - 1]
        rank = np.clip(n_live, 1, means.shape[1] - 1)
        least = spreads[np.arange(len(widths)), -rank]
        return np.asarray(least <= (1.1 * self._tol) ** 2 * spreads[:, -1])


class ShrunkDiscriminant:
    """The lsqr solver. It shrinks towards the subset's mean variance, so each size is solved."""

    def __init__(self, data: FoldRows, estimator: Estimator) -> None:
        data.centre()
        self._data, self._classes = data, ClassMoments(data)
        self._shrinkage = float(estimator.shrinkage)
        covariance = self._classes.pooled_covariance()
        self._variances = np.diag(covariance)
        self._covariance = (1 - self._shrinkage) * covariance

    def scores(self, order: IntArray, widths: IntArray) -> FloatArray:
        covariance, means = reordered(self._covariance, order), self._classes.means[order]
        ridges = self._shrinkage * leading_sums(self._variances[order], widths) / widths
        weights = np.zeros((len(widths), means.shape[1], len(order)))
        for point, (width, ridge) in enumerate(zip(widths.tolist(), ridges, strict=True)):
            factor = factorise(covariance[:width, :width], ridge)
            weights[point, :, :width] = solve(factor, means[:width]).T
        biases = np.log(self._classes.priors) - np.einsum("pkc,ck->pk", weights, means) / 2
        # scikit-learn does not centre, so its decisions are differences of terms of this size.
        terms = leading_sums(self._data.magnitude[order] ** 2, widths) / ridges
        margins = self._data.rounding * (1 + terms) * np.sqrt(widths / self._shrinkage)
        tally = ClassTally(self._data, len(widths))
        tally.unsure |= margins > 1  # the variances themselves may be rounding noise
        tally_models(tally, self._data, order, widths, weights, biases, margins)
        return tally.scores()


def discriminant(data: FoldRows, estimator: Estimator) -> PlainDiscriminant | ShrunkDiscriminant:
    return (PlainDiscriminant if estimator.solver == "svd" else ShrunkDiscriminant)(data, estimator)


class Centroids:
    """The nearest mean is the one with the largest ``x · mean - |mean|² / 2``."""

    def __init__(self, data: FoldRows, estimator: Estimator) -> None:
        data.centre()
        self._data, self._means = data, ClassMoments(data).means

    def scores(self, order: IntArray, widths: IntArray) -> FloatArray:
        data, means = self._data, self._means[order]
        biases = leading_sums(means**2, widths) / -2
        margins = data.rounding * leading_sums(data.magnitude[order] ** 2, widths)
        tally = ClassTally(data, len(widths))
        for rows, values in data.blocks(order):
            for point, outputs in enumerate(running_outputs(means, values, widths, biases)):
                tally.add(point, rows, outputs, margins[point])
        return tally.scores()

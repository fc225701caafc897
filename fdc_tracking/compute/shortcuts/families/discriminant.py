"""``LinearDiscriminantAnalysis`` without shrinkage, on nested subsets."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from fdc_tracking.compute.estimators import Estimator
from fdc_tracking.compute.shortcuts.algebra.covariance import WORST_CONDITION, Covariance
from fdc_tracking.compute.shortcuts.algebra.joined import Products, Sets, diagonals, inverted
from fdc_tracking.compute.shortcuts.algebra.linear import (
    running_products,
)
from fdc_tracking.compute.shortcuts.algebra.moments import ClassMoments
from fdc_tracking.compute.shortcuts.algebra.outage import linear_outage
from fdc_tracking.compute.shortcuts.declined import Declined
from fdc_tracking.compute.shortcuts.family import Family
from fdc_tracking.compute.shortcuts.parameters import flag, one_of
from fdc_tracking.compute.shortcuts.rows import FLOAT64_ROUNDING, FoldRows
from fdc_tracking.compute.shortcuts.tallies.classes import ClassTally, validation_scores
from fdc_tracking.curve import FloatArray, IntArray


class PlainDiscriminant:
    """The svd solver, which is textbook LDA for as long as it drops no direction."""

    def __init__(self, data: FoldRows, estimator: Estimator) -> None:
        if np.count_nonzero(~data.dead) > data.n_train - len(data.classes):
            raise Declined("there are more columns than training rows, and no shrinkage")
        data.centre()
        self._data, self._classes, self._tol = data, ClassMoments(data), estimator.tol
        divisor = data.n_train - _degrees_lost_per_class() * len(data.classes)
        # Its limit on conditioning also keeps each singular value either zero or above tol.
        self._covariance = Covariance(data, self._classes.scatter() / divisor, standardises=True)
        reach = data.magnitude / self._covariance.spread
        if reach.max() * data.rounding > 1e-2:
            raise Declined("a column varies by little more than its rounding in some fold")
        # Its SVD of the rows feels only the root of the condition number that our Cholesky does.
        condition = self._covariance.condition
        self._noise = (data.rounding * condition**0.5 + FLOAT64_ROUNDING * condition) * (1 + reach)

    def scores(self, order: IntArray, widths: IntArray) -> FloatArray:
        models = self._covariance.models(self._classes.means, order, widths)
        biases = np.log(self._classes.priors) - models.squared_norms / 2
        tally = ClassTally(self._data, order, widths)
        models.tally(tally, self._data, biases, self._noise)
        tally.unsure |= self._drops_a_direction(models.whitened, widths)
        return tally.scores()

    def _drops_a_direction(self, means: FloatArray, widths: IntArray) -> NDArray[np.bool_]:
        weighted = means * np.sqrt(self._classes.priors)
        between = np.array([total.copy() for total in running_products(weighted, weighted, widths)])
        n_live = np.cumsum(np.any(means, axis=1))[widths - 1]
        return _drops_a_direction(between, n_live, self._tol)


class DiscriminantCandidates:
    def __init__(self, data: FoldRows, estimator: Estimator) -> None:
        data.centre()
        self._data, self._classes, self._tol = data, ClassMoments(data), estimator.tol
        divisor = 1 - _degrees_lost_per_class() * len(data.classes) / data.n_train
        self._products = Products(self._classes.scaled_deviations(slice(data.n_train)), divisor)
        self._reach = np.where(data.dead, 0, data.magnitude / np.sqrt(self._products.squares))

    def joined(self, sets: Sets) -> FloatArray:
        data, priors, reach = self._data, self._classes.priors, self._reach[sets.columns]
        means, dead = self._classes.means[sets.columns], data.dead[sets.columns]
        inverses, conditions = inverted(self._products.of(sets), dead)
        weights = inverses @ means
        between = np.nan_to_num(means.transpose(0, 2, 1) @ weights, posinf=0, neginf=0)
        outputs = sets.outputs(weights, data.valid_columns)
        outputs += (np.log(priors) - diagonals(between) / 2)[:, :, None]
        margins = data.rounding * conditions**0.5 + FLOAT64_ROUNDING * conditions
        margins *= np.linalg.norm(1 + reach, axis=1) * (1 + diagonals(between).max(axis=1) ** 0.5)
        between *= np.sqrt(np.outer(priors, priors))
        is_sound = (conditions < WORST_CONDITION) & (reach.max(axis=1) * data.rounding < 1e-2)
        is_sound &= ~_drops_a_direction(between, np.sum(~dead, axis=1), self._tol)
        return np.where(is_sound, validation_scores(data, outputs, margins), np.nan)


def _drops_a_direction(between: FloatArray, n_live: IntArray, tol: float) -> NDArray[np.bool_]:
    """The solver ignores directions in which the class means spread under tol of the most."""
    spreads = np.linalg.eigvalsh(between)
    least = spreads[np.arange(len(spreads)), -np.clip(n_live, 1, spreads.shape[1] - 1)]
    return np.asarray(least <= (1.1 * tol) ** 2 * spreads[:, -1])


@cache
def _degrees_lost_per_class() -> int:
    """Whether the installed solver divides the scatter by n − K, or by n. Versions differ."""
    # The means are 4 apart and the scatter is 4, so the coefficient is the divisor.
    model = LinearDiscriminantAnalysis().fit([[0.0], [2.0], [4.0], [6.0]], [0, 0, 1, 1])
    return round((4 - float(model.coef_[0, 0])) / 2)


PLAIN_LDA = Family(
    "lda",
    LinearDiscriminantAnalysis,
    PlainDiscriminant,
    settings={"store_covariance": flag},
    requires={"solver": one_of("svd")},
    outage=linear_outage,
    forward=DiscriminantCandidates,
    grades=True,
    multiplies_all_columns=True,
)

"""The rbf ``SVC`` on nested subsets: libsvm still fits, but is handed its kernel."""

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.svm import SVC

from fdc_tracking.compute.estimators import Estimator
from fdc_tracking.compute.shortcuts.algebra.distances import Distances, refuse_rough_means
from fdc_tracking.compute.shortcuts.algebra.linear import leading_sums
from fdc_tracking.compute.shortcuts.declined import Declined
from fdc_tracking.compute.shortcuts.family import Family
from fdc_tracking.compute.shortcuts.parameters import either, one_of, positive, seed
from fdc_tracking.compute.shortcuts.rows import FoldRows
from fdc_tracking.compute.shortcuts.tallies.classes import ClassTally
from fdc_tracking.curve import FloatArray, IntArray

MOST_KERNEL_BYTES = 2**29  # for the distances and the kernel together
# libsvm rounds its kernel to float32. Ours rounds to the same while gamma |x|² stays below this.
LARGEST_EXPONENT = 100
MARGIN = 1e-8


class SupportVectors:
    def __init__(self, data: FoldRows, estimator: Estimator) -> None:
        refuse_rough_means(data)
        if 16 * len(data.X) * data.n_train > MOST_KERNEL_BYTES:
            raise Declined(f"the kernel would take more than {MOST_KERNEL_BYTES >> 20} MB")
        # libsvm groups the rows by class in just this way, so it solves the same problem.
        data.sort_training_rows()
        self._data, self._gamma = data, estimator.gamma
        self._model = clone(estimator).set_params(kernel="precomputed", gamma="scale")
        self._means, self._variances = data.train.mean(axis=0), data.train.var(axis=0)
        self._sizes = self._means**2 + self._variances + (data.magnitude * data.imputed) ** 2
        self._kernel = np.empty((len(data.X), data.n_train))

    def scores(self, order: IntArray, widths: IntArray) -> FloatArray:
        data, kernel = self._data, self._kernel
        gammas = np.array([self._gamma_of(order[:width]) for width in widths])
        tally = ClassTally(data, len(widths))
        tally.unsure |= ~(gammas * leading_sums(self._sizes[order], widths) < LARGEST_EXPONENT)
        for point, distances in enumerate(Distances(data, order, widths).running(slice(None))):
            if tally.unsure[point]:
                continue
            np.exp(np.multiply(distances, -gammas[point], out=kernel), out=kernel)
            np.fill_diagonal(kernel, 1)
            with config_context(assume_finite=True):
                self._model.fit(kernel[: data.n_train], data.codes[: data.n_train])
            self._vote(tally, point)
        return tally.scores()

    def _gamma_of(self, columns: IntArray) -> float:
        if self._gamma == "scale":  # by the variance of all the subset's values
            variance = self._variances[columns].mean() + self._means[columns].var()
            return float(1 / (len(columns) * variance))
        return 1 / len(columns) if self._gamma == "auto" else float(self._gamma)

    def _vote(self, tally: ClassTally, point: int) -> None:
        """Each pair of classes casts a vote; of classes with equal votes, the first wins."""
        data, model = self._data, self._model
        n_classes = len(data.classes)
        weights = np.zeros((n_classes - 1, data.n_train))
        weights[:, model.support_] = model.dual_coef_
        bounds = np.searchsorted(data.codes[: data.n_train], np.arange(n_classes + 1))
        # (class, other class, row): what the class's own rows add to its contest with the other.
        pulls = [
            weights[:, members] @ self._kernel[:, members].T
            for members in map(slice, bounds, bounds[1:])
        ]
        votes = np.zeros((n_classes, len(data.X)), dtype=np.int32)
        sign = -1 if n_classes == 2 else 1  # scikit-learn turns the two-class case round
        pairs = zip(*np.triu_indices(n_classes, 1), model.intercept_, strict=True)
        for first, second, intercept in pairs:
            decisions = sign * (pulls[first][second - 1] + pulls[second][first] + intercept)
            tally.unsure[point] |= np.abs(decisions).min() < MARGIN * max(1, model.C)
            votes[first] += decisions > 0
            votes[second] += decisions <= 0
        tally.predicted[point] = votes.argmax(axis=0)


RBF_SVC = Family(
    "svc",
    SVC,
    SupportVectors,
    settings={
        "C": positive,
        "gamma": either(positive, one_of("auto")),
        "class_weight": one_of("balanced"),
        "cache_size": positive,
        "random_state": seed,
    },
)

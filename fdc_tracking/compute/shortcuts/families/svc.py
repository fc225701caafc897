"""The rbf ``SVC`` on nested subsets, and over ``C``: libsvm fits, but is handed its kernel."""

from collections.abc import Iterator, Sequence

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.svm import SVC

from fdc_tracking.compute.estimators import Estimator
from fdc_tracking.compute.meter import paced
from fdc_tracking.compute.shortcuts.families.neighbours import Distances, refuse_rough_means
from fdc_tracking.compute.shortcuts.family import Family, either, one_of, positive, seed
from fdc_tracking.compute.shortcuts.linear import leading_sums
from fdc_tracking.compute.shortcuts.metrics import ClassMetrics
from fdc_tracking.compute.shortcuts.rows import Declined, FoldRows
from fdc_tracking.curve import FloatArray, IntArray

MOST_KERNEL_BYTES = 2**29  # for the distances and the kernel together
# libsvm rounds its kernel to float32. Ours rounds to the same while gamma |x|² stays below this.
LARGEST_EXPONENT = 100
MARGIN = 1e-8


class _KernelMachine:
    """A fold's rbf kernel and its fits, for subsets or for values of ``C``."""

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

    def _kernels(self, order: IntArray, widths: IntArray) -> Iterator[int]:
        """Fill the kernel for each point in turn, but for those where libsvm's would differ."""
        gammas = np.array([self._gamma_of(order[:width]) for width in widths])
        is_exact = gammas * leading_sums(self._sizes[order], widths) < LARGEST_EXPONENT
        for point, distances in enumerate(
            Distances(self._data, order, widths).running(slice(None))
        ):
            if is_exact[point]:
                np.exp(np.multiply(distances, -gammas[point], out=self._kernel), out=self._kernel)
                np.fill_diagonal(self._kernel, 1)
                yield point

    def _gamma_of(self, columns: IntArray) -> float:
        if self._gamma == "scale":  # by the variance of all the subset's values
            variance = self._variances[columns].mean() + self._means[columns].var()
            return float(1 / (len(columns) * variance))
        return 1 / len(columns) if self._gamma == "auto" else float(self._gamma)

    def _fit_and_vote(self, metrics: ClassMetrics, point: int) -> None:
        """Fit, and let each pair of classes vote. Of classes with equal votes, the first wins."""
        data, model = self._data, self._model
        with config_context(assume_finite=True):
            model.fit(self._kernel[: data.n_train], data.codes[: data.n_train])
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
            metrics.unsure[point] |= np.abs(decisions).min() < MARGIN * max(1, model.C)
            votes[first] += decisions > 0
            votes[second] += decisions <= 0
        metrics.predicted[point] = votes.argmax(axis=0)


class SupportVectors(_KernelMachine):
    def scores(self, order: IntArray, widths: IntArray) -> FloatArray:
        metrics = ClassMetrics(self._data, order, widths)
        metrics.unsure[:] = True
        for _, point in zip(paced(widths.tolist()), self._kernels(order, widths), strict=False):
            metrics.unsure[point] = False
            self._fit_and_vote(metrics, point)
        return metrics.scores()


class SupportVectorCosts(_KernelMachine):
    """A validation curve over ``C``, from one kernel."""

    def scores(self, grid: Sequence[float]) -> FloatArray:
        if not list(self._kernels(*self._data.all_columns(1))):
            raise Declined("gamma is too large for a kernel that rounds as libsvm's does")
        metrics = ClassMetrics(self._data, *self._data.all_columns(len(grid)))
        for point, penalty in enumerate(paced(grid)):
            self._model.C = penalty
            self._fit_and_vote(metrics, point)
        return metrics.scores()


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
    grids={"C": SupportVectorCosts},
)

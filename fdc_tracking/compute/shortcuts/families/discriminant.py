"""``LinearDiscriminantAnalysis`` on nested subsets, with or without shrinkage."""

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from fdc_tracking.compute.estimators import Estimator
from fdc_tracking.compute.shortcuts.candidates import Products, Sets, diagonals, inverted
from fdc_tracking.compute.shortcuts.cholesky import WORST_CONDITION, Covariance, scatter_of
from fdc_tracking.compute.shortcuts.family import Family, flag, fraction, one_of
from fdc_tracking.compute.shortcuts.linear import (
    ClassMoments,
    add_models,
    leading_sums,
    linear_outage,
    running_products,
)
from fdc_tracking.compute.shortcuts.metrics import ClassMetrics, validation_scores
from fdc_tracking.compute.shortcuts.rows import (
    EPSILON,
    FLOAT64_ROUNDING,
    Declined,
    FoldRows,
    slices,
)
from fdc_tracking.curve import FloatArray, IntArray

MOST_WEIGHTS = 2**22  # held at once, for as many sizes as that allows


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
        sizes = data.magnitude / self._covariance.spread
        if sizes.max() * data.rounding > 1e-2:
            raise Declined("a column varies by little more than its rounding in some fold")
        # Its SVD of the rows feels only the root of the condition number that our Cholesky does.
        condition = self._covariance.condition
        self._noise = (data.rounding * condition**0.5 + FLOAT64_ROUNDING * condition) * (1 + sizes)

    def scores(self, order: IntArray, widths: IntArray) -> FloatArray:
        models = self._covariance.models(self._classes.means, order, widths)
        biases = np.log(self._classes.priors) - models.squared_norms / 2
        metrics = ClassMetrics(self._data, order, widths)
        models.add_to(metrics, self._data, biases, self._noise)
        metrics.unsure |= self._drops_a_direction(models.whitened, widths)
        return metrics.scores()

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
        self._sizes = np.where(data.dead, 0, data.magnitude / np.sqrt(self._products.squares))

    def joined(self, sets: Sets) -> FloatArray:
        data, priors, sizes = self._data, self._classes.priors, self._sizes[sets.columns]
        means, dead = self._classes.means[sets.columns], data.dead[sets.columns]
        inverses, conditions = inverted(self._products.of(sets), dead)
        weights = inverses @ means
        between = np.nan_to_num(means.transpose(0, 2, 1) @ weights, posinf=0, neginf=0)
        outputs = sets.outputs(weights, data.valid_columns)
        outputs += (np.log(priors) - diagonals(between) / 2)[:, :, None]
        margins = data.rounding * conditions**0.5 + FLOAT64_ROUNDING * conditions
        margins *= np.linalg.norm(1 + sizes, axis=1) * (1 + diagonals(between).max(axis=1) ** 0.5)
        between *= np.sqrt(np.outer(priors, priors))
        is_sound = (conditions < WORST_CONDITION) & (sizes.max(axis=1) * data.rounding < 1e-2)
        is_sound &= ~_drops_a_direction(between, np.sum(~dead, axis=1), self._tol)
        return np.where(is_sound, validation_scores(data, outputs, margins), np.nan)


def _drops_a_direction(between: FloatArray, n_live: IntArray, tol: float) -> NDArray[np.bool_]:
    """Return whether the class means spread under ``tol`` of the most in some direction."""
    spreads = np.linalg.eigvalsh(between)
    least = spreads[np.arange(len(spreads)), -np.clip(n_live, 1, spreads.shape[1] - 1)]
    return np.asarray(least <= (1.1 * tol) ** 2 * spreads[:, -1])


@cache
def _degrees_lost_per_class() -> int:
    """Return 1 if the installed solver divides the scatter by n − K, and 0 if by n."""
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
    has_decisions=True,
    multiplies_all_columns=True,
)


class _ShrunkDiscriminant(ABC):
    """The lsqr solver, on uncentred columns. Each size has its own target, and so its factor."""

    _targets: FloatArray  # (column, group): the diagonal that each scatter is shrunk towards

    def __init__(self, data: FoldRows, classes: ClassMoments, groups: list[FloatArray]) -> None:
        self._data, self._classes = data, classes
        self._scatter = scatter_of(groups)
        self._variances = np.column_stack([np.einsum("cr,cr->c", g, g) for g in groups])
        self._rounding = data.rounding

    @abstractmethod
    def _deviations(self) -> list[FloatArray]:
        """Return the groups anew, since holding on to them would double a curve's memory."""

    @cached_property
    def _products(self) -> list[Products]:
        return [Products(group) for group in self._deviations()]

    @abstractmethod
    def _shrink_joined(self, sets: Sets, scatters: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return what ``_shrink`` does, from scatters as (group, candidate, column, column)."""

    @abstractmethod
    def _shrink(self, order: IntArray, widths: IntArray) -> tuple[FloatArray, FloatArray]:
        """Return, as (point, group), the share of each scatter and the weight of its target."""

    def scores(self, order: IntArray, widths: IntArray) -> FloatArray:
        self._scatter.arrange(order)
        share, added = self._shrink(order, widths)
        at_once = max(1, MOST_WEIGHTS // (len(order) * len(self._classes.priors)))
        scores = [
            self._scores(order[: widths[points][-1]], widths[points], share[points], added[points])
            for points in slices(len(widths), at_once)
        ]
        return np.concatenate(scores)

    def _scores(
        self, order: IntArray, widths: IntArray, share: FloatArray, added: FloatArray
    ) -> FloatArray:
        means, shifts = self._classes.means[order], added @ self._targets[order].T
        weights = np.zeros((len(widths), means.shape[1], len(order)))
        for point, width in enumerate(widths.tolist()):
            solution = self._scatter.solve(share[point], shifts[point, :width], means[:width])
            weights[point, :, :width] = solution.T
        biases = np.log(self._classes.priors) - np.einsum("pkc,ck->pk", weights, means) / 2
        variances = share @ self._variances[order].T + shifts
        within = np.arange(len(order)) < widths[:, None]
        floors = np.where(within, shifts, np.inf)
        margins = self._margins(order, weights, variances * within, floors)
        metrics = ClassMetrics(self._data, order, widths)
        metrics.unsure |= ~(margins < 1)  # the variances themselves may be rounding noise
        add_models(metrics, self._data, order, widths, weights, biases, margins)
        return metrics.scores()

    def joined(self, sets: Sets) -> FloatArray:
        scatters = np.array([products.of(sets) for products in self._products])
        share, added = self._shrink_joined(sets, scatters)
        floors = np.einsum("cg,cig->ci", added, self._targets[sets.columns])
        matrices = np.einsum("cg,gcij->cij", share, scatters)
        means = self._classes.means[sets.columns]
        variances = diagonals(matrices)
        variances += floors
        weights = inverted(matrices)[0] @ means
        outputs = sets.outputs(weights, self._data.valid_columns)
        outputs += (np.log(self._classes.priors) - np.sum(weights * means, axis=1) / 2)[:, :, None]
        margins = self._margins(sets.columns, weights.transpose(0, 2, 1), variances, floors)
        return validation_scores(self._data, outputs, np.where(margins < 1, margins, np.nan))

    def _margins(
        self, columns: IntArray, weights: FloatArray, variances: FloatArray, floors: FloatArray
    ) -> FloatArray:
        """Return how far rounding may move a decision. ``floors`` bound the covariance below."""
        sizes = np.sqrt(np.sum(self._data.magnitude[columns] ** 2 / floors, 1))  # of a whitened row
        squares = np.square(weights).max(axis=1)
        of_entries = np.sqrt(np.max(variances / floors, axis=1) * np.sum(squares * variances, 1))
        # scikit-learn solves by an SVD of the matrix at its own scales, and drops what is lost.
        least = floors.min(axis=1)
        condition = variances.sum(axis=1) / least
        of_solver = 4 * EPSILON * condition * np.sqrt(least * squares.sum(axis=1))
        margins = self._rounding * (1 + sizes * (sizes + of_entries)) + sizes * of_solver
        return np.where(EPSILON * condition < 1e-3, margins, np.inf)


class FixedShrinkage(_ShrunkDiscriminant):
    """The pooled covariance, shrunk towards the subset's mean variance."""

    def __init__(self, data: FoldRows, estimator: Estimator) -> None:
        classes = ClassMoments(data)
        super().__init__(data, classes, [classes.scaled_deviations(slice(data.n_train))])
        self._shrinkage, self._targets = float(estimator.shrinkage), np.ones_like(self._variances)

    def _deviations(self) -> list[FloatArray]:
        return [self._classes.scaled_deviations(slice(self._data.n_train))]

    def _shrink(self, order: IntArray, widths: IntArray) -> tuple[FloatArray, FloatArray]:
        return self._towards(leading_sums(self._variances[order], widths) / widths[:, None])

    def _shrink_joined(self, sets: Sets, scatters: FloatArray) -> tuple[FloatArray, FloatArray]:
        return self._towards(self._variances[sets.columns].mean(axis=1))

    def _towards(self, mean_variances: FloatArray) -> tuple[FloatArray, FloatArray]:
        return np.full_like(mean_variances, 1 - self._shrinkage), self._shrinkage * mean_variances


class AutomaticShrinkage(_ShrunkDiscriminant):
    """Each class's correlations, shrunk by an amount that follows from their squares.

    scikit-learn standardises each class first. A column that is constant in the class keeps a
    scale of 1 there, so a dead channel is shrunk towards a variance near 1 like any other.
    """

    def __init__(self, data: FoldRows, estimator: Estimator) -> None:
        classes = ClassMoments(data)
        by_class = np.argsort(data.codes[: data.n_train], kind="stable")
        self._starts = np.cumsum(classes.counts) - classes.counts
        members = np.split(by_class, self._starts[1:])
        self._live = np.column_stack([np.ptp(data.X[rows], axis=0) > 0 for rows in members])
        deviations = classes.scaled_deviations(by_class)
        groups = np.split(deviations, self._starts[1:], axis=1)
        for group, live in zip(groups, self._live.T, strict=True):
            group[~live] = 0
        super().__init__(data, classes, groups)
        self._targets = np.where(self._live, self._variances, classes.priors)
        sizes = np.max(
            self._live * data.magnitude[:, None] / np.sqrt(self._targets / classes.priors)
        )
        if not sizes * max(data.rounding, 10 * data.n_train * EPSILON) < 0.1:
            raise Declined("a column varies by little more than its rounding in some class")
        self._rounding += 10 * float(data.limits.eps) * sizes
        for group, target in zip(groups, self._targets.T, strict=True):
            group /= np.sqrt(target)[:, None]
        # (column, row): each class's standardised values, squared and over its number of rows.
        self._squares = np.square(deviations, out=deviations)

    def _deviations(self) -> list[FloatArray]:
        codes = self._data.codes[: self._data.n_train]
        return [
            self._classes.scaled_deviations(np.flatnonzero(codes == code)) * live[:, None]
            for code, live in enumerate(self._live.T)
        ]

    def _shrink(self, order: IntArray, widths: IntArray) -> tuple[FloatArray, FloatArray]:
        norms = self._scatter.squared_norms(np.sqrt(self._targets[order]), widths)
        fourth_moments, lengths = np.empty_like(norms), np.zeros(self._data.n_train)
        for point, added in enumerate(np.split(order, widths[:-1])):
            lengths += self._squares[added].sum(axis=0)
            fourth_moments[point] = np.add.reduceat(lengths**2, self._starts)
        return self._amounts(norms, fourth_moments, leading_sums(self._live[order], widths), widths)

    def _shrink_joined(self, sets: Sets, scatters: FloatArray) -> tuple[FloatArray, FloatArray]:
        inverse = 1 / self._targets.T[:, sets.columns]
        norms = np.sum((np.square(scatters) @ inverse[..., None])[..., 0] * inverse, axis=2).T
        lengths = self._squares[sets.added].sum(axis=1) + self._squares[sets.chosen].sum(axis=0)
        fourth_moments = np.add.reduceat(lengths**2, self._starts, axis=1)
        widths = np.full(len(norms), sets.columns.shape[1])
        return self._amounts(norms, fourth_moments, self._live[sets.columns].sum(axis=1), widths)

    def _amounts(
        self, norms: FloatArray, fourth_moments: FloatArray, n_live: FloatArray, widths: IntArray
    ) -> tuple[FloatArray, FloatArray]:
        mean_variances = n_live / widths[:, None]
        error = fourth_moments - norms / self._classes.counts
        distance = norms - n_live * mean_variances
        # Where the correlations are their own target, any shrinkage gives the same.
        shrinkage = np.where(distance > np.maximum(error, 0), np.maximum(error, 0) / distance, 1)
        shrinkage[widths == 1] = 1
        return 1 - shrinkage, shrinkage * mean_variances


FIXED_SHRINKAGE = Family(
    "lda",
    LinearDiscriminantAnalysis,
    FixedShrinkage,
    settings={"store_covariance": flag},
    requires={"solver": one_of("lsqr"), "shrinkage": fraction},
    outage=linear_outage,
    forward=FixedShrinkage,
    has_decisions=True,
    multiplies_all_columns=True,
)
AUTOMATIC_SHRINKAGE = replace(
    FIXED_SHRINKAGE,
    name="shrunk_lda",
    dropping=AutomaticShrinkage,
    forward=AutomaticShrinkage,
    requires={"solver": one_of("lsqr"), "shrinkage": one_of("auto")},
)

"""Score against the number of training rows."""

from dataclasses import dataclass

import numpy as np
from sklearn.utils import get_tags

from fdc_tracking.compute.fitting import TRAIN, Refitter
from fdc_tracking.compute.problem import Problem
from fdc_tracking.compute.problem.folds import stratified_order
from fdc_tracking.compute.problem.targets import class_labels
from fdc_tracking.compute.sweeps.plan import FIVE_FRACTIONS, CellPlan, Sizes, resolve_sizes
from fdc_tracking.compute.tasks import Cell
from fdc_tracking.curve import Axis
from fdc_tracking.errors import ConfigError


@dataclass(frozen=True)
class Learning:
    """Refit on nested, stratified random subsets of each fold's training rows.

    Parameters
    ----------
    sizes : iterable, default=(0.1, 0.325, 0.55, 0.775, 1.0)
        Counts of rows, or fractions of the smallest training fold.
    draws : int, default=5
        The number of random subsets of each size.
    seed : int, default=0
        Of the draws.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from fdc_tracking import Learning, compute_curve, load_dataset
    >>> compute_curve(GaussianNB(), load_dataset("iris"), sweep=Learning([30, 1.0])).x
    (30, 120)
    """

    sizes: Sizes = FIVE_FRACTIONS
    draws: int = 5
    seed: int = 0

    def plan(self, problem: Problem) -> "LearningPlan":
        estimator = problem.estimator
        if get_tags(estimator).input_tags.pairwise or not hasattr(estimator, "predict"):
            raise ConfigError("sweep=learning needs an estimator that predicts from features.")
        fewest = min(len(fold.train) for fold in problem.folds)
        sizes = resolve_sizes(self.sizes, fewest, "rows", "the smallest training fold")
        axis = Axis("n_rows", "training rows", "rows")
        return LearningPlan(problem, axis, sizes, self.draws, self.seed)


@dataclass(frozen=True, eq=False)
class LearningPlan(CellPlan):
    x: tuple[int, ...]
    seed: int

    kind = "learning"
    has_draws = True

    def refit(self, refitter: Refitter, point: int, draw: int) -> Cell:
        n_rows = len(self.problem.folds[refitter.fold].train)
        labels = class_labels(refitter.sides[TRAIN].y, self.problem.role)
        order = stratified_order(n_rows, labels, [self.seed, refitter.fold, draw])
        return refitter.cell(rows=np.sort(order[: self.x[point]]))

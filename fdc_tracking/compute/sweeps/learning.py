"""Score against the number of training rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.utils import get_tags

from fdc_tracking.compute.problem import Problem
from fdc_tracking.compute.refit import TRAIN, Refitter
from fdc_tracking.compute.sweeps.plan import CellPlan, check_size
from fdc_tracking.compute.sweeps.sizes import FIVE_FRACTIONS, Sizes, resolve_sizes
from fdc_tracking.compute.targets import class_labels
from fdc_tracking.compute.tasks import Cell
from fdc_tracking.curve import IntArray
from fdc_tracking.errors import ConfigError


@dataclass(frozen=True, eq=False)
class LearningPlan(CellPlan):
    x: tuple[int, ...]
    seed: int

    kind = "learning"

    def refit(self, refitter: Refitter, point: int, draw: int) -> Cell:
        return refitter.cell(rows=np.sort(self._order(refitter, draw)[: self.x[point]]))

    def _order(self, refitter: Refitter, draw: int) -> IntArray:
        """The fold's training rows, shuffled so that any first few hold each class in its share."""
        n_rows = len(self.problem.folds[refitter.fold].train)
        order = np.random.default_rng([self.seed, refitter.fold, draw]).permutation(n_rows)
        labels = class_labels(refitter.y[TRAIN], self.problem.role)
        if labels is None:
            return order
        classes = pd.Series(order).groupby(labels[order])
        place_in_class = classes.cumcount() / classes.transform("size")
        return order[np.argsort(place_in_class.to_numpy(), kind="stable")]


@dataclass(frozen=True)
class Learning:
    """Refit on nested, stratified random subsets of each fold's training rows.

    ``sizes`` holds counts, or fractions of the smallest training fold.
    """

    sizes: Sizes = FIVE_FRACTIONS
    draws: int = 5
    seed: int = 0

    def plan(self, problem: Problem) -> LearningPlan:
        if get_tags(problem.estimator).input_tags.pairwise or not hasattr(
            problem.estimator, "predict"
        ):
            raise ConfigError("sweep=learning needs an estimator that predicts from features.")
        fewest = min(len(fold.train) for fold in problem.folds)
        sizes = resolve_sizes(self.sizes, fewest, "rows", "the smallest training fold")
        check_size(problem, len(sizes), self.draws)
        return LearningPlan(problem, "n_rows", sizes, self.draws, self.seed)

"""Evaluators that ask a family for a task's scores, and refit what it is unsure of."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from fdc_tracking.compute.estimators import Estimator, steps_of
from fdc_tracking.compute.fitting.refit import Refitter
from fdc_tracking.compute.shortcuts.declined import Declined
from fdc_tracking.compute.shortcuts.family import ForGrid, ForSubsets
from fdc_tracking.compute.shortcuts.rows import FoldRows
from fdc_tracking.compute.sweeps.dropping import DroppingPlan
from fdc_tracking.compute.sweeps.plan import CellPlan
from fdc_tracking.compute.sweeps.validation import ValidationPlan
from fdc_tracking.compute.tasks import Task, TaskResult, TaskScorer
from fdc_tracking.curve import FloatArray


@dataclass(frozen=True, eq=False)
class Shortcut(ABC):
    name: str
    plan: CellPlan

    @abstractmethod
    def _prepare(self, data: FoldRows, estimator: Estimator) -> Callable[[Task], FloatArray]:
        """Do a fold's shared work, or decline the fold."""

    def tasks(self) -> list[Task]:
        return self.plan.whole_tasks()

    def for_fold(self, fold: int) -> TaskScorer:
        problem = self.plan.problem
        try:
            # A division by zero leaves NaN, and so ends in a refit.
            with np.errstate(all="ignore"):
                quick = self._prepare(FoldRows(problem, fold), steps_of(problem.estimator)[-1])
        except Declined as declined:
            return partial(_declined, self.plan.for_fold(fold), str(declined))
        refitter = cache(lambda: Refitter(problem, fold))

        def score(task: Task) -> TaskResult:
            try:
                with np.errstate(all="ignore"):
                    result = TaskResult(task, quick(task))
            except Declined as declined:
                return _declined(self.plan.for_fold(fold), str(declined), task)
            for place in np.flatnonzero(~np.isfinite(result.scores).all(axis=(1, 2))):
                cell = self.plan.refit(refitter(), task.points[place], task.draw)
                result.scores[place] = cell.scores
                result.refits += 1
                if cell.failure:
                    result.failures.append((task.points[place], cell.failure))
            return result

        return score


def _declined(refit: TaskScorer, reason: str, task: Task) -> TaskResult:
    return replace(refit(task), declined=reason)


@dataclass(frozen=True, eq=False)
class DroppingShortcut(Shortcut):
    plan: DroppingPlan
    family: ForSubsets

    def _prepare(self, data: FoldRows, estimator: Estimator) -> Callable[[Task], FloatArray]:
        family, subsets = self.family(data, estimator), self.plan.subsets
        sizes, baseline = np.array(self.plan.x), data.problem.baseline[data.fold]

        def scores(task: Task) -> FloatArray:
            places = np.argsort(subsets.rankings[task.draw])[subsets.unit_of_column]
            order = np.argsort(places, kind="stable")
            widths = np.searchsorted(places[order], sizes[list(task.points)])
            n_constant = np.logical_and.accumulate(data.constant[order]).sum()
            fitted = widths > n_constant
            result = np.tile(baseline, (len(widths), 1, 1))
            if fitted.any():
                result[fitted] = family.scores(order[: widths[-1]], widths[fitted])
            return result

        return scores


@dataclass(frozen=True, eq=False)
class GridShortcut(Shortcut):
    plan: ValidationPlan
    family: ForGrid
    understood: tuple[int, ...]  # the points whose value the family can take

    def _prepare(self, data: FoldRows, estimator: Estimator) -> Callable[[Task], FloatArray]:
        family = self.family(data, estimator)

        def scores(task: Task) -> FloatArray:
            result = np.full((len(task.points), *data.problem.baseline.shape[1:]), np.nan)
            served = np.isin(task.points, self.understood)
            grid = [self.plan.grid[point] for point in np.array(task.points)[served]]
            result[served] = family.scores(grid)
            return result

        return scores

"""Evaluators that ask a family for a task's scores, and refit what it is unsure of."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import ClassVar, Self

import numpy as np
from sklearn import config_context

from fdc_tracking.compute.estimators import Estimator, steps_of
from fdc_tracking.compute.fitting import Refitter
from fdc_tracking.compute.problem import Problem
from fdc_tracking.compute.shortcuts.family import ForGrid, ForSubsets
from fdc_tracking.compute.shortcuts.ranking import GRADED_MEASURES, with_quick_ranks
from fdc_tracking.compute.shortcuts.rows import Declined, FoldRows
from fdc_tracking.compute.sweeps import Plan
from fdc_tracking.compute.sweeps.dropping import DroppingPlan, SubsetPlan
from fdc_tracking.compute.sweeps.forward import without_names
from fdc_tracking.compute.sweeps.time import TimePlan
from fdc_tracking.compute.sweeps.validation import ValidationPlan
from fdc_tracking.compute.tasks import Task, TaskResult, TaskScorer
from fdc_tracking.curve import FloatArray, IntArray

# Past this, and past the number of rows, one refit can cost more than the whole curve.
MOST_CHECKED_COLUMNS = 1000
MOST_CHECKED_VALUES = 2**22  # a refit holds several copies of them

# A task's scores as (point, side, scorer), with NaN where a refit must decide.
Shared = Callable[[Task], FloatArray]


@dataclass(frozen=True, eq=False)
class Shortcut(ABC):
    name: str
    plan: Plan

    # The catalogue has checked the settings, so a cell that is handed back need not do it again.
    knows_every_setting: ClassVar[bool] = True
    least_task_seconds: ClassVar[float] = 0.0

    @abstractmethod
    def _prepare(self, data: FoldRows, estimator: Estimator) -> Shared:
        """Do a fold's shared work, or decline the fold."""

    def tasks(self) -> list[Task]:
        return self.plan.whole_tasks()

    def on(self, problem: Problem) -> Self:
        return replace(self, plan=self.plan.on(problem))

    @property
    def _fitted_problem(self) -> Problem:
        return self.plan.problem

    def shared(self, fold: int) -> Shared:
        """The shortcut alone, with no refits. It may raise ``Declined``, now or for a task."""
        problem = self._fitted_problem
        is_graded = any(scorer.metric.measure in GRADED_MEASURES for scorer in problem.scorers)
        # A division by zero leaves NaN, and so ends in a refit.
        with np.errstate(all="ignore"):
            data = FoldRows(problem, fold, is_graded=is_graded)
            return np.errstate(all="ignore")(self._prepare(data, steps_of(problem.estimator)[-1]))

    def affordable(self, points: list[int], draw: int) -> list[int]:
        """Those of ``points`` that are cheap enough to refit as a check; at least one."""
        return points

    def for_fold(self, fold: int) -> TaskScorer:
        try:
            shared = self.shared(fold)
        except Declined as declined:
            return partial(_declined, self.plan.for_fold(fold), str(declined))

        @cache
        def refit() -> TaskScorer:
            return self.plan.on(with_quick_ranks(self.plan.problem)).for_fold(fold)

        def score(task: Task) -> TaskResult:
            try:
                scores = shared(task)
            except Declined as declined:
                return _declined(refit(), str(declined), task)
            unsure = ~np.isfinite(scores).all(axis=(1, 2))
            if not unsure.any():
                return TaskResult(task, scores)
            points = tuple(np.array(task.points)[unsure].tolist())
            with config_context(skip_parameter_validation=self.knows_every_setting):
                refitted = refit()(task._replace(points=points))
            scores[unsure] = refitted.scores
            return replace(refitted, task=task, scores=scores)

        return score


def _declined(refit: TaskScorer, reason: str, task: Task) -> TaskResult:
    return replace(refit(task), declined=reason)


def _nested_columns(plan: SubsetPlan, task: Task) -> tuple[IntArray, IntArray]:
    """The draw's columns in order, and how many of them each point has."""
    places = np.argsort(plan.subsets.rankings[task.draw])[plan.subsets.unit_of_column]
    order = np.argsort(places, kind="stable")
    widths = np.searchsorted(places[order], [plan.x[point] for point in task.points])
    return order[: widths[-1]], widths


@dataclass(frozen=True, eq=False)
class DroppingShortcut(Shortcut):
    plan: DroppingPlan
    family: ForSubsets

    def _prepare(self, data: FoldRows, estimator: Estimator) -> Shared:
        family, baseline = self.family(data, estimator), data.problem.baseline[data.fold]

        def scores(task: Task) -> FloatArray:
            order, widths = _nested_columns(self.plan, task)
            fitted = widths > np.logical_and.accumulate(data.constant[order]).sum()
            result = np.tile(baseline, (len(widths), 1, 1))
            if fitted.any():
                result[fitted] = family.scores(order, widths[fitted])
            return result

        return scores

    def affordable(self, points: list[int], draw: int) -> list[int]:
        widths = _nested_columns(self.plan, Task(0, draw, tuple(points)))[1]
        n_rows = len(self.plan.problem.data)
        most = min(max(MOST_CHECKED_COLUMNS, n_rows), MOST_CHECKED_VALUES // n_rows)
        return points[: max(1, int(np.sum(widths <= most)))]


@dataclass(frozen=True, eq=False)
class OutageShortcut(Shortcut):
    """scikit-learn fits the one model of each fold, and the family is handed its last step."""

    plan: SubsetPlan
    family: ForSubsets

    def _prepare(self, data: FoldRows, estimator: Estimator) -> Shared:
        model = Refitter(data.problem, data.fold).fit_and_score()[0]
        if model is None:
            raise Declined("the model cannot be fitted in some fold")
        data.allow_for_resting()
        family = self.family(data, steps_of(model)[-1])
        return lambda task: family.scores(*_nested_columns(self.plan, task))


@dataclass(frozen=True, eq=False)
class TimeShortcut(Shortcut):
    """The windows share their filling and scaling, and each is a family's only subset."""

    plan: TimePlan
    family: ForSubsets

    @property
    def _fitted_problem(self) -> Problem:
        return without_names(self.plan.fitted_problem)

    def _prepare(self, data: FoldRows, estimator: Estimator) -> Shared:
        unsure = np.full_like(data.problem.baseline[data.fold], np.nan)

        def scores(point: int) -> FloatArray:
            window = data.narrowed(self.plan.fitted_columns[point])
            if not window.constant.all():
                with suppress(Declined):
                    return np.asarray(
                        self.family(window, estimator).scores(*window.all_columns(1))[0]
                    )
            return unsure

        return lambda task: np.array([scores(point) for point in task.points])


@dataclass(frozen=True, eq=False)
class GridShortcut(Shortcut):
    plan: ValidationPlan
    family: ForGrid
    understood: tuple[int, ...]  # the points whose value the family can take

    knows_every_setting = False

    def _prepare(self, data: FoldRows, estimator: Estimator) -> Shared:
        family = self.family(data, estimator)

        def scores(task: Task) -> FloatArray:
            result = np.full((len(task.points), *data.problem.baseline.shape[1:]), np.nan)
            served = np.isin(task.points, self.understood)
            grid = [self.plan.grid[point] for point in np.array(task.points)[served]]
            result[served] = family.scores(grid)
            return result

        return scores

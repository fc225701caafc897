"""Evaluators that ask a family for a task's scores, and refit what it is unsure of.

The families copy what scikit-learn does today. The self-check notices a version that differs.
"""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import ClassVar, Self

import numpy as np
from sklearn import config_context
from threadpoolctl import threadpool_limits

from fdc_tracking.compute.arrays import dtypes_of
from fdc_tracking.compute.draws import ByDraw
from fdc_tracking.compute.estimators import Estimator, steps_of
from fdc_tracking.compute.fitting import Refitter, without_column_names
from fdc_tracking.compute.problem import Problem
from fdc_tracking.compute.shortcuts.family import ForGrid, ForSubsets
from fdc_tracking.compute.shortcuts.ranking import with_quick_ranks
from fdc_tracking.compute.shortcuts.rows import Declined, FoldRows
from fdc_tracking.compute.sweeps.dropping import SubsetPlan
from fdc_tracking.compute.sweeps.plan import ColumnsPlan, Plan
from fdc_tracking.compute.sweeps.validation import ValidationPlan
from fdc_tracking.compute.tasks import Task, TaskResult, TaskScorer
from fdc_tracking.compute.workers import Workers, run_tasks
from fdc_tracking.curve import FloatArray

# Past this, and past the number of rows, one refit can cost more than the whole curve.
MOST_CHECKED_COLUMNS = 1000
MOST_CHECKED_VALUES = 2**22  # a refit holds several copies of them
# How far along its points each checked cell lies. Each comes from another part of the tasks.
# The largest subsets would cost as much again, and go through the same code.
CHECKED_PLACES = (0.6, 0.3, 0.1)
# Ten times what the shortcuts promise.
TOLERANCE, FLOAT32_TOLERANCE = 1e-8, 1e-4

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
        return self.plan.fitted_problem

    def shared(self, fold: int) -> Shared:
        """Return the shortcut with no refits. It may raise ``Declined``, now or for a task."""
        problem = self._fitted_problem
        # A division by zero leaves NaN, and so ends in a refit.
        with np.errstate(all="ignore"):
            data = FoldRows(problem, fold)
            return np.errstate(all="ignore")(self._prepare(data, steps_of(problem.estimator)[-1]))

    def affordable(self, points: list[int], draw: int) -> list[int]:
        """Return those of ``points`` that are cheap enough to refit as a check; at least one."""
        return points

    def for_fold(self, fold: int) -> TaskScorer:
        try:
            shared = self.shared(fold)
        except Declined as declined:
            reason, plain = str(declined), self.plan.for_fold(fold)
            return lambda task: replace(plain(task), declined=reason)

        @cache
        def refit() -> TaskScorer:
            return self.plan.on(with_quick_ranks(self.plan.problem)).for_fold(fold)

        def score(task: Task) -> TaskResult:
            try:
                scores = shared(task)
            except Declined as declined:
                return replace(refit()(task), declined=str(declined))
            unsure = ~np.isfinite(scores).all(axis=(1, 2))
            if not unsure.any():
                return TaskResult(task, scores)
            points = tuple(np.array(task.points)[unsure].tolist())
            with config_context(skip_parameter_validation=self.knows_every_setting):
                refitted = refit()(task._replace(points=points))
            scores[unsure] = refitted.scores
            return replace(refitted, task=task, scores=scores)

        return score

    def self_check(
        self, results: Sequence[TaskResult], places: Sequence[float] = CHECKED_PLACES
    ) -> str | None:
        """Refit a few cells, and return how one differs, or None if they all agree."""
        plan, cells = self.plan, self._cells_to_check(results, places)
        for refitted in run_tasks(ByDraw(plan, plan), sorted(cells), Workers(n_jobs=1)):
            (fold, _, (point,)), (expected,) = refitted.task, refitted.scores
            found = cells[refitted.task]
            agrees = abs(found - expected) <= tolerance(plan.problem, fold, expected)
            for side, at in np.argwhere(~agrees):
                return (
                    f"the {self.name} shortcut failed its self-check: at {plan.axis.name}="
                    f"{plan.x[point]} in fold {fold}, its {('training', 'validation')[side]} "
                    f"{plan.problem.scorers[at].name} is {found[side, at]:.10g}, and a refit's is "
                    f"{expected[side, at]:.10g}"
                )
        return None

    def _cells_to_check(
        self, results: Sequence[TaskResult], places: Sequence[float]
    ) -> dict[Task, FloatArray]:
        """Return the same cells whatever the order of the results, and whoever computed them."""
        served = [r for r in sorted(results, key=lambda r: r.task) if r.refits < len(r.task.points)]
        own_points = cache(self._own_points)
        cells: dict[Task, FloatArray] = {}
        for turn, place in enumerate(places):
            start = turn * len(served) // len(places)
            for result in sorted(served[start:] + served[:start], key=lambda r: r.refits > 0):
                task = result.task
                if points := [
                    p for p in own_points(result) if task._replace(points=(p,)) not in cells
                ]:
                    point = points[round(place * (len(points) - 1))]
                    cells[task._replace(points=(point,))] = result.scores[task.points.index(point)]
                    break
        return cells

    def _own_points(self, result: TaskResult) -> list[int]:
        """Return the points worth a check: not refitted already, nor scoring as the baseline."""
        task, scores = result.task, result.scores
        if result.refits:  # a result does not say which they were
            with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
                scores = self.on(self.plan.problem.drawn(task.draw)).shared(task.fold)(task)
        is_baseline = np.all(result.scores == self.plan.problem.baseline[task.fold], axis=(1, 2))
        is_own = np.isfinite(scores).all(axis=(1, 2))
        points = np.array(task.points)[is_own & ~is_baseline].tolist()
        return self.affordable(points, task.draw) if points else []


@dataclass(frozen=True, eq=False)
class NestedShortcut(Shortcut):
    """A shortcut for nested subsets, whose work a family shares within each draw."""

    plan: SubsetPlan
    family: ForSubsets

    def _prepare(self, data: FoldRows, estimator: Estimator) -> Shared:
        family, baseline = self.family(data, estimator), data.problem.baseline[data.fold]

        def scores(task: Task) -> FloatArray:
            order, widths = self.plan.nested_columns(task)
            fitted = widths > np.logical_and.accumulate(data.constant[order]).sum()
            result = np.tile(baseline, (len(widths), 1, 1))
            if fitted.any():
                result[fitted] = family.scores(order, widths[fitted])
            return result

        return scores

    def affordable(self, points: list[int], draw: int) -> list[int]:
        widths = self.plan.nested_columns(Task(0, draw, tuple(points)))[1]
        n_rows = len(self.plan.problem.data)
        most = min(max(MOST_CHECKED_COLUMNS, n_rows), MOST_CHECKED_VALUES // n_rows)
        return points[: max(1, int(np.sum(widths <= most)))]


@dataclass(frozen=True, eq=False)
class OutageShortcut(Shortcut):
    """A shortcut for one model per fold, which scikit-learn fits and a family reads."""

    plan: SubsetPlan
    family: ForSubsets

    def _prepare(self, data: FoldRows, estimator: Estimator) -> Shared:
        model = Refitter(data.problem, data.fold).fit_and_score()[0]
        if model is None:
            raise Declined("the model cannot be fitted in some fold")
        data.allow_for_fill_values()
        family = self.family(data, steps_of(model)[-1])
        return lambda task: family.scores(*self.plan.nested_columns(task))


@dataclass(frozen=True, eq=False)
class ColumnsShortcut(Shortcut):
    """A shortcut for any subsets of the columns, which share their filling and scaling."""

    plan: ColumnsPlan
    family: ForSubsets

    @property
    def _fitted_problem(self) -> Problem:
        return without_column_names(self.plan.fitted_problem)

    def _prepare(self, data: FoldRows, estimator: Estimator) -> Shared:
        unsure = np.full_like(data.problem.baseline[data.fold], np.nan)

        def scores(point: int, draw: int) -> FloatArray:
            subset = data.narrowed(self.plan.columns(point, draw))
            if not subset.constant.all():
                with suppress(Declined):
                    family = self.family(subset, estimator)
                    return np.asarray(family.scores(*subset.all_columns(1))[0])
            return unsure

        return lambda task: np.array([scores(point, task.draw) for point in task.points])


@dataclass(frozen=True, eq=False)
class GridShortcut(Shortcut):
    """A shortcut for the values of one parameter."""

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


def tolerance(problem: Problem, fold: int, expected: FloatArray | float) -> FloatArray:
    """Return the allowed error as (side, scorer). That of a loss scales with the dummy's too."""
    is_error = [scorer.metric.is_error for scorer in problem.scorers]
    units = np.fmax(np.abs(expected), np.where(is_error, np.abs(problem.baseline[fold]), 1))
    is_rough = problem.role == "regressor" and np.dtype(np.float32) in set(dtypes_of(problem.X))
    return np.asarray(units * (FLOAT32_TOLERANCE if is_rough else TOLERANCE))

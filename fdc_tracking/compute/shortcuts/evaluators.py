"""Evaluators that ask a family for a task's scores, and refit what it is unsure of.

The families copy what scikit-learn does today. The self-check notices a version that differs.
"""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np
from sklearn import config_context
from threadpoolctl import threadpool_limits

from fdc_tracking.compute.arrays import dtypes_of, take_columns
from fdc_tracking.compute.draws import ByDraw
from fdc_tracking.compute.estimators import Estimator, steps_of
from fdc_tracking.compute.fitting import VALID, Refitter, without_column_names
from fdc_tracking.compute.meter import paced
from fdc_tracking.compute.problem import Problem
from fdc_tracking.compute.shortcuts.candidates import Sets
from fdc_tracking.compute.shortcuts.family import Family, ForGrid, ForSubsets, Predicting
from fdc_tracking.compute.shortcuts.ranking import with_quick_ranks
from fdc_tracking.compute.shortcuts.rows import Declined, FoldRows, scatter_matrix, slices
from fdc_tracking.compute.sweeps.dropping import DroppingPlan, SubsetPlan
from fdc_tracking.compute.sweeps.forward import CandidateScores, ForwardPlan
from fdc_tracking.compute.sweeps.plan import RANKING, ColumnsPlan, Plan
from fdc_tracking.compute.sweeps.validation import ValidationPlan
from fdc_tracking.compute.tasks import Task, TaskResult, TaskScorer
from fdc_tracking.compute.workers import Workers, run_tasks
from fdc_tracking.curve import FloatArray, IntArray, Subsets

# Past this, and past the number of rows, one refit can cost more than the whole curve.
MOST_CHECKED_COLUMNS = 1000
MOST_CHECKED_VALUES = 2**22  # a refit holds several copies of them
# How far along its points each checked cell lies. Each comes from another part of the tasks.
# The largest subsets would cost as much again, and go through the same code.
CHECKED_PLACES = (0.6, 0.3, 0.1)
# Ten times what the shortcuts promise.
TOLERANCE, FLOAT32_TOLERANCE = 1e-8, 1e-4

BATCH_CELLS = 2**18  # candidates × rows × outputs; more would leave the processor's cache


class Shared(NamedTuple):
    """A fold's shared work."""

    scores: Callable[[Task], FloatArray]  # as (point, side, scorer); NaN where a refit must decide
    scorer: object = None  # the family's


@dataclass(frozen=True, eq=False)
class Shortcut(ABC):
    name: str
    plan: Plan
    predicts: bool = field(default=False, kw_only=True)  # a regression's rows, in the first draw

    # The catalogue has checked the settings, so a cell that is handed back need not do it again.
    knows_every_setting: ClassVar[bool] = True
    least_task_seconds: ClassVar[float] = 0.0

    @abstractmethod
    def _prepare(self, data: FoldRows, estimator: Estimator) -> Shared:
        """Do a fold's shared work, or decline the fold."""

    def tasks(self) -> list[Task]:
        return self.plan.whole_tasks()

    def on(self, problem: Problem) -> Self:
        return replace(self, plan=self.plan.on(problem), predicts=False)

    @property
    def _fitted_problem(self) -> Problem:
        return self.plan.fitted_problem

    @cached_property
    def _scatter(self) -> FloatArray:
        return scatter_matrix(np.asarray(self._fitted_problem.X))

    def shared(self, fold: int) -> Shared:
        """Return the shortcut with no refits. It may raise ``Declined``, now or for a task."""
        problem = self._fitted_problem
        # A division by zero leaves NaN, and so ends in a refit.
        with np.errstate(all="ignore"):
            data = FoldRows(problem, fold)
            if self.predicts and data.can_share_scatter:
                data.scatter = lambda: self._scatter
            shared = self._prepare(data, steps_of(problem.estimator)[-1])
        return shared._replace(scores=np.errstate(all="ignore")(shared.scores))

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
                scores, predicted = shared.scores(task), None
                if self.predicts and task.draw == 0 and isinstance(shared.scorer, Predicting):
                    predicted = shared.scorer.predictions()
            except Declined as declined:
                return replace(refit()(task), declined=str(declined))
            unsure = ~np.isfinite(scores).all(axis=(1, 2))
            if not unsure.any():
                return TaskResult(task, scores, predicted=predicted)
            points = tuple(np.array(task.points)[unsure].tolist())
            with config_context(skip_parameter_validation=self.knows_every_setting):
                refitted = refit()(task._replace(points=points))
            scores[unsure] = refitted.scores
            return replace(refitted, task=task, scores=scores, predicted=predicted)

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
                shared = self.on(self.plan.problem.drawn(task.draw)).shared(task.fold)
                scores = shared.scores(task)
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

        return Shared(scores, family)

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
        model = Refitter(data.problem, data.fold, scored=()).fit_and_score()[0]
        if model is None:
            raise Declined("the model cannot be fitted in some fold")
        data.allow_for_fill_values()
        family = self.family(data, steps_of(model)[-1])
        return Shared(lambda task: family.scores(*self.plan.nested_columns(task)), family)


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

        return Shared(lambda task: np.array([scores(at, task.draw) for at in paced(task.points)]))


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

        return Shared(scores)


def tolerance(problem: Problem, fold: int, expected: FloatArray | float) -> FloatArray:
    """Return the allowed error as (side, scorer). That of a loss scales with the dummy's too."""
    is_error = [scorer.metric.is_error for scorer in problem.scorers]
    units = np.fmax(np.abs(expected), np.where(is_error, np.abs(problem.baseline[fold]), 1))
    is_rough = problem.role == "regressor" and np.dtype(np.float32) in set(dtypes_of(problem.X))
    return np.asarray(units * (FLOAT32_TOLERANCE if is_rough else TOLERANCE))


@dataclass(frozen=True, eq=False)
class ForwardShortcut:
    name: str
    plan: ForwardPlan
    family: Family
    least_task_seconds: float = 0.0

    def tasks(self) -> list[Task]:
        return self.plan.tasks()

    def on(self, problem: Problem) -> Self:
        return replace(self, plan=self.plan.on(problem))

    def for_fold(self, fold: int) -> TaskScorer:
        def score_sets(chosen: Sequence[int], task: Task) -> TaskResult:
            return self._nested(chosen).for_fold(fold)(task)

        def score(task: Task) -> TaskResult:
            estimates = self.estimates(self.plan.inner_problem(fold))
            result = self.plan.choose_and_score(task, estimates, score_sets)
            return replace(result, declined=estimates.declined)

        return score

    def self_check(self, results: Sequence[TaskResult]) -> str | None:
        """Refit two inner scores and one set of the first served fold; return how one differs."""
        plan, served = self.plan, (r for r in results if not (r.declined or r.failures))
        if (result := min(served, key=lambda result: result.task, default=None)) is None:
            return None
        chosen, fold = result.tables[RANKING]["unit"].tolist()[: plan.x[-1]], result.task.fold
        inner = plan.inner_problem(fold)
        inner = replace(inner, folds=inner.folds[-1:])
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            estimates, refits = self.estimates(inner), CandidateScores(inner)
            for size in sorted({(len(chosen) + 1) // 2, len(chosen)}):
                earlier, added = map(plan.units.columns, (chosen[: size - 1], [chosen[size - 1]]))
                found = estimates.scores(earlier, [added]).item()
                expected = refits.refit(np.concatenate([earlier, added]), 0)
                agrees = abs(found - expected) <= tolerance(plan.problem, 0, expected)[VALID, 0]
                if np.isfinite(found) and not agrees:
                    return (
                        f"the {self.name} shortcut failed its self-check: an inner score at "
                        f"{plan.axis.name}={size} is {found:.10g}, and a refit's is {expected:.10g}"
                    )
        if plan.is_on_all_rows(fold):
            return None
        return self._nested(chosen).self_check([result], CHECKED_PLACES[:1])

    def estimates(self, inner: Problem) -> "SharedEstimates":
        return SharedEstimates(self.plan.problem, inner, self.family)

    def _nested(self, chosen: Sequence[int]) -> NestedShortcut:
        """Return a shortcut for the chosen sets, which are a dropping curve of one draw."""
        plan, problem = self.plan, self.plan.problem
        units, columns = np.sort(chosen), plan.units.columns(chosen)
        subsets = Subsets(
            tuple(plan.units.names[unit] for unit in units),
            np.searchsorted(units, plan.units.of_column[columns]),
            np.searchsorted(units, [chosen]),
        )
        narrow = replace(problem.with_features(take_columns(problem.X, columns)), pseudo=None)
        nested = DroppingPlan(narrow, plan.axis, plan.x, 1, subsets)
        return NestedShortcut(self.name, nested, self.family.dropping)


class SharedEstimates:
    def __init__(self, outer: Problem, inner: Problem, family: Family) -> None:
        self._outer, self._n_folds = outer, len(inner.folds)
        self._folds: dict[int, _InnerFold] = {}
        self.declined: str | None = None  # why no fold is served
        for fold in range(self._n_folds):
            try:
                self._folds[fold] = _InnerFold(inner, fold, family)
            except Declined as declined:
                self.declined = str(declined)
        self.declined = None if self._folds else self.declined
        scorers, self._stacked = [fold.scorer for fold in self._folds.values()], None
        if family.stacked and scorers and all(scorers):
            with np.errstate(all="ignore"):
                self._stacked = family.stacked(scorers)

    def scores(self, chosen: IntArray, candidates: Sequence[IntArray]) -> FloatArray:
        scores = np.full((len(candidates), self._n_folds), np.nan)
        widths = np.array([len(columns) for columns in candidates])
        if self._stacked and widths.max() == 1:
            with np.errstate(all="ignore"):
                of_all = self._stacked.scores(chosen)
            scores[:, list(self._folds)] = of_all[np.concatenate(candidates)]
        is_open = np.isnan(scores[:, list(self._folds)]).any(axis=1)
        for width in np.unique(widths[is_open]):
            alike = np.flatnonzero(is_open & (widths == width))
            cells = max(fold.cells(len(chosen) + width) for fold in self._folds.values())
            for batch in paced(slices(len(alike), max(1, BATCH_CELLS // cells))):
                sets = Sets.of(chosen, np.array([candidates[at] for at in alike[batch]]))
                for number, fold in self._folds.items():
                    scores[alike[batch], number] = fold.scores(sets)
        return scores

    def error_bound(self, scores: FloatArray) -> float:
        """Return the tolerance; 0 for accuracy, which is one count over another and so exact."""
        if self._outer.scorers[0].metric.measure == "accuracy":
            return 0.0
        return float(tolerance(self._outer, 0, np.nanmax(scores))[VALID, 0])


class _InnerFold:
    def __init__(self, problem: Problem, fold: int, family: Family) -> None:
        estimator = steps_of(problem.estimator)[-1]
        with np.errstate(all="ignore"):
            self._data = data = FoldRows(problem, fold)
            self._nested, self.scorer = None, None
            if (
                data.needs_decisions
            ):  # ranks and probabilities are worked out for one model at a time
                self._nested = family.dropping(data, estimator)
            elif family.forward:
                self.scorer = family.forward(data, estimator)
            self._n_outputs = len(data.classes) if data.has_classes else np.size(data.y[0])

    def cells(self, width: int) -> int:
        return self._n_outputs * max(len(self._data.X) - self._data.n_train, width**2)

    def scores(self, sets: Sets) -> FloatArray:
        with np.errstate(all="ignore"):
            scores = self.scorer.joined(sets) if self.scorer else self._one_by_one(sets)
        # What a model makes of constant columns alone is for a refit to show.
        return np.where(self._data.constant[sets.columns].all(axis=1), np.nan, scores)

    def _one_by_one(self, sets: Sets) -> FloatArray:
        assert self._nested is not None
        scores, width = np.full(len(sets.added), np.nan), np.array(sets.columns.shape[1:])
        for at in np.flatnonzero(~self._data.constant[sets.columns].all(axis=1)):
            with suppress(Declined):
                scores[at] = self._nested.scores(sets.columns[at], width)[0, VALID, 0]
        return scores

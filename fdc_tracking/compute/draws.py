"""Draws with data of their own: permutation tests, shift tests and pseudo-populations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Literal, Protocol, Self

import numpy as np
import pandas as pd
from sklearn.utils import get_tags

from fdc_tracking.compute.arrays import take_columns, take_rows
from fdc_tracking.compute.problem import DataSplit, Problem
from fdc_tracking.compute.problem.autocorrelation import (
    codes_of,
    factors_of,
    has_one_label_each,
    labelled_units,
    target_codes,
)
from fdc_tracking.compute.problem.folds import Fold
from fdc_tracking.compute.problem.targets import Target, class_labels
from fdc_tracking.compute.sweeps.plan import MOST_DRAWS, Plan, check_size
from fdc_tracking.compute.tasks import Evaluator, Key, Task, TaskResult, TaskScorer
from fdc_tracking.curve import FloatArray, IntArray, NullDistribution
from fdc_tracking.errors import ConfigError, did_you_mean

METHODS = ("permute", "shift")
FEWEST_SHIFTS = 19  # each way, with which p can reach 0.05


@dataclass(frozen=True, eq=False)
class ByDraw:
    """An evaluator that gives each draw its own data. Permutations follow the plan's draws."""

    evaluator: "PlanEvaluator"
    plan: Plan
    chance: "PermutationTest | None" = None

    @property
    def name(self) -> str:
        return self.evaluator.name

    @property
    def least_task_seconds(self) -> float:
        return self.evaluator.least_task_seconds

    def tasks(self) -> list[Task]:
        plan, points = self.plan, tuple(range(len(self.plan.x)))
        permutations = range(plan.draws, plan.draws + (self.chance.draws if self.chance else 0))
        folds = range(len(plan.problem.folds))
        extra = [Task(fold, draw, points) for fold in folds for draw in permutations]
        own = [task for task in self.evaluator.tasks() if task.draw < plan.draws]
        return sorted([*own, *extra], key=lambda task: task.fold)

    def with_draws(self, draws: int) -> Self:
        return replace(self, plan=self.plan.with_draws(draws))

    def key(self, task: Task) -> Key:
        """Return what a task's result is saved under, whatever the plan's number of draws."""
        if (shuffle := task.draw - self.plan.draws) < 0:
            return self.name, task
        rows = f" of draw {task.draw}" if self.plan.problem.pseudo else ""
        return f"{self.name} shuffle {shuffle}{rows}", self._in_the_plan(task)

    def _in_the_plan(self, task: Task) -> Task:
        """Return the task with the draw of the plan whose subsets it takes."""
        if self.chance and self.chance.method == "shift" and task.draw >= self.plan.draws:
            return task._replace(draw=0)  # its scores must differ by the shift alone
        return task._replace(draw=task.draw % self.plan.draws)

    def for_fold(self, fold: int) -> TaskScorer:
        plan = self.plan
        shared = None if plan.problem.pseudo else self.evaluator.for_fold(fold)
        tested = self.chance.trimmed(plan.problem, fold) if self.chance else plan.problem

        def score(task: Task) -> TaskResult:
            if shared and task.draw < plan.draws:
                return shared(task)
            problem, own = tested.drawn(task.draw), self._in_the_plan(task)
            if self.chance and task.draw >= plan.draws:
                problem = self.chance.applied(problem, task.draw - plan.draws, fold)
            result = self.evaluator.on(problem).for_fold(fold)(own)
            keeps_tables = own == task or plan.reports_tables
            return replace(result, task=task, tables=result.tables if keeps_tables else {})

        return score


class PlanEvaluator(Evaluator, Protocol):
    """An evaluator of a plan: the plan itself, or a shortcut."""

    def on(self, problem: Problem) -> Self:
        """Return an evaluator for other values in the same rows and columns, in as many folds."""

    def self_check(self, results: Sequence[TaskResult]) -> str | None:
        """Return how some of its results differ from refits, or None if they do not."""


@dataclass(frozen=True)
class PermutationTest:
    """A permutation test, or the shift test of Harris (2020).

    The features move and the target stays, so folds keep their classes.
    """

    method: Literal["permute", "shift"]
    draws: int = 100
    seed: int = 0
    shifts: tuple[int, ...] = ()  # in rows, one for each draw, once it is laid out for a plan

    def laid_out(self, plan: Plan) -> Self:
        """Return the test for this plan, or refuse one that it cannot give."""
        problem = plan.problem
        if self.method not in METHODS:
            raise ConfigError(
                f"there is no chance {self.method!r}. {did_you_mean(self.method, METHODS)}"
            )
        if not isinstance(self.draws, Integral) or not 1 <= self.draws <= MOST_DRAWS:
            raise ConfigError(
                f"chance.draws is {self.draws!r}; it must be from 1 to {MOST_DRAWS:,}."
            )
        if problem.y is None:
            raise ConfigError(f"chance={self.method} needs a target. Set dataset.target.")
        if self.method == "shift" and problem.pseudo:
            raise ConfigError("a pseudo-population has no order to shift. Use chance=permute.")
        check_size(problem, len(plan.x), plan.draws, self.draws)
        if self.method == "permute":
            return self
        labels = class_labels(problem.y, problem.role)
        if not (shifts := _shifts(len(problem.data), labels, self.draws, refits=True)):
            raise ConfigError(
                "chance=shift sets the first and last rows aside, and a class lies only there. "
                "Use chance=permute."
            )
        return replace(self, draws=len(shifts), shifts=shifts)

    def trimmed(self, problem: Problem, fold: int) -> Problem:
        """Return the problem on the middle rows, which no shift takes past an end."""
        if not self.shifts or fold == len(problem.folds):  # the task on all rows is never shifted
            return problem
        rows, reach = np.arange(len(problem.data)), max(self.shifts)
        middle, labels = rows[reach:-reach], class_labels(problem.y, problem.role)
        classes = np.zeros_like(rows) if labels is None else codes_of(labels)
        # Each middle row takes the part of the row that lies as far through its class.
        stands_for = np.full_like(rows, -1)
        for label in np.unique(classes):
            every, kept = rows[classes == label], middle[classes[middle] == label]
            stands_for[kept] = every[np.arange(len(kept)) * len(every) // len(kept)]
        folds = (Fold(*(rows[np.isin(stands_for, side)] for side in f)) for f in problem.folds)
        return replace(problem, folds=tuple(folds)).with_target(problem.y, fold)

    def applied(self, problem: Problem, draw: int, fold: int = 0) -> Problem:
        rng, data = np.random.default_rng([self.seed, draw, 1]), problem.data
        if self.shifts:
            return _with_rows_moved(problem, np.roll(np.arange(len(data)), self.shifts[draw]))
        if (units := labelled_units(data)) is not None:
            return problem.with_target(_relabelled(problem, units, rng), fold)
        within = _strata(data, np.arange(len(data)))
        rows = _permuted_within(within, rng)
        if (labels := class_labels(data.y, problem.role)) is not None:
            # Each class keeps its rows in order, as stratified folds would take them.
            kinds = codes_of(within, labels)
            rows[np.argsort(kinds, kind="stable")] = rows[np.lexsort((rows, kinds))]
        return _with_rows_moved(problem, rows)

    def null_distribution(self, scores: FloatArray, drift: float) -> NullDistribution:
        """Return the distribution of these (point, draw) scores."""
        if not self.shifts:
            return NullDistribution(self.method, scores, drift)
        real = self.shifts.index(0)
        unshifted = tuple(scores[:, real].tolist())
        return NullDistribution(self.method, np.delete(scores, real, axis=1), unshifted=unshifted)

    def variance_inflation(self, problem: Problem, columns: IntArray | None) -> float:
        """Return the variance inflation of the neighbours that a permutation parts."""
        data = replace(problem.data, groups=labelled_units(problem.data), conditions=None)
        return replace(problem, data=data).order(columns).drift


def shift_test(
    score: Callable[[IntArray, IntArray], float], n_rows: int, labels: Target
) -> float | None:
    """Return the p of ``score(rows of the predictions, rows of the target)``, with no refit."""
    shifts = _shifts(n_rows, labels, FEWEST_SHIFTS, refits=False)
    if (reach := max(shifts, default=0)) < FEWEST_SHIFTS:
        return None
    middle = np.arange(reach, n_rows - reach)
    scores = {shift: score(middle + shift, middle) for shift in shifts}
    return min(1.0, sum(not each < scores[0] for each in scores.values()) / (FEWEST_SHIFTS + 1))


def _shifts(n_rows: int, labels: Target, each_way: int, *, refits: bool) -> tuple[int, ...]:
    """Return evenly spaced shifts that leave half of the rows, and a fifth of each class."""
    reach, rows = n_rows // 4, np.arange(n_rows)
    if labels is not None:
        from_an_end = pd.Series(np.minimum(rows, rows[::-1]))
        reach = min(reach, int(from_an_end.groupby(labels).quantile(0.8).min()))
        runs = np.diff(np.flatnonzero(np.r_[True, labels[1:] != labels[:-1], True]))
        # A shift by a whole block of a regular design only renames the classes.
        if refits and np.mean(runs == np.median(runs)) > 0.5:
            reach = min(reach, max(int(np.median(runs)) - 1, FEWEST_SHIFTS))
    # Where the steps are short, few long ones tell more than many that change next to nothing.
    count = each_way if reach >= each_way else min(reach, FEWEST_SHIFTS)
    return tuple(k * (reach // count) for k in range(-count, count + 1)) if count else ()


def _strata(data: DataSplit, rows: IntArray) -> IntArray:
    """Return what these rows are permuted within: each factor that leaves labels to exchange."""
    strata, labels = np.zeros(len(rows), dtype=np.intp), target_codes(data)[rows]
    for factor in factors_of(data):
        if not has_one_label_each(finer := codes_of(strata, factor[rows]), labels):
            strata = finer
    return strata


def _with_rows_moved(problem: Problem, rows: IntArray) -> Problem:
    X = take_rows(problem.X, rows)
    is_kernel = get_tags(problem.estimator).input_tags.pairwise
    return problem.with_features(take_columns(X, rows) if is_kernel else X)


def _relabelled(problem: Problem, units: IntArray, rng: np.random.Generator) -> Target:
    """Permute the labels among the units. The few that have several keep theirs."""
    assert problem.y is not None
    labels, firsts = target_codes(problem.data), np.unique(units, return_index=True)[1]
    is_mixed = pd.Series(labels).groupby(units).nunique().to_numpy() > 1
    strata = _strata(problem.data, firsts)
    # Folds that were made to hold every class keep doing so.
    by_fold = codes_of(strata, *(np.isin(firsts, fold.valid) for fold in problem.folds))
    if pd.Series(labels[firsts]).groupby(by_fold).nunique().min() > 1:
        strata = by_fold
    donors = firsts[_permuted_within(codes_of(strata, is_mixed), rng)][units]
    return problem.y[np.where(is_mixed[units], np.arange(len(units)), donors)]


def _permuted_within(strata: IntArray, rng: np.random.Generator) -> IntArray:
    order = np.empty(len(strata), dtype=np.intp)
    order[np.argsort(strata, kind="stable")] = np.lexsort((rng.random(len(strata)), strata))
    return order

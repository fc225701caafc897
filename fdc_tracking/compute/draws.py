"""Draws with data of their own: permutation tests and pseudo-populations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Literal, Protocol, Self

import numpy as np
import pandas as pd
from sklearn.utils import get_tags

from fdc_tracking.compute.arrays import take_columns, take_rows
from fdc_tracking.compute.problem import DataSplit, Problem
from fdc_tracking.compute.problem.targets import class_labels
from fdc_tracking.compute.sweeps.plan import MOST_DRAWS, Plan, check_size
from fdc_tracking.compute.tasks import Evaluator, Task, TaskResult, TaskScorer
from fdc_tracking.curve import IntArray
from fdc_tracking.errors import ConfigError, did_you_mean

METHODS = ("permute", "shift")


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
        return sorted([*self.evaluator.tasks(), *extra], key=lambda task: task.fold)

    def for_fold(self, fold: int) -> TaskScorer:
        plan = self.plan
        shared = None if plan.problem.pseudo else self.evaluator.for_fold(fold)

        def score(task: Task) -> TaskResult:
            if shared and task.draw < plan.draws:
                return shared(task)
            problem = plan.problem.drawn(task.draw)
            if self.chance and task.draw >= plan.draws:
                problem = self.chance.applied(problem, task.draw - plan.draws)
            own = task._replace(draw=task.draw % plan.draws)
            result = self.evaluator.on(problem).for_fold(fold)(own)
            keeps_tables = own == task or plan.reports_tables
            return replace(result, task=task, tables=result.tables if keeps_tables else {})

        return score


class PlanEvaluator(Evaluator, Protocol):
    """An evaluator of a plan: the plan itself, or a shortcut."""

    def on(self, problem: Problem) -> Self:
        """Return an evaluator for other values in the same rows, columns and folds."""

    def self_check(self, results: Sequence[TaskResult]) -> str | None:
        """Return how some of its results differ from refits, or None if they do not."""


@dataclass(frozen=True)
class PermutationTest:
    """A permutation test. The features move and the target stays, so folds keep their classes."""

    method: Literal["permute", "shift"]
    draws: int = 100
    seed: int = 0

    def check(self, plan: Plan) -> None:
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

    def applied(self, problem: Problem, draw: int) -> Problem:
        rng, data = np.random.default_rng([self.seed, draw, 1]), problem.data
        if self.method == "shift":
            return _with_rows_moved(
                problem, np.roll(np.arange(len(data)), rng.integers(1, len(data)))
            )
        strata = np.zeros(len(data), dtype=np.intp)
        if data.conditions is not None:
            strata = _codes(*(cells for _, cells in data.conditions.items()))
        if _has_a_label_per_group(data):
            return _with_groups_relabelled(problem, strata, rng)
        within = strata if data.groups is None else _codes(strata, data.groups)
        rows = _permuted_within(within, rng)
        if (labels := class_labels(data.y, problem.role)) is not None:
            # Each class keeps its rows in order, as stratified folds would take them.
            kinds = _codes(within, labels)
            rows[np.argsort(kinds, kind="stable")] = rows[np.lexsort((rows, kinds))]
        return _with_rows_moved(problem, rows)

    def variance_inflation(self, problem: Problem) -> float:
        """Return the variance inflation of the neighbours that a permutation parts."""
        if self.method == "shift":
            return 1.0
        if not _has_a_label_per_group(problem.data):
            problem = replace(problem, data=replace(problem.data, groups=None))
        return problem.order().drift


def _has_a_label_per_group(data: DataSplit) -> bool:
    if data.groups is None:
        return False
    return bool(_codes(data.groups, _labels(data)).max() == _codes(data.groups).max())


def _labels(data: DataSplit) -> IntArray:
    assert data.y is not None
    return _codes(*data.y.reshape(len(data), -1).T)


def _with_rows_moved(problem: Problem, rows: IntArray) -> Problem:
    X = take_rows(problem.X, rows)
    is_kernel = get_tags(problem.estimator).input_tags.pairwise
    return problem.with_features(take_columns(X, rows) if is_kernel else X)


def _with_groups_relabelled(
    problem: Problem, strata: IntArray, rng: np.random.Generator
) -> Problem:
    """Permute the labels among the groups, each of which has just one."""
    assert problem.y is not None
    groups, labels = _codes(problem.data.groups), _labels(problem.data)
    firsts = np.unique(groups, return_index=True)[1]
    strata = strata[firsts]
    # Folds that were made to hold every class keep doing so.
    by_fold = _codes(strata, *(np.isin(firsts, fold.valid) for fold in problem.folds))
    if pd.Series(labels[firsts]).groupby(by_fold).nunique().min() > 1:
        strata = by_fold
    return problem.with_target(problem.y[firsts[_permuted_within(strata, rng)][groups]])


def _permuted_within(strata: IntArray, rng: np.random.Generator) -> IntArray:
    order = np.empty(len(strata), dtype=np.intp)
    order[np.argsort(strata, kind="stable")] = np.lexsort((rng.random(len(strata)), strata))
    return order


def _codes(*columns: object) -> IntArray:
    """Return a number for each mix of values, in order of appearance."""
    codes = np.zeros(1, dtype=np.intp)
    for column in columns:
        own, values = pd.factorize(np.asarray(column), use_na_sentinel=False)
        codes = pd.factorize(codes * len(values) + own)[0]
    return codes

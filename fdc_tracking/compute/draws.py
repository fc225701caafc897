"""Draws with data of their own: permutation tests and pseudo-populations."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Literal, Protocol, Self

import numpy as np
import pandas as pd
from sklearn.utils import get_tags

from fdc_tracking.compute.arrays import take_columns, take_rows
from fdc_tracking.compute.problem import DataSplit, Problem
from fdc_tracking.compute.problem.targets import class_labels
from fdc_tracking.compute.sweeps import Plan
from fdc_tracking.compute.sweeps.plan import MOST_DRAWS, check_size
from fdc_tracking.compute.tasks import Evaluator, Task, TaskResult, TaskScorer
from fdc_tracking.curve import IntArray
from fdc_tracking.errors import ConfigError, did_you_mean

METHODS = ("permute", "shift")


@dataclass(frozen=True)
class PermutationTest:
    """The features move and the target stays, so each fold keeps its share of every class."""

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
            return _moved(problem, np.roll(np.arange(len(data)), rng.integers(1, len(data))))
        strata = np.zeros(len(data), dtype=np.intp)
        if data.conditions is not None:
            strata = _codes(*(cells for _, cells in data.conditions.items()))
        if _has_a_label_per_group(data):
            return _with_groups_relabelled(problem, strata, rng)
        within = strata if data.groups is None else _codes(strata, data.groups)
        rows = _shuffled_within(within, rng)
        if (labels := class_labels(data.y, problem.role)) is not None:
            # Each class keeps its rows in order, as stratified folds would take them.
            kinds = _codes(within, labels)
            rows[np.argsort(kinds, kind="stable")] = rows[np.lexsort((rows, kinds))]
        return _moved(problem, rows)

    def drift(self, problem: Problem) -> float:
        """How alike the neighbours are that a shuffle parts. A shift parts none."""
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


def _moved(problem: Problem, rows: IntArray) -> Problem:
    X = take_rows(problem.X, rows)
    is_kernel = get_tags(problem.estimator).input_tags.pairwise
    return problem.with_features(take_columns(X, rows) if is_kernel else X)


def _with_groups_relabelled(
    problem: Problem, strata: IntArray, rng: np.random.Generator
) -> Problem:
    """Where each group has one label, shuffling within it would change nothing."""
    assert problem.y is not None
    groups, labels = _codes(problem.data.groups), _labels(problem.data)
    firsts = np.unique(groups, return_index=True)[1]
    strata = strata[firsts]
    # Folds that were made to hold every class keep doing so.
    by_fold = _codes(strata, *(np.isin(firsts, fold.valid) for fold in problem.folds))
    if pd.Series(labels[firsts]).groupby(by_fold).nunique().min() > 1:
        strata = by_fold
    return problem.with_target(problem.y[firsts[_shuffled_within(strata, rng)][groups]])


def _shuffled_within(strata: IntArray, rng: np.random.Generator) -> IntArray:
    order = np.empty(len(strata), dtype=np.intp)
    order[np.argsort(strata, kind="stable")] = np.lexsort((rng.random(len(strata)), strata))
    return order


def _codes(*columns: object) -> IntArray:
    """A number for each mix of values, in order of appearance."""
    codes = np.zeros(1, dtype=np.intp)
    for column in columns:
        own, values = pd.factorize(np.asarray(column), use_na_sentinel=False)
        codes = pd.factorize(codes * len(values) + own)[0]
    return codes


class PlanEvaluator(Evaluator, Protocol):
    def on(self, problem: Problem) -> Self:
        """For other values in the same rows, columns and folds."""


@dataclass(frozen=True, eq=False)
class ByDraw:
    """Gives each draw its own data. The draws of ``chance`` are numbered on from the plan's."""

    evaluator: PlanEvaluator
    plan: Plan
    chance: PermutationTest | None = None

    @property
    def name(self) -> str:
        return self.evaluator.name

    @property
    def least_task_seconds(self) -> float:
        return self.evaluator.least_task_seconds

    def tasks(self) -> list[Task]:
        plan, points = self.plan, tuple(range(len(self.plan.x)))
        shuffles = range(plan.draws, plan.draws + (self.chance.draws if self.chance else 0))
        folds = range(len(plan.problem.folds))
        extra = [Task(fold, draw, points) for fold in folds for draw in shuffles]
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
            is_kept = own == task or plan.reports_tables
            return replace(result, task=task, tables=result.tables if is_kept else {})

        return score

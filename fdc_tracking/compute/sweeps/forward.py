"""Trying out candidates for a set of columns, on inner folds."""

import math
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral, Real
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.compose import ColumnTransformer
from sklearn.preprocessing import FunctionTransformer

from fdc_tracking.compute.arrays import is_numeric
from fdc_tracking.compute.estimators import parts_of
from fdc_tracking.compute.fitting import VALID, Refitter
from fdc_tracking.compute.problem import Problem
from fdc_tracking.compute.problem.baseline import dummy_scores, refuse_undefined
from fdc_tracking.compute.problem.folds import Across, Fold, Scheme, k_folds, make_folds
from fdc_tracking.compute.problem.targets import class_labels
from fdc_tracking.compute.sweeps.subsets import (
    ChoosingPlan,
    Units,
    make_units,
    refuse_fixed_columns,
)
from fdc_tracking.compute.tasks import Fault, Tables, Task, TaskResult, TaskScorer
from fdc_tracking.curve import FloatArray, IntArray, Subsets
from fdc_tracking.errors import ConfigError, DataError, FdcError

QUICKEST_FIT_SECONDS = 0.001
FREE = 1e-9  # of the highest price; what a price of 0 divides a gain by

INNER_FOLDS = 5


class Estimates(Protocol):
    """A quicker way to the scores of refits."""

    def scores(self, chosen: IntArray, candidates: Sequence[IntArray]) -> FloatArray:
        """(candidate, fold), each candidate joined to ``chosen``; NaN asks for a refit."""

    def doubt(self, scores: FloatArray) -> float:
        """How far any of them may be from its refit."""


class CandidateScores:
    """Validation scores alone, since nothing else bears on the choice."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.fault: Fault | None = None  # the latest, unless one may pass

    @cached_property
    def _refitters(self) -> list[Refitter]:
        plain = without_names(self.problem)
        return [Refitter(plain, fold, scored=(VALID,)) for fold in range(len(plain.folds))]

    def refit(self, columns: IntArray, fold: int) -> float:
        cell = self._refitters[fold].cell(columns=np.sort(columns))
        if cell.failure and not (self.fault and self.fault.transient):
            self.fault = cell.failure
        return float(cell.scores[VALID, 0])

    def score(self, columns: IntArray) -> float:
        """The mean over the folds. Without columns it is a dummy's, or NaN if there is none."""
        problem, folds = self.problem, self.problem.folds
        if len(columns):
            return float(np.mean([self.refit(columns, fold) for fold in range(len(folds))]))
        if problem.y is None or problem.role == "clusterer":
            return math.nan
        scores = (dummy_scores(problem.scorers[0], problem.role, problem.data, f) for f in folds)
        return float(np.mean([sides[VALID] for sides in scores]))

    def step(
        self, chosen: IntArray, candidates: Sequence[IntArray], estimates: Estimates | None
    ) -> "Step":
        scores = np.full((len(candidates), len(self.problem.folds)), np.nan)
        scores = estimates.scores(chosen, candidates) if estimates else scores
        is_estimate = np.isfinite(scores)
        doubt = estimates.doubt(scores) if estimates and is_estimate.any() else 0.0
        step = Step(self, chosen, candidates, scores, is_estimate, doubt)
        step.refit(~is_estimate)
        return step


@dataclass
class Step:
    """The scores of all candidates for one place in the set."""

    trials: CandidateScores
    chosen: IntArray
    candidates: Sequence[IntArray]
    scores: FloatArray  # (candidate, fold)
    is_estimate: NDArray[np.bool_]
    doubt: float

    def means(self) -> FloatArray:
        return np.asarray(self.scores.mean(axis=1))

    def settle(self, might_win: NDArray[np.bool_]) -> None:
        """Refit those in a near tie."""
        if np.count_nonzero(might_win) > 1:
            self.refit(self.is_estimate & might_win[:, None])

    def refit(self, which: NDArray[np.bool_]) -> None:
        for at, fold in np.argwhere(which):
            if self.trials.fault and self.trials.fault.transient:
                return  # the whole choice will be made again
            columns = np.concatenate([self.chosen, self.candidates[at]])
            self.scores[at, fold] = self.trials.refit(columns, fold)


def without_names(problem: Problem) -> Problem:
    """scikit-learn spends longer on checking a frame than on a small fit."""
    X = problem.X
    might_read_names = not problem.scorers[0].standard or any(
        isinstance(part, ColumnTransformer | FunctionTransformer)
        or (hasattr(part, "fit") and not type(part).__module__.startswith("sklearn."))
        for part in parts_of(problem.estimator)
    )
    if might_read_names or not (isinstance(X, pd.DataFrame) and is_numeric(X)):
        return problem
    if len(set(X.dtypes)) > 1:  # a subset's type would depend on the columns that it leaves out
        return problem
    return problem.with_features(X.to_numpy())


@dataclass(frozen=True, eq=False)
class ForwardPlan(ChoosingPlan):
    fixed: tuple[int, ...]
    costs: tuple[float, ...]  # of each unit, or none
    inner: tuple[tuple[Fold, ...], ...]  # within each fold's training rows, and then all rows

    kind = "forward"
    chosen_by = "forward selection"

    @property
    def least_task_seconds(self) -> float:
        fits = sum(len(self.units.names) - size for size in range(len(self.fixed), self.x[-1]))
        return fits * len(self.inner[0]) * QUICKEST_FIT_SECONDS

    @property
    def widest(self) -> int:
        return int(np.sort(np.bincount(self.units.of_column))[-self.x[-1] :].sum())

    def for_fold(self, fold: int) -> TaskScorer:
        def score(task: Task) -> TaskResult:
            chosen, fault = self.choose(CandidateScores(self.inner_problem(fold)))
            reached = self.reached(task, chosen)
            refitter = Refitter(self.problem, fold)
            cells = [
                refitter.cell(columns=self.units.columns(chosen[: self.x[point]]))
                for point in reached.points
            ]
            return self.result(task, TaskResult.of_cells(reached, cells), chosen, fault)

        return score

    def inner_problem(self, fold: int) -> Problem:
        return self.problem.on(self.inner[fold])

    def reached(self, task: Task, chosen: Sequence[int]) -> Task:
        """The points of ``task`` that there is a set to score for, and rows to score it on."""
        size = 0 if self.is_on_all_rows(task.fold) else len(chosen)
        return task._replace(points=tuple(p for p in task.points if self.x[p] <= size))

    def result(
        self, task: Task, scored: TaskResult, chosen: Sequence[int], fault: Fault | None
    ) -> TaskResult:
        """The whole task's, from that of the points which were reached."""
        scores = np.full((len(task.points), *self.problem.baseline.shape[1:]), np.nan)
        if scored.task.points:
            scores[: len(scored.task.points)] = scored.scores
        lost = [(point, fault) for point in task.points if fault and self.x[point] > len(chosen)]
        whole = replace(scored, task=task, scores=scores, failures=[*scored.failures, *lost])
        return self.ranked(whole, chosen)

    def choose(
        self, trials: CandidateScores, estimates: Estimates | None = None
    ) -> tuple[list[int], Fault | None]:
        """The units in the order of their choice, and why they stop short, if they do."""
        chosen, so_far = list(self.fixed), math.nan
        columns_of = self.units.column_lists()
        if self.costs:
            so_far = trials.score(self.units.columns(chosen))
        while len(chosen) < self.x[-1]:
            left = np.setdiff1d(np.arange(len(columns_of)), chosen)
            step = trials.step(self.units.columns(chosen), [columns_of[u] for u in left], estimates)
            if step.doubt:
                at_best, at_worst = (
                    self._merit(step.means() + shift, so_far, left)
                    for shift in (step.doubt, -step.doubt)
                )
                step.settle(at_best >= at_worst.max())
            means = step.means()
            if trials.fault and (trials.fault.transient or np.isnan(means).all()):
                return chosen, trials.fault
            merit = self._merit(means, so_far, left)
            tied = np.flatnonzero(merit == merit.max())
            best = tied[np.argmin(np.array(self.costs)[left[tied]]) if self.costs else 0]
            chosen, so_far = [*chosen, int(left[best])], means[best]
        return chosen, None

    def _merit(self, scores: FloatArray, so_far: float, units: IntArray) -> FloatArray:
        """The gain per cost. A loss is not divided, or the dearest unit would lose least."""
        if self.costs and not np.isnan(scores).all():
            gains = scores - (np.nanmin(scores) if math.isnan(so_far) else so_far)
            prices = np.array(self.costs)[units].clip(min=FREE * (max(self.costs) or 1))
            scores = np.where(gains > 0, gains / prices, gains)
        return np.where(np.isnan(scores), -np.inf, np.maximum(scores, np.finfo(float).min))

    def used_subsets(self, tables: Tables) -> Subsets:
        subsets = super().used_subsets(tables)
        return replace(subsets, depth=self.x[-1], n_fixed=len(self.fixed), costs=self.costs)


@dataclass(frozen=True)
class Forward:
    """Add one feature at a time: that which most raises an inner score on the training rows.

    Parameters
    ----------
    max_size : int, default=20
        The size of the largest set, or all features if they are fewer.
    fixed : list of str, optional
        The names of features, or of units, that are in every set.
    costs : dict, optional
        Prices by name; any other name's is 1. Each step then takes the largest gain per cost.
    units : sequence, optional
        As for :class:`Dropping`.

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> from fdc_tracking import Forward, compute_curve, load_dataset
    >>> sweep = Forward(max_size=3, fixed=["age"])
    >>> compute_curve(Ridge(0.1), load_dataset("diabetes"), sweep=sweep).names(3, fold=0)
    ['age', 'bmi', 's5']
    """

    max_size: int = 20
    fixed: Iterable[str | int] | None = None
    costs: Mapping[Any, float] | None = None
    units: Sequence[Any] | None = None

    def plan(self, problem: Problem) -> ForwardPlan:
        units = make_units(problem, self.units)
        refuse_fixed_columns(problem)
        fixed = tuple(dict.fromkeys(units.find(name, "sweep.fixed") for name in self._fixed()))
        least = max(len(fixed), 1)
        most: Any = len(units.names) if self.max_size in ("all",) else self.max_size
        if isinstance(most, bool) or not isinstance(most, Integral) or int(most) < least:
            because = f", since {least} {units.noun} are fixed" * (least > 1)
            raise ConfigError(
                f"sweep.max_size is {most!r}; it must be a count of {least} or more{because}."
            )
        sizes = tuple(range(least, min(int(most), len(units.names)) + 1))
        training = (*(fold.train for fold in problem.folds), np.arange(len(problem.data)))
        inner = tuple(inner_folds(problem, rows) for rows in training)
        return ForwardPlan(problem, units.axis, sizes, 1, units, fixed, self._costs(units), inner)

    def _fixed(self) -> list[Any]:
        if isinstance(self.fixed, Iterable) and not isinstance(self.fixed, str):
            return list(self.fixed)
        return [] if self.fixed is None else [self.fixed]

    def _costs(self, units: Units) -> tuple[float, ...]:
        try:
            prices = dict(() if self.costs is None else self.costs)
        except (TypeError, ValueError):
            raise ConfigError(
                f"sweep.costs is {self.costs!r}. Give prices by name, such as {{light:5,co2:40}}."
            ) from None
        costs = [1.0] * len(units.names)
        for name, price in prices.items():
            if not (isinstance(price, Real) and 0 <= float(price) < math.inf):
                raise ConfigError(
                    f"sweep.costs has {price!r} for {name!r}; a price is a number of 0 or more."
                )
            costs[units.find(name, "sweep.costs")] = float(price)
        return tuple(costs) if prices else ()


def inner_folds(problem: Problem, rows: IntArray) -> tuple[Fold, ...]:
    """Five of the outer kind, or fewer where these rows or their groups do not fill five."""
    if not hasattr(problem.estimator, "predict"):
        return (Fold(rows, rows),)
    y, groups = (None if of is None else of[rows] for of in (problem.y, problem.data.groups))
    labels = class_labels(y, problem.role)
    for cv in _of_the_outer_kind(problem):
        # A class with fewer rows than folds is warned of, and does no harm here.
        with suppress(FdcError), warnings.catch_warnings(action="ignore"):
            if isinstance(cv, Scheme):
                within = k_folds(cv, len(rows), labels, groups)
            elif isinstance(cv, Across):
                within = tuple(cv.named_folds(problem.data.take(rows), labels).values())
            else:
                within = make_folds(cv, problem.data.take(rows).X, y, labels, groups)
            folds = (Fold(rows[train], rows[valid]) for train, valid in within)
            if usable := tuple(fold for fold in folds if _is_usable(problem, fold)):
                return usable
    count = f"{len(rows)} rows" if groups is None else f"{len(set(groups.tolist()))} of the groups"
    raise DataError(
        f"a fold trains on {count}, which cannot be split again to choose features by "
        f"{problem.scorers[0].name}. Use other folds, or more data."
    )


def _of_the_outer_kind(problem: Problem) -> Iterator[Any]:
    outer = problem.cv
    if isinstance(outer, Across):
        yield Across(outer.column)
    for count in range(INNER_FOLDS, 1, -1):
        if hasattr(outer, "n_splits"):
            splitter = copy(outer)
            splitter.n_splits = count
            yield splitter
        elif isinstance(outer, Scheme) and outer.name not in ("split", "none"):
            yield replace(outer, folds=count)
        else:
            yield Scheme(_likeliest_scheme(problem), count, seed=getattr(outer, "seed", 0))


def _likeliest_scheme(problem: Problem) -> str:
    """For folds that come with no recipe for five more."""
    if len(problem.folds) > 1 and all(f.train.max() < f.valid.min() for f in problem.folds):
        return "time"
    is_shuffled = getattr(problem.cv, "shuffle", False) or hasattr(problem.cv, "n_repeats")
    return "shuffled" if is_shuffled else "auto"


def _is_usable(problem: Problem, fold: Fold) -> bool:
    y, scorer = problem.y, problem.scorers[0]
    if y is None or problem.role == "clusterer":
        return True
    if problem.role == "classifier" and np.all(y[fold.train] == y[fold.train[0]]):
        return False
    try:
        if scorer.standard:
            refuse_undefined(scorer, problem.role, y, (fold,))
    except DataError:
        return False
    return True

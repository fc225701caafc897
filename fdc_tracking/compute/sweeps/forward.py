"""Score against the number of features that forward selection has added."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from fdc_tracking.compute.fitting.refit import Refitter
from fdc_tracking.compute.fitting.trials import Estimates, Trials
from fdc_tracking.compute.problem import Problem
from fdc_tracking.compute.problem.folds import Fold
from fdc_tracking.compute.problem.inner import inner_folds
from fdc_tracking.compute.sweeps.choosing import ChoosingPlan
from fdc_tracking.compute.sweeps.units import Units, make_units, refuse_fixed_columns
from fdc_tracking.compute.tasks import Fault, Task, TaskResult, TaskScorer
from fdc_tracking.compute.tasks.task import Tables
from fdc_tracking.curve import FloatArray, IntArray, Subsets
from fdc_tracking.errors import ConfigError

QUICKEST_FIT_SECONDS = 0.001
FREE = 1e-9  # of the highest price; what a price of 0 divides a gain by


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
            chosen, fault = self.choose(Trials(self.inner_problem(fold)))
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
        self, trials: Trials, estimates: Estimates | None = None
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
            if trials.fault and (trials.fault.passing or np.isnan(means).all()):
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
        training = (*(fold.train for fold in problem.folds), np.arange(len(problem.sample)))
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

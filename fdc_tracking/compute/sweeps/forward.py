"""Score against the number of features that forward selection has chosen on inner folds."""

import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from numbers import Integral, Real
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from fdc_tracking.compute.fitting import VALID, Refitter, without_column_names
from fdc_tracking.compute.meter import is_watched, now, paced, timed
from fdc_tracking.compute.problem import Problem
from fdc_tracking.compute.problem.baseline import dummy_scores, refuse_undefined
from fdc_tracking.compute.problem.folds import Across, Fold, Scheme, k_folds, make_folds
from fdc_tracking.compute.problem.targets import class_labels
from fdc_tracking.compute.sweeps.plan import (
    RANKING,
    ChoosingPlan,
    Saving,
    Units,
    make_units,
    refuse_fixed_columns,
)
from fdc_tracking.compute.tasks import Fault, Tables, Task, TaskResult, TaskScorer
from fdc_tracking.curve import FloatArray, IntArray, Subsets
from fdc_tracking.errors import ConfigError, DataError, FdcError

QUICKEST_FIT_SECONDS = 0.001
MANY_CANDIDATES = 100  # from which it costs next to nothing to time a few of them beforehand
CANDIDATES_TIMED, TIMING_SECONDS = 4, 0.2
FREE = 1e-9  # of the highest price; what a price of 0 divides a gain by
INNER_FOLDS = 5
USELESS = 0.05  # of what a unit gained when it came; if it is now missed by less, it goes
ROUNDING = 1e-7  # of a score, by which a shortcut's may differ from a refit's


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
        Prices by name; any other name's is 1. Each step then takes the largest gain per cost, and
        drops those that it has made useless. A size then counts steps,
        and its set may be smaller.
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

    def plan(self, problem: Problem) -> "ForwardPlan":
        units = make_units(problem, self.units)
        refuse_fixed_columns(problem)
        fixed = tuple(dict.fromkeys(units.find(name, "sweep.fixed") for name in self._fixed()))
        least = max(len(fixed), 1)
        most: Any = len(units.names) if self.max_size in ("all",) else self.max_size
        if isinstance(most, bool) or not isinstance(most, Integral) or int(most) < least:
            because = f", since {least} {units.noun} are fixed" if least > 1 else ""
            raise ConfigError(
                f"sweep.max_size is {most!r}; it must be a count of {least} or more{because}."
            )
        sizes = tuple(range(least, min(int(most), len(units.names)) + 1))
        training = (*(fold.train for fold in problem.folds), np.arange(len(problem.data)))
        inner = tuple(_inner_folds(problem, rows) for rows in training)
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


@dataclass(frozen=True, eq=False)
class ForwardPlan(ChoosingPlan):
    fixed: tuple[int, ...]
    costs: tuple[float, ...]  # of each unit, or none
    inner: tuple[tuple[Fold, ...], ...]  # within each fold's training rows, and then all rows

    kind = "forward"
    varies = "chosen columns"
    chosen_by = "forward selection"

    @property
    def least_task_seconds(self) -> float:
        fits = sum(len(self.units.names) - size for size in range(len(self.fixed), self.x[-1]))
        return fits * len(self.inner[0]) * QUICKEST_FIT_SECONDS

    @property
    def widest(self) -> int:
        return int(np.sort(np.bincount(self.units.of_column))[-self.x[-1] :].sum())

    @property
    def saving(self) -> Saving:
        size = max(self.x[0], self.x[-1] // 4, 2)
        return Saving(
            "max_size", size, float(np.mean(self.cell_costs * (np.array(self.x) <= size)))
        )

    def for_fold(self, fold: int) -> TaskScorer:
        return lambda task: self.choose_and_score(task, None, partial(self._refit, dropped={}))

    def _refit(self, chosen: Sequence[int], task: Task, dropped: Mapping[int, int]) -> TaskResult:
        refitter, sizes = Refitter(self.problem, task.fold), (self.x[at] for at in task.points)
        sets = ([u for u in chosen[:size] if dropped.get(u, math.inf) > size] for size in sizes)
        cells = [refitter.cell(columns=self.units.columns(units)) for units in sets]
        return TaskResult.of_cells(task, cells)

    def on(self, problem: Problem) -> Self:
        if problem.folds is self.problem.folds:
            return super().on(problem)
        inner = tuple(_inner_folds(problem, fold.train) for fold in problem.folds)
        return replace(self, problem=problem, inner=inner)

    def inner_problem(self, fold: int) -> Problem:
        return self.problem.on(self.inner[fold])

    def choose_and_score(
        self,
        task: Task,
        estimates: "Estimates | None",
        score: Callable[[Sequence[int], Task], TaskResult],
    ) -> TaskResult:
        """Choose units on the inner folds, and ``score`` the sets that the choice has reached."""
        inner = CandidateScores(self.inner_problem(task.fold))
        chosen, dropped, fault = self._choose(inner, estimates)
        score = partial(self._refit, dropped=dropped) if dropped else score  # they are not nested
        reached = tuple(point for point in task.points if self.x[point] <= len(chosen))
        scores = np.full((len(task.points), *self.problem.baseline.shape[1:]), np.nan)
        result = TaskResult(task, scores)
        if reached and not self.is_on_all_rows(task.fold):
            result = score(chosen, task._replace(points=reached))
            scores[: len(reached)] = result.scores
        lost = [(point, fault) for point in task.points[len(reached) :] if fault]
        whole = replace(result, task=task, scores=scores, failures=[*result.failures, *lost])
        whole = self.ranked(whole, chosen)
        if self.costs and (ranking := whole.tables.get(RANKING)) is not None:
            ranking["dropped_at"] = [dropped.get(unit, 0) for unit in ranking["unit"]]
        return whole

    def _choose(
        self, scores: "CandidateScores", estimates: "Estimates | None"
    ) -> tuple[list[int], dict[int, int], Fault | None]:
        """Return the units as they came, the size at which any left, and why they stop short."""
        chosen, columns_of = list(self.fixed), self.units.column_lists()
        so_far = scores.score(self.units.columns(chosen)) if self.costs else math.nan
        dropped: dict[int, int] = {}
        gains: dict[int, float] = {}  # of the units that may yet be dropped, when they came
        idle: dict[int, int] = {}  # the last one and its step, if it has added nothing so far

        def score_without(unit: int) -> float:
            if not (rest := [u for u in chosen if u != unit and u not in dropped]):
                return math.nan
            earlier, last = self.units.columns(rest[:-1]), columns_of[rest[-1]]
            return float(scores.means(earlier, [last], estimates, np.asarray)[0])

        for _ in self._steps(scores.problem, estimates):
            left = np.setdiff1d(np.arange(len(columns_of)), chosen)
            candidates = [columns_of[unit] for unit in left]
            merit_of = partial(self._merit, so_far=so_far, units=left)
            kept = self.units.columns([unit for unit in chosen if unit not in dropped])
            means = scores.means(kept, candidates, estimates, merit_of)
            if scores.fault and (scores.fault.transient or np.isnan(means).all()):
                return chosen, dropped, scores.fault
            merit = merit_of(means)
            tied = np.flatnonzero(merit == merit.max())
            best = tied[np.argmin(np.array(self.costs)[left[tied]]) if self.costs else 0]
            new, gain, so_far = int(left[best]), means[best] - so_far, means[best]
            chosen.append(new)
            if self.costs:
                rounding = ROUNDING * abs(so_far)
                for unit in sorted(gains.keys() - dropped, key=lambda u: (-self.costs[u], u)):
                    if (
                        so_far - (without := score_without(unit))
                        <= USELESS * gains[unit] + rounding
                    ):
                        dropped[unit], so_far = idle.get(unit, len(chosen)), without
                gains[new] = gain if 0 < gain < math.inf else 0.0
                # It stays for one more step, since it may only help together with the next.
                idle = {new: len(chosen)} if so_far - score_without(new) <= rounding else {}
        return chosen, dropped | idle, None

    def _steps(self, inner: Problem, estimates: "Estimates | None") -> Iterator[int]:
        """Yield the size that each step reaches, and report the progress.

        The last step may cost as much as the first or a hundred times more, and they cannot run in
        another order. So, for a watcher, a few candidates are timed at three sizes.
        """
        sizes = np.arange(len(self.fixed), self.x[-1]) + 1
        counts = len(self.units.names) + 1 - sizes
        if not is_watched() or counts.sum() < MANY_CANDIDATES:
            yield from paced(sizes.tolist(), counts)
            return
        started, trials = now(), np.unique(np.geomspace(sizes[0], sizes[-1], 3).round()).astype(int)
        with timed(np.zeros(3), None), warnings.catch_warnings(action="ignore"):
            seconds = [self._candidate_seconds(inner, estimates, size) for size in trials]
        each = np.exp(np.interp(np.log(sizes), np.log(trials), np.log(np.add(seconds, 1e-9))))
        yield from filter(None, paced([0, *sizes.tolist()], [now() - started, *(counts * each)]))

    def _candidate_seconds(self, inner: Problem, estimates: "Estimates | None", size: int) -> float:
        few = self.units.column_lists()[size - 1 :][: CANDIDATES_TIMED if estimates else 1]
        scores = CandidateScores(inner if estimates else replace(inner, folds=inner.folds[-1:]))
        times = [now()]
        while len(times) < 3 and times[-1] - times[0] < TIMING_SECONDS:  # the first warms up
            scores.means(self.units.columns(range(size - 1)), few, estimates, np.asarray)
            times.append(now())
        return (times[-1] - times[-2]) / len(few) * len(inner.folds) / len(scores.problem.folds)

    def _merit(self, scores: FloatArray, so_far: float, units: IntArray) -> FloatArray:
        """Return the gain per cost. A loss is not divided, or the dearest unit would lose least."""
        if self.costs and not np.isnan(scores).all():
            gains = scores - (np.nanmin(scores) if math.isnan(so_far) else so_far)
            prices = np.array(self.costs)[units].clip(min=FREE * (max(self.costs) or 1))
            scores = np.where(gains > 0, gains / prices, gains)
        return np.where(np.isnan(scores), -np.inf, np.maximum(scores, np.finfo(float).min))

    def used_subsets(self, tables: Tables) -> Subsets:
        subsets = super().used_subsets(tables)
        if self.costs and (sizes := np.array(tables[RANKING]["dropped_at"])).any():
            subsets = replace(subsets, dropped_at=sizes.reshape(-1, len(self.units.names)))
        return replace(subsets, depth=self.x[-1], n_fixed=len(self.fixed), costs=self.costs)


class Estimates(Protocol):
    """A quicker way to the scores of refits."""

    def scores(self, chosen: IntArray, candidates: Sequence[IntArray]) -> FloatArray:
        """Return (candidate, fold), each candidate joined to ``chosen``; NaN asks for a refit."""

    def error_bound(self, scores: FloatArray) -> float:
        """Return how far any of these scores may be from its refit."""


class CandidateScores:
    """The validation scores of sets of columns on inner folds."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.fault: Fault | None = None  # the latest, or else the first transient one

    @cached_property
    def _refitters(self) -> list[Refitter]:
        plain = without_column_names(self.problem)
        return [Refitter(plain, fold, scored=(VALID,)) for fold in range(len(plain.folds))]

    def refit(self, columns: IntArray, fold: int) -> float:
        cell = self._refitters[fold].cell(columns=np.sort(columns))
        if cell.failure and not (self.fault and self.fault.transient):
            self.fault = cell.failure
        return float(cell.scores[VALID, 0])

    def score(self, columns: IntArray) -> float:
        """Return the mean over the folds. Without columns it is a dummy's, or else NaN."""
        problem, folds = self.problem, self.problem.folds
        if len(columns):
            return float(np.mean([self.refit(columns, fold) for fold in range(len(folds))]))
        if problem.y is None or problem.role == "clusterer":
            return math.nan
        scores = (dummy_scores(problem.scorers[0], problem.role, problem.data, f) for f in folds)
        return float(np.mean([sides[VALID] for sides in scores]))

    def means(
        self,
        chosen: IntArray,
        candidates: Sequence[IntArray],
        estimates: Estimates | None,
        merit: Callable[[FloatArray], FloatArray],
    ) -> FloatArray:
        """Return each candidate's mean score. Estimates that nearly tie in merit are refitted."""
        scores = np.full((len(candidates), len(self.problem.folds)), np.nan)
        scores = estimates.scores(chosen, candidates) if estimates else scores
        is_estimate = np.isfinite(scores)
        error = estimates.error_bound(scores) if estimates and is_estimate.any() else 0.0

        def refit_where(mask: NDArray[np.bool_]) -> None:
            for at, fold in paced(np.argwhere(mask).tolist()):
                if self.fault and self.fault.transient:
                    return  # the whole choice will be made again
                scores[at, fold] = self.refit(np.concatenate([chosen, candidates[at]]), fold)

        refit_where(~is_estimate)
        if error:
            means = scores.mean(axis=1)
            might_win = merit(means + error) >= merit(means - error).max()
            if np.count_nonzero(might_win) > 1:
                refit_where(is_estimate & might_win[:, None])
        return np.asarray(scores.mean(axis=1))


def _inner_folds(problem: Problem, rows: IntArray) -> tuple[Fold, ...]:
    """Return five folds of the outer kind, or fewer if these rows or groups do not fill five."""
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
    """Return the scheme closest to folds that come with no recipe for five more."""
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

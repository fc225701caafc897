"""Forward selection, with each step's candidates scored from shared sums."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from fdc_tracking.compute.arrays import take_columns
from fdc_tracking.compute.estimators import steps_of
from fdc_tracking.compute.fitting import VALID
from fdc_tracking.compute.problem import Problem
from fdc_tracking.compute.shortcuts.candidates import Sets
from fdc_tracking.compute.shortcuts.evaluators import CHECKED_PLACES, NestedShortcut, tolerance
from fdc_tracking.compute.shortcuts.family import Family
from fdc_tracking.compute.shortcuts.rows import Declined, FoldRows, slices
from fdc_tracking.compute.sweeps.dropping import DroppingPlan
from fdc_tracking.compute.sweeps.forward import CandidateScores, ForwardPlan
from fdc_tracking.compute.sweeps.subsets import RANKING
from fdc_tracking.compute.tasks import Task, TaskResult, TaskScorer
from fdc_tracking.curve import FloatArray, IntArray, Subsets

BATCH_CELLS = 2**18  # candidates × rows × outputs; more would leave the processor's cache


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
            for batch in slices(len(alike), max(1, BATCH_CELLS // cells)):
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

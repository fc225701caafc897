"""Trying out candidates for a set of columns, on inner folds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.compose import ColumnTransformer
from sklearn.preprocessing import FunctionTransformer

from fdc_tracking.compute.arrays import is_numeric
from fdc_tracking.compute.estimators import parts_of
from fdc_tracking.compute.fitting.refit import VALID, Refitter
from fdc_tracking.compute.problem import Problem
from fdc_tracking.compute.problem.baseline import dummy_scores
from fdc_tracking.compute.tasks import Fault
from fdc_tracking.curve import FloatArray, IntArray


class Estimates(Protocol):
    """A quicker way to the scores of refits."""

    def scores(self, chosen: IntArray, candidates: Sequence[IntArray]) -> FloatArray:
        """(candidate, fold), each candidate joined to ``chosen``; NaN asks for a refit."""

    def doubt(self, scores: FloatArray) -> float:
        """How far any of them may be from its refit."""


class Trials:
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
        if cell.failure and not (self.fault and self.fault.passing):
            self.fault = cell.failure
        return float(cell.scores[VALID, 0])

    def score(self, columns: IntArray) -> float:
        """The mean over the folds. Without columns it is a dummy's, or NaN if there is none."""
        problem, folds = self.problem, self.problem.folds
        if len(columns):
            return float(np.mean([self.refit(columns, fold) for fold in range(len(folds))]))
        if problem.y is None or problem.role == "clusterer":
            return math.nan
        scores = (dummy_scores(problem.scorers[0], problem.role, problem.sample, f) for f in folds)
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

    trials: Trials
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
            if self.trials.fault and self.trials.fault.passing:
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

"""Fitting and scoring one cell with scikit-learn itself."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.metrics import check_scoring
from sklearn.utils import get_tags

from fdc_tracking.compute.arrays import (
    Matrix,
    column_labels,
    constant_columns,
    take_columns,
    take_rows,
)
from fdc_tracking.compute.clusters import Assignment, common_space
from fdc_tracking.compute.estimators import Estimator, clone_for_columns, parts_of, takes_gaps
from fdc_tracking.compute.problem import Problem
from fdc_tracking.compute.scorers import SILHOUETTE
from fdc_tracking.compute.tasks import Cell
from fdc_tracking.curve import IntArray
from fdc_tracking.errors import cause_of
from fdc_tracking.pca import SelectivePCA

TRAIN, VALID = 0, 1


class Refitter:
    """One fold's rows, cut once, and a fresh clone for every fit on them."""

    def __init__(self, problem: Problem, fold: int) -> None:
        self.problem, self.fold = problem, fold
        self._rows = problem.folds[fold]
        self.y = tuple(None if problem.y is None else problem.y[rows] for rows in self._rows)
        self._has_pca = any(isinstance(part, SelectivePCA) for part in parts_of(problem.estimator))
        calls = {scorer.name: scorer.call for scorer in problem.scorers}
        self._score_all = check_scoring(scoring=calls)  # predicts once for all of them

    @cached_property
    def X(self) -> tuple[Matrix, ...]:
        """The training and validation rows. Lazy, since a shortcut may never need them."""
        sides = [take_rows(self.problem.X, rows) for rows in self._rows]
        if get_tags(self.problem.estimator).input_tags.pairwise:
            sides = [take_columns(side, self._rows.train) for side in sides]
        return tuple(sides)

    @cached_property
    def constant(self) -> NDArray[np.bool_]:
        return constant_columns(self.X[TRAIN], gaps_count=takes_gaps(self.problem.estimator))

    def cell(
        self,
        *,
        columns: IntArray | None = None,
        rows: IntArray | None = None,
        params: dict[str, Any] | None = None,
    ) -> Cell:
        """Fit on some of the columns or training rows, or with other parameters, and score."""
        return self.fit_and_score(columns=columns, rows=rows, params=params)[1]

    def fit_and_score(
        self,
        *,
        columns: IntArray | None = None,
        rows: IntArray | None = None,
        params: dict[str, Any] | None = None,
    ) -> tuple[Estimator | None, Cell]:
        """As ``cell``, with the fitted model where there is one."""
        baseline = self.problem.baseline[self.fold]
        if columns is not None and self.constant[columns].all() and np.isfinite(baseline).all():
            return None, Cell(baseline)
        X_train, X_valid = (take_columns(side, columns) for side in self.X)
        if rows is not None:
            X_train = take_rows(X_train, rows)
        try:
            model = self.clone_for(columns).set_params(**clone(params or {}, safe=False))
            # An estimator with copy=False would otherwise change the rows of later fits.
            model.fit(X_train.copy() if columns is None else X_train, self._y(TRAIN, rows))
        except MemoryError:
            raise
        except Exception as error:
            return None, self.failed(cause_of(error))
        if columns is None:
            X_train, X_valid = X_train.copy(), X_valid.copy()
        return model, self.score(model, X_train, X_valid, rows)

    def score(
        self, model: Estimator, X_train: Matrix, X_valid: Matrix, rows: IntArray | None = None
    ) -> Cell:
        """Score a fitted model. A scorer that fails costs only its own score."""
        scores = np.full((2, len(self.problem.scorers)), np.nan)
        failure = None
        for side, X, kept in ((TRAIN, X_train, rows), (VALID, X_valid, None)):
            outcomes = self._outcomes(model, X, side, kept)
            for column, (scorer, outcome) in enumerate(
                zip(self.problem.scorers, outcomes, strict=True)
            ):
                if isinstance(outcome, float):
                    scores[side, column] = outcome
                if side == VALID and failure is None and np.isnan(scores[side, column]):
                    cause = f": {outcome}" if isinstance(outcome, str) else ""
                    failure = f"{scorer.name} is undefined{cause}"
        return Cell(scores, failure)

    def failed(self, cause: str) -> Cell:
        return Cell(np.full((2, len(self.problem.scorers)), np.nan), cause)

    def _outcomes(
        self, model: Estimator, X: Matrix, side: int, rows: IntArray | None
    ) -> list[float | str]:
        """Each scorer's score, or why it has none."""
        y = self._y(side, rows)
        if self.problem.role != "clusterer" and len(self.problem.scorers) > 1:
            try:
                return [float(score) for score in self._score_all(model, X, y).values()]
            except (ValueError, TypeError, AttributeError):
                pass  # find out below which of them it was
        outcomes: list[float | str] = []
        assignment = Assignment(model, X)
        for scorer in self.problem.scorers:
            scored, space = model, X
            try:
                if self.problem.role == "clusterer" and scorer.standard:
                    scored = assignment
                if scorer.name == SILHOUETTE and scorer.standard:
                    space = self._common_space[side]
                    space = space if rows is None else take_rows(space, rows)
                outcomes.append(float(scorer.call(scored, space, y)))
            except MemoryError:
                raise
            except Exception as error:
                outcomes.append(cause_of(error))
        return outcomes

    @cached_property
    def _common_space(self) -> tuple[Matrix, ...]:
        return common_space(self.problem.estimator, *self.X)

    def _y(self, side: int, rows: IntArray | None) -> Any:
        y = self.y[side]
        return y if y is None or rows is None else y[rows]

    def clone_for(self, columns: IntArray | None) -> Estimator:
        """An unfitted model for these columns."""
        if columns is None or not self._has_pca:
            return clone(self.problem.estimator)
        return clone_for_columns(self.problem.estimator, column_labels(self.problem.X), columns)

"""The cells of one fold, each fitted and scored from scratch."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils import get_tags

from fdc_tracking.compute.arrays import (
    Matrix,
    column_labels,
    constant_columns,
    take_columns,
    take_rows,
)
from fdc_tracking.compute.estimators import Estimator, clone_for_columns, parts_of, takes_gaps
from fdc_tracking.compute.fitting.clusters import common_space
from fdc_tracking.compute.fitting.fit import fit
from fdc_tracking.compute.fitting.scoring import outcomes
from fdc_tracking.compute.problem import Problem, Sample
from fdc_tracking.compute.problem.named_scorers import SILHOUETTE
from fdc_tracking.compute.tasks import Cell, Fault
from fdc_tracking.curve import IntArray
from fdc_tracking.errors import FitError
from fdc_tracking.pca import SelectivePCA

TRAIN, VALID = 0, 1


class Refitter:
    """One fold's rows, cut once, and a fresh clone for every fit on them."""

    def __init__(
        self,
        problem: Problem,
        fold: int,
        *,
        valid: Sample | None = None,
        scored: tuple[int, ...] = (VALID, TRAIN),
    ) -> None:
        """``valid`` takes the place of the fold's validation rows."""
        self.problem, self.fold, self._valid, self._scored = problem, fold, valid, scored
        self._has_pca = any(isinstance(part, SelectivePCA) for part in parts_of(problem.estimator))

    @cached_property
    def sides(self) -> tuple[Sample, ...]:
        """The training and validation rows. Lazy, since a shortcut may never need them."""
        rows = self.problem.folds[self.fold]
        sides = [self.problem.sample.take(side) for side in rows]
        if get_tags(self.problem.estimator).input_tags.pairwise:
            sides = [replace(side, X=take_columns(side.X, rows.train)) for side in sides]
        return sides[TRAIN], self._valid or sides[VALID]

    @property
    def X(self) -> tuple[Matrix, ...]:
        return tuple(side.X for side in self.sides)

    @cached_property
    def constant(self) -> NDArray[np.bool_]:
        return constant_columns(self.X[TRAIN], gaps_count=takes_gaps(self.problem.estimator))

    def cell(self, **changes: Any) -> Cell:
        """As ``fit_and_score``, without the model."""
        return self.fit_and_score(**changes)[1]

    def fit_and_score(
        self,
        *,
        columns: IntArray | None = None,
        rows: IntArray | None = None,
        params: dict[str, Any] | None = None,
        X: Sequence[Matrix] | None = None,
    ) -> tuple[Estimator | None, Cell]:
        """Fit on some ``columns`` or training ``rows``, with other ``params``, or on another ``X``.

        ``X`` holds the training and the validation features. A fit that fails has no model.
        """
        baseline = self.problem.baseline[self.fold]
        is_dead = columns is not None and X is None and self.constant[columns].all()
        if is_dead and np.isfinite(baseline).all():
            return None, Cell(baseline)
        train, valid = self._holding([take_columns(side, columns) for side in X or self.X])
        train = train if rows is None else train.take(rows)
        try:
            model = fit(
                self.clone_for(columns).set_params(**clone(params or {}, safe=False)), train
            )
        except (MemoryError, FitError):
            raise
        except Exception as error:
            model, cell = None, Cell(np.full_like(baseline, np.nan), Fault.of(error))
        else:
            cell = self._score(model, (train, valid), rows)
        if is_dead:  # whichever other scorers are listed
            cell = cell._replace(scores=np.where(np.isfinite(baseline), baseline, cell.scores))
        return model, cell

    def score(self, model: Estimator, X: Sequence[Matrix]) -> Cell:
        """Score a fitted model on other training and validation features."""
        return self._score(model, self._holding(X), None)

    def clone_for(self, columns: IntArray | None) -> Estimator:
        """An unfitted model for these columns."""
        if columns is None or not self._has_pca:
            return clone(self.problem.estimator)
        return clone_for_columns(self.problem.estimator, column_labels(self.problem.X), columns)

    def _holding(self, X: Sequence[Matrix]) -> list[Sample]:
        return [replace(side, X=features) for side, features in zip(self.sides, X, strict=True)]

    def _score(self, model: Estimator, sides: Sequence[Sample], rows: IntArray | None) -> Cell:
        """A scorer that fails costs only its own score."""
        scorers, spaces = self.problem.scorers, list(self._common_space)
        if rows is not None and spaces[TRAIN] is not None:
            spaces[TRAIN] = take_rows(spaces[TRAIN], rows)
        scores, faults = np.full((2, len(scorers)), np.nan), []
        for side in self._scored:
            for at, outcome in enumerate(outcomes(self.problem, model, sides[side], spaces[side])):
                lead = f"{scorers[at].name} is undefined"
                if isinstance(outcome, Exception):
                    fault = Fault.of(outcome, f"{lead}: ")
                    faults += [fault] * (side == VALID or fault.passing)
                else:
                    scores[side, at] = outcome
                    faults += [Fault(lead)] * (side == VALID and bool(np.isnan(outcome)))
        return Cell(scores, max(faults, key=lambda fault: fault.passing, default=None))

    @cached_property
    def _common_space(self) -> tuple[Matrix | None, ...]:
        if any(s.standard and s.metric.measure == SILHOUETTE for s in self.problem.scorers):
            return common_space(self.problem.estimator, *self.X)
        return None, None

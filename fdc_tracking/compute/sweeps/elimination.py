"""Score against the number of features that recursive elimination keeps."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from fdc_tracking.compute.arrays import column_labels, take_columns
from fdc_tracking.compute.estimators import Estimator, clone_for_columns
from fdc_tracking.compute.problem import Problem
from fdc_tracking.compute.refit import TRAIN, Refitter
from fdc_tracking.compute.sweeps.importance import column_importances
from fdc_tracking.compute.sweeps.plan import Plan, check_size
from fdc_tracking.compute.sweeps.units import Units, make_units, refuse_fixed_columns
from fdc_tracking.compute.tasks import Cell, Task, TaskResult, TaskScorer
from fdc_tracking.curve import Curve, Subsets
from fdc_tracking.errors import ConfigError


@dataclass(frozen=True, eq=False)
class EliminationPlan(Plan):
    x: tuple[int, ...]
    units: Units

    kind = "rfe"

    def for_fold(self, fold: int) -> TaskScorer:
        return lambda task: self._eliminate(Refitter(self.problem, fold), task)

    def _eliminate(self, refitter: Refitter, task: Task) -> TaskResult:
        ranking = np.arange(len(self.units.names))
        cells: list[Cell] = []
        for size in reversed(self.x):
            kept = np.sort(ranking[:size])
            columns = np.flatnonzero(np.isin(self.units.of_column, kept))
            model, cell = refitter.fit_and_score(columns=columns)
            cells.append(cell)
            if model is None and cell.failure:  # with no model to rank by, the rest is lost too
                cells += [cell] * (len(self.x) - len(cells))
                break
            if model is not None:
                weights = column_importances(model, take_columns(refitter.X[TRAIN], columns))
                by_unit = np.bincount(self.units.of_column[columns], weights, len(ranking))
                ranking[:size] = kept[np.argsort(by_unit[kept], kind="stable")[::-1]]
        result = TaskResult.of_cells(task, cells[::-1])
        result.ranking = ranking.tolist()
        return result

    def chosen_subsets(self, results: Sequence[TaskResult]) -> Subsets:
        rankings = [result.ranking for result in sorted(results, key=lambda result: result.task)]
        return Subsets(self.units.names, self.units.of_column, np.array(rankings))

    def best_model(self, curve: Curve) -> Estimator:
        """Behind a step that keeps the units which ``ranking.csv`` says to keep."""
        assert curve.subsets is not None
        kept = curve.subsets.consensus(self.x[curve.lead.best_point()]).query("keep").index
        columns = np.flatnonzero(np.isin(self.units.of_column, kept))
        keep = ColumnTransformer(
            [("kept", "passthrough", columns.tolist())], verbose_feature_names_out=False
        )
        if isinstance(self.problem.X, pd.DataFrame):
            keep.set_output(transform="pandas")
        model = clone_for_columns(self.problem.estimator, column_labels(self.problem.X), columns)
        return Pipeline([("keep", keep), ("model", model)])


@dataclass(frozen=True)
class Elimination:
    """Drop the ``step`` least important features at a time, ranked inside each training fold.

    A ``step`` below 1 is a fraction of all features. ``units`` is as for ``Dropping``.
    """

    step: float = 1
    units: Sequence[Any] | None = None

    def plan(self, problem: Problem) -> EliminationPlan:
        units = make_units(problem, self.units)
        refuse_fixed_columns(problem)
        total = len(units.names)
        if isinstance(self.step, Integral) and self.step >= 1:
            step = int(self.step)
        elif isinstance(self.step, Real) and 0 < self.step < 1:
            step = max(1, int(self.step * total))
        else:
            raise ConfigError(f"sweep.step is {self.step!r}; it must be a count or a fraction.")
        sizes = tuple(sorted({1, *range(total, 0, -step)}))
        check_size(problem, len(sizes))
        return EliminationPlan(problem, units.x_name, sizes, 1, units)

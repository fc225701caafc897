"""Score against the number of features that recursive elimination keeps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np

from fdc_tracking.compute.arrays import take_columns
from fdc_tracking.compute.fitting.importance import column_importances
from fdc_tracking.compute.fitting.refit import TRAIN, Refitter
from fdc_tracking.compute.problem import Problem
from fdc_tracking.compute.problem.folds import Fold
from fdc_tracking.compute.sweeps.choosing import ChoosingPlan
from fdc_tracking.compute.sweeps.units import make_units, refuse_fixed_columns
from fdc_tracking.compute.tasks import Cell, Task, TaskResult, TaskScorer
from fdc_tracking.errors import ConfigError


class EliminationPlan(ChoosingPlan):
    kind = "rfe"
    chosen_by = "elimination"

    def for_fold(self, fold: int) -> TaskScorer:
        if not self.is_on_all_rows(fold):
            return partial(self._eliminate, Refitter(self.problem, fold))
        rows = np.arange(len(self.problem.sample))
        whole = replace(self.problem, folds=(Fold(rows, rows[:1]),))
        return partial(self._eliminate, Refitter(whole, 0, scored=()))

    def _eliminate(self, refitter: Refitter, task: Task) -> TaskResult:
        ranking = np.arange(len(self.units.names))
        cells: list[Cell] = []
        for size in reversed(self.x):
            kept = np.sort(ranking[:size])
            columns = self.units.columns(kept)
            model, cell = refitter.fit_and_score(columns=columns)
            cells.append(cell)
            if model is None and cell.failure:  # with no model to rank by, the rest is lost too
                cells += [cell] * (len(self.x) - len(cells))
                break
            if model is not None:
                weights = column_importances(model, take_columns(refitter.X[TRAIN], columns))
                by_unit = np.bincount(self.units.of_column[columns], weights, len(ranking))
                ranking[:size] = kept[np.argsort(by_unit[kept], kind="stable")[::-1]]
        return self.ranked(TaskResult.of_cells(task, cells[::-1]), ranking)


@dataclass(frozen=True)
class Elimination:
    """Drop the ``step`` least important features at a time, ranked inside each training fold.

    Parameters
    ----------
    step : int or float, default=1
        A count, or below 1 a fraction of all features.
    units : sequence, optional
        As for :class:`Dropping`.

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> from fdc_tracking import Elimination, compute_curve, load_dataset
    >>> curve = compute_curve(Ridge(0.1), load_dataset("diabetes"), sweep=Elimination())
    >>> curve.names(2, fold=0)
    ['bmi', 's5']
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
        return EliminationPlan(problem, units.axis, sizes, 1, units)

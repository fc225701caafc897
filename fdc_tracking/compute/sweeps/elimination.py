"""Score against the number of features that recursive elimination keeps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from scipy import sparse

from fdc_tracking.boosters import BoosterAdapter
from fdc_tracking.compute.arrays import Matrix, column_names, column_std, take_columns
from fdc_tracking.compute.estimators import Estimator, is_search, steps_of
from fdc_tracking.compute.fitting import TRAIN, Refitter
from fdc_tracking.compute.meter import paced
from fdc_tracking.compute.problem import Problem
from fdc_tracking.compute.problem.folds import Fold
from fdc_tracking.compute.sweeps.plan import (
    MOST_SWAPS,
    ChoosingPlan,
    Saving,
    make_units,
    refuse_fixed_columns,
)
from fdc_tracking.compute.tasks import Cell, Task, TaskResult, TaskScorer
from fdc_tracking.curve import FloatArray
from fdc_tracking.errors import ConfigError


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

    def plan(self, problem: Problem) -> "EliminationPlan":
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


class EliminationPlan(ChoosingPlan):
    kind = "rfe"
    chosen_by = "elimination"

    @property
    def follow_up_cost(self) -> float:
        return float(min(self.x[-1], MOST_SWAPS) * self.cell_costs[0])

    @property
    def saving(self) -> Saving:
        return Saving("step", 0.1, 11 / len(self.x))

    def for_fold(self, fold: int) -> TaskScorer:
        if not self.is_on_all_rows(fold):
            return partial(self._eliminate, Refitter(self.problem, fold))
        rows = np.arange(len(self.problem.data))
        whole = replace(self.problem, folds=(Fold(rows, rows[:1]),))
        return partial(self._eliminate, Refitter(whole, 0, scored=()))

    def _eliminate(self, refitter: Refitter, task: Task) -> TaskResult:
        ranking = np.arange(len(self.units.names))
        cells: list[Cell] = []
        for size in paced(self.x[::-1], self.cell_costs[::-1]):
            selected = np.sort(ranking[:size])
            columns = self.units.columns(selected)
            model, cell = refitter.fit_and_score(columns=columns)
            cells.append(cell)
            if model is None and cell.failure:  # with no model to rank by, the rest is lost too
                cells += [cell] * (len(self.x) - len(cells))
                break
            if model is not None:
                weights = _column_importances(model, take_columns(refitter.X[TRAIN], columns))
                by_unit = np.bincount(self.units.of_column[columns], weights, len(ranking))
                ranking[:size] = selected[np.argsort(by_unit[selected], kind="stable")[::-1]]
        return self.ranked(TaskResult.of_cells(task, cells[::-1]), ranking)


def _column_importances(model: Estimator, X: Matrix) -> FloatArray:
    """Return importances that add up over the columns of a unit, or of one encoded text."""
    *earlier, last = _fitted_steps(model)
    names, n_columns = list(column_names(X)), X.shape[1]
    sources = np.arange(n_columns)
    for step in earlier:
        positions, names = _trace(step, names, X)
        sources, X = sources[positions], step.transform(X)
    if hasattr(last, "coef_"):
        coef = last.coef_.toarray() if sparse.issparse(last.coef_) else np.atleast_2d(last.coef_)
        # A coefficient alone is large wherever its column's unit of measurement is.
        weights = np.sum(np.square(coef), axis=0) * column_std(X) ** 2
    elif hasattr(last, "feature_importances_"):
        weights = last.feature_importances_
    else:
        raise ConfigError(
            f"sweep=rfe ranks by coefficients or importances, and {type(last).__name__} has "
            "neither. Use a linear model (for svc, estimator.kernel=linear) or random_forest."
        )
    return np.asarray(np.bincount(sources, weights, minlength=n_columns), dtype=float)


def _fitted_steps(model: Estimator) -> list[Estimator]:
    """Return the steps that columns pass through. A sampler changes rows alone."""
    *earlier, last = (step for step in steps_of(model) if not hasattr(step, "fit_resample"))
    if isinstance(last, BoosterAdapter):
        return [*earlier, *_fitted_steps(last.estimator_)]
    return [*earlier, *(_fitted_steps(last.best_estimator_) if is_search(last) else [last])]


def _trace(step: Estimator, names: list[str], X: Matrix) -> tuple[list[int], list[str]]:
    """Return the source and the name of each column that ``step`` gives."""
    names = list(getattr(step, "feature_names_in_", names))
    position_of = {name: position for position, name in enumerate(names)}
    dtypes = X.dtypes if isinstance(X, pd.DataFrame) else [X.dtype] * X.shape[1]
    text = [names[at] for at, dtype in enumerate(dtypes) if not is_numeric_dtype(dtype)]
    outputs = (
        list(step.get_feature_names_out(names)) if hasattr(step, "get_feature_names_out") else []
    )
    positions = []
    for output in outputs:
        # ColumnTransformer prefixes its step's name, and an encoder appends the category.
        spellings = [output, output.partition("__")[2]]
        candidates = [name for name in spellings if name in position_of] or sorted(
            (name for name in text if any(s.startswith(f"{name}_") for s in spellings)), key=len
        )[::-1]
        if candidates:
            positions.append(position_of[candidates[0]])
    if not outputs or len(positions) < len(outputs):
        raise ConfigError(
            f"sweep=rfe cannot rank columns behind {type(step).__name__}, which mixes them or does "
            "not name its output. Use preprocess=scale or none."
        )
    return positions, outputs

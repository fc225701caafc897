"""Score against one parameter, or against nothing."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from fdc_tracking.compute.estimators import Estimator
from fdc_tracking.compute.problem import Problem
from fdc_tracking.compute.refit import Refitter
from fdc_tracking.compute.sweeps.plan import CellPlan, check_size
from fdc_tracking.compute.tasks import Cell
from fdc_tracking.curve import Curve, XValue
from fdc_tracking.errors import ConfigError, did_you_mean


@dataclass(frozen=True, eq=False)
class ValidationPlan(CellPlan):
    param: str
    grid: tuple[Any, ...]

    kind = "validation"

    def refit(self, refitter: Refitter, point: int, draw: int) -> Cell:
        return refitter.cell(params={self.param: self.grid[point]})

    def best_model(self, curve: Curve) -> Estimator:
        best = {self.param: self.grid[curve.lead.best_point()]}
        return clone(clone(self.problem.estimator).set_params(**best))


@dataclass(frozen=True)
class Validation:
    """Refit with each value of ``grid`` for ``param``, named as ``set_params`` takes it."""

    param: str
    grid: Iterable[Any]

    def plan(self, problem: Problem) -> ValidationPlan:
        known = problem.estimator.get_params(deep=True)
        if self.param not in known:
            nested = [name for name in known if name.endswith(f"__{self.param}")]
            advice = f"Did you mean {nested[0]!r}?" if nested else did_you_mean(self.param, known)
            raise ConfigError(f"the estimator has no parameter {self.param!r}. {advice}")
        listed = isinstance(self.grid, Iterable) and not isinstance(self.grid, str)
        grid = tuple(self.grid) if listed else ()
        if not grid:
            raise ConfigError(f"sweep.grid must be a list of one or more values for {self.param}.")
        check_size(problem, len(grid))
        x = tuple(_as_x(value) for value in grid)
        return ValidationPlan(problem, self.param.rpartition("__")[2], x, 1, self.param, grid)


class SinglePlan(CellPlan):
    kind = "none"

    def refit(self, refitter: Refitter, point: int, draw: int) -> Cell:
        return refitter.cell()


@dataclass(frozen=True)
class NoSweep:
    """Plain cross-validation: a curve of one point."""

    def plan(self, problem: Problem) -> SinglePlan:
        return SinglePlan(problem, "", (None,), 1)


def _as_x(value: Any) -> XValue:
    """The value itself where it can be stored as such, otherwise its text."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if value is None or isinstance(value, int | str):
        return value
    return getattr(value, "__name__", None) or " ".join(repr(value).split())

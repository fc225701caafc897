"""The score of each feature alone, and of all the others without it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fdc_tracking.compute.fitting import Refitter
from fdc_tracking.compute.meter import relative_costs
from fdc_tracking.compute.problem import Problem
from fdc_tracking.compute.sweeps.plan import CellPlan, Units, make_units, refuse_fixed_columns
from fdc_tracking.compute.tasks import Cell
from fdc_tracking.curve import Axis, Curve, FloatArray, IntArray
from fdc_tracking.curve.axis import each_points
from fdc_tracking.errors import ConfigError


@dataclass(frozen=True)
class Each:
    """Refit on each feature alone, on all without it, and on all.

    Parameters
    ----------
    units : sequence, optional
        As for :class:`Dropping`.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from fdc_tracking import Each, compute_curve, load_dataset
    >>> petals = Each(units=["sepal", "sepal", "petal", "petal"])
    >>> compute_curve(GaussianNB(), load_dataset("iris"), sweep=petals).x
    ('only sepal', 'only petal', 'without sepal', 'without petal', 'all')
    """

    units: Sequence[Any] | None = None

    def plan(self, problem: Problem) -> "EachPlan":
        units = make_units(problem, self.units)
        refuse_fixed_columns(problem)
        if len(units.names) < 2:
            raise ConfigError(f"sweep=each needs two or more {units.noun}. Use sweep=none.")
        axis = Axis(units.kind, units.noun, "each")
        return EachPlan(problem, axis, each_points(units.names), problem.usual_draws, units)


@dataclass(frozen=True, eq=False)
class EachPlan(CellPlan):
    units: Units

    kind = "each"

    @property
    def points_text(self) -> str:
        return f"{len(self.x) // 2} {self.axis.noun} alone and left out"

    @cached_property
    def cell_costs(self) -> FloatArray:
        widths = np.bincount(self.units.of_column)
        return relative_costs([*widths, *(widths.sum() - widths), widths.sum()])

    def refit(self, refitter: Refitter, point: int, draw: int) -> Cell:
        return refitter.cell(columns=self._columns(point))

    def columns_at(self, point: int, curve: Curve) -> IntArray | None:
        return self._columns(point)

    def _columns(self, point: int) -> IntArray | None:
        part, unit = divmod(point, len(self.units.names))
        is_own = self.units.of_column == unit
        return (np.flatnonzero(is_own), np.flatnonzero(~is_own), None)[part]

"""Score against the size of random subsets of the features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from fdc_tracking.compute.problem import Problem
from fdc_tracking.compute.refit import Refitter
from fdc_tracking.compute.sweeps.plan import CellPlan, Plan, check_size
from fdc_tracking.compute.sweeps.sizes import Sizes, resolve_sizes
from fdc_tracking.compute.sweeps.units import make_units, refuse_fixed_columns
from fdc_tracking.compute.tasks import Cell, TaskResult
from fdc_tracking.curve import IntArray, Subsets


@dataclass(frozen=True, eq=False)
class SubsetPlan(Plan):
    """Nested random subsets, the same in every fold."""

    x: tuple[int, ...]
    subsets: Subsets

    def columns(self, point: int, draw: int) -> IntArray:
        return self.subsets.columns(self.x[point], draw)

    def first_draws(self) -> IntArray:
        places = np.argsort(self.subsets.rankings, axis=1)
        first = np.empty((len(self.x), self.draws), dtype=np.intp)
        for point, size in enumerate(self.x):
            seen: dict[bytes, int] = {}
            members = np.packbits(places < size, axis=1)
            first[point] = [seen.setdefault(row.tobytes(), d) for d, row in enumerate(members)]
        return first

    def chosen_subsets(self, results: Sequence[TaskResult]) -> Subsets:
        return self.subsets


class DroppingPlan(SubsetPlan, CellPlan):
    kind = "dropping"

    def refit(self, refitter: Refitter, point: int, draw: int) -> Cell:
        return refitter.cell(columns=self.columns(point, draw))


PlanT = TypeVar("PlanT", bound=SubsetPlan)


@dataclass(frozen=True)
class RandomSubsets:
    sizes: Sizes = "auto"
    draws: int = 20
    seed: int = 0
    units: Sequence[Any] | None = None

    def _lay_out(self, plan_type: type[PlanT], problem: Problem) -> PlanT:
        units = make_units(problem, self.units)
        sizes = resolve_sizes(self.sizes, len(units.names), units.noun, problem.name)
        check_size(problem, len(sizes), self.draws)
        noise = np.random.default_rng(self.seed).standard_normal((self.draws, len(units.names)))
        subsets = Subsets(units.names, units.of_column, np.argsort(-noise, axis=1))
        return plan_type(problem, units.x_name, sizes, self.draws, subsets)


class Dropping(RandomSubsets):
    """Refit on nested random subsets of the features.

    ``sizes`` holds counts or fractions, or is ``"auto"`` or ``"all"``. With ``units``, a label per
    column, whole units drop together and sizes count them.
    """

    def plan(self, problem: Problem) -> DroppingPlan:
        plan = self._lay_out(DroppingPlan, problem)
        if plan.x[0] < len(plan.subsets.unit_names):
            refuse_fixed_columns(problem)
        return plan

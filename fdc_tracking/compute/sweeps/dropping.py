"""Score against the size of random subsets of the features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from fdc_tracking.compute.fitting.refit import Refitter
from fdc_tracking.compute.problem import Problem
from fdc_tracking.compute.sweeps.plan import CellPlan, Plan, check_size
from fdc_tracking.compute.sweeps.sizes import Sizes, resolve_sizes
from fdc_tracking.compute.sweeps.units import make_units, refuse_fixed_columns
from fdc_tracking.compute.tasks import Cell
from fdc_tracking.compute.tasks.task import Tables
from fdc_tracking.curve import IntArray, Subsets
from fdc_tracking.errors import ConfigError

MOST_RANKED = 10_000_000  # draws × units: each draw's whole ranking is kept, and stored


@dataclass(frozen=True, eq=False)
class SubsetPlan(Plan):
    """Nested random subsets, the same in every fold."""

    x: tuple[int, ...]
    subsets: Subsets

    def columns(self, point: int, draw: int) -> IntArray:
        return self.subsets.columns(self.x[point], draw)

    def first_draws(self) -> IntArray:
        if self.problem.pseudo:  # the same subset is other data in each draw
            return super().first_draws()
        places = np.argsort(self.subsets.rankings, axis=1)
        first = np.empty((len(self.x), self.draws), dtype=np.intp)
        for point, size in enumerate(self.x):
            seen: dict[bytes, int] = {}
            members = np.packbits(places < size, axis=1)
            first[point] = [seen.setdefault(row.tobytes(), d) for d, row in enumerate(members)]
        return first

    def used_subsets(self, tables: Tables) -> Subsets:
        return self.subsets

    def has_model_at(self, point: int) -> bool:
        return self.x[point] == len(self.subsets.unit_names)


class DroppingPlan(SubsetPlan, CellPlan):
    kind = "dropping"

    @property
    def widest(self) -> int:
        widths = np.bincount(self.subsets.unit_of_column)[self.subsets.rankings[:, : self.x[-1]]]
        return int(widths.sum(axis=1).max())

    def refit(self, refitter: Refitter, point: int, draw: int) -> Cell:
        return refitter.cell(columns=self.columns(point, draw))


PlanT = TypeVar("PlanT", bound=SubsetPlan)


@dataclass(frozen=True)
class RandomSubsets:
    sizes: Sizes = "auto"
    draws: int = 20
    seed: int = 0
    units: Sequence[Any] | None = None

    def _lay_out(self, plan_type: type[PlanT], problem: Problem, *, retrained: bool) -> PlanT:
        units = make_units(problem, self.units)
        total = len(units.names)
        sizes = resolve_sizes(self.sizes, total, units.noun, problem.name)
        check_size(problem, len(sizes), self.draws)
        if self.draws * total > MOST_RANKED:
            raise ConfigError(
                f"{self.draws:,} draws of {total:,} {units.noun} are past the limit of "
                f"{MOST_RANKED:,} for draws × {units.noun}. Ask for fewer draws or {units.noun}."
            )
        rng, rankings = np.random.default_rng(self.seed), np.empty((self.draws, total), np.intp)
        for ranking in rankings:
            ranking[:] = np.argsort(-rng.standard_normal(total))
        subsets = Subsets(units.names, units.of_column, rankings, retrained=retrained)
        return plan_type(problem, units.axis, sizes, self.draws, subsets)


class Dropping(RandomSubsets):
    """Refit on nested random subsets of the features.

    Parameters
    ----------
    sizes : "auto", "all" or iterable, default="auto"
        The subsets' sizes: whole numbers are counts, and others are fractions.
    draws : int, default=20
        The number of random subsets of each size.
    seed : int, default=0
        Of the draws.
    units : sequence, optional
        A label per column. Whole units drop together, and sizes count them. By default they are
        the dataset's.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from fdc_tracking import Dropping, compute_curve, load_dataset
    >>> compute_curve(GaussianNB(), load_dataset("wine"), sweep=Dropping([2, 0.5, 1.0])).x
    (2, 7, 13)
    """

    def plan(self, problem: Problem) -> DroppingPlan:
        plan = self._lay_out(DroppingPlan, problem, retrained=True)
        if plan.x[0] < len(plan.subsets.unit_names):
            refuse_fixed_columns(problem)
        return plan

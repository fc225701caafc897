"""Score against the size of random subsets of the features, with or without retraining."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from numbers import Real
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd
from scipy import sparse

from fdc_tracking.compute.arrays import Matrix, column_names, is_numeric, take_columns
from fdc_tracking.compute.fitting import TRAIN, Refitter
from fdc_tracking.compute.problem import Problem
from fdc_tracking.compute.sweeps.plan import (
    ColumnsPlan,
    FollowUp,
    Plan,
    Sizes,
    check_size,
    make_units,
    refuse_fixed_columns,
    resolve_sizes,
)
from fdc_tracking.compute.tasks import Cell, Tables, Task, TaskScorer
from fdc_tracking.curve import Curve, FloatArray, IntArray, Subsets
from fdc_tracking.curve.scores import FAILURES
from fdc_tracking.data.names import same_names
from fdc_tracking.errors import ConfigError, did_you_mean

MOST_RANKED = 10_000_000  # draws × units: each draw's whole ranking is kept, and stored

PlanT = TypeVar("PlanT", bound="SubsetPlan")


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
        origin = str(rng.bit_generator.state)
        for ranking in rankings:
            ranking[:] = np.argsort(-rng.standard_normal(total))
        subsets = Subsets(units.names, units.of_column, rankings, retrained=retrained)
        return plan_type(problem, units.axis, sizes, self.draws, subsets, origin=origin)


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

    def plan(self, problem: Problem) -> "DroppingPlan":
        plan = self._lay_out(DroppingPlan, problem, retrained=True)
        if plan.x[0] < len(plan.subsets.unit_names):
            refuse_fixed_columns(problem)
        return plan


@dataclass(frozen=True)
class Outage(RandomSubsets):
    """Train once on everything; then let all but a random subset fail, and each one alone.

    Parameters
    ----------
    sizes, draws, seed, units
        As for :class:`Dropping`, whose subsets these are too.
    failed_value : number, str or dict, optional
        What a failed feature reads: one value for all, or some by the name of a column or unit.
        By default it is the training mean or, for text, the commonest value.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from fdc_tracking import Outage, compute_curve, load_dataset
    >>> curve = compute_curve(GaussianNB(), load_dataset("iris"), sweep=Outage(draws=3))
    >>> curve.x, curve.subsets.retrained
    ((1, 2, 3, 4), False)
    """

    failed_value: Any = None

    def plan(self, problem: Problem) -> "OutagePlan":
        if not hasattr(problem.estimator, "predict"):
            raise ConfigError("sweep=outage needs an estimator that can predict on changed rows.")
        given = self.failed_value
        plan = self._lay_out(
            OutagePlan if given is None else GivenOutagePlan, problem, retrained=False
        )
        if given is None:
            return plan
        is_by_name = isinstance(given, Mapping | pd.Series)
        words = "given values or else their training mean" if is_by_name else str(given)
        subsets = replace(plan.subsets, failed_as=words)
        return replace(plan, subsets=subsets, given=_by_column(given, problem.X, subsets))


def _by_column(given: Any, X: Matrix, subsets: Subsets) -> dict[int, Any]:
    """Return ``failed_value`` by each column's position. Raise if a column cannot hold it."""
    names, values = column_names(X), {}
    if not isinstance(given, Mapping | pd.Series):
        given, values = {}, dict.fromkeys(range(len(names)), given)
    for name, value in given.items():
        of_units = np.isin(subsets.unit_of_column, same_names(str(name), subsets.unit_names))
        if not (columns := same_names(str(name), names) or np.flatnonzero(of_units).tolist()):
            raise ConfigError(
                f"sweep.failed_value names {name!r}, which is no feature or unit. "
                f"{did_you_mean(name, dict.fromkeys([*subsets.unit_names, *names]))}"
            )
        values |= dict.fromkeys(columns, value)
    are_numbers = is_numeric(X)
    for at, value in values.items():
        if not pd.api.types.is_scalar(value):
            raise ConfigError("sweep.failed_value must be one value, or values by name: {emg1:0}.")
        is_number = are_numbers or is_numeric(
            pd.DataFrame(take_columns(X, np.array([at]))).infer_objects()
        )
        if not pd.isna(value) and isinstance(value, Real) != is_number:
            raise ConfigError(
                f"sweep.failed_value is {value!r}, but {names[at]!r} holds "
                f"{'numbers' if is_number else 'no numbers'}. Give values by name: {{emg1:0}}."
            )
    return {at: value for at, value in values.items() if value is not None}


@dataclass(frozen=True, eq=False)
class SubsetPlan(Plan):
    """Nested random subsets, the same in every fold."""

    x: tuple[int, ...]
    subsets: Subsets
    origin: str = field(default="", kw_only=True)  # the random state that all draws follow from

    has_draws = True

    def with_draws(self, draws: int) -> Self:
        subsets = replace(self.subsets, rankings=self.subsets.rankings[:draws])
        return replace(self, draws=draws, subsets=subsets)

    def columns(self, point: int, draw: int) -> IntArray:
        return self.subsets.columns(self.x[point], draw)

    def nested_columns(self, task: Task) -> tuple[IntArray, IntArray]:
        """Return the draw's columns in order, and how many of them each of the points has."""
        places = np.argsort(self.subsets.rankings[task.draw])[self.subsets.unit_of_column]
        order = np.argsort(places, kind="stable")
        widths = np.searchsorted(places[order], [self.x[point] for point in task.points])
        return order[: widths[-1]], widths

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


class DroppingPlan(SubsetPlan, ColumnsPlan):
    kind = "dropping"
    varies = "nested columns"

    @property
    def widest(self) -> int:
        widths = np.bincount(self.subsets.unit_of_column)[self.subsets.rankings[:, : self.x[-1]]]
        return int(widths.sum(axis=1).max())


@dataclass(frozen=True, eq=False)
class OutagePlan(SubsetPlan):
    given: Mapping[int, Any] = field(default_factory=dict)  # failed values, by column
    one_by_one: bool = False  # each draw fails the unit of its number, and the last draw none

    kind = "outage"
    varies = "working columns"

    @cached_property
    def cell_costs(self) -> FloatArray:
        return np.ones(len(self.x))

    @property
    def follow_up_cost(self) -> float:
        return len(self.subsets.unit_names) + 1

    def columns(self, point: int, draw: int) -> IntArray:
        if self.one_by_one:
            return np.flatnonzero(self.subsets.unit_of_column != draw)
        return super().columns(point, draw)

    def nested_columns(self, task: Task) -> tuple[IntArray, IntArray]:
        if self.one_by_one:
            working = self.columns(0, task.draw)
            return working, np.array([len(working)])
        return super().nested_columns(task)

    def first_draws(self) -> IntArray:
        return np.arange(self.draws)[None] if self.one_by_one else super().first_draws()

    def follow_up(self, point: int, curve: Curve) -> FollowUp | None:
        if len(names := self.subsets.unit_names) < 2:
            return None
        problem, x = replace(self.problem, pseudo=None), (len(names) - 1,)
        plan = replace(self, problem=problem, x=x, draws=len(names) + 1, one_by_one=True)
        return FollowUp(FAILURES, plan, pd.DataFrame({"name": [*names, None]}))

    def for_fold(self, fold: int) -> TaskScorer:
        refitter = Refitter(self.problem, fold)
        model, intact = refitter.fit_and_score()
        fills = fill_values(refitter.X[TRAIN])
        fills[list(self.given)] = list(self.given.values())

        def cell(point: int, draw: int) -> Cell:
            if model is None:
                return intact
            working = self.columns(point, draw)
            return refitter.score(model, [_with_outage(X, working, fills) for X in refitter.X])

        return partial(self.paced_result, cell=cell)


class GivenOutagePlan(OutagePlan):
    """An outage with failed values of the user's. The shortcuts know only the mean."""


def fill_values(X: Matrix) -> Matrix:
    """Return each column's mean or, for text, its commonest value."""
    if sparse.issparse(X):
        return np.ravel(X.mean(axis=0))
    if is_numeric(X):
        return np.nanmean(np.asarray(X, dtype=float), axis=0)
    columns = [column for _, column in pd.DataFrame(X).infer_objects().items()]
    return np.array(
        [
            column.mean() if pd.api.types.is_numeric_dtype(column) else column.mode().get(0)
            for column in columns
        ],
        dtype=object,
    )


def _with_outage(X: Matrix, working: IntArray, fills: Matrix) -> Matrix:
    failed = np.setdiff1d(np.arange(X.shape[1]), working)
    if isinstance(X, pd.DataFrame) and not is_numeric(X):
        frame = X.copy()
        for at in failed:
            dtype = X.dtypes.iloc[at]
            new_dtype = float if pd.api.types.is_numeric_dtype(dtype) else dtype
            frame.isetitem(at, pd.Series(fills[at], index=X.index, dtype=new_dtype))
        return frame
    values = X.toarray() if sparse.issparse(X) else np.asarray(X)
    # Counts become floats, since their mean is no whole number.
    values = values.astype(values.dtype if values.dtype.kind in "fO" else fills.dtype)
    values[:, failed] = fills[failed]
    if isinstance(X, pd.DataFrame):
        return pd.DataFrame(values, index=X.index, columns=X.columns, copy=False)
    return type(X)(values) if sparse.issparse(X) else values

"""A sweep laid out for one problem, and the units that it drops or chooses."""

import math
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from numbers import Integral, Real
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.utils import get_tags

from fdc_tracking.compute.arrays import column_labels, column_names
from fdc_tracking.compute.estimators import Estimator, parts_of
from fdc_tracking.compute.fitting import Refitter
from fdc_tracking.compute.meter import paced, relative_costs, sampled
from fdc_tracking.compute.problem import Problem
from fdc_tracking.compute.tasks import Cell, Tables, Task, TaskResult, TaskScorer
from fdc_tracking.curve import Axis, Curve, FloatArray, IntArray, Scores, Subsets, XValue
from fdc_tracking.curve.scores import SWAPS, columns_of
from fdc_tracking.data.names import same_names
from fdc_tracking.errors import ConfigError, DataError, did_you_mean
from fdc_tracking.pca import SelectivePCA, column_positions
from fdc_tracking.redaction import redact
from fdc_tracking.wording import counted

MOST_CELLS = 10_000_000
MOST_DRAWS = 10_000
MOST_AUTO_SIZES = 16
MOST_SWAPS = 24
FIVE_FRACTIONS = (0.1, 0.325, 0.55, 0.775, 1.0)

Sizes = str | Iterable[float] | float

RANKING = "ranking"


class Sweep(Protocol):
    """What differs from point to point of a curve."""

    def plan(self, problem: Problem) -> "Plan":
        """Lay out the points, refusing whatever this problem cannot give."""


class FollowUp(NamedTuple):
    """More cells to score once a curve is known, which become one of its tables."""

    name: str
    plan: "Plan"
    labels: pd.DataFrame  # a row for each of the plan's points and draws, point by point


class Saving(NamedTuple):
    """A value for one of a sweep's arguments, and the share of the work that it would leave."""

    argument: str
    value: float
    share: float


@dataclass(frozen=True, eq=False)
class Plan(ABC):
    """The points and draws of a sweep. It is also the evaluator that refits every cell.

    To be served by the shortcuts, a plan names what ``varies`` between its cells, and tells it:

    - "columns": any subset of them, as a ``ColumnsPlan`` does;
    - "nested columns": subsets that hold each other, as ``DroppingPlan`` does;
    - "working columns": those that one fitted model still gets, as ``OutagePlan`` does;
    - "chosen columns": one more at each point, as ``ForwardPlan`` does;
    - "parameter": one ``param`` over a ``grid``, as ``ValidationPlan`` does.
    """

    problem: Problem
    axis: Axis
    x: tuple[XValue, ...]
    draws: int

    kind: ClassVar[str]  # a name for people to read
    name: ClassVar[str] = "refit"
    reports_tables: ClassVar[bool] = True  # False where they only serve to build the curve
    varies: ClassVar[str | None] = None
    has_draws: ClassVar[bool] = False  # as an argument, and more would begin with the same ones

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.varies = vars(cls).get("varies")  # not inherited: a subclass may fit something else

    def __post_init__(self) -> None:
        object.__setattr__(self, "x", tuple(map(_as_x, self.x)))
        check_size(self.problem, len(self.x), self.draws)

    @property
    def least_task_seconds(self) -> float:
        return 0.0

    @cached_property
    def cell_costs(self) -> FloatArray:
        """Roughly what a cell at each point costs, beside the others."""
        return relative_costs(np.array(self.x) if self.axis.is_count else np.ones(len(self.x)))

    @property
    def follow_up_cost(self) -> float:
        """Roughly what a fold of the follow-up will cost."""
        return 0.0

    @property
    def saving(self) -> Saving | None:
        """A way to ask for fewer points."""
        return None

    @property
    def fitted_problem(self) -> Problem:
        """The problem whose features the models are fitted on."""
        return self.problem

    @property
    def widest(self) -> int:
        """The most columns that a cell is fitted on."""
        return int(self.problem.X.shape[1]) if self.problem.X.ndim == 2 else 0

    @property
    def points_text(self) -> str:
        """The points in a few words, for the console."""
        return f"{counted(len(self.x), 'values')} of {self.axis.name}" if self.axis.is_swept else ""

    @abstractmethod
    def for_fold(self, fold: int) -> TaskScorer:
        """Do the work that a fold's tasks share."""

    def self_check(self, results: Sequence[TaskResult]) -> str | None:
        """Return None, since these results are refits already."""
        return None

    def largest_fit(self, *, has_final_model: bool) -> tuple[int, int]:
        """Return the most rows and the most columns that a model is fitted on."""
        X = self.problem.X
        if has_final_model:
            takes_all = not self.has_model_at(len(self.x) - 1) and X.ndim == 2
            return X.shape[0], X.shape[1] if takes_all else self.widest
        if self.axis.is_count and not self.axis.is_over_features:
            return int(np.array(self.x).max()), self.widest
        return max(len(fold.train) for fold in self.problem.folds), self.widest

    def on(self, problem: Problem) -> Self:
        """Return the plan for other values in the same rows, columns and folds."""
        other = copy(self)  # a user's plan may have a constructor of its own
        object.__setattr__(other, "problem", problem)
        return other

    def with_draws(self, draws: int) -> Self:
        """Return the plan of its first draws, if it ``has_draws``."""
        return replace(self, draws=draws)

    def paced_result(self, task: Task, cell: Callable[[int, int], Cell]) -> TaskResult:
        """Return a task's result from ``cell(point, draw)``, and report the progress."""
        points = sampled(task.points, self.cell_costs.item)
        cells = {point: cell(point, task.draw) for point in paced(points, self.cell_costs[points])}
        return TaskResult.of_cells(task, [cells[point] for point in task.points])

    def first_draws(self) -> IntArray:
        """Return, as (point, draw), the first draw with the same cell, which alone is computed."""
        return np.tile(np.arange(self.draws), (len(self.x), 1))

    def tasks(self) -> list[Task]:
        return self.whole_tasks()

    def whole_tasks(self) -> list[Task]:
        """Return a task per fold and draw, across all points."""
        is_first = self.first_draws() == np.arange(self.draws)
        points = [tuple(np.flatnonzero(column).tolist()) for column in is_first.T]
        folds = range(len(self.problem.folds))
        return [Task(f, d, points[d]) for f in folds for d in range(self.draws) if points[d]]

    def used_subsets(self, tables: Tables) -> Subsets | None:
        """Return the features of each cell, given the tables of all tasks."""
        return None

    def kept_tables(self, tables: Tables, scores: Mapping[str, Scores]) -> Tables:
        """Return what the curve keeps of all tasks' tables, such as their mean."""
        return tables

    def kept_of_shuffle(self, tables: Tables, *, is_real: bool) -> Tables:
        """Return what it keeps of one shuffle's. A shift test's shift by 0 ``is_real``."""
        return tables

    def has_model_at(self, point: int) -> bool:
        """Return whether a point has one model, as a count of random features or rows has not."""
        return not self.axis.is_count

    def model_at(self, point: int, curve: Curve) -> Estimator:
        """Return the unfitted final model for a point."""
        return clone(self.problem.estimator)

    def columns_at(self, point: int, curve: Curve) -> IntArray | None:
        """Return the final model's columns for a point; None for all."""
        return None

    def refit_final(self, refitter: Refitter, point: int | None, subsets: Subsets | None) -> Cell:
        """Fit a fold's counterpart of the final model. With no ``point``, it has everything."""
        return refitter.cell()

    def follow_up(self, point: int, curve: Curve) -> FollowUp | None:
        """Return what else is to be scored for the answer at the selected point."""
        return None


class CellPlan(Plan):
    """A sweep laid out for one problem, with a fit for each point, fold and draw.

    For a new kind of curve, subclass it with a ``kind`` and a ``refit``, and return it from the
    ``plan(problem)`` method of your sweep.

    Parameters
    ----------
    problem
        What the sweep's ``plan`` was given.
    axis : Axis
        What x stands for.
    x : sequence
        The value at each point.
    draws : int
        How often each point is repeated in each fold.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from fdc_tracking import Axis, CellPlan, compute_curve, load_dataset
    >>> class RoundingPlan(CellPlan):
    ...     kind = "rounding"
    ...     def refit(self, refitter, point, draw):
    ...         return refitter.cell(X=[side.round(self.x[point]) for side in refitter.X])
    >>> class Rounding:
    ...     def plan(self, problem):
    ...         return RoundingPlan(problem, Axis("decimals"), [0, 1], draws=1)
    >>> compute_curve(GaussianNB(), load_dataset("iris"), sweep=Rounding()).x
    (0, 1)
    """

    kind = "custom"

    @abstractmethod
    def refit(self, refitter: Refitter, point: int, draw: int) -> Cell:
        """Fit and score one cell."""

    def refit_final(self, refitter: Refitter, point: int | None, subsets: Subsets | None) -> Cell:
        return refitter.cell() if point is None else self.refit(refitter, point, 0)

    def for_fold(self, fold: int) -> TaskScorer:
        refitter = Refitter(self.fitted_problem, fold)
        return partial(self.paced_result, cell=partial(self.refit, refitter))

    def tasks(self) -> list[Task]:
        """Return a task per fold and draw or, with just one draw, per fold and point."""
        tasks = self.whole_tasks()
        if self.draws > 1:
            return tasks
        return [task._replace(points=(point,)) for task in tasks for point in task.points]


class ColumnsPlan(CellPlan):
    """A plan whose cells differ only in the columns that they are fitted on."""

    @abstractmethod
    def columns(self, point: int, draw: int) -> IntArray:
        """Return the positions of a cell's columns in ``fitted_problem``."""

    def refit(self, refitter: Refitter, point: int, draw: int) -> Cell:
        return refitter.cell(columns=self.columns(point, draw))


@dataclass(frozen=True, eq=False)
class ListedPlan(ColumnsPlan):
    """A point for each of some sets of columns."""

    sets: tuple[IntArray, ...]

    varies = "columns"

    def columns(self, point: int, draw: int) -> IntArray:
        return self.sets[point]


def check_size(problem: Problem, points: int, draws: int, permutations: int = 0) -> None:
    if not points:
        raise ConfigError("the sweep has no points. Give it one or more values of x.")
    if not isinstance(draws, Integral) or not 1 <= draws <= MOST_DRAWS:
        raise ConfigError(f"sweep.draws is {draws!r}; it must be from 1 to {MOST_DRAWS:,}.")
    cells = points * len(problem.folds) * (draws + permutations) * len(problem.scorers)
    if cells > MOST_CELLS:
        raise ConfigError(
            f"this curve would have {cells:,} cells (points × folds × draws × scorers), past the "
            f"limit of {MOST_CELLS:,}. Ask for fewer points or draws."
        )


def _as_x(value: Any) -> XValue:
    """Return the value itself if it can be stored as such, and otherwise its text."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, str):
        return redact(value)
    text = getattr(value, "__name__", None)
    return redact(text or re.sub(r" at 0x[0-9a-fA-F]+", "", " ".join(repr(value).split())))


def resolve_sizes(sizes: Sizes, total: int, noun: str, owner: str) -> tuple[int, ...]:
    """Return ascending counts of ``noun``, of which ``owner`` has ``total``."""
    if isinstance(sizes, str):
        if sizes not in ("all", "auto"):
            raise ConfigError(
                f"sweep.sizes is {sizes!r}. Use auto, all, or a list of counts or fractions."
            )
        return _auto_sizes(total) if sizes == "auto" else tuple(range(1, total + 1))
    listed = sizes if isinstance(sizes, Iterable) else [sizes]
    counts = sorted({_count(size, total, noun, owner) for size in listed})
    if not counts:
        raise ConfigError("sweep.sizes is empty. Use auto, all, or a list of counts or fractions.")
    return tuple(counts)


def _count(size: Any, total: int, noun: str, owner: str) -> int:
    if isinstance(size, bool) or not isinstance(size, Real):
        raise ConfigError(f"sweep.sizes holds {size!r}, which is neither a count nor a fraction.")
    if isinstance(size, Integral):
        if not 1 <= int(size) <= total:
            hint = " The smallest size is 1." if int(size) < 1 else ""
            raise ConfigError(f"sweep.sizes asks for {size} {noun}, but {owner} has {total}.{hint}")
        return int(size)
    if not 0 < float(size) <= 1:
        raise ConfigError(
            f"sweep.sizes holds {size}, but a fraction lies above 0 and up to 1. Write a count of "
            f"the {total} {noun} without a decimal point."
        )
    # 0.07 * 100 is 7.000000000000001.
    return max(1, math.ceil(round(float(size) * total, 9)))


def _auto_sizes(total: int) -> tuple[int, ...]:
    if total <= MOST_AUTO_SIZES:
        return tuple(range(1, total + 1))
    # Answers and forecasts come from the top two octaves, so those get four sizes each.
    top = np.geomspace(total / 4, total, 9)
    bottom = np.geomspace(1, total / 4, MOST_AUTO_SIZES - len(top), endpoint=False)
    return tuple(np.unique(np.rint([*bottom, *top]).astype(int)).tolist())


class Units(NamedTuple):
    """The groups of columns that are dropped or chosen together."""

    names: tuple[str, ...]
    of_column: IntArray
    kind: str  # "features" or "units", as in metric keys
    noun: str  # the same, unless the user has a word for them

    @property
    def axis(self) -> Axis:
        return Axis(f"n_{self.kind}", self.noun, "units")

    def columns(self, units: Sequence[int] | IntArray) -> IntArray:
        return columns_of(units, self.of_column)

    def column_lists(self) -> list[IntArray]:
        """Return the columns of each unit."""
        ends = np.cumsum(np.bincount(self.of_column))[:-1]
        return np.split(np.argsort(self.of_column, kind="stable"), ends)

    def find(self, name: Any, setting: str) -> int:
        """Return a unit by its name or, for a whole number that is no name, by its position."""
        found = same_names(str(name), self.names)
        if not found and isinstance(name, Integral) and 0 <= int(name) < len(self.names):
            return int(name)
        if len(found) != 1:
            raise ConfigError(
                f"{setting} names {name!r}, which is not one of the {self.noun}. "
                f"{did_you_mean(name, self.names)}"
            )
        return found[0]


def make_units(problem: Problem, labels: Sequence[Any] | None) -> Units:
    """Return the units from a label for each column, or else the data's own."""
    if problem.X.ndim < 2:
        raise DataError(f"{problem.name} has no columns to drop: its shape is {problem.X.shape}.")
    if get_tags(problem.estimator).input_tags.pairwise:
        raise ConfigError(
            "the columns of a precomputed kernel are not features. Pass the features."
        )
    n_columns, labels = problem.X.shape[1], problem.units if labels is None else labels
    kind = "features" if labels is None else "units"
    noun = problem.source.noun or kind
    if labels is None:
        return Units(column_names(problem.X), np.arange(n_columns), kind, noun)
    if isinstance(labels, str) or len(labels) != n_columns:
        raise ConfigError(f"units must hold one label for each of the {n_columns} columns.")
    of_column, names = pd.factorize(pd.Series(list(labels)), use_na_sentinel=False)
    return Units(tuple(str(name) for name in names), of_column, kind, noun)


def refuse_fixed_columns(problem: Problem) -> None:
    """Raise if a step names its columns, since it would fail or take others once they drop."""
    for part in parts_of(problem.estimator):
        if isinstance(part, SelectivePCA):
            column_positions(part.cols, column_labels(problem.X))
        if not isinstance(part, ColumnTransformer):
            continue
        for name, _, columns in part.transformers:
            everything = isinstance(columns, slice) and columns == slice(None)
            if not (callable(columns) or everything or np.size(columns) == 0):
                raise ConfigError(
                    f"the ColumnTransformer step {name!r} names the columns {columns!r}, which "
                    "this sweep drops. Select by dtype: make_column_selector(dtype_include=...)."
                )


@dataclass(frozen=True, eq=False)
class ChoosingPlan(Plan):
    """A plan that ranks the units on each fold's training rows, and once more on all rows."""

    x: tuple[int, ...]
    units: Units

    chosen_by: ClassVar[str]
    reports_tables = False

    def tasks(self) -> list[Task]:
        tasks = self.whole_tasks()
        return [*tasks, tasks[-1]._replace(fold=len(self.problem.folds))]

    def is_on_all_rows(self, fold: int) -> bool:
        return fold == len(self.problem.folds)

    def ranked(self, result: TaskResult, best_first: Sequence[int] | IntArray) -> TaskResult:
        """Return the result with its ranking: ``best_first``, then the rest in the data's order."""
        if self.is_on_all_rows(result.task.fold) and result.failures:
            return result  # the folds' votes must do
        rest = np.setdiff1d(np.arange(len(self.units.names)), best_first)
        ranking = pd.DataFrame({"unit": np.concatenate([best_first, rest]).astype(np.intp)})
        return replace(result, tables={RANKING: ranking})

    def used_subsets(self, tables: Tables) -> Subsets:
        n_folds = len(self.problem.folds)
        rankings = np.array(tables[RANKING]["unit"]).reshape(-1, len(self.units.names))
        overall = rankings[n_folds] if len(rankings) > n_folds else None
        names, of_column = self.units.names, self.units.of_column
        return Subsets(names, of_column, rankings[:n_folds], "fold", self.chosen_by, True, overall)

    def has_model_at(self, point: int) -> bool:
        return True

    def columns_at(self, point: int, curve: Curve) -> IntArray:
        assert curve.subsets is not None
        return self.units.columns(curve.subsets.selected(self.x[point]))

    def refit_final(self, refitter: Refitter, point: int | None, subsets: Subsets | None) -> Cell:
        assert subsets is not None
        assert point is not None
        return refitter.cell(columns=subsets.columns(self.x[point], refitter.fold))

    def follow_up(self, point: int, curve: Curve) -> FollowUp | None:
        """Return the named set, and the swaps in it that most folds have made in their own."""
        subsets, size, names = curve.subsets, self.x[point], self.units.names
        assert subsets is not None
        named, votes = subsets.selected(size), Counter[tuple[int, int]]()
        for fold in range(curve.n_folds):
            own = subsets.units(size, fold)
            others, lacking = np.setdiff1d(own, named), np.setdiff1d(named, own)
            # A unit that the fold has kept too may still be replaceable, but is tried last.
            for unit in [*lacking[:MOST_SWAPS], *named[subsets.n_fixed :][-MOST_SWAPS:]]:
                votes.update((other, unit) for other in others[:MOST_SWAPS])
        if not (swaps := [swap for swap, _ in votes.most_common(MOST_SWAPS)]):
            return None
        sets = [named, *(np.where(named == unit, other, named) for other, unit in swaps)]
        columns, problem = tuple(map(self.units.columns, sets)), replace(self.problem, pseudo=None)
        labels = [(size, None, None), *((size, names[other], names[unit]) for other, unit in swaps)]
        return FollowUp(
            SWAPS,
            ListedPlan(problem, Axis("swap"), tuple(range(len(sets))), 1, columns),
            pd.DataFrame(labels, columns=["size", "name", "in_place_of"]),
        )

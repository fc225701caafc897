"""The units that sweeps drop or choose, and the plan of those that choose them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.utils import get_tags

from fdc_tracking.compute.arrays import column_labels, column_names
from fdc_tracking.compute.estimators import parts_of
from fdc_tracking.compute.problem import Problem
from fdc_tracking.compute.sweeps.plan import Plan
from fdc_tracking.compute.tasks import Tables, Task, TaskResult
from fdc_tracking.curve import Axis, Curve, IntArray, Subsets
from fdc_tracking.curve.scores import columns_of
from fdc_tracking.data.names import same_names
from fdc_tracking.errors import ConfigError, DataError, did_you_mean
from fdc_tracking.pca import SelectivePCA, column_positions

RANKING = "ranking"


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

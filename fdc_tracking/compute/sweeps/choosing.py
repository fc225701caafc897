"""What the sweeps that choose their subsets share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd

from fdc_tracking.compute.sweeps.plan import Plan
from fdc_tracking.compute.sweeps.units import Units
from fdc_tracking.compute.tasks import Task, TaskResult
from fdc_tracking.compute.tasks.task import Tables
from fdc_tracking.curve import Curve, IntArray, Subsets

RANKING = "ranking"


@dataclass(frozen=True, eq=False)
class ChoosingPlan(Plan):
    """Each fold ranks the units on its training rows. One more task ranks them on all rows."""

    x: tuple[int, ...]
    units: Units

    chosen_by: ClassVar[str]

    def tasks(self) -> list[Task]:
        tasks = self.whole_tasks()
        return [*tasks, tasks[-1]._replace(fold=len(self.problem.folds))]

    def is_on_all_rows(self, fold: int) -> bool:
        return fold == len(self.problem.folds)

    def ranked(self, result: TaskResult, best_first: Sequence[int] | IntArray) -> TaskResult:
        """The units that ``best_first`` leaves out follow in the data's order."""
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
        return self.units.columns(curve.subsets.kept(self.x[point]))

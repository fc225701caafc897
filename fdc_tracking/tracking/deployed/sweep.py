"""An outage with no fitting: every row is a test row, and the failed values are handed in."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from fdc_tracking.compute.fitting.refit import VALID, Refitter
from fdc_tracking.compute.problem import Problem
from fdc_tracking.compute.sweeps.dropping import RandomSubsets
from fdc_tracking.compute.sweeps.outage import OutagePlan
from fdc_tracking.compute.tasks import Cell, TaskResult, TaskScorer
from fdc_tracking.curve import Curve
from fdc_tracking.curve.facts import Model, Order
from fdc_tracking.errors import ConfigError
from fdc_tracking.sections import as_list

NEED_MORE_THAN_CLASSES = (
    "roc_auc",
    "average_precision",
    "top_k",
    "neg_log_loss",
    "neg_brier",
    "d2_log_loss",
    "d2_brier",
)


@dataclass(frozen=True, eq=False)
class DeployedPlan(OutagePlan):
    failed: pd.DataFrame = field(default_factory=pd.DataFrame)

    name = "predict"

    def for_fold(self, fold: int) -> TaskScorer:
        refitter = Refitter(self.problem, fold, scored=(VALID,))
        X = refitter.X[VALID]
        failed = self.failed.iloc[np.zeros(len(X), dtype=int)].set_axis(X.index)
        # Each column twice, so that a working one keeps the type that a signature may insist on.
        both, n_columns = pd.concat([X, failed], axis=1), X.shape[1]

        def cell(point: int, draw: int) -> Cell:
            taken = np.arange(n_columns, 2 * n_columns)
            taken[self.columns(point, draw)] -= n_columns
            return refitter.score(self.problem.estimator, [both.iloc[:, taken]] * 2)

        return lambda task: TaskResult.of_cells(task, [cell(p, task.draw) for p in task.points])


@dataclass(frozen=True)
class DeployedOutage(RandomSubsets):
    failed: pd.DataFrame = field(kw_only=True)  # one row

    def plan(self, problem: Problem) -> DeployedPlan:
        problem.estimator.meet(problem.X, problem.y)
        return replace(self._lay_out(DeployedPlan, problem, retrained=False), failed=self.failed)


def refuse_graded(scoring: object) -> None:
    """Up front, since the engine would advise another estimator."""
    entries = scoring.values() if isinstance(scoring, dict) else as_list(scoring)
    for name in entries:
        if isinstance(name, str) and name.startswith(NEED_MORE_THAN_CLASSES):
            raise ConfigError(
                f"{name} needs probabilities, and a pyfunc model gives only its predictions. "
                "Use a scorer of classes, such as balanced_accuracy or f1_macro."
            )


def as_untrained(curve: Curve, label: str) -> Curve:
    """The engine saw one fold with all rows on both sides, but nothing was trained on them."""
    rows = replace(curve.rows, train_sizes=(0,), in_sample=False, order=Order(), tiny_values=False)
    return replace(
        curve,
        model=Model(label, f"{label}, as deployed"),
        rows=rows,
        evaluation=replace(curve.evaluation, evaluator=DeployedPlan.name, declined=None, refits=0),
    )

"""A curve that is ready to be computed, and its final model."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np
import pandas as pd

from fdc_tracking.angles import AnglePredictor
from fdc_tracking.compute.arrays import column_names, take_columns
from fdc_tracking.compute.draws import ByDraw, PermutationTest, PlanEvaluator
from fdc_tracking.compute.fitting import TRAIN, VALID, Refitter
from fdc_tracking.compute.problem import DataSplit, Problem
from fdc_tracking.compute.problem.folds import Fold
from fdc_tracking.compute.sweeps.plan import Plan
from fdc_tracking.curve import Axis, Curve, Final, Metric, XValue
from fdc_tracking.kept import KeptColumns, needing_only


@dataclass(frozen=True, eq=False)
class Study:
    """A checked plan, with what scores it and what its final model needs."""

    plan: Plan
    evaluator: PlanEvaluator  # a shortcut, or the plan itself
    declined: str | None  # why it is no shortcut
    data: DataSplit  # every row, those of ``holdout`` too
    holdout: Fold | None
    holdout_data: DataSplit | None  # held-out rows that came as a dataset of their own
    refit: bool
    selector: "Selector | None"
    chance: PermutationTest | None = None

    @cached_property
    def work(self) -> ByDraw:
        """The evaluator of all tasks. It is one object, by which a cluster knows its copy."""
        return ByDraw(self.evaluator, self.plan, self.chance)

    @property
    def problem(self) -> Problem:
        """The problem on the rows that are not held out."""
        return self.plan.problem

    @property
    def n_held_out(self) -> int:
        return len(self.holdout.valid) if self.holdout else len(self.holdout_data or ())

    @property
    def has_final_model(self) -> bool:
        return self.refit or self.n_held_out > 0


def fit_final(study: Study, curve: Curve, point: int) -> Final:
    """Fit the model of the selected point on all training rows, and score it on the holdout."""
    columns, every_row = study.plan.columns_at(point, curve), np.arange(len(study.data))
    problem = replace(
        study.problem,
        estimator=study.plan.model_at(point, curve),
        data=study.data,
        folds=(study.holdout or Fold(every_row, every_row),),
        scorers=study.problem.scorers[:1],
        baseline=np.full((1, 2, 1), np.nan),
    )
    with warnings.catch_warnings(action="ignore"):  # the sweep has reported them
        refitter = Refitter(problem, 0, valid=study.holdout_data)
        model, cell = refitter.fit_and_score(columns=columns)
    if cell.failure:
        error = cell.failure.as_error("the final model has no score.")
        error.curve = curve
        raise error
    features = take_columns(refitter.X[TRAIN], columns)
    if isinstance(features, pd.DataFrame):  # how its columns were read, which a saved model repeats
        features.attrs = getattr(study.problem.X, "attrs", {})
    if angle := study.data.angle:
        model = AnglePredictor(model, angle.unit, angle.signed)
    names = column_names(study.problem.X) if features.ndim > 1 else ()
    if columns is not None:
        step = KeptColumns(columns.tolist(), [names[at] for at in columns], len(names))
        model, names = needing_only(model, features, step), tuple(step.names)
    train, valid = (float(cell.scores[side, 0]) for side in (TRAIN, VALID))
    scores = (valid if study.n_held_out else None, train if study.refit else None)
    return Final(point, *scores, model, features, names)


class Selector(Protocol):
    """The choice of the final model's point. That is part of the answer, so it is handed in."""

    def check(self, axis: Axis, x: tuple[XValue, ...], metric: Metric) -> int | None:
        """Return the point if it is named outright. Raise if this curve could not give it."""

    def point(self, curve: Curve) -> int: ...

    def kept_in(self, curve: Curve) -> Curve:
        """Return the curve with what it was asked, so that later answers are for the same."""

"""A curve that is ready to be computed, and its final model."""

import math
import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np
import pandas as pd
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier

from fdc_tracking.angles import AnglePredictor
from fdc_tracking.compute.arrays import column_names, take_columns
from fdc_tracking.compute.draws import ByDraw, PermutationTest, PlanEvaluator, shift_test
from fdc_tracking.compute.estimators import Estimator
from fdc_tracking.compute.fitting import TRAIN, VALID, Refitter, score_apart
from fdc_tracking.compute.problem import DataSplit, Problem
from fdc_tracking.compute.problem.autocorrelation import labelled_units
from fdc_tracking.compute.problem.folds import Fold
from fdc_tracking.compute.problem.scorers import RESPONSES, SPECIFICITY, recall_scorer
from fdc_tracking.compute.problem.targets import class_labels
from fdc_tracking.compute.sweeps.plan import Plan
from fdc_tracking.compute.tasks import Fault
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
    shortcuts: bool = True  # whether they are allowed
    max_minutes: float | None = None

    @cached_property
    def work(self) -> ByDraw:
        """The evaluator of all tasks. It is one object, by which a cluster knows its copy."""
        return ByDraw(self.evaluator, self.plan, self.chance)

    def with_draws(self, draws: int) -> "Study":
        """Return the study of its first draws."""
        plan = self.plan.with_draws(draws)
        evaluator = plan if self.evaluator is self.plan else self.evaluator
        return replace(self, plan=plan, evaluator=evaluator)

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
    scorer, classes = study.problem.scorers[0], study.problem.classes
    if has_threshold := scorer.metric.max_fpr is not None:
        scorer = recall_scorer("recall", classes[-1])  # as the threshold really gives it
    problem = replace(
        study.problem,
        estimator=study.plan.model_at(point, curve),
        data=study.data,
        folds=(study.holdout or Fold(every_row, every_row),),
        scorers=(scorer,),
        baseline=np.full((1, 2, 1), np.nan),
    )
    with warnings.catch_warnings(action="ignore"):  # the sweep has reported them
        refitter = Refitter(problem, 0, valid=study.holdout_data)
        model, cell = refitter.fit_and_score(columns=columns)
        sides = [replace(side, X=take_columns(side.X, columns)) for side in refitter.sides]
        failure, false_alarms = cell.failure, [math.nan] * 2
        if has_threshold and not failure:
            if curve.out_of_fold:
                threshold = curve.out_of_fold.threshold
                model = _with_threshold(model, threshold, classes[-1], sides[TRAIN])
                cell = refitter.score(model, [side.X for side in sides])
            else:
                failure = Fault(" ".join(["It has no threshold.", *curve.evaluation.omitted]))
        if scorer.needs_false_alarms and not failure:
            specificity = recall_scorer(SPECIFICITY, classes[0])
            false_alarms = [1 - specificity.score(model, side.copy()) for side in sides]
    if failure:
        error = failure.as_error("the final model has no score.")
        error.curve = curve
        raise error
    holdout_p = _holdout_p(study, curve, model, sides[VALID]) if study.n_held_out else None
    features = sides[TRAIN].X
    if isinstance(features, pd.DataFrame):  # how its columns were read, which a saved model repeats
        features.attrs = getattr(study.problem.X, "attrs", {})
    if angle := study.data.angle:
        model = AnglePredictor(model, angle.unit, angle.signed)
    names = column_names(study.problem.X) if features.ndim > 1 else ()
    if columns is not None:
        step = KeptColumns(columns.tolist(), [names[at] for at in columns], len(names))
        model, names = needing_only(model, features, step), tuple(step.names)
    holdout, refit = study.n_held_out > 0, study.refit
    on_train, on_valid = (None if math.isnan(share) else share for share in false_alarms)
    return Final(
        point,
        holdout_score=float(cell.scores[VALID, 0]) if holdout else None,
        refit_score=float(cell.scores[TRAIN, 0]) if refit else None,
        holdout_false_alarms=on_valid if holdout else None,
        refit_false_alarms=on_train if refit else None,
        holdout_p=holdout_p,
        estimator=model,
        features=features,
        feature_names=names,
    )


def _with_threshold(
    model: Estimator, threshold: float | None, positive: object, train: DataSplit
) -> Estimator:
    """Return the fitted model within scikit-learn's own classifier for a threshold."""
    method = next(method for method in RESPONSES if hasattr(model, method))
    options = {"threshold": threshold, "pos_label": positive, "response_method": method}
    return FixedThresholdClassifier(FrozenEstimator(model), **options).fit(train.X, train.y)


def _holdout_p(study: Study, curve: Curve, model: Estimator, held_out: DataSplit) -> float | None:
    """Return the p of the shift test on the held-out rows, where they can give one."""
    scorer, split = study.problem.scorers[0], study.holdout
    if split and split.valid.min() < split.train.max() and curve.rows.order.drifts:
        return None  # the model has seen their neighbours
    if not scorer.standard or study.problem.role == "clusterer" or held_out.y is None:
        return None
    if (units := labelled_units(held_out)) is not None:  # a shift must move whole ones
        held_out = held_out.take(np.argsort(units, kind="stable"))
    labels = class_labels(held_out.y, study.problem.role)
    try:
        with warnings.catch_warnings(action="ignore"):
            return shift_test(score_apart(model, held_out, scorer), len(held_out), labels)
    except (ValueError, TypeError):  # the scorer is undefined on the middle rows
        return None


class Selector(Protocol):
    """The choice of the final model's point. That is part of the answer, so it is handed in."""

    def check(self, axis: Axis, x: tuple[XValue, ...], metric: Metric) -> int | None:
        """Return the point if it is named outright. Raise if this curve could not give it."""

    def point(self, curve: Curve) -> int: ...

    def kept_in(self, curve: Curve) -> Curve:
        """Return the curve with what it was asked, so that later answers are for the same."""

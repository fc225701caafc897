"""Out-of-fold predictions at the point of the final model, from a shortcut or a fit per fold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fdc_tracking.angles import TURNS
from fdc_tracking.compute.arrays import copy_of, digest
from fdc_tracking.compute.draws import ByDraw
from fdc_tracking.compute.estimators import Estimator, steps_of
from fdc_tracking.compute.fitting import VALID, Refitter, without_column_names
from fdc_tracking.compute.problem import DataSplit, Problem
from fdc_tracking.compute.problem.scorers import threshold_for
from fdc_tracking.compute.problem.targets import Angle
from fdc_tracking.compute.sweeps.plan import Plan
from fdc_tracking.compute.tasks import Cell, Task, TaskResult, TaskScorer, stacked
from fdc_tracking.curve import FloatArray, IntArray, Predictions, Subsets
from fdc_tracking.curve.predictions import PredictionKind
from fdc_tracking.errors import FitError

PREDICTIONS = "predictions"
_KINDS: dict[str, PredictionKind] = {
    "classifier": "classes",
    "regressor": "values",
    "clusterer": "clusters",
}


@dataclass(frozen=True, eq=False)
class Predictor:
    """The evaluator of a task for each fold, whose result is a table of predictions."""

    plan: Plan
    point: int | None
    subsets: Subsets | None  # where each fold has chosen its own
    least_task_seconds: float = 0.0

    @classmethod
    def at(cls, point: int, subsets: Subsets | None, work: ByDraw) -> "Predictor":
        """Return the predictor of a point. For random features or rows, it takes them all."""
        plan = work.plan
        own = next((at for at in (point, len(plan.x) - 1) if plan.has_model_at(at)), None)
        return cls(plan, own, subsets)

    @property
    def name(self) -> str:
        return f"{PREDICTIONS} {self.point} {digest(self.subsets and self.subsets.rankings)}"

    def tasks(self) -> list[Task]:
        return [Task(fold, 0, (0,)) for fold in range(len(self.plan.problem.folds))]

    def for_fold(self, fold: int) -> TaskScorer:
        problem = self.plan.fitted_problem
        # A plan that says what varies does not read the columns' names.
        problem = without_column_names(problem) if self.plan.varies else problem
        refitter = _PredictingRefitter(problem, fold, fits_once=bool(self.plan.varies))
        # The last of nested subsets has every column, which need no copy then.
        point = None if self.plan.varies == "nested columns" else self.point
        return lambda task: TaskResult.of_cells(
            task, [self.plan.refit_final(refitter, point, self.subsets)]
        )

    def without_fits(self, scored: Sequence[TaskResult]) -> list[TaskResult]:
        """Return its results from those of the sweep; none unless these predict every fold."""
        problem, results = self.plan.problem, []
        given = {r.task.fold: r.predicted for r in scored if r.predicted is not None}
        for task in self.tasks() if len(given) == len(problem.folds) else ():
            cell = _cell(problem, task.fold, np.asarray(given[task.fold]), {})
            results.append(TaskResult.of_cells(task, [cell]))
        return results

    def joined(self, results: Sequence[TaskResult], rows: IntArray | None) -> Predictions:
        """Return all folds' predictions. ``rows`` are the problem's own among the dataset's."""
        problem = self.plan.problem
        for result in results:
            if PREDICTIONS not in result.tables:
                causes = (fault.cause for _, fault in result.failures)
                raise FitError(next(causes, f"fold {result.task.fold} has no fitted model."))
        table = stacked(({}, result.tables) for result in results)[PREDICTIONS]
        table = table.drop(columns="point").sort_values(["row", "fold"], ignore_index=True)
        angle, classes = problem.data.angle, _storable(np.array(problem.classes, object)).tolist()
        threshold = None
        if (max_fpr := problem.scorers[0].metric.max_fpr) is not None:
            is_positive = table["truth"] == classes[-1]
            threshold = threshold_for(max_fpr, is_positive, table["score"], table.get("weight"))
        return Predictions(
            table if rows is None else table.assign(row=rows[table["row"]]),
            _KINDS[problem.role],
            self.point,
            outputs=_outputs(problem),
            classes=tuple(classes),
            turn=TURNS[angle.unit] if angle else None,
            in_time=problem.in_time,
            threshold=threshold,
        )


class _PredictingRefitter(Refitter):
    """A refitter whose cells hold a model's predictions in place of its scores."""

    def __init__(self, problem: Problem, fold: int, *, fits_once: bool) -> None:
        super().__init__(problem, fold)
        self._fits_once = fits_once

    def _score(self, model: Estimator, sides: Sequence[DataSplit], rows: IntArray | None) -> Cell:
        problem, valid = self.problem, sides[VALID]
        has_predict = hasattr(model, "predict")
        predicted = model.predict(copy_of(valid.X)) if has_predict else steps_of(model)[-1].labels_
        has_classes = problem.classes and hasattr(model, "classes_")
        responses = _responses(model, valid, problem.classes) if has_classes else {}
        return _cell(problem, self.fold, np.asarray(predicted), responses)


def _cell(problem: Problem, fold: int, predicted: Any, responses: dict[str, Any]) -> Cell:
    rows, weights = problem.folds[fold].valid, problem.data.weights
    truth = None if problem.y is None else problem.y[rows]
    table = {"row": rows, "fold": fold} | _truth_and_prediction(problem, truth, predicted)
    table |= responses if weights is None else responses | {"weight": weights[rows]}
    return Cell(problem.baseline[fold]).adding(**{PREDICTIONS: table})


def _outputs(problem: Problem) -> tuple[str, ...]:
    if problem.y is None or problem.y.ndim == 1 or problem.data.angle:
        return ()
    names, count = problem.source.targets, problem.y.shape[1]
    return names if len(set(names)) == count else tuple(map(str, range(count)))


def _truth_and_prediction(problem: Problem, y: Any, predicted: Any) -> dict[str, Any]:
    if y is None:
        return {"prediction": predicted}
    if angle := problem.data.angle:
        sine, cosine = predicted.T
        truth, predicted = _as_angles(y, angle), _as_angles(predicted, angle)
        return {"truth": truth, "prediction": predicted, "sine": sine, "cosine": cosine}
    endings = [f"_{name}" for name in _outputs(problem)] or [""]
    return {
        side + ending: _storable(values.reshape(len(y), -1)[:, at])
        for at, ending in enumerate(endings)
        for side, values in (("truth", y), ("prediction", predicted))
    }


def _storable(values: Any) -> Any:
    """Return the values with any label that is no plain number or truth value as text."""
    if values.dtype.kind in "biuf":
        return values
    is_plain = pd.api.types.infer_dtype(values) in ("integer", "floating", "boolean")
    return np.array(values.tolist() if is_plain else list(map(str, values)))


def _as_angles(sine_and_cosine: FloatArray, angle: Angle) -> FloatArray:
    turn = TURNS[angle.unit]
    # Rounded, or an angle of 0 could come back as a whole turn.
    angles = (np.arctan2(*sine_and_cosine.T) * (turn / (2 * np.pi))).round(12)
    return np.asarray(angles if angle.signed else angles % turn)


def _responses(model: Estimator, valid: DataSplit, classes: Sequence[Any]) -> dict[str, Any]:
    """Return the probabilities, and the scores that a rank scorer would use."""
    known, is_binary, columns = np.asarray(model.classes_).tolist(), len(classes) == 2, {}
    if hasattr(model, "predict_proba"):
        own = dict(zip(known, np.transpose(model.predict_proba(copy_of(valid.X))), strict=True))
        columns = {f"probability_{label}": own.get(label, 0.0) for label in classes}
        if is_binary:
            columns = {"score": own.get(classes[-1], 0.0), **columns}
    if hasattr(model, "decision_function") and (is_binary or not columns):
        decisions = np.transpose(model.decision_function(copy_of(valid.X)))
        if is_binary and decisions.ndim == 1:
            columns["score"] = decisions if known[-1] == classes[-1] else -decisions
        elif decisions.shape == (len(known), len(valid)):
            columns |= {f"score_{label}": of for label, of in zip(known, decisions, strict=True)}
    return columns

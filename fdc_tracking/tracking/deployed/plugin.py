"""The evaluator that MLflow finds by its entry point."""

import inspect
import traceback
from contextlib import suppress
from typing import Any

import mlflow.models
from mlflow.models.evaluation import EvaluationResult, ModelEvaluator


class OutageEvaluator(ModelEvaluator):
    @classmethod
    def can_evaluate(cls, *, model_type: Any, evaluator_config: Any, **kwargs: Any) -> bool:
        """Accept whenever it is named, so that a wrong ``model_type`` gets a message of ours."""
        return _is_named()

    def evaluate(
        self,
        *,
        model_type: Any,
        dataset: Any,
        run_id: str,
        evaluator_config: Any,
        model: Any = None,
        predictions: str | None = None,
        **kwargs: Any,
    ) -> EvaluationResult:
        # Not above, since MLflow loads this module for every evaluation.
        from fdc_tracking.tracking.deployed.evaluation import evaluate_outage

        return evaluate_outage(model, model_type, dataset, evaluator_config, predictions)


def _is_named() -> bool:
    """Return whether the running ``mlflow.models.evaluate`` has been told to use this evaluator.

    Given no names, MLflow asks every plugin, with the very arguments that it uses for a named one.
    Only the call's own variables tell the two apart: a named evaluator is already in their list.
    They are not public, so any doubt is a no, which leaves other people's evaluations alone.
    """
    with suppress(Exception):
        evaluate = inspect.unwrap(mlflow.models.evaluate).__code__
        frames = (frame for frame, _ in traceback.walk_stack(inspect.currentframe()))
        variables = next(frame.f_locals for frame in frames if frame.f_code is evaluate)
        listed = (each for value in variables.values() if type(value) is list for each in value)
        return any(isinstance(getattr(each, "evaluator", None), OutageEvaluator) for each in listed)
    return False

"""The evaluator that MLflow finds by its entry point."""

import inspect
import traceback
from typing import Any

import mlflow.models
from mlflow.models.evaluation import EvaluationResult, ModelEvaluator


class OutageEvaluator(ModelEvaluator):
    @classmethod
    def can_evaluate(cls, *, model_type: Any, evaluator_config: Any, **kwargs: Any) -> bool:
        """Whenever it is named, so that a wrong ``model_type`` gets a message of ours."""
        return not _is_call_for_all()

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


def _is_call_for_all() -> bool:
    """Whether this is within ``mlflow.models.evaluate(evaluators=None)``.

    MLflow then runs every plugin that says it can, and asks with the very arguments that it uses
    for a named one. Only the call itself tells the two apart.
    """
    evaluate = inspect.unwrap(mlflow.models.evaluate).__code__
    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        if frame.f_code is evaluate:
            return frame.f_locals["evaluators"] is None
    return False

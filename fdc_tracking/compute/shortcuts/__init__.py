"""Evaluators that share work between the cells of one family of estimators."""

from fdc_tracking.compute.sweeps import Plan
from fdc_tracking.compute.tasks import Evaluator


def choose_evaluator(plan: Plan) -> tuple[Evaluator, str | None]:
    """A shortcut that serves ``plan``; or else the plan itself, which refits, and the reason."""
    return plan, "no shortcut serves this estimator"

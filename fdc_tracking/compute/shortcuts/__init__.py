"""Evaluators that share work between the cells of one family of estimators."""

from fdc_tracking.compute.draws import PlanEvaluator
from fdc_tracking.compute.shortcuts.catalogue import shortcut_for
from fdc_tracking.compute.shortcuts.rows import Declined
from fdc_tracking.compute.sweeps import Plan


def choose_evaluator(plan: Plan) -> tuple[PlanEvaluator, str | None]:
    """A shortcut that serves ``plan``; or else the plan itself, which refits, and the reason."""
    try:
        return shortcut_for(plan), None
    except Declined as reason:
        return plan, str(reason)

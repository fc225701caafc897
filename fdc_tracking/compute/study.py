"""A curve that is ready to be computed."""

from dataclasses import dataclass

from fdc_tracking.compute.problem import Problem, Sample
from fdc_tracking.compute.problem.folds import Fold
from fdc_tracking.compute.sweeps import Plan
from fdc_tracking.compute.tasks import Evaluator


@dataclass(frozen=True, eq=False)
class Study:
    plan: Plan
    evaluator: Evaluator  # a shortcut, or the plan itself
    declined: str | None  # why it is no shortcut
    sample: Sample  # every row, the held-out ones too
    holdout: Fold | None
    refit: bool

    @property
    def problem(self) -> Problem:
        """On the rows that are not held out."""
        return self.plan.problem

    @property
    def has_final_model(self) -> bool:
        return self.refit or self.holdout is not None

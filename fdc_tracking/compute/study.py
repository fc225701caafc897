"""A curve that is ready to be computed."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from fdc_tracking.compute.chance import Chance
from fdc_tracking.compute.draws import ByDraw, PlanEvaluator
from fdc_tracking.compute.problem import Problem, Sample
from fdc_tracking.compute.problem.folds import Fold
from fdc_tracking.compute.sweeps import Plan
from fdc_tracking.curve import Axis, Curve, Metric, XValue


class Selector(Protocol):
    """Says which point the final model is for. That is part of the answer, so it is handed in."""

    def check(self, axis: Axis, x: tuple[XValue, ...], metric: Metric) -> int | None:
        """The point, if it is named outright. Refuses what this curve could not give."""

    def point(self, curve: Curve) -> int: ...

    def kept_in(self, curve: Curve) -> Curve:
        """Return the curve with what it was asked, so that later answers are for the same."""


@dataclass(frozen=True, eq=False)
class Study:
    plan: Plan
    evaluator: PlanEvaluator  # a shortcut, or the plan itself
    declined: str | None  # why it is no shortcut
    sample: Sample  # every row, those of ``holdout`` too
    holdout: Fold | None
    held: Sample | None  # held-out rows that came as a dataset of their own
    refit: bool
    selector: Selector | None
    chance: Chance | None = None

    @cached_property
    def work(self) -> ByDraw:
        """All the tasks, and what scores them. One object, by which a cluster knows its copy."""
        return ByDraw(self.evaluator, self.plan, self.chance)

    @property
    def problem(self) -> Problem:
        """On the rows that are not held out."""
        return self.plan.problem

    @property
    def n_held_out(self) -> int:
        return len(self.holdout.valid) if self.holdout else len(self.held or ())

    @property
    def has_final_model(self) -> bool:
        return self.refit or self.n_held_out > 0

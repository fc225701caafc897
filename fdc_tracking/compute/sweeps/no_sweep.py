"""Plain cross-validation."""

from dataclasses import dataclass

from fdc_tracking.compute.fitting.refit import Refitter
from fdc_tracking.compute.problem import Problem
from fdc_tracking.compute.sweeps.plan import CellPlan
from fdc_tracking.compute.tasks import Cell
from fdc_tracking.curve import NO_AXIS


class SinglePlan(CellPlan):
    kind = "none"

    def refit(self, refitter: Refitter, point: int, draw: int) -> Cell:
        return refitter.cell()


@dataclass(frozen=True)
class NoSweep:
    """Plain cross-validation: a curve of one point.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from fdc_tracking import NoSweep, compute_curve, load_dataset
    >>> curve = compute_curve(GaussianNB(), load_dataset("iris"), sweep=NoSweep())
    >>> curve.table()["valid"].round(2).tolist()
    [0.93, 0.97, 0.93, 0.93, 1.0]
    """

    def plan(self, problem: Problem) -> SinglePlan:
        return SinglePlan(problem, NO_AXIS, (None,), problem.usual_draws)

"""A sweep laid out for one problem."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import ClassVar, Protocol

import numpy as np
from sklearn.base import clone

from fdc_tracking.compute.estimators import Estimator
from fdc_tracking.compute.problem import Problem
from fdc_tracking.compute.refit import Refitter
from fdc_tracking.compute.tasks import Cell, Task, TaskResult, TaskScorer
from fdc_tracking.curve import Curve, IntArray, Kind, Subsets, XValue
from fdc_tracking.errors import ConfigError

MOST_CELLS = 10_000_000
MOST_DRAWS = 10_000


@dataclass(frozen=True, eq=False)
class Plan(ABC):
    """The points and draws of a sweep. It is also the evaluator that refits every cell."""

    problem: Problem
    x_name: str
    x: tuple[XValue, ...]
    draws: int

    kind: ClassVar[Kind]
    name: ClassVar[str] = "refit"

    @abstractmethod
    def for_fold(self, fold: int) -> TaskScorer:
        """Do the work that a fold's tasks share."""

    def first_draws(self) -> IntArray:
        """(point, draw): the first draw with the very same cell, which alone is computed."""
        return np.tile(np.arange(self.draws), (len(self.x), 1))

    def tasks(self) -> list[Task]:
        return self.whole_tasks()

    def whole_tasks(self) -> list[Task]:
        """A task per fold and draw, across all points."""
        is_first = self.first_draws() == np.arange(self.draws)
        points = [tuple(np.flatnonzero(column).tolist()) for column in is_first.T]
        folds = range(len(self.problem.folds))
        return [Task(f, d, points[d]) for f in folds for d in range(self.draws) if points[d]]

    def chosen_subsets(self, results: Sequence[TaskResult]) -> Subsets | None:
        return None

    def best_model(self, curve: Curve) -> Estimator:
        """The unfitted model of the curve's best point. It takes all the columns."""
        return clone(self.problem.estimator)


class CellPlan(Plan):
    """A plan whose every cell is a fit of its own."""

    @abstractmethod
    def refit(self, refitter: Refitter, point: int, draw: int) -> Cell:
        """Fit and score one cell."""

    def for_fold(self, fold: int) -> TaskScorer:
        refitter = Refitter(self.problem, fold)
        return lambda task: TaskResult.of_cells(
            task, [self.refit(refitter, point, task.draw) for point in task.points]
        )

    def tasks(self) -> list[Task]:
        """Without draws to share out, each point is a task."""
        tasks = self.whole_tasks()
        if self.draws > 1:
            return tasks
        return [task._replace(points=(point,)) for task in tasks for point in task.points]


class Sweep(Protocol):
    def plan(self, problem: Problem) -> Plan:
        """Lay out the points, refusing whatever this problem cannot give."""


def check_size(problem: Problem, points: int, draws: int = 1) -> None:
    if not isinstance(draws, Integral) or not 1 <= draws <= MOST_DRAWS:
        raise ConfigError(f"sweep.draws is {draws!r}; it must be from 1 to {MOST_DRAWS:,}.")
    cells = points * len(problem.folds) * draws * len(problem.scorers)
    if cells > MOST_CELLS:
        raise ConfigError(
            f"this curve would have {cells:,} cells (points × folds × draws × scorers), past the "
            f"limit of {MOST_CELLS:,}. Ask for fewer points or draws."
        )

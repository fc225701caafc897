"""The unit of parallel work, progress and resuming."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from fdc_tracking.curve import FloatArray


class Task(NamedTuple):
    """One fold and one draw. ``points`` ascend, and leave out what another draw already covers."""

    fold: int
    draw: int
    points: tuple[int, ...]


class Cell(NamedTuple):
    """The outcome of one fit."""

    scores: FloatArray  # (side, scorer), train before valid
    failure: str | None = None


@dataclass(eq=False)
class TaskResult:
    task: Task
    scores: FloatArray  # (position in task.points, side, scorer), train before valid
    failures: list[tuple[int, str]] = field(default_factory=list)  # (point, cause)
    refits: int = 0  # cells fitted by scikit-learn itself
    declined: str | None = None  # why a shortcut handed the whole task to refit
    ranking: list[int] | None = None  # the units, best first, where the task chose them
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def of_cells(cls, task: Task, cells: Sequence[Cell]) -> "TaskResult":
        failures = [(p, c.failure) for p, c in zip(task.points, cells, strict=True) if c.failure]
        return cls(task, np.array([cell.scores for cell in cells]), failures, refits=len(cells))


TaskScorer = Callable[[Task], TaskResult]


class Evaluator(Protocol):
    """Scores tasks. It is sent to workers, so what is costly belongs in ``for_fold``."""

    @property
    def name(self) -> str: ...

    def tasks(self) -> list[Task]:
        """Every task, fold by fold."""

    def for_fold(self, fold: int) -> TaskScorer:
        """Do the work that a fold's tasks share."""

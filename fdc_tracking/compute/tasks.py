"""The unit of parallel work, progress and resuming: a task, and its result."""

import re
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from fdc_tracking.curve import FloatArray
from fdc_tracking.errors import FitError, cause_of
from fdc_tracking.redaction import redact

# What the data and settings alone bring about. Anything else may be the machine's or the network's.
_PERMANENT = (
    ValueError,
    TypeError,
    ArithmeticError,
    LookupError,
    AttributeError,
    AssertionError,
    NotImplementedError,
)
# A search, for one, passes on its fits' errors as text within a ValueError.
_OF_THE_SYSTEM = re.compile(r"\[Errno |\b(OS|IO|Connection\w*|Timeout|BrokenPipe)Error\b")

Tables = Mapping[str, pd.DataFrame]


class Task(NamedTuple):
    """One fold and one draw. ``points`` ascend, and leave out what another draw already covers."""

    fold: int
    draw: int
    points: tuple[int, ...]


class Fault(NamedTuple):
    """Why a cell has no score."""

    cause: str
    transient: bool = False  # another try may succeed
    trace: str = ""

    @classmethod
    def of(cls, error: Exception, prefix: str = "") -> "Fault":
        trace = redact("".join(traceback.format_exception(error)))
        permanent = isinstance(error, _PERMANENT) and not isinstance(error, OSError)
        transient = not permanent or bool(_OF_THE_SYSTEM.search(trace))
        return cls(prefix + cause_of(error), transient, trace)

    def as_error(self, prefix: str) -> FitError:
        again = " If that has passed, resuming tries those fits again." if self.transient else ""
        error = FitError(f"{prefix} {self.cause.rstrip('.')}.{again}")
        error.transient = self.transient
        if self.trace:
            error.add_note(self.trace)
        return error


class Cell(NamedTuple):
    """The outcome of one fit."""

    scores: FloatArray  # (side, scorer), train before valid
    failure: Fault | None = None
    tables: Tables = MappingProxyType({})

    def adding(self, **tables: object) -> "Cell":
        """Return the cell with more tables for ``curve.tables``: DataFrames, or what makes one."""
        frames = {name: pd.DataFrame(table) for name, table in tables.items()}
        return self._replace(tables={**self.tables, **frames})


@dataclass(eq=False)
class TaskResult:
    task: Task
    scores: FloatArray  # (position in task.points, side, scorer), train before valid
    failures: list[tuple[int, Fault]] = field(default_factory=list)  # each with its point
    refits: int = 0  # cells fitted by scikit-learn itself
    declined: str | None = None  # why a shortcut handed the whole task to refit
    warnings: list[str] = field(default_factory=list)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)  # whatever else was measured

    @classmethod
    def of_cells(cls, task: Task, cells: Sequence[Cell]) -> "TaskResult":
        by_point = dict(zip(task.points, cells, strict=True))
        return cls(
            task,
            np.array([cell.scores for cell in cells]),
            [(point, cell.failure) for point, cell in by_point.items() if cell.failure],
            refits=len(cells),
            tables=stacked(({"point": point}, cell.tables) for point, cell in by_point.items()),
        )

    @property
    def deserves_retry(self) -> bool:
        return any(fault.transient for _, fault in self.failures)


def stacked(parts: Iterable[tuple[Mapping[str, int], Tables]]) -> dict[str, pd.DataFrame]:
    """Return one table for each name, whose first columns say which part a row came from."""
    by_name: dict[str, list[pd.DataFrame]] = {}
    for keys, tables in parts:
        for name, table in tables.items():
            own = {label: column for label, column in table.items() if label not in keys}
            by_name.setdefault(name, []).append(pd.DataFrame({**keys, **own}, table.index))
    return {name: pd.concat(tables, ignore_index=True) for name, tables in by_name.items()}


TaskScorer = Callable[[Task], TaskResult]


class Evaluator(Protocol):
    """What scores tasks. It is sent to workers, so what is costly belongs in ``for_fold``."""

    @property
    def name(self) -> str: ...

    @property
    def least_task_seconds(self) -> float:
        """The least time that a task takes. If it is long, no task is run first to time it."""

    def tasks(self) -> list[Task]:
        """Return every task, fold by fold."""

    def for_fold(self, fold: int) -> TaskScorer:
        """Do the work that a fold's tasks share."""

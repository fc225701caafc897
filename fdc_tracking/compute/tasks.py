"""A task and its result: the unit of parallel work and of resuming.

Each attempt at a piece of work appends to a file of its own, and holds that file's lock while it
lives. A free lock is how an attempt that has ended is told from one that still runs.
"""

import base64
import gzip
import io
import json
import re
import traceback
import uuid
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType, TracebackType
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
import pandas as pd
from filelock import FileLock, Timeout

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

SUFFIX, LOCK = ".jsonl", ".lock"


class Task(NamedTuple):
    """One fold and one draw. ``points`` ascend, and leave out what another draw already covers."""

    fold: int
    draw: int
    points: tuple[int, ...]


Key = tuple[str, Task]  # of a result: the name of what computed it, and its task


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
    # The fold's validation rows as predicted from all columns, where a shortcut has that at hand.
    predicted: Sequence[Any] | FloatArray | None = None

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

    @classmethod
    def of_parts(cls, task: Task, parts: Sequence["TaskResult"]) -> "TaskResult":
        """Return a task's result from those of its points, which have no tables."""
        return cls(
            task,
            np.concatenate([part.scores for part in parts]),
            [failure for part in parts for failure in part.failures],
            refits=sum(part.refits for part in parts),
            warnings=[text for part in parts for text in part.warnings],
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


class Journal:
    """The finished tasks of one attempt at the work whose fingerprint is ``work``."""

    def __init__(self, folder: Path, work: str) -> None:
        self.attempt = f"{work}-{uuid.uuid4().hex}"
        self.results: dict[Key, TaskResult] = {}  # those that were inherited
        self._work = work
        self._folder = folder
        self._path = folder / f"{self.attempt}{SUFFIX}"
        self._lock = FileLock(self._path.with_suffix(LOCK))
        self._inherited: list[Path] = []
        self._lines: dict[Key, bytes] = {}

    @property
    def saved(self) -> int:
        return len(self._lines)

    def __enter__(self) -> Self:
        self._folder.mkdir(parents=True, exist_ok=True)
        self._lock.acquire()
        self._file = self._path.open("ab", buffering=0)
        return self

    def __exit__(self, kind: type | None, error: object, trace: TracebackType | None) -> None:
        is_empty = self._file.closed or not self._file.tell()
        self._file.close()
        if is_empty and error is None:  # after an error, it may have to mark a run left open
            self._path.unlink(missing_ok=True)
        self._lock.release()
        self._path.with_suffix(LOCK).unlink(missing_ok=True)

    def save(self, evaluator: str, result: TaskResult) -> None:
        """Append a result as one line, so that a kill in mid-write loses that task alone."""
        if not result.deserves_retry:
            line = json.dumps({"evaluator": evaluator, **vars(result)}, default=_as_json)
            self._file.write(f"\n{line}\n".encode())
            self._lines[evaluator, result.task] = line.encode()

    def inherit(self) -> None:
        """Take over what ended attempts at this very work have finished."""
        self._inherited = self._dead_files(self._work)
        for path in self._inherited:
            with suppress(FileNotFoundError):  # another command has just finished this work
                self._take(path.read_bytes())

    def packed(self) -> bytes:
        """Return all its results, for a finished run to keep."""
        return gzip.compress(b"\n".join(self._lines.values()), compresslevel=1)

    def unpack(self, packed: bytes) -> None:
        """Take over the results of a finished run. If they are damaged, they are computed again."""
        with suppress(OSError, EOFError, zlib.error):
            self._take(gzip.decompress(packed))

    def _take(self, lines: bytes) -> None:
        for line in lines.splitlines():
            with suppress(ValueError):  # a line that a kill has cut short
                evaluator, result = _read(line)
                key = evaluator, result.task
                self.results[key], self._lines[key] = result, line

    def dead_attempts(self) -> list[str]:
        """Return the ended attempts at any work in this folder."""
        return [path.stem for path in self._dead_files()]

    def discard(self) -> None:
        """Remove this attempt and those that it inherited from."""
        self._file.close()
        for path in (*self._inherited, self._path):
            path.unlink(missing_ok=True)
        self._lines.clear()

    def _dead_files(self, work: str = "") -> list[Path]:
        dead = []
        for path in sorted(self._folder.glob(f"{work}*{SUFFIX}")):
            if path != self._path:
                with suppress(Timeout), FileLock(path.with_suffix(LOCK)).acquire(timeout=0.2):
                    dead.append(path)
                    path.with_suffix(LOCK).unlink(missing_ok=True)
        return dead


def _as_json(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):  # as Parquet, which keeps each column's type
        return base64.b64encode(value.to_parquet(index=False)).decode()
    return value.tolist()


def _read(line: bytes) -> tuple[str, TaskResult]:
    fields = json.loads(line)
    fold, draw, points = fields["task"]
    fields["task"] = Task(fold, draw, tuple(points))
    fields["scores"] = np.array(fields["scores"], dtype=float)
    fields["failures"] = [(point, Fault(*fault)) for point, fault in fields["failures"]]
    fields["tables"] = {
        name: pd.read_parquet(io.BytesIO(base64.b64decode(text)))
        for name, text in fields["tables"].items()
    }
    return fields.pop("evaluator"), TaskResult(**fields)

"""Finished tasks on disk, from when they end until their curve is safe.

Each attempt at a piece of work appends to a file of its own, and holds that file's lock while it
lives. A free lock is how an attempt that has ended is told from one that still runs.
"""

import base64
import io
import json
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import numpy as np
import pandas as pd
from filelock import FileLock, Timeout

from fdc_tracking.compute.tasks import Fault, Task, TaskResult

SUFFIX, LOCK = ".jsonl", ".lock"


class Journal:
    """The finished tasks of one attempt at the work whose fingerprint is ``work``."""

    def __init__(self, folder: Path, work: str) -> None:
        self.attempt = f"{work}-{uuid.uuid4().hex}"
        self.saved = 0
        self._work = work
        self._folder = folder
        self._path = folder / f"{self.attempt}{SUFFIX}"
        self._lock = FileLock(self._path.with_suffix(LOCK))
        self._inherited: list[Path] = []
        self._done: dict[str, dict[Task, TaskResult]] = {}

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
            self.saved += 1

    def inherit(self) -> None:
        """Take over what ended attempts at this very work have finished."""
        self._inherited = self._dead_files(self._work)
        for path in self._inherited:
            for evaluator, result in _read(path):
                self._done.setdefault(evaluator, {})[result.task] = result
                self.saved += 1

    def inherited(self, evaluator: str) -> dict[Task, TaskResult]:
        return self._done.get(evaluator, {})

    def dead_attempts(self) -> list[str]:
        """Return the ended attempts at any work in this folder."""
        return [path.stem for path in self._dead_files()]

    def discard(self) -> None:
        """Remove this attempt and those that it inherited from."""
        self._file.close()
        for path in (*self._inherited, self._path):
            path.unlink(missing_ok=True)
        self.saved = 0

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


def _read(path: Path) -> Iterator[tuple[str, TaskResult]]:
    with suppress(FileNotFoundError):  # another command has just finished this work
        for line in path.read_bytes().splitlines():
            try:
                fields = json.loads(line)
            except ValueError:
                continue
            fold, draw, points = fields["task"]
            fields["task"] = Task(fold, draw, tuple(points))
            fields["scores"] = np.array(fields["scores"], dtype=float)
            fields["failures"] = [(point, Fault(*fault)) for point, fault in fields["failures"]]
            fields["tables"] = {
                name: pd.read_parquet(io.BytesIO(base64.b64decode(text)))
                for name, text in fields["tables"].items()
            }
            yield fields.pop("evaluator"), TaskResult(**fields)

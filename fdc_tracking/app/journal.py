"""Finished tasks on disk, from when they end until their run is safely logged.

Each attempt at a piece of work appends to a file of its own, and holds that file's lock while it
lives. A free lock is how an attempt that was killed is told from one that still runs.
"""

import json
import uuid
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from types import TracebackType
from typing import Self

import numpy as np
from filelock import FileLock, Timeout

from fdc_tracking.compute.tasks import Task, TaskResult

FOLDER = ".fdc"
SUFFIX = ".jsonl"


class Journal:
    def __init__(self, launch_folder: Path, work: str) -> None:
        self.attempt = f"{work}-{uuid.uuid4().hex}"
        self.saved = 0
        self._work = work
        self._folder = launch_folder / FOLDER
        self._path = self._folder / f"{self.attempt}{SUFFIX}"
        self._lock = _lock_of(self._path)
        self._inherited: list[Path] = []

    def __enter__(self) -> Self:
        self._folder.mkdir(exist_ok=True)
        self._lock.acquire()
        self._file = self._path.open("ab", buffering=0)
        return self

    def __exit__(self, kind: type | None, error: object, trace: TracebackType | None) -> None:
        self._file.close()
        self._lock.release()
        _lock_path(self._path).unlink(missing_ok=True)

    def save(self, result: TaskResult) -> None:
        """A task counts once its line is whole, so a kill in mid-write loses that task alone."""
        line = json.dumps(asdict(result), default=lambda array: array.tolist())
        self._file.write(f"\n{line}\n".encode())
        self.saved += 1

    def dead_attempts(self) -> list[str]:
        """Of any work in this folder."""
        return [path.stem for path in self._dead_files()]

    def inherit(self) -> dict[Task, TaskResult]:
        """What dead attempts at this very work have finished."""
        self._inherited = self._dead_files(self._work)
        results = [result for path in self._inherited for result in _read(path)]
        self.saved += len(results)
        return {result.task: result for result in results}

    def discard(self) -> None:
        """Remove this attempt and those that it inherited from."""
        for path in (*self._inherited, self._path):
            path.unlink(missing_ok=True)
        self.saved = 0

    def _dead_files(self, work: str = "") -> list[Path]:
        dead = []
        for path in sorted(self._folder.glob(f"{work}*{SUFFIX}")):
            if path != self._path:
                with suppress(Timeout), _lock_of(path).acquire(timeout=0.2):
                    dead.append(path)
                    _lock_path(path).unlink(missing_ok=True)
        return dead


def _lock_path(path: Path) -> Path:
    return path.with_suffix(".lock")


def _lock_of(path: Path) -> FileLock:
    return FileLock(_lock_path(path))


def _read(path: Path) -> Iterator[TaskResult]:
    with suppress(FileNotFoundError):  # another command has just finished this work
        for line in path.read_bytes().splitlines():
            try:
                fields = json.loads(line)
            except ValueError:
                continue
            fold, draw, points = fields["task"]
            fields["task"] = Task(fold, draw, tuple(points))
            fields["scores"] = np.array(fields["scores"], dtype=float)
            fields["failures"] = [tuple(failure) for failure in fields["failures"]]
            yield TaskResult(**fields)

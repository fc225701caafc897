"""How far the tasks have come, and how long the rest will take.

A task reports its share from inside, through ``paced``. Cells carry a rough relative cost, and run
in an order whose every beginning is a fair sample, so the first few tell the pace of all.
"""

import math
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import Context, ContextVar
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fdc_tracking.compute.tasks import Task
from fdc_tracking.curve import FloatArray

T = TypeVar("T")
Mask = NDArray[np.bool_]

GOLDEN = (5**0.5 - 1) / 2
REPORT_SECONDS = 0.25
# The columns of a board, which has a row for each task. The last two are in seconds.
SHARE, SCORING, PREPARING = range(3)

clock = time.perf_counter
_report: ContextVar[Callable[[float], None] | None] = ContextVar("report", default=None)


def now() -> float:
    return clock()


def relative_costs(sizes: ArrayLike) -> FloatArray:
    """Return costs with a mean of 1, halfway between equal and in proportion to the sizes."""
    sizes = np.asarray(sizes, dtype=float)
    return np.asarray((1 + sizes / (sizes.mean() or 1)) / 2)


def sampled(items: Sequence[T], key: Callable[[T], Any]) -> list[T]:
    """Return the items in an order whose every beginning spreads evenly over their keys."""
    ranks = np.argsort(np.argsort(np.arange(1, len(items) + 1) * GOLDEN % 1))
    ordered = sorted(items, key=key)
    return [ordered[rank] for rank in ranks]


def is_watched() -> bool:
    return _report.get() is not None


def paced(steps: Sequence[T], costs: ArrayLike | None = None) -> Iterator[T]:
    """Yield the steps of a task, and report as each ends. A step may have paced steps itself."""
    if (report := _report.get()) is None or not len(steps):
        yield from steps
        return
    ends = np.cumsum(np.ones(len(steps)) if costs is None else costs)
    shares = [0.0, *(ends / ends[-1]).tolist()]
    for step, start, end in zip(steps, shares, shares[1:], strict=False):
        _report.set(lambda part, a=start, b=end: report(a + part * (b - a)))  # type: ignore[misc]
        yield step
        report(end)
    _report.set(report)


@contextmanager
def timed(row: FloatArray, on_move: Callable[[], object] | None) -> Iterator[None]:
    """Fill in a task's row of a board: as it goes if there is an ``on_move``, and at its end."""
    started = now()

    def report(share: float) -> None:
        nonlocal started
        reached = now()
        row[SCORING], row[SHARE] = reached - started, max(row[SHARE], min(share, 1 - 1e-9))
        if on_move:
            Context().run(on_move)  # a watcher's own work, and its time, are not the task's
        started += now() - reached

    token = _report.set(report if on_move else None)
    try:
        yield
    finally:
        _report.reset(token)
    row[SCORING], row[SHARE] = now() - started, 1


class Meter:
    """The board of some tasks, and the time that it implies."""

    def __init__(
        self,
        tasks: Sequence[Task],
        costs: ArrayLike | None = None,
        n_workers: int = 1,
        watch: Callable[[], object] | None = None,
    ) -> None:
        self.place = {task: at for at, task in enumerate(tasks)}
        self.costs = np.array([len(t.points) for t in tasks] if costs is None else costs, float)
        self.folds = np.array([task.fold for task in tasks])
        self.draws = np.array([task.draw for task in tasks])
        self.board = np.zeros((len(tasks), 3))
        self.inherited = np.zeros(len(tasks), dtype=bool)  # which say nothing of the pace
        self.n_workers, self.watch = n_workers, watch
        self.alone: int | None = None  # the task that runs while no worker does
        self._told_at = -math.inf

    @property
    def measured(self) -> float:
        """The seconds of scoring that the pace rests on."""
        return float(self.board[:, SCORING].sum())

    @property
    def pace(self) -> float:
        """The seconds of one worker for a cost of 1; 0 while nothing is known."""
        done = self.costs @ self.board[:, SHARE]
        return float(self.measured / done) if done else 0.0

    @property
    def preparing(self) -> float:
        """The seconds that a fold's shared work takes."""
        seconds = self.board[:, PREPARING]
        return float(seconds.sum() / max(1, np.count_nonzero(seconds)))

    def seconds(self, cost: float, n_tasks: int, n_folds: int, n_workers: int = 0) -> float:
        """Return the wait for some tasks that have this cost in all."""
        n_workers = n_workers or self.n_workers
        turns = math.ceil(n_tasks / n_workers) / max(n_tasks, 1)
        return self.pace * cost * turns + self.preparing * math.ceil(n_folds / n_workers)

    def left(self, among: Mask | bool = True, n_workers: int = 0) -> float:
        """Return the wait for what is left of these tasks."""
        rest = self.costs * (1 - self.board[:, SHARE]) * (among & ~self.inherited)
        folds = np.setdiff1d(
            self.folds[rest > 0], self.folds[among & (self.board.T[PREPARING] > 0)]
        )
        alone = 0.0
        if (at := self.alone) is not None:
            alone, rest[at] = rest[at], 0
        others = self.seconds(rest.sum(), int(np.sum(rest > 0)), len(folds), n_workers)
        return float(self.pace * alone + others)

    def moved(self) -> None:
        if self.watch and now() - self._told_at >= REPORT_SECONDS and self.board[:, SHARE].any():
            self.watch()
            self._told_at = now()

    @contextmanager
    def shared(self, tasks: Sequence[Task]) -> Iterator[FloatArray]:
        """Yield a board for these tasks, which a thread reads while workers write on it.

        If it is watched, it is a file, which joblib hands to local workers by its name.
        """
        places, ended = [self.place[task] for task in tasks], threading.Event()
        board = self.board[places]
        if not self.watch:
            yield board
            self.board[places] = board
            return

        def read() -> None:
            while not ended.wait(REPORT_SECONDS):
                self.board[places] = board
                self.moved()

        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            np.save(file := Path(folder, "board.npy"), board)
            board, reader = (
                np.load(file, mmap_mode="r+"),
                threading.Thread(target=read, daemon=True),
            )
            reader.start()
            try:
                yield board
            finally:
                ended.set()
            reader.join()
            self.board[places] = board

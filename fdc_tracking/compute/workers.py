"""Running tasks, in this process or on joblib's workers, and showing their progress."""

import math
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

from joblib import effective_n_jobs
from joblib.externals.loky import get_reusable_executor
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import ThreadpoolController

from fdc_tracking.compute.fingerprint import own_loads
from fdc_tracking.compute.tasks import Evaluator, Task, TaskResult
from fdc_tracking.errors import ConfigError, cause_of
from fdc_tracking.redaction import known_secrets, redact, secrets_unprinted

WORKER_START_SECONDS = 2.0  # mostly importing scikit-learn
SHORTEST_BATCH_SECONDS = 0.2
# Tasks are timed only once this much has been seen of them, since the first pays for imports.
SHORTEST_TRIAL_SECONDS = 0.25

_workers_began_with: list[object] = []
_ending_workers = threading.Lock()

Progress = Callable[[int, int], object]  # is told how many cells are done, and of how many
# Makes an evaluator from one whose data a cluster holds already, so that it is not sent again.
Derivation = Callable[[Any], Evaluator]


@dataclass(frozen=True)
class Workers:
    n_jobs: int = -1
    pre_dispatch: int | str = "2 * n_jobs"
    remote: bool = False  # a cluster is there to be used, however small the work

    def __post_init__(self) -> None:
        if not isinstance(self.n_jobs, int) or self.n_jobs == 0:
            raise ConfigError(f"n_jobs is {self.n_jobs!r}. Give a number of cores, or -1 for all.")


def run_tasks(
    source: Evaluator, tasks: Sequence[Task], workers: Workers, derive: Derivation | None = None
) -> Iterator[TaskResult]:
    """Yield each task's result as it ends, in any order."""
    evaluator = derive(source) if derive else source
    n_workers = effective_n_jobs(workers.n_jobs)
    pace, done = _Pace(), 0
    surely_saved = evaluator.least_task_seconds * (len(tasks) - math.ceil(len(tasks) / n_workers))
    if not workers.remote and surely_saved <= WORKER_START_SECONDS:
        cells_left = sum(len(task.points) for task in tasks)
        for result in _run_here(evaluator, tasks, pace):
            yield result
            done, cells_left = done + 1, cells_left - len(result.task.points)
            seconds_left = pace.seconds(cells_left)
            seconds_left += pace.preparing * (tasks[-1].fold - result.task.fold)
            saved = seconds_left * (1 - 1 / max(1, min(n_workers, len(tasks) - done)))
            if (
                pace.preparing + pace.scoring > SHORTEST_TRIAL_SECONDS
                and saved > WORKER_START_SECONDS
            ):
                break
    if done < len(tasks):
        if n_workers > 1 and not workers.remote:
            _end_stale_workers()
        parallel = Parallel(
            n_jobs=workers.n_jobs,
            pre_dispatch=workers.pre_dispatch,
            batch_size=1,
            return_as="generator_unordered",
        )
        batches, secrets = _batches(tasks[done:], pace, n_workers), known_secrets()
        run_batch = delayed(_run_batch)
        for results in parallel(run_batch(source, derive, batch, secrets) for batch in batches):
            yield from results


@dataclass
class _Pace:
    """What the work has cost so far."""

    preparing: float = 0.0  # seconds for one fold
    scoring: float = 0.0
    cells: int = 0

    def seconds(self, cells: int) -> float:
        return cells * self.scoring / max(self.cells, 1)


def _end_stale_workers() -> None:
    """End joblib's workers if new ones would differ: each keeps its imports, path and folder."""
    loads = [(id(spec), spec) for spec in own_loads().values()]  # a reload's spec equals the last
    state: list[object] = [loads, list(sys.path), Path.cwd()]
    with _ending_workers:
        if state != _workers_began_with:
            _workers_began_with[:] = state
            get_reusable_executor().shutdown()


def _batches(tasks: Sequence[Task], pace: _Pace, n_workers: int) -> Iterator[list[Task]]:
    """Yield tasks of one fold, enough of them to be worth sending and preparing the fold for."""
    fair_share = math.ceil(len(tasks) / n_workers)
    for _, group in groupby(tasks, key=lambda task: task.fold):
        of_fold = list(group)
        each = pace.seconds(len(of_fold[-1].points))
        worthwhile = max(SHORTEST_BATCH_SECONDS, 10 * pace.preparing)
        size = min(math.ceil(worthwhile / each), fair_share) if each else 1
        for start in range(0, len(of_fold), size):
            yield of_fold[start : start + size]


def _run_batch(
    source: Evaluator, derive: Derivation | None, tasks: Sequence[Task], secrets: frozenset[str]
) -> list[TaskResult]:
    evaluator = derive(source) if derive else source
    # Threads share their streams, and would undo each other's changes.
    has_own_streams = threading.current_thread() is threading.main_thread()
    with secrets_unprinted(secrets) if secrets or has_own_streams else nullcontext():
        return list(_run_here(evaluator, tasks, _Pace()))


def _run_here(evaluator: Evaluator, tasks: Sequence[Task], pace: _Pace) -> Iterator[TaskResult]:
    for fold, of_fold in groupby(tasks, key=lambda task: task.fold):
        score = None
        for task in of_fold:
            # One thread everywhere: the order of sums, and so a tie, must not depend on n_jobs.
            pools = _thread_pools(len(sys.modules))
            with pools.limit(limits=1), warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                started = time.perf_counter()
                if score is None:
                    score = evaluator.for_fold(fold)
                    pace.preparing = time.perf_counter() - started
                    started = time.perf_counter()
                result = score(task)
            pace.scoring += time.perf_counter() - started
            pace.cells += len(task.points)
            result.warnings = list(dict.fromkeys(cause_of(w.message) for w in caught))  # type: ignore[arg-type]
            yield result


@lru_cache(maxsize=1)
def _thread_pools(n_modules: int) -> ThreadpoolController:
    """Find the thread pools. That is slow, so it is done again only after an import."""
    return ThreadpoolController()


@contextmanager
def progress_bar(label: str, *, fleeting: bool = False) -> Iterator[Progress]:
    """Show a bar with the time left. A ``fleeting`` one is for terminals, and leaves no trace."""
    from rich import progress as bars
    from rich.console import Console
    from rich.markup import escape

    # A notebook redraws a line as a terminal does. rich's own way there needs ipywidgets.
    in_notebook = Console().is_jupyter and not fleeting
    terminal = Console(stderr=True, force_jupyter=False, force_terminal=in_notebook or None)
    with bars.Progress(
        bars.TextColumn("{task.description}"),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeRemainingColumn(elapsed_when_finished=True),
        console=terminal,
        transient=fleeting,
        redirect_stdout=False,
        disable=fleeting and not terminal.is_terminal,
    ) as bar:
        task = bar.add_task(escape(redact(label)), total=None)

        def show(done: int, total: int) -> None:
            if bar.tasks[0].total is None:  # work that was inherited says nothing of the pace
                bar.reset(task, total=total, completed=done)
            bar.update(task, completed=done, total=total)

        yield show

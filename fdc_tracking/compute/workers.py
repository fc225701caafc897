"""Running tasks, in this process or on joblib's workers."""

import math
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from joblib.externals.loky import get_reusable_executor
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import ThreadpoolController

from fdc_tracking.compute.fingerprint import own_loads
from fdc_tracking.compute.meter import PREPARING, Meter, now, timed
from fdc_tracking.compute.tasks import Evaluator, Task, TaskResult
from fdc_tracking.curve import FloatArray
from fdc_tracking.errors import ConfigError, cause_of
from fdc_tracking.redaction import known_secrets, secrets_unprinted

WORKER_START_SECONDS = 2.0  # mostly importing scikit-learn
SHORTEST_BATCH_SECONDS = 0.2
# Tasks are timed only once this much has been seen of them, since the first pays for imports.
SHORTEST_TRIAL_SECONDS = 0.25

_workers_began_with: list[object] = []
_ending_workers = threading.Lock()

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
    source: Evaluator,
    tasks: Sequence[Task],
    workers: Workers,
    derive: Derivation | None = None,
    meter: Meter | None = None,
) -> Iterator[TaskResult]:
    """Yield each task's result as it ends, in any order. ``meter`` may hold other tasks too."""
    evaluator, meter = derive(source) if derive else source, meter or Meter(tasks)
    n_workers, places = effective_n_jobs(workers.n_jobs), [meter.place[task] for task in tasks]
    among = np.isin(np.arange(len(meter.costs)), places)
    surely_saved = evaluator.least_task_seconds * (len(tasks) - math.ceil(len(tasks) / n_workers))
    are_worth_it, done = workers.remote or surely_saved > WORKER_START_SECONDS, 0
    rows, judged_at = [meter.board[at] for at in places], -math.inf
    here = _run_here(evaluator, tasks, rows, meter.moved if meter.watch else None)
    while done < len(tasks) and not are_worth_it:
        if n_workers > 1 and now() - judged_at > SHORTEST_TRIAL_SECONDS:
            saved, judged_at = meter.left(among, 1) - meter.left(among, n_workers), now()
            is_timed = meter.preparing + meter.measured > SHORTEST_TRIAL_SECONDS
            are_worth_it = is_timed and saved > WORKER_START_SECONDS
        if not are_worth_it:
            meter.alone = places[done]
            result, meter.alone, done = next(here), None, done + 1
            yield result
            meter.moved()
    del here  # which holds a fold's shared work
    if not (tasks := tasks[done:]):
        return
    if n_workers > 1 and not workers.remote:
        _end_stale_workers()
    parallel = Parallel(
        n_jobs=workers.n_jobs,
        pre_dispatch=workers.pre_dispatch,
        batch_size=1,
        return_as="generator_unordered",
    )
    run_batch, secrets = delayed(_run_batch), known_secrets()
    with meter.shared(tasks) as board:
        for batch, measured, results in parallel(
            run_batch(source, derive, tasks[batch], secrets, batch, board[batch])
            for batch in _batches(tasks, meter, n_workers)
        ):
            board[batch] = measured  # a worker on another machine had only a copy
            yield from results


def _end_stale_workers() -> None:
    """End joblib's workers if new ones would differ: each keeps its imports, path and folder."""
    loads = [(id(spec), spec) for spec in own_loads().values()]  # a reload's spec equals the last
    state: list[object] = [loads, list(sys.path), Path.cwd()]
    with _ending_workers:
        if state != _workers_began_with:
            _workers_began_with[:] = state
            get_reusable_executor().shutdown()


def _batches(tasks: Sequence[Task], meter: Meter, n_workers: int) -> list[slice]:
    """Return runs of one fold's tasks, enough to be worth sending and preparing the fold for."""
    fair_share, batches = math.ceil(len(tasks) / n_workers), []
    pace, worthwhile = meter.pace, max(SHORTEST_BATCH_SECONDS, 10 * meter.preparing)
    for _, group in groupby(range(len(tasks)), key=lambda at: tasks[at].fold):
        of_fold = list(group)
        each = pace * np.mean([meter.costs[meter.place[tasks[at]]] for at in of_fold])
        size = min(math.ceil(worthwhile / each), fair_share) if each else 1
        batches += [slice(at, min(at + size, of_fold[-1] + 1)) for at in of_fold[::size]]
    return batches


def _run_batch(
    source: Evaluator,
    derive: Derivation | None,
    tasks: Sequence[Task],
    secrets: frozenset[str],
    batch: slice,
    board: FloatArray,
) -> tuple[slice, FloatArray, list[TaskResult]]:
    evaluator = derive(source) if derive else source
    is_shared = isinstance(board, np.memmap) and board.flags.writeable
    board = board if is_shared else np.array(board)
    # Threads share their streams, and would undo each other's changes.
    has_own_streams = threading.current_thread() is threading.main_thread()
    with secrets_unprinted(secrets) if secrets or has_own_streams else nullcontext():
        results = list(_run_here(evaluator, tasks, board, (lambda: None) if is_shared else None))
    return batch, np.array(board), results


def _run_here(
    evaluator: Evaluator,
    tasks: Sequence[Task],
    rows: Iterable[FloatArray],
    on_move: Callable[[], object] | None,
) -> Iterator[TaskResult]:
    for fold, of_fold in groupby(zip(tasks, rows, strict=True), key=lambda pair: pair[0].fold):
        score = None
        for task, row in of_fold:
            # One thread everywhere: the order of sums, and so a tie, must not depend on n_jobs.
            pools = _thread_pools(len(sys.modules))
            with pools.limit(limits=1), warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                if score is None:
                    started, score = now(), evaluator.for_fold(fold)
                    row[PREPARING] = now() - started
                with timed(row, on_move):
                    result = score(task)
            result.warnings = list(dict.fromkeys(cause_of(w.message) for w in caught))  # type: ignore[arg-type]
            yield result


@lru_cache(maxsize=1)
def _thread_pools(n_modules: int) -> ThreadpoolController:
    """Find the thread pools. That is slow, so it is done again only after an import."""
    return ThreadpoolController()

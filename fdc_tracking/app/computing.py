"""Computing an experiment's curve: on which workers, and with what already done."""

from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager

from joblib import parallel_config

from fdc_tracking.app.console import Console, progress
from fdc_tracking.app.experiment import Experiment
from fdc_tracking.app.journal import Journal
from fdc_tracking.app.processes import tie_workers_to_this_process
from fdc_tracking.compute.engine import assemble
from fdc_tracking.compute.tasks import Evaluator, Task, TaskResult
from fdc_tracking.compute.workers import Workers, run_tasks
from fdc_tracking.curve import Curve
from fdc_tracking.errors import ConfigError, FdcError

CONNECT_SECONDS = 10


def compute(
    experiment: Experiment,
    done: dict[Task, TaskResult],
    journal: Journal,
    console: Console,
    *,
    n_jobs: int,
    dask_address: str | None,
    bar: str | None,
) -> Curve:
    """``bar`` is the label of the progress bar, where there is to be one."""
    evaluator = experiment.evaluator
    tasks = evaluator.tasks()
    results = [done[task] for task in tasks if task in done]
    left = [task for task in tasks if task not in done]
    if results:
        console.say(f"Resuming: {len(results)} of {len(tasks)} tasks are done.", even_if_brief=True)
    cells = sum(len(task.points) for task in tasks)
    cells_done = sum(len(result.task.points) for result in results)
    if left:
        workers = Workers(n_jobs, remote=dask_address is not None)
        with (
            _on_cluster(dask_address, evaluator, console) if dask_address else _on_this_machine(),
            progress(bar or "", cells_done, cells, shown=bar is not None) as advance,
        ):
            for result in run_tasks(evaluator, left, workers):
                journal.save(result)
                results.append(result)
                advance(len(result.task.points))
    return assemble(experiment.plan, evaluator, experiment.declined, results)


@contextmanager
def _on_this_machine() -> Iterator[None]:
    tie_workers_to_this_process()
    try:
        # Named, since inside a launcher's worker joblib would choose threads.
        with parallel_config(backend="loky"):
            yield
    except BrokenExecutor as error:
        raise FdcError(
            "a worker process died, perhaps for lack of memory. Lower n_jobs."
        ) from error


@contextmanager
def _on_cluster(address: str, evaluator: Evaluator, console: Console) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError as error:
        raise ConfigError(
            "dask.address needs the dask extra. Run: pip install 'dask[distributed]'"
        ) from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise ConfigError(
            f"no Dask scheduler answers at {address}. Start one, or remove dask.address."
        ) from error
    with client:
        if not client.nthreads():
            console.say(f"Waiting for a worker to join {address}.", even_if_brief=True)
            client.wait_for_workers(1)
        # The evaluator holds the data. Every worker gets it once, so that losing one costs nothing.
        with parallel_config(backend="dask", scatter=[evaluator]):
            yield

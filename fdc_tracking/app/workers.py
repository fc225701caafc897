"""Where a job's tasks run: on this machine's cores, or on a Dask cluster."""

import os
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

from joblib import cpu_count, parallel_config, register_parallel_backend

from fdc_tracking.app.config.settings import Settings
from fdc_tracking.app.console import Console
from fdc_tracking.app.watchdog import watch_parent
from fdc_tracking.compute.tasks import Evaluator
from fdc_tracking.compute.workers import Workers
from fdc_tracking.errors import ConfigError, FdcError

CONNECT_SECONDS = 10


@contextmanager
def workers_for(
    settings: Settings, jobs_at_once: int, evaluator: Evaluator, console: Console
) -> Iterator[Workers]:
    n_jobs, address = settings.n_jobs, settings.dask.address
    if n_jobs < 0 and jobs_at_once > 1 and not address:  # jobs side by side share the cores
        n_jobs = max(1, int(cpu_count()) // jobs_at_once)
    with _on_cluster(address, evaluator, console) if address else _on_this_machine():
        yield Workers(n_jobs, remote=address is not None)


@cache
def tie_launchers_workers() -> None:
    """Make the workers of Hydra's joblib launcher, which names its backend, end with us."""
    register_parallel_backend("loky", _tied_backend())


def _tied_backend() -> Any:
    """Return a joblib backend whose workers end when this process does."""
    with parallel_config(backend="loky") as config:
        loky: Any = type(config["backend"])
    return partial(loky, initializer=watch_parent, initargs=(os.getpid(),))


@contextmanager
def _on_this_machine() -> Iterator[None]:
    try:
        # Named, since inside a launcher's worker joblib would choose threads.
        with parallel_config(backend=_tied_backend()(nesting_level=0)):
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

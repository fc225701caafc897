"""Signals, workers and the environment that they inherit."""

import logging
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, NoReturn

WATCH_SECONDS = 0.25


class Terminated(KeyboardInterrupt):
    """SIGTERM, which ends a run as Ctrl-C does."""


@contextmanager
def sigterm_as_interrupt() -> Iterator[None]:
    def interrupt(*_: object) -> NoReturn:
        raise Terminated

    before = signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def quiet_libraries() -> None:
    """Through the environment, since MLflow is not imported yet and workers need it too."""
    for name, value in {
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "MLFLOW_LOGGING_LEVEL": "ERROR",
        "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
        "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
        "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "3",  # rides out a restart of about ten seconds
    }.items():
        os.environ.setdefault(name, value)
    for library in ("urllib3", "matplotlib", "distributed"):
        logging.getLogger(library).setLevel(logging.ERROR)


@cache
def tie_workers_to_this_process() -> None:
    """Make every joblib worker, Hydra's too, end when this process does, even by SIGKILL."""
    from joblib import parallel_config, register_parallel_backend

    with parallel_config(backend="loky") as config:
        loky: Any = type(config["backend"])
    tied = partial(loky, initializer=_exit_with, initargs=(os.getpid(),))
    register_parallel_backend("loky", tied)


def _exit_with(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(WATCH_SECONDS)
        os._exit(1)

    # Ctrl-C reaches the whole group. The parent ends its workers, which need not each report it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()

"""Environment variables, which workers inherit."""

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager


def configure_libraries() -> None:
    """Through the environment, since they are not imported yet and workers need it too."""
    for name, value in {
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "MLFLOW_LOGGING_LEVEL": "ERROR",
        "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
        "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
        "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "3",  # rides out a restart of about ten seconds
        # Arrow's own allocator reserves a gigabyte, which counts against a cap such as ulimit -v.
        "ARROW_DEFAULT_MEMORY_POOL": "system",
    }.items():
        os.environ.setdefault(name, value)
    for library in ("urllib3", "matplotlib", "distributed"):
        logging.getLogger(library).setLevel(logging.ERROR)


@contextmanager
def environment(variables: Mapping[str, str]) -> Iterator[None]:
    """These variables, for a while."""
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(before)

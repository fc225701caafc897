"""How the command sets up the libraries that it uses."""

import logging
import os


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

"""MLflow's UI as a child process, for this machine alone."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from typing import NoReturn

from fdc_tracking.errors import ConfigError, FdcError
from fdc_tracking.tracking.store import Store
from fdc_tracking.tracking.views import HOST

POLL_SECONDS = 0.2
_SETTINGS = {
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # its runners take three quarters of the memory
    "MLFLOW_DISABLE_TELEMETRY": "true",
}


@contextmanager
def serving(store: Store, port: int) -> Iterator[Callable[[], NoReturn]]:
    """Start the UI and, once it answers, yield a function that waits for as long as it runs."""
    _refuse_if_taken(port)
    command = [sys.executable, "-P", "-m", "mlflow", "server", "--host", HOST, "--port", str(port)]
    command += ["--workers", "1", "--uvicorn-opts", "--timeout-graceful-shutdown 1"]
    with (
        tempfile.TemporaryFile("a+", errors="replace") as log,
        subprocess.Popen(
            command,
            cwd=store.file.parent if store.file else None,  # where it looks for mlartifacts/
            # A login in the URI would show in the list of processes, were it an argument.
            env={**os.environ, **_SETTINGS, "MLFLOW_BACKEND_STORE_URI": store.uri},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        ) as server,
    ):

        def wait() -> NoReturn:
            while server.poll() is None:
                time.sleep(POLL_SECONDS)
            log.seek(0)
            last = log.read().strip().rpartition("\n")[2]
            raise FdcError(f"MLflow's UI has stopped. Its last words: {last}")

        try:
            while not _answers(port):
                if server.poll() is not None:
                    wait()
                time.sleep(POLL_SECONDS)
            yield wait
        finally:
            server.terminate()  # which it passes on to its worker


def _refuse_if_taken(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise ConfigError(
            f"port {port} cannot be used: {os.strerror(error.errno or 0).lower()}. "
            f"Choose another, such as: fdc ui port={port + 1 if 1024 <= port < 65535 else 5001}"
        ) from error


def _answers(port: int) -> bool:
    with suppress(OSError, HTTPException), closing(HTTPConnection(HOST, port, timeout=5)) as server:
        server.request("GET", "/health")
        server.getresponse().read()
        return True
    return False

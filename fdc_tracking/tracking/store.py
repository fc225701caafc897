"""Finding, creating and reaching an MLflow store."""

import os
import socket
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError

from fdc_tracking.errors import StoreError, cause_of
from fdc_tracking.redaction import redact
from fdc_tracking.tracking.stored_run import StoredRun

SQLITE = "sqlite:///"
DEFAULT_FILE = "mlflow.db"
REACH_SECONDS = 5
_DATABASE_PORTS = {"postgresql": 5432, "mysql": 3306, "mssql": 1433}
# What MLflow and SQLite say, and what that means for the user.
_TROUBLES = {
    ("disk is full", "No space left"): "cannot be written: the disk is full. Free some space.",
    ("readonly database", "unable to open database", "Permission denied", "Read-only file"): (
        "cannot be written: it or its folder is read-only. Set tracking.uri to another store."
    ),
    ("file is not a database", "malformed"): "is not an MLflow database. Set tracking.uri.",
    ("error code 401", "error code 403", "UNAUTHENTICATED", "PERMISSION_DENIED"): (
        "refuses these credentials. Check MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD."
    ),
    ("Max retries exceeded", "timeout exception", "Connection aborted", "Connection refused"): (
        "cannot be reached. Start the server, or set tracking.uri to another store."
    ),
}


def resolve_uri(uri: str | None, folder: Path) -> str:
    """``uri``, else the environment's, else the default; a relative file lies in ``folder``."""
    uri = uri or os.environ.get("MLFLOW_TRACKING_URI") or SQLITE + DEFAULT_FILE
    if "://" not in uri and uri.endswith((".db", ".sqlite")):
        uri = SQLITE + uri
    if not uri.startswith(SQLITE):
        if urlsplit(uri).scheme in ("", "file") and uri != "databricks":
            raise StoreError(
                f"the store {redact(uri)!r} is neither a database nor a server. "
                "Use a form such as sqlite:///mlflow.db or http://127.0.0.1:5000."
            )
        return uri
    path, mark, options = uri.removeprefix(SQLITE).partition("?")
    return _sqlite_uri(folder / Path(unquote(path)).expanduser()) + mark + options


def _sqlite_uri(path: Path) -> str:
    return SQLITE + os.path.normpath(path).replace("%", "%25").replace("?", "%3F")


class Store:
    """A store that has answered. ``uri`` comes from ``resolve_uri``."""

    def __init__(self, uri: str, *, create: bool = True) -> None:
        self.uri = uri
        self.file = None
        if uri.startswith(SQLITE):
            self.file = Path(unquote(uri.removeprefix(SQLITE).partition("?")[0]))
        with self.explained(), impatient():
            if self.file is None:
                self._knock()
            elif not _exists(self.file):
                if not create:
                    raise StoreError(f"there is no store at {self.file}. Set tracking.uri.")
                _create_database(self.file)
            self.client = MlflowClient(uri)
            self.client.get_experiment_by_name("Default")

    def __str__(self) -> str:
        return str(self.file or redact(self.uri))

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn whatever goes wrong with the store into one line."""
        try:
            yield
        except (MlflowException, SQLAlchemyError, OSError, ImportError) as error:
            cause = redact(cause_of(error))
            for signs, meaning in _TROUBLES.items():
                if any(sign in cause for sign in signs):
                    raise StoreError(f"the store {self} {meaning}") from error
            raise StoreError(f"the store {self} failed. {cause[:400]}") from error

    def experiment_id(self, name: str) -> str:
        with self.explained():
            experiment = self.client.get_experiment_by_name(name)
            if experiment is None:
                # MLflow's own choice would be the working folder of whoever came first.
                beside = (self.file.parent / "mlartifacts").as_uri() if self.file else None
                try:
                    return str(self.client.create_experiment(name, beside))
                except MlflowException:
                    experiment = self.client.get_experiment_by_name(name)  # another was quicker
                    if experiment is None:
                        raise
        if experiment.lifecycle_stage == "deleted":
            raise StoreError(
                f"the experiment {name!r} was deleted. Set tracking.experiment to another name, or "
                f"run: mlflow experiments restore --experiment-id {experiment.experiment_id}"
            )
        return str(experiment.experiment_id)

    def experiment_name(self, experiment_id: str) -> str | None:
        with self.explained():
            try:
                return str(self.client.get_experiment(experiment_id).name)
            except MlflowException as error:
                if error.error_code in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
                    return None
                raise

    def search(self, condition: str = "", experiment_id: str | None = None) -> list[StoredRun]:
        """Every matching run, the oldest first; of all experiments unless one is given."""
        with self.explained():
            ids = [experiment_id] if experiment_id else self._experiment_ids()
            runs: list[StoredRun] = []
            token = None
            while True:
                page = self.client.search_runs(ids, condition, page_token=token)
                runs += map(StoredRun.of, page)
                if not (token := page.token):
                    return runs[::-1]

    def get(self, run_id: str) -> StoredRun | None:
        with self.explained():
            try:
                return StoredRun.of(self.client.get_run(run_id))
            except MlflowException as error:
                if error.error_code == "RESOURCE_DOES_NOT_EXIST":
                    return None
                raise

    def _experiment_ids(self) -> list[str]:
        return [experiment.experiment_id for experiment in self.client.search_experiments()]

    def _knock(self) -> None:
        """MLflow tries a database server for minutes."""
        parts = urlsplit(self.uri)
        usual_port = _DATABASE_PORTS.get(parts.scheme.partition("+")[0])
        if usual_port and parts.hostname:
            address = (parts.hostname, parts.port or usual_port)
            socket.create_connection(address, REACH_SECONDS).close()


@contextmanager
def impatient() -> Iterator[None]:
    """One short try for each call to a server, where MLflow would retry for four minutes."""
    settings = {
        "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
        "MLFLOW_HTTP_REQUEST_TIMEOUT": str(REACH_SECONDS),
    }
    before = {name: os.environ[name] for name in settings if name in os.environ}
    os.environ.update(settings)
    try:
        yield
    finally:
        for name in settings:
            del os.environ[name]
        os.environ.update(before)


def _exists(file: Path) -> bool:
    return file.exists() and file.stat().st_size > 0


def _create_database(file: Path) -> None:
    """Under a lock and another name: processes that migrate together, or are killed, ruin it."""
    file.parent.mkdir(parents=True, exist_ok=True)
    lock = file.with_name(f"{file.name}.lock")
    with FileLock(lock):
        if not _exists(file):
            prefix = f"{file.name}.new-"
            for leftover in file.parent.iterdir():
                if leftover.name.startswith(prefix):
                    leftover.unlink()
            draft = file.with_name(prefix + uuid.uuid4().hex)
            MlflowClient(_sqlite_uri(draft)).get_experiment_by_name("Default")
            draft.replace(file)
    with suppress(OSError):
        lock.unlink()

"""An open store: finding runs in it, and translating its errors."""

import re
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Run, ViewType
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError

from fdc_tracking.errors import DISK_FULL, StoreError, cause_of, did_you_mean
from fdc_tracking.process import interrupts_deferred
from fdc_tracking.redaction import redact
from fdc_tracking.tracking.connections import (
    DATABASE_PORTS,
    artifacts_beside,
    check_schema,
    create_database,
    database_exists,
    database_file,
    dialect,
    local_path,
    no_retries,
    probe,
    relocate_artifacts,
    unlogged,
    unpooled,
)

PARENT_TAG = "mlflow.parentRunId"
NAME_TAG = "mlflow.runName"
ERROR_TAG = "fdc.error"

MOST_IDS_LISTED = 5
NEWEST_SUGGESTED = 25

_CREDENTIALS = "MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD"
# The first that fits is taken, so the particular stands before the general.
_TROUBLES = {
    ("Invalid Host header",): (
        "rejects the host name in this address. Use a name that it knows, or add this one to the "
        "server's --allowed-hosts."
    ),
    ("error code 401", "401 Client Error", "UNAUTHENTICATED"): (
        f"wants other credentials. Check {_CREDENTIALS}, or MLFLOW_TRACKING_TOKEN."
    ),
    ("error code 403", "403 Client Error", "PERMISSION_DENIED"): (
        "denies this user permission. Ask its administrator for access to the experiment, or set "
        "tracking.experiment to one of your own."
    ),
    ("error code 404", "not in a valid JSON format"): (
        "answers, but not as an MLflow server. Check the port and the path in tracking.uri."
    ),
    ("CERTIFICATE_VERIFY_FAILED",): (
        "has a certificate that is not trusted here. Name the one that signed it in "
        "MLFLOW_TRACKING_SERVER_CERT_PATH."
    ),
    ("SSLError",): "does not complete a TLS handshake. Check whether its address is http://.",
    (
        "error code 429",
        "too many 429",
    ): "turns away so many requests. Try again later, with fewer jobs.",
    ("error code 500", "too many 500"): "answers with an error of its own. See the server's log.",
    ("error code 502", "error code 503", "error code 504", "too many 50"): (
        "answers that it is unavailable. Try again later, or see the server's log."
    ),
    ("disk is full", "No space left", "Disk quota exceeded"): f"cannot be written: {DISK_FULL}",
    ("readonly database", "unable to open database", "Permission denied", "Read-only file"): (
        "cannot be written: it or its folder is read-only. Set tracking.uri to another store."
    ),
    ("file is not a database", "image is malformed"): (
        "is not an MLflow database. Set tracking.uri."
    ),
    ("Max retries exceeded", "timeout exception", "Connection aborted", "Connection refused"): (
        "cannot be reached. Start the server, or set tracking.uri to another store."
    ),
}


@dataclass(frozen=True)
class StoredRun:
    id: str
    experiment_id: str
    name: str
    status: str
    deleted: bool
    location: str  # of its artifacts
    tags: Mapping[str, str]
    params: Mapping[str, str]
    metrics: Mapping[str, float]  # the last value of each

    @classmethod
    def of(cls, run: Run) -> "StoredRun":
        return cls(
            id=run.info.run_id,
            experiment_id=run.info.experiment_id,
            name=run.info.run_name,
            status=run.info.status,
            deleted=run.info.lifecycle_stage == "deleted",
            location=run.info.artifact_uri,
            tags=run.data.tags,
            params=run.data.params,
            metrics=run.data.metrics,
        )

    @property
    def finished(self) -> bool:
        return self.status == "FINISHED"

    @property
    def parent_id(self) -> str | None:
        return self.tags.get(PARENT_TAG)

    @property
    def error(self) -> str:
        """Why it failed or was killed; empty if it did neither."""
        return self.tags.get(ERROR_TAG, "")


class Store:
    """A store that has answered, and is whole where it lies. ``uri`` comes from ``resolve_uri``."""

    def __init__(self, uri: str, *, create: bool = True, relocate: bool = True) -> None:
        """Open a store. Without ``relocate``, one that has moved is read as it is."""
        self.uri = uri
        self.file = database_file(uri)
        with self.explained(), no_retries():
            if self.file is None:
                probe(uri)
            elif not database_exists(self.file):
                if not create:
                    raise StoreError(f"there is no store at {self.file}. Set tracking.uri.")
                create_database(self.file)
            if dialect(uri) in ("sqlite", *DATABASE_PORTS):
                check_schema(uri, self.file, create=create)
            self._moved = relocate_artifacts(self.file, write=relocate) if self.file else {}
            with unpooled() if self.file else nullcontext():
                self.client = MlflowClient(uri)
            if self.file is None:
                self.client.search_experiments(max_results=1)  # which every user may ask

    def __str__(self) -> str:
        return str(self.file or redact(self.uri))

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn whatever goes wrong with the store into one line."""
        # An interrupt within a transaction leaves SQLite locked, so that no run can be closed.
        # Opening a store can take seconds, and has no run to close.
        whole = interrupts_deferred if self.file and hasattr(self, "client") else nullcontext
        try:
            with whole(), unlogged("database error"):  # a traceback of what it is about to raise
                yield
        except (MlflowException, SQLAlchemyError, sqlite3.Error, OSError, ImportError) as error:
            raise StoreError(f"the store {self} {meaning_of(error)}") from error

    def experiment_id(self, name: str) -> str:
        with self.explained():
            experiment = self.client.get_experiment_by_name(name)
            if experiment is None:
                beside = artifacts_beside(self.file) if self.file else None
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
        """Return every matching run, the oldest first, of one experiment or of all."""
        ids = [experiment_id] if experiment_id else self.experiment_ids()
        return list(self.newest(condition, ids, at_a_time=1000))[::-1]

    def newest(
        self, condition: str, experiment_ids: list[str], at_a_time: int, *, deleted: bool = False
    ) -> Iterator[StoredRun]:
        """Yield matching runs, the newest first, read only as far as they are asked for."""
        stage = ViewType.ALL if deleted else ViewType.ACTIVE_ONLY
        search = partial(self.client.search_runs, experiment_ids, condition, stage, at_a_time)
        return map(StoredRun.of, self._pages(search))

    def experiment_ids(self, *, deleted: bool = False) -> list[str]:
        stage = ViewType.ALL if deleted else ViewType.ACTIVE_ONLY
        search = partial(self.client.search_experiments, stage)
        return [each.experiment_id for each in self._pages(search)]

    def get(self, run_id: str) -> StoredRun | None:
        with self.explained():
            try:
                return StoredRun.of(self.client.get_run(run_id))
            except MlflowException as error:
                if error.error_code == "RESOURCE_DOES_NOT_EXIST":
                    return None
                raise

    def local_folder(self, run: StoredRun) -> Path | None:
        """Return the folder of a run's artifacts, unless they have to be fetched."""
        return local_path(self._moved.get(run.location, run.location))

    def _pages(self, search: Callable[..., Any]) -> Iterator[Any]:
        token = None
        while True:
            with self.explained():
                page = search(page_token=token)
            yield from page
            if not (token := page.token):
                return


def find_run(store: Store, id_or_name: str) -> StoredRun:
    """Return the run, or refuse a deleted one. Of namesakes, those that finished come first."""
    if re.fullmatch(r"[0-9a-f]{32}", id_or_name) and (run := store.get(id_or_name)):
        refuse_deleted(store, run)
        return run
    name, experiments = id_or_name, store.experiment_ids()

    def newest_named(condition: str) -> list[StoredRun]:
        runs = store.newest(condition, experiments, at_a_time=MOST_IDS_LISTED + 1)
        return list(islice((run for run in runs if run.name == name), MOST_IDS_LISTED + 1))

    condition = _name_filter(name)
    named = newest_named(f"{condition} AND attributes.status = 'FINISHED'")
    named = named or newest_named(condition)
    if not named:
        for run in store.newest(condition, store.experiment_ids(deleted=True), 100, deleted=True):
            if run.name == name:
                refuse_deleted(store, run)
        newest = islice(store.newest("", experiments, NEWEST_SUGGESTED), NEWEST_SUGGESTED)
        names = dict.fromkeys(run.name for run in newest)
        raise StoreError(f"{store} has no run {name!r}. {did_you_mean(name, names)}")
    if len(named) > 1:
        count = len(named) if len(named) <= MOST_IDS_LISTED else f"more than {MOST_IDS_LISTED}"
        ids = ", ".join(run.id for run in named[:MOST_IDS_LISTED])
        raise StoreError(f"{count} runs are named {name!r}. Give an id; the newest first: {ids}.")
    return named[0]


def refuse_deleted(store: Store, run: StoredRun) -> None:
    """Refuse a run that was deleted, by itself or with its experiment."""
    with store.explained():
        experiment = store.client.get_experiment(run.experiment_id)
    if experiment.lifecycle_stage == "deleted":
        raise StoreError(
            f"That run was deleted, with its experiment {experiment.name!r}. To get {run.name!r} "
            f"back, run: mlflow experiments restore --experiment-id {run.experiment_id}"
        )
    if run.deleted:
        raise StoreError(
            f"That run was deleted. To get {run.name!r} back, run: "
            f"mlflow runs restore --run-id {run.id}"
        )


def _name_filter(name: str) -> str:
    """Return a filter that matches ``name``, and perhaps a few others.

    MLflow's filters have no escapes, so a wildcard stands in for each character that would end
    the quotes or change their meaning.
    """
    quote = min("'\"", key=name.count)
    if quote not in name and "\\" not in name:
        return f"attributes.run_name = {quote}{name}{quote}"
    pattern = re.sub(rf"[{quote}\\%\[]", "_", name)
    return f"attributes.run_name LIKE {quote}{pattern}{quote}"


def meaning_of(error: Exception) -> str:
    """Translate an error into the rest of a sentence that starts with the store's name."""
    cause = redact(cause_of(error))
    for signs, meaning in _TROUBLES.items():
        if any(sign in cause for sign in signs):
            return meaning
    return f"failed. {cause[:400]}"

"""An open store, and the questions that we ask of it."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import ViewType
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError

from fdc_tracking.errors import StoreError
from fdc_tracking.redaction import redact
from fdc_tracking.tracking.store.addresses import artifacts_beside, database_file, local_path
from fdc_tracking.tracking.store.connections import (
    DATABASE_PORTS,
    dialect,
    impatient,
    knock,
    unlogged,
    unpooled,
)
from fdc_tracking.tracking.store.creation import create_database, database_exists
from fdc_tracking.tracking.store.locations import mend_locations
from fdc_tracking.tracking.store.schema import check_schema
from fdc_tracking.tracking.store.troubles import meaning_of
from fdc_tracking.tracking.stored_run import StoredRun


class Store:
    """A store that has answered, and is whole where it lies. ``uri`` comes from ``resolve_uri``."""

    def __init__(self, uri: str, *, create: bool = True, mend: bool = True) -> None:
        """Without ``mend``, a store that has moved is read as it is."""
        self.uri = uri
        self.file = database_file(uri)
        with self.explained(), impatient():
            if self.file is None:
                knock(uri)
            elif not database_exists(self.file):
                if not create:
                    raise StoreError(f"there is no store at {self.file}. Set tracking.uri.")
                create_database(self.file)
            if dialect(uri) in ("sqlite", *DATABASE_PORTS):
                check_schema(uri, self.file, create=create)
            self._moved = mend_locations(self.file, write=mend) if self.file else {}
            with unpooled() if self.file else nullcontext():
                self.client = MlflowClient(uri)
            if self.file is None:
                self.client.search_experiments(max_results=1)  # which every user may ask

    def __str__(self) -> str:
        return str(self.file or redact(self.uri))

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn whatever goes wrong with the store into one line."""
        try:
            with unlogged("database error"):  # a traceback of what it is about to raise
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
        """Every matching run, the oldest first; of all experiments unless one is given."""
        ids = [experiment_id] if experiment_id else self.experiment_ids()
        return list(self.newest(condition, ids, at_a_time=1000))[::-1]

    def newest(
        self, condition: str, experiment_ids: list[str], at_a_time: int, *, deleted: bool = False
    ) -> Iterator[StoredRun]:
        """Matching runs, the newest first, read only as far as they are asked for."""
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
        """Where the run's artifacts lie, unless they have to be fetched."""
        return local_path(self._moved.get(run.location, run.location))

    def _pages(self, search: Callable[..., Any]) -> Iterator[Any]:
        token = None
        while True:
            with self.explained():
                page = search(page_token=token)
            yield from page
            if not (token := page.token):
                return

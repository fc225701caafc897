"""Making a new SQLite store."""

import sqlite3
import uuid
from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock
from mlflow import MlflowClient

from fdc_tracking.tracking.store.addresses import artifacts_beside, sqlite_uri
from fdc_tracking.tracking.store.connections import unpooled


def database_exists(file: Path) -> bool:
    return file.exists() and file.stat().st_size > 0


def create_database(file: Path) -> None:
    """Under a lock and another name: processes that migrate together, or are killed, ruin it."""
    file.parent.mkdir(parents=True, exist_ok=True)
    lock = file.with_name(f"{file.name}.lock")
    with FileLock(lock):
        if not database_exists(file):
            prefix = f"{file.name}.new-"
            for leftover in file.parent.iterdir():
                if leftover.name.startswith(prefix):
                    leftover.unlink()
            draft = file.with_name(prefix + uuid.uuid4().hex)
            with unpooled():
                MlflowClient(sqlite_uri(draft)).search_experiments()
            # No call sets where the experiment "Default" keeps its artifacts.
            with closing(sqlite3.connect(draft)) as database, database:
                beside = artifacts_beside(file)
                database.execute("UPDATE experiments SET artifact_location = ?", [beside])
            draft.replace(file)
    with suppress(OSError):
        lock.unlink()

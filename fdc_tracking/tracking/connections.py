"""Reaching a store: its URI, connection settings, creation and schema."""

import logging
import os
import shlex
import socket
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import mlflow
import sqlalchemy
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.store import db_migrations
from mlflow.store.db.utils import create_sqlalchemy_engine
from sqlalchemy import URL, make_url

from fdc_tracking.errors import StoreError
from fdc_tracking.process import environment
from fdc_tracking.redaction import redact

SQLITE = "sqlite:///"
DEFAULT_FILE = "mlflow.db"
ARTIFACT_FOLDER = "mlartifacts"

REACH_SECONDS = 5
DATABASE_PORTS = {"postgresql": 5432, "mysql": 3306, "mssql": 1433}


def resolve_uri(uri: str | None, folder: Path) -> str:
    """Return ``uri``, else the environment's, else the default, made absolute in ``folder``."""
    uri = uri or os.environ.get("MLFLOW_TRACKING_URI") or DEFAULT_FILE
    if "://" not in uri and uri.endswith((".db", ".sqlite")):
        uri = sqlite_uri(Path(uri))
    if file := database_file(uri):
        _, mark, options = uri.partition("?")
        return sqlite_uri(folder / file.expanduser()) + mark + options
    if urlsplit(uri).scheme in ("", "file") and uri != "databricks":
        raise StoreError(
            f"the store {redact(uri)!r} is neither a database nor a server. "
            "Use a form such as sqlite:///mlflow.db or http://127.0.0.1:5000."
        )
    return uri


def sqlite_uri(file: Path) -> str:
    return URL.create("sqlite", database=os.path.normpath(file)).render_as_string()


def database_file(uri: str) -> Path | None:
    """Return the file that SQLAlchemy opens; None for a server."""
    return Path(make_url(uri).database or "") if uri.startswith(SQLITE) else None


def artifacts_beside(file: Path) -> str:
    """Return the artifact root beside a database. MLflow's would be in the working folder."""
    return (file.resolve().parent / ARTIFACT_FOLDER).as_uri()


def local_path(location: str) -> Path | None:
    """Return the folder that holds the artifacts of ``location``, if it is a plain one."""
    if location.startswith("file:///"):
        location = urlsplit(location).path
    elif not Path(location).is_absolute():
        return None
    return Path(url2pathname(location))


def no_retries() -> AbstractContextManager[None]:
    """Give each call to a server one short try, where MLflow would retry for four minutes."""
    return environment(
        {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0", "MLFLOW_HTTP_REQUEST_TIMEOUT": str(REACH_SECONDS)}
    )


@contextmanager
def unpooled() -> Iterator[None]:
    """Have a database that is first opened in here closed after each call.

    MLflow would hold it open for good. Windows could then not rename it, and elsewhere the
    connection would follow the file when its folder is moved.
    """
    settings = {
        "MLFLOW_SQLALCHEMYSTORE_POOLCLASS": "NullPool",
        "MLFLOW_SQLALCHEMYSTORE_POOL_SIZE": None,
        "MLFLOW_SQLALCHEMYSTORE_MAX_OVERFLOW": None,
    }
    with unlogged("pool options"), environment(settings):
        yield


@contextmanager
def unlogged(words: str) -> Iterator[None]:
    """Drop what MLflow logs about its database, where that holds ``words``."""

    def is_news(record: logging.LogRecord) -> bool:
        return words not in record.getMessage()

    logger = logging.getLogger("mlflow.store.db.utils")
    logger.addFilter(is_news)
    try:
        yield
    finally:
        logger.removeFilter(is_news)


def dialect(uri: str) -> str:
    return urlsplit(uri).scheme.partition("+")[0]


def probe(uri: str) -> None:
    """Fail at once where a database server is down, which its driver may try for minutes."""
    parts = urlsplit(uri)
    if dialect(uri) in DATABASE_PORTS and parts.hostname:
        address = (parts.hostname, parts.port or DATABASE_PORTS[dialect(uri)])
        socket.create_connection(address, REACH_SECONDS).close()


def database_exists(file: Path) -> bool:
    return file.exists() and file.stat().st_size > 0


def create_database(file: Path) -> None:
    """Create a store under a lock and another name, so that no race or kill can ruin it."""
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


def check_schema(uri: str, file: Path | None, *, create: bool) -> None:
    """Refuse a database of another MLflow version, or an empty one unless ``create``."""
    engine = create_sqlalchemy_engine(uri)
    try:
        with engine.connect() as connection:
            is_store = sqlalchemy.inspect(connection).has_table("runs")
            revisions = set(MigrationContext.configure(connection).get_current_heads())
    finally:
        engine.dispose()

    store, ours = file or redact(uri), f"MLflow {mlflow.__version__}"
    if not is_store:
        if file or not create:
            raise StoreError(f"the store {store} is not an MLflow database. Set tracking.uri.")
        return
    if revisions == set(_migrations().get_heads()):
        return
    if revisions <= {script.revision for script in _migrations().walk_revisions()}:
        backup = f"Copy it to {file.name}.backup" if file else "Make a backup of it"
        raise StoreError(
            f"the store {store} was made by a version older than this {ours}, and is left "
            f"untouched. Upgrading it locks that version out. {backup}, then run: "
            f"mlflow db upgrade {shlex.quote(redact(uri))}"
        )
    raise StoreError(
        f"the store {store} was made by a version newer than this {ours}, and is left untouched. "
        "Go back to a backup from before its 'mlflow db upgrade', or run: "
        "pip install --upgrade mlflow"
    )


@cache
def _migrations() -> ScriptDirectory:
    return ScriptDirectory(db_migrations.__path__[0])

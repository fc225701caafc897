"""Reaching a store: its URI, connections, creation and schema, and relocating it after a move.

A *root* is the folder that holds an experiment's artifacts, with a folder for each run. MLflow
stores it as an absolute path, and does not say whether that was meant as "beside the database".
"""

import logging
import os
import shlex
import socket
import sqlite3
import uuid
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple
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

USUAL_FOLDERS = (ARTIFACT_FOLDER, "mlruns")  # ours, and MLflow's own

BUSY_SECONDS = 60
# Every column that holds a location, and the rows in which it does.
_COLUMNS = (
    ("experiments", "artifact_location", "TRUE"),
    ("runs", "artifact_uri", "TRUE"),
    ("logged_models", "artifact_location", "TRUE"),
    ("model_versions", "source", "TRUE"),
    ("model_versions", "storage_location", "TRUE"),
    ("trace_tags", "value", "key = 'mlflow.artifactLocation'"),
)
# The root and the folder of each run and model.
_FOLDERS = """
    SELECT substr(location, 1, instr(location, folder) - 1) AS root, folder FROM (
        SELECT artifact_uri AS location, run_uuid AS folder FROM runs
        UNION ALL SELECT artifact_location, 'models/' || model_id FROM logged_models
    )
"""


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


def moved_roots(
    file: Path,
    roots: Collection[Path],
    first_home: Path | None,
    folders_in: Callable[[Path], list[str]],
) -> dict[Path, Path]:
    """Return each root that came along with the database ``file``, and where it is now.

    ``first_home`` is the folder that the store is known to have been made in, and ``folders_in``
    names the folders that the store's runs and models have in a root.
    """
    here, moves = file.parent, {}
    homes = [first_home] if first_home else []
    for root in roots:
        for base, tail in _nearer_places(root, here):
            # The folders are named by unique ids, so this is no chance likeness.
            if any(_exists(base / tail / folder) for folder in folders_in(root)):
                moves[root] = base / tail
                if base == here:
                    homes.append(root.parents[len(tail.parts) - 1])
                break
    # A root without files of its own follows the folder that it lay in.
    for root in set(roots) - set(moves):
        for home in homes:
            if home.resolve() != here and home in root.parents:
                tail = root.relative_to(home)
                if tail.parts[0] in USUAL_FOLDERS or (here / tail).is_dir():
                    moves[root] = here / tail
    return moves


def first_home(file: Path, default_root: Path, our_roots: Collection[Path]) -> Path | None:
    """Return the folder that the store was made in, from the experiment "Default"."""
    if default_root.name == ARTIFACT_FOLDER:
        return default_root.parent
    if default_root.parts[-2:] != ("mlruns", "0"):
        return None
    # That was only somebody's working folder, unless the database lay there too.
    folder = default_root.parents[1]
    is_original = any(_exists(folder / name) for name in (file.name, DEFAULT_FILE))
    ours = folder / ARTIFACT_FOLDER
    return folder if is_original or (ours in our_roots and not _exists(ours)) else None


def follows(old: Path, new: Path) -> bool:
    """Return whether a run goes with its moved root, as one whose files stayed behind does not."""
    return _exists(new) or not _exists(old)


def _nearer_places(root: Path, here: Path) -> Iterator[tuple[Path, Path]]:
    """Yield folders that end as ``root`` does and lie nearer the database, as base and ending."""
    for base in (here, *here.parents):
        for length in range(1, len(root.parts)):
            tail = Path(*root.parts[-length:])
            if base / tail == root:
                return
            if _exists(base / tail):
                if (base / tail).resolve() == root.resolve():
                    return
                yield base, tail


def _exists(path: Path) -> bool:
    """Return whether a path exists, and False where a colleague's folder is closed to us."""
    return os.path.exists(path)  # noqa: PTH110


class _Change(NamedTuple):
    table: str
    column: str
    row: int
    old: str
    new: str


def relocate_artifacts(file: Path, *, write: bool = True) -> dict[str, str]:
    """Point a moved or copied store at the artifacts that came with it, in one transaction.

    Returns the new location for each old one, which is all that a read-only store can be given.
    """
    with closing(sqlite3.connect(file, timeout=BUSY_SECONDS)) as database:
        moves = _moves(database, file.resolve())
        changes = list(_changes(database, moves)) if moves else []
        try:
            with database:
                for table, column, row, old, new in changes if write else ():
                    update = f"UPDATE {table} SET {column} = ? WHERE rowid = ? AND {column} = ?"
                    database.execute(update, (new, row, old))
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN")):
                raise
    return {change.old: change.new for change in changes}


def _moves(database: sqlite3.Connection, file: Path) -> dict[Path, Path]:
    experiments = dict(database.execute("SELECT experiment_id, artifact_location FROM experiments"))
    # Runs that were left behind keep a root that their experiment no longer has.
    of_runs = [root for (root,) in database.execute(f"SELECT DISTINCT root FROM ({_FOLDERS})")]
    roots = {
        text: root for text in (*experiments.values(), *of_runs) if (root := local_path(text or ""))
    }

    def folders_in(root: Path) -> list[str]:
        rows = database.execute(_FOLDERS).fetchall()
        return [folder for text, folder in rows if roots.get(text) == root]

    ours = [root for text, root in roots.items() if text.startswith("file:")]
    default = roots.get(experiments.get(0))
    home = first_home(file, default, ours) if default else None
    return moved_roots(file, set(roots.values()), home, folders_in)


def _changes(database: sqlite3.Connection, moves: Mapping[Path, Path]) -> Iterator[_Change]:
    for table, column, condition in _COLUMNS:
        rows = database.execute(f"SELECT rowid, {column} FROM {table} WHERE {condition}")
        for row, location in rows.fetchall():
            old = local_path(location or "")
            if old is None:
                continue
            if table == "experiments":
                new = moves.get(old)
            else:
                root = next((folder for folder in old.parents if folder in moves), None)
                new = moves[root] / old.relative_to(root) if root else None
            if new and (table == "experiments" or follows(old, new)):
                yield _Change(table, column, row, location, new.as_uri())

"""Mending the artifact locations in a SQLite store. MLflow has no call that changes one."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from fdc_tracking.tracking.store.addresses import local_path
from fdc_tracking.tracking.store.moves import first_home, follows, moved_roots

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


class _Change(NamedTuple):
    table: str
    column: str
    row: int
    old: str
    new: str


def mend_locations(file: Path, *, write: bool = True) -> dict[str, str]:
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

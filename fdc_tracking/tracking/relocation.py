"""Relocating a SQLite store's artifacts after its folder was moved or copied.

A *root* is the folder that holds an experiment's artifacts, with a folder for each run. MLflow
stores it as an absolute path, and does not say whether that was meant as "beside the database".
"""

import os
import sqlite3
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from fdc_tracking.tracking.connections import ARTIFACT_FOLDER, DEFAULT_FILE, local_path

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

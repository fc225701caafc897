import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import mlflow
import pytest

RELEASED = Path(__file__).parent / "released_store"


@pytest.fixture
def released_store(empty_store):
    """Lay out in a folder the store that version 0.1.0 made, as if it had been made in ``home``."""

    def lay_out(folder, home=Path("/lab/project")):
        shutil.copytree(RELEASED, folder, dirs_exist_ok=True)
        shutil.copy(empty_store, folder)
        rows = (RELEASED / "rows.sql").read_text(encoding="utf-8")
        rows = rows.replace("/lab/project/mlruns", f"{home}/mlruns")
        rows = rows.replace("file:///lab/project", home.as_uri())
        with closing(sqlite3.connect(folder / "mlflow.db")) as database:
            database.executescript(rows)
        return folder

    return lay_out


@pytest.fixture
def use_store():
    """Point MLflow's own functions at a store, for this test alone."""
    yield mlflow.set_tracking_uri
    mlflow.set_tracking_uri(None)

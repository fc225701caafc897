import os
import sqlite3
from contextlib import closing
from pathlib import Path

import psutil
import pytest
from alembic.script import ScriptDirectory
from mlflow.store import db_migrations
from sklearn.datasets import load_iris
from sklearn.naive_bayes import GaussianNB

from fdc_tracking import Dropping, compute_curve
from fdc_tracking.errors import StoreError
from fdc_tracking.tracking import load_curve, log_curve
from fdc_tracking.tracking.store import Store
from tests.harness import QUICK

MIGRATIONS = ScriptDirectory(db_migrations.__path__[0])
EARLIER = list(MIGRATIONS.walk_revisions())[3].revision


@pytest.fixture(scope="module")
def curve():
    return compute_curve(GaussianNB(), *load_iris(return_X_y=True), sweep=Dropping(draws=1), cv=2)


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        (
            f"UPDATE alembic_version SET version_num = '{EARLIER}'; DROP TABLE logged_model_tags",
            r"older than .* Copy it to mlflow.db.backup, then run: mlflow db upgrade sqlite:///",
        ),
        ("DROP TABLE alembic_version", "older than"),
        (
            "UPDATE alembic_version SET version_num = 'ffffffffffff'",
            "newer than .* backup .*mlflow db upgrade.* pip install --upgrade mlflow",
        ),
        ("ALTER TABLE runs RENAME TO trials", "is not an MLflow database"),
    ],
)
def test_another_schema_is_refused_and_no_byte_changes(
    change, advice, curve, fdc, folder, released_store, use_store
):
    file = released_store(folder) / "mlflow.db"  # moved too, which must not be mended either
    with closing(sqlite3.connect(file)) as database:
        database.executescript(change)
    before = file.read_bytes()
    use_store(f"sqlite:///{file}")
    with pytest.raises(StoreError, match=advice) as refusal:
        load_curve("rfe")
    with pytest.raises(StoreError, match=advice):
        log_curve(curve)
    for command in (QUICK, ["-m", *QUICK, "seed=1,2"], ["compare", "rfe", "dropping"]):
        assert fdc(*command).error == f"error: {refusal.value}"
    assert file.read_bytes() == before


@pytest.mark.stress
def test_a_new_database_is_closed_before_it_is_renamed(tmp_path, monkeypatch):
    held, rename = [], Path.replace

    def replace(path, target):
        held.append([f.path for f in psutil.Process().open_files() if f.path == str(path)])
        return rename(path, target)

    monkeypatch.setattr(Path, "replace", replace)
    monkeypatch.setenv("MLFLOW_SQLALCHEMYSTORE_POOL_SIZE", "3")
    before = dict(os.environ)
    Store(f"sqlite:///{tmp_path}/mlflow.db").search()
    assert held == [[]]
    assert dict(os.environ) == before


def test_a_curve_logged_into_a_fresh_store_lies_beside_it(curve, folder, use_store):
    use_store(f"sqlite:///{folder}/elsewhere/new.db")
    run_id = log_curve(curve)
    assert (folder / "elsewhere" / "mlartifacts" / run_id / "artifacts" / "curve.json").exists()
    assert not (folder / "mlruns").exists()

"""A folder that is moved or copied."""

import os
import shutil
import sqlite3
import sys
from contextlib import closing

import mlflow
import pytest
from sklearn.datasets import load_iris
from sklearn.naive_bayes import GaussianNB

from fdc_tracking.errors import StoreError
from fdc_tracking.tracking import load_curve
from fdc_tracking.tracking.connections import resolve_uri
from fdc_tracking.tracking.runs import Destination
from fdc_tracking.tracking.store import Store
from tests.harness import QUICK, Records, run

X, Y = load_iris(return_X_y=True)


def uri_of(folder):
    return resolve_uri("mlflow.db", folder)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def locations(folder):
    records = Records(uri_of(folder))
    experiments = {
        each.name: each.artifact_location for each in records.client.search_experiments()
    }
    return experiments | {run.info.run_name: run.info.artifact_uri for run in records.runs()}


def log_file(folder, experiment, name):
    """A run with one artifact, written as any MLflow program would."""
    client = Records(uri_of(folder)).client
    made = client.create_run(client.get_experiment_by_name(experiment).experiment_id, run_name=name)
    client.log_text(made.info.run_id, name, "note.txt")
    return made.info.run_id


def assert_whole(folder):
    """As MLflow itself reads it, which is what the UI does."""
    records = Records(uri_of(folder))
    assert all(place.startswith(folder.as_uri()) for place in locations(folder).values())
    for each in records.runs():
        files = mlflow.artifacts.list_artifacts(run_id=each.info.run_id, tracking_uri=records.uri)
        assert files or each.info.run_name == "multirun"


@pytest.fixture
def original(released_store, tmp_path):
    return released_store(tmp_path / "old é place", tmp_path / "old é place")


@pytest.mark.parametrize("name", ["new", "50% of Zoë's #1 a%20b", "old é place 2/deeper"])
def test_a_moved_folder_is_whole_and_the_old_one_stays_gone(name, original, tmp_path):
    assert load_curve("rfe", tracking_uri=uri_of(original)).kind == "rfe"
    moved = tmp_path / name
    moved.parent.mkdir(exist_ok=True)
    original.rename(moved)
    assert load_curve("rfe", tracking_uri=uri_of(moved)).kind == "rfe"
    for experiment in ("fdc", "Default"):
        log_file(moved, experiment, f"in {experiment}")
    assert_whole(moved)
    assert not original.exists()


@pytest.mark.parametrize("place", ["../copy", "backup", ".."])
def test_a_copy_never_writes_into_the_original(place, original, tmp_path_factory):
    Records(uri_of(original)).client.create_experiment("unused", str(original / "mlruns" / "2"))
    copy = (original / place).resolve()
    staged = shutil.copytree(original, tmp_path_factory.mktemp("stage") / "copy")
    shutil.copytree(staged, copy, dirs_exist_ok=True)
    watched = [original / "mlartifacts", original / "mlruns"]
    before = [contents(folder) for folder in watched], (original / "mlflow.db").read_bytes()
    for experiment in ("fdc", "Default", "unused"):
        Store(uri_of(copy))
        log_file(copy, experiment, f"in {experiment}")
    Store(uri_of(original))
    assert (
        [contents(folder) for folder in watched],
        (original / "mlflow.db").read_bytes(),
    ) == before
    assert_whole(copy)


@pytest.mark.stress
def test_the_command_and_its_logged_model_follow_a_move(fdc, tmp_path, monkeypatch, use_store):
    first, second = tmp_path / "first", tmp_path / "100% sécond"
    first.mkdir()
    monkeypatch.chdir(first)
    table = load_iris(as_frame=True).frame
    table.to_csv("iris.csv", index=False)
    file = ["dataset=file", "dataset.path=iris.csv", "dataset.target=target", "sweep=none"]
    run_id = fdc(*file, "estimator=gaussian_nb", "refit=true").printed("Run")
    use_store(uri_of(first))
    mlflow.register_model(f"runs:/{run_id}/model", "registered")
    use_store(None)
    monkeypatch.chdir(first.rename(second))
    assert fdc("compare", run_id, fdc(*file).printed("Run")).code == 0
    assert_whole(second)
    assert not first.exists()
    use_store(uri_of(second))
    for uri in (f"runs:/{run_id}/model", "models:/registered/1"):
        predicted = mlflow.pyfunc.load_model(uri).predict(table)
        assert list(predicted) == list(GaussianNB().fit(X, Y).predict(X))
    use_store(None)
    first.mkdir()
    monkeypatch.chdir(first)
    assert fdc(*QUICK).code == 0  # a new store in the old place is another store
    assert (len(Records(uri_of(first)).runs()), len(Records(uri_of(second)).runs())) == (1, 3)


def test_artifacts_that_are_kept_elsewhere_are_left_alone(original, tmp_path):
    client = Records(uri_of(original)).client
    places = {
        "disk": (tmp_path / "disk" / "mlartifacts").as_uri(),
        "unmounted": str(tmp_path / "away" / "mlruns" / "3"),
        "unused": (tmp_path / "later" / "mlartifacts").as_uri(),
        "bucket": "s3://bucket/mlartifacts",
    }
    for name, place in places.items():
        client.create_experiment(name, place)
    log_file(original, "disk", "on disk")
    log_file(original, "unmounted", "on unmounted")
    shutil.rmtree(tmp_path / "away")
    names = [*places, "on disk", "on unmounted"]
    before = locations(original)
    moved = original.rename(tmp_path / "new")
    Store(uri_of(moved))
    after = locations(moved)
    assert [after[name] for name in names] == [before[name] for name in names]
    assert after["fdc"] == (moved / "mlartifacts").as_uri()


def test_a_working_folder_apart_from_the_database_is_no_move(original, tmp_path):
    (tmp_path / "databases").mkdir()
    (original / "mlflow.db").rename(tmp_path / "databases" / "mlflow.db")
    before = contents(tmp_path)
    assert load_curve("python", tracking_uri=uri_of(tmp_path / "databases")).kind == "dropping"
    assert contents(tmp_path) == before


def test_artifacts_that_arrive_after_the_database_are_found_then(original, tmp_path):
    copy = tmp_path / "copy"
    copy.mkdir()
    shutil.copy(original / "mlflow.db", copy)
    assert load_curve("rfe", tracking_uri=uri_of(copy)).kind == "rfe"
    assert list(copy.glob(f"mlartifacts/{log_file(copy, 'fdc', 'new')}"))
    for name in ("mlartifacts", "mlruns"):
        shutil.copytree(original / name, copy / name, dirs_exist_ok=True)
    Store(uri_of(copy))
    assert_whole(copy)


def test_missing_artifacts_are_named(original):
    shutil.rmtree(original / "mlartifacts")
    with pytest.raises(StoreError, match=r"is missing from .*mlartifacts"):
        load_curve("rfe", tracking_uri=uri_of(original))


def test_a_store_without_runs_and_a_run_that_was_just_made_follow(tmp_path):
    Destination.for_command(tmp_path / "old", uri=None, experiment=None, run_name=None)
    moved = (tmp_path / "old").rename(tmp_path / "new")
    Records(uri_of(moved)).client.create_run("0", run_name="as mlflow run makes it")
    Store(uri_of(moved))
    assert all(place.startswith(moved.as_uri()) for place in locations(moved).values())


def test_a_mending_that_fails_changes_nothing(original, tmp_path):
    moved = original.rename(tmp_path / "new")
    with closing(sqlite3.connect(moved / "mlflow.db")) as database:
        database.execute(
            "CREATE TRIGGER no BEFORE UPDATE ON runs BEGIN SELECT RAISE(FAIL, 'no'); END"
        )
    before = locations(moved)
    with pytest.raises(StoreError):
        Store(uri_of(moved))
    assert locations(moved) == before


def test_a_read_only_copy_can_be_read(original, tmp_path):
    moved = original.rename(tmp_path / "new")
    for path in (moved / "mlflow.db", moved):
        path.chmod(0o555)
    before = contents(moved)
    as_user = []
    if os.geteuid() == 0:  # root writes anywhere, unless it gives that up
        if not shutil.which("setpriv"):
            pytest.skip("needs setpriv, to heed permissions as root")
        as_user = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    code = "from fdc_tracking.tracking import load_curve; print(load_curve('rfe').kind)"
    outcome = run([*as_user, sys.executable, "-c", code], moved)
    assert outcome.out == "rfe\n", outcome.err
    assert contents(moved) == before

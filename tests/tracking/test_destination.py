import os
import sys

import mlflow
import pytest

from fdc_tracking.errors import StoreError
from fdc_tracking.tracking.runs import Destination, close_dead_runs
from tests.harness import QUICK, Records, run


@pytest.fixture
def fluent(records, monkeypatch):
    """MLflow's own functions point at the store, and forget it afterwards."""
    monkeypatch.setattr(os, "environ", os.environ.copy())
    monkeypatch.setattr(mlflow.tracking.fluent, "_active_experiment_id", None)
    mlflow.set_tracking_uri(records.uri)
    yield
    mlflow.set_tracking_uri(None)


def experiment_of(destination):
    return destination.store.client.get_experiment(destination.experiment_id).name


@pytest.mark.parametrize(
    ("environment", "configured", "expected"),
    [
        ({}, None, "fdc"),
        ({"MLFLOW_EXPERIMENT_NAME": "named"}, None, "named"),
        ({"MLFLOW_EXPERIMENT_ID": "1"}, None, "first"),
        ({"MLFLOW_EXPERIMENT_ID": "1", "MLFLOW_EXPERIMENT_NAME": "first"}, None, "first"),
        ({"MLFLOW_EXPERIMENT_ID": "77", "MLFLOW_EXPERIMENT_NAME": "named"}, "fdc", "fdc"),
    ],
)
def test_the_config_chooses_the_experiment_before_the_environment(
    environment, configured, expected, folder, records, monkeypatch
):
    assert records.client.create_experiment("first") == "1"
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    command = Destination.for_command(folder, uri=None, experiment=configured, run_name=None)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", records.uri)
    python = Destination.for_python(folder, experiment=configured)
    assert (experiment_of(command), experiment_of(python)) == (expected, expected)


def test_a_stored_config_reruns_in_the_environments_experiment(finished, records, monkeypatch):
    first = finished(*QUICK)
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "again")
    second = finished("--config-path", records.file(first, "config.yaml"))
    assert records.client.get_experiment(second.info.experiment_id).name == "again"


@pytest.mark.parametrize(
    ("id", "cause"),
    [("77", "experiment 77, which is not in"), ("x", "which is not in"), ("0", "names 'Default'")],
)
def test_an_unknown_or_contradicting_experiment_id_is_refused(id, cause, fdc, monkeypatch):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", id)
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "named")
    assert cause in fdc(*QUICK).error


@pytest.mark.parametrize("chosen", ["pilot-run-2", "big-model-12", "quiet-run-100", None])
def test_an_adopted_run_keeps_its_name_unless_mlflow_made_it_up(
    chosen, folder, records, monkeypatch
):
    made = records.client.create_run("0").info.run_id
    if chosen:
        records.client.set_tag(made, "mlflow.runName", chosen)  # as `mlflow run --run-name` does
    monkeypatch.setenv("MLFLOW_RUN_ID", made)
    Destination.for_command(folder, uri=None, experiment=None, run_name=None).start("ours")
    assert records.client.get_run(made).info.run_name == (chosen or "ours")


@pytest.mark.usefixtures("fluent")
def test_a_callers_run_is_never_renamed_or_ended(folder, records):
    with mlflow.start_run() as active:
        writer = Destination.for_python(folder, uri="other.db").start("ours", "attempt")
        writer.finish()
        writer.abort("FAILED", "no luck")
        close_dead_runs(writer.store, ["attempt"])
        (stored,) = records.runs()
        assert (stored.info.status, stored.info.run_name) == ("RUNNING", active.info.run_name)
        writer.log_tags({"fdc.scorer": "accuracy"})
        with pytest.raises(StoreError, match="already holds a curve"):
            Destination.for_python(folder)
    assert not (folder / "other.db").exists()


@pytest.mark.usefixtures("fluent")
def test_python_follows_set_experiment_into_any_store_and_leaves_the_environment(
    folder, records, empty_store
):
    mlflow.set_experiment("notebook")
    (folder / "other.db").write_bytes(empty_store.read_bytes())
    other = Records(f"sqlite:///{folder}/other.db")
    other.client.create_experiment("with the same id")
    before = dict(os.environ)
    for uri, store in [(None, records), ("other.db", other)]:
        Destination.for_python(folder, uri=uri).start("ours").finish()
        (only,) = store.runs()
        assert store.client.get_experiment(only.info.experiment_id).name == "notebook"
        assert (only.info.run_name, only.info.status) == ("ours", "FINISHED")
    assert dict(os.environ) == before


@pytest.mark.parametrize(("chosen", "expected"), [(None, "true"), ("false", "false")])
def test_the_command_turns_telemetry_off_unless_the_user_has_set_it(
    chosen, expected, tmp_path, monkeypatch
):
    monkeypatch.delenv("MLFLOW_DISABLE_TELEMETRY")
    code = (
        "import os, sys; from fdc_tracking.app import cli; cli.configure_libraries();"
        "print('mlflow' in sys.modules, os.environ['MLFLOW_DISABLE_TELEMETRY'])"
    )
    environment = {"MLFLOW_DISABLE_TELEMETRY": chosen} if chosen else {}
    assert run([sys.executable, "-c", code], tmp_path, **environment).out == f"False {expected}\n"

import gc
import os
import shutil
import sys
import textwrap
from pathlib import Path

import pytest

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["MLFLOW_LOGGING_LEVEL"] = "ERROR"
os.environ["MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR"] = "false"
os.environ["MPLBACKEND"] = "Agg"
for inherited in (
    "MLFLOW_TRACKING_URI",
    "MLFLOW_RUN_ID",
    "MLFLOW_EXPERIMENT_ID",
    "MLFLOW_EXPERIMENT_NAME",
):
    os.environ.pop(inherited, None)

# With MLflow, pandas and scikit-learn loaded, a full collection takes half a second.
gc.set_threshold(20_000)

pytest.register_assert_rewrite("tests.harness", "tests.reference")

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def real_data():
    """The path of a public data file that is kept beside the checkout."""

    def find(name):
        if not (SHARED_DATA / name).exists():
            pytest.skip(f"{name} is not in ../shared/data")
        return SHARED_DATA / name

    return find


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    """Made once by MLflow itself, since that takes seconds."""
    from mlflow import MlflowClient

    folder = tmp_path_factory.mktemp("empty")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        MlflowClient(f"sqlite:///{folder}/mlflow.db").search_experiments()
    return folder / "mlflow.db"


@pytest.fixture
def folder(tmp_path, empty_store, monkeypatch):
    """The launch folder, with an empty store."""
    shutil.copy(empty_store, tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return tmp_path


@pytest.fixture
def own_module(folder, monkeypatch):
    """Write a module of the user's own into the launch folder."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    written = []

    def write(name, source):
        (folder / f"{name}.py").write_text(textwrap.dedent(source))
        sys.modules.pop(name, None)
        written.append(name)

    yield write
    for name in written:
        sys.modules.pop(name, None)


@pytest.fixture
def records(folder):
    from tests.harness import Records

    return Records.in_folder(folder)


@pytest.fixture
def fdc(folder, capsys):
    """The command, in this process."""
    from fdc_tracking.app.cli import main
    from tests.harness import Outcome

    def call(*arguments):
        capsys.readouterr()
        return Outcome(main([str(argument) for argument in arguments]), *capsys.readouterr())

    return call


@pytest.fixture
def finished(fdc, records):
    """Run the command, which must succeed, and give its run."""

    def call(*arguments):
        outcome = fdc(*arguments)
        assert outcome.code == 0, outcome.err
        return records.client.get_run(outcome.printed("Run"))

    return call


@pytest.fixture(autouse=True)
def no_figure_stays_open():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture
def ax():
    from matplotlib.figure import Figure

    return Figure((9, 4.4), layout="constrained").subplots()

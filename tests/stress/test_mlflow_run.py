"""``mlflow run`` in environments where no editable install answers for the project."""

import os
import shutil
import subprocess
import sys
from importlib.metadata import version

import pytest
from sklearn.datasets import load_iris

from tests.harness import ROOT, git_repository, run

pytestmark = pytest.mark.stress

UV = [sys.executable, "-m", "uv"]
URL = "https://example.invalid/fdc.git"  # git is told to read it as a local repository
FLOWERS = ["dataset=file", "dataset.path=my flowers.csv", "dataset.target=target", "sweep.draws=2"]


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """The project, with one estimator that no installed copy has."""
    clone = tmp_path_factory.mktemp("clone")
    (clone / "conf/estimator").mkdir(parents=True)
    shutil.copy(ROOT / "conf/estimator/knn.yaml", clone / "conf/estimator/cloned.yaml")
    return git_repository(clone, "MLproject", "python_env.yaml")


def environment_with(folder, *packages):
    """Return the ``bin`` folder of a new environment, whose MLflow opens the tests' stores."""
    install = ["pip", "install", "--python", folder, f"mlflow=={version('mlflow')}", *packages]
    for words in (["venv", "--python", sys.executable, folder], install):
        subprocess.run([*UV, *words], check=True, capture_output=True)
    return folder / "bin"


@pytest.fixture(scope="module")
def without_project(tmp_path_factory):
    programs = environment_with(tmp_path_factory.mktemp("bare"), "uv")
    assert not list(programs.parent.glob("lib/*/site-packages/*fdc*"))
    return programs


@pytest.fixture(scope="module")
def with_wheel(tmp_path_factory):
    source = git_repository(tmp_path_factory.mktemp("source"), "pyproject.toml", "README.md")
    subprocess.run([*UV, "build", "--wheel", source], check=True, capture_output=True)
    return environment_with(tmp_path_factory.mktemp("wheel"), *source.glob("dist/*.whl"))


@pytest.fixture(params=["uv", "local"])
def mlflow_run(request, clone, folder):
    programs = request.getfixturevalue("without_project" if request.param == "uv" else "with_wheel")
    load_iris(as_frame=True).frame.to_csv("my flowers.csv", index=False)
    environment = {
        "PATH": os.pathsep.join([str(programs), f"{sys.base_prefix}/bin", os.defpath]),
        "PYTHONPATH": "",
        "PYTHONDONTWRITEBYTECODE": "",  # uv compiles nothing, and MLflow is slow to compile
        "MLFLOW_ENV_ROOT": str(programs.parent / "environments"),
        "UV_PYTHON_DOWNLOADS": "never",
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"url.{clone}.insteadOf",
        "GIT_CONFIG_VALUE_0": URL,
        "GIT_ALLOW_PROTOCOL": "file",
    }

    def call(source, *parameters):
        flags = [word for parameter in (*FLOWERS, *parameters) for word in ("-P", parameter)]
        project = URL if source == "git" else clone
        command = [programs / "mlflow", "run", project, "--env-manager", request.param, *flags]
        outcome = run([*command, "--experiment-name", "study"], folder, **environment)
        assert outcome.code == 0, outcome.err

    return call


@pytest.mark.parametrize("source", ["folder", "git"])
def test_a_single_run_is_whole_and_saves_its_model(mlflow_run, source, records):
    mlflow_run(source, "estimator=cloned", "refit=true")
    (only,) = records.runs()
    records.assert_whole(only)
    assert records.curve(only).x == (1, 2, 3, 4)
    assert len(records.client.search_logged_models([only.info.experiment_id])) == 1


@pytest.mark.parametrize(("source", "launcher"), [("folder", "joblib"), ("git", "basic")])
def test_a_multirun_is_one_family(mlflow_run, source, launcher, records):
    mlflow_run(source, "estimator=lda,cloned", "multirun=true", f"hydra/launcher={launcher}")
    parent, *others = records.runs()
    assert parent.data.tags["mlflow.source.type"] == "PROJECT"
    assert sorted(records.children(parent)) == ["cloned", "lda"]
    assert records.statuses() == ["FINISHED"] * 3
    assert "ranking.csv" in records.artifacts(parent)
    for child in others:
        records.assert_whole(child)

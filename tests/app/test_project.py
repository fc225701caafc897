"""``mlflow run``."""

import shutil

import pytest
from sklearn.datasets import load_iris

from tests.harness import MLFLOW, ROOT, Records, git_repository, run


def mlflow_run(project, folder, *parameters, **environment):
    flags = [word for parameter in parameters for word in ("-P", parameter)]
    command = [*MLFLOW, "run", str(project), "--env-manager", "local", "--experiment-name", "study"]
    outcome = run([*command, *flags], folder, **environment)
    assert outcome.code == 0, outcome.err


@pytest.fixture
def flowers(folder):
    load_iris(as_frame=True).frame.to_csv("my flowers.csv", index=False)
    return ["dataset=file", "dataset.path=my flowers.csv", "dataset.target=target", "sweep.draws=2"]


def test_a_single_run_from_another_folder(folder, flowers):
    (folder / "mlflow.db").rename("relative.db")
    features = "dataset.features=[petal width (cm),sepal*]"
    mlflow_run(ROOT, folder, *flowers, features, MLFLOW_TRACKING_URI="sqlite:///relative.db")
    records = Records(f"sqlite:///{folder}/relative.db")
    (only,) = records.runs()
    records.assert_whole(only)
    assert records.curve(only).x == (1, 2, 3)
    assert only.info.run_name == "shrunk_lda-my flowers-dropping"
    assert not (ROOT / "relative.db").exists()


@pytest.mark.stress
def test_a_multirun_from_a_git_url(folder, flowers, records, tmp_path_factory):
    repository = tmp_path_factory.mktemp("repository")
    (repository / "conf/estimator").mkdir(parents=True)
    shutil.copy(ROOT / "conf/estimator/knn.yaml", repository / "conf/estimator/cloned.yaml")
    git_repository(repository, "MLproject", "python_env.yaml")
    url = "https://example.invalid/fdc.git"  # git reads it as the folder above
    alias = {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"url.{repository}.insteadOf",
        "GIT_CONFIG_VALUE_0": url,
        "GIT_ALLOW_PROTOCOL": "file",
    }
    mlflow_run(url, folder, *flowers, "estimator=lda,cloned", "multirun=true", **alias)
    parent, *others = records.runs()
    assert parent.data.tags["mlflow.source.type"] == "PROJECT"
    assert (
        list(records.children(parent)) == [run.info.run_name for run in others] == ["lda", "cloned"]
    )
    assert records.statuses() == ["FINISHED"] * 3
    assert "ranking.csv" in records.artifacts(parent)

"""``mlflow run``."""

import pytest
from sklearn.datasets import load_iris

from tests.harness import MLFLOW, ROOT, Records, run


def mlflow_run(project, folder, *parameters, **environment):
    flags = [word for parameter in parameters for word in ("-P", parameter)]
    command = [*MLFLOW, "run", str(project), "--env-manager", "local", "--experiment-name", "study"]
    outcome = run([*command, *flags], folder, **environment)
    assert outcome.code == 0, outcome.err


@pytest.fixture
def flowers(folder):
    load_iris(as_frame=True).frame.to_csv("my flowers.csv", index=False)
    return ["dataset=file", "dataset.path=my flowers.csv", "dataset.target=target", "sweep.draws=2"]


@pytest.mark.stress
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

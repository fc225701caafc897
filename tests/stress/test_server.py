"""A real ``mlflow server``, with artifacts through it."""

import shutil

import mlflow
import numpy as np
import pytest

from tests.harness import FDC, QUICK, Records, finish, free_port, mlflow_server, run

pytestmark = pytest.mark.stress

PASSWORD = "hunter2hunter2"


@pytest.fixture
def server_folder(tmp_path_factory, empty_store):
    folder = tmp_path_factory.mktemp("server")
    shutil.copy(empty_store, folder)
    return folder


def test_a_run_outlasts_its_server(study, server_folder):
    port = free_port()
    with mlflow_server(server_folder, port) as address:
        process = study.start_held(5, f"tracking.uri={address}")
    study.release()
    outcome = finish(process)
    assert outcome.code == 1
    assert "cannot be reached" in outcome.err
    assert "resume=true" in outcome.err
    assert "Traceback" not in outcome.err

    with mlflow_server(server_folder, port):
        assert finish(study.start(f"tracking.uri={address}", "resume=true")).code == 0
        records = Records(address)
        assert records.statuses() == ["KILLED", "FINISHED"]
        study.assert_right(records, records.runs()[-1])
    assert len(study.fits()) == study.FITS
    assert list(server_folder.glob("mlartifacts/*/*/artifacts/curve.png"))


def test_everything_works_over_http_and_the_password_appears_nowhere(
    tmp_path, server_folder, tmp_path_factory
):
    configs = tmp_path_factory.mktemp("configs")
    with mlflow_server(server_folder) as address:
        uri = address.replace("//", f"//me:{PASSWORD}@")
        (configs / "mine.yaml").write_text(
            f"defaults: [config, _self_]\ntracking: {{uri: '{uri}'}}"
        )
        sweep = ["-m", *QUICK, "estimator=lda,knn", "hydra/launcher=submitit_local"]
        outcomes = [
            run([*FDC, "experiment=iris_final", f"tracking.uri={uri}"], tmp_path),
            run([*FDC, *sweep, f"tracking.uri={uri}"], tmp_path),
            run(
                [*FDC, "-m", *QUICK, "scoring=f1,accuracy", "-cd", configs, "-cn", "mine"], tmp_path
            ),
            run([*FDC, "compare", "lda", "knn"], tmp_path, MLFLOW_TRACKING_URI=uri),
        ]
        assert [outcome.code for outcome in outcomes] == [0, 0, 1, 0], [o.err for o in outcomes]
        for outcome in outcomes:
            assert PASSWORD not in outcome.out + outcome.err
            assert outcome.printed("UI").startswith(f"{address}/#/")
        model = Records(address).file(Records(address).runs()[0], "model")
        assert list(mlflow.pyfunc.load_model(str(model)).predict(np.array([[3.0, 5, 4, 2]]))) == [1]
    files = [
        path for root in (tmp_path, server_folder) for path in root.rglob("*") if path.is_file()
    ]
    assert {"multirun.yaml", "config.yaml", "mlflow.db", "run.log"} <= {path.name for path in files}
    assert [path for path in files if PASSWORD.encode() in path.read_bytes()] == []

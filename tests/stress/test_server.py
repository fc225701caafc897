"""A real ``mlflow server``, with artifacts through it."""

import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import mlflow
import numpy as np
import pytest
import requests

from fdc_tracking.tracking import load_curve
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


def test_a_user_who_may_not_read_default_logs_and_each_refusal_has_its_cause(
    fdc, server_folder, monkeypatch
):
    def sign_in(user, password=PASSWORD):
        monkeypatch.setenv("MLFLOW_TRACKING_USERNAME", user)
        monkeypatch.setenv("MLFLOW_TRACKING_PASSWORD", password)

    (server_folder / "auth.ini").write_text(
        "[mlflow]\ndefault_permission = NO_PERMISSIONS\ndatabase_uri = sqlite:///users.db\n"
        f"admin_username = admin\nadmin_password = {PASSWORD}\nauth_cache_ttl_seconds = 600\n"
    )
    port = free_port()
    with mlflow_server(
        server_folder,
        port,
        options=["--app-name", "basic-auth", "--allowed-hosts", f"127.0.0.1:{port}"],
        MLFLOW_AUTH_CONFIG_PATH="auth.ini",
        MLFLOW_FLASK_SERVER_SECRET_KEY="for this test",
    ) as address:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
        assert "MLFLOW_TRACKING_PASSWORD" in fdc(*QUICK).error
        requests.post(
            f"{address}/api/2.0/mlflow/users/create",
            json={"username": "student", "password": PASSWORD},
            auth=("admin", PASSWORD),
        ).raise_for_status()
        sign_in("student", "not the password")
        assert "MLFLOW_TRACKING_PASSWORD" in fdc(*QUICK).error

        sign_in("student")
        with pytest.raises(mlflow.MlflowException, match="Permission denied"):
            Records(address).client.get_experiment_by_name("Default")
        sweep = fdc("-m", *QUICK, "estimator=lda,knn")
        assert sweep.code == 0, sweep.err
        assert fdc("compare", "lda", "knn").code == 0
        final = fdc("experiment=iris_final")
        assert final.code == 0, final.err
        (output,) = Records(address).client.get_run(final.printed("Run")).outputs.model_outputs
        for uri in (f"runs:/{final.printed('Run')}/model", f"models:/{output.model_id}"):
            assert list(mlflow.pyfunc.load_model(uri).predict(np.array([[3.0, 5, 4, 2]]))) == [1]

        denied = fdc(*QUICK, "tracking.experiment=Default").error
        wrong_host = fdc(*QUICK, f"tracking.uri=http://localhost:{port}").error
        assert "denies this user permission" in denied
        assert "--allowed-hosts" in wrong_host
        assert "PASSWORD" not in denied + wrong_host
        assert "TLS" in fdc(*QUICK, f"tracking.uri=https://127.0.0.1:{port}").error


@pytest.mark.parametrize(
    ("status", "cause"),
    [
        (200, "not as an MLflow server"),
        (404, "not as an MLflow server"),
        (500, "an error of its own"),
        (503, "unavailable"),
    ],
)
def test_a_server_that_answers_is_not_called_unreachable(status, cause, fdc):
    class Page(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(status)
            self.end_headers()
            self.wfile.write(b"<html></html>")

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Page) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        outcome = fdc(*QUICK, f"tracking.uri=http://127.0.0.1:{server.server_port}")
        server.shutdown()
    assert cause in outcome.error


def test_the_ui_shows_the_artifacts_and_the_model_of_a_moved_folder(fdc, tmp_path, monkeypatch):
    (tmp_path / "old").mkdir()
    monkeypatch.chdir(tmp_path / "old")
    run_id = fdc("experiment=iris_final").printed("Run")
    moved = (tmp_path / "old").rename(tmp_path / "100% of Zoë's")
    monkeypatch.chdir(moved)
    load_curve(run_id)
    with mlflow_server(moved, command="ui") as address:
        (model,) = Records(address).client.search_logged_models(["1"])
        files = f"{address}/ajax-api/2.0/mlflow/logged-models/{model.model_id}/artifacts/files"
        for url, content in [
            (f"{address}/get-artifact?run_uuid={run_id}&path=curve.json", b"format_version"),
            (f"{files}?artifact_file_path=MLmodel", run_id.encode()),
        ]:
            assert content in requests.get(url).content

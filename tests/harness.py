"""Running ``fdc`` as users do, and reading back what it recorded."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from mlflow import MlflowClient

from fdc_tracking.tracking import load_curve

ROOT = Path(__file__).resolve().parents[1]
FDC = [sys.executable, "-m", "fdc_tracking"]
MLFLOW = [sys.executable, "-m", "mlflow"]
QUICK = ["dataset=iris", "estimator=lda", "sweep.draws=2", "cv.folds=3"]
ARTIFACTS = {
    "config.yaml",
    "curve.csv",
    "curve.json",
    "curve.png",
    "curve.svg",
    "predictions.parquet",
    "report.html",
    "run.log",
    "scores.parquet",
    "summary.json",
}


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    def printed(self, label):
        """What follows "Run:", "UI:" or "Plot:"."""
        (line,) = (line for line in self.out.splitlines() if line.startswith(f"{label}:"))
        return line.removeprefix(f"{label}:").strip()

    @property
    def error(self):
        """The one line of a refusal."""
        assert self.code != 0
        assert "Traceback" not in self.err
        (line,) = (line for line in self.err.splitlines() if line.startswith("error:"))
        assert self.err.endswith(f"{line}\n")
        return line


class Records:
    """A store, read with MLflow's own client."""

    def __init__(self, uri):
        self.uri = uri
        self.client = MlflowClient(uri)

    @classmethod
    def in_folder(cls, folder):
        assert (folder / "mlflow.db").exists()
        return cls(f"sqlite:///{folder / 'mlflow.db'}")

    def runs(self):
        """The oldest first."""
        ids = [experiment.experiment_id for experiment in self.client.search_experiments()]
        return self.client.search_runs(ids)[::-1]

    def statuses(self):
        return [run.info.status for run in self.runs()]

    def children(self, parent):
        parent_id = parent.info.run_id
        children = (r for r in self.runs() if r.data.tags.get("mlflow.parentRunId") == parent_id)
        return {run.info.run_name: run for run in children}

    def history(self, run, key):
        points = self.client.get_metric_history(run.info.run_id, key)
        return {point.step: point.value for point in sorted(points, key=lambda point: point.step)}

    def artifacts(self, run):
        return {artifact.path for artifact in self.client.list_artifacts(run.info.run_id)}

    def file(self, run, name):
        return Path(self.client.download_artifacts(run.info.run_id, name))

    def summary(self, run):
        return json.loads(self.file(run, "summary.json").read_text())

    def curve(self, run):
        return load_curve(run.info.run_id, tracking_uri=self.uri)

    def assert_whole(self, run):
        assert run.info.status == "FINISHED"
        assert self.artifacts(run) >= ARTIFACTS
        curve = self.curve(run)
        key = f"{curve.scorer}_by_{curve.x_name}/valid_mean"
        assert list(self.history(run, key).values()) == list(curve.primary.mean())
        assert run.data.metrics["best_score"] == curve.primary.mean().max()


def start(command, folder, **environment):
    """In a process group of its own, with this Python first on the path."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.Popen(
        command,
        cwd=folder,
        env={**os.environ, "PATH": path, **environment},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell's background job ignores Ctrl-C, and so would its children.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def finish(process, seconds=600):
    try:
        out, err = process.communicate(timeout=seconds)
    finally:
        stop(process)
    return Outcome(process.returncode, out, err)


def run(command, folder, **environment):
    return finish(start(command, folder, **environment))


def stop(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def git_repository(folder, *files):
    """Commit a copy of the package and these files, with whatever ``folder`` holds already."""
    for name in ("conf", "fdc_tracking"):
        skipped = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / name, folder / name, ignore=skipped, dirs_exist_ok=True)
    for name in files:
        shutil.copy(ROOT / name, folder)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "project"]):
        subprocess.run([*git, *words], check=True, capture_output=True)
    return folder


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def mlflow_server(folder, port=None, command="server", options=(), **environment):
    """Serves the store in ``folder`` on loopback, and yields its address."""
    port = port or free_port()
    address = f"http://127.0.0.1:{port}"
    with (folder / "server.log").open("a") as log:
        process = subprocess.Popen(
            [
                *MLFLOW,
                command,
                "--host",
                "127.0.0.1",
                "--port",
                str(port),
                "--workers",
                "1",
                *options,
            ],
            cwd=folder,
            env={**os.environ, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", **environment},
            stdout=log,
            stderr=log,
            start_new_session=True,
        )

    def answers():
        assert process.poll() is None, (folder / "server.log").read_text()
        time.sleep(0.2)
        with suppress(OSError), urllib.request.urlopen(f"{address}/health", timeout=5):
            return True

    try:
        wait_for(answers)
        yield address
    finally:
        stop(process)

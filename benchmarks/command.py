"""What the ``fdc`` command costs around the computing: start-up, and long multiruns."""

import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

FDC = [sys.executable, "-m", "fdc_tracking"]
IMPORTS = [sys.executable, "-c", "import mlflow, sklearn.svm, matplotlib.pyplot"]
SWEEP = [*FDC, "-m", "dataset=iris", "hydra/launcher=joblib"]
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def seconds(command, folder, expected_code=0):
    started = time.perf_counter()
    code = subprocess.run(command, cwd=folder, check=False, **QUIET).returncode
    if code != expected_code:
        raise SystemExit(f"{command} ended with {code}")
    return time.perf_counter() - started


def sweep(jobs, folder):
    """Seconds per job, and the largest worker's memory in MB each time a job had ended."""
    outputs = Path(folder, f"sweep-{jobs}")
    command = [*SWEEP, f"seed=range({jobs})", f"hydra.sweep.dir={outputs}"]
    started, memory = time.perf_counter(), {}
    process = psutil.Popen(command, cwd=folder, **QUIET)
    while process.poll() is None:
        time.sleep(0.25)
        with suppress(psutil.Error, ValueError):
            largest = max(worker.memory_info().rss for worker in process.children())
            memory.setdefault(len(list(outputs.glob("*/run.log"))), largest / 1e6)
    if process.returncode:
        raise SystemExit(f"{command} ended with {process.returncode}")
    return (time.perf_counter() - started) / jobs, memory


def main():
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    with tempfile.TemporaryDirectory() as folder:
        seconds(FDC, folder)  # creates the store
        pairs = [(seconds(FDC, folder), seconds(IMPORTS, folder)) for _ in range(5)]
        bare, imports = map(statistics.median, zip(*pairs, strict=True))
        print(f"bare fdc: {bare:.1f} s, {bare / imports:.1f} times the imports' {imports:.1f} s")

        with socket.create_server(("127.0.0.1", 0)) as silent:
            uri = f"tracking.uri=http://127.0.0.1:{silent.getsockname()[1]}"
            print(f"a silent server is reported in {seconds([*FDC, uri], folder, 1):.1f} s")

        (few, _), (many, memory) = sweep(10, folder), sweep(100, folder)
        print(f"per job: {few:.2f} s of 10, {many:.2f} s of 100, a ratio of {many / few:.2f}")
        for low, high in ((10, 30), (45, 65), (80, 100)):
            typical = statistics.median(mb for done, mb in memory.items() if low <= done <= high)
            print(f"a worker's memory over jobs {low} to {high}: {typical:.0f} MB")


if __name__ == "__main__":
    main()

"""However a command ends, its run, its last line and its exit code tell the truth."""

import signal
import sys
import time
from pathlib import Path

import pytest
from sqlalchemy import Engine, event

from tests.harness import FDC, QUICK, finish, run, start, wait_for

UNRULY = """
    import ctypes, errno, os, pathlib, signal, sys, time
    from sklearn.naive_bayes import GaussianNB

    class Unruly(GaussianNB):
        def __init__(self, how=None):
            super().__init__()
            self.how = how
            if how == "init":
                raise KeyError("no licence")

        def get_params(self, deep=True):
            if self.how == "get_params":
                raise RuntimeError("no\\nparameters")
            if self.how == "early exit":
                sys.exit(0)
            return super().get_params(deep)

        def fit(self, X, y):
            with open("fits", "a") as log:
                log.write("x")
            number = os.path.getsize("fits")
            if self.how == "exit":
                sys.exit(0)
            if self.how == "fit":
                raise ZeroDivisionError("nothing to divide")
            if self.how == "wide" and X.shape[1] > 1:
                raise ValueError("too wide")
            if self.how == "disk" and number == 2:
                raise OSError(errno.ENOSPC, "No space left on device")
            if self.how == "chatty":
                print("fitting " * 5000)
            if self.how in ("CDLL", "PyDLL") and number == 3:
                # Like a compiled fit, it outlasts signals. PyDLL keeps Python's lock as well.
                libc, mutex = getattr(ctypes, self.how)(None), ctypes.create_string_buffer(64)
                libc.pthread_mutex_lock(mutex), libc.pthread_mutex_lock(mutex)
            if self.how == "deaf" and number == 3:
                try:
                    time.sleep(600)
                except KeyboardInterrupt:  # as scikit-learn's MLP does
                    pass
            if self.how in ("swallow", "convert") and number == 2:
                try:
                    signal.raise_signal(signal.SIGINT)
                except BaseException:
                    if self.how == "convert":
                        sys.exit("as compiled code may")
            return super().fit(X, y)
"""


@pytest.fixture
def unruly(own_module):
    own_module("unruly", UNRULY)
    return lambda how: [*QUICK, "estimator._target_=unruly.Unruly", f"estimator.how={how}"]


@pytest.mark.parametrize(
    ("how", "line"),
    [
        ("exit", "Unruly.fit called sys.exit(0)."),
        ("early exit", "Unruly.get_params called sys.exit(0)."),
        ("get_params", "Unruly.get_params raised RuntimeError: no parameters"),
        ("init", "unruly.Unruly raised KeyError: 'no licence'"),
        ("fit", "with Unruly. ZeroDivisionError: nothing to divide."),
        ("wide", "too little for an answer. ValueError: too wide."),
    ],
)
def test_whatever_the_users_code_raises_is_one_line_and_a_failed_run(
    fdc, records, unruly, how, line
):
    assert fdc(*unruly(how)).error.endswith(line)
    (failed,) = records.runs()
    assert failed.info.status == "FAILED"
    assert "needed" not in failed.data.metrics
    assert 'unruly.py", line' in records.file(failed, "run.log").read_text()


def test_one_jobs_exit_does_not_end_the_others(fdc, records, unruly):
    outcome = fdc("-m", *unruly("early exit,null"))
    assert (outcome.code, records.statuses()) == (1, ["FAILED", "FAILED", "FINISHED"])


def test_a_passing_fault_is_tried_again_on_resuming(fdc, finished, folder, unruly):
    command = [*unruly("disk"), "sweep.sizes=[2,4]"]
    assert finished(*command).data.metrics["failed_fits"] > 0
    before = (folder / "fits").stat().st_size
    mended = finished(*command, "resume=true")
    assert mended.data.metrics["failed_fits"] == 0
    assert (folder / "fits").stat().st_size == before + 2  # the one task, which has two cells
    assert finished(*command, "resume=true").info.run_id == mended.info.run_id


# SQLite then refuses to grow, with the very error that a full disk gives.
ON_A_FULL_DISK = """
import sys
from sqlalchemy import Engine, event
from fdc_tracking.app.cli import main

event.listen(Engine, "connect", lambda database, _: database.execute("PRAGMA max_page_count=1"))
sys.exit(main())
"""


@pytest.mark.stress
def test_a_full_store_is_one_line(folder):
    outcome = run(
        [sys.executable, "-c", ON_A_FULL_DISK, *QUICK], folder, MLFLOW_LOGGING_LEVEL="INFO"
    )
    assert outcome.err.count("the disk is full") == 1
    assert len(outcome.err.splitlines()) <= 6


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_starts_no_further_job(fdc, records, folder):
    (folder / "out/0").mkdir(parents=True)
    (folder / "out/0/curve.png").symlink_to("/dev/full")
    outcome = fdc("-m", *QUICK, "estimator=lda,knn,svc", "hydra.sweep.dir=out")
    assert (outcome.err.count("error:"), outcome.err.count("the disk is full")) == (1, 1)
    assert "resume=true" in outcome.err
    assert records.statuses() == ["FAILED", "FAILED"]


@pytest.mark.stress
def test_a_closed_pipe_only_ends_the_printing(folder, records, unruly):
    process = start([*FDC, *unruly("chatty")], folder)
    with process:
        process.stdout.close()
        process.stderr.close()
    assert process.returncode == 0
    (only,) = records.runs()
    records.assert_whole(only)
    assert only.data.metrics["failed_fits"] == 0


@pytest.mark.parametrize(
    ("how", "number", "code", "status"),
    [
        ("CDLL", signal.SIGTERM, 143, "KILLED"),
        pytest.param("CDLL", signal.SIGINT, 130, "KILLED", marks=pytest.mark.stress),
        pytest.param("deaf", signal.SIGTERM, 143, "KILLED", marks=pytest.mark.stress),
        pytest.param("PyDLL", signal.SIGTERM, -9, "RUNNING", marks=pytest.mark.stress),
    ],
)
def test_a_signal_ends_a_fit_that_never_returns(
    fdc, folder, records, unruly, how, number, code, status
):
    command, fits = [*unruly(how), "sweep.sizes=[4]", "n_jobs=1"], folder / "fits"
    process = start([*FDC, *command], folder)
    wait_for(lambda: process.poll() is not None or (fits.exists() and fits.stat().st_size == 3))
    time.sleep(0.3)
    process.send_signal(number)
    assert (finish(process, seconds=60).code, records.statuses()) == (code, [status])
    assert "Resuming: 2 of 3 tasks are done" in fdc(*command, "resume=true").err
    assert records.statuses() == ["KILLED", "FINISHED"]


@pytest.mark.parametrize("table", ["runs", "metrics"])
def test_ctrl_c_within_a_write_to_the_store_still_closes_the_run(fdc, records, table):
    statements = []

    def press_once(connection, cursor, statement, *_):
        if statement.startswith(f"INSERT INTO {table} ") and not statements:
            statements.append(statement)
            signal.raise_signal(signal.SIGINT)

    event.listen(Engine, "after_cursor_execute", press_once)
    try:
        outcome = fdc(*QUICK)
    finally:
        event.remove(Engine, "after_cursor_execute", press_once)
    assert (outcome.code, records.statuses()) == (130, ["KILLED"])


@pytest.mark.parametrize("how", ["swallow", "convert"])
def test_an_interrupt_that_other_code_hides_still_ends_every_job(fdc, records, unruly, how):
    outcome = fdc("-m", *unruly(how), "seed=0,1", "n_jobs=1")
    assert (outcome.code, records.statuses()) == (130, ["KILLED", "KILLED"])

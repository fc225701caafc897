"""Commands that are killed, and go on."""

import os
import shlex
import signal
import time

import numpy as np
import psutil
import pytest

from tests.harness import FDC, Records, finish, run, wait_for

pytestmark = pytest.mark.stress

# What has to be seen before the kill, and the longest wait after that.
PHASES = {
    "creating the store": (lambda study: any(study.folder.glob("mlflow.db.new-*")), 1.5),
    "starting the run": (lambda study: any(study.folder.glob(".fdc/*.jsonl")), 0.1),
    "computing": (lambda study: len(study.fits()) > 0, 0.6),
    "plotting": (lambda study: len(study.fits()) == study.FITS, 0.5),
    "logging": (lambda study: any(study.folder.glob("mlartifacts/*/artifacts/*")), 0.06),
}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("phase", PHASES)
def test_a_kill_at_any_moment_loses_no_finished_task(study, phase, seed):
    has_begun, longest_wait = PHASES[phase]
    if phase == "creating the store":
        (study.folder / "mlflow.db").unlink()
    process = study.start("estimator.seconds=0.02")
    wait_for(lambda: has_begun(study))
    time.sleep(np.random.default_rng(seed).uniform(0, longest_wait))
    process.kill()
    finish(process)

    outcome = finish(study.start("estimator.seconds=0.02", "resume=true"))
    assert outcome.code == 0, outcome.err
    records = Records.in_folder(study.folder)
    assert records.statuses() in (["FINISHED"], ["KILLED", "FINISHED"])
    study.assert_right(records, records.runs()[-1])
    assert len(study.fits()) <= study.FITS + study.FITS_PER_TASK
    assert not [*study.folder.glob(".fdc/*.jsonl"), *study.folder.glob("mlflow.db.new*")]


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_an_interrupted_run_is_killed_and_prints_how_to_go_on(study, records, number, code):
    process = study.start_held(10)
    process.send_signal(number)
    outcome = finish(process)
    assert (outcome.code, records.statuses()) == (code, ["KILLED"])
    assert "Traceback" not in outcome.err

    study.release()
    program, *arguments = shlex.split(outcome.err.rpartition("To go on: ")[2])
    assert program == "fdc"
    assert "5 of 12 tasks are done" in run([*FDC, *arguments], study.folder).err
    assert len(study.fits()) == study.FITS + 1
    study.assert_right(records, records.runs()[-1])


def change_a_cell(folder):
    text = (folder / "wine.csv").read_text()
    (folder / "wine.csv").write_text(text.replace("14.23", "14.24", 1))


def change_the_estimator(folder):
    with (folder / "watched.py").open("a") as source:
        source.write("\nSMOOTHING = 2\n")


def change_what_it_imports(folder):
    (folder / "constants.py").write_text("SMOOTHING = 22\n")


@pytest.mark.parametrize(
    ("change", "arguments"),
    [
        (change_a_cell, ["resume=true"]),
        (change_the_estimator, ["resume=true"]),
        (change_what_it_imports, ["resume=true"]),
        (None, ["resume=true", "seed=1"]),
        (None, []),
    ],
)
def test_other_work_reuses_nothing(study, change, arguments):
    (study.folder / "constants.py").write_text("SMOOTHING = 1\n")
    with (study.folder / "watched.py").open("a") as source:
        source.write("\nfrom constants import SMOOTHING\n")
    process = study.start_held(10)
    process.kill()
    finish(process)
    study.release()
    if change:
        change(study.folder)
    assert finish(study.start(*arguments)).code == 0
    assert len(study.fits()) == 11 + study.FITS


def test_resuming_leaves_a_living_run_alone(study, records, fdc):
    process = study.start_held(3)
    assert fdc("dataset=iris", "sweep=none", "resume=true").code == 0
    assert records.statuses() == ["RUNNING", "FINISHED"]
    study.release()
    assert finish(process).code == 0


def test_a_killed_multirun_goes_on_with_the_job_it_was_at(study, records):
    sweep = ["-m", "estimator.var_smoothing=1e-9,1e-8,1e-7"]
    process = study.start_held(study.FITS + 10, *sweep)
    process.kill()
    finish(process)
    study.release()
    assert finish(study.start(*sweep, "resume=true")).code == 0
    assert len(study.fits()) == 3 * study.FITS + 1
    assert records.statuses() == ["KILLED", "FINISHED", "KILLED"] + ["FINISHED"] * 3
    parent = records.runs()[3]
    assert len(records.children(parent)) == 3
    assert len(records.file(parent, "ranking.csv").read_text().splitlines()) == 1 + 3


WORKERS = ["n_jobs=2", "estimator.seconds=0.4"]
LAUNCHER = ["-m", "seed=0,1", "hydra/launcher=joblib", "hydra.launcher.n_jobs=3"]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
@pytest.mark.parametrize("arguments", [WORKERS, LAUNCHER], ids=["workers", "launcher"])
def test_no_worker_outlives_the_command(study, records, arguments, number):
    process = study.start_held(6, *arguments)
    assert set(study.fits()) - {process.pid}
    family = psutil.Process(process.pid).children(recursive=True)
    # A terminal sends Ctrl-C to the whole group.
    (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)

    def is_gone(member):
        try:
            return member.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(lambda: all(map(is_gone, family)), seconds=60)
    outcome = finish(process)
    if number != signal.SIGKILL:
        assert set(records.statuses()) == {"KILLED"}
        assert "Traceback" not in outcome.err

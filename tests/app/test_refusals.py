"""A mistake gets one line, a non-zero exit, and a FAILED run where one had begun."""

import os
import re
import shutil
import socket
import sys
from pathlib import Path

import pytest

from tests.harness import FDC, QUICK, free_port, run

VALIDATION = "dataset=iris estimator=svc sweep=validation"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("estimater=svc", "no key 'estimater'. Did you mean 'estimator'"),
        ("estimator=svm", "no estimator 'svm'. Did you mean 'svc'"),
        ("experiment=iris_nn", "Did you mean 'iris_knn'"),
        ("sweep.draw=3", "no key 'sweep.draw'. Did you mean 'sweep.draws'"),
        ("+colour=red", "no key 'colour'"),
        ("tracking.url=x", "Did you mean 'tracking.uri'"),
        ("sweep.param=C", "goes with sweep=validation"),
        ("dataset.path=a.csv", "goes with dataset=file"),
        ("dataset=file", "dataset.path is not set"),
        ("cv=3", "write cv.folds=3"),
        ("estimator=null", "no estimator 'null'"),
        ("sweep.sizes=range(1,5)", "Add -m"),
        ("+experiment.seed=1", "# @package _global_"),
        ("cv.folds=many", "cv.folds is 'many'; it should be a valid integer"),
        ("seed=-1", "seed is -1"),
        ("n_jobs=0", "n_jobs is 0"),
        ("estimator=svc estimator.gama=1", "SVC has no parameter 'gama'. Did you mean 'gamma'"),
        ("estimator._target_=sklearn.svm.SVCC", "Did you mean 'SVC'"),
        ("estimator._target_=nowhere.Model", "No module named 'nowhere'"),
        ("estimator._target_=sklearn.decomposition.PCA", "not a scikit-learn classifier"),
        ("estimator=lda,knn", "Add -m"),
        ("dataset=wine dataset.features=alcohl", "Did you mean 'alcohol'"),
        ("dataset=file dataset.path=absent.csv dataset.target=y", "absent.csv"),
        ("--multirn", "Did you mean '--multirun'"),
        ("digits", "not KEY=VALUE"),
        ("--config-dir nowhere", "nowhere"),
        ("seed=${nothing}", "nothing"),
        ("tracking.uri=mlruns", "neither a database nor a server"),
        ("-m tracking.experiment=a,b", "cannot be swept"),
        ("compare", "two or more runs"),
        ("compare a b", "has no run 'a'"),
    ],
)
def test_a_typo_leaves_no_run(fdc, records, command, message):
    assert message in fdc(*command.split()).error
    assert records.runs() == []


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("dataset=iris scoring=acuracy", "Did you mean 'accuracy'"),
        ("dataset=iris scoring=f1", "scoring=f1_macro"),
        ("dataset=iris sweep.sizes=[2,9]", "9 features, but iris has 4"),
        ("dataset=iris goal=95", "goal"),
        ("dataset=iris holdout.size=30", "Set holdout.shuffle=true"),
        ("dataset=diabetes estimator=lda", "looks continuous"),
        ("dataset=iris estimator=svc estimator.C=-1", "every fit failed"),
        ("dataset=iris estimator=kmeans dataset.target=null scoring=rand_score", "silhouette"),
        ("dataset=iris estimator=svc sweep=rfe", "estimator.kernel=linear"),
        (f"{VALIDATION} sweep.param=c sweep.grid=[1]", "Did you mean 'C'"),
        (f"{VALIDATION} sweep.param=C", "needs either"),
        (f"{VALIDATION} sweep.param=preprocess.weight sweep.grid=[true]", "preprocess=pca"),
    ],
)
def test_a_sweep_that_cannot_be_had_is_a_failed_run_with_its_cause(fdc, records, command, message):
    assert message in fdc(*command.split()).error
    (failed,) = records.runs()
    assert failed.info.status == "FAILED"
    assert message in failed.data.tags["fdc.error"]
    assert message in records.file(failed, "run.log").read_text()
    assert not list(Path(".fdc").iterdir())


def test_a_deleted_experiment_is_named_with_the_way_back(fdc, records):
    records.client.delete_experiment(records.client.create_experiment("fdc"))
    assert "mlflow experiments restore --experiment-id 1" in fdc(*QUICK).error


def test_a_file_that_is_no_store_is_left_alone(fdc, folder):
    (folder / "notes.db").write_text("my notes " * 200)
    assert "is not an MLflow database" in fdc(*QUICK, "tracking.uri=sqlite:///notes.db").error
    assert (folder / "notes.db").read_text() == "my notes " * 200


def test_a_server_that_is_down_is_reported_before_any_work(fdc):
    outcome = fdc(f"tracking.uri=http://me:hunter2@127.0.0.1:{free_port()}")
    assert re.fullmatch(
        r"error: the store http://me:\*\*\*@\S+ cannot be reached\..*\n", outcome.err
    )


@pytest.mark.stress
def test_a_server_that_never_answers_is_given_up_on(fdc):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        uri = f"http://127.0.0.1:{silent.getsockname()[1]}"
        assert "cannot be reached" in fdc(f"tracking.uri={uri}").error


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_fails_the_run_and_keeps_the_scores(fdc, records, folder):
    (folder / "out").mkdir()
    (folder / "out" / "curve.png").symlink_to("/dev/full")
    outcome = fdc(*QUICK, "hydra.run.dir=out")
    assert "curve.png: the disk is full" in outcome.err
    assert "resume=true" in outcome.err
    assert "Resuming: 6 of 6 tasks are done" in fdc(*QUICK, "resume=true").err
    assert records.statuses() == ["FAILED", "FINISHED"]


def test_a_read_only_folder_is_named(tmp_path):
    as_user = []
    if os.geteuid() == 0:  # root writes anywhere, unless it gives that up
        if not shutil.which("setpriv"):
            pytest.skip("needs setpriv, to heed permissions as root")
        as_user = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    tmp_path.chmod(0o555)
    assert "folder is read-only" in run([*as_user, *FDC], tmp_path).error


def test_a_missing_extra_is_named(fdc, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "pip install 'dask[distributed]'" in fdc(*QUICK, "dask.address=tcp://127.0.0.1:1").error

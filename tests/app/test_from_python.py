"""``fdc_tracking.run``."""

import os
import signal
import sys
from pathlib import Path

import mlflow
import pandas as pd
import pytest
from hydra import compose, initialize_config_module
from omegaconf import OmegaConf
from sklearn.datasets import load_iris
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC

import fdc_tracking
from fdc_tracking.errors import FdcError

X, Y = load_iris(return_X_y=True)
EXPECTED = cross_val_score(SVC(C=0.1), X, Y, cv=3).mean()
SHORT = {"dataset": "iris", "estimator": "lda", "sweep": "none"}


@pytest.fixture(autouse=True)
def _store(records):
    mlflow.set_tracking_uri(records.uri)
    yield
    mlflow.set_tracking_uri(None)


def composed():
    with initialize_config_module("fdc_tracking.conf", version_base="1.3"):
        overrides = ["dataset=iris", "estimator=svc", "estimator.C=0.1", "sweep=none", "cv.folds=3"]
        return compose("config", overrides, return_hydra_config=True)


def within_an_app():
    own = {**SHORT, "estimator": {"name": "svc", "C": "${penalty}"}, "cv": {"folds": 3}}
    return OmegaConf.create({"penalty": 0.1, "curve": own}).curve


@pytest.mark.parametrize(
    "config",
    [
        lambda: {**SHORT, "estimator": "svc", "estimator.C": 0.1, "cv.folds": 3},
        lambda: {
            **SHORT,
            "estimator": {"_target_": "sklearn.svm.SVC", "C": 0.1},
            "cv": {"folds": 3},
        },
        composed,
        within_an_app,
    ],
)
def test_what_is_left_out_has_its_default(config, records):
    def state():
        handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
        return handlers, Path.cwd(), dict(os.environ), list(sys.path), sys.stdout

    cfg, before = config(), state()
    result = fdc_tracking.run(cfg)
    assert state() == before
    assert result.summary.best_score == pytest.approx(EXPECTED)
    (logged,) = records.runs()
    assert (logged.info.run_id, logged.info.status) == (result.run_id, "FINISHED")
    pd.testing.assert_frame_equal(records.curve(logged).table(), result.curve.table())


def test_it_records_what_the_command_records(finished, records):
    pd.DataFrame(X, columns=list("abcd")).assign(**{"${y}": Y}).to_csv("t.csv", index=False)
    dataset = {"path": Path("t.csv"), "target": "${y}", "exclude": ("a",)}
    result = fdc_tracking.run({"dataset": dataset, "estimator": "svc", "seed": 3, "sweep.draws": 2})
    typed = finished(
        *("dataset=file", "dataset.path=t.csv", "dataset.target=${y}", "dataset.exclude=[a]"),
        *("estimator=svc", "seed=3", "sweep.draws=2"),
    )
    ours = records.client.get_run(result.run_id)
    assert (ours.data.params, ours.data.metrics) == (typed.data.params, typed.data.metrics)


def test_a_preset_gives_its_figure():
    assert fdc_tracking.run({"experiment": "digits_holdout"}).summary.best_score == 0.98


def test_the_active_run_is_used_once_and_left_open(records):
    with mlflow.start_run(run_name="mine") as active:
        with pytest.raises(FdcError, match="no scorer 'acuracy'"):
            fdc_tracking.run({**SHORT, "scoring": "acuracy"})
        assert fdc_tracking.run(SHORT).run_id == active.info.run_id
        assert records.statuses() == ["RUNNING"]
        with pytest.raises(FdcError, match="already holds a curve"):
            fdc_tracking.run(SHORT)
    (only,) = records.runs()
    assert (only.info.run_name, only.data.params["scoring"]) == ("mine", "null")


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"scorng": "f1"}, "Did you mean 'scoring'"),
        ({"estimator": "svm"}, "Did you mean 'svc'"),
        ({"sweep": {"param": "C"}}, "goes with sweep=validation"),
        ({"cv": 3}, "'folds': 3"),
        ({"estimator": SVC()}, "compute_curve"),
        ({"experiment": "iris_models"}, "several jobs"),
        ("dataset=iris", "takes a dict"),
    ],
)
def test_a_mistake_is_an_error_that_names_the_way_out(config, message, records):
    with pytest.raises(FdcError, match=message):
        fdc_tracking.run(config)
    assert records.runs() == []


def test_the_users_module_is_found_in_the_launch_folder(own_module):
    own_module("mine", "from sklearn.svm import SVC\nclass Mine(SVC): pass")
    estimator = {"_target_": "mine.Mine", "C": 0.1}
    result = fdc_tracking.run({**SHORT, "estimator": estimator, "cv.folds": 3})
    assert result.summary.best_score == pytest.approx(EXPECTED)


def test_a_config_that_was_only_composed_is_no_running_app(fdc, records):
    assert fdc("--cfg", "job", "--resolve").code == 0
    assert fdc_tracking.run(SHORT).run_id == records.runs()[0].info.run_id

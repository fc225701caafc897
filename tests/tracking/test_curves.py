import json
import shutil
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB

from fdc_tracking import Dropping, Validation, compute_curve, summarize
from fdc_tracking.errors import StoreError
from fdc_tracking.tracking import load_curve, log_curve
from fdc_tracking.tracking.keys import flatten
from tests.harness import ARTIFACTS
from tests.reference import assert_cells_equal_plain_fits

X, Y = load_iris(return_X_y=True)
SAMPLE = Path(__file__).parent / "format_1"


@pytest.fixture(autouse=True)
def _fluent_store(records, folder):
    mlflow.set_tracking_uri(records.uri)
    experiment = records.client.create_experiment("python", str(folder / "files"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLFLOW_EXPERIMENT_ID", experiment)
        yield
    mlflow.set_tracking_uri(None)


@pytest.fixture(scope="module")
def curve():
    return compute_curve(GaussianNB(), X, Y, sweep=Dropping(draws=3), cv=3)


def test_a_logged_curve_comes_back_whole(curve, records):
    run_id = log_curve(curve, run_name="mine")
    (run,) = records.runs()
    assert (run.info.run_id, run.info.status, mlflow.active_run()) == (run_id, "FINISHED", None)
    assert records.artifacts(run) == ARTIFACTS - {"config.yaml", "run.log"}
    for loaded in (load_curve(run_id), load_curve("mine")):
        pd.testing.assert_frame_equal(loaded.table(), curve.table())
        assert (loaded.model, loaded.rows, summarize(loaded)) == (
            curve.model,
            curve.rows,
            summarize(curve),
        )
        assert list(loaded.subset(2, 1)) == list(curve.subset(2, 1))


def test_the_active_run_is_used_once_and_left_open(curve):
    with mlflow.start_run() as active:
        assert log_curve(curve) == active.info.run_id
        assert mlflow.active_run() is not None
        with pytest.raises(StoreError, match="already holds a curve"):
            log_curve(curve)


def test_awkward_names_get_keys_of_their_own_and_infinity_is_no_metric(records):
    def bottomless(model, X, y):
        return -np.inf if model.get_params().get("var_smoothing") == 1 else 0.5

    scoring = {"a=b": bottomless, "a+b": "accuracy"}
    curve = compute_curve(
        GaussianNB(), X, Y, sweep=Validation("var_smoothing", [1, 2]), scoring=scoring
    )
    run = records.client.get_run(log_curve(curve))
    keys = [key for key in run.data.metrics if key.endswith("/valid_mean")]
    assert sorted(len(records.history(run, key)) for key in keys) == [1, 2]
    assert load_curve(run.info.run_id).lead.mean()[0] == -np.inf


def test_params_fit_the_limits_of_mlflow(records):
    params = dict(flatten({"w": {"a=b": 1, "a,b": 2, "[x]@": 3}, "long": "x" * 7000}))
    with mlflow.start_run() as run:
        mlflow.log_params(params)
    assert len(records.client.get_run(run.info.run_id).data.params) == 4


def test_markup_in_a_description_stays_text(records):
    named = compute_curve(GaussianNB(), X, Y, scoring={"<img src=x> [a](b)": "accuracy"})
    description = records.client.get_run(log_curve(named)).data.tags["mlflow.note.content"]
    assert "&#60;img src=x&#62; &#91;a&#93;(b)" in description


def test_format_version_1_still_opens(records):
    with mlflow.start_run() as run:
        mlflow.log_artifacts(SAMPLE)
    curve = load_curve(run.info.run_id)
    assert (curve.kind, curve.x, list(curve.scores)) == (
        "dropping",
        (1, 2, 4),
        ["accuracy", "f1_macro"],
    )
    assert_cells_equal_plain_fits(curve, GaussianNB(), X, Y, StratifiedKFold(3).split(X, Y))
    today = compute_curve(GaussianNB(), X, Y, sweep=Dropping([1], draws=1), cv=3)
    assert curve.rows == today.rows  # so that old and new runs can be paired


def test_a_newer_format_is_refused_by_name(folder):
    stored = shutil.copytree(SAMPLE, folder / "newer")
    description = json.loads((stored / "curve.json").read_text())
    (stored / "curve.json").write_text(json.dumps(description | {"format_version": 3}))
    with pytest.raises(StoreError, match="format version 3"):
        load_curve(stored)


def test_a_run_without_a_curve_says_so():
    with mlflow.start_run() as run:
        pass
    with pytest.raises(StoreError, match="holds no curve"):
        load_curve(run.info.run_id)

from dataclasses import replace
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.linear_model import Ridge
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB

from fdc_tracking import Dropping, Validation, compute_curve, summarize
from fdc_tracking.curve import Order, Rows
from fdc_tracking.errors import StoreError
from fdc_tracking.tracking import load_curve, log_curve
from fdc_tracking.tracking.runs import flatten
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
    assert records.artifacts(run) == ARTIFACTS - {"config.yaml", "run.log"} | {
        "planning.csv",
        "confusion.csv",
        "predictions.png",
    }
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
    assert load_curve(run.info.run_id).primary.mean()[0] == -np.inf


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
    of_version_1 = replace(
        today.rows,
        target_digest="",
        names_digest="",
        order=Order(),
        commonest_share=Rows.commonest_share,
    )
    assert curve.rows == of_version_1  # so that old and new runs can be paired


def test_a_run_without_a_curve_says_so():
    with mlflow.start_run() as run:
        pass
    with pytest.raises(StoreError, match="holds no curve"):
        load_curve(run.info.run_id)


def test_autologging_changes_nothing_and_makes_no_run(records):
    def curves():
        options = {"sweep": Dropping(draws=2), "cv": 2, "holdout": {"size": 30, "shuffle": True}}
        yield compute_curve(GaussianNB(), X, Y, **options)
        yield compute_curve(
            Ridge(), X[:, :3], X[:, 3], shortcuts=False, **options | {"cv": "shuffled"}
        )

    before = list(curves())
    mlflow.sklearn.autolog(silent=True)
    try:
        after = list(curves())
        assert records.runs() == []
    finally:
        mlflow.sklearn.autolog(disable=True)
    for plain, patched in zip(before, after, strict=True):
        pd.testing.assert_frame_equal(patched.table(), plain.table())
        assert summarize(patched) == summarize(plain)


def test_a_refitted_model_is_logged_with_its_curve():
    run_id = log_curve(compute_curve(GaussianNB(), X, Y, sweep=Dropping([4]), refit=True))
    model = mlflow.pyfunc.load_model(f"runs:/{run_id}/model")
    assert list(model.predict(X)) == list(GaussianNB().fit(X, Y).predict(X))
    assert summarize(load_curve(run_id)).refit_score == GaussianNB().fit(X, Y).score(X, Y)

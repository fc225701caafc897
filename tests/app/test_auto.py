"""The default model."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV
from sklearn.metrics import get_scorer
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fdc_tracking import Dataset, load_dataset
from fdc_tracking.app.config.estimators import pick_decoder
from tests.reference import three_classes

ALL_FEATURES = ["sweep.sizes=[1.0]"]


@pytest.mark.parametrize(
    ("data", "target", "score"),
    [
        ("digits", None, 0.910409),
        ("diabetes", None, 0.479928),
        ("zd_it_objects.csv", "object", 0.884367),
        ("gasoline.csv", "octane", 0.971098),
    ],
)
def test_the_default_scores(finished, real_data, data, target, score):
    given = [f"dataset={data}"]
    if target:
        given = ["dataset=file", f"dataset.path={real_data(data)}", f"dataset.target={target}"]
    run = finished(*given, *ALL_FEATURES)
    assert run.data.metrics["best_score"] == pytest.approx(score, abs=5e-7)


def test_the_curve_of_many_columns_does_not_collapse(finished, records, real_data):
    path = real_data("zd_it_objects_4bins.csv")
    given = ["dataset=file", f"dataset.path={path}", "dataset.target=object"]
    curve = records.curve(finished(*given, "dataset.units=(.*)__t", "sweep.draws=4"))
    assert curve.primary.mean()[-1] == pytest.approx(0.889557, abs=5e-7)
    steps = np.diff(curve.primary.by_draw(), axis=0)
    assert (steps.mean(axis=1) > -2 * steps.std(axis=1, ddof=1) / np.sqrt(4)).all()


def test_the_choice_is_printed_recorded_and_rerun(fdc, finished, records):
    rng = np.random.default_rng(0)
    y = np.tile(["a", "b"], 20)
    X = rng.normal(size=(40, 1001)) + (y == "a")[:, None] * rng.normal(size=1001) / 5
    np.savez("wide.npz", X=X, y=y)
    outcome = fdc("dataset=file", "dataset.path=wide.npz", "dataset.target=y", *ALL_FEATURES)
    assert "auto chose ridge_classifier_cv" in outcome.err
    (run,) = records.runs()
    model = make_pipeline(StandardScaler(), RidgeClassifierCV(np.logspace(-3, 6, 10)))
    assert run.data.metrics["best_score"] == pytest.approx(cross_val_score(model, X, y).mean())

    # With fewer columns, auto would choose otherwise.
    again = finished("--config-path", records.file(run, "config.yaml"), "dataset.features=[X_1*]")
    assert again.data.tags["fdc.model"] == run.data.tags["fdc.model"]
    assert "RidgeClassifierCV" in run.data.tags["fdc.model"]


def test_settings_reach_the_model_that_is_chosen(fdc, finished):
    run = finished("dataset=iris", "sweep=none", "estimator.shrinkage=0.9")
    model = make_pipeline(StandardScaler(), LinearDiscriminantAnalysis("lsqr", 0.9))
    expected = cross_val_score(model, *load_iris(return_X_y=True)).mean()
    assert run.data.metrics["best_score"] == pytest.approx(expected)
    assert "Did you mean 'shrinkage'" in fdc("dataset=iris", "estimator.shrink=0.9").error


@pytest.mark.parametrize(
    ("target", "decoder"),
    [
        (np.tile([3, 5, 8], 30), "shrunk_lda"),
        (np.tile([22.5, 67.5, 112.5], 30), "shrunk_lda"),
        (np.tile(["x", "y"], 45), "shrunk_lda"),
        (np.r_[np.tile([0, 1], 44), 2, 2], "shrunk_lda"),  # its rare class is then reported
        (np.arange(90) % 30, "ridge_cv"),  # three rows each are too few for five folds
        (np.arange(90) * 7 % 90, "ridge_cv"),
        (np.random.default_rng(0).random(90), "ridge_cv"),
        (np.random.default_rng(0).random(12), "ridge_cv"),
    ],
)
def test_what_is_no_classes_is_regressed(tmp_path, target, decoder):
    X = three_classes()[0][: len(target)]
    pd.DataFrame(X, columns=list("abcd")).assign(y=target).to_csv(tmp_path / "t.csv", index=False)
    for dataset in (load_dataset(tmp_path / "t.csv", target="y"), Dataset(X, target)):
        assert pick_decoder(dataset, n_folds=5).decoder == decoder


def test_several_targets_are_regressed():
    X, code = three_classes()
    assert pick_decoder(Dataset(X, np.column_stack([code, code])), 5).decoder == "ridge_cv"


def test_a_long_curve_says_why_it_has_no_shortcut(fdc):
    dummy = "estimator._target_=sklearn.dummy.DummyClassifier"
    outcome = fdc("dataset=wine", dummy, "sweep.sizes=[5,6,7,8]", "sweep.draws=60", "n_jobs=1")
    assert outcome.err.count("no shortcut serves DummyClassifier") == 1


@pytest.mark.parametrize(
    ("scoring", "model"),
    [
        ("accuracy", RidgeClassifierCV(np.logspace(-3, 6, 10))),
        ("neg_log_loss", LogisticRegression(max_iter=1000)),
    ],
)
def test_rows_with_weights_get_a_model_that_takes_them(finished, records, scoring, model):
    X, y = three_classes()
    w = np.random.default_rng(0).exponential(size=len(y))
    pd.DataFrame(X, columns=list("abcd")).assign(y=y, w=w).to_csv("t.csv", index=False)
    data = ["dataset=file", "dataset.path=t.csv", "dataset.target=y", "dataset.weights=w"]
    run, expected = finished(*data, f"scoring={scoring}", *ALL_FEATURES), []
    for train, valid in StratifiedKFold().split(X, y):
        scaled = StandardScaler().fit(X[train]).transform(X)
        model.fit(scaled[train], y[train], sample_weight=w[train])
        expected += [get_scorer(scoring)(model, scaled[valid], y[valid], sample_weight=w[valid])]
    assert run.data.metrics["best_score"] == pytest.approx(np.mean(expected))
    again = finished("--config-path", records.file(run, "config.yaml"))
    assert again.data.metrics["best_score"] == run.data.metrics["best_score"]

"""The default model."""

import re

import mlflow
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, make_regression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifierCV
from sklearn.metrics import get_scorer
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from fdc_tracking import (
    Dataset,
    Dropping,
    DroppingCurve,
    FdcError,
    Learning,
    NoSweep,
    Validation,
    compute_curve,
    load_dataset,
)
from fdc_tracking.app.config.record import estimator_name
from fdc_tracking.app.config.settings import read_settings
from fdc_tracking.app.config.study import build_parts, build_study
from fdc_tracking.app.config.values import resolved
from fdc_tracking.app.hydra.jobs import with_defaults
from fdc_tracking.choices import choices
from fdc_tracking.compute.engine import evaluate
from fdc_tracking.compute.workers import Workers
from fdc_tracking.default_model import pick_decoder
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
        assert pick_decoder(dataset, cv=5).decoder == decoder


def rows_of(n_rows, n_columns, **options):
    X = np.broadcast_to(0.0, (n_rows, n_columns))
    return Dataset(X, options.pop("y", np.arange(n_rows) / 7), **options)


def with_text(levels):
    return Dataset(
        pd.DataFrame({"id": (np.arange(20_000) % levels).astype(str)}), rows_of(20_000, 1).y
    )


@pytest.mark.parametrize(
    ("dataset", "options", "decoder"),
    [
        (rows_of(20_000, 400), {}, "ridge_gcv"),
        (rows_of(20_000, 401), {}, "ridge_cv"),
        (rows_of(19_999, 2), {}, "ridge_cv"),
        (rows_of(20_000, 2, circular="radians"), {}, "ridge_gcv"),
        (rows_of(20_000, 2, weights=np.ones(20_000)), {}, "ridge_cv"),
        (with_text(400), {}, "ridge_gcv"),
        (with_text(401), {}, "ridge_cv"),
        (rows_of(20_000, 2), {"sweep": Learning([20])}, "ridge_cv"),
        (rows_of(20_000, 2), {"settings": ["alphas"]}, "ridge_gcv"),
        (rows_of(20_000, 2), {"settings": ["alpha_per_target"]}, "ridge_cv"),
        (rows_of(60_000, 1000, y=np.arange(60_000) % 3), {}, "shrunk_lda"),
        (rows_of(60_000, 1001, y=np.arange(60_000) % 3), {}, "ridge_classifier_gcv"),
    ],
)
def test_many_rows_get_generalised_cross_validation(dataset, options, decoder):
    assert pick_decoder(dataset, 5, **options).decoder == decoder


@pytest.mark.stress
def test_the_model_of_many_rows_is_saved_and_predicts_as_plain_ridge(finished, records):
    X, y = make_regression(20_000, 3, noise=500, random_state=0)
    table = pd.DataFrame(X, columns=list("abc"))
    table.assign(y=y).to_csv("t.csv", index=False)
    run = finished("dataset=file", "dataset.path=t.csv", "dataset.target=y", "refit=true")
    assert run.data.tags["fdc.evaluator"] == "ridge_gcv"
    model = mlflow.pyfunc.load_model(str(records.file(run, "model")))
    plain = make_pipeline(StandardScaler(), Ridge(model.get_raw_model()[-1].alpha_)).fit(X, y)
    np.testing.assert_allclose(model.predict(table), plain.predict(X))


def test_several_targets_are_regressed():
    X, code = three_classes()
    assert pick_decoder(Dataset(X, np.column_stack([code, code])), 5).decoder == "ridge_cv"


@pytest.mark.stress
def test_a_short_wait_is_not_remarked_on_and_the_run_says_why_it_had_no_shortcut(fdc, records):
    dummy = "estimator._target_=sklearn.dummy.DummyClassifier"
    outcome = fdc("dataset=wine", dummy, "sweep.sizes=[5,6,7,8]", "sweep.draws=60", "n_jobs=1")
    assert not re.search("slow|shortcut|will take", outcome.err)
    tags = records.client.get_run(outcome.printed("Run")).data.tags
    assert tags["fdc.shortcut_declined"] == "no shortcut serves DummyClassifier"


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


def trials(*, messy):
    """Counts that every choice can take, with a text column and missing values if ``messy``."""
    rng, y = np.random.default_rng(0), np.tile([0, 1, 2], 20)
    X = pd.DataFrame(rng.poisson((3 + y[:, None]) * [1, 5, 30]), columns=list("abc"), dtype=float)
    if messy:
        X = X.mask(rng.random(X.shape) < 0.1)
        X["site"] = rng.choice(np.array(["north", "south", None]), len(y))
    return X, y


@pytest.mark.parametrize("messy", [False, True], ids=["clean", "text and missing values"])
@pytest.mark.parametrize("name", choices("estimator"))
def test_a_name_in_python_is_the_model_of_the_commands_config(tmp_path, name, messy):
    X, y = trials(messy=messy)
    X.assign(y=y).to_csv(tmp_path / "t.csv", index=False)
    keys = {"path": tmp_path / "t.csv", "target": "y", "features": list(X)}
    sweep = {"sizes": [1.0], "draws": 1}
    config = {"dataset": keys, "estimator": name, "sweep": sweep, "cv.folds": 2, "seed": 3}
    parts = build_parts(read_settings(resolved(with_defaults(config)[0])), tmp_path)
    expected = evaluate(build_study(parts), Workers(1))
    for data in ([load_dataset(**keys)], [X.to_numpy(), y]):
        curve = compute_curve(name, *data, sweep=Dropping(**sweep), cv=2, seed=3, n_jobs=1)
        pd.testing.assert_frame_equal(curve.table(), expected.table())
        assert curve.model.description == expected.model.description
        assert curve.model.label == estimator_name(parts.settings, name)


@pytest.mark.parametrize(
    ("name", "words", "sweep"),
    [
        ("auto", ["sweep.draws=2"], Dropping(draws=2)),
        (
            "svc",
            ["sweep=validation", "sweep.param=C", "sweep.grid=[0.1,9]"],
            Validation("C", [0.1, 9]),
        ),
    ],
)
@pytest.mark.stress
def test_a_name_in_python_gives_the_curve_that_the_command_records(
    finished, records, name, words, sweep
):
    X, y = trials(messy=True)
    X.assign(y=y).to_csv("t.csv", index=False)
    data = [
        "dataset=file",
        "dataset.path=t.csv",
        "dataset.target=y",
        "dataset.features=[a,b,c,site]",
    ]
    recorded = records.curve(finished(*data, f"estimator={name}", *words))
    for features in (X, X.set_axis(range(4), axis=1), X.to_numpy().tolist()):
        curve = compute_curve(name, features, y, sweep=sweep)
        pd.testing.assert_frame_equal(curve.table(), recorded.table())
        assert curve.model == recorded.model


def test_a_name_is_filled_and_scaled_and_an_object_is_not():
    X, y = trials(messy=True)
    X = X[list("abc")].to_numpy()
    expected = cross_val_score(make_pipeline(SimpleImputer(), StandardScaler(), SVC()), X, y)
    np.testing.assert_allclose(
        compute_curve("svc", X, y, sweep=NoSweep()).table()["valid"], expected
    )
    with pytest.raises(FdcError, match="NaN"):
        compute_curve(SVC(), X, y, sweep=NoSweep())


def test_a_missing_value_in_the_holdout_alone_is_filled():
    X, y = trials(messy=False)
    holdout = Dataset(X.mask(X == 4).to_numpy().tolist(), y)
    curve = compute_curve("lda", X.to_numpy(), y, sweep=NoSweep(), holdout=holdout)
    model = make_pipeline(SimpleImputer(), LinearDiscriminantAnalysis()).fit(X.to_numpy(), y)
    assert curve.final.holdout_score == pytest.approx(model.score(holdout.X, y))


def test_a_mistyped_name_or_parameter_gets_the_nearest():
    with pytest.raises(FdcError, match=r"no estimator 'svm'\. Did you mean 'svc'"):
        compute_curve("svm", *three_classes())
    with pytest.raises(FdcError, match=r"SVC has no parameter 'gama'\. Did you mean 'gamma'"):
        compute_curve("svc", *three_classes(), sweep=Validation("gama", [1]))


def test_the_visualizer_takes_a_name():
    X, y = load_iris(return_X_y=True)
    visualizer = DroppingCurve("auto", feature_sizes=[4]).fit(X, y)
    model = make_pipeline(StandardScaler(), LinearDiscriminantAnalysis("lsqr", "auto"))
    np.testing.assert_allclose(visualizer.valid_scores_[0], cross_val_score(model, X, y))
    assert (visualizer.name, visualizer.get_params()["estimator"]) == ("shrunk_lda", "auto")


@pytest.mark.parametrize("name", ["gaussian_nb", "random_forest"])
@pytest.mark.parametrize("sizes", [(1e-13, 1e-5), (1e-3, 1e5)])
def test_no_feature_is_hidden_by_its_size(name, sizes):
    y = np.tile([0, 1], 50)
    X = np.random.default_rng(0).normal(size=(100, 2)) + np.outer(y, [5, 0])
    assert compute_curve(name, Dataset(X * sizes, y), sweep=NoSweep()).primary.mean() > 0.95

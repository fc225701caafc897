import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris, load_wine, make_classification, make_regression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import accuracy_score, adjusted_rand_score, r2_score, roc_auc_score
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fdc_tracking import (
    Dataset,
    Dropping,
    Forward,
    Learning,
    NoSweep,
    Outage,
    RidgeGCV,
    Time,
    Validation,
    compute_curve,
    load_dataset,
)
from fdc_tracking.curve.storage import read_curve_files, write_curve_files
from fdc_tracking.errors import ConfigError

IRIS = load_iris(return_X_y=True)


def assert_gives_fold_scores(curve, measure, point=-1):
    by_fold = [measure(rows) for _, rows in curve.predictions().groupby("fold")]
    np.testing.assert_allclose(by_fold, curve.primary.valid[point, :, 0], atol=1e-9)


def accuracy(rows):
    return accuracy_score(rows["truth"], rows["prediction"], sample_weight=rows.get("weight"))


@pytest.mark.parametrize("sweep", [NoSweep(), Dropping(draws=2), Outage(draws=2)])
def test_classes_are_predicted_as_cross_val_predict_does(sweep):
    X, y = IRIS[0], np.array(["c", "b", "a"])[IRIS[1]]
    curve = compute_curve(GaussianNB(), X, y, sweep=sweep)
    table = curve.predictions()
    assert table["row"].tolist() == list(range(150))
    assert table["truth"].tolist() == y.tolist()
    assert table["prediction"].tolist() == cross_val_predict(GaussianNB(), X, y).tolist()
    expected = cross_val_predict(GaussianNB(), X, y, method="predict_proba")
    np.testing.assert_allclose(table.filter(like="probability_"), expected)
    assert_gives_fold_scores(curve, accuracy)


@pytest.mark.parametrize("sweep", [Dropping([1, 2], draws=2), Learning([30], draws=2)])
def test_a_sweep_that_stops_short_predicts_with_everything_as_its_final_model_does(sweep):
    curve = compute_curve(GaussianNB(), *IRIS, sweep=sweep)
    assert curve.out_of_fold.point is None
    np.testing.assert_array_equal(
        curve.predictions()["prediction"], cross_val_predict(GaussianNB(), *IRIS)
    )


@pytest.mark.parametrize(("positive", "sign"), [("yes", 1), ("no", -1)])
def test_two_classes_have_the_positive_ones_score(positive, sign):
    X, y = make_classification(200, 5, random_state=1)
    y, model = np.array(["no", "yes"])[y], LinearDiscriminantAnalysis()
    curve = compute_curve(model, X, y, sweep=NoSweep(), scoring="roc_auc", positive_label=positive)
    expected = sign * cross_val_predict(model, X, y, method="decision_function")
    np.testing.assert_allclose(curve.predictions()["score"], expected)
    assert_gives_fold_scores(curve, lambda r: roc_auc_score(r["truth"] == positive, r["score"]))


def test_several_outputs_are_named():
    X, y = make_regression(80, 4, n_targets=2, noise=30, random_state=0)
    curve = compute_curve(Ridge(), Dataset(X, y, target_names=("x", "y")), sweep=Dropping(draws=2))
    predicted, truth = ["prediction_x", "prediction_y"], ["truth_x", "truth_y"]
    np.testing.assert_allclose(curve.predictions()[predicted], cross_val_predict(Ridge(), X, y))
    assert_gives_fold_scores(curve, lambda rows: r2_score(rows[truth], rows[predicted]))


@pytest.mark.parametrize("model", [Ridge(30), LinearRegression(), RidgeGCV()])
@pytest.mark.parametrize("sweep", [Dropping([2], 2), Outage([2], 2)])
def test_a_shortcuts_own_predictions_are_those_of_cross_val_predict(model, sweep, tmp_path):
    X, y = make_regression(80, 5, noise=30, bias=100, random_state=0)
    X[:, 0], model = 0, make_pipeline(StandardScaler(), model)
    cv = KFold(2, shuffle=True, random_state=0)
    for _ in ("afresh", "resumed"):
        curve = compute_curve(model, X, y, sweep=sweep, cv=cv, checkpoint=tmp_path)
        expected = cross_val_predict(model, X, y, cv=cv)
        np.testing.assert_allclose(curve.predictions()["prediction"], expected, rtol=1e-10)


def test_an_angle_is_predicted_in_its_own_unit():
    rng = np.random.default_rng(0)
    degrees = rng.integers(0, 12, 120) * 30.0
    circle = np.column_stack([np.sin(np.radians(degrees)), np.cos(np.radians(degrees))])
    X = circle @ rng.normal(size=(2, 5)) + rng.normal(0, 0.5, (120, 5))
    curve = compute_curve(Ridge(), Dataset(X, degrees, circular="degrees"), sweep=NoSweep())
    expected = np.degrees(np.arctan2(*cross_val_predict(Ridge(), X, circle).T)) % 360
    np.testing.assert_allclose(curve.predictions()["prediction"], expected)
    np.testing.assert_allclose(curve.predictions()["truth"], degrees)
    assert_gives_fold_scores(
        curve, lambda rows: -abs((rows["truth"] - rows["prediction"] + 180) % 360 - 180).mean()
    )


def test_each_fold_predicts_from_the_set_that_it_chose():
    (X, y), model = load_wine(return_X_y=True), LinearDiscriminantAnalysis()
    curve = compute_curve(model, X, y, sweep=Forward(max_size=4), select=3)
    assert len({tuple(curve.subset(3, fold=fold)) for fold in range(5)}) > 1
    for fold, (train, test) in enumerate(StratifiedKFold().split(X, y)):
        own = X[:, curve.subset(3, fold=fold)]
        expected = clone(model).fit(own[train], y[train]).predict(own[test])
        np.testing.assert_array_equal(curve.predictions()["prediction"][test], expected)
    assert_gives_fold_scores(curve, accuracy, point=2)


def test_a_parameter_and_a_time_are_those_that_were_selected():
    sweep = Validation("n_neighbors", [1, 70, 5])
    curve = compute_curve(KNeighborsClassifier(), *IRIS, sweep=sweep, select=70)
    expected = cross_val_predict(KNeighborsClassifier(70), *IRIS)
    np.testing.assert_array_equal(curve.predictions()["prediction"], expected)
    binned = Dataset(*IRIS, units=["n1"] * 4, times=[0, 50, 100, 150])
    curve = compute_curve(GaussianNB(), binned, sweep=Time(width=100), select=0)
    expected = cross_val_predict(GaussianNB(), IRIS[0][:, :2].sum(axis=1, keepdims=True), IRIS[1])
    np.testing.assert_array_equal(curve.predictions()["prediction"], expected)


def test_rows_are_numbered_as_in_the_dataset_and_keep_their_weights():
    weights = np.arange(1.0, 151)
    holdout = {"size": 30, "shuffle": True}
    curve = compute_curve(
        GaussianNB(), Dataset(*IRIS, weights=weights), sweep=NoSweep(), holdout=holdout
    )
    table = curve.predictions()
    assert len(table) == 120
    np.testing.assert_array_equal(table["weight"], weights[table["row"]])
    assert_gives_fold_scores(curve, accuracy)


def test_clusters_give_their_scores_again():
    model, cv = KMeans(3, n_init=1, random_state=0), KFold(3, shuffle=True, random_state=0)
    curve = compute_curve(model, *IRIS, sweep=NoSweep(), cv=cv)
    assert_gives_fold_scores(curve, lambda r: adjusted_rand_score(r["truth"], r["prediction"]))


def test_a_pseudo_population_uses_its_first_draw(real_data):
    data = load_dataset(
        real_data("zd_sessions") / "session_100[12].csv",
        target="object",
        features=["*__t200"],
        combine="pseudo",
    )
    curve = compute_curve(LinearDiscriminantAnalysis(), data, sweep=Dropping([1.0], draws=2))
    assert_gives_fold_scores(curve, accuracy)


class Unsure(GaussianNB):
    def predict_proba(self, X):
        raise RuntimeError("no probabilities today")


def test_a_failure_to_predict_leaves_the_scores():
    curve = compute_curve(Unsure(), *IRIS, sweep=NoSweep(), refit=True)
    assert curve.primary.mean()[0] == pytest.approx(0.9533, abs=1e-4)
    assert curve.final.estimator is not None
    with pytest.raises(ConfigError, match="no probabilities today"):
        curve.predictions()


def test_predictions_are_stored_and_a_curve_opens_without_their_file(tmp_path):
    curve = compute_curve(GaussianNB(), IRIS[0], IRIS[1] == 1, sweep=NoSweep())
    write_curve_files(curve, tmp_path)
    stored = read_curve_files(tmp_path)
    pd.testing.assert_frame_equal(stored.predictions(), curve.predictions())
    pd.testing.assert_frame_equal(stored.out_of_fold.confusion(), curve.out_of_fold.confusion())
    (tmp_path / "predictions.parquet").write_text("cut short")
    np.testing.assert_array_equal(read_curve_files(tmp_path).primary.valid, curve.primary.valid)
    with pytest.raises(ConfigError, match="missing or damaged"):
        read_curve_files(tmp_path).predictions()

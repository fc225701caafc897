import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris, make_classification
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import make_scorer, recall_score, roc_curve
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from fdc_tracking import (
    Dataset,
    Dropping,
    Forward,
    NoSweep,
    Outage,
    Validation,
    compute_curve,
    load_dataset,
    summarize,
)
from fdc_tracking.curve.storage import read_curve_files, write_curve_files
from fdc_tracking.errors import ConfigError, DataError

X, CODES = make_classification(500, 4, flip_y=0.1, class_sep=0.7, random_state=3)
Y = np.array(["fault", "normal"])[CODES]
AT_FPR = {"scoring": "recall_at_fpr", "max_fpr": 0.1, "positive_label": "fault"}


def plain_recall_at_fpr(model, X, y):
    scores = model.predict_proba(X)[:, 0]
    fpr, tpr, _ = roc_curve(y, scores, pos_label="fault", drop_intermediate=False)
    return tpr[fpr <= 0.1].max()


@pytest.mark.parametrize("model", [GaussianNB(), KNeighborsClassifier(15)])
def test_it_is_the_highest_recall_on_each_folds_roc_curve(model):
    curve = compute_curve(model, X, Y, sweep=Dropping([4], draws=1), **AT_FPR)
    expected = cross_val_score(model, X, Y, scoring=plain_recall_at_fpr)
    np.testing.assert_allclose(curve.primary.valid[0, :, 0], expected)


@pytest.mark.parametrize(
    ("model", "sweep"),
    [
        (GaussianNB(), Dropping(draws=2)),
        (LinearDiscriminantAnalysis(), Outage(draws=2)),
        (LinearDiscriminantAnalysis(), Forward(max_size=2)),
        (RidgeClassifier(), Validation("alpha", [1, 1000])),
    ],
)
def test_shortcuts_give_it_as_refits_do_where_rows_tie(model, sweep):
    quick, slow = (
        compute_curve(model, X.round(), Y, sweep=sweep, cv=3, shortcuts=shortcuts, **AT_FPR)
        for shortcuts in (True, False)
    )
    assert quick.evaluation.declined is None
    np.testing.assert_allclose(quick.primary.valid, slow.primary.valid)
    np.testing.assert_allclose(quick.primary.train, slow.primary.train)


def test_what_it_cannot_measure_is_refused():
    with pytest.raises(DataError, match=r"too few negative rows to measure 1% .* needs 100"):
        compute_curve(GaussianNB(), X, Y, **AT_FPR | {"max_fpr": 0.01})
    with pytest.raises(ConfigError, match=r"such as 0\.02 for 2%"):
        compute_curve(GaussianNB(), X, Y, **AT_FPR | {"max_fpr": 2})
    with pytest.raises(ConfigError, match="two classes, and the target has 3"):
        compute_curve(GaussianNB(), *load_iris(return_X_y=True), scoring="recall_at_fpr")


def test_noise_does_not_beat_chance_although_a_constant_scores_nothing():
    rng, options = np.random.default_rng(0), AT_FPR | {"max_fpr": 0.3}
    curve = compute_curve(GaussianNB(), rng.normal(size=X.shape), Y, sweep=NoSweep(), **options)
    assert curve.primary.baseline == 0
    assert summarize(curve).beats_chance is False


@pytest.mark.parametrize("model", [GaussianNB(), LinearDiscriminantAnalysis()])
def test_the_final_model_has_the_threshold_of_the_out_of_fold_scores(model):
    old, new = Dataset(X[:350], Y[:350]), Dataset(X[350:], Y[350:])
    curve = compute_curve(model, old, sweep=NoSweep(), holdout=new, refit=True, **AT_FPR)
    has_decisions = hasattr(model, "decision_function")
    method = "decision_function" if has_decisions else "predict_proba"
    scores, on_new = (
        -values if has_decisions else values[:, 0]
        for values in (
            cross_val_predict(model, old.X, old.y, method=method),
            getattr(clone(model).fit(old.X, old.y), method)(new.X),
        )
    )
    threshold, is_fault = curve.out_of_fold.threshold, old.y == "fault"
    fpr, tpr, _ = roc_curve(is_fault, scores, drop_intermediate=False)
    assert np.mean(scores[~is_fault] >= threshold) <= 0.1
    assert np.mean(scores[is_fault] >= threshold) == tpr[fpr <= 0.1].max()
    alarms = on_new >= threshold
    np.testing.assert_array_equal(curve.final.estimator.predict(new.X) == "fault", alarms)
    assert curve.final.holdout_score == pytest.approx(alarms[new.y == "fault"].mean())
    assert curve.final.holdout_false_alarms == pytest.approx(alarms[new.y == "normal"].mean())


@pytest.mark.parametrize("scoring", ["recall", "precision", make_scorer(recall_score)])
def test_recall_and_precision_come_with_false_alarms_at_every_point(scoring, tmp_path):
    options = {"scoring": scoring, "positive_label": "fault"}
    curve = compute_curve(GaussianNB(), X, Y, sweep=Dropping([2, 4], draws=1), **options)
    specificity = make_scorer(recall_score, pos_label="normal")
    expected = [
        1 - cross_val_score(GaussianNB(), X[:, curve.subset(size)], Y, scoring=specificity).mean()
        for size in (2, 4)
    ]
    write_curve_files(curve, tmp_path)
    np.testing.assert_allclose(read_curve_files(tmp_path).points()["false_alarms"], expected)
    assert len(curve.scores) == 1


def test_two_sensors_of_the_tennessee_plant(real_data):
    data = load_dataset(
        real_data("tennessee/fault11.csv.gz"), target="state", features=["xmv10", "xmeas9"]
    )
    curve = compute_curve("gaussian_nb", data, sweep=NoSweep(), **AT_FPR | {"max_fpr": 0.02})
    assert curve.primary.mean()[0] == pytest.approx(0.835, abs=5e-4)

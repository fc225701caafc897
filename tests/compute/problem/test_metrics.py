"""What a scorer measures comes from the scorer, and its value from nothing else."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from fdc_tracking import Dropping, NoSweep, compare, compute_curve, summarize
from fdc_tracking.errors import ConfigError
from tests.reference import three_classes

X, CODE = three_classes()
DIABETES = load_diabetes(return_X_y=True)
MAE = "neg_mean_absolute_error"
seeded = settings(derandomize=True, max_examples=12, deadline=None, database=None)
SWEEP = Dropping([1, 3, 4], draws=2)


def test_auc_is_not_turned_round_by_the_scorer_before_it():
    features, y = load_breast_cancer(return_X_y=True)
    scoring = ["average_precision", "roc_auc"]
    curve = compute_curve(LDA(), features, y + 1, sweep=NoSweep(), scoring=scoring)
    assert curve.scores["roc_auc"].mean()[0] == pytest.approx(0.991252, abs=5e-7)


def scribbler(model, X, y):
    X[:], y[:] = 0, y[0]
    return 0.5


OF_TWO_CLASSES = [
    *("accuracy", "f1", "recall", "roc_auc", "average_precision", "neg_brier_score"),
    *("neg_log_loss", "balanced_accuracy", "matthews_corrcoef"),
]


@seeded
@given(
    names=st.lists(st.sampled_from(OF_TWO_CLASSES), min_size=2, max_size=4, unique=True),
    model=st.sampled_from([LDA(), GaussianNB()]),
    scribbles=st.booleans(),
)
def test_a_score_is_the_same_beside_any_other_scorers(names, model, scribbles):
    features, y = X[CODE > 0], CODE[CODE > 0]
    scoring = [scribbler] * scribbles + names
    curve = compute_curve(model, features, y, sweep=Dropping([4], 1), cv=3, scoring=scoring)
    for name in names:
        scorer = name
        if name == "neg_brier_score":  # by name, scikit-learn takes no classes but 0 and 1
            scorer = metrics.make_scorer(
                metrics.brier_score_loss,
                response_method="predict_proba",
                greater_is_better=False,
                pos_label=1,
            )
        alone = cross_val_score(model, features, y, cv=3, scoring=scorer)
        assert curve.scores[name].by_fold()[0] == pytest.approx(alone)


def test_a_dead_channel_scores_as_the_baseline_beside_a_scorer_that_has_none():
    def fitted_alone(model, X, y):
        return model.means_.size

    dead = np.column_stack([np.zeros(90), X[:, 1]])
    with pytest.warns(match="no score"):
        curve = compute_curve(
            LDA(), dead, CODE, sweep=Dropping([1], 6), scoring=["accuracy", fitted_alone]
        )
    draws = [draw for draw in range(6) if curve.subset(1, draw)[0] == 0]
    assert draws
    assert curve.primary.valid[0, :, draws] == pytest.approx(1 / 3)


@seeded
@given(
    labels=st.lists(st.integers(-500, 500), min_size=3, max_size=3, unique=True)
    | st.lists(st.text("abAB 1.é", min_size=1, max_size=3), min_size=3, max_size=3, unique=True),
    model=st.sampled_from([LDA(), GaussianNB(), KNeighborsClassifier(4)]),
)
def test_scores_stay_when_classes_are_renamed_in_their_order(labels, model):
    options = {"sweep": SWEEP, "scoring": ["accuracy", "f1_macro"], "cv": 3}
    renamed = compute_curve(model, X, np.array(sorted(labels))[CODE], **options)
    assert renamed.table().equals(compute_curve(model, X, CODE, **options).table())


@pytest.mark.parametrize("power", range(-15, 16))
def test_lda_scores_the_same_in_any_unit(power):
    curve = compute_curve(LDA(), X * 10.0**power, CODE, sweep=SWEEP)
    assert curve.primary.mean()[-1] == pytest.approx(0.755556, abs=5e-7)
    assert np.array_equal(
        curve.primary.valid, compute_curve(LDA(), X, CODE, sweep=SWEEP).primary.valid
    )


def test_classes_may_be_fractions():
    angles = np.array([22.5, 67.5, 112.5])[CODE]
    curve = compute_curve(LDA(), X, angles, sweep=NoSweep())
    assert curve.primary.mean()[0] == pytest.approx(0.755556, abs=5e-7)


@pytest.mark.parametrize(
    ("labels", "wanted", "positive"),
    [
        ([22.5, 112.5], None, 1),
        ([22.5, 112.5], 22.5, 0),
        (["1.1", "1.10"], "1.10", 1),
        (["1.1", "1.10"], "1.1", 0),
        (["01", "02"], None, 0),
        ([0, 1], "0.0", 0),
        (["FALSE", "TRUE"], "false", 0),
    ],
)
def test_the_positive_class_is_found_as_it_was_written(labels, wanted, positive):
    features, code = X[CODE < 2], CODE[CODE < 2]
    options = {"sweep": NoSweep(), "scoring": "recall", "positive_label": wanted}
    curve = compute_curve(LDA(), features, np.array(labels)[code], **options)
    expected = cross_val_score(LDA(), features, code == positive, scoring="recall")
    assert curve.primary.by_fold()[0] == pytest.approx(expected)


@pytest.mark.parametrize(("labels", "key"), [([22.5, 112.5], 112.5), (["FALSE", "TRUE"], 1)])
def test_class_weights_find_their_class_too(labels, key):
    code = (CODE == 1).astype(int)
    model = RidgeClassifier(class_weight={key: 5})
    curve = compute_curve(model, X, np.array(labels)[code], sweep=NoSweep())
    expected = cross_val_score(RidgeClassifier(class_weight={1: 5}), X, code)
    assert curve.primary.by_fold()[0] == pytest.approx(expected)


def test_a_number_that_could_be_either_class_is_refused():
    y = np.array(["1.1", "1.10"])[CODE % 2]
    with pytest.raises(ConfigError, match="Put it in quotes"):
        compute_curve(LDA(), X, y, scoring="f1", positive_label=1.1)


def test_a_likelihood_ratio_is_about_the_positive_class():
    y, options = CODE % 2, {"scoring": "neg_negative_likelihood_ratio", "cv": 2}
    curve = compute_curve(GaussianNB(), X, y, sweep=NoSweep(), positive_label=0, **options)
    expected = cross_val_score(GaussianNB(), X, 1 - y, **options)
    assert curve.primary.by_fold()[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    "scoring",
    [
        MAE,
        {"mae": MAE},
        {"accuracy": MAE},
        {"mae": metrics.get_scorer(MAE)},
        {"mae": metrics.make_scorer(metrics.mean_absolute_error, greater_is_better=False)},
    ],
)
def test_an_error_is_one_under_any_name(scoring):
    curve = compute_curve(Ridge(0.1), *DIABETES, scoring=scoring)
    assert summarize(curve, goal=50).needed == 6


def test_a_renamed_accuracy_keeps_its_shortcut_its_forecast_and_its_rivals():
    digits = load_digits(return_X_y=True)
    plain, renamed = (compute_curve(LDA(), *digits, scoring={n: "accuracy"}) for n in ("a", "b"))
    assert renamed.evaluation.evaluator == "lda"
    assert summarize(renamed).forecast_score > renamed.primary.mean().max()
    assert set(compare([plain, renamed]).differences["difference"]) == {0}


def test_a_name_says_nothing_of_a_function():
    def percent(model, X, y):
        return 100 * model.score(X, y)

    curve = compute_curve(LDA(), X, CODE, sweep=SWEEP, scoring={"accuracy": percent})
    assert summarize(curve, goal=70).needed is not None


def test_a_search_is_measured_by_its_own_scorer():
    search = GridSearchCV(Ridge(), {"alpha": [0.1]}, scoring=MAE, cv=2)
    curve = compute_curve(search, *DIABETES, sweep=NoSweep())
    assert curve.metric.is_error
    assert curve.primary.by_fold()[0] == pytest.approx(cross_val_score(search, *DIABETES))


def test_an_error_that_would_be_maximised_is_refused():
    with pytest.raises(ConfigError, match="greater_is_better=False"):
        compute_curve(Ridge(), *DIABETES, scoring=metrics.make_scorer(metrics.mean_squared_error))

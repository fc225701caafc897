import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits, load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge, RidgeClassifier
from sklearn.metrics import log_loss, make_scorer, mean_absolute_error, r2_score
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    cross_val_predict,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from fdc_tracking import (
    Dataset,
    Dropping,
    FdcError,
    NoSweep,
    compare,
    compute_curve,
    load_dataset,
    summarize,
)
from fdc_tracking.errors import ConfigError, DataError
from tests.reference import three_classes

X, Y = load_iris(return_X_y=True)
DIABETES = load_diabetes(return_X_y=True)


def cross_validated(*arguments, **options):
    return compute_curve(*arguments, sweep=NoSweep(), **options)


@pytest.mark.parametrize(
    ("estimator", "data", "name"),
    [
        (KNeighborsClassifier(), (X, Y), "accuracy"),
        (GridSearchCV(SVC(), {"C": [1]}, cv=2), (X, Y), "accuracy"),
        (Ridge(), DIABETES, "r2"),
        (PoissonRegressor(), DIABETES, "score"),
    ],
)
def test_the_default_is_the_estimators_own_score_under_its_real_name(estimator, data, name):
    curve = cross_validated(estimator, *data)
    assert curve.scorer == name
    assert curve.primary.by_fold()[0] == pytest.approx(cross_val_score(estimator, *data))


def test_a_made_scorer_keeps_name_and_sign_in_agreement():
    scorer = make_scorer(mean_absolute_error, greater_is_better=False)
    curve = cross_validated(Ridge(), *DIABETES, scoring=scorer)
    assert curve.scorer == "neg_mean_absolute_error"
    assert curve.primary.by_fold()[0] == pytest.approx(
        cross_val_score(Ridge(), *DIABETES, scoring=scorer)
    )


@pytest.mark.parametrize("scoring", ["f1", "recall", "average_precision", "roc_auc"])
def test_words_score_as_zero_and_one(scoring):
    words = np.where(Y[50:] == 2, "yes", "no")
    curve = cross_validated(SVC(), X[50:, :2], words, scoring=scoring)
    expected = cross_val_score(SVC(), X[50:, :2], Y[50:] - 1, scoring=scoring)
    assert curve.primary.by_fold()[0] == pytest.approx(expected)


def test_the_positive_label_can_be_set_and_is_kept():
    words = np.where(Y[50:] == 2, "yes", "no")
    curve = cross_validated(SVC(), X[50:, :2], words, scoring="f1", positive_label="no")
    assert curve.rows.positive_label == "no"
    expected = cross_val_score(SVC(), X[50:, :2], 2 - Y[50:], scoring="f1")
    assert curve.primary.by_fold()[0] == pytest.approx(expected)


def test_log_loss_knows_the_labels_that_a_test_fold_lacks():
    model = LogisticRegression(max_iter=1000)
    curve = cross_validated(model, X, Y, cv=KFold(5), scoring="neg_log_loss")
    probabilities = model.fit(X[30:], Y[30:]).predict_proba(X[:30])
    assert curve.primary.by_fold()[0, 0] == pytest.approx(
        -log_loss(Y[:30], probabilities, labels=[0, 1, 2])
    )


@pytest.mark.parametrize("scoring", ["roc_auc", "recall"])
def test_a_score_that_the_folds_cannot_define_is_refused(scoring):
    with pytest.raises(DataError, match="undefined on these folds: the test rows of fold 0 lack"):
        cross_validated(SVC(), X[50:], Y[50:] - 1, cv=KFold(4), scoring=scoring)


@pytest.mark.parametrize(
    ("estimator", "data", "scoring", "message"),
    [
        (SVC(), (X, Y), "acuracy", "Did you mean 'accuracy'"),
        (SVC(), (X, Y), "f1", "the target has 3. Use scoring=f1_macro"),
        (Ridge(), DIABETES, "accuracy", "cannot score a regressor"),
        (SVC(), (X, Y), ["accuracy", "accuracy"], "each once"),
        (SVC(), (X, Y), ["accuracy", "roc_auc_ovr"], "needs probabilities, which SVC"),
        (SVC, (X, Y), None, "Pass an instance"),
    ],
)
def test_a_scorer_that_does_not_fit_is_refused(estimator, data, scoring, message):
    with pytest.raises(ConfigError, match=message):
        cross_validated(estimator, *data, scoring=scoring)


@pytest.mark.parametrize(
    ("estimator", "data", "message"),
    [
        (SVC(), DIABETES, r"looks continuous.*regressor"),
        (SVC(), (X, X[:, 0]), r"looks continuous.*regressor"),
        (Ridge(), (X, np.array(["a", "b", "c"])[Y]), r"text such as 'a'.*classifier"),
        (SVC(), (X, None), "needs a target"),
        (SVC(), (X, Y[1:]), "150 rows"),
        (Ridge(), (X, np.r_[1, np.nan, Y[2:]]), "missing in row 1"),
    ],
)
def test_a_target_that_does_not_suit_the_estimator_is_refused(estimator, data, message):
    with pytest.raises(DataError, match=message):
        cross_validated(estimator, *data)


def test_many_classes_are_not_taken_for_a_measurement():
    assert cross_validated(KNeighborsClassifier(), X, np.arange(150) % 30).scorer == "accuracy"


FEATURES, CODE = three_classes()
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
    features, y = FEATURES[CODE > 0], CODE[CODE > 0]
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

    dead = np.column_stack([np.zeros(90), FEATURES[:, 1]])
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
    renamed = compute_curve(model, FEATURES, np.array(sorted(labels))[CODE], **options)
    assert renamed.table().equals(compute_curve(model, FEATURES, CODE, **options).table())


@pytest.fixture(scope="module")
def unscaled():
    return compute_curve(LDA(), FEATURES, CODE, sweep=SWEEP)


@pytest.mark.parametrize("power", range(-15, 16))
def test_lda_scores_the_same_in_any_unit(power, unscaled):
    curve = compute_curve(LDA(), FEATURES * 10.0**power, CODE, sweep=SWEEP)
    assert curve.primary.mean()[-1] == pytest.approx(0.755556, abs=5e-7)
    assert np.array_equal(curve.primary.valid, unscaled.primary.valid)


def test_classes_may_be_fractions():
    angles = np.array([22.5, 67.5, 112.5])[CODE]
    curve = compute_curve(LDA(), FEATURES, angles, sweep=NoSweep())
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
    features, code = FEATURES[CODE < 2], CODE[CODE < 2]
    options = {"sweep": NoSweep(), "scoring": "recall", "positive_label": wanted}
    curve = compute_curve(LDA(), features, np.array(labels)[code], **options)
    expected = cross_val_score(LDA(), features, code == positive, scoring="recall")
    assert curve.primary.by_fold()[0] == pytest.approx(expected)


@pytest.mark.parametrize(("labels", "key"), [([22.5, 112.5], 112.5), (["FALSE", "TRUE"], 1)])
def test_class_weights_find_their_class_too(labels, key):
    code = (CODE == 1).astype(int)
    model = RidgeClassifier(class_weight={key: 5})
    curve = compute_curve(model, FEATURES, np.array(labels)[code], sweep=NoSweep())
    expected = cross_val_score(RidgeClassifier(class_weight={1: 5}), FEATURES, code)
    assert curve.primary.by_fold()[0] == pytest.approx(expected)


def test_a_number_that_could_be_either_class_is_refused():
    y = np.array(["1.1", "1.10"])[CODE % 2]
    with pytest.raises(ConfigError, match="Put it in quotes"):
        compute_curve(LDA(), FEATURES, y, scoring="f1", positive_label=1.1)


def test_a_likelihood_ratio_is_about_the_positive_class():
    y, options = CODE % 2, {"scoring": "neg_negative_likelihood_ratio", "cv": 2}
    curve = compute_curve(GaussianNB(), FEATURES, y, sweep=NoSweep(), positive_label=0, **options)
    expected = cross_val_score(GaussianNB(), FEATURES, 1 - y, **options)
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

    curve = compute_curve(LDA(), FEATURES, CODE, sweep=SWEEP, scoring={"accuracy": percent})
    assert summarize(curve, goal=70).needed is not None


def test_a_search_is_measured_by_its_own_scorer():
    search = GridSearchCV(Ridge(), {"alpha": [0.1]}, scoring=MAE, cv=2)
    curve = compute_curve(search, *DIABETES, sweep=NoSweep())
    assert curve.metric.is_error
    assert curve.primary.by_fold()[0] == pytest.approx(cross_val_score(search, *DIABETES))


def test_an_error_that_would_be_maximised_is_refused():
    with pytest.raises(ConfigError, match="greater_is_better=False"):
        compute_curve(Ridge(), *DIABETES, scoring=metrics.make_scorer(metrics.mean_squared_error))


RNG = np.random.default_rng(0)
PREDICTORS = RNG.standard_normal((43, 3))
TARGETS = PREDICTORS[:, :2] * [1, 20] + RNG.standard_normal((43, 2))
POOLED = {"sweep": NoSweep(), "scoring": "pooled_r2", "n_jobs": 1}


@pytest.mark.parametrize("y", [TARGETS[:, 0], TARGETS])
@pytest.mark.parametrize("weights", [None, RNG.uniform(0, 3, 43)])
@pytest.mark.parametrize("cv", [KFold(4), LeaveOneOut()])
def test_the_mean_is_r2_of_all_validation_rows(y, weights, cv):
    predicted = cross_val_predict(Ridge(), PREDICTORS, y, cv=cv, params={"sample_weight": weights})
    curve = compute_curve(Ridge(), Dataset(PREDICTORS, y, weights=weights), cv=cv, **POOLED)
    assert curve.primary.mean()[0] == pytest.approx(r2_score(y, predicted, sample_weight=weights))


def test_training_and_held_out_rows_get_their_plain_r2():
    curve = compute_curve(Ridge(), PREDICTORS, TARGETS, holdout=10, refit=True, **POOLED)
    model = Ridge().fit(PREDICTORS[:33], TARGETS[:33])
    assert curve.final.holdout_score == pytest.approx(model.score(PREDICTORS[33:], TARGETS[33:]))
    assert curve.final.refit_score == pytest.approx(model.score(PREDICTORS[:33], TARGETS[:33]))


@pytest.mark.parametrize(
    ("model", "y", "cause"),
    [
        (RidgeClassifier(), TARGETS[:, 0] > 0, "scores a regression"),
        (Ridge(), np.ones(43), "not vary"),
    ],
)
def test_it_is_refused_where_it_means_nothing(model, y, cause):
    with pytest.raises(FdcError, match=cause):
        compute_curve(model, PREDICTORS, y, **POOLED)


def test_it_is_offered_where_groups_differ():
    groups = np.arange(43) // 9
    data = Dataset(PREDICTORS, TARGETS[:, 0] + 10 * groups, groups=groups)
    with pytest.raises(FdcError, match=r"groups differ .* scoring=pooled_r2"):
        compute_curve(Ridge(), data, sweep=NoSweep(), cv="auto")
    assert compute_curve(Ridge(), data, cv="auto", **POOLED).n_folds == 5


def test_a_fold_for_each_patient(real_data):
    data = load_dataset(real_data("parkinsons_updrs.data"), target="total_UPDRS", groups="subject#")
    summary = summarize(compute_curve(Ridge(), data, cv=LeaveOneGroupOut(), **POOLED))
    assert summary.best_score == pytest.approx(0.872990, abs=1e-6)
    assert summary.beats_chance

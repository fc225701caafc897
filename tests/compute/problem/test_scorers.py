import numpy as np
import pytest
from sklearn.datasets import load_diabetes, load_iris
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.metrics import log_loss, make_scorer, mean_absolute_error
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from fdc_tracking import NoSweep, compute_curve
from fdc_tracking.errors import ConfigError, DataError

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

"""Scores computed natively, against scikit-learn's scorers."""

import numpy as np
import pytest
from sklearn.metrics import f1_score, make_scorer, precision_score, recall_score

from fdc_tracking import Dropping, Outage, compute_curve
from tests.compute.shortcuts.cases import ESTIMATORS, population, splits_of
from tests.compute.shortcuts.plain import assert_equals_refits, assert_served

SWEEP = Dropping([1, 5], draws=2)
SQUARED = ["r2", "neg_mean_squared_error", "neg_root_mean_squared_error"]


def test_averages_over_classes_that_are_never_predicted_or_absent_from_a_test_fold():
    scoring = ["accuracy", "balanced_accuracy"] + [
        f"{measure}_{average}"
        for measure in ("precision", "recall", "f1")
        for average in ("macro", "micro", "weighted")
    ]
    X, y = population(np.random.default_rng(0), ESTIMATORS["lda"], n_classes=4)
    y[[0, 1, 2, 40, 41]] = 9
    splits = splits_of(X)[1:]
    curve = compute_curve(ESTIMATORS["lda"], X, y, sweep=SWEEP, cv=splits, scoring=scoring)
    assert_served(curve, "lda")
    assert_equals_refits(curve, ESTIMATORS["lda"], X, y, splits)


@pytest.mark.parametrize(("asked", "positive"), [(None, "yes"), ("no", "no")])
def test_two_class_scores_are_about_the_positive_label(asked, positive):
    X, y = population(np.random.default_rng(0), ESTIMATORS["lda"])
    y, splits = np.where(y == 0, "yes", "no"), splits_of(X)[1:]
    metrics = {"precision": precision_score, "recall": recall_score, "f1": f1_score}
    curve = compute_curve(
        ESTIMATORS["lda"], X, y, sweep=SWEEP, cv=splits, scoring=[*metrics], positive_label=asked
    )
    scorers = {name: make_scorer(metric, pos_label=positive) for name, metric in metrics.items()}
    assert_served(curve, "lda")
    assert_equals_refits(curve, ESTIMATORS["lda"], X, y, splits, scoring=scorers)


@pytest.mark.parametrize("outputs", [0, slice(None)], ids=["one output", "two outputs"])
@pytest.mark.parametrize("scoring", [SQUARED, [*SQUARED, "neg_mean_absolute_error"]])
def test_errors_with_and_without_a_pass_over_the_rows(scoring, outputs):
    X, y = population(np.random.default_rng(0), ESTIMATORS["ridge"])
    y, splits = (y * [1, 50] + 7)[:, outputs], splits_of(X)[1:]
    curve = compute_curve(ESTIMATORS["ridge"], X, y, sweep=SWEEP, cv=splits, scoring=scoring)
    assert_served(curve, "ridge")
    assert_equals_refits(curve, ESTIMATORS["ridge"], X, y, splits)


def test_the_error_of_a_perfect_fit_is_not_lost_in_cancellation():
    X, _ = population(np.random.default_rng(0), ESTIMATORS["linear"])
    curve = compute_curve(
        ESTIMATORS["linear"], X, X.sum(axis=1), sweep=Dropping([12]), scoring=SQUARED[2]
    )
    assert_served(curve, "linear")
    assert np.abs(curve.primary.valid).max() < 1e-12


@pytest.mark.parametrize("n_rows", [91, 2500], ids=["odd sides", "several blocks"])
@pytest.mark.parametrize("name", ["ridge", "linear", "ridge_cv", "poisson_bayes"])
def test_the_median_error(name, n_rows):
    estimator, scoring = ESTIMATORS[name], ["neg_median_absolute_error", "r2"]
    X, y = population(np.random.default_rng(0), estimator, n_rows)
    for sweep in (SWEEP, Outage([1, 5], draws=1)):
        curve = compute_curve(estimator, X, y, sweep=sweep, cv=splits_of(X)[:1], scoring=scoring)
        assert_served(curve, name)
        assert_equals_refits(curve, estimator, X, y, splits_of(X)[:1])

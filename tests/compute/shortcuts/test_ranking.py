"""Scores of ranks and probabilities, against scikit-learn's scorers."""

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.metrics import average_precision_score, make_scorer

from fdc_tracking import Dropping, Outage, compute_curve
from tests.compute.shortcuts import cases
from tests.compute.shortcuts.cases import ESTIMATORS, population, splits_of
from tests.compute.shortcuts.plain import assert_equals_refits, assert_served

RANKING = ["ridge_classifier", "ridge_classifier_cv", "ridge_classifier_gcv", "max_correlation"]
PROBABILISTIC = ["lda", "lda:shrunk", "shrunk_lda", "nearest_centroid", "gaussian_nb"]
PROBABILISTIC += ["multinomial_nb", "poisson_nb"]
LOSSES = ["neg_log_loss", "neg_brier_score"]
MULTICLASS = ["roc_auc_ovr", "roc_auc_ovr_weighted", "roc_auc_ovo", "roc_auc_ovo_weighted"]


def checked_curve(estimator, X, y, scoring, sizes, draws=1, splits=None):
    splits = splits or splits_of(X)[-1:]
    curve = compute_curve(estimator, X, y, sweep=Dropping(sizes, draws), cv=splits, scoring=scoring)
    assert_equals_refits(curve, estimator, X, y, splits)
    return curve


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("name", PROBABILISTIC + RANKING)
def test_every_metric_with_dead_channels_and_unequal_classes(name, n_classes):
    estimator = ESTIMATORS[name]
    X, y = population(np.random.default_rng(0), estimator, n_classes=n_classes)
    X[:, 3], y[:12] = 0, 0
    scoring = ["accuracy", "average_precision"]
    if n_classes == 2:
        scoring.append("roc_auc")
    if name in PROBABILISTIC:
        scoring += LOSSES + MULTICLASS
    if n_classes == 3:
        estimator = cases.behind_preprocessing(estimator)
    assert_served(checked_curve(estimator, X, y, scoring, [3, 12]), name.partition(":")[0])


@pytest.mark.parametrize("n_rows", [192, 201], ids=["whole batches", "rows left over"])
@pytest.mark.parametrize("name", PROBABILISTIC + RANKING)
def test_rows_with_the_same_counts_tie_as_they_do_in_a_refit(name, n_rows):
    rng = np.random.default_rng(0)
    X, y = population(rng, ESTIMATORS[name], n_rows=n_rows, n_classes=2)
    scoring, sizes = ["roc_auc", "average_precision"], [1, 2, 4, 6, 12]
    curve = checked_curve(ESTIMATORS[name], rng.poisson(X / 5), y, scoring, sizes)
    assert_served(curve, name.partition(":")[0], most_refitted=0.8)


def test_rows_that_an_outage_leaves_the_same_tie_as_they_do_in_a_refit():
    rng, estimator = np.random.default_rng(0), ESTIMATORS["lda"]
    X, y = population(rng, estimator, n_rows=93, n_classes=2)
    X, splits = rng.poisson(X / 5), splits_of(X)[-1:]
    curve = compute_curve(estimator, X, y, sweep=Outage([1, 12], 20), cv=splits, scoring="roc_auc")
    assert curve.evaluation.evaluator == "lda"
    assert_equals_refits(curve, estimator, X, y, splits)


def test_tied_rows_cost_no_refit_where_no_matrix_product_can_part_them():
    rng = np.random.default_rng(0)
    X, y = population(rng, ESTIMATORS["gaussian_nb"], n_rows=201)
    curve = checked_curve(ESTIMATORS["gaussian_nb"], rng.poisson(X / 5), y, ["roc_auc_ovr"], [1, 3])
    assert_served(curve, "gaussian_nb")


@pytest.mark.parametrize("name", ["gaussian_nb", "multinomial_nb", "nearest_centroid", "lda"])
def test_probabilities_that_round_to_0_and_1_tie_as_they_do_in_a_refit(name):
    X, y = load_digits(return_X_y=True)
    curve = checked_curve(ESTIMATORS[name], X, y, ["roc_auc_ovr", *LOSSES], [40, 64])
    assert_served(curve, name, most_refitted=0.5)


def test_scaled_pixels_that_are_constant_in_a_class_cost_no_refit():
    X, y = load_digits(return_X_y=True)
    estimator = cases.behind_preprocessing(ESTIMATORS["gaussian_nb"])
    assert_served(checked_curve(estimator, X, y, ["roc_auc_ovr"], [10, 20, 30, 40]), "gaussian_nb")


@pytest.mark.parametrize("name", ["shrunk_lda", "gaussian_nb"])
def test_average_precision_is_about_the_positive_label(name):
    X, y = population(np.random.default_rng(0), ESTIMATORS[name])
    y, splits = np.where(y == 0, "yes", "no"), splits_of(X)[-1:]
    options = {"sweep": Dropping([2, 5], 1), "cv": splits, "scoring": "average_precision"}
    curve = compute_curve(ESTIMATORS[name], X, y, positive_label="no", **options)
    methods = ("decision_function", "predict_proba")
    scorer = make_scorer(average_precision_score, response_method=methods, pos_label="no")
    assert_served(curve, name)
    assert_equals_refits(curve, ESTIMATORS[name], X, y, splits, scoring={"ap": scorer})


@pytest.mark.parametrize(
    ("name", "dtype", "named"), [("svc", float, "roc_auc for SVC"), ("lda", np.float32, "float32")]
)
def test_grades_that_no_shortcut_can_promise_are_refitted(name, dtype, named):
    X, y = population(np.random.default_rng(0), ESTIMATORS[name], n_classes=2)
    curve = checked_curve(ESTIMATORS[name], X.astype(dtype), y, ["roc_auc"], [2])
    assert named in curve.evaluation.declined

"""Every shortcut against plain refits."""

import tracemalloc
import zlib

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline

from fdc_tracking import Dropping, Outage, compute_curve
from fdc_tracking.errors import FdcError
from tests.compute.shortcuts import cases
from tests.compute.shortcuts.cases import AWKWARD, ESTIMATORS, population, splits_of
from tests.compute.shortcuts.plain import assert_equals_refits, assert_served

# Awkward data makes some plain fits fail, and then both ways must agree on that too.
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.FitFailedWarning")
DEFAULTS = ["shrunk_lda", "ridge_cv", "ridge_classifier_cv"]


def checked_curve(estimator, X, y, sizes, draws=2, n_folds=2, **options):
    splits = splits_of(X)[-n_folds:]
    sweep = Dropping(sizes, draws, **options)
    scoring = None if is_classifier(estimator) else ["r2", "neg_root_mean_squared_error"]
    curve = compute_curve(estimator, X, y, sweep=sweep, cv=splits, scoring=scoring, n_jobs=1)
    assert_equals_refits(curve, estimator, X, y, splits)
    return curve


@pytest.mark.parametrize("spoil", AWKWARD)
@pytest.mark.parametrize("name", ESTIMATORS)
def test_shortcut_scores_equal_plain_refits_on_awkward_data(name, spoil):
    rng = np.random.default_rng(zlib.crc32(f"{name} {spoil.__name__}".encode()))
    estimator = ESTIMATORS[name]
    X, y = spoil(rng, *population(rng, estimator, n_classes=rng.choice([2, 3, 5])))
    if rng.random() < 0.2:
        estimator = cases.behind_preprocessing(estimator)
    elif spoil is cases.missing:
        estimator = make_pipeline(SimpleImputer(), estimator)
    checked_curve(estimator, X, y, [1, 3, 0.7, 1.0])


@pytest.mark.parametrize("form", ["array", "float32", "whole numbers", "frame with missing values"])
@pytest.mark.parametrize("name", ESTIMATORS)
def test_ordinary_data_with_dead_channels_and_units_is_served(name, form):
    rng, estimator = np.random.default_rng(0), ESTIMATORS[name]
    X, y = population(rng, estimator, n_rows=60)
    X[:, [1, 6]] = 0
    if form == "frame with missing values":
        X = pd.DataFrame(np.where(rng.random(X.shape) < 0.05, np.nan, X)).add_prefix("unit")
        estimator = cases.behind_preprocessing(estimator)
    elif form != "array":
        X = X.astype(np.float32) if form == "float32" else (X * 10).astype(np.int32)
    curve = checked_curve(estimator, X, y, [2, 4], units=list("abcabcddeeea"))
    assert_served(curve, name.partition(":")[0], most_refitted=0.25 * (form == "float32"))


@pytest.mark.parametrize("preprocessed", [False, True], ids=["bare", "imputed and scaled"])
@pytest.mark.parametrize("n_columns", [50, 100])
@pytest.mark.parametrize("name", ["ridge", "ridge_classifier", "lda:shrunk", *DEFAULTS])
def test_more_columns_than_rows_are_served_with_a_penalty(name, n_columns, preprocessed):
    rng, estimator = np.random.default_rng(0), ESTIMATORS[name]
    X, y = population(rng, estimator, n_rows=45, n_columns=n_columns)
    X[:, ::9] = 0
    if preprocessed:
        X[rng.random(X.shape) < 0.05] = np.nan
        estimator = cases.behind_preprocessing(estimator)
    curve = checked_curve(estimator, X, y, [5, 29, 30, 31, 1.0], draws=1, n_folds=1)
    assert_served(curve, name.partition(":")[0])


@pytest.mark.parametrize("preprocessed", [False, True], ids=["bare", "scaled"])
@pytest.mark.parametrize("name", ["shrunk_lda", "ridge_classifier_cv"])
def test_classes_of_one_two_and_three_rows_are_served(name, preprocessed):
    X, y = population(np.random.default_rng(0), ESTIMATORS[name])
    y[:6] = 3, 4, 4, 5, 5, 5
    X[y == 0, 2] = 0.1  # constant in one class alone
    estimator = cases.behind_preprocessing(ESTIMATORS[name]) if preprocessed else ESTIMATORS[name]
    assert_served(checked_curve(estimator, X, y, [1, 2, 6, 12], n_folds=1), name)


@pytest.mark.parametrize("name", ["lda:shrunk", "shrunk_lda"])
def test_shrinkage_takes_no_memory_in_the_square_of_the_columns(name):
    X, y = population(np.random.default_rng(0), ESTIMATORS[name], n_rows=45, n_columns=4000)
    tracemalloc.start()
    curve = compute_curve(ESTIMATORS[name], X, y, sweep=Dropping([50, 2000, 4000], 1), n_jobs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_served(curve, name.partition(":")[0], most_refitted=0)
    assert peak < 8 * 4000**2 / 4
    with pytest.raises(FdcError, match=r"on 4,000 columns .* refit=true"):
        curve.predictions()


def test_alphas_whose_errors_are_within_rounding_are_left_to_a_refit():
    X, y = population(np.random.default_rng(0), ESTIMATORS["ridge_cv"])
    curve = checked_curve(RidgeCV([1, 1 + 1e-13]), X, y, [3, 6])
    assert (curve.evaluation.evaluator, curve.evaluation.refits) == ("ridge_cv", 8)


@pytest.mark.parametrize("spoil", [cases.lone_spikes, cases.small_counts, cases.wild_offsets])
@pytest.mark.parametrize(
    "name", ["linear", "lda", "ridge_classifier", "nearest_centroid", "poisson_nb"]
)
def test_outages_on_awkward_data(name, spoil):
    rng, estimator = np.random.default_rng(0), ESTIMATORS[name]
    X, y = spoil(rng, *population(rng, estimator, n_classes=2))
    splits = splits_of(X)[-1:]
    curve = compute_curve(estimator, X, y, sweep=Outage([1, 3, 12], 2), cv=splits)
    assert_equals_refits(curve, estimator, X, y, splits)
    assert curve.evaluation.evaluator == name or spoil is cases.wild_offsets


def test_an_outage_of_scaled_columns_that_lie_far_from_zero():
    estimator = cases.behind_preprocessing(ESTIMATORS["ridge"])
    X, y = population(np.random.default_rng(0), estimator)
    X, splits = X + 1e10, splits_of(X)[-1:]
    curve = compute_curve(estimator, X, y, sweep=Outage([1, 6], 2), cv=splits)
    assert_equals_refits(curve, estimator, X, y, splits)


@pytest.mark.parametrize("name", ["lda", "linear"])
def test_channels_that_fire_in_the_same_lone_trial_are_served(name):
    X, y = population(np.random.default_rng(0), ESTIMATORS[name], n_columns=8)
    X[:, :3] = 0
    X[0, :3] = 1, 2, 3  # collinear in training,
    X[60:, :3] = np.random.default_rng(1).integers(0, 4, (30, 3))  # and not in validation
    curve = checked_curve(ESTIMATORS[name], X, y, [4, 6, 7, 8], draws=5, n_folds=1)
    assert_served(curve, name)


@pytest.mark.parametrize("scaled", [False, True])
def test_folds_that_share_their_products_lose_no_digits_to_a_spike_or_an_offset(scaled):
    X, y = population(np.random.default_rng(0), ESTIMATORS["ridge"])
    X[-1, 0], X[:, 1], X[:60, 2] = 1e7, X[:, 1] + 1000, 0
    model = cases.behind_preprocessing(ESTIMATORS["ridge"]) if scaled else ESTIMATORS["ridge"]
    checked_curve(model, X, y, [3, 12], n_folds=3)


@pytest.mark.parametrize("noise", [0, 0.01, 30])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_many_rows_with_silent_and_copied_units_need_no_refit(noise, dtype):
    rng, estimator = np.random.default_rng(0), cases.behind_preprocessing(ESTIMATORS["ridge_gcv"])
    X = rng.poisson(0.2, (15_000, 8)).astype(dtype)
    X[:, 1], X[:, 2] = 0, X[:, 3] * (noise > 1)
    y = X.sum(axis=1) + noise * rng.standard_normal(len(X))
    curve = checked_curve(estimator[1:], X, y, [1, 4, 8], n_folds=1)
    assert_served(curve, "ridge_gcv", most_refitted=0)


@pytest.mark.parametrize(
    "name", ["ridge", "lda", "gaussian_nb", "multinomial_nb", "max_correlation", "knn", *DEFAULTS]
)
def test_rows_taken_in_several_blocks_score_the_same(name):
    X, y = population(np.random.default_rng(0), ESTIMATORS[name], n_rows=2500, n_columns=6)
    curve = checked_curve(ESTIMATORS[name], X, y, "all", draws=1, n_folds=1)
    assert_served(curve, name, most_refitted=1 / 6)


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("ridge", {"alpha": 300, "solver": "cholesky", "random_state": 3}),
        ("lda:shrunk", {"shrinkage": 1.0}),
        ("gaussian_nb", {"var_smoothing": 0.5}),
        ("multinomial_nb", {"alpha": 20.0, "fit_prior": False}),
        ("poisson_nb", {"fit_prior": False}),
        ("knn", {"n_neighbors": 2, "metric": "euclidean"}),
        ("svc", {"C": 30, "gamma": "auto", "random_state": 3}),
        ("svc", {"C": 0.3, "gamma": 0.01, "class_weight": "balanced"}),
    ],
)
def test_understood_parameters_are_honoured(name, params):
    estimator = clone(ESTIMATORS[name]).set_params(**params)
    X, y = population(np.random.default_rng(0), estimator, n_columns=6)
    y[:25] = y[0]
    assert_served(checked_curve(estimator, X, y, [2, 4]), name.partition(":")[0])


def test_near_ties_on_sparse_counts_are_refitted():
    X, y = population(np.random.default_rng(0), ESTIMATORS["lda"])
    X = np.random.default_rng(0).poisson(X / 50)
    curve = checked_curve(ESTIMATORS["nearest_centroid"], X, y, [1, 2, 12], draws=6)
    assert curve.evaluation.evaluator == "nearest_centroid"
    assert 0 < curve.evaluation.refits < curve.primary.valid.size


@pytest.mark.parametrize("scaled", [False, True])
@pytest.mark.parametrize("name", ["max_correlation", "poisson_nb"])
def test_ties_that_the_model_settles_by_rule_cost_no_refit(name, scaled):
    X, y = population(np.random.default_rng(0), ESTIMATORS[name], n_classes=6)
    X = np.random.default_rng(0).poisson(X / 10)
    estimator = cases.behind_preprocessing(ESTIMATORS[name]) if scaled else ESTIMATORS[name]
    assert_served(checked_curve(estimator, X, y, [1, 2, 3, 4], draws=3), name, most_refitted=0)


def test_tied_neighbours_are_left_to_scikit_learn_row_by_row():
    X, y = population(np.random.default_rng(0), ESTIMATORS["knn"], n_rows=300, n_columns=24)
    counts = np.random.default_rng(0).poisson(X / 5).astype(float)
    assert_served(checked_curve(ESTIMATORS["knn"], counts, y, [6, 15, 16, 24]), "knn")


def test_a_direction_that_lda_drops_is_not_used():
    rng = np.random.default_rng(0)
    y = np.arange(90) % 3
    X = rng.standard_normal((90, 2)) + np.array([[0, 0], [0, 3], [1e5, 0]])[y]
    curve = checked_curve(ESTIMATORS["lda"], X, y, [2], draws=1)
    assert (
        curve.primary.valid.max() < 0.95
    )  # the second column alone would part the first two classes


def test_a_tiny_column_that_is_a_sum_of_others_is_dropped_as_least_squares_drops_it():
    X, y = population(np.random.default_rng(0), ESTIMATORS["linear"], n_columns=4)
    X[:, 0] = (X[:, 1] + X[:, 2]) * 1e-8
    checked_curve(ESTIMATORS["linear"], X, y, [2, 3], draws=4)


def test_a_target_far_from_zero_in_float32():
    X, y = population(np.random.default_rng(0), ESTIMATORS["linear"], n_columns=4)
    X[60:] += 2  # a drift, which lets an error in the intercept reach the score
    checked_curve(ESTIMATORS["linear"], X.astype(np.float32), y + 700, "all")


def test_variance_that_is_only_rounding_is_not_trusted():
    y = np.arange(90) % 7
    X = np.column_stack([y, np.full(90, 0.1), np.random.default_rng(0).random(90)])
    checked_curve(ESTIMATORS["lda:shrunk"], X, y, [1, 2, 3], draws=4)

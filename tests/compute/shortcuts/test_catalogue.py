"""What goes to refit, and the reason that is recorded."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import SVC

from fdc_tracking import Dropping, Learning, Validation, compute_curve
from fdc_tracking.errors import FitError
from tests.compute.shortcuts.cases import population, splits_of
from tests.compute.shortcuts.plain import assert_equals_refits

X, Y = population(np.random.default_rng(0), SVC(), n_columns=4)
ALL_COLUMNS = Dropping([1.0], draws=1)


class OwnRidge(Ridge):
    pass


class OwnPipeline(Pipeline):
    pass


def reason_for(estimator, X=X, y=Y, sweep=ALL_COLUMNS, **options):
    evaluation = compute_curve(estimator, X, y, sweep=sweep, cv=2, **options).evaluation
    assert evaluation.evaluator == "refit"
    return evaluation.declined


@pytest.mark.parametrize(
    ("estimator", "named"),
    [
        (OwnRidge(), "OwnRidge"),
        (OwnPipeline([("ridge", Ridge())]), "OwnPipeline"),
        (LogisticRegression(warm_start=True), "LogisticRegression"),
        (Ridge(positive=True), "positive=True"),
        (Ridge(alpha=0), "alpha=0"),
        (GaussianNB(priors=np.array([0.5, 0.25, 0.25])), "priors="),
        (SVC(kernel="linear"), "kernel='linear'"),
        (KNeighborsClassifier(weights="distance"), "weights='distance'"),
        (LinearDiscriminantAnalysis(solver="lsqr"), "shrinkage"),
        (LinearDiscriminantAnalysis(solver="eigen", shrinkage="auto"), "solver='eigen'"),
        (make_pipeline(PCA(), Ridge()), "PCA"),
        (make_pipeline(SimpleImputer(add_indicator=True), Ridge()), "add_indicator=True"),
    ],
)
def test_an_estimator_that_is_not_understood_is_refitted(estimator, named):
    assert named in reason_for(estimator)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"shortcuts": False}, "shortcuts=false"),
        ({"X": sparse.csr_array(X)}, "sparse"),
        ({"X": pd.DataFrame(X).astype({0: np.float32})}, "float32 columns mixed"),
        ({"scoring": ["r2", "explained_variance"]}, "explained_variance"),
        ({"scoring": {"r2": lambda model, X, y: 0.5}}, "custom scorer r2"),
        ({"sweep": Learning([20], draws=1)}, "sweep=learning"),
        ({"sweep": Validation("fit_intercept", [True, False])}, "fit_intercept"),
        ({"X": X * 1e120}, "too large"),
    ],
)
def test_a_request_that_is_not_understood_is_refitted(options, named):
    assert named in reason_for(Ridge(), **options)


def test_least_squares_on_wildly_scaled_columns_is_refitted():
    assert "ill-conditioned" in reason_for(LinearRegression(), X * [1e-3, 1, 1, 1e4])


def test_a_few_columns_of_a_large_table_are_quicker_to_refit():
    rng = np.random.default_rng(0)
    assert "quicker" in reason_for(
        Ridge(), rng.random((600, 600)), rng.random(600), Dropping([2], 1)
    )


def test_only_the_ill_conditioned_fold_is_refitted():
    near = X.copy()
    near[:60, 0] = near[:60, 1] + 1e-6 * near[:60, 0]  # the training rows of the last fold
    estimator, splits = LinearDiscriminantAnalysis(), splits_of(X)
    curve = compute_curve(estimator, near, Y, sweep=ALL_COLUMNS, cv=splits)
    assert (curve.evaluation.evaluator, curve.evaluation.refits) == ("lda", 1)
    assert "ill-conditioned" in curve.evaluation.declined
    assert_equals_refits(curve, estimator, near, Y, splits)


@pytest.mark.parametrize(
    ("estimator", "value", "cause"),
    [(Ridge(), np.nan, "NaN"), (SVC(), np.inf, "infinity"), (MultinomialNB(), -1, "Negative")],
)
def test_data_that_the_estimator_refuses_fails_as_it_would_on_a_refit(estimator, value, cause):
    spoiled = X.copy()
    spoiled[::2, 0] = value
    with pytest.raises(FitError, match=cause):
        compute_curve(estimator, spoiled, Y, sweep=ALL_COLUMNS)

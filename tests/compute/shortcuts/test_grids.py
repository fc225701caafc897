"""Validation curves over ``alpha``, ``n_neighbors`` and ``C``."""

import numpy as np
import pytest
from sklearn.exceptions import FitFailedWarning

from fdc_tracking import Validation, compute_curve
from tests.compute.shortcuts import cases
from tests.compute.shortcuts.cases import ESTIMATORS, population, splits_of
from tests.compute.shortcuts.plain import assert_equals_refits, assert_served

GRIDS = {
    "ridge": ("alpha", [100, 0.1, 1e4]),
    "ridge_classifier": ("alpha", [100, 0.1, 1e4]),
    "svc": ("C", [100, 0.1, 3]),
    "knn": ("n_neighbors", [9, 1, 2]),
}


def checked_curve(estimator, X, y, param, grid):
    splits = splits_of(X)[1:]
    curve = compute_curve(estimator, X, y, sweep=Validation(param, grid), cv=splits)
    assert_equals_refits(curve, estimator, X, y, splits, param=param)
    return curve


@pytest.mark.parametrize(
    "spoil", [cases.lone_spikes, cases.wide, cases.small_counts, cases.missing]
)
@pytest.mark.parametrize("name", GRIDS)
def test_grid_scores_equal_plain_refits(name, spoil):
    rng, estimator, (param, grid) = np.random.default_rng(0), ESTIMATORS[name], GRIDS[name]
    X, y = spoil(rng, *population(rng, estimator))
    if spoil is cases.missing:
        estimator = cases.behind_preprocessing(estimator)
        param = f"{estimator.steps[-1][0]}__{param}"
    assert_served(checked_curve(estimator, X, y, param, grid), name)


def test_an_alpha_too_small_for_collinear_columns_is_refitted_alone():
    X, y = population(np.random.default_rng(0), ESTIMATORS["ridge"])
    X[:, 0] = X[:, 1]
    curve = checked_curve(ESTIMATORS["ridge"], X, y, "alpha", [1e-7, 1])
    assert (curve.evaluation.evaluator, curve.evaluation.refits) == ("ridge", curve.n_folds)


@pytest.mark.parametrize(("name", "bad"), [("ridge", -1), ("svc", -1), ("knn", 0), ("knn", 1000)])
def test_a_value_that_the_estimator_refuses_fails_alone(name, bad):
    X, y = population(np.random.default_rng(0), ESTIMATORS[name])
    with pytest.warns(FitFailedWarning, match=GRIDS[name][0]):
        curve = compute_curve(ESTIMATORS[name], X, y, sweep=Validation(GRIDS[name][0], [bad, 3]))
    assert curve.evaluation.evaluator == name
    assert curve.primary.complete().tolist() == [False, True]

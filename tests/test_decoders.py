"""Generalised cross-validation, against its formula and scikit-learn's plain ridge."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from fdc_tracking import RidgeClassifierGCV, RidgeGCV

ALPHAS = np.logspace(-1, 3, 41)
NO_REPEATS = {"check_sample_weight_equivalence_on_dense_data": "a weight is no count of rows"}


@pytest.mark.stress
@parametrize_with_checks(
    [RidgeGCV(), RidgeClassifierGCV()], expected_failed_checks=lambda _: NO_REPEATS
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def golub_heath_wahba(X, y, alpha, weights):
    hat = Ridge(alpha).fit(X, np.eye(len(X)), weights).predict(X)
    return np.sum(weights @ (y - hat @ y) ** 2) / np.trace(np.eye(len(X)) - hat) ** 2


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("shape", [(), (3,)])
def test_it_is_plain_ridge_at_the_alpha_of_the_least_criterion(shape, weighted):
    rng = np.random.default_rng(0)
    X = rng.gamma(2, size=(30, 8))
    X[:, 0], X[:, 1] = 5, X[:, 2]
    y = X @ rng.standard_normal((8, *shape)) + rng.normal(9, 3, (30, *shape))
    weights = rng.uniform(0.2, 2, 30) if weighted else np.ones(30)
    alpha = min(ALPHAS, key=lambda alpha: golub_heath_wahba(X, y, alpha, weights))
    model = RidgeGCV(ALPHAS).fit(X, y, weights if weighted else None)
    assert ALPHAS[0] < model.alpha_ == alpha < ALPHAS[-1]
    np.testing.assert_allclose(model.predict(X), Ridge(alpha).fit(X, y, weights).predict(X))


@pytest.mark.parametrize("classes", ["ab", "abc"])
def test_classes_are_decided_as_by_a_ridge_classifier(classes):
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((60, 4)), rng.choice(list(classes), 60)
    X[:, 0] += y == "b"
    model = RidgeClassifierGCV().fit(X, y)
    plain = RidgeClassifier(model.alpha_).fit(X, y)
    np.testing.assert_allclose(model.decision_function(X), plain.decision_function(X))
    np.testing.assert_array_equal(model.predict(X), plain.predict(X))


def test_a_penalty_of_zero_is_refused():
    with pytest.raises(ValueError, match="above 0"):
        RidgeGCV([0, 1]).fit([[0], [1], [3]], [0, 1, 2])

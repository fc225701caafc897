"""What goes with each row: weights, and other arguments of ``fit``."""

import numpy as np
import pytest
from sklearn.datasets import load_diabetes
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import KFold, StratifiedKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fdc_tracking import Dataset, Dropping, Learning, NoSweep, compute_curve
from fdc_tracking.errors import ConfigError, DataError
from tests.reference import three_classes

X, Y = load_diabetes(return_X_y=True)
WEIGHTS = np.random.default_rng(0).exponential(size=len(Y))


def weighted_r2(model, train, valid, features=X):
    model.fit(features[train], Y[train], sample_weight=WEIGHTS[train])
    return r2_score(Y[valid], model.predict(features[valid]), sample_weight=WEIGHTS[valid])


def test_weights_count_in_fitting_scoring_the_baseline_and_the_holdout():
    data = Dataset(X, Y, weights=WEIGHTS)
    curve = compute_curve(Ridge(), data, sweep=Dropping([3, 10], 1), holdout=42)
    splits, subset = list(KFold().split(X[:400])), X[:, curve.subset(3)]
    expected = [weighted_r2(Ridge(), *split, subset) for split in splits]
    assert curve.primary.by_fold()[0] == pytest.approx(expected)
    assert curve.primary.baseline == pytest.approx(
        np.mean([weighted_r2(DummyRegressor(), *split) for split in splits])
    )
    assert curve.final.holdout_score == pytest.approx(
        weighted_r2(Ridge(), np.arange(400), np.arange(400, 442))
    )


def test_weights_reach_the_last_step_of_a_pipeline():
    features, y = three_classes()
    weights, model = WEIGHTS[:90], make_pipeline(StandardScaler(), LogisticRegression())
    curve = compute_curve(model, Dataset(features, y, weights=weights), sweep=NoSweep())
    for fold, (train, valid) in enumerate(StratifiedKFold().split(features, y)):
        model.fit(features[train], y[train], logisticregression__sample_weight=weights[train])
        right = accuracy_score(
            y[valid], model.predict(features[valid]), sample_weight=weights[valid]
        )
        assert curve.primary.valid[0, fold, 0] == pytest.approx(right)


@pytest.mark.parametrize("sweep", [NoSweep(), Dropping([10]), Learning([1.0], draws=1)])
@pytest.mark.parametrize("container", [np.asarray, list])
def test_params_are_cut_to_the_training_rows_as_scikit_learn_cuts_them(sweep, container):
    params = {"sample_weight": container(WEIGHTS)}
    curve = compute_curve(Ridge(), X, Y, sweep=sweep, cv=2, params=params)
    expected = cross_validate(Ridge(), X, Y, cv=2, params=params)["test_score"]
    assert curve.primary.by_fold()[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("estimator", "options", "message"),
    [
        (LinearDiscriminantAnalysis(), {}, "cannot be fitted with weights.*estimator=logistic"),
        (LogisticRegression(), {"scoring": lambda model, X, y: 1}, "argument sample_weight"),
        (LogisticRegression(), {"params": {"sample_weight": WEIGHTS[:90]}}, "and so has params"),
    ],
)
def test_weights_that_would_be_ignored_are_refused(estimator, options, message):
    with pytest.raises(ConfigError, match=message):
        compute_curve(estimator, Dataset(*three_classes(), weights=WEIGHTS[:90]), **options)


@pytest.mark.parametrize("weights", [WEIGHTS[1:], -WEIGHTS, 0 * WEIGHTS, np.nan * WEIGHTS])
def test_impossible_weights_are_refused(weights):
    with pytest.raises(DataError, match="weights must hold"):
        compute_curve(Ridge(), Dataset(X, Y, weights=weights))

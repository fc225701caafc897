import numpy as np
import pytest
from sklearn.datasets import load_diabetes, load_wine
from sklearn.decomposition import PCA
from sklearn.feature_selection import RFECV
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from fdc_tracking import Elimination, compute_curve
from fdc_tracking.errors import ConfigError

X, Y = load_wine(return_X_y=True)
SCALED = make_pipeline(StandardScaler(), LogisticRegression())


@pytest.mark.parametrize(
    ("estimator", "getter"),
    [
        (SCALED, "named_steps.logisticregression.coef_"),
        (DecisionTreeClassifier(random_state=0), "auto"),
    ],
)
def test_scores_equal_those_of_rfecv(estimator, getter):
    curve = compute_curve(estimator, X[:, :6], Y, sweep=Elimination(step=2), cv=3)
    expected = RFECV(estimator, step=2, cv=3, importance_getter=getter).fit(X[:, :6], Y).cv_results_
    assert (curve.x_name, curve.x) == ("n_features", (1, 2, 4, 6))
    for fold in range(3):
        assert curve.primary.by_fold()[:, fold] == pytest.approx(
            expected[f"split{fold}_test_score"]
        )


def test_units_of_measurement_do_not_do_the_choosing():
    X, y = load_diabetes(return_X_y=True)
    plain, rescaled = (
        compute_curve(LinearRegression(), X * scales, y, sweep=Elimination(), cv=2)
        for scales in (1, np.logspace(-2, 2, 10))
    )
    assert np.array_equal(plain.subsets.rankings, rescaled.subsets.rankings)


def test_whole_units_are_eliminated_and_the_telling_one_is_kept():
    X = np.random.default_rng(0).standard_normal((80, 6))
    sweep = Elimination(units=list("abcabc"))
    curve = compute_curve(LinearRegression(), X, X[:, 1] + X[:, 4], sweep=sweep)
    assert curve.x == (1, 2, 3)
    assert [list(curve.subset(1, fold=fold)) for fold in range(5)] == [[1, 4]] * 5
    assert curve.subsets.consensus(1).iloc[0].tolist() == ["b", True, 5, 1]


@pytest.mark.parametrize(
    ("estimator", "message"),
    [(make_pipeline(PCA(), SCALED), "behind PCA, which mixes"), (SVC(), "SVC has neither")],
)
def test_a_model_that_cannot_rank_columns_is_refused(estimator, message):
    with pytest.raises(ConfigError, match=message):
        compute_curve(estimator, X, Y, sweep=Elimination())

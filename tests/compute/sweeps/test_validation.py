import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import load_diabetes, load_iris, load_wine
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV, SGDClassifier
from sklearn.model_selection import KFold, cross_validate, validation_curve
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from fdc_tracking import NoSweep, Validation, compute_curve, load_dataset
from fdc_tracking.errors import ConfigError, FitError

X, Y = load_iris(return_X_y=True)


@pytest.mark.parametrize(
    ("estimator", "load", "param", "grid"),
    [
        (SVC(), load_iris, "gamma", ["scale", 0.1]),
        (DecisionTreeClassifier(random_state=0), load_iris, "max_depth", [1, 2, None]),
        (make_pipeline(StandardScaler(), SVC()), load_wine, "svc__C", [10, 0.1]),
        (Ridge(), load_diabetes, "alpha", list(np.logspace(-3, 1, 5))),
        (KNeighborsClassifier(), load_wine, "n_neighbors", [1, 4, 9]),
    ],
)
def test_scores_equal_those_of_validation_curve(estimator, load, param, grid):
    X, y = load(return_X_y=True)
    curve = compute_curve(estimator, X, y, sweep=Validation(param, grid))
    train, valid = validation_curve(estimator, X, y, param_name=param, param_range=grid)
    assert list(curve.x) == grid
    assert curve.primary.by_fold("train") == pytest.approx(train, abs=1e-9)
    assert curve.primary.by_fold("valid") == pytest.approx(valid, abs=1e-9)


@pytest.mark.parametrize(
    ("estimator", "data", "cv"),
    [
        (RidgeCV(cv=4), load_diabetes(return_X_y=True), 3),
        (SVC(kernel="precomputed"), (X @ X.T, Y), 5),
    ],
)
def test_no_sweep_equals_cross_validate(estimator, data, cv):
    curve = compute_curve(estimator, *data, sweep=NoSweep(), cv=cv)
    assert curve.primary.by_fold()[0] == pytest.approx(
        cross_validate(estimator, *data, cv=cv)["test_score"]
    )


def test_a_failed_point_is_nan_with_its_cause_and_cannot_win():
    with pytest.warns(FitFailedWarning, match="5 fits have no score at C=-1"):
        curve = compute_curve(SVC(), X, Y, sweep=Validation("C", [-1, 1]))
    assert np.isnan(curve.primary.mean()[0])
    assert curve.x[curve.primary.best_point()] == 1
    assert "'C' parameter of SVC" in curve.failures[0].cause


def test_a_sweep_in_which_every_fit_fails_is_an_error():
    with pytest.raises(FitError, match=r"every fit failed.*'C' parameter"):
        compute_curve(SVC(), X, Y, sweep=Validation("C", [-1, -2]))


class Picky(ClassifierMixin, BaseEstimator):
    """When picky, it is perfect but needs the first row to train on."""

    def __init__(self, picky=False):
        self.picky = picky

    def fit(self, X, y):
        if self.picky and X[0, 0] != 0:
            raise ValueError("the first row is missing")
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return X[:, 0] % 2 if self.picky else np.zeros(len(X))


def test_a_point_does_not_win_on_its_easy_folds():
    rows = np.arange(20)
    with pytest.warns(FitFailedWarning):
        curve = compute_curve(
            Picky(), rows[:, None], rows % 2, sweep=Validation("picky", [True, False])
        )
    assert list(curve.points()["valid_mean"]) == [1, 0.5]
    assert list(curve.points()["cells"]) == [4, 5]
    assert curve.primary.best_point() == 1


@pytest.mark.parametrize("cv", [KFold(3, shuffle=True), KFold(3, shuffle=True).split(X)])
def test_folds_are_made_once(cv):
    curve = compute_curve(SVC(), X, Y, sweep=Validation("C", [1, 1]), cv=cv)
    assert np.array_equal(*curve.primary.train)


def test_every_fit_starts_from_a_clone():
    model = SGDClassifier(warm_start=True, max_iter=3, tol=None, random_state=0)
    up, down = (
        compute_curve(model, X, Y, sweep=Validation("alpha", grid)).primary.valid
        for grid in ([0.001, 0.1, 1], [1, 0.1, 0.001])
    )
    assert np.array_equal(up, down[::-1])


def test_a_step_that_works_in_place_does_not_change_later_fits():
    def curve(copy):
        model = make_pipeline(StandardScaler(copy=copy), SVC())
        return compute_curve(model, X, Y, sweep=Validation("svc__C", [1, 2]), shortcuts=False)

    assert np.array_equal(curve(copy=False).primary.valid, curve(copy=True).primary.valid)


def test_an_unknown_parameter_gets_the_nearest_name():
    with pytest.raises(ConfigError, match="Did you mean 'svc__C'"):
        compute_curve(make_pipeline(StandardScaler(), SVC()), X, Y, sweep=Validation("C", [1]))


def test_fits_that_do_not_converge_are_reported_once():
    with pytest.warns(ConvergenceWarning) as heard:
        compute_curve(LogisticRegression(), X, Y, sweep=Validation("max_iter", [1, 2]))
    assert len(heard) == 1


@pytest.mark.parametrize(
    ("estimator", "param", "logspace", "expected"),
    [
        (KernelRidge(), "alpha", (-3, 1, 5), (0.001, 0.01, 0.1, 1.0, 10.0)),
        (KernelRidge(), "alpha", (0, 1, 3), (1.0, 10**0.5, 10.0)),
        (KNeighborsRegressor(), "n_neighbors", (0, 1, 5), (1, 2, 3, 6, 10)),
        (DecisionTreeRegressor(), "max_depth", (0, 1, 3), (1, 3, 10)),
        (DecisionTreeRegressor(), "min_samples_split", (-2, 0, 3), (0.01, 0.1, 1.0)),
    ],
)
def test_a_logspace_is_rounded_only_where_the_parameter_takes_no_fractions(
    estimator, param, logspace, expected
):
    sweep = Validation(param, logspace=logspace)
    curve = compute_curve(estimator, load_dataset("diabetes"), sweep=sweep, cv=2)
    assert curve.x == pytest.approx(expected)
    assert list(map(type, curve.x)) == list(map(type, expected))

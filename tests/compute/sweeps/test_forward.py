from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.cluster import KMeans
from sklearn.datasets import load_diabetes, load_wine
from sklearn.exceptions import FitFailedWarning
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneGroupOut,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from fdc_tracking import Dataset, Forward, compute_curve, summarize
from fdc_tracking.compute.engine import prepare
from fdc_tracking.curve.storage import read_curve_files, write_curve_files
from fdc_tracking.errors import ConfigError, DataError

WINE, DIABETES = load_wine(return_X_y=True), load_diabetes(return_X_y=True)


def signals(weights, n_rows=200):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.standard_normal((n_rows, len(weights))), columns=list(weights))
    return X, X.to_numpy() @ list(weights.values()) + 0.1 * rng.standard_normal(n_rows)


@pytest.mark.parametrize(
    ("estimator", "data", "scoring"),
    [
        (DecisionTreeClassifier(max_depth=2, random_state=0), WINE, None),
        (GaussianNB(), WINE, None),
        (GaussianNB(), WINE, "neg_log_loss"),
        (Ridge(0.1), DIABETES, "neg_mean_absolute_error"),
    ],
)
def test_the_sets_are_scikit_learns_and_are_scored_on_rows_that_had_no_say(
    estimator, data, scoring
):
    X, y, cv = data[0][:, :5], data[1], KFold(2, shuffle=True, random_state=0)
    splits = list(cv.split(X))
    curve = compute_curve(estimator, X, y, sweep=Forward(3), cv=splits, scoring=scoring)
    assert (curve.x_name, curve.x) == ("n_features", (1, 2, 3))
    selector = SequentialFeatureSelector(estimator, n_features_to_select=3, scoring=scoring)
    for fold, (train, valid) in enumerate(splits):
        kept = selector.fit(X[train], y[train]).get_support(indices=True)
        assert list(curve.subset(3, fold=fold)) == list(kept)
        if scoring is None:
            model = estimator.fit(X[train][:, kept], y[train])
            assert curve.primary.valid[2, fold, 0] == model.score(X[valid][:, kept], y[valid])
    assert sorted(curve.subsets.selected(3)) == list(selector.fit(X, y).get_support(indices=True))


@pytest.mark.parametrize("cv", [3, "auto", "shuffled", GroupKFold(3), LeaveOneGroupOut()])
def test_inner_folds_keep_groups_whole_and_stay_within_the_training_rows(cv):
    (X, y), groups = signals({"a": 1, "b": 1}, 60), np.arange(60) % 5
    plan = prepare(Ridge(), Dataset(X, y, groups=groups), Forward(), cv=cv).plan
    for outer, inner in zip(plan.problem.folds, plan.inner, strict=False):
        assert len(inner) == len(set(groups[outer.train]))
        for train, valid in inner:
            assert sorted([*train, *valid]) == list(outer.train)
            assert not set(groups[train]) & set(groups[valid])


@pytest.mark.parametrize(
    "cv", ["time", TimeSeriesSplit(3), list(TimeSeriesSplit(3).split(range(200)))]
)
def test_inner_folds_keep_time_order(cv):
    plan = prepare(Ridge(), Dataset(*signals({"a": 1, "b": 1})), Forward(), cv=cv).plan
    for inner in plan.inner:
        assert [train.max() < valid.min() for train, valid in inner] == [True] * 5


def test_a_fold_that_trains_on_one_group_is_refused():
    X, y = signals({"a": 1, "b": 1})
    with pytest.raises(DataError, match="trains on 1 of the groups"):
        compute_curve(Ridge(), X, y, sweep=Forward(), cv=2, groups=np.arange(200) % 2)


@pytest.mark.parametrize("shortcuts", [True, False])
def test_fixed_features_are_in_every_set(shortcuts):
    X, y = signals({"weak": 0.2, "idle": 0, "strong": 2, "fair": 1})
    sweep = Forward(3, fixed=["IDLE", "weak"])
    curve = compute_curve(Ridge(), X, y, sweep=sweep, cv=2, shortcuts=shortcuts)
    assert curve.x == (2, 3)
    assert curve.names(3, fold=1) == ["weak", "idle", "strong"]


@pytest.mark.parametrize("shortcuts", [True, False])
@pytest.mark.parametrize(
    ("costs", "order"),
    [
        ({"strong": 3}, ["strong", "fair", "idle"]),  # four times the gain, at thrice the price
        ({"strong": 8}, ["fair", "strong", "idle"]),
        ({"fair": 0, "idle": 1e6}, ["fair", "strong", "idle"]),
    ],
)
def test_with_costs_the_largest_gain_per_cost_wins(costs, order, shortcuts):
    X, y = signals({"idle": 0, "strong": 2, "fair": 1}, 2000)
    curve = compute_curve(Ridge(), X, y, sweep=Forward(costs=costs), cv=2, shortcuts=shortcuts)
    assert list(X.columns[curve.subsets.overall]) == order
    assert (
        list(X.columns[curve.subsets.selected(3)]) == order[:2]
    )  # the idle one is not worth buying
    assert curve.subsets.cost(2) == sum(costs.get(name, 1) for name in order[:2])


@pytest.mark.parametrize("shortcuts", [True, False])
def test_with_costs_what_a_later_feature_makes_useless_is_dropped(shortcuts, tmp_path):
    rng = np.random.default_rng(0)
    y = rng.normal(size=300)
    noise = {"dear": 0.05, "a": 1, "b": 1.2, "own": 3}
    X = pd.DataFrame({name: y + rng.normal(0, sd, 300) for name, sd in noise.items()})
    sweep = Forward(fixed=["own"], costs={"dear": 900})
    curve = compute_curve(Ridge(), X, y, sweep=sweep, cv=3, refit=True, shortcuts=shortcuts)
    assert curve.evaluation.declined == (None if shortcuts else "shortcuts=false")
    for point, kept in enumerate([["own"], ["a", "own"], ["a", "b", "own"], ["dear", "own"]]):
        assert curve.names(point + 1, fold=1) == kept
        expected = cross_val_score(Ridge(), X[kept], y, cv=3)
        np.testing.assert_allclose(curve.primary.valid[point, :, 0], expected)
    assert curve.final.feature_names == ("dear", "own")
    write_curve_files(curve, tmp_path)
    summary = summarize(read_curve_files(tmp_path))
    assert (summary.selected, summary.selected_cost) == (("dear", "own"), 901)
    assert summary.sentence.startswith("Keep 2 of the 4 features (")
    assert "left after 4 steps" in summary.sentence
    assert summarize(replace(curve, final=None), goal=0.4).selected == ("a", "own")


def test_whole_units_are_added():
    X, y = signals(dict(zip("uvwxyz", [0, 1, 0, 0, 1, 1.2], strict=True)))
    curve = compute_curve(LinearRegression(), X, y, sweep=Forward(units=list("abcabd")))
    assert [list(curve.subset(size)) for size in (1, 2)] == [[1, 4], [1, 4, 5]]


def test_a_clusterer_needs_no_target():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((60, 3)) + np.outer(np.arange(60) % 2, [0, 20, 0])
    curve = compute_curve(KMeans(2, n_init=1, random_state=0), X, sweep=Forward(1), cv=2)
    assert list(curve.subsets.selected(1)) == [1]


class Picky(RegressorMixin, BaseEstimator):
    """Fails on the column ``bad``, and on more than three columns."""

    def __init__(self, error=ValueError):
        self.error = error

    def fit(self, X, y):
        if "bad" in X or X.shape[1] > 3:
            raise self.error("not these")
        self.model_ = Ridge().fit(X, y)
        return self

    def predict(self, X):
        return self.model_.predict(X)


def test_a_candidate_that_cannot_be_fitted_is_passed_over():
    X, y = signals({"bad": 9, "a": 3, "b": 2, "c": 1, "d": 0})
    with pytest.warns(FitFailedWarning, match="not these"):
        curve = compute_curve(Picky(), X, y, sweep=Forward(4), cv=2, n_jobs=1)
    assert curve.names(3) == ["a", "b", "c"]
    assert list(curve.primary.complete()) == [True, True, True, False]


def test_a_passing_fault_does_not_decide_the_choice():
    X, y = signals({"bad": 9, "a": 3})
    with pytest.raises(RuntimeError, match="resuming tries those fits again"):
        compute_curve(Picky(ConnectionError), X, y, sweep=Forward(1), cv=2, n_jobs=1)


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        (Forward(0), "count of 1 or more"),
        (Forward(2.5), "count of 1 or more"),
        (Forward(1, fixed=["a", "light"]), "since 2 features are fixed"),
        (Forward(fixed=["lihgt"]), "sweep.fixed names 'lihgt'.*Did you mean 'light'"),
        (Forward(costs={"lihgt": 1}), "sweep.costs names 'lihgt'"),
        (Forward(costs={"a": -1}), "0 or more"),
        (Forward(costs={"a": "cheap"}), "0 or more"),
        (Forward(costs=[1, 2]), "prices by name"),
    ],
)
def test_bad_settings_are_refused(sweep, message):
    with pytest.raises(ConfigError, match=message):
        compute_curve(Ridge(), *signals({"a": 1, "light": 1}), sweep=sweep)

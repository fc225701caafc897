"""Real recordings, with their silent and nearly silent channels, must not cost the shortcut."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold

from fdc_tracking import Dropping, compute_curve
from tests.compute.shortcuts.cases import ESTIMATORS, behind_preprocessing
from tests.compute.shortcuts.plain import assert_equals_refits, assert_served


def assert_served_exactly(name, estimator, X, y, splits):
    splits = list(splits)
    curve = compute_curve(estimator, X, y, sweep=Dropping([0.3, 1.0], draws=1), cv=splits)
    assert_served(curve, name)
    assert_equals_refits(curve, estimator, X, y, splits)


@pytest.mark.parametrize(
    "name", ["lda", "shrunk_lda", "ridge_classifier_cv", "gaussian_nb", "multinomial_nb"]
)
def test_digits(name):
    X, y = load_digits(return_X_y=True)
    assert_served_exactly(name, ESTIMATORS[name], X, y, StratifiedKFold().split(X, y))


@pytest.mark.parametrize(
    "name",
    ["lda", "shrunk_lda", "ridge_classifier_cv", "gaussian_nb", "max_correlation", "poisson_nb"],
)
def test_objects_from_temporal_cortex(name, real_data):
    table = pd.read_csv(real_data("zd_it_objects.csv"))
    X, y = table.filter(regex=r"^n\d").to_numpy(), table["object"].to_numpy()
    assert_served_exactly(name, ESTIMATORS[name], X, y, StratifiedKFold().split(X, y))


@pytest.mark.parametrize("name", ["ridge", "ridge_cv", "linear"])
def test_reaches(name, real_data):
    table = pd.read_csv(real_data("reach.csv"))
    X, y = table.filter(regex=r"^u\d").to_numpy(), table[["vel_x", "vel_y"]].to_numpy()
    splits = GroupKFold().split(X, groups=table["trial"])
    assert_served_exactly(name, ESTIMATORS[name], X, y, splits)


def test_stations_with_missing_values(real_data):
    table = pd.read_csv(real_data("pm10_germany.csv"), index_col="date").dropna(subset="DETH026")
    X, y = table.drop(columns="DETH026"), table["DETH026"].to_numpy()
    estimator = behind_preprocessing(ESTIMATORS["ridge"])
    assert_served_exactly("ridge", estimator, X, y, KFold().split(X))


def test_neurons_of_four_bins_with_more_columns_than_rows(real_data):
    table = pd.read_csv(real_data("zd_it_objects_4bins.csv"))
    X, y = table.filter(regex=r"^n\d"), table["object"].to_numpy()
    estimator, splits = (
        behind_preprocessing(ESTIMATORS["shrunk_lda"]),
        list(KFold(5, shuffle=True, random_state=0).split(X))[:1],
    )
    sweep = Dropping([39, 78, 132], draws=1, units=np.arange(X.shape[1]) // 4)
    curve = compute_curve(estimator, X, y, sweep=sweep, cv=splits)
    assert_served(curve, "shrunk_lda")
    assert_equals_refits(curve, estimator, X, y, splits)

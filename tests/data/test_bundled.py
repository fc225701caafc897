import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn import datasets
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import cross_val_score

from fdc_tracking.data import BUNDLED, Population, Selection, load_dataset
from fdc_tracking.errors import DataError

WITH_TARGET = Selection(target=("target",))


@pytest.mark.parametrize("name", BUNDLED)
def test_bundled_sets_equal_scikit_learns(name):
    expected = getattr(datasets, f"load_{name}")()
    data = load_dataset(name, WITH_TARGET, classes=name != "diabetes")
    assert_array_equal(data.X, expected.data)
    assert_array_equal(data.y, expected.target, strict=True)
    assert list(data.X) == list(expected.feature_names)
    assert data.shared_scale == (name in ("digits", "iris"))
    assert data.notes == ()


def test_target_is_no_feature_when_none_is_asked_for():
    data = load_dataset("iris", Selection())
    assert data.y is None
    assert data.X.shape == (150, 4)


def test_bundled_sets_take_features_and_units():
    selection = Selection(("target",), features=("pixel_[23]_*",), units=r"pixel_(\d)")
    assert load_dataset("digits", selection).units == ("2",) * 8 + ("3",) * 8


def test_numeric_features_are_one_block():
    X = load_dataset("wine", WITH_TARGET).X
    assert np.shares_memory(X.to_numpy(), X.to_numpy())


def test_population_is_seeded_balanced_and_shuffled():
    first, again, other = (
        load_dataset(Population(60, 5, 3, seed), WITH_TARGET) for seed in (1, 1, 2)
    )
    assert first.X.shape == (60, 5)
    assert first.X.equals(again.X)
    assert not first.X.equals(other.X)
    assert np.bincount(first.y).tolist() == [20, 20, 20]
    assert (np.diff(first.y) < 0).any()


def test_default_population_still_gains_from_its_last_neurons():
    data = load_dataset(Population(), WITH_TARGET)
    half, whole = (
        cross_val_score(LinearDiscriminantAnalysis(), data.X.iloc[:, :size], data.y).mean()
        for size in (32, 64)
    )
    assert half + 0.05 < whole < 0.95


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("irsi", "Did you mean 'iris'"),
        (Population(n_neurons=0), "n_neurons of at least 1"),
        (Population(n_trials=3), "n_trials of at least 8"),
        (Population(10**6, 10**6), "past the limit"),
    ],
)
def test_impossible_sources_are_refused(source, message):
    with pytest.raises(DataError, match=message):
        load_dataset(source, WITH_TARGET)

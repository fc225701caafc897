import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn import datasets
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import cross_val_score

from fdc_tracking.data import load_dataset
from fdc_tracking.data.settings import BUNDLED
from fdc_tracking.errors import FdcError


@pytest.mark.parametrize("name", BUNDLED)
def test_bundled_sets_equal_scikit_learns(name):
    expected = getattr(datasets, f"load_{name}")()
    data = load_dataset(name)
    assert_array_equal(data.X, expected.data)
    assert_array_equal(data.target(as_classes=name != "diabetes"), expected.target, strict=True)
    assert list(data.X) == list(expected.feature_names)
    assert data.shared_scale == (name in ("digits", "iris"))
    assert data.notes == ()


def test_target_is_no_feature_when_none_is_asked_for():
    data = load_dataset("iris", target=None)
    assert data.y is None
    assert data.X.shape == (150, 4)


def test_bundled_sets_take_features_and_units():
    data = load_dataset("digits", features="pixel_[23]_*", units=r"pixel_(\d)")
    assert data.units == ("2",) * 8 + ("3",) * 8


def test_numeric_features_are_one_block():
    X = load_dataset("wine").X
    assert np.shares_memory(X.to_numpy(), X.to_numpy())


def test_population_is_seeded_balanced_and_shuffled():
    first, again, other = (
        load_dataset("spikes", n_trials=60, n_neurons=5, n_classes=3, seed=seed)
        for seed in (1, 1, 2)
    )
    assert first.X.shape == (60, 5)
    assert first.X.equals(again.X)
    assert not first.X.equals(other.X)
    assert np.bincount(first.y).tolist() == [20, 20, 20]
    assert (np.diff(first.y) < 0).any()


def test_default_population_still_gains_from_its_last_neurons():
    data = load_dataset("spikes")
    half, whole = (
        cross_val_score(LinearDiscriminantAnalysis(), data.X.iloc[:, :size], data.y).mean()
        for size in (32, 64)
    )
    assert half + 0.05 < whole < 0.95


@pytest.mark.parametrize(
    ("source", "keys", "message"),
    [
        ("irsi", {}, "Did you mean 'iris'"),
        ("spikes", {"n_neurons": 0}, "n_neurons is 0"),
        ("spikes", {"n_trials": 3}, "n_trials of at least 8"),
        ("spikes", {"n_trials": 10**6, "n_neurons": 10**6}, "past the limit"),
        ("iris", {"taget": "y"}, "Did you mean 'dataset.target'"),
        ("iris", {"groups": ["a", "b"]}, "dataset.groups is"),
        ("iris", {"max_gaps": 50}, "dataset.max_gaps is 50"),
        ("iris", {"sheet": "one"}, "takes no dataset.sheet"),
        (3, {}, "dataset.path"),
    ],
)
def test_impossible_sources_and_keys_are_refused(source, keys, message):
    with pytest.raises(FdcError, match=message):
        load_dataset(source, **keys)

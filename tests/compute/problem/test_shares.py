import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB

from fdc_tracking import Dataset, FdcError, NoSweep, compare, compute_curve
from fdc_tracking.compute.engine import prepare

X, Y = load_iris(return_X_y=True)


def folds_of(share, seed=0, groups=None):
    data = Dataset(X, Y, groups=groups)
    return prepare(GaussianNB(), data, NoSweep(), cv=5, train_share=share, seed=seed).problem.folds


def test_a_share_is_nested_stratified_and_seeded_and_the_test_rows_stay():
    whole = StratifiedKFold(5).split(X, Y)
    folds = zip(folds_of(0.25), folds_of(0.5), folds_of(0.25, seed=1), whole, strict=True)
    for quarter, half, other, (train, test) in folds:
        assert set(quarter.train) < set(half.train) < set(train)
        assert np.bincount(Y[quarter.train]).tolist() == [10, 10, 10]
        assert set(other.train) != set(quarter.train)
        assert quarter.valid.tolist() == half.valid.tolist() == test.tolist()


def test_groups_stay_whole():
    groups = np.arange(150) // 5
    for fold in folds_of(0.5, groups=groups):
        assert np.unique(groups[fold.train], return_counts=True)[1].tolist() == [5] * 12


def test_shares_score_as_plain_fits_and_can_be_tested_against_each_other():
    curves = [compute_curve(GaussianNB(), X, Y, sweep=NoSweep(), train_share=s) for s in (0.1, 1)]
    plain = cross_val_score(GaussianNB(), X, Y, cv=folds_of(0.1))
    assert curves[0].primary.valid.ravel() == pytest.approx(plain)
    assert not compare(curves).differences.empty


@pytest.mark.parametrize(
    ("share", "message"), [(0, "above 0"), (50, "up to 1"), (0.03, "fewer than 2 training rows")]
)
def test_a_share_that_leaves_too_little_is_refused(share, message):
    with pytest.raises(FdcError, match=message):
        folds_of(share)

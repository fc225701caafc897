from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection as ms
from sklearn.datasets import load_diabetes, load_iris, load_wine
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneGroupOut, StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

from fdc_tracking import (
    Across,
    Dataset,
    FdcError,
    Forward,
    NoSweep,
    compare,
    compute_curve,
    plot_curve,
)
from fdc_tracking.compute.engine import prepare
from fdc_tracking.compute.problem.folds import Scheme, make_folds, split_once
from fdc_tracking.errors import ConfigError, DataError

X, Y = load_iris(return_X_y=True)
GROUPS = np.arange(150) % 10


@pytest.mark.parametrize(
    ("cv", "labels", "groups", "splitter"),
    [
        (Scheme("auto"), Y, None, ms.StratifiedKFold()),
        (Scheme("auto"), None, None, ms.KFold()),
        (Scheme("auto"), Y, GROUPS, ms.StratifiedGroupKFold()),
        (3, None, GROUPS, ms.GroupKFold(3)),
        (Scheme("kfold"), Y, None, ms.KFold()),
        (Scheme("shuffled", seed=3), Y, None, ms.StratifiedKFold(shuffle=True, random_state=3)),
        (Scheme("time", 4), None, None, ms.TimeSeriesSplit(4)),
        (
            Scheme("split", test_size=0.4, shuffle=True, seed=4),
            Y,
            None,
            ms.ShuffleSplit(1, test_size=0.4, random_state=4),
        ),
    ],
)
def test_folds_are_those_of_scikit_learn(cv, labels, groups, splitter):
    expected = splitter.split(X, labels, groups)
    for ours, theirs in zip(make_folds(cv, X, Y, labels, groups), expected, strict=True):
        assert [list(side) for side in ours] == [list(side) for side in theirs]


@pytest.mark.parametrize("name", ["auto", "kfold", "shuffled", "time", "split"])
@pytest.mark.parametrize("labels", [Y, None])
def test_no_choice_puts_a_group_on_both_sides(name, labels):
    times = GROUPS if name == "time" else None  # in which the groups follow each other
    for train, valid in make_folds(Scheme(name, 3), X, Y, labels, GROUPS, times):
        assert not set(GROUPS[train]) & set(GROUPS[valid])


def test_a_splitter_that_ignores_groups_is_refused():
    with pytest.raises(ConfigError, match="on both sides of fold 0"):
        make_folds(list(ms.KFold(3).split(X)), X, Y, Y, GROUPS)


@pytest.mark.parametrize(("size", "aside"), [(30, [8, 9]), (0.21, [7, 8, 9])])
def test_a_split_takes_the_last_whole_groups_that_reach_its_size(size, aside):
    fold = split_once(150, None, GROUPS, None, size=size, shuffle=False, seed=0, key="holdout")
    assert list(fold.valid) == list(np.flatnonzero(np.isin(GROUPS, aside)))


@pytest.mark.parametrize(
    ("cv", "y", "groups", "message"),
    [
        ("split", Y, None, r"class 0 out of the test rows\. Set cv\.shuffle=true"),
        (Scheme("kfold", 3), Y, None, "training rows of fold 0 lack class 0"),
        ("auto", np.r_[Y[:-2], 3, 3], None, r"class 3 has fewer rows \(2\) than there are folds"),
        ("auto", Y, GROUPS % 3, "3 groups are too few for 5 folds"),
        ("auto", np.zeros(150), None, "one class"),
    ],
)
def test_folds_that_would_mislead_are_refused(cv, y, groups, message):
    with pytest.raises(DataError, match=message):
        compute_curve(SVC(), X, y, sweep=NoSweep(), cv=cv, groups=groups)


def test_rows_sorted_by_the_target_make_the_split_ambiguous():
    X, y = load_diabetes(return_X_y=True)
    order = np.argsort(y)
    with pytest.raises(DataError, match=r"cv=shuffled.*cv=kfold.*cv=time"):
        compute_curve(Ridge(), X[order], y[order], sweep=NoSweep(), cv="auto")
    curve = compute_curve(Ridge(), X[order], y[order], sweep=NoSweep(), cv="kfold")
    assert curve.primary.by_fold()[0] == pytest.approx(
        ms.cross_val_score(Ridge(), X[order], y[order])
    )


WINE, CULTIVARS = load_wine(return_X_y=True)
CONTRAST = np.resize([2, 10, 0.5], len(CULTIVARS))
DATA = Dataset(WINE, CULTIVARS, conditions=pd.DataFrame({"contrast": CONTRAST, "wine": CULTIVARS}))


def curve_of(cv, data=DATA):
    return compute_curve(GaussianNB(), data, sweep=NoSweep(), cv=cv)


def test_each_value_is_left_out_in_turn():
    curve = curve_of(Across("contrast"))
    plain = cross_val_score(GaussianNB(), WINE, CULTIVARS, groups=CONTRAST, cv=LeaveOneGroupOut())
    assert curve.primary.valid[0, :, 0] == pytest.approx(plain)
    ticks = plot_curve(curve).get_xticklabels()
    assert [tick.get_text() for tick in ticks] == ["0.5", "2.0", "10.0"]


@pytest.mark.parametrize(
    ("named", "train", "test"),
    [
        ({"train": ["2"], "test": [10]}, [2], [10]),
        ({"train": 0.5}, [0.5], [2, 10]),
        ({"test": [0.5]}, [2, 10], [0.5]),
    ],
)
def test_named_values_give_one_split(named, train, test):
    train, test = np.isin(CONTRAST, train), np.isin(CONTRAST, test)
    plain = GaussianNB().fit(WINE[train], CULTIVARS[train]).score(WINE[test], CULTIVARS[test])
    assert curve_of(Across("Contrast", **named)).primary.valid.item() == plain


def test_a_choice_of_features_never_sees_the_tested_condition():
    spoilt = WINE.copy()
    spoilt[CONTRAST == 10] = np.random.default_rng(0).normal(size=spoilt[CONTRAST == 10].shape)
    sets = [
        compute_curve(
            GaussianNB(), replace(DATA, X=x), sweep=Forward(3), cv=Across("contrast", test=[10])
        ).names(3)
        for x in (WINE, spoilt)
    ]
    assert sets[0] == sets[1]


@pytest.mark.parametrize(
    ("cv", "message"),
    [
        (Across("day"), "has no condition 'day'"),
        (Across("contrast", train=[3]), "cv.train names '3', which is no value of 'contrast'"),
        (Across("contrast", train=[2], test=[2, 10]), "in both cv.train and cv.test"),
        (Across("contrast", train=[2, 10, 0.5]), "none is left over"),
        (Across("wine"), "class 0 is tested at wine '0' but is in none of the rows trained on"),
    ],
)
def test_what_gives_no_true_split_is_refused(cv, message):
    with pytest.raises(FdcError, match=message):
        curve_of(cv)


def test_a_group_in_two_conditions_is_refused():
    with pytest.raises(FdcError, match="group 0 has rows both at contrast"):
        curve_of(Across("contrast"), replace(DATA, groups=np.arange(len(CULTIVARS)) // 6))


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

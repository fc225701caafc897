from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.model_selection import LeaveOneGroupOut, cross_val_score
from sklearn.naive_bayes import GaussianNB

from fdc_tracking import Across, Dataset, FdcError, Forward, NoSweep, compute_curve, plot_curve

X, Y = load_wine(return_X_y=True)
CONTRAST = np.resize([2, 10, 0.5], len(Y))
DATA = Dataset(X, Y, conditions=pd.DataFrame({"contrast": CONTRAST, "wine": Y}))


def curve_of(cv, data=DATA):
    return compute_curve(GaussianNB(), data, sweep=NoSweep(), cv=cv)


def test_each_value_is_left_out_in_turn():
    curve = curve_of(Across("contrast"))
    plain = cross_val_score(GaussianNB(), X, Y, groups=CONTRAST, cv=LeaveOneGroupOut())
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
    plain = GaussianNB().fit(X[train], Y[train]).score(X[test], Y[test])
    assert curve_of(Across("Contrast", **named)).primary.valid.item() == plain


def test_a_choice_of_features_never_sees_the_tested_condition():
    spoilt = X.copy()
    spoilt[CONTRAST == 10] = np.random.default_rng(0).normal(size=spoilt[CONTRAST == 10].shape)
    sets = [
        compute_curve(
            GaussianNB(), replace(DATA, X=x), sweep=Forward(3), cv=Across("contrast", test=[10])
        ).names(3)
        for x in (X, spoilt)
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
        curve_of(Across("contrast"), replace(DATA, groups=np.arange(len(Y)) // 6))

import numpy as np
import pytest
from sklearn import model_selection as ms
from sklearn.datasets import load_diabetes, load_iris
from sklearn.linear_model import Ridge
from sklearn.svm import SVC

from fdc_tracking import NoSweep, compute_curve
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
    for train, valid in make_folds(Scheme(name, 3), X, Y, labels, GROUPS):
        assert not set(GROUPS[train]) & set(GROUPS[valid])


def test_a_splitter_that_ignores_groups_is_refused():
    with pytest.raises(ConfigError, match="on both sides of fold 0"):
        make_folds(list(ms.KFold(3).split(X)), X, Y, Y, GROUPS)


@pytest.mark.parametrize(("size", "aside"), [(30, [8, 9]), (0.21, [7, 8, 9])])
def test_a_split_takes_the_last_whole_groups_that_reach_its_size(size, aside):
    fold = split_once(150, None, GROUPS, size=size, shuffle=False, seed=0, key="holdout")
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

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC

from fdc_tracking import Learning, compute_curve
from fdc_tracking.errors import ConfigError

X, Y = load_iris(return_X_y=True)


def test_sorted_rows_give_a_sound_first_point_and_end_at_plain_cross_validation():
    curve = compute_curve(SVC(), X, Y, sweep=Learning())
    assert (curve.x_name, curve.x) == ("n_rows", (12, 39, 66, 93, 120))
    assert not np.isnan(curve.primary.valid).any()
    assert curve.primary.mean()[0] > 0.8
    assert curve.primary.by_fold()[-1] == pytest.approx(cross_val_score(SVC(), X, Y))


def test_every_subset_holds_the_classes_in_their_shares():
    def share_of_first_class(model, X, y):
        return model.class_prior_[0]

    sweep = Learning([4, 20, 40], draws=3)
    curve = compute_curve(
        DummyClassifier(), X[:, :1][25:125], Y[25:125], sweep=sweep, scoring=share_of_first_class
    )
    assert curve.primary.valid == pytest.approx(0.25)


def test_more_rows_than_a_fold_has_are_refused():
    with pytest.raises(ConfigError, match="121 rows, but the smallest training fold has 120"):
        compute_curve(SVC(), X, Y, sweep=Learning([121]))

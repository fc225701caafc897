"""No answer is made from what is left when most fits fail."""

import pytest
from sklearn.datasets import load_wine
from sklearn.exceptions import FitFailedWarning
from sklearn.naive_bayes import GaussianNB

from fdc_tracking import Dropping, Learning, NoSweep, Validation, compute_curve
from fdc_tracking.errors import FitError

WINE = load_wine(return_X_y=True)


class Fussy(GaussianNB):
    def __init__(self, columns=99, rows=999, odd_rows=True):
        super().__init__()
        self.columns, self.rows, self.odd_rows = columns, rows, odd_rows

    def fit(self, X, y):
        is_odd = len(X) % 2 and not self.odd_rows and X.shape[1] > 1
        if X.shape[1] > self.columns or len(X) > self.rows or is_odd:
            raise ValueError("that is too much")
        return super().fit(X, y)


@pytest.mark.parametrize(
    ("model", "sweep"),
    [
        (Fussy(columns=1), Dropping(draws=2)),
        (Fussy(columns=1), Dropping([1, 13], draws=2)),
        (Fussy(rows=20), Learning(draws=1)),
        (Fussy(odd_rows=False), Dropping(draws=2)),  # two folds of five, but at every size
    ],
)
def test_a_curve_that_mostly_fails_is_an_error_with_the_cause(model, sweep):
    with pytest.raises(FitError, match=r"fits of Fussy failed.*that is too much"):
        compute_curve(model, *WINE, sweep=sweep)


@pytest.mark.parametrize(
    ("model", "sweep"),
    [(Fussy(columns=11), Dropping(draws=2)), (Fussy(), Validation("columns", [1, 2, 3, 13]))],
)
def test_a_few_holes_or_a_bold_grid_only_warn(model, sweep):
    with pytest.warns(FitFailedWarning, match="that is too much"):
        assert compute_curve(model, *WINE, sweep=sweep).primary.complete().any()


def test_the_scores_outlive_a_final_model_that_fails():
    with pytest.raises(FitError, match="the final model has no score") as caught:
        compute_curve(Fussy(rows=170), *WINE, sweep=NoSweep(), refit=True)
    assert caught.value.curve.primary.complete().all()

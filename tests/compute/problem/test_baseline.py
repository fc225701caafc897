import numpy as np
import pytest
from scipy.stats import entropy
from sklearn import metrics
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.model_selection import KFold, LeaveOneOut

from fdc_tracking import Dataset, NoSweep, compute_curve

RNG = np.random.default_rng(0)
Y, WEIGHTS = RNG.lognormal(size=42), RNG.uniform(0.1, 3, 42)


def constants(y, scoring, model=DummyRegressor, cv=2, weights=None):
    data, cv = Dataset(np.zeros((len(y), 1)), y, weights=weights), KFold(2) if cv == 2 else cv
    curve = compute_curve(model(), data, sweep=NoSweep(), cv=cv, scoring=scoring)
    return curve.rows.constants.get(scoring, ())


@pytest.mark.parametrize(
    ("error", "weights"),
    [
        ("mean_absolute_error", WEIGHTS),
        ("root_mean_squared_error", WEIGHTS),
        ("mean_absolute_percentage_error", WEIGHTS),
        ("mean_squared_log_error", None),
        ("median_absolute_error", None),
        ("max_error", None),
    ],
)
def test_no_constant_on_a_grid_does_better(error, weights):
    options = {} if weights is None else {"sample_weight": weights[:21]}
    grid = np.linspace(Y[:21].min(), Y[:21].max(), 150)
    least = min(getattr(metrics, error)(Y[:21], np.full(21, c), **options) for c in grid)
    assert 0.95 * least < -constants(Y, f"neg_{error}", weights=weights)[0] <= least + 1e-12


def test_the_best_constant_for_log_loss_scores_the_folds_entropy():
    y = np.array([0] * 8 + [1] * 2 + [0] * 5 + [1] * 5)
    expected = [-entropy([8, 2]), -entropy([5, 5])]
    assert constants(y, "neg_log_loss", DummyClassifier) == pytest.approx(expected)


def test_a_constant_that_cannot_be_beaten_is_no_rival():
    assert constants(Y, "neg_mean_absolute_error", cv=LeaveOneOut()) == ()
    assert constants(np.repeat([0.1, 0.7], 21), "neg_mean_squared_error") == ()

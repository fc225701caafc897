import numpy as np
import pytest
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, LeaveOneGroupOut, LeaveOneOut, cross_val_predict

from fdc_tracking import Dataset, FdcError, NoSweep, compute_curve, load_dataset, summarize

RNG = np.random.default_rng(0)
X = RNG.standard_normal((43, 3))
Y = X[:, :2] * [1, 20] + RNG.standard_normal((43, 2))
POOLED = {"sweep": NoSweep(), "scoring": "pooled_r2", "n_jobs": 1}


@pytest.mark.parametrize("y", [Y[:, 0], Y])
@pytest.mark.parametrize("weights", [None, RNG.uniform(0, 3, 43)])
@pytest.mark.parametrize("cv", [KFold(4), LeaveOneOut()])
def test_the_mean_is_r2_of_all_validation_rows(y, weights, cv):
    predicted = cross_val_predict(Ridge(), X, y, cv=cv, params={"sample_weight": weights})
    curve = compute_curve(Ridge(), Dataset(X, y, weights=weights), cv=cv, **POOLED)
    assert curve.primary.mean()[0] == pytest.approx(r2_score(y, predicted, sample_weight=weights))


def test_training_and_held_out_rows_get_their_plain_r2():
    curve = compute_curve(Ridge(), X, Y, holdout=10, refit=True, **POOLED)
    model = Ridge().fit(X[:33], Y[:33])
    assert curve.final.holdout_score == pytest.approx(model.score(X[33:], Y[33:]))
    assert curve.final.refit_score == pytest.approx(model.score(X[:33], Y[:33]))


@pytest.mark.parametrize(
    ("model", "y", "cause"),
    [(RidgeClassifier(), Y[:, 0] > 0, "scores a regression"), (Ridge(), np.ones(43), "not vary")],
)
def test_it_is_refused_where_it_means_nothing(model, y, cause):
    with pytest.raises(FdcError, match=cause):
        compute_curve(model, X, y, **POOLED)


def test_it_is_offered_where_groups_differ():
    groups = np.arange(43) // 9
    data = Dataset(X, Y[:, 0] + 10 * groups, groups=groups)
    with pytest.raises(FdcError, match=r"groups differ .* scoring=pooled_r2"):
        compute_curve(Ridge(), data, sweep=NoSweep(), cv="auto")
    assert compute_curve(Ridge(), data, cv="auto", **POOLED).n_folds == 5


def test_a_fold_for_each_patient(real_data):
    data = load_dataset(real_data("parkinsons_updrs.data"), target="total_UPDRS", groups="subject#")
    summary = summarize(compute_curve(Ridge(), data, cv=LeaveOneGroupOut(), **POOLED))
    assert summary.best_score == pytest.approx(0.872990, abs=1e-6)
    assert summary.beats_chance

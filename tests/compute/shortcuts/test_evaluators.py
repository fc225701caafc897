"""The self-check of a shortcut that is broken on purpose, and validation curves."""

import numpy as np
import pytest
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import Ridge

from fdc_tracking import Dropping, Outage, Validation, compute_curve
from fdc_tracking.compute.shortcuts.families.ridge import GramRidge, RidgeAlphas
from fdc_tracking.compute.shortcuts.linear import RegressorOutage
from tests.compute.shortcuts import cases
from tests.compute.shortcuts.cases import ESTIMATORS, population, splits_of
from tests.compute.shortcuts.plain import assert_equals_refits, assert_served

X, Y = population(np.random.default_rng(0), Ridge())
SPLITS = splits_of(X)
SWEEP = Dropping([1, 2, 4, 8, 12], draws=2)


def curve_of(X=X, sweep=SWEEP, **options):
    return compute_curve(Ridge(), X, Y, sweep=sweep, cv=SPLITS, n_jobs=1, **options)


def spoil(monkeypatch, family, error):
    """Add ``error(widths)``, or ``error(grid)``, to the family's validation scores."""
    sound = family.scores

    def scores(self, *arguments):
        found = sound(self, *arguments)
        found[:, 1, 0] += error(np.asarray(arguments[-1]))
        return found

    monkeypatch.setattr(family, "scores", scores)


def assert_caught(curve):
    assert curve.evaluation.evaluator == "refit"
    assert "ridge shortcut failed its self-check" in curve.evaluation.declined


@pytest.mark.parametrize(
    "error",
    [
        pytest.param(lambda widths: 1e-6, id="slightly wrong"),
        pytest.param(lambda widths: 0.1 * (widths > 1), id="right at size 1"),
        pytest.param(lambda widths: 0.1 * (widths < 12), id="right at the full size"),
        pytest.param(lambda widths: 0.1 * (widths > 1) * (widths < 12), id="right at both ends"),
        pytest.param(lambda widths: np.where(widths == 8, 0.1, np.nan), id="mostly handed back"),
    ],
)
def test_a_broken_shortcut_gives_way_to_refits(monkeypatch, error):
    spoil(monkeypatch, GramRidge, error)
    curve = curve_of()
    assert_caught(curve)
    np.testing.assert_array_equal(curve.primary.valid, curve_of(shortcuts=False).primary.valid)


def test_cells_that_score_as_the_baseline_are_not_the_ones_checked(monkeypatch):
    spoil(monkeypatch, GramRidge, lambda widths: 0.1)
    one_live = X * (np.arange(12) == 5)
    assert_caught(curve_of(one_live, Dropping([1], draws=40)))


@pytest.mark.parametrize(
    ("family", "sweep"),
    [(RegressorOutage, Outage([2, 6], draws=2)), (RidgeAlphas, Validation("alpha", [1, 10]))],
)
def test_other_sweeps_are_checked_too(monkeypatch, family, sweep):
    spoil(monkeypatch, family, lambda points: 0.1)
    assert_caught(curve_of(sweep=sweep))


def test_resumed_results_are_checked(monkeypatch, tmp_path):
    def stop_at_the_end(done, total):
        if done == total:
            raise KeyboardInterrupt

    with monkeypatch.context() as broken:
        spoil(broken, GramRidge, lambda widths: 0.1)
        with pytest.raises(KeyboardInterrupt):
            curve_of(checkpoint=tmp_path, progress=stop_at_the_end)
    assert_caught(curve_of(checkpoint=tmp_path))


def test_a_sound_shortcut_costs_three_fits_that_do_not_count_as_refits(monkeypatch):
    widths, fit = [], Ridge.fit
    monkeypatch.setattr(Ridge, "fit", lambda m, X, y: widths.append(X.shape[1]) or fit(m, X, y))
    assert_served(curve_of(), "ridge", most_refitted=0)
    assert len(set(widths)) == len(widths) == 3


GRIDS = {
    "ridge": ("alpha", [100, 0.1, 1e4]),
    "ridge_classifier": ("alpha", [100, 0.1, 1e4]),
    "svc": ("C", [100, 0.1, 3]),
    "knn": ("n_neighbors", [9, 1, 2]),
}


def checked_curve(estimator, X, y, param, grid):
    splits = splits_of(X)[1:]
    curve = compute_curve(estimator, X, y, sweep=Validation(param, grid), cv=splits)
    assert_equals_refits(curve, estimator, X, y, splits, param=param)
    return curve


@pytest.mark.parametrize(
    "spoil", [cases.lone_spikes, cases.wide, cases.small_counts, cases.missing]
)
@pytest.mark.parametrize("name", GRIDS)
def test_grid_scores_equal_plain_refits(name, spoil):
    rng, estimator, (param, grid) = np.random.default_rng(0), ESTIMATORS[name], GRIDS[name]
    X, y = spoil(rng, *population(rng, estimator))
    if spoil is cases.missing:
        estimator = cases.behind_preprocessing(estimator)
        param = f"{estimator.steps[-1][0]}__{param}"
    assert_served(checked_curve(estimator, X, y, param, grid), name)


def test_an_alpha_too_small_for_collinear_columns_is_refitted_alone():
    X, y = population(np.random.default_rng(0), ESTIMATORS["ridge"])
    X[:, 0] = X[:, 1]
    curve = checked_curve(ESTIMATORS["ridge"], X, y, "alpha", [1e-7, 1])
    assert (curve.evaluation.evaluator, curve.evaluation.refits) == ("ridge", curve.n_folds)


@pytest.mark.parametrize(("name", "bad"), [("ridge", -1), ("svc", -1), ("knn", 0), ("knn", 1000)])
def test_a_value_that_the_estimator_refuses_fails_alone(name, bad):
    X, y = population(np.random.default_rng(0), ESTIMATORS[name])
    with pytest.warns(FitFailedWarning, match=GRIDS[name][0]):
        curve = compute_curve(ESTIMATORS[name], X, y, sweep=Validation(GRIDS[name][0], [bad, 3]))
    assert curve.evaluation.evaluator == name
    assert curve.primary.complete().tolist() == [False, True]

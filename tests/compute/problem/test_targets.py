from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVR

from fdc_tracking import (
    Dataset,
    Dropping,
    FdcError,
    Forward,
    NoSweep,
    Outage,
    Validation,
    compute_curve,
    summarize,
)
from fdc_tracking.decoders import ridge_cv


def heading(seed=0, n=200, noise=0.5):
    rng = np.random.default_rng(seed)
    radians = rng.uniform(0, 2 * np.pi, n)
    X = np.cos(radians[:, None] - np.arange(6)) + noise * rng.normal(size=(n, 6))
    return Dataset(X, np.degrees(radians), circular="degrees")


def errors(make, data, train, test):
    """In degrees, from one plain model for the sine and another for the cosine."""
    radians = np.radians(data.y)
    sine, cosine = (
        make().fit(data.X[train], part(radians[train])).predict(data.X[test])
        for part in (np.sin, np.cos)
    )
    return np.degrees(np.abs(np.angle((cosine + 1j * sine) / np.exp(1j * radians[test]))))


@pytest.mark.parametrize("make", [Ridge, SVR])
def test_the_default_score_is_the_error_in_degrees_the_short_way_round(make):
    data = heading()
    curve = compute_curve(make(), data, sweep=Dropping([6], 1))
    plain = [-errors(make, data, *fold).mean() for fold in KFold(5).split(data.X)]
    assert curve.scorer == "neg_mean_absolute_error"
    assert curve.primary.valid[0, :, 0] == pytest.approx(plain)
    assert curve.primary.baseline == pytest.approx(-90, abs=10)


def test_the_other_errors_are_in_degrees_too():
    data, names = heading(), ["neg_root_mean_squared_error", "neg_median_absolute_error"]
    curve = compute_curve(Ridge(), data, sweep=NoSweep(), scoring=names)
    gaps = errors(Ridge, data, *next(KFold(5).split(data.X)))
    found = [-scores.valid[0, 0, 0] for scores in curve.scores.values()]
    assert found == pytest.approx([np.sqrt(np.mean(gaps**2)), np.median(gaps)])


def test_the_score_does_not_depend_on_the_unit_or_on_where_the_circle_is_cut():
    data = heading()
    turned = replace(data, y=(np.radians(data.y) + 1) % (2 * np.pi) - np.pi, circular="radians")
    ours, other = (compute_curve(Ridge(), each, sweep=NoSweep()) for each in (data, turned))
    assert ours.primary.valid == pytest.approx(other.primary.valid)


@pytest.mark.parametrize(
    ("model", "sweep"),
    [
        (Ridge(), Dropping(draws=3)),
        (ridge_cv(), Dropping(draws=3)),
        (Ridge(), Outage(draws=3)),
        (Ridge(), Forward(3)),
        (Ridge(), Validation("alpha", [0.1, 100])),
    ],
)
def test_shortcuts_give_the_scores_of_refits(model, sweep):
    scoring = ["neg_mean_absolute_error", "r2"]
    quick, plain = (
        compute_curve(model, heading(), sweep=sweep, cv=2, scoring=scoring, shortcuts=shortcuts)
        for shortcuts in (True, False)
    )
    assert quick.evaluation.evaluator != "refit"
    for name in scoring:
        assert quick.scores[name].valid == pytest.approx(plain.scores[name].valid, rel=1e-9)
        assert quick.scores[name].train == pytest.approx(plain.scores[name].train, rel=1e-9)


@pytest.mark.parametrize("start", [0, -180])
def test_the_final_model_predicts_angles_as_the_data_writes_them(start):
    data = heading()
    data = replace(data, y=(data.y - start) % 360 + start)
    final = compute_curve(Ridge(), data, sweep=NoSweep(), holdout=50, refit=True).final
    predicted = final.estimator.predict(data.X[150:])
    plain = errors(Ridge, data, np.arange(150), np.arange(150, 200))
    assert start <= predicted.min() < start + 60 < start + 300 < predicted.max() <= start + 360
    assert np.abs((predicted - data.y[150:] + 180) % 360 - 180) == pytest.approx(plain)
    assert final.holdout_score == pytest.approx(-plain.mean())


def test_held_out_angles_of_a_second_dataset_are_scored_alike():
    data, other = heading(), heading(1, n=50)
    both = Dataset(np.vstack([data.X, other.X]), np.append(data.y, other.y))
    final = compute_curve(Ridge(), data, sweep=NoSweep(), holdout=other).final
    plain = errors(Ridge, both, np.arange(200), np.arange(200, 250))
    assert final.holdout_score == pytest.approx(-plain.mean())


def test_noise_does_not_beat_chance_and_tuning_does():
    curves = [compute_curve(Ridge(), heading(noise=n), sweep=NoSweep()) for n in (0.5, 1e6)]
    assert [summarize(curve).beats_chance for curve in curves] == [True, False]


def test_what_cannot_take_an_angle_is_refused():
    with pytest.raises(FdcError, match="the target is an angle, and GaussianNB is a classifier"):
        compute_curve(GaussianNB(), heading())
    with pytest.raises(FdcError, match="neg_mean_absolute_percentage_error cannot score an angle"):
        compute_curve(Ridge(), heading(), scoring="neg_mean_absolute_percentage_error")

"""Pseudo-populations, whose data differs from draw to draw."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from fdc_tracking import Across, Dataset, Dropping, FdcError, NoSweep, compute_curve, summarize
from fdc_tracking.data.pseudo import pseudo_population


def sessions(effect, seed=0, per_class=(12, 15, 20)):
    rng, files = np.random.default_rng(seed), {}
    for number, count in enumerate(per_class):
        y = rng.permutation(np.repeat(["car", "face"], count)).astype(object)
        X = rng.normal(size=(len(y), 3)) + effect * (y == "car")[:, None]
        frame = pd.DataFrame(X, columns=["n1", "n2", "n3"])
        files[f"day{number}"] = Dataset(frame, y, name=f"day{number}.csv")
    return files


def joined(files, trials=10, seed=0):
    return pseudo_population(files, name="days", trials=trials, seed=seed)


def test_a_draw_takes_whole_trials_of_the_right_class_and_none_twice():
    files = sessions(1)
    data = joined(files)
    assert pd.Series(data.y).value_counts().tolist() == [10, 10]
    for draw in range(3):
        X = data.pseudo.draw(draw)
        for label, day in files.items():
            taken = pd.Index(day.X["n1"]).get_indexer(X[f"{label}/n1"])
            assert len(set(taken)) == 20
            assert np.array_equal(X.filter(like=label), day.X.iloc[taken])
            assert np.array_equal(day.y[taken], data.y)
    assert not data.X.equals(data.pseudo.draw(1))
    assert not data.X.equals(joined(files, seed=1).X)


def test_a_column_of_text_stays_with_its_trial():
    files = {
        label: replace(day, X=day.X.assign(sign=np.where(day.X["n1"] > 0, "+", "-")))
        for label, day in sessions(1).items()
    }
    X = joined(files).pseudo.draw(1)
    assert np.array_equal(X["day1/sign"] == "+", X["day1/n1"] > 0)
    pd.testing.assert_frame_equal(X.filter(regex="/n"), joined(sessions(1)).pseudo.draw(1))


@pytest.mark.parametrize("shortcuts", [True, False])
def test_each_draw_is_scored_on_its_own_population(shortcuts):
    data = joined(sessions(0.5))
    curve = compute_curve(GaussianNB(), data, sweep=Dropping([2, 9], 3), shortcuts=shortcuts)
    assert (curve.evaluation.evaluator != "refit") == shortcuts
    for draw in range(3):
        for point, size in enumerate(curve.x):
            X = data.pseudo.draw(draw)[curve.names(size, draw)]
            plain = cross_val_score(GaussianNB(), X, data.y)
            assert curve.primary.valid[point, :, draw] == pytest.approx(plain)


def test_without_signal_even_a_model_that_memorises_stays_at_chance():
    curves = [
        compute_curve(KNeighborsClassifier(1), joined(sessions(0, seed)), sweep=Dropping([9], 4))
        for seed in range(12)
    ]
    assert np.mean([curve.primary.mean() for curve in curves]) == pytest.approx(0.5, abs=0.06)
    assert not any(summarize(curve).beats_chance for curve in curves)


def test_small_draws_from_many_trials_can_show_a_signal():
    data = joined(sessions(0.85, per_class=(60, 60, 60)))
    curve = compute_curve(GaussianNB(), data, sweep=Dropping([9], 20))
    assert curve.primary.mean() < 0.5 + 2.5 * 0.5 / np.sqrt(20)  # too little for one draw's 20 rows
    assert summarize(curve).beats_chance


@pytest.mark.parametrize(("memory", "effect"), [(0.4, 0), (0, 0.4)])
def test_a_little_drift_in_many_units_is_no_signal_where_classes_come_in_blocks(memory, effect):
    rng, y = np.random.default_rng(0), np.repeat([0, 1], 40)
    noise = lfilter([1], [1, -memory], rng.normal(size=(4, 80, 50)), axis=1)
    files = {str(n): Dataset(pd.DataFrame(X + effect * y[:, None]), y) for n, X in enumerate(noise)}
    curve = compute_curve(GaussianNB(), joined(files, trials=40), sweep=Dropping([200], 4))
    assert curve.primary.mean() > 0.8
    assert summarize(curve).beats_chance == bool(effect)


def test_a_sweep_without_draws_averages_several_and_says_what_is_lost():
    curve = compute_curve(GaussianNB(), joined(sessions(1)), sweep=NoSweep())
    assert curve.n_draws == 10
    assert "correlations between files are lost" in " ".join(summarize(curve).notes)


def test_trials_are_joined_within_their_condition():
    files = {
        label: replace(day, conditions=pd.DataFrame({"side": np.where(day.X["n3"] > 0, "l", "r")}))
        for label, day in sessions(0).items()
    }
    data = joined(files, trials=None)
    is_left = data.conditions["side"] == "l"
    assert (data.pseudo.draw(2).filter(like="n3") > 0).eq(is_left, axis=0).all(axis=None)
    curve = compute_curve(GaussianNB(), data, sweep=Dropping([9], 2), cv=Across("side"))
    assert curve.rows.fold_names == ("l", "r")


def test_a_file_with_too_few_trials_is_named_with_the_number_that_fits():
    with pytest.raises(FdcError, match=r"day0.csv has 12 trials .*'day1.csv'.*=12 would fit"):
        joined(sessions(1), trials=16)


def test_what_the_draws_would_undo_is_refused():
    data = joined(sessions(1))
    with pytest.raises(FdcError, match="none can be held out"):
        compute_curve(GaussianNB(), data, holdout=4)
    with pytest.raises(FdcError, match="X was changed"):
        compute_curve(GaussianNB(), replace(data, X=data.X**2))
    with pytest.raises(FdcError, match="no order to shift"):
        compute_curve(GaussianNB(), data, chance="shift")

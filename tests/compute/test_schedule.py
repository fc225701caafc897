"""Estimates and budgets, on a clock that only fits move."""

import re
from collections import Counter
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.naive_bayes import GaussianNB

from fdc_tracking import (
    Dataset,
    Dropping,
    DroppingCurve,
    Each,
    Elimination,
    Forward,
    Learning,
    NoSweep,
    Outage,
    Time,
    TimeByTime,
    Validation,
    compute_curve,
    summarize,
)
from fdc_tracking.compute import meter, workers
from fdc_tracking.compute.engine import evaluate, prepare
from fdc_tracking.compute.schedule import Schedule
from fdc_tracking.compute.shortcuts.families.ridge import LeaveOneOut
from fdc_tracking.compute.workers import Workers
from fdc_tracking.data.pseudo import pseudo_population
from fdc_tracking.errors import ConfigError

RNG = np.random.default_rng(0)
Y = np.arange(60) % 2
X = RNG.standard_normal((60, 16)) + Y[:, None]
DATA = Dataset(X, Y)
BINS = Dataset(X, Y, units=np.arange(16) % 2, times=np.arange(16) // 2)
SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400}
CUT = partial(pytest.warns, UserWarning, match="draws, since time ran out.*max_minutes")


class Slow(ClassifierMixin, BaseEstimator):
    """A nearest mean, whose fit takes ``seconds`` times the share of the data, to a ``power``."""

    time, fits, stop_at = 0.0, Counter(), None

    def __init__(self, seconds=10, power=1):
        self.seconds, self.power = seconds, power

    def fit(self, own, y):
        own = np.asarray(own)
        if Slow.fits.total() == Slow.stop_at:
            raise KeyboardInterrupt
        Slow.time += self.seconds * (own.size / X.size) ** self.power
        Slow.fits[own.tobytes()] += 1
        self.classes_, self.middle_ = np.array([0, 1]), own.mean(axis=0)
        self.coef_ = own[y == 1].mean(axis=0) - self.middle_
        return self

    def predict(self, own):
        return ((np.asarray(own) - self.middle_) @ self.coef_ > 0).astype(int)


def hits(model, own, y):
    return np.mean(model.predict(own) == y)


def curve_of(data=DATA, model=None, **options):
    return compute_curve(model or Slow(), data, **{"cv": 2, "n_jobs": 1, "scoring": hits} | options)


@pytest.fixture(autouse=True)
def simulated_clock(monkeypatch):
    monkeypatch.setattr(meter, "clock", lambda: Slow.time)
    for name, value in (("time", 0.0), ("fits", Counter()), ("stop_at", None)):
        monkeypatch.setattr(Slow, name, value)


def said(pattern, text):
    count, unit = re.search(rf"{pattern} about (\d+) (second|minute|hour|day)", text).groups()
    return int(count) * SECONDS[unit]


def assert_same(curve, other):
    pd.testing.assert_frame_equal(curve.table(), other.table(), check_exact=True)
    pd.testing.assert_frame_equal(curve.points(), other.points(), check_exact=True)
    pd.testing.assert_frame_equal(curve.predictions(), other.predictions())
    assert summarize(curve) == summarize(other)
    if curve.subsets:
        assert np.array_equal(curve.subsets.rankings, other.subsets.rankings)


WORK = {
    "dropping": {"sweep": Dropping(draws=2)},
    "each": {"sweep": Each()},
    "forward": {"sweep": Forward(max_size=10), "cv": [(np.arange(50), np.arange(50, 60))]},
    "elimination": {"sweep": Elimination()},
    "learning": {"sweep": Learning()},
    "time": {"sweep": Time(), "data": BINS},
    "time by time": {"sweep": TimeByTime(), "data": BINS},
    "shuffles": {"sweep": Dropping([1, 4, 16], 2), "chance": {"name": "permute", "draws": 10}},
    "growing folds": {"sweep": Dropping([1, 4, 16], 3), "cv": "time"},
    "one point, predicted and refitted": {"sweep": NoSweep(), "refit": True},
}


@pytest.mark.parametrize("power", [pytest.param(0, marks=pytest.mark.stress), 1])
@pytest.mark.parametrize("work", WORK)
def test_the_first_estimate_is_within_a_factor_of_two(work, power, capsys, monkeypatch):
    monkeypatch.setattr("fdc_tracking.compute.sweeps.forward.INNER_FOLDS", 2)
    curve_of(model=Slow(1000, power), progress=True, **WORK[work])
    assert 0.5 < said("This will take", capsys.readouterr().err) / Slow.time < 2


def test_a_grid_is_sampled_from_all_over(capsys):
    curve_of(sweep=Validation("seconds", range(10, 200, 10)), progress=True)
    assert 0.5 < said("This will take", capsys.readouterr().err) / Slow.time < 2


def test_the_estimate_moves_with_every_fit_and_allows_for_workers():
    def estimates(n_jobs):
        def watch(schedule):
            seen.append((Slow.fits.total(), schedule.left))
            if len(seen) == 5:
                raise KeyboardInterrupt

        seen, study = [], prepare(Slow(power=0), DATA, Dropping(), cv=2)
        with pytest.raises(KeyboardInterrupt):
            Schedule(study, Workers(n_jobs), watch=watch).scores(study)
        return np.transpose(seen)

    (fits, alone), (_, shared) = estimates(1), estimates(2)
    assert fits.tolist() == [1, 2, 3, 4, 5]
    assert shared / alone == pytest.approx(0.5, abs=0.05)


def test_a_resumed_run_is_told_what_is_left(tmp_path, capsys):
    options = {"sweep": Dropping([2, 8], draws=10), "checkpoint": tmp_path}
    Slow.stop_at = 32
    with pytest.raises(KeyboardInterrupt):
        curve_of(model=Slow(100), **options)
    Slow.stop_at, Slow.time = None, 0
    curve_of(model=Slow(100), progress=True, **options)
    assert 0.5 < said("This will take", capsys.readouterr().err) / Slow.time < 2


def test_nothing_is_said_of_a_run_under_a_minute(capsys):
    curve_of(model=Slow(1, 0), sweep=Dropping([2, 8], draws=10), progress=True)
    assert 30 < Slow.time < 60
    assert "about" not in capsys.readouterr().err


@pytest.mark.stress
@pytest.mark.parametrize(
    ("first", "change", "second"),
    [
        ({"sweep": Dropping([2, 8])}, "the sweep's draws=5", {"sweep": Dropping([2, 8], 5)}),
        ({"sweep": Each(), "cv": 5}, "cv=2", {"sweep": Each(), "cv": 2}),
        (
            {"sweep": NoSweep(), "chance": "permute"},
            "the chance's draws=20",
            {"sweep": NoSweep(), "chance": {"name": "permute", "draws": 20}},
        ),
    ],
)
def test_the_change_that_is_offered_takes_as_long_as_it_says(first, change, second, capsys):
    curve_of(progress=True, **first)
    promised, Slow.time = said(f"With {change} it would take", capsys.readouterr().err), 0
    curve_of(**second)
    assert 0.5 < promised / Slow.time < 2


def test_a_model_with_a_shortcut_is_offered_where_one_serves(capsys):
    curve_of(model=Slow(100), sweep=Dropping([2, 8], 4), scoring="accuracy", progress=True)
    assert "With estimator='shrunk_lda' it would take" in capsys.readouterr().err


def test_the_default_ridge_is_offered_its_form_for_many_rows(capsys, monkeypatch):
    leave_one_out = LeaveOneOut.scores

    def slowly(*arguments):
        Slow.time += 100
        return leave_one_out(*arguments)

    monkeypatch.setattr(LeaveOneOut, "scores", slowly)
    compute_curve("auto", X, X[:, 0] + RNG.random(60), cv=2, n_jobs=1, progress=True)
    assert "With estimator='ridge_gcv' it would take" in capsys.readouterr().err


def pseudo():
    files = {name: Dataset(pd.DataFrame(X[:, at : at + 4]), Y) for at, name in enumerate("ab")}
    return pseudo_population(files, name="both", trials=10, seed=0)


BUDGETED = {
    "dropping": (partial(Dropping, [2, 8, 16]), {}),
    "learning": (partial(Learning, [10, 20]), {}),
    "shuffles": (partial(Dropping, [2, 8]), {"chance": {"name": "permute", "draws": 7}}),
    "pseudo-population": (partial(Dropping, [2, 8]), {"data": pseudo()}),
}


@pytest.mark.parametrize(
    "name",
    [
        "shuffles",
        *(pytest.param(name, marks=pytest.mark.stress) for name in BUDGETED if name != "shuffles"),
    ],
)
def test_a_budget_gives_the_curve_of_fewer_draws_and_resuming_repeats_no_fit(name, tmp_path):
    sweep, options = BUDGETED[name]
    options = options | {"model": Slow(10, 0)}
    whole = curve_of(sweep=sweep(20), **options)
    all_fits, minutes, Slow.time, Slow.fits = Slow.fits, Slow.time / 60 / 2, 0, Counter()
    with CUT():
        cut = curve_of(sweep=sweep(20), max_minutes=minutes, checkpoint=tmp_path, **options)
    assert 3 < cut.n_draws < 20
    assert Slow.time == pytest.approx(60 * minutes, abs=2 * 2 * 10)  # a draw
    assert_same(curve_of(sweep=sweep(20), checkpoint=tmp_path, **options), whole)
    assert Slow.fits & all_fits == all_fits
    assert all(Slow.fits[fit] == count for fit, count in all_fits.items())
    assert_same(cut, curve_of(sweep=sweep(cut.n_draws), **options))


@pytest.mark.stress
def test_more_minutes_go_on_after_an_interruption(tmp_path):
    options = {"sweep": Dropping([2, 8]), "checkpoint": tmp_path, "model": Slow(10, 0)}
    Slow.stop_at = 18  # in the fifth draw
    with pytest.raises(KeyboardInterrupt):
        curve_of(max_minutes=6, **options)
    Slow.stop_at = None
    with CUT():
        assert curve_of(max_minutes=4, **options).n_draws > 6
    assert_same(curve_of(max_minutes=60, **options), whole := curve_of(sweep=Dropping([2, 8])))
    assert Slow.fits.total() == 2 * (whole.evaluation.refits + 2)


def test_more_draws_go_on_from_a_single_one(tmp_path):
    curve_of(sweep=Dropping([2, 8], 1), checkpoint=tmp_path)
    more = curve_of(sweep=Dropping([2, 8], 3), checkpoint=tmp_path)
    assert Slow.fits.total() == 2 * (2 * 3 + 1)
    assert_same(more, curve_of(sweep=Dropping([2, 8], 3)))


def test_another_seed_with_the_same_first_draw_reuses_nothing(tmp_path):
    narrow = Dataset(X[:, :2], Y)
    one, other = (curve_of(narrow, sweep=Dropping([1], 6, seed)) for seed in (0, 2))
    assert np.array_equal(one.subset(1), other.subset(1))
    curve_of(narrow, sweep=Dropping([1], 6, 0), checkpoint=tmp_path)
    assert_same(curve_of(narrow, sweep=Dropping([1], 6, 2), checkpoint=tmp_path), other)


@pytest.mark.parametrize("sweep", [Dropping, Outage])
def test_three_draws_are_made_however_short_the_budget(sweep, monkeypatch):
    monkeypatch.setattr(meter, "clock", partial(next, iter(range(10**6))))
    with CUT():
        cut = compute_curve(GaussianNB(), DATA, sweep=sweep([2, 8]), max_minutes=1e-3, n_jobs=1)
    assert_same(cut, compute_curve(GaussianNB(), DATA, sweep=sweep([2, 8], draws=3), n_jobs=1))


def test_the_visualizer_takes_a_budget(ax):
    with CUT():
        assert (
            DroppingCurve(Slow(), ax, [2], cv=2, max_minutes=0.01, n_jobs=1)
            .fit(X, Y)
            .curve_.n_draws
            == 3
        )


@pytest.mark.stress
def test_workers_keep_to_a_budget_and_report_from_inside_their_tasks(monkeypatch):
    monkeypatch.setattr(meter, "clock", partial(next, iter(range(10**6))))
    monkeypatch.setattr(meter, "REPORT_SECONDS", 0.001)
    monkeypatch.setattr(workers, "WORKER_START_SECONDS", -1)
    options, shares = {"cv": 2, "chance": None, "shortcuts": False}, set()
    study = prepare(GaussianNB(), DATA, Dropping(), max_minutes=1e-3, **options)
    cut = evaluate(study, Workers(2), watch=lambda s: shares.update(s.meter.board[:, meter.SHARE]))
    assert any(0 < share < 0.99 for share in shares)
    whole = compute_curve(GaussianNB(), DATA, sweep=Dropping(draws=3), n_jobs=1, **options)
    pd.testing.assert_frame_equal(cut.table(), whole.table(), check_exact=True)


@pytest.mark.parametrize("minutes", [0, -1, "5", True, np.nan])
def test_a_budget_is_a_number_above_0(minutes):
    with pytest.raises(ConfigError, match="Give a number of minutes above 0"):
        curve_of(max_minutes=minutes)


@pytest.mark.parametrize("sweep", [Forward(), Each(), NoSweep()])
def test_a_sweep_without_draws_refuses_a_budget_before_any_fit(sweep):
    with pytest.raises(ConfigError, match=r"max_minutes lowers sweep\.draws"):
        curve_of(sweep=sweep, max_minutes=1)
    assert not Slow.fits

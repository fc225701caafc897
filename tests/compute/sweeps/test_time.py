from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fdc_tracking import Dataset, FdcError, Time, compute_curve, plot_curve, summarize
from fdc_tracking.decoders import shrunk_lda

TIMES = [-100, -50, 0, 50, 100, 150]


def recording(seed=0, effect=3.0):
    """(trial, unit, bin) counts, in which the bins from 50 and from 100 tell the class."""
    rng = np.random.default_rng(seed)
    y = np.tile([0, 1], 60)
    rates = np.full((120, 5, 6), 4.0)
    rates[:, :3, 3:5] += effect * y[:, None, None]
    counts = rng.poisson(rates).astype(float)
    units, times = np.repeat(list("abcde"), 6), np.tile(TIMES, 5)
    return counts, Dataset(counts.reshape(120, -1), y, units=units, times=times)


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(StandardScaler(), shrunk_lda()),
        LinearDiscriminantAnalysis(),
        GaussianNB(),
        KNeighborsClassifier(),
        Ridge(),
    ],
    ids=lambda model: type(model).__name__,
)
@pytest.mark.parametrize(
    ("sweep", "x", "bins"),
    [(Time(), TIMES, 1), (Time(150), TIMES[:4], 3), (Time(100, 150), [-100, 50], 2)],
)
def test_each_window_scores_as_its_summed_bins_do(model, sweep, x, bins):
    counts, data = recording()
    curve = compute_curve(model, data, sweep=sweep, cv=3)
    assert list(curve.x) == x
    assert curve.evaluation.evaluator != "refit"
    for point, start in enumerate(x):
        summed = counts[:, :, TIMES.index(start) :][:, :, :bins].sum(axis=2)
        plain = cross_val_score(model, summed, data.y, cv=3)
        assert curve.primary.valid[point, :, 0] == pytest.approx(plain)


def test_columns_may_come_in_any_order_and_one_without_a_time_is_in_no_window():
    _, data = recording()
    order = np.random.default_rng(1).permutation(30)
    mixed = Dataset(
        np.column_stack([data.X[:, order], data.y]),
        data.y,
        units=[*data.units[order], "answer"],
        times=[*data.times[order], np.nan],
    )
    ours, plain = (compute_curve(GaussianNB(), d, sweep=Time(100)) for d in (mixed, data))
    assert ours.primary.mean() == pytest.approx(plain.primary.mean())


def test_no_window_spans_missing_bins():
    _, data = recording()
    gapped = replace(data, times=np.tile([0, 0.1, 0.2, 0.7, 0.8, 0.9], 5), time_unit="s")
    assert compute_curve(GaussianNB(), gapped, sweep=Time(0.2)).x == (0, 0.1, 0.7, 0.8)


def test_the_answer_names_the_peak_and_the_times_that_beat_chance():
    curve = compute_curve(GaussianNB(), replace(recording()[1], time_unit="ms"), sweep=Time())
    summary = summarize(curve)
    assert summary.clear_times == (50, 100)
    assert f"at {summary.best_x} ms" in summary.sentence
    assert "beats chance from 50 to 100 ms" in " ".join(summary.notes)
    assert plot_curve(curve).get_xlabel() == "Time (ms)"


def test_the_final_model_sums_its_window_itself():
    counts, data = recording()
    curve = compute_curve(GaussianNB(), data, sweep=Time(100), holdout=20, refit=True)
    assert curve.x[curve.final.point] == 50
    summed = counts[:, :, 3:5].sum(axis=2)
    plain = GaussianNB().fit(summed[:100], data.y[:100])
    assert np.array_equal(curve.final.estimator.predict(data.X), plain.predict(summed))
    assert curve.final.holdout_score == plain.score(summed[100:], data.y[100:])


@pytest.mark.parametrize(
    ("sweep", "changes", "message"),
    [
        (Time(), {"times": None}, "has no time bins"),
        (Time(400), {}, "no window of 400 fits inside the data, whose bins run from -100 to 200"),
        (Time(75), {}, "no whole number of bins, which are 50 long. Try 100"),
        (Time(step=-1), {}, "sweep.step is -1"),
        (Time(100), {"units": None}, "it needs units"),
    ],
)
def test_what_gives_no_windows_is_refused(sweep, changes, message):
    with pytest.raises(FdcError, match=message):
        compute_curve(GaussianNB(), replace(recording()[1], **changes), sweep=sweep)


def test_a_peak_that_is_the_luck_of_many_bins_does_not_beat_chance():
    rng, times = np.random.default_rng(1000), np.tile(np.arange(40), 4)
    y = rng.permutation(120) % 2
    noise = Dataset(rng.standard_normal((120, len(times))), y, times=times)
    curve = compute_curve(GaussianNB(), noise, sweep=Time())
    assert curve.primary.mean().max() > 0.5 + norm.isf(0.05 / 40) * 0.5 / np.sqrt(120)
    assert not summarize(curve).beats_chance

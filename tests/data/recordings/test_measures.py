import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import welch

from fdc_tracking import FdcError, Recording, load_dataset
from fdc_tracking.data.recordings.measures import MEASURES
from tests.data.recorders import LABELS, ONSETS, SPIKES, counted_in

RATE = 100
VOLTS = np.random.default_rng(0).normal(size=(40 * RATE, 3))
TRIALS = pd.DataFrame({"start_time": ONSETS, "side": LABELS})
FORMULAS = {
    "mean": np.mean,
    "log_std": lambda x: np.log(np.std(x)),
    "log_length": lambda x: np.log(np.mean(np.abs(x[1:] - x[:-1]))),
}


def load(samples=VOLTS, **keys):
    recording = Recording(samples=samples, rate=RATE, trials=TRIALS)
    return load_dataset(recording, **{"target": "side", "window": [0, 1]} | keys)


def each_window(function, seconds=1):
    starts = (ONSETS * RATE).astype(int)
    return np.array([[function(x) for x in VOLTS[s : s + int(seconds * RATE)].T] for s in starts])


@pytest.mark.parametrize("name", MEASURES)
def test_a_measure_is_its_formula(name):
    data = load(measures=name)
    assert_allclose(data.X, each_window(FORMULAS[name]))
    assert list(data.X) == [f"channel_{n}__{name}" for n in range(3)]


@pytest.mark.parametrize("seconds", [0.5, 2.5])
def test_a_band_is_the_log_of_its_mean_power_without_its_upper_edge(seconds):
    def power(x):
        frequencies, density = welch(x, RATE, nperseg=min(RATE, len(x)))
        return np.log(density[(frequencies >= 8) & (frequencies < 14)].mean())

    assert_allclose(load(bands=[[8, 14]], window=[0, seconds]).X, each_window(power, seconds))


def test_columns_are_named_for_channel_measure_and_bin():
    data = load(bands=[[8, 14]], measures=["mean"], bin=0.5, features="channel_1")
    assert list(data.X) == [f"channel_1__{m}__t{t}" for m in ("mean", "8-14Hz") for t in (0, 0.5)]
    assert data.times.tolist() == [0, 0.5, 0, 0.5]
    assert_allclose(data.X.iloc[:, 0], each_window(np.mean, 0.5)[:, 1])


def largest(x):
    x.sort()
    return x[-1]


def test_a_users_function_gets_one_channels_window_and_may_write_into_it():
    data = load(measures=[f"{__name__}.largest", np.median, "log_length"])
    expected = [each_window(f) for f in (np.max, np.median, FORMULAS["log_length"])]
    assert_allclose(data.X, np.stack(expected, axis=2).reshape(12, -1))
    assert list(data.X)[:2] == ["channel_0__largest", "channel_0__median"]


def test_a_flat_window_has_no_logarithm():
    volts = VOLTS.copy()
    volts[200:300, 0] = 0.1
    missing = load(volts, measures=[*MEASURES], bands=[[8, 14]]).X.isna()
    assert_array_equal(np.argwhere(missing), [[0, 1], [0, 2], [0, 3]])


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"bands": [[30, 51]]}, "past half that rate"),
        ({"bands": [[13, 8]]}, "from below to"),
        ({"bands": [[8.2, 8.7]]}, "1 Hz apart"),
        ({"bands": [[8, 13]], "bin": 0.05}, "5 samples, too few for 8-13Hz"),
        ({"bin": 0.005}, "0 samples, too few for mean"),
        ({"measures": "log_sd"}, "Did you mean 'log_std'"),
        ({"measures": "numpy.nothing"}, "cannot be imported"),
        ({"measures": "numpy.abs"}, "return one number"),
        ({"measures": ["mean", "numpy.mean"]}, "two measures are called 'mean'"),
        ({"window": [100, 200]}, "its samples from 0 to 40 s"),
        ({"rate": 50}, "not for a Recording"),
    ],
)
def test_what_cannot_be_measured_is_refused(keys, said):
    with pytest.raises(FdcError, match=said):
        load(**keys)


@pytest.mark.parametrize("samples", [VOLTS.T, pd.DataFrame(VOLTS), dict(enumerate(VOLTS.T))])
def test_samples_come_in_any_plain_form(samples):
    assert_allclose(load(samples).X, each_window(np.mean))


def test_spikes_come_in_any_order_and_units_are_matched_by_name():
    spikes = {name: list(times[::-1]) for name, times in zip("abc", SPIKES, strict=True)}
    units = pd.DataFrame({"area": ["S1", "M1", "M1"]}, index=list("cab"))
    trials = TRIALS.rename(columns={"start_time": "cue"})
    recording = Recording(spikes=spikes, trials=trials, units=units)
    data = load_dataset(recording, target="side", align="cue", window=[0, 1], where={"area": "M1"})
    assert_array_equal(data.X, counted_in(ONSETS, 1)[:, :2])
    with pytest.raises(FdcError, match=r"with dataset\.align"):
        load_dataset(recording, target="side", window=[0, 1])
    with pytest.raises(FdcError, match="is for samples"):
        load_dataset(recording, target="side", align="cue", window=[0, 1], measures="mean")


TIMES = np.arange(len(VOLTS)) / RATE


@pytest.mark.parametrize("place", [TIMES, (TIMES, TIMES), pd.Series(TIMES, TIMES)])
def test_samples_are_binned_along_a_series_with_their_history(place):
    recording = Recording(samples=VOLTS, rate=RATE, series={"place": place})
    data = load_dataset(recording, target="place", bin=1, lags=1)
    means = VOLTS.reshape(40, RATE, 3).mean(axis=1)
    assert_allclose(data.X, np.c_[means[1:39], means[:38]])
    assert_allclose(data.y, np.arange(1.5, 39))


@pytest.mark.parametrize(
    ("parts", "said"),
    [
        ({"samples": VOLTS}, "samples and a rate"),
        ({"samples": VOLTS, "rate": 0}, "above 0"),
        ({"samples": VOLTS[:200].reshape(20, 30), "rate": 1}, "does not show the channels"),
        ({"samples": {"a": [1, 2], "b": [1, 2, 3]}, "rate": 1}, "one value at each time"),
        ({"spikes": {"a": ["x"]}}, "must be real numbers"),
        ({"spikes": SPIKES, "units": {"area": ["M1"]}}, "each of the 3 units"),
    ],
)
def test_arrays_that_do_not_fit_are_refused(parts, said):
    with pytest.raises(FdcError, match=said):
        Recording(**parts)

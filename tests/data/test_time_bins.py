import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.naive_bayes import GaussianNB

from fdc_tracking import Time, compute_curve
from fdc_tracking.data import load_dataset

COUNTS = np.random.default_rng(0).poisson(6, size=(8, 2, 4))
NAMES = [f"n{unit}__t{ms}" for unit in range(2) for ms in (-50, 0, 50, 100)]
FRAME = pd.DataFrame(COUNTS.reshape(8, -1), columns=NAMES).assign(label=["a", "b"] * 4)
TEXT, UNITS = FRAME.to_csv(index=False), "(.*)__t(.*)"


def test_a_second_group_is_the_time(load):
    data = load(FRAME.assign(pupil=COUNTS[:, 0, 0] / 7).to_csv(index=False), units=UNITS)
    assert_array_equal(data.times, [-50, 0, 50, 100] * 2 + [np.nan])
    assert (data.bin_width, data.time_unit) == (50, "")


def test_a_window_keeps_the_bins_before_its_end(load):
    assert_array_equal(load(TEXT, units=UNITS, window=[0, 100]).X, COUNTS[..., 1:3].reshape(8, -1))
    data = load(TEXT, units=UNITS, window=[-20, 120])
    assert (data.times.tolist(), "from 0 to 100" in data.notes[0]) == ([0, 50] * 2, True)


def test_bins_are_summed_in_whatever_order_the_columns_are(load):
    data = load(FRAME.iloc[:, ::-1].to_csv(index=False), units=UNITS, bin=100)
    assert_array_equal(data.X.iloc[:, ::-1], COUNTS.reshape(8, 4, 2).sum(axis=2))
    assert (data.times.tolist(), data.units, data.bin_width) == (
        [50, -50] * 2,
        ("n1", "n1", "n0", "n0"),
        100,
    )


def test_a_missing_value_or_a_code_is_never_summed_as_a_number(load, refusal):
    coded = FRAME.assign(n0__t0=np.r_[-999, -999, COUNTS[2:, 0, 1]]).to_csv(index=False)
    assert "looks like a code" in refusal(coded, units=UNITS, bin=200)
    assert load(coded, units=UNITS, bin=200, missing=-999).X.isna().sum().tolist() == [2, 0]


def test_a_bin_that_lacks_a_part_is_left_out(load):
    data = load(TEXT, units=UNITS, bin=100, exclude="n0__t0")
    assert list(data.X) == ["n0__t50", "n1__t-50", "n1__t50"]
    assert "'n0__t-50'" in data.notes[0]


def test_the_channels_of_one_unit_are_summed_apart(load):
    data = load(TEXT, units=r"(n)\d__t(.*)", bin=200)
    assert_array_equal(data.X, COUNTS.sum(axis=2))


def test_an_arrays_bins_have_their_index_as_time(load, tmp_path):
    np.savez(tmp_path / "day.npz", X=COUNTS, label=[0, 1] * 4)
    data = load(tmp_path / "day.npz", window=[2, 4], bin=2)
    assert_array_equal(data.X, COUNTS[..., 2:].sum(axis=2))
    assert data.times.tolist() == [2, 2]


@pytest.mark.parametrize("units", ["(.*)__(t.*)", r"(n(\d))__"])
def test_a_second_group_that_is_no_time_is_ignored(load, refusal, units):
    assert load(TEXT, units=units).times is None
    assert "finds no number" in refusal(TEXT, units=units, bin=100)


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"window": [0, 500]}, "run from -50 to 150 in steps of 50"),
        ({"window": [0.1, 0.2]}, "holds no whole bin"),
        ({"bin": 75}, "a multiple"),
        ({"bin": 500}, "longer than the time from -50 to 150"),
    ],
)
def test_a_window_or_bin_that_does_not_fit_is_refused(refusal, keys, said):
    assert said in refusal(TEXT, units=UNITS, **keys)


def test_a_code_is_a_missing_value_in_a_file_that_has_the_longer_bins_already(tmp_path):
    FRAME.to_csv(tmp_path / "fine.csv", index=False)
    coarse = FRAME[[*NAMES[::2], "label"]].assign(n0__t50=np.r_[-999, COUNTS[1:, 0, 2]])
    coarse.to_csv(tmp_path / "coarse.csv", index=False)
    keys = {"target": "label", "units": UNITS, "bin": 100, "missing": -999, "combine": "rows"}
    assert load_dataset(tmp_path / "*.csv", **keys).X.isna().sum().tolist() == [0, 1, 0, 0]


@pytest.mark.parametrize("step", [100 / 3, 25 / 3, 1000 / 256])
def test_rounded_times_are_bins_like_any_other(load, step):
    times, label = np.rint(step * np.arange(12)).astype(int), np.tile([0, 1], 30)
    counts = np.random.default_rng(0).poisson(6, size=(60, 12))
    counts[:, 3] += 20 * label
    frame = pd.DataFrame(counts, columns=[f"n__t{time}" for time in times]).assign(label=label)
    data = load(frame.to_csv(index=False), units=UNITS)
    curve = compute_curve(GaussianNB(), data, sweep=Time())
    assert (curve.x, curve.primary.mean().argmax()) == (tuple(times), 3)
    assert compute_curve(GaussianNB(), data, sweep=Time(width=3 * step)).x == tuple(times[:10])
    summed = load(frame.to_csv(index=False), units=UNITS, bin=3 * step)
    assert_array_equal(summed.X, counts.reshape(60, 4, 3).sum(axis=2))


def test_rows_that_are_crops_of_one_trial_are_refused(refusal, tmp_path):
    trials = np.random.default_rng(0).normal(size=(20, 2, 100))
    crops = [trial[:, start : start + 50] for trial in trials for start in range(0, 50, 5)]
    np.savez(tmp_path / "crops.npz", X=crops, label=np.repeat([0, 1] * 10, 10))
    assert "share 90% of their windows" in refusal(tmp_path / "crops.npz")

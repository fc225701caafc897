import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

from fdc_tracking import NoSweep, Recording, compute_curve, load_dataset, summarize

RNG = np.random.default_rng(0)
RAW = RNG.normal(size=(200, 2))
KEYS = {"rate": 20, "bin": 0.5}


def text(**columns):
    return pd.DataFrame({"a": RAW[:, 0], "b": RAW[:, 1]} | columns).to_csv(index=False)


def measured(starts, size=10):
    """Windows × (channels × measures), by the formulas."""
    x = np.array([RAW[start : start + size].T for start in starts])
    parts = x.mean(axis=2), np.log(x.std(axis=2)), np.log(np.abs(np.diff(x)).mean(axis=2))
    return np.stack(parts, axis=2).reshape(len(x), -1)


def test_windows_start_afresh_at_each_class_and_a_rest_is_left_out(load):
    data = load(text(label=np.repeat(["x", "y", "x"], [25, 9, 166]), n=np.arange(200)), **KEYS)
    assert_allclose(data.X, measured([0, 10, *range(34, 194, 10)]))
    assert list(data.X)[:4] == ["a__mean", "a__log_std", "a__log_length", "b__mean"]
    assert (data.units, set(data.y)) == (tuple("aaabbb"), {"x"})
    assert data.notes == (
        "Left out row counters: 'n'.",
        "Left out 20 samples that fill no whole window.",
    )


@pytest.mark.parametrize(
    ("column", "keys"),
    [
        (np.repeat([1, 2], [95, 105]), {"groups": "c"}),
        ([f"s{n < 95}_{n}" for n in range(200)], {"groups": "c", "groups_from": "(.*)_"}),
        (np.repeat([1, 2], [95, 105]), {"conditions": "c"}),
        (np.repeat([1, 0, 1], [94, 1, 105]), {"where": {"c": 1}}),
        (np.repeat([1, np.nan, 1], [94, 1, 105]), {"target": "c"}),
        (np.r_[RNG.normal(size=94), np.nan, RNG.normal(size=105)], {"target": "c"}),
    ],
)
def test_no_window_spans_a_group_a_condition_or_a_row_that_is_left_out(load, column, keys):
    data = load(text(label="x", c=column), **KEYS | keys)
    assert_allclose(data.X, measured([*range(0, 90, 10), *range(95, 195, 10)]))


def test_no_window_spans_two_files_or_a_jump_of_the_clock(load, tmp_path):
    times = np.r_[np.arange(95), 100 + np.arange(105)] / 20
    expected = measured([*range(0, 90, 10), *range(95, 195, 10)])
    assert_allclose(load(text(label="x", time=times), **KEYS).X, expected)
    header, *lines = text(label="x").splitlines(keepends=True)
    for name, part in (("1.csv", lines[:95]), ("2.csv", lines[95:])):
        (tmp_path / name).write_text(header + "".join(part))
    assert_allclose(load(tmp_path / "?.csv", combine="rows", **KEYS).X, expected)


@pytest.mark.parametrize("force", [RNG.normal(size=200), RNG.integers(0, 60, 200)])
def test_a_measured_target_and_weights_are_their_means(load, force):
    weights = RNG.integers(1, 3, 200)
    data = load(text(label=force, w=weights), weights="w", classes=False, **KEYS)
    assert_allclose(data.y, force.reshape(20, 10).mean(axis=1))
    assert_allclose(data.weights, weights.reshape(20, 10).mean(axis=1))
    assert data.groups is None


def test_angles_are_averaged_the_short_way_round(load):
    swing = RNG.uniform(1, 20, 100)
    angles = (350 + np.c_[swing, -swing].ravel()) % 360
    assert_allclose(load(text(label=angles), circular="degrees", classes=False, **KEYS).y, 350)


def test_a_window_need_not_be_a_whole_number_of_samples(load):
    data = load(text(label="x"), rate=25, bin=0.1, measures="mean", features="a")
    parts = np.arange(200) * 2 // 5
    assert_allclose(data.X["a__mean"], pd.Series(RAW[:, 0]).groupby(parts).mean())


def test_units_and_features_go_by_the_channels_names(load):
    content = text(label="x", wrist_x=RNG.normal(size=200), wrist_y=RNG.normal(size=200))
    data = load(content, units="(.*)_[xyz]$", exclude="a", **KEYS)
    assert data.units == ("b",) * 3 + ("wrist",) * 6
    data = load(content, features=["*_y", "a__mean"], exclude="*_log_std", **KEYS)
    assert list(data.X) == ["a__mean", "wrist_y__mean", "wrist_y__log_length"]


@pytest.mark.parametrize("name", ["day.npz", "day.mat"])
def test_an_array_of_samples_is_a_table_too(load, tmp_path, name):
    arrays = {"emg": RAW, "glove": RAW[::-1], "label": np.repeat([1, 2], 100)}
    np.savez(tmp_path / "day.npz", **arrays)
    savemat(tmp_path / "day.mat", arrays)
    assert_allclose(load(tmp_path / name, features="emg", **KEYS).X, measured(range(0, 200, 10)))


def test_each_run_of_a_class_is_a_group_where_folds_can_keep_it_whole(load):
    labels, runs = np.tile(np.repeat(["x", "y"], 20), 5), np.repeat(range(1, 11), 2)
    assert_array_equal(load(text(label=labels), **KEYS).groups, runs)
    recording = Recording(samples=RAW, rate=20, series={"label": labels})
    assert_array_equal(load_dataset(recording, target="label", bin=0.5).groups, runs[:-1])
    assert load(text(label=np.sort(labels)), **KEYS).groups is None


def test_history_does_not_reach_into_another_run(load):
    data = load(text(label=np.repeat(["x", "y"], 100)), lags=1, **KEYS)
    starts = np.r_[10:100:10, 110:200:10]
    assert_allclose(data.X, np.c_[measured(starts), measured(starts - 10)])


def test_events_cut_trials_out_of_a_table(load, tmp_path):
    (tmp_path / "events.tsv").write_text("onset\tlabel\n1\tx\n2.5\ty\n7\tx\n8\tz\n")
    keys = {"events": tmp_path / "events.tsv", "where": {"label": ["x", "y"]}, "exclude": "c"}
    data = load(text(c=RNG.normal(size=200)), rate=20, window=[0, 0.5], **keys)
    assert_allclose(data.X, measured([20, 50, 140]))


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"rate": 20}, "Set dataset.bin"),
        ({"bin": 0.5}, "set dataset.rate"),
        ({"bands": [[1, 2]]}, "dataset.bands needs dataset.rate"),
        ({"rate": 20, "bin": 500}, "at most 200 in a row"),
        ({"rate": 20, "bin": 0.05}, "1 sample, too few for log_std"),
        (KEYS | {"features": "c"}, "no column 'c'"),
    ],
)
def test_settings_that_do_not_fit_are_refused(refusal, keys, said):
    assert said in refusal(text(label="x"), **keys)


def test_a_code_for_missing_values_is_found_before_it_is_averaged(load, refusal):
    content = text(label="x", a=np.where(np.arange(200) % 50, RAW[:, 0], -9999))
    assert "-9999" in refusal(content, **KEYS)
    missing = load(content, missing=-9999, **KEYS).X["a__mean"].isna()
    assert_array_equal(np.flatnonzero(missing), [0, 5, 10, 15])


@pytest.mark.parametrize("name", ["day.rec", "day.csv"])
@pytest.mark.parametrize("scale", [0, 3, 3000])
def test_a_binary_file_is_not_taken_for_text_in_another_encoding(refusal, name, scale):
    content = b"header\n" + (scale * RNG.normal(size=5000)).astype("<i2").tobytes()
    said = refusal(content, name=name)
    assert ("dataset.format" in said, "encoding" in said, "CSV" in said) == (True, False, False)


@pytest.mark.parametrize(
    ("spread", "shift", "labels", "is_offered"),
    [
        (2, 0, np.arange(2000) // 250 % 2, True),
        (2, 0, np.arange(2000) // 1000, True),
        (2, 9, np.arange(2000) // 250 % 2, False),  # it scores well
        (2, 0, RNG.integers(0, 2, 2000), False),  # trials
        (0, 0, np.arange(2000) // 1000, False),  # trials, sorted by class
    ],
)
def test_raw_samples_that_score_badly_are_offered_a_rate(load, spread, shift, labels, is_offered):
    noise = np.random.default_rng(1).normal(size=(2, 2000)) * (1 + spread * labels)
    data = load(text(a=noise[0] + shift * labels, b=noise[1], label=labels))
    advice = summarize(compute_curve("auto", data, sweep=NoSweep())).advice
    assert any("dataset.rate=" in each for each in advice) == is_offered


def test_emg_with_labels_shuffled_by_whole_runs_stays_at_chance(real_data, tmp_path):
    """Folds that part the windows of a run score about 0.26 here."""
    scores = []
    for seed, file in enumerate(sorted(real_data("myo").iterdir())):
        table = pd.read_csv(file)
        runs = (table["gesture"] != table["gesture"].shift()).cumsum() - 1
        labels = np.random.default_rng(seed).permutation(table["gesture"].groupby(runs).first())
        table.assign(gesture=labels[runs]).to_parquet(path := tmp_path / "shuffled.parquet")
        data = load_dataset(path, target="gesture", conditions="cycle", rate=200, bin=0.5)
        scores.append(compute_curve("auto", data, sweep=NoSweep()).primary.mean()[0])
    assert np.mean(scores) == pytest.approx(1 / 7, abs=0.06)

import os

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fdc_tracking.data import limits, load_dataset
from fdc_tracking.data.load import values_of
from fdc_tracking.data.settings import FileSettings
from tests.data.recorders import (
    LABELS,
    ONSETS,
    SPIKES,
    counted_in,
    session,
    with_series,
    with_trials,
    written,
)

pynwb = pytest.importorskip("pynwb", reason="needs the extra nwb")

TIMES = 1 + np.arange(301) / 10
STARTS = 1 + np.arange(60) / 2


@pytest.fixture(scope="module")
def day(tmp_path_factory):
    """Most of what a file may hold, since writing one takes a while."""
    file = session(spikes=[])
    probe = file.create_device("probe")
    for area in ("V1", "CA1"):
        group = file.create_electrode_group(area, area, f"near {area}", probe)
        file.add_electrode(group=group, location=area)
    file.add_unit_column("depth", "depth")
    for unit, (electrodes, depth) in enumerate([([0], 10.0), ([1], 2.0), ([1, 1], 2.0)]):
        shuffled = np.random.default_rng(0).permutation(SPIKES[unit])
        file.add_unit(spike_times=shuffled, electrodes=electrodes, depth=depth, id=unit + 7)
    with_trials(
        file,
        cue=np.r_[ONSETS[:3] + 0.5, np.nan, ONSETS[4:] + 0.5],
        image=[b"car", b"face", b"kiwi"] * 4,
        marks=[["easy"], ["easy", "late"], ["hard"]] * 4,
        licks=[[0.1], [0.1, 0.2]] * 6,
        goal=[np.array([row, -row / 2]) for row in range(12)],
        depth=[1, 2] * 6,
        block=np.repeat([1, 2, 3], 4),
    )
    with_trials(file, ONSETS[:4], "practice", block=[1, 1, 2, 2])
    with_series(file, np.c_[TIMES**2, -TIMES], "place", timestamps=TIMES)
    stored = np.arange(301, dtype=np.int16)
    with_series(file, stored, starting_time=1.0, rate=10.0, conversion=0.5, offset=3.0)
    with_series(file, np.sin(TIMES), module="raw", timestamps=TIMES)
    with_series(file, np.where(TIMES < 9.3, 1, 5), "state", timestamps=TIMES)
    return written(file, tmp_path_factory.mktemp("nwb") / "day.nwb")


def test_spikes_are_counted_in_bins_of_each_trial_and_nothing_else_is_a_feature(day):
    data = load_dataset(day, target="image", window=[-0.2, 0.45], bin=0.2, noun="cells")
    expected = np.stack([counted_in(ONSETS + start, 0.2) for start in (-0.2, 0, 0.2)], axis=2)
    assert_array_equal(data.X, expected.reshape(12, 9))
    assert list(data.X)[:4] == ["unit_7__t-0.2", "unit_7__t0", "unit_7__t0.2", "unit_8__t-0.2"]
    assert data.units == tuple(np.repeat(["unit_7", "unit_8", "unit_9"], 3))
    assert data.times.tolist() == [-0.2, 0, 0.2] * 3
    assert (data.bin_width, data.time_unit, data.noun) == (0.2, "s", "cells")
    assert data.y.tolist() == ["car", "face", "kiwi"] * 4
    assert data.notes == ("Left out the time from 0.4 to 0.45, which is no whole bin of 0.2.",)


def test_a_trial_without_its_alignment_is_left_out_and_so_is_the_one_after_it(day):
    data = load_dataset(day, target="image", align="cue", window=[0, 1], lags=1)
    counts = counted_in(ONSETS + 0.5, 1).astype(float)
    counts[3] = np.nan
    expected = np.c_[counts, np.r_[[[np.nan] * 3], counts[:-1]]]
    assert_array_equal(data.X, np.delete(expected, [0, 3, 4], axis=0))
    assert "1 trial without 'cue'" in data.notes[0]


def test_a_spike_on_an_edge_belongs_to_the_bin_that_starts_there(save):
    path = save(with_trials(session([[0.0, 1.0, 1.3, 1.4, 9.0]]), [1.0, 5.0]))
    data = load_dataset(path, target="side", window=[0, 0.4], bin=0.1)
    assert data.X.to_numpy().tolist() == [[1, 0, 0, 1], [0, 0, 0, 0]]


def test_where_chooses_units_by_their_electrodes_and_trials_by_their_columns(day):
    keys = {"target": "image", "window": [0, 1]}
    data = load_dataset(day, where={"location": "ca1", "marks": ["easy", "hard"]}, **keys)
    assert_array_equal(data.X, counted_in(ONSETS, 1)[np.arange(12) % 3 != 1, 1:])
    assert list(load_dataset(day, where={"units.depth": 10}, **keys).X) == ["unit_7"]
    settings = FileSettings(name="file", path=str(day), where={"location": "CA1"}, **keys)
    assert values_of(settings, "units.id") == ["8", "9"]
    assert values_of(settings, "marks") == ["easy", "easy+late", "hard"]


def test_a_column_of_pairs_is_two_targets(day):
    data = load_dataset(day, target="goal", window=[0, 1])
    assert (data.target_names, data.y[3].tolist()) == (("goal_0", "goal_1"), [3, -1.5])


@pytest.mark.parametrize(
    ("target", "keys", "said"),
    [
        ("side", {}, "column of 'practice', 'trials'. Choose one"),
        ("side", {"trials": "test"}, "It has 'practice', 'trials'"),
        ("colour", {}, "'image', 'marks'"),
        ("image", {"window": None}, "end 2 to 2 s after it"),
        ("image", {"window": [200, 500]}, "outside the recording in every trial"),
        ("image", {"align": "image"}, "holds no time"),
        ("image", {"where": {"depth": 2}}, "Write trials.depth or units.depth"),
        ("image", {"where": {"location": "V2"}}, "is 'CA1', 'V1'"),
        ("image", {"bin": 1e-12}, "of memory allows. Set dataset.bin="),
        ("licks", {}, "a list of numbers for each row"),
        ("block", {"trials": "trials", "window": [0, 8]}, "share 62% of their windows"),
        ("speed", {"window": None, "bin": 1}, "any of 'behavior/speed', 'raw/speed'"),
        ("place", {}, "dataset.bin=0.1"),
    ],
)
def test_what_cannot_be_read_is_refused_with_what_there_is(refusal, day, target, keys, said):
    assert said in refusal(day, target, **{"window": [0, 1]} | keys)


def test_overlapping_windows_are_counted_whole_where_they_give_nothing_away(day):
    data = load_dataset(day, target="image", window=[0, 7])
    assert_array_equal(data.X, counted_in(ONSETS[:11], 7))
    assert "10 trials overlap" in data.notes[-1]
    assert len(load_dataset(day, target="goal_0", groups="block", window=[0, 4]).y) == 12


def test_a_file_without_units_says_what_it_has(refusal, save):
    assert "and no calcium or voltage traces. It has 'trials'" in refusal(
        save(with_trials(session([])))
    )


def test_unobserved_time_is_a_missing_value_and_never_silence(save):
    whole, halves = [[0.0, 40.0]], [[20.0, 40.0], [0.0, 2.5], [2.5, 17.5]]
    file = with_trials(session(obs_intervals=[whole, halves, whole]), np.r_[ONSETS, 50])
    file.add_invalid_time_interval(8.9, 9.5)
    file.add_invalid_time_interval(12.0, 14.0)  # from one window's end to the next one's start
    data = load_dataset(save(file), target="side", window=[0, 1])
    expected = counted_in(ONSETS, 1).astype(float)
    expected[5, 1] = np.nan
    assert_array_equal(data.X, np.delete(expected, 2, axis=0))
    assert "2 trials not observed throughout the window: rows '2', '12'" in data.notes[0]


def test_time_before_the_first_spikes_and_after_the_last_is_no_silence(save):
    spikes = [times[(times > 7.5) & (times < 30.5)] for times in SPIKES]
    file = with_series(with_trials(session(spikes)), np.arange(400.0), rate=10.0)
    path = save(file)
    assert load_dataset(path, target="side", window=[0, 1]).y.tolist() == LABELS[2:10]
    assert_allclose(load_dataset(path, target="speed", bin=1).y, 85 + 10 * np.arange(22))


def test_a_series_is_interpolated_at_the_centres_of_whole_bins(day):
    data = load_dataset(day, target="place", bin=0.7)
    starts = 1 + 0.7 * np.arange(42)
    assert_array_equal(data.X, counted_in(starts, 0.7))
    assert_allclose(data.y, np.c_[np.interp(starts + 0.35, TIMES, TIMES**2), -starts - 0.35])
    assert_array_equal(load_dataset(day, target="place_1", bin=0.7).y, data.y[:, 1])


def test_a_series_with_a_rate_is_converted_to_its_unit(day):
    data = load_dataset(day, target="behavior/speed", bin=0.5)
    assert_allclose(data.y, 3 + 0.5 * 10 * (STARTS + 0.25 - 1))


def test_no_state_is_made_up_between_two(day):
    assert set(load_dataset(day, target="state", bin=0.5).y) == {1, 5}


def test_bins_take_the_columns_of_the_trial_that_they_lie_in(day):
    data = load_dataset(day, target="place", bin=0.5, trials="practice", groups="id", lags=1)
    assert data.groups.tolist() == np.repeat(range(4), 4).tolist()
    starts = np.add.outer(ONSETS[:4], STARTS[:4] - 1).ravel()
    assert_array_equal(data.X, np.c_[counted_in(starts, 0.5), counted_in(starts - 0.5, 0.5)])


def test_nothing_is_interpolated_across_a_pause_or_a_lost_sample(save):
    times = TIMES[(TIMES < 10.05) | (TIMES > 12.95)]
    values = np.where(
        np.isclose(times, 20.2), np.nan, np.where(np.isclose(times, 25.2), -999, times)
    )
    path = save(with_series(session(), values, timestamps=times))
    data = load_dataset(path, target="speed", bin=0.5, lags=1, missing=-999)
    kept = STARTS[((STARTS < 10) | (STARTS >= 13)) & (STARTS != 20) & (STARTS != 25)]
    assert_allclose(data.y, kept + 0.25)
    assert_array_equal(data.X, np.c_[counted_in(kept, 0.5), counted_in(kept - 0.5, 0.5)])
    assert data.notes[:2] == (
        "Left out 6 bins in pauses of 'speed'.",
        "Left out 2 rows without 'speed'.",
    )


@pytest.mark.parametrize(
    ("unit", "turn", "circular"),
    [("degrees", 360, "degrees"), ("radians", 2 * np.pi, "radians"), ("meters", 360, "degrees")],
)
def test_a_compass_direction_goes_the_short_way_round(save, unit, turn, circular):
    path = save(
        with_series(session(), 1.7 * TIMES % 1 * turn, "head", compass=unit, timestamps=TIMES)
    )
    data = load_dataset(path, target="head", bin=0.5)
    assert data.circular == circular
    assert_allclose(data.y, 1.7 * (STARTS + 0.25) % 1 * turn)
    assert load_dataset(path, target="head", bin=0.5, circular=False).circular is None


def test_degrees_that_the_file_calls_radians_are_refused_until_named(refusal, save):
    path = save(with_series(session(), 50 * TIMES % 360, compass="radians", timestamps=TIMES))
    assert "dataset.circular=degrees" in refusal(path, "speed", bin=0.5)
    assert load_dataset(path, target="speed", bin=0.5, circular="degrees").y[0] == pytest.approx(
        62.5
    )


def test_counts_that_look_like_a_counter_or_a_code_are_kept(save):
    counts = [np.arange(12), np.r_[999, 999, [1, 2] * 5]]
    spikes = [np.repeat(ONSETS + 0.5, each) for each in counts]
    path = save(with_trials(session(spikes, obs_intervals=[[[0.0, 40.0]]] * 2)))
    assert_array_equal(load_dataset(path, target="side", window=[0, 1]).X.T, counts)


def test_the_size_of_the_file_does_not_count(save):
    path = save(with_trials(session()))
    os.truncate(path, limits.MOST_BYTES + 1)
    assert load_dataset(path, target="side", window=[0, 1]).X.shape == (12, 3)


@pytest.mark.parametrize("layout", ["max_electrode", "peak_channel_id", "waveform_mean"])
def test_a_unit_lies_at_its_peak_channel(save, layout):
    file = session(spikes=[])
    group = file.create_electrode_group("a", "a", "brain", file.create_device("probe"))
    for number, area in enumerate(["DG", "CA1", "CA1"]):
        file.add_electrode(group=group, location=area, id=850 + number)
    if layout != "waveform_mean":
        file.add_unit_column(layout, layout, table=layout == "max_electrode" and file.electrodes)
    for spikes, peak in zip(SPIKES, [1, 0, 2], strict=True):
        columns = {
            "max_electrode": {"electrodes": [0, 1, 2], layout: peak},
            "peak_channel_id": {layout: 850 + peak},
            "waveform_mean": {"electrodes": [0, 1, 2], layout: np.outer([0, -1], np.eye(3)[peak])},
        }
        file.add_unit(spike_times=spikes, **columns[layout])
    path = save(with_trials(file))
    data = load_dataset(path, target="side", window=[0, 1], where={"location": "CA1"})
    assert list(data.X) == ["unit_0", "unit_2"]


@pytest.mark.parametrize("others", [[], SPIKES[:1]])
def test_units_are_found_under_processing_and_signal_chooses(refusal, save, others):
    file, units = with_trials(session(others)), pynwb.misc.Units(name="curated")
    for spikes in SPIKES:
        units.add_unit(spike_times=spikes)
    file.create_processing_module("ecephys", "sorted").add(units)
    path, keys = save(file), {"target": "side", "window": [0, 1]}
    assert_array_equal(load_dataset(path, signal="curated", **keys).X, counted_in(ONSETS, 1))
    data = load_dataset(path, **keys)
    assert data.X.shape[1] == (1 if others else 3)
    assert bool(others) == (
        "Took the units in 'units', and not 'ecephys/curated'" in str(data.notes)
    )
    assert "It has 'ecephys/curated'" in refusal(path, signal="raw", **keys)


def test_a_unit_with_empty_intervals_was_never_observed(save):
    file = session(obs_intervals=[[[0.0, 40.0]], np.empty((0, 2)), [[0.0, 40.0]]])
    data = load_dataset(save(with_trials(file)), target="side", window=[0, 1])
    assert list(data.X) == ["unit_0", "unit_2"]
    assert "never observed: 'unit_1'" in data.notes[0]


def test_events_are_trials_and_a_column_may_be_called_waveform(save):
    file = with_trials(session(), waveform=["sine", "sine", "square"] * 4)
    events = pytest.importorskip("pynwb.event").EventsTable(name="tones", description="tones")
    events.add_column("pitch", "pitch")
    for onset, pitch in zip(ONSETS + 0.5, LABELS, strict=True):
        events.add_row(timestamp=onset, pitch=pitch)
    file.add_events_table(events)
    path = save(file)
    data = load_dataset(path, target="pitch", window=[0, 1])
    assert_array_equal(data.X, counted_in(ONSETS + 0.5, 1))
    assert load_dataset(path, target="waveform", window=[0, 1]).y[2] == "square"


def test_a_zarr_store_and_a_file_that_is_cut_short_are_called_so(refusal, save, tmp_path):
    (store := tmp_path / "other.nwb").mkdir()
    (store / ".zgroup").write_text("{}")
    assert "is a Zarr store" in refusal(store)
    os.truncate(path := save(with_trials(session())), 100_000)
    assert "cut short" in refusal(path)

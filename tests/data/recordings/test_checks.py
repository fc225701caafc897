import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fdc_tracking.data import load_dataset, read_dataset
from fdc_tracking.data.holdout import read_holdout
from fdc_tracking.data.load import values_of
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.errors import DataError
from tests.data.recorders import counted_in, poisson_spikes, session, with_series, with_trials

ONSETS, SPIKES = 2.0 + 3 * np.arange(100), poisson_spikes(305)
LENGTHS = np.tile([0.6, 1.0], 50)
TRIALS = {"target": "side", "window": [0, 1]}


def only(starts, stops):
    return [s[((s[:, None] >= starts) & (s[:, None] < stops)).any(axis=1)] for s in SPIKES]


@pytest.mark.parametrize(("pad", "apart"), [(0, 3), (0.2, 3), (0, 15)])
def test_time_between_trials_is_no_silence_where_no_spike_was_kept(refusal, save, pad, apart):
    kept = only(ONSETS - pad, ONSETS + LENGTHS + pad)
    spikes, onsets = [s + (apart - 3) * ((s - 1) // 3) for s in kept], 2.0 + apart * np.arange(100)
    path = save(with_trials(session(spikes), onsets, lengths=LENGTHS))
    assert "spikes only inside 'trials'" in refusal(path, **TRIALS)
    data = load_dataset(path, target="side", window=[-pad, 0.6 + pad])
    assert_array_equal(data.X, counted_in(onsets - pad, 0.6 + 2 * pad, spikes))


@pytest.mark.parametrize("stray", [-1.0, 0.0])
def test_one_stray_time_does_not_start_the_recording(save, stray):
    spikes = only(150, 305)
    data = load_dataset(save(with_trials(session([*spikes, [stray]]), ONSETS)), **TRIALS)
    assert_array_equal(data.X.iloc[:, :5], counted_in(ONSETS[50:], 1, spikes))
    assert "Left out 50 trials" in data.notes[0]


@pytest.mark.parametrize("columns", [{}, {"obs_intervals": [[[0.0, 305.0]]] * 5}])
def test_minutes_in_which_all_units_are_silent_are_a_pause(save, columns):
    file = with_trials(session(only([0, 221], [100, 305]), **columns), ONSETS)
    path = save(with_series(file, np.arange(305.0), rate=1.0))
    data = load_dataset(path, **TRIALS)
    assert_array_equal(data.X, counted_in(ONSETS[(ONSETS < 100) | (ONSETS >= 221)], 1, SPIKES))
    assert "all units are silent" in data.notes[0]
    assert_allclose(load_dataset(path, target="speed", bin=1).y, np.r_[0:100, 221:304] + 0.5)


@pytest.mark.parametrize("rate", [0.3, 3])
def test_the_silences_of_one_slow_unit_are_no_pauses(save, rate):
    spikes = poisson_spikes(305, n_units=1, rate=rate, seed=1)
    data = load_dataset(save(with_trials(session(spikes), ONSETS)), **TRIALS)
    assert_array_equal(data.X, counted_in(ONSETS, 1, spikes))


@pytest.mark.parametrize(
    ("of_spikes", "of_trials", "said"),
    [
        (1000, 1, "look like milliseconds"),
        (30_000, 1, "look like milliseconds or samples"),
        (1000, 1000, "look like milliseconds"),
        (1, 1000, "outside the recording"),
        (1, 60, "outside the recording"),
    ],
)
def test_times_in_other_units_are_refused(refusal, save, of_spikes, of_trials, said):
    file = with_trials(session([of_spikes * s for s in SPIKES]), of_trials * ONSETS)
    assert said in refusal(save(file), **TRIALS)


def test_a_series_in_milliseconds_is_refused(refusal, save):
    path = save(with_series(session(SPIKES), np.arange(305.0), rate=0.001))
    assert "outside the recording" in refusal(path, "speed", bin=10)


@pytest.mark.parametrize("naming", ["neuromag", "bids"])
def test_the_parts_of_a_file_are_read_once_and_are_no_holdout(mne, tmp_path, naming):
    volts = np.random.default_rng(0).normal(size=(200, 10, 300))
    events = np.c_[1000 * np.arange(200), np.zeros(200, int), [1, 2] * 100]
    epochs = mne.EpochsArray(volts, mne.create_info(10, 300.0, "eeg"), events)
    parts = epochs.save(tmp_path / "a_epo.fif", split_size="2MB", split_naming=naming)
    settings = FileSettings(name="file", path="*.fif", target="event", bin=0.5, combine="rows")
    data = read_dataset(settings, tmp_path)
    assert (len(parts) > 2, len(data.y)) == (True, 200)
    assert values_of(settings, "file", tmp_path) == [parts[0].name]
    with pytest.raises(DataError, match="tested on its training rows"):
        read_holdout(parts[-1].name, settings, data, tmp_path)
    epochs[:20].save(tmp_path / "some_epo.fif")
    with pytest.raises(DataError, match="share 20 trials"):
        read_dataset(settings, tmp_path)


@pytest.mark.parametrize("made", ["cut", "resampled", "from arrays"])
def test_epochs_that_share_most_samples_are_refused(refusal, mne, tmp_path, made):
    noise = np.random.default_rng(0).normal(size=(3, 12_000))
    raw = mne.io.RawArray(noise, mne.create_info(3, 200.0, "eeg"))
    starts = np.add.outer(500 * np.arange(1, 21), 20 * np.arange(10)).ravel()
    events = np.c_[starts, 0 * starts, np.repeat([1, 2] * 10, 10)]
    metadata = pd.DataFrame({"trial": np.repeat(range(20), 10)})
    epochs = mne.Epochs(raw, events, None, 0, 0.995, (0, 0.1), metadata=metadata, preload=True)
    if made == "resampled":
        epochs.resample(75)
    elif made == "from arrays":
        events[:, 0] = range(200)
        epochs = mne.EpochsArray(epochs.get_data(), raw.info, events, metadata=metadata)
    epochs.save(path := tmp_path / "day-epo.fif")
    assert "share 90% of their windows" in refusal(path, "event")
    assert len(load_dataset(path, target="event", groups="trial").y) == 200
    assert len(load_dataset(path, target="event", window=[0, 0.1]).y) == 200


@pytest.mark.parametrize("apart", [1, 10])
def test_made_up_onsets_are_no_overlap(mne, tmp_path, apart):
    label, wave = np.repeat([1, 2], 30), np.sin(np.arange(100) / 9)
    volts = np.random.default_rng(0).normal(size=(60, 3, 100)) + 5 * label[:, None, None] * wave
    events = np.c_[apart * np.arange(60), 0 * label, label]
    mne.EpochsArray(volts, mne.create_info(3, 100.0, "eeg"), events).save(tmp_path / "a-epo.fif")
    assert load_dataset(tmp_path / "a-epo.fif", target="event").notes == ()

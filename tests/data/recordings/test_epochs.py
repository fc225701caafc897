import gc
import os

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from fdc_tracking.data import load_dataset
from fdc_tracking.data.load import values_of
from fdc_tracking.data.settings import FileSettings

mne = pytest.importorskip("mne", reason="needs the extra mne")

TYPES = {"Cz": "eeg", "STI": "stim", "Pz": "eeg", "VEOG": "eog", "Oz": "eeg", "M1": "mag"}
VOLTS = np.random.default_rng(0).normal(size=(12, 6, 20)) * 1e-6
VOLTS[:, 0, 0] = np.arange(12)  # as a row counter would
KEPT = np.delete(np.arange(12), 4)
GOOD = VOLTS[KEPT][:, [0, 4, 5]]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    info = mne.create_info(list(TYPES), 50.0, list(TYPES.values()))
    info["bads"] = ["Pz"]
    events = np.c_[100 * np.arange(12), np.zeros(12, int), [7, 3] * 6]
    metadata = pd.DataFrame({"rt": np.r_[np.nan, np.arange(11) / 7], "hand": ["L", "R", None] * 4})
    names = {"face": 3, "house": 7}
    epochs = mne.EpochsArray(VOLTS, info, events, -0.1, names, metadata=metadata, verbose="error")
    path = tmp_path_factory.mktemp("mne") / "subject_epo.fif.gz"
    epochs.drop([4], verbose="error").save(path, fmt="double", verbose="error")
    return path


def test_good_data_channels_are_the_units_and_the_rest_are_named(path, capfd):
    data = load_dataset(path, target="event")
    assert_allclose(data.X, GOOD.reshape(11, -1))
    assert data.y.tolist() == np.array(["house", "face"] * 6)[KEPT].tolist()
    assert data.units == tuple(np.repeat(["Cz", "Oz", "M1"], 20))
    assert data.times.tolist() == [ms / 1000 for ms in range(-100, 300, 20)] * 3
    assert (data.bin_width, data.time_unit) == (0.02, "s")
    assert data.notes == (
        "Left out 1 stimulus channel: 'STI'.",
        "Left out 1 bad channel: 'Pz'.",
        "Left out 1 eog channel: 'VEOG'.",
    )
    assert capfd.readouterr() == ("", "")


def test_a_window_lacks_its_end_and_a_bin_is_the_mean_of_its_samples(path):
    window = load_dataset(path, target="event", window=[0, 0.1])
    assert_allclose(window.X, GOOD[..., 5:10].reshape(11, -1))
    data = load_dataset(path, target="event", window=[0, 0.1], bin=0.05, features="Oz")
    assert_allclose(data.X, np.c_[GOOD[:, 1, 5:8].mean(axis=1), GOOD[:, 1, 8:10].mean(axis=1)])
    assert data.times.tolist() == [0, 0.05]


def test_metadata_with_missing_values_is_a_target_and_chooses_epochs(path):
    data = load_dataset(path, target="rt", where={"hand": "L", "channel_type": "mag"})
    assert_allclose(data.y, np.array([2, 5, 8]) / 7)
    assert_allclose(data.X, VOLTS[[3, 6, 9], 5])
    settings = FileSettings(name="file", path=str(path), target="event")
    assert (values_of(settings, "hand"), values_of(settings, "channel")) == (
        ["L", "R"],
        ["Cz", "M1", "Oz"],
    )


def test_history_stops_at_a_rejected_epoch(path):
    data = load_dataset(path, target="event", lags=1)
    assert_allclose(data.X["Cz__t-0.1__lag1"], [0, 1, 2, 5, 6, 7, 8, 9, 10])


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"target": "side"}, "It has epochs ('event', 'rt', 'hand')"),
        ({"window": [0, 300]}, "run from -0.1 to 0.3 s"),
        ({"bin": 0.001}, "steps of 0.02"),
        ({"align": "rt"}, "cut into epochs already"),
    ],
)
def test_what_cannot_be_read_is_refused_with_what_there_is(refusal, path, keys, said):
    assert said in refusal(path, **{"target": "event"} | keys)


def test_a_channel_that_is_bad_in_one_file_must_be_excluded_to_stack_them(refusal, path, tmp_path):
    info, other = mne.create_info(["M1", "Oz", "Pz", "Cz"], 50.0, "eeg"), tmp_path / "b-epo.fif"
    epochs = mne.EpochsArray(VOLTS[:, [5, 4, 2, 0]], info, tmin=-0.1, verbose="error")
    epochs.save(other, fmt="double", verbose="error")
    assert "lacks 'Pz__t-0.1'" in refusal([path, other], "event", combine="rows")
    data = load_dataset([path, other], target="event", combine="rows", exclude="Pz")
    assert_allclose(data.X, np.r_[GOOD, VOLTS[:, [0, 4, 5]]].reshape(23, -1))


def test_other_fif_files_are_refused(refusal, tmp_path, capfd):
    info = mne.create_info(2, 50.0, "eeg")
    with mne.use_log_level("error"):
        mne.EvokedArray(VOLTS[0, :2], info).save(tmp_path / "day-ave.fif")
    assert "holds evoked data, not single trials" in refusal(tmp_path / "day-ave.fif")
    assert "damaged" in refusal(bytes(range(256)), name="day-epo.fif")
    assert capfd.readouterr() == ("", "")


@pytest.mark.filterwarnings("ignore::ResourceWarning")  # MNE leaves a damaged file open
@pytest.mark.parametrize("share", [0.3, 0.6, 0.9, 0.97])
def test_a_file_that_is_cut_short_is_called_so(refusal, tmp_path, share):
    volts, path = np.random.default_rng(0).normal(size=(30, 2, 20)), tmp_path / "day-epo.fif"
    mne.EpochsArray(volts, mne.create_info(2, 50.0, "eeg"), verbose="error").save(path)
    os.truncate(path, int(share * path.stat().st_size))
    assert "cut short" in refusal(path, "event")
    gc.collect()


def test_tags_choose_events_and_muscles_are_read_where_there_is_no_brain(tmp_path):
    info = mne.create_info(["arm", "leg", "STI"], 50.0, ["emg", "emg", "stim"])
    events = np.c_[100 * np.arange(12), np.zeros(12, int), [1, 2, 3] * 4]
    names, path = {"aud/left": 1, "aud/right": 2, "audit/left": 3}, tmp_path / "day-epo.fif"
    mne.EpochsArray(VOLTS[:, 1:4], info, events, 0, names, verbose="error").save(path)
    data = load_dataset(path, target="event", where={"event": "aud"})
    assert (set(data.y), set(data.units)) == ({"aud/left", "aud/right"}, {"arm", "leg"})
    assert set(load_dataset(path, target="event", where={"event": "left/aud"}).y) == {"aud/left"}


def test_channels_of_another_type_are_read_when_asked_for(path):
    data = load_dataset(path, target="event", where={"channel_type": "eog"})
    assert_allclose(data.X, VOLTS[KEPT, 3])

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import GroupKFold, cross_val_score

from fdc_tracking.data import load_dataset
from fdc_tracking.data.load import values_of
from fdc_tracking.data.settings import FileSettings
from tests.data.recorders import (
    LABELS,
    ONSETS,
    SPIKES,
    counted_in,
    poisson_spikes,
    session,
    with_series,
    with_trials,
)

TIMES = np.arange(400) / 10


def walk(spikes=SPIKES, **columns):
    """A file in which ``place`` is the time, and ``speed`` is 0 or 30 in turns of 5 s."""
    file = with_series(with_trials(session(spikes), **columns), TIMES, "place", timestamps=TIMES)
    return with_series(file, 30 * (TIMES // 5 % 2), timestamps=TIMES)


@pytest.mark.parametrize(
    "keys", [{}, {"bin": 0.5}, {"lags": [1, -1]}, {"where": {"event": "left"}}]
)
def test_every_reader_gives_the_same_rows_for_one_recording(save, mne, tmp_path, keys):
    counts = np.stack([counted_in(ONSETS + start, 0.25) for start in np.arange(-2, 6) / 4], axis=2)
    names, codes = ["unit_0", "unit_1", "unit_2"], {"left": 1, "right": 2}
    events = np.c_[4 * ONSETS, 0 * ONSETS, [1, 2] * 6].astype(int)
    epochs = mne.EpochsArray(counts, mne.create_info(names, 4.0, "eeg"), events, -0.5, codes)
    epochs.save(tmp_path / "day-epo.fif")
    columns = [f"{name}__t{start:g}" for name in names for start in epochs.times]
    table = pd.DataFrame(counts.reshape(12, -1), columns=columns).assign(event=LABELS)
    table.to_csv(tmp_path / "day.csv", index=False)

    keys = {"target": "event", "window": [0, 1], "bin": 0.25} | keys
    expected = load_dataset(tmp_path / "day.csv", units="(.*)__t(.*)", **keys)
    spikes = load_dataset(save(with_trials(session(), event=LABELS)), **keys)
    samples = load_dataset(tmp_path / "day-epo.fif", **keys)
    for data, summed in ((spikes, 1), (samples, keys["bin"] * 4)):  # a bin of samples is their mean
        pd.testing.assert_frame_equal(data.X * summed, expected.X)
        assert (data.units, data.bin_width) == (expected.units, expected.bin_width)
        assert (data.y.tolist(), data.times.tolist()) == (
            expected.y.tolist(),
            expected.times.tolist(),
        )


def test_a_series_is_binned_in_each_trials_window_with_history_from_outside_it(save):
    path = save(walk(cue=np.r_[np.nan, ONSETS[1:] + 0.33]))
    keys = {"align": "cue", "window": [0, 1], "bin": 0.25, "groups": "id", "lags": [2, -1]}
    data = load_dataset(path, target="place", **keys)
    starts = np.add.outer(ONSETS[1:] + 0.33, np.arange(4) / 4).ravel()
    assert_allclose(data.y, starts + 0.125)
    assert_array_equal(data.X, np.hstack([counted_in(starts + by, 0.25) for by in (0, 0.25, -0.5)]))
    assert data.groups.tolist() == np.repeat(range(1, 12), 4).tolist()


def test_no_bin_is_in_two_windows(refusal, save):
    path = save(walk())
    data = load_dataset(path, target="place", window=[0, 4], bin=1)
    assert_allclose(data.y, np.arange(2.5, 39))
    assert "count twice" in refusal(path, "place", window=[0, 20], bin=1)


def test_a_series_chooses_bins_by_its_value_at_their_centres(save):
    path, centres = save(walk()), np.arange(0.5, 39)
    data = load_dataset(path, target="place", bin=1, where={"speed": {"min": 30}})
    assert_allclose(data.y, centres[centres // 5 % 2 == 1])
    assert list(data.X) == ["unit_0", "unit_1", "unit_2"]
    settings = FileSettings(name="file", path=str(path), target="place", bin=1)
    assert values_of(settings, "speed") == ["0", "30"]


def test_history_does_not_tell_where_in_its_trial_a_row_lies(save):
    onsets, times = 2.0 + 3 * np.arange(40), np.arange(1250) / 10
    file = with_trials(session(poisson_spikes(125, 10)), onsets, lengths=1)
    path = save(with_series(file, np.sin(np.pi * (times % 1)) ** 2, timestamps=times))
    data = load_dataset(path, target="speed", bin=0.1, groups="id", lags=5)
    model = HistGradientBoostingRegressor(max_iter=20)
    assert cross_val_score(model, data.X, data.y, groups=data.groups, cv=GroupKFold()).mean() < 0.05
    assert len(data.y) == 400


def test_bins_whose_history_was_not_observed_are_left_out(refusal, save):
    file = session(obs_intervals=[np.c_[ONSETS, ONSETS + 2]] * 3)
    path = save(with_series(file, TIMES, "place", timestamps=TIMES))
    data = load_dataset(path, target="place", bin=0.5, lags=1)
    assert_allclose(data.y, np.add.outer(ONSETS, [0.75, 1.25, 1.75]).ravel())
    assert "Left out 12 rows whose history was not observed." in data.notes
    assert "36 of 48 rows" in refusal(path, "place", bin=0.5, lags=3)


@pytest.mark.parametrize("values", [TIMES, np.c_[TIMES, TIMES**2]])
def test_files_with_other_units_are_not_stacked(refusal, save, values):
    paths = [
        save(with_series(session(SPIKES[:n]), values, timestamps=TIMES), f"{n}.nwb") for n in (3, 2)
    ]
    assert "lacks 'unit_2'" in refusal(paths, "speed", bin=1, combine="rows")


def test_a_glob_finds_the_units_beside_a_target_of_two_columns(save):
    path = save(with_series(session(), np.c_[TIMES, TIMES**2], timestamps=TIMES))
    data = load_dataset(path, target="speed", bin=1, features="*")
    assert list(data.X) == ["unit_0", "unit_1", "unit_2"]

"""Continuous samples, from MNE's files and from NWB."""

import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from fdc_tracking import load_dataset
from tests.data.recorders import LABELS, ONSETS, session, with_series, with_trials

RATE, NAMES = 50, ["C3", "Cz", "C4"]
VOLTS = np.random.default_rng(0).normal(size=(3, 40 * RATE)) * 1e-5
WINDOWS = np.array([VOLTS[:, start : start + RATE] for start in (ONSETS * RATE).astype(int)])
KEYS = {"target": "event", "window": [0, 1]}


@pytest.fixture
def raw(mne):
    raw = mne.io.RawArray(VOLTS.copy(), mne.create_info(NAMES, RATE, "eeg"))
    return raw.set_annotations(mne.Annotations(ONSETS, 2, LABELS))


def with_lfp(file, name="lfp", data=VOLTS.T, **keys):
    from pynwb.ecephys import ElectricalSeries

    if file.electrodes is None:
        group = file.create_electrode_group("shank", "shank", "brain", file.create_device("probe"))
        for area in ("V1", "CA1", "CA1", "CA3"):
            file.add_electrode(group=group, location=area)
    region = file.create_electrode_table_region([3, 1, 2], "electrodes")
    timing = {} if "timestamps" in keys else {"rate": float(RATE)}
    file.add_acquisition(ElectricalSeries(name=name, data=data, electrodes=region, **timing | keys))
    return file


@pytest.mark.parametrize(
    ("name", "writer"), [("day.edf", "edfio"), ("day.vhdr", "pybv"), ("day.set", "eeglabio")]
)
def test_the_usual_formats_of_eeg_are_read(raw, tmp_path, name, writer):
    pytest.importorskip(writer, reason="needs the extra dev")
    raw.export(tmp_path / name)
    data = load_dataset(tmp_path / name, where={"event": "left"}, **KEYS)
    assert_allclose(data.X, WINDOWS[::2].reshape(6, -1), atol=1e-8)


def test_an_edf_file_that_is_cut_short_is_called_so(mne, real_data, refusal):
    content = (real_data("motor_imagery") / "S001R06.edf").read_bytes()
    assert "cut short: it holds 62 of its 125 s" in refusal(content[:1_300_000], name="day.edf")


def test_eeglabs_epochs_are_read(mne, tmp_path):
    pytest.importorskip("eeglabio", reason="needs the extra dev")
    events = np.c_[RATE * np.arange(12), np.zeros(12), [1, 2] * 6].astype(int)
    info = mne.create_info(NAMES, RATE, "eeg")
    mne.EpochsArray(WINDOWS, info, events, 0, {"left": 1, "right": 2}).export(tmp_path / "day.set")
    data = load_dataset(tmp_path / "day.set", target="event", measures="mean")
    assert_allclose(data.X, WINDOWS.mean(axis=2), atol=1e-10)
    assert data.y.tolist() == LABELS


@pytest.mark.parametrize("keys", [{"bin": 0.2}, {"bands": [[8, 13]], "measures": ["log_std"]}])
def test_every_reader_of_samples_gives_the_same_rows(mne, raw, save, tmp_path, keys):
    raw.save(tmp_path / "day_raw.fif", fmt="double")
    epochs = mne.Epochs(raw, tmin=-0.2, tmax=1.2, baseline=None)
    epochs.save(tmp_path / "day-epo.fif", fmt="double")
    pd.DataFrame(VOLTS.T, columns=NAMES).to_parquet(tmp_path / "day.parquet")
    pd.DataFrame({"Start (s)": ONSETS, "event": LABELS}).to_csv(events := tmp_path / "events.csv")
    keys = KEYS | {"measures": "mean"} | keys
    expected = load_dataset(tmp_path / "day-epo.fif", **keys)
    for data in (
        load_dataset(tmp_path / "day_raw.fif", **keys),
        load_dataset(tmp_path / "day_raw.fif", events=events, **keys),
        load_dataset(tmp_path / "day.parquet", rate=RATE, events=events, **keys),
        load_dataset(save(with_lfp(with_trials(session([]), event=LABELS))), **keys),
    ):
        assert_allclose(data.X, expected.X)
        assert (data.y.tolist(), data.times.tolist()) == (LABELS, expected.times.tolist())
        assert data.bin_width == expected.bin_width


@pytest.mark.parametrize("date", [None, 1_600_000_000])
def test_bad_time_and_cuts_were_not_observed_in_a_cropped_file(raw, tmp_path, date):
    raw.set_meas_date(date).annotations.append(
        [5.9, 8.5, 12], [0.5, 0, 2], ["bad_eye", "boundary", "BAD"]
    )
    raw.crop(1).save(tmp_path / "day_raw.fif", fmt="double")
    data = load_dataset(tmp_path / "day_raw.fif", **KEYS)
    assert_allclose(data.X, np.delete(WINDOWS, [1, 2], axis=0).reshape(10, -1))
    assert data.notes == ("Left out 2 trials not observed throughout the window: rows '1', '2'.",)


def test_a_stimulus_channel_gives_trials_and_another_channel_a_target(mne, tmp_path):
    codes, force = np.zeros(VOLTS.shape[1]), np.arange(VOLTS.shape[1]) / RATE
    codes[(ONSETS * RATE).astype(int)] = [1, 2] * 6
    info = mne.create_info([*NAMES, "STI 014", "force"], RATE, ["eeg"] * 3 + ["stim", "misc"])
    raw = mne.io.RawArray(np.vstack([VOLTS, codes, force]), info, first_samp=77)
    raw.save(path := tmp_path / "day_raw.fif", fmt="double")
    data = load_dataset(path, **KEYS)
    assert_allclose(data.X, WINDOWS.reshape(12, -1))
    assert data.y.tolist() == [1, 2] * 6
    data = load_dataset(path, target="force", bin=1)
    assert_allclose(data.X, VOLTS.reshape(3, 40, RATE).mean(axis=2).T[:39])
    assert_allclose(data.y, np.arange(0.5, 39))


def test_what_mne_lacks_is_named(mne, refusal, monkeypatch, tmp_path):
    pytest.importorskip("mne", minversion="1.13", reason="older ones do not read MEF")
    monkeypatch.setitem(sys.modules, "pymef", None)
    (tmp_path / "day.mefd").mkdir()
    assert "needs another package" in refusal(tmp_path / "day.mefd")
    (tmp_path / "day.set").touch()
    assert "a part of day.set" in refusal(b"data", name="day.fdt")


def test_lfp_is_read_in_its_unit_from_its_own_start(save):
    stored = {"conversion": 2.0, "offset": 1.0, "channel_conversion": [1.0, 3.0, 5.0]}
    file = with_lfp(with_trials(session([])), data=VOLTS.T[3 * RATE :], starting_time=3.0, **stored)
    data = load_dataset(save(file), target="side", window=[0, 1], where={"location": "CA1"})
    assert_allclose(data.X - 1, WINDOWS[1:, 1:].mean(axis=2) * [6, 10], atol=1e-14)
    assert list(data.X) == ["channel_1__mean", "channel_2__mean"]
    assert "1 trial outside the samples, which run from 3 to 40 s" in data.notes[0]


def test_a_pause_between_the_samples_was_not_observed(save):
    kept = np.delete(np.arange(40 * RATE), np.s_[270:400])
    file = with_lfp(with_trials(session([])), data=VOLTS.T[kept], timestamps=kept / RATE)
    data = load_dataset(save(file), target="side", window=[0, 1])
    assert_allclose(data.X, np.delete(WINDOWS, 1, axis=0).mean(axis=2))


def test_signal_chooses_among_units_and_series(refusal, save):
    keys = {"target": "side", "window": [0, 1]}
    path = save(with_series(with_lfp(with_trials(session())), VOLTS[0], "emg", rate=float(RATE)))
    assert "Took the units in 'units', and not 'lfp'" in load_dataset(path, **keys).notes[0]
    assert_allclose(load_dataset(path, signal="lfp", **keys).X, WINDOWS.mean(axis=2))
    assert_allclose(load_dataset(path, signal="emg", **keys).X, WINDOWS[:, :1].mean(axis=2))
    path = save(with_lfp(with_lfp(with_trials(session([]))), "wide"))
    assert "has traces in 'lfp', 'wide'. Choose one" in refusal(path, **keys)


def test_only_the_windows_that_are_kept_are_read(save, monkeypatch):
    import h5py

    path, read, sizes = save(with_lfp(with_trials(session([])))), h5py.Dataset.__getitem__, []

    def counting(dataset, *args, **keys):
        found = read(dataset, *args, **keys)
        if dataset.name.endswith("lfp/data"):
            sizes.append(found.size)
        return found

    monkeypatch.setattr(h5py.Dataset, "__getitem__", counting)
    load_dataset(path, target="side", window=[0, 1], where={"side": "left"})
    assert sum(sizes) == 6 * RATE * 3

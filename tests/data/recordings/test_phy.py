import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from fdc_tracking import load_dataset
from tests.data.recorders import LABELS, ONSETS, SPIKES, counted_in

RATE, IDS = 30_000, [3, 7, 12]
TICKS = [np.floor(times * RATE).astype(np.uint64) for times in SPIKES]
COUNTS = counted_in(ONSETS, 1)


def sorted_into(folder, onsets=ONSETS, clusters="spike_clusters.npy"):
    folder.mkdir()
    order = np.argsort(ticks := np.concatenate(TICKS))
    np.save(folder / "spike_times.npy", ticks[order, None])
    np.save(folder / clusters, np.repeat(IDS, 800)[order])
    (folder / "params.py").write_text("raise SystemExit\n# sample_rate = 1\nsample_rate = 30000.\n")
    pd.DataFrame({"cue": onsets, "side": LABELS}).to_csv(folder / "events.csv", index=False)
    return folder


@pytest.fixture
def folder(tmp_path):
    return sorted_into(tmp_path / "phy")


def keys_for(folder):
    return {"target": "side", "events": folder / "events.csv", "align": "cue", "window": [0, 1]}


def test_noise_is_left_out_and_the_tables_choose_clusters(folder):
    (folder / "cluster_group.tsv").write_text("cluster_id\tgroup\n7\tnoise\n12\tgood\n99\tgood\n")
    (folder / "cluster_info.tsv").write_text("id\tdepth\tgroup\n3\t80\tnoise\n12\t300\tmua\n")
    data = load_dataset(folder, **keys_for(folder))
    assert_array_equal(data.X, COUNTS[:, [0, 2]])
    assert data.notes == ("Left out 1 cluster labelled as noise: '7'.",)
    for where, unit in (({"group": "good"}, "unit_12"), ({"depth": {"max": 100}}, "unit_3")):
        assert list(load_dataset(folder, where=where, **keys_for(folder)).X) == [unit]


def test_a_folder_is_read_before_any_curation(tmp_path):
    folder = sorted_into(tmp_path / "kilosort", clusters="spike_templates.npy")
    assert_array_equal(load_dataset(folder, **keys_for(folder)).X, COUNTS)
    (folder / "cluster_group.tsv").write_text("cluster_id\tKSLabel\n3\tmua\n7\tgood\n12\tnoise\n")
    for name in ("group", "KSLabel"):
        assert list(load_dataset(folder, where={name: "good"}, **keys_for(folder)).X) == ["unit_7"]


def test_the_rate_is_the_setting_or_else_the_one_in_params(folder, refusal):
    data = load_dataset(folder, rate=RATE / 2, **keys_for(folder))
    assert_array_equal(data.X, counted_in(ONSETS / 2, 0.5))
    (folder / "params.py").write_text("sample_rate = 30 * 1000\n")
    assert "no plain sample_rate" in refusal(folder, **keys_for(folder))
    (folder / "params.py").unlink()
    assert "no params.py to tell their rate" in refusal(folder, **keys_for(folder))


def test_each_folder_takes_its_own_events(refusal, tmp_path):
    for name, shift in (("day2", 0), ("day10", 1)):
        sorted_into(tmp_path / name, ONSETS + shift)
    keys = keys_for(tmp_path / "day*") | {"combine": "rows"}
    data = load_dataset(tmp_path / "day*", **keys)
    assert_array_equal(data.X, np.r_[COUNTS, counted_in(ONSETS + 1, 1)])
    assert "one table for each" in refusal(tmp_path / "day2", **keys)


def test_events_and_files_that_do_not_fit_are_refused(refusal, tmp_path):
    folder = sorted_into(tmp_path / "phy", 1000 * ONSETS)
    keys = keys_for(folder)
    assert "outside the recording in every trial" in refusal(folder, **keys)
    assert "no trials, which dataset.events gives" in refusal(folder, "side")
    assert "should be a table of trials" in refusal(folder, **keys | {"events": "none.csv"})
    assert "a part of a Phy folder" in refusal(folder / "spike_times.npy", **keys)
    np.save(folder / "spike_clusters.npy", IDS)
    assert "2,400 spike times, and 3 in" in refusal(folder, **keys)

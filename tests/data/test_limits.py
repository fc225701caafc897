import gzip
import json
import re
import tracemalloc
import zipfile

import h5py
import numpy as np
import pandas as pd
import pytest
from numpy.lib import format as npy
from scipy import sparse
from scipy.io import savemat

from fdc_tracking import Recording
from fdc_tracking.data import limits, load_dataset
from fdc_tracking.data.recordings.recording import Spikes
from fdc_tracking.errors import DataError

ZEROS = np.zeros((500, 20))


def save_v73(path):
    with h5py.File(path, "w", userblock_size=512) as file:
        file.create_dataset("session/X", data=ZEROS, compression="gzip")
    with path.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


WRITERS = {
    "a.csv.gz": lambda path: pd.DataFrame(ZEROS).to_csv(path),
    "a.txt.bz2": lambda path: pd.DataFrame(ZEROS).to_csv(path, sep=" "),
    "a.arff.gz": lambda path: path.write_bytes(gzip.compress(b"@data\n" + b"0,0\n" * ZEROS.size)),
    "a.libsvm.gz": lambda path: path.write_bytes(gzip.compress(b"1 20:1\n" * 500)),
    "a.xlsx": lambda path: pd.DataFrame(ZEROS).to_excel(path),
    "a.npz": lambda path: np.savez_compressed(path, X=ZEROS),
    "a.mat": lambda path: savemat(path, {"session": {"X": ZEROS}}, do_compression=True),
    "v73.mat": save_v73,
    "a.parquet": lambda path: (
        pd.DataFrame({"x": np.arange(10_000).astype(str)})
        .map(lambda text: text * 20)
        .to_parquet(path, compression="zstd")
    ),
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("limit", ["MOST_BYTES", "most_cells"])
def test_every_packed_format_is_held_to_both_limits(refusal, monkeypatch, tmp_path, name, limit):
    WRITERS[name](tmp_path / name)
    packed = (tmp_path / name).stat().st_size
    monkeypatch.setattr(limits, limit, packed if limit == "MOST_BYTES" else lambda: ZEROS.size - 1)
    assert "past the limit" in refusal(tmp_path / name, ())


def test_a_gzip_is_measured_without_being_held(refusal, monkeypatch):
    monkeypatch.setattr(limits, "MOST_BYTES", 100_000_000)
    content = gzip.compress(b"0,0\n" * 250_000) * 101
    refusal("a,b\n")  # so that imports are not measured
    tracemalloc.start()
    try:
        assert "past the limit of 0.1 GB" in refusal(content, name="a.csv.gz")
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()


def test_an_array_is_refused_from_its_header_alone(refusal, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive, archive.open("X.npy", "w") as stream:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
        npy.write_array_header_1_0(stream, header)
    assert "of memory allows" in refusal(tmp_path / "a.npz")


def test_a_sparse_matrix_counts_as_its_full_size(refusal, tmp_path):
    savemat(tmp_path / "a.mat", {"session": {"X": sparse.csc_array((10**8, 10**4))}})
    assert "of memory allows" in refusal(tmp_path / "a.mat")


def test_one_large_index_does_not_make_as_many_columns(refusal):
    assert "past the limit of 1,000,000 columns" in refusal("1 99999999:1\n", name="a.libsvm")


@pytest.fixture
def small_memory(monkeypatch, tmp_path):
    """A container with room for 20,000 cells."""
    (tmp_path / "memory.max").write_text("640000\n", encoding="ascii")
    monkeypatch.setattr(limits, "CGROUP_LIMITS", [tmp_path / "memory.max"])


def a_minute_of(kind):
    rng, clock = np.random.default_rng(0), np.arange(6001) / 100
    trials = pd.DataFrame({"start_time": np.arange(20) * 3.0, "side": [0, 1] * 10})
    samples = pd.DataFrame(rng.random((len(clock), 5))).add_prefix("unit_")
    if kind in ("table", "table of samples"):
        samples = samples.assign(speed=np.sin(clock))[: 2000 if kind == "table" else 3000]
        samples.to_csv("t.csv", index=False)
        return "t.csv"
    signal = {"spikes": rng.uniform(0, 60, (5, 3000))}
    signal = signal if kind == "spikes" else {"samples": samples, "rate": 100}
    return Recording(**signal, trials=trials, series={"speed": (clock, np.sin(clock))})


@pytest.mark.parametrize(
    ("kind", "keys", "named"),
    [
        ("spikes", {"bin": 0.01}, ["bin=0.02"]),
        ("spikes", {"bin": 0.04, "lags": 2}, ["bin=0.05", "lags=1"]),
        ("spikes", {"bin": 0.04, "lags": [-3, 1, 4]}, ["bin=0.1", "lags=[1]"]),
        ("spikes", {"bin": 0.01, "lags": 1, "window": [0, 3]}, ["bin=0.04"]),
        ("spikes", {"bin": 0.005, "window": [0, 2], "target": "side"}, ["bin=0.02"]),
        ("samples", {"bin": 0.02, "measures": ["mean", "log_std"]}, ["bin=0.04"]),
        ("samples", {"bin": 0.01, "window": [0, 2.5], "target": "side"}, ["bin=0.02"]),
        ("table of samples", {"rate": 100, "bin": 0.02}, ["bin=0.025"]),
        ("table", {"lags": 3}, ["lags=0"]),
        ("table", {"lags": 30, "features": ["unit_1"]}, ["lags=8"]),
    ],
)
def test_what_would_not_fit_is_refused_with_settings_that_do(
    small_memory, tmp_path, monkeypatch, kind, keys, named
):
    monkeypatch.chdir(tmp_path)
    source, keys = a_minute_of(kind), {"target": "speed"} | keys
    with pytest.raises(DataError, match="limit of 20,000 cells") as caught:
        load_dataset(source, **keys)
    assert re.findall(r"dataset\.(\w+=\S*[\d\]])", str(caught.value).partition("Set")[2]) == named
    for key, value in (setting.split("=") for setting in named):
        assert load_dataset(source, **keys | {key: json.loads(value)}).X.size <= 20_000


def test_lags_are_refused_before_a_spike_is_read_and_count_only_for_the_features(small_memory):
    recording, keys = a_minute_of("spikes"), {"target": "speed", "bin": 0.04, "lags": 9}
    assert load_dataset(recording, features=["unit_1"], **keys).X.shape[1] == 10
    vars(recording)["signal"] = Spikes(lambda unit: pytest.fail("a unit was read"))
    with pytest.raises(DataError, match=r"dataset.lags=1"):
        load_dataset(recording, **keys)

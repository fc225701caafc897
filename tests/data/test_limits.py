import gzip
import tracemalloc
import zipfile

import h5py
import numpy as np
import pandas as pd
import pytest
from numpy.lib import format as npy
from scipy import sparse
from scipy.io import savemat

from fdc_tracking.data import limits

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
@pytest.mark.parametrize("limit", ["MOST_BYTES", "MOST_CELLS"])
def test_every_packed_format_is_held_to_both_limits(refusal, monkeypatch, tmp_path, name, limit):
    WRITERS[name](tmp_path / name)
    packed = (tmp_path / name).stat().st_size
    monkeypatch.setattr(limits, limit, packed if limit == "MOST_BYTES" else ZEROS.size - 1)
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
    assert "past the limit of 250,000,000" in refusal(tmp_path / "a.npz")


def test_a_sparse_matrix_counts_as_its_full_size(refusal, tmp_path):
    savemat(tmp_path / "a.mat", {"session": {"X": sparse.csc_array((10**6, 10**4))}})
    assert "past the limit of 250,000,000" in refusal(tmp_path / "a.mat")


def test_one_large_index_does_not_make_as_many_columns(refusal):
    assert "past the limit of 1,000,000 columns" in refusal("1 99999999:1\n", name="a.libsvm")

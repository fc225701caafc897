import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tests.data.writers import saved

SECONDS = [1.5, 90, 0.25, 90_000]
FRAME = pd.DataFrame({"x": [4.5, 1.5, 2.5, 0.5], "wait": pd.to_timedelta(SECONDS, unit="s")})


def workbook(path, cells):
    book = openpyxl.Workbook()
    for row in [("x", "wait"), *zip(FRAME["x"], cells, strict=True)]:
        book.active.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("format", ["csv", "excel", "parquet", "npz", "mat"])
def test_durations_are_seconds(load, tmp_path, format):
    if format == "excel":
        path = workbook(tmp_path / "a.xlsx", [datetime.timedelta(seconds=s) for s in SECONDS])
    else:
        path = saved(FRAME, format, tmp_path)
    assert load(path, "x", classes=False).X["wait"].tolist() == SECONDS
    assert load(path, "wait", classes=False).y.tolist() == SECONDS


@pytest.mark.parametrize("format", ["csv", "parquet", "npz"])
def test_a_missing_duration_is_a_missing_value(load, tmp_path, format):
    path = saved(FRAME.assign(wait=FRAME["wait"].shift()), format, tmp_path)
    np.testing.assert_array_equal(load(path, "x").X["wait"], [np.nan, *SECONDS[:-1]])


def test_times_of_day_are_left_out_unless_asked_for(load, tmp_path):
    path = workbook(tmp_path / "a.xlsx", [datetime.time(0, minute, 30) for minute in (3, 1, 2, 0)])
    assert list(load(path, ()).X) == ["x"]
    assert load(path, "x", features="wait").X["wait"].tolist() == [210, 90, 150, 30]
    assert load(path, "wait", classes=False).y.tolist() == [210, 90, 150, 30]

from decimal import Decimal

import numpy as np
import pandas as pd
from numpy.testing import assert_array_equal


def test_stored_types_become_numbers_or_are_left_out(load, tmp_path):
    frame = pd.DataFrame(
        {
            "single": np.float32([1.5, 2.5, 0.5]),
            "nullable": pd.array([4, None, 2], dtype="Int64"),
            "flag": pd.array([True, None, False], dtype="boolean"),
            "decimal": [Decimal("1.25"), Decimal("2.50"), None],
            "when": pd.date_range("2024-01-01", periods=3, tz="UTC"),
            "lists": [["a"], ["b", "c"], []],
            "site": ["north", None, "south"],
            "label": pd.Categorical(["car", "face", "car"]),
        },
        index=[7, 2, 40],
    )
    frame.to_parquet(tmp_path / "trials.parquet", row_group_size=2)
    data = load(tmp_path / "trials.parquet")
    assert_array_equal(data.X, [[1.5, 4, 1, 1.25], [2.5, np.nan, np.nan, 2.5], [0.5, 2, 0, np.nan]])
    assert data.y.tolist() == ["car", "face", "car"]
    for name in ("when", "lists", "site", "__index_level_0__"):
        assert repr(name) in " ".join(data.notes)


def test_a_named_index_can_be_the_target(load, tmp_path):
    frame = pd.DataFrame({"x": [1.5, 2.5]}, index=pd.Index(["car", "face"], name="label"))
    frame.to_parquet(tmp_path / "trials.parquet")
    assert load(tmp_path / "trials.parquet").y.tolist() == ["car", "face"]

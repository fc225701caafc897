import shutil

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from fdc_tracking.data import load_dataset, read_dataset
from fdc_tracking.data.holdout import read_holdout
from fdc_tracking.data.load import values_of
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.errors import ConfigError, DataError, FdcError


def day(number):
    counts = np.random.default_rng(number).poisson(9, size=(12, 4))
    frame = pd.DataFrame(counts, columns=["a__t0", "a__t5", "b__t0", "b__t5"])
    return frame.assign(label=["x", "y"] * 6, rig=f"rig{min(number, 2)}")


@pytest.fixture
def days(tmp_path):
    """A folder with brackets in its name."""
    (folder := tmp_path / "mouse [1]").mkdir()
    for number in (1, 2, 10):
        day(number).to_csv(folder / f"day{number}.csv", index=False)
    return folder


def of(days, pattern="*.csv", **keys):
    return load_dataset(days / pattern, **{"target": "label"} | keys)


def test_several_files_need_a_choice(days):
    with pytest.raises(ConfigError, match=r"3 files.*by=file.*combine=rows.*combine=pseudo"):
        of(days)
    with pytest.raises(DataError, match=r"holds 'day1\.csv', 'day2\.csv', 'day10\.csv'"):
        of(days, "*.tsv")
    assert of(days, "day[2-9].csv").name == "day2.csv"


def test_files_are_chosen_before_any_is_read(days):
    (days / "day3.csv").write_bytes(b"\0")
    settings = FileSettings(name="file", path="*.csv", target="label")
    assert values_of(settings, "file", days) == ["day1.csv", "day2.csv", "day3.csv", "day10.csv"]
    data = of(days, where={"file": "day1"})
    assert (data.name, data.path) == ("day1.csv", days / "day1.csv")


def test_files_of_one_name_are_told_apart_by_their_folders(days):
    shutil.copytree(days, days.with_name("rat"))
    settings = FileSettings(name="file", path="*/day1.csv", target="label")
    assert values_of(settings, "file", days.parent) == ["mouse [1]/day1.csv", "rat/day1.csv"]


def test_a_single_file_keeps_its_own_column_called_file(load):
    assert load("n,label,file\n4,a,x\n2,b,y\n7,a,y\n", where={"file": "y"}).y.tolist() == ["b", "a"]


def test_rows_are_stacked_by_name_and_history_stops_at_each_file(days):
    day(2).iloc[:, ::-1].rename(columns=str.upper).to_csv(days / "day2.csv", index=False, sep=";")
    data = of(days, combine="rows", lags=1)
    frames = [day(number).iloc[:, :4] for number in (1, 2, 10)]
    assert_array_equal(data.X, np.vstack([np.c_[frame, frame.shift()][1:] for frame in frames]))
    assert data.conditions["file"].tolist()[::11] == ["day1.csv", "day2.csv", "day10.csv"]
    notes = ("Left out 3 rows whose history was not observed.", "Left out text: 'rig'.")
    assert (data.name, data.path, data.notes) == ("mouse [1]", days, notes)


def test_file_can_be_the_groups_or_the_target(days):
    assert set(of(days, combine="rows", groups="file", groups_from=r"day(\d)").groups) == {"1", "2"}
    assert len(set(of(days, combine="rows", target="file").y)) == 3


def test_other_sensors_are_refused_and_other_remarks_are_not(days):
    day(2).assign(c=day(3)["a__t0"], remark="noisy").to_csv(days / "day2.csv", index=False)
    with pytest.raises(DataError, match=r"day1\.csv lacks 'c', which day2\.csv has"):
        of(days, combine="rows")
    assert of(days, combine="rows", exclude="c").X.shape == (36, 4)
    assert of(days, combine="pseudo", exclude="c").X.shape == (12, 12)
    with pytest.raises(DataError, match="None of the files has a column 'd'"):
        of(days, combine="pseudo", exclude="d")


def test_a_counter_in_one_file_is_left_out_and_a_constant_is_kept(days):
    day(2).assign(a__t0=range(12), b__t0=0).to_csv(days / "day2.csv", index=False)
    assert list(of(days, combine="rows").X) == ["a__t5", "b__t0", "b__t5"]


def test_a_fault_is_placed_in_its_own_file(days):
    day(2).assign(b__t0="broken").to_csv(days / "day2.csv", index=False)
    with pytest.raises(DataError, match=r"day2\.csv, row 2, column 'b__t0'"):
        of(days, combine="rows")


def test_files_without_a_match_are_left_out_and_a_value_that_none_has_is_refused(days):
    data = of(days, combine="rows", where={"rig": "rig2"})
    assert (len(data.y), "'day1.csv'" in data.notes[0]) == (24, True)
    assert len(of(days, combine="rows", where={"rig": ["rig1", "rig2"]}).y) == 36
    with pytest.raises(DataError, match="is 'rig1', 'rig2'"):
        of(days, combine="rows", where={"rig": ["rig1", "rig3"]})


def test_a_pseudo_population_has_every_files_units_and_says_each_note_once(days):
    data = of(days, combine="pseudo", pseudo_trials=5, units="(.*)__t(.*)", bin=10)
    assert data.units[:3] == ("day1/a", "day1/b", "day2/a")
    assert (data.X.shape, data.notes[:-1]) == ((10, 6), ("Left out text: 'rig'.",))
    assert not data.X.equals(
        of(days, combine="pseudo", pseudo_trials=5, units="(.*)__t(.*)", bin=10, seed=1).X
    )


@pytest.mark.parametrize("keys", [{"lags": 1}, {"conditions": "file"}, {"groups": "file"}])
def test_what_a_pseudo_population_cannot_follow_is_refused(days, keys):
    with pytest.raises(ConfigError, match="combine=pseudo"):
        of(days, combine="pseudo", **keys)


@pytest.mark.parametrize("combine", ["rows", "pseudo"])
def test_no_file_counts_twice(days, combine):
    with pytest.raises(DataError, match="twice"):
        load_dataset([days / "*.csv", days / "day1.csv"], target="label", combine=combine)
    shutil.copy(days / "day1.csv", days / "day7.csv")
    with pytest.raises(DataError, match=r"day7\.csv is a copy of day1\.csv"):
        of(days, combine=combine)


def test_a_holdout_is_binned_lagged_and_chosen_like_the_first(days):
    keys = {"target": "label", "units": "(.*)__t(.*)", "bin": 10, "lags": 1, "exclude": "b*"}
    where = {"file": ["day1", "day2"], "label": "y"}
    settings = FileSettings(name="file", path="*.csv", combine="rows", where=where, **keys)
    first = read_dataset(settings, days)
    held, sums = read_holdout("day10.csv", settings, first, days), day(10).iloc[:, :2].sum(axis=1)
    assert list(held.X) == list(first.X)
    assert_array_equal(held.X.T, [sums[1::2], sums[::2]])
    with pytest.raises(FdcError, match="tested on its training rows"):
        read_holdout("day2.csv", settings, first, days)

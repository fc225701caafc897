import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import TimeSeriesSplit, cross_val_score

from fdc_tracking import Dataset, NoSweep, compute_curve
from fdc_tracking.errors import DataError

RATES = [5, 3, 8, 1, 9, 4]


def text(**columns):
    return pd.DataFrame({"n": RATES, "label": list("ababab")} | columns).to_csv(index=False)


def machines(count):
    """Sixty days of each machine, sorted by day."""
    rng, days = np.random.default_rng(0), pd.date_range("2024-01-05", periods=60).repeat(count)
    frame = pd.DataFrame({"date": days, "machine": list("abcdef"[:count]) * 60})
    heat = rng.normal(size=len(frame)).round(3)
    return frame.assign(heat=heat, label=(heat + rng.normal(size=len(frame))).round(3))


def over_time(data):
    return compute_curve(Ridge(), data, sweep=NoSweep(), cv="time").primary.valid.ravel()


def test_history_drops_with_its_unit_and_rows_without_it_are_counted(load):
    data = load(text(), lags=2)
    assert_array_equal(data.X.T, [RATES[2:], RATES[1:-1], RATES[:-2]])
    assert data.units == ("n",) * 3
    assert data.notes == ("Left out 2 rows whose history was not observed.",)


def test_a_list_names_the_lags_and_negative_ones_are_later_rows(load):
    data = load(text(), lags=[2, 0, -1])
    assert data.X.to_dict("list") == {"n": [8, 1, 9], "n__lag-1": [1, 9, 4], "n__lag2": [5, 3, 8]}


def test_history_is_the_groups_own_earlier_rows_wherever_they_stand(load):
    takes = text(take=["A_1", "A_2", "B_1", "B_2", "A_3", "A_4"])
    data = load(takes, lags=1, groups="take", groups_from="(.*)_")
    assert_array_equal(data.X.T, [[3, 1, 9, 4], [5, 8, 3, 9]])


@pytest.mark.parametrize("way", [1, -1])
def test_machines_that_are_sorted_by_day_have_their_own_day_before(load, way):
    frame = machines(6)
    data = load(frame[::way].to_csv(index=False), groups="machine", lags=1)
    expected = frame.assign(past=frame.groupby("machine")["heat"].shift()).dropna()[::way]
    assert_array_equal(data.X, expected[["heat", "past"]])


def test_history_is_the_true_previous_row_whatever_is_left_out(load):
    content = text(label=["a", "", "a", "b", "a", "b"], ok=[1, 1, 1, 0, 1, 1])
    data = load(content, lags=1, where={"ok": 1})
    assert_array_equal(data.X.T, [[8, 9, 4], [3, 1, 9]])


def test_lags_that_most_rows_lack_are_refused(refusal):
    assert "4 of 6 rows" in refusal(text(g=[1, 2] * 3), lags=2, groups="g")
    assert "limit" in refusal(text(), lags=10**9)


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%Y%m%d"])
@pytest.mark.parametrize(("count", "way"), [(1, 1), (1, -1), (3, -1)])
def test_folds_of_time_follow_the_dates(load, form, count, way):
    frame = machines(count)
    data = load(frame[::way].to_csv(index=False, date_format=form), classes=False)
    expected = cross_val_score(Ridge(), frame[["heat"]], frame["label"], cv=TimeSeriesSplit())
    assert_allclose(over_time(data), expected)


def test_folds_of_time_follow_the_dates_of_an_index():
    frame = machines(1).set_index("date")
    expected = cross_val_score(Ridge(), frame[["heat"]], frame["label"], cv=TimeSeriesSplit())
    assert_allclose(over_time(Dataset(frame[["heat"]][::-1], frame["label"][::-1])), expected)


def test_dates_in_no_order_under_another_name_are_not_the_rows_own(load):
    frame = machines(1).sample(frac=1, random_state=0).rename(columns={"date": "born"})
    assert load(frame.to_csv(index=False), classes=False).row_times is None


@pytest.mark.parametrize("change", [{"columns": "date"}, None])
def test_folds_of_time_refuse_groups_that_overlap(load, change):
    frame = machines(6).drop(**change) if change else machines(6).sort_values(["machine", "date"])
    with pytest.raises(DataError, match="groups overlap in time"):
        over_time(load(frame.to_csv(index=False), groups="machine", classes=False))


@pytest.mark.parametrize("order", [np.arange(40)[::-1], np.random.default_rng(0).permutation(40)])
@pytest.mark.parametrize("groups", [None, "week_of"])
def test_a_holdout_and_a_single_split_take_the_latest_rows(load, order, groups):
    dates = pd.date_range("2020-01-01", periods=40).astype(str)
    days = pd.DataFrame({"date": dates, "x": np.sin(np.arange(40)), "label": np.arange(40) + 0.5})
    text = days.assign(week_of=np.arange(40) // 5).iloc[order].to_csv(index=False)
    data = load(text, features="x", groups=groups, classes=False)
    keys = {"sweep": NoSweep(), "scoring": "neg_mean_absolute_error"}
    curve = compute_curve(DummyRegressor(), data, cv="split", **keys)
    assert curve.primary.mean()[0] == pytest.approx(15 - 35)  # the means of 30 days, and of 10
    curve = compute_curve(DummyRegressor(), data, cv="none", holdout=10, **keys)
    assert curve.primary.mean()[0] == pytest.approx(-7.5)  # the spread of the first 30

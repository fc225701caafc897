import numpy as np
import pandas as pd
from numpy.testing import assert_array_equal

NAN = np.nan
RATES = [5, 3, 8, 1, 9, 4]


def text(**columns):
    return pd.DataFrame({"n": RATES, "label": list("ababab")} | columns).to_csv(index=False)


def test_history_drops_with_its_unit_and_its_missing_values_are_not_held_against_it(load):
    data = load(text(), lags=2, max_gaps=0)
    assert_array_equal(data.X.T, [RATES, [NAN, *RATES[:-1]], [NAN, NAN, *RATES[:-2]]])
    assert (data.units, data.notes) == (("n",) * 3, ())


def test_history_never_crosses_a_group_even_one_that_comes_back(load):
    data = load(
        text(take=["A_1", "A_2", "B_1", "B_2", "A_3", "A_4"]),
        lags=1,
        groups="take",
        groups_from="(.*)_",
    )
    assert_array_equal(data.X["n__lag1"], [NAN, 5, NAN, 8, NAN, 9])


def test_history_is_the_true_previous_row_whatever_is_left_out(load):
    content = text(label=["a", "", "a", "b", "a", "b"], ok=[1, 1, 1, 0, 1, 1])
    data = load(content, lags=1, where={"ok": 1})
    assert_array_equal(data.X.T, [[5, 8, 9, 4], [NAN, 3, 1, 9]])


def test_lags_that_no_row_has_are_refused(refusal):
    assert "put each group's rows together" in refusal(text(g=[1, 2] * 3), lags=1, groups="g")
    assert "limit" in refusal(text(), lags=10**9)

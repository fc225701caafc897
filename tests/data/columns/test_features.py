import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

TABLE = """\
day,site,u1,u2,u*,rate [Hz],unused,label
2024-01-05,north,3,1.5,4,7,,car
2024-01-06,None,9,0.5,2,1,,face
2024-01-07,,4,2.5,8,5,,car
"""


def with_column(name, values):
    noise = np.random.default_rng(1).normal(size=len(values))
    return pd.DataFrame({name: values, "noise": noise, "label": "a"}).to_csv(index=False)


def test_default_features_are_the_numeric_columns_and_the_rest_is_noted(load):
    data = load(TABLE)
    assert list(data.X) == ["u1", "u2", "u*", "rate [Hz]"]
    assert data.notes == (
        "Left out dates and times: 'day'.",
        "Left out text: 'site'.",
        "Left out empty columns: 'unused'.",
    )


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"features": ("u2", "u1", "u[12]")}, ["u1", "u2"]),
        ({"features": ("u*",)}, ["u*"]),
        ({"features": ("U1", "Rate [hz]")}, ["u1", "rate [Hz]"]),
        ({"features": ("rate [Hz]*",)}, ["rate [Hz]"]),
        ({"features": ("*",), "groups": "u1"}, ["u2", "u*", "rate [Hz]"]),
        ({"features": ("u1", "label")}, ["u1"]),
        ({"features": ("si*",)}, ["site"]),
        ({"exclude": ("u?",)}, ["rate [Hz]"]),
    ],
)
def test_names_and_globs(load, settings, expected):
    assert list(load(TABLE, **settings).X) == expected


def test_a_named_text_column_stays_text_with_its_missing_values(load):
    X = load(TABLE, features=("u1", "site")).X
    assert X.dtypes.astype(str).to_dict() == {"site": "str", "u1": "float64"}
    assert X["site"].fillna("?").tolist() == ["north", "None", "?"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"target": "lable"}, "no column 'lable'. Did you mean 'label'?"),
        ({"features": ("v*",)}, "no column 'v*'"),
        ({"exclude": ("sit",)}, "Did you mean 'site'?"),
        ({"exclude": ("*",)}, "no columns left"),
        ({"groups": "u?"}, "is 3 columns"),
        ({"groups": "label"}, "both the target and the groups"),
        ({"units": "u"}, "needs brackets"),
        ({"units": "(u"}, "not a regular expression"),
        ({"units": "(.*)__t"}, "matches none"),
        ({"sheet": "Data"}, "dataset.sheet is only for excel"),
    ],
)
def test_impossible_choices_are_refused(refusal, settings, message):
    assert message in refusal(TABLE, **settings)


def test_a_repeated_name_matters_only_if_it_is_chosen(load, refusal):
    table = "a,b,a,label\n5,2,3,x\n4,5,9,y\n"
    assert "columns 1 and 3 are both called 'a'" in refusal(table)
    assert list(load(table, exclude=("a",)).X) == ["b"]


def test_a_column_outside_the_pattern_is_its_own_unit(load):
    data = load("a__t1,a__t2,speed,label\n5,2,3,x\n4,5,9,y\n", units="(.*)__t")
    assert data.units == ("a", "a", "speed")
    assert "'speed'" in data.notes[0]


@pytest.mark.parametrize(
    "values",
    [
        ["1.5", "2.5", "oops", "3.5"],
        ["<LOD"] * 8 + ["0.5", "0.7"],
        ["(1.5)", "(2.5)", "(3.5)", "0.5", "4.5"],
        [f"{number}.5 mV" for number in range(30)],
    ],
)
def test_a_stray_word_is_refused_whether_or_not_its_column_is_named(refusal, values):
    assert "is not a number" in refusal(with_column("x", values))
    assert "is not a number" in refusal(with_column("x", values), features=("x",))


def test_a_stray_word_can_be_declared_a_missing_value(load, refusal):
    table = with_column("x", ["1.5", "oops", "3.5"])
    assert "row 3, column 'x': 'oops'" in refusal(table)
    assert "dataset.missing=[-1,'oops']" in refusal(table, missing=(-1,))
    assert_array_equal(load(table, missing=("oops",)).X["x"], [1.5, np.nan, 3.5])


def test_a_column_with_too_many_missing_values_is_left_out_unless_named_exactly(load):
    table = with_column("x1", [1.5, np.nan, np.nan, np.nan, 0.5])
    assert list(load(table).X) == list(load(table, features=["x*", "noise"]).X) == ["noise"]
    assert list(load(table, features="x1").X) == ["x1"]
    assert list(load(table, max_gaps=0.6).X) == ["x1", "noise"]
    assert (
        "3 missing values in 10 cells, the most in 'x1' (3)" in load(table, max_gaps=0.6).notes[0]
    )


def test_declared_codes_count_as_missing_values(load):
    assert list(load(with_column("x", [1.5, -200, -200]), missing=-200).X) == ["noise"]

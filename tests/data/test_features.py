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
RNG = np.random.default_rng(0)
N = 120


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


def test_a_named_text_column_stays_text_with_its_gaps(load):
    X = load(TABLE, features=("u1", "site")).X
    assert X.dtypes.astype(str).to_dict() == {"site": "str", "u1": "float64"}
    assert X["site"].fillna("gap").tolist() == ["north", "None", "gap"]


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
        ({"sheet": "Data"}, "not a workbook"),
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


def test_a_stray_word_can_be_declared_a_gap(load, refusal):
    table = with_column("x", ["1.5", "oops", "3.5"])
    assert "row 3, column 'x': 'oops'" in refusal(table)
    assert "dataset.missing=[-1,'oops']" in refusal(table, missing=(-1,))
    assert_array_equal(load(table, missing=("oops",)).X["x"], [1.5, np.nan, 3.5])


COUNTERS = {
    "from zero": ("x", np.arange(N)),
    "counting down": ("x", np.arange(N)[::-1] + 500),
    "after rejecting rows": ("x", np.flatnonzero(RNG.random(N) < 0.5)),
    "shuffled": ("x", RNG.permutation(N)),
    "restarting": ("x", np.arange(N) % 40),
    "sampled index": ("Unnamed: 0", RNG.choice(10_000, N)),
    "identifier": ("patient_id", RNG.choice(10_000, N, replace=False)),
    "trial of each bin": ("trial", np.arange(N) // 10),
    "clock": ("time (s)", np.arange(N) / 10),
    "serial date": ("Date", 45_000 + np.arange(N) // 3 * 7),
}
MEASUREMENTS = {
    "spike counts": ("x", RNG.poisson(3, N)),
    "sorted counts": ("x", np.sort(RNG.poisson(200, N))),
    "sorted masses": ("x", np.sort(RNG.choice(5000, N, replace=False))),
    "sorted fractions": ("x", np.linspace(0, 1, N)),
    "cumulative counts": ("x", np.cumsum(RNG.poisson(1, N))),
    "alternating": ("x", np.arange(N) % 2),
    "silent": ("x", np.zeros(N)),
    "reaction time": ("time", RNG.gamma(5, size=N)),
    "rising temperature": ("T", np.linspace(20, 30, N)),
}


@pytest.mark.parametrize("kind", COUNTERS)
def test_row_counters_are_left_out_unless_named(load, kind):
    name, values = COUNTERS[kind]
    data = load(with_column(name, values))
    assert list(data.X) == ["noise"]
    assert repr(name) in data.notes[0]
    assert list(load(with_column(name, values), features=("*",)).X) == ["noise"]
    assert list(load(with_column(name, values), features=(name,)).X) == [name]


@pytest.mark.parametrize("kind", MEASUREMENTS)
def test_measurements_are_not_taken_for_counters(load, kind):
    name, values = MEASUREMENTS[kind]
    assert list(load(with_column(name, values)).X) == [name, "noise"]

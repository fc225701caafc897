import re
from dataclasses import replace

import numpy as np
import pytest

from fdc_tracking.errors import ConfigError


def table(labels, header="label"):
    return f"x,{header}\n" + "".join(f"{n % 5}.5,{label}\n" for n, label in enumerate(labels))


@pytest.mark.parametrize(
    ("labels", "classes", "expected", "dtype"),
    [
        (["1", "2.0", "-1"], True, [1, 2, -1], np.int64),
        (["1", "2"], None, [1, 2], np.int64),
        (["1", "2"], False, [1, 2], np.float64),
        (["3.0", "-0.0", "0.0"], True, [3, 0, 0], np.int64),
        (["TRUE", "FALSE"], True, ["TRUE", "FALSE"], object),
        (["TRUE", "false", "true"], False, [1, 0, 1], np.float64),
        (["01", "02"], True, ["01", "02"], object),
        (["01", "02"], False, [1, 2], np.float64),
        (["1e3", "1000"], True, ["1e3", "1000"], object),
        (["sup", "Inf"], True, ["sup", "Inf"], object),
        (["1.1", "1.10"], None, ["1.1", "1.10"], object),
        (["1.1", "1.10"], False, [1.1, 1.1], np.float64),
        (["0.50", "1.25"], None, [0.5, 1.25], np.float64),
        ([f"1.{n}" for n in range(1, 30)] * 2, True, [f"1.{n}" for n in range(1, 30)] * 2, object),
        (["1.1", "1.10", *np.arange(21) + 0.5], True, [1.1, 1.1, *np.arange(21) + 0.5], float),
        (["0:00:01.5", "1:02:03"], False, [1.5, 3723], np.float64),
        (["0", "22.5", "22.50"], True, ["0", "22.5", "22.50"], object),
        (["0", "22.5"], False, [0, 22.5], np.float64),
        (np.arange(21) + 0.5, True, np.arange(21) + 0.5, np.float64),
        (["1", "2.0", "catch"], True, ["1", "2.0", "catch"], object),
        (["None", "drug", "null"], True, ["None", "drug", "null"], object),
        (["+", "-"], True, ["+", "-"], object),
        (["car", "face"], False, ["car", "face"], object),
        (["caf\u00e9", "cafe\u0301"], True, ["café", "café"], object),
        (["mean", "max", "min", "mean"], True, ["mean", "max", "min", "mean"], object),
    ],
)
def test_labels_come_out_as_the_estimator_takes_them(load, labels, classes, expected, dtype):
    y = load(table(labels), classes=classes).y
    assert y.tolist() == list(expected)
    assert y.dtype == dtype


def test_rows_without_a_target_or_group_are_left_out_and_counted(load):
    data = load(table(["a,1", ",1", "NA,2", "b,", "b,2"], "label,day"), groups="day")
    assert data.X["x"].to_dict() == {0: 0.5, 1: 4.5}
    assert data.groups.tolist() == [1, 2]
    assert data.notes == (
        "Left out 2 rows without 'label' (written as 'NA').",
        "Left out 1 row without 'day'.",
    )


def test_a_class_called_none_may_fill_the_first_rows(load):
    labels = ["None"] * 300 + ["drug"] * 300
    assert load(table(labels)).y.tolist() == labels


def test_several_targets_keep_the_order_they_were_asked_in(load):
    data = load(table(["1,2", "3,", "5,6"], "a,b"), ("b", "a"), classes=False)
    assert data.target_names == ("b", "a")
    assert data.y.tolist() == [[2, 1], [6, 5]]


def test_a_code_for_missing_values_does_not_remove_the_group_of_that_number(load):
    data = load(table(["a,98", "b,99"], "label,trial"), groups="trial", missing=(99,))
    assert data.groups.tolist() == [98, 99]


def test_long_identifiers_stay_distinct_groups(load):
    names = ["720575940600000001", "720575940600000002"]
    assert load(table(names, "cell"), (), groups="cell").groups.tolist() == names


@pytest.mark.parametrize("other", ["Car", "car.", "ｃａｒ"])  # noqa: RUF001
def test_two_spellings_of_a_label_are_refused(refusal, other):
    message = refusal(table(["car", "face", other]))
    assert f"row 4, column 'label': {other!r}" in message
    assert "'car' in row 2" in message


def test_two_spellings_of_a_group_are_refused(refusal):
    assert "differs only in case" in refusal(table(["m1", "M1"], "animal"), (), groups="animal")


@pytest.mark.parametrize("classes", [True, False, None])
def test_a_stray_word_in_a_measured_target_is_refused(refusal, classes):
    message = refusal(table([*np.arange(30) + 0.5, "lost"]), classes=classes)
    assert "row 32, column 'label': 'lost' is not a number" in message


def test_a_target_without_values_is_refused(refusal):
    assert "no row with a value for 'label'" in refusal(table(["", "NA"]))


def test_a_target_found_by_a_glob_is_as_written_too(load):
    assert load(table(["1.1", "1.10"]), "lab*").y.tolist() == ["1.1", "1.10"]


@pytest.mark.parametrize("word", ["NA", "N/A", "NaN", "nan", "NULL", "?"])
def test_a_common_missing_value_word_stops_until_it_is_settled(load, refusal, word):
    labels = ["DA", word, "ACh"] * 4
    message = refusal(table(labels))
    assert f"row 3, column 'label': {word!r} could be a missing value or a label" in message
    assert f"dataset.missing=[{word!r}]" in message
    assert "dataset.missing=[]" in message
    assert load(table([*labels, ""]), missing=[]).y.tolist() == labels
    assert load(table(labels), missing=[word]).y.tolist() == ["DA", "ACh"] * 4


@pytest.mark.parametrize(("word", "parsed"), [("NaN", np.nan), ("NULL", None)])
def test_a_missing_value_word_is_declared_though_the_command_line_makes_a_value_of_it(
    load, word, parsed
):
    assert len(load(table(["DA", word, "ACh"] * 4), missing=[parsed]).y) == 8


def test_declaring_another_code_does_not_settle_a_missing_value_word(refusal):
    assert "dataset.missing=[-200,'NA']" in refusal(table(["DA", "NA"] * 4), missing=[-200])


def test_none_among_doses_could_be_a_class_but_is_no_number(load, refusal):
    doses = ["None", "10", "20"] * 4
    assert "'None' could be a missing value or a label" in refusal(table(doses))
    assert load(table(doses), missing=[]).y.tolist() == doses
    assert load(table(doses), classes=False).y.tolist() == [10, 20] * 4


@pytest.mark.parametrize("missing", [None, []])
def test_missing_value_words_in_a_measured_target_are_missing_values(load, missing):
    values = [*np.arange(30) + 0.5]
    assert load(table(values + ["NA"] * 30), classes=False, missing=missing).y.tolist() == values


def test_a_rare_missing_value_word_is_a_missing_value(load):
    assert len(load(table(["DA", "ACh"] * 20 + ["NA"] * 4)).y) == 40


def test_a_replaced_target_is_the_one_that_is_given_back(load):
    data = load(table(["1.1", "1.10"]), classes=None)
    assert replace(data, y=[7, 8]).target(as_classes=True) == [7, 8]


def grouped(names):
    return "x,name,label\n" + "".join(f"{n % 3}.5,{name},a\n" for n, name in enumerate(names))


@pytest.mark.parametrize("form", ["S{}_{}", "phon_R_S{}_{}", "S{}-{}", "S{} {}", "S{}T{}", "{}.{}"])
def test_the_pattern_that_is_offered_finds_the_subjects(load, refusal, form):
    rows = grouped(form.format(subject, take) for subject in range(1, 4) for take in range(1, 12))
    pattern = re.search(r"groups_from='(.*?)' makes 3 groups", refusal(rows, groups="name"))[1]
    groups = load(rows, groups="name", groups_from=pattern).groups
    assert [set(groups[start : start + 11]) for start in (0, 11, 22)] == [{g} for g in groups[::11]]
    assert len(set(groups)) == 3


@pytest.mark.parametrize("names", [range(8), [f"S{n}" for n in range(8)]])
def test_one_row_per_subject_is_told_to_do_without_groups(refusal, names):
    assert "remove dataset.groups" in refusal(grouped(names), groups="name")


def test_one_repeated_name_does_not_hide_the_leak(load, refusal):
    names = [f"S{subject}_{take}" for subject in range(3) for take in range(10)] + ["S0_0"]
    assert "dataset.groups_from='(.*)'" in refusal(grouped(names), groups="name")
    assert load(grouped(names), groups="name", groups_from="(.*)").groups.tolist() == names


def test_subjects_of_whom_few_came_twice_are_groups(load):
    names = [f"S{subject}" for subject in (*range(30), 0)]
    assert load(grouped(names), groups="name").groups.tolist() == names


def test_a_subject_called_na_stops_the_run(load, refusal):
    names = ["JB", "NA", "KL"] * 3
    assert "'NA' could be a missing value or a label" in refusal(grouped(names), groups="name")
    assert load(grouped(names), groups="name", missing=[]).groups.tolist() == names


@pytest.mark.parametrize(
    ("names", "pattern", "message"),
    [
        (
            ["a_1", "a_2", "b1"],
            "(.*)_",
            "row 4, column 'name': dataset.groups_from='(.*)_' finds no",
        ),
        (["a_1", "A_2"], "(.*)_", "differs only in case"),
        ([f"a_{n}" for n in range(8)], "_(.*)", "every row a group of its own"),
        (["a_1"], ".*_", "needs brackets"),
        (["a_1"], "(a", "not a regular expression"),
    ],
)
def test_a_pattern_that_does_not_serve_is_refused(refusal, names, pattern, message):
    assert message in refusal(grouped(names), groups="name", groups_from=pattern)


def test_a_pattern_needs_a_column(load):
    with pytest.raises(ConfigError, match=r"Name it in dataset\.groups"):
        load(grouped(["a_1"]), groups_from="(.*)_")


def weighted(*weights):
    return "x,w,label\n" + "".join(f"{n % 2}.5,{w},a\n" for n, w in enumerate(weights))


@pytest.mark.parametrize(
    ("cell", "held"),
    [
        ("-1", "'-1'"),
        ("inf", "'inf'"),
        ("", "a missing value"),
        ("NA", "a missing value"),
        ("heavy", "'heavy'"),
    ],
)
def test_a_bad_weight_is_refused_with_its_place(refusal, cell, held):
    assert f"row 3, column 'w': {held} is no weight" in refusal(weighted(1, cell, 2), weights="w")


def test_weights_must_not_all_be_zero(refusal):
    assert "every weight in 'w' is 0" in refusal(weighted(0, 0), weights="w")


def test_weights_follow_the_rows_that_have_a_target(load):
    data = load(weighted(1, 0.5) + "2.5,,\n3.5,0,b\n", weights="w", features=["x", "w"])
    assert (list(data.X), data.weights.tolist()) == (["x"], [1, 0.5, 0])


def test_a_column_has_one_part(refusal):
    assert "both the target and the weights" in refusal(weighted(1, 2), "w", weights="w")


def with_angles(angles):
    return "n,label\n" + "".join(f"{row * row % 7},{angle}\n" for row, angle in enumerate(angles))


def test_angles_are_numbers_even_where_they_look_like_classes_or_a_code(load):
    angles = [-100, -100, 1, 2, 3, 1, 2, 3]
    data = load(with_angles(angles), circular="degrees")
    assert (data.y.dtype, data.y.tolist(), data.circular) == (float, angles, "degrees")


def test_angles_may_count_their_turns(load):
    assert load(with_angles(np.arange(0, 900, 45)), circular="degrees").y[-1] == 855


@pytest.mark.parametrize(
    ("angles", "unit", "said"),
    [
        ([0, 90, 270], "radians", "dataset.circular=degrees"),
        ([0.1, 3.1, 6.2], "degrees", "dataset.circular=radians"),
        ([-170, 170, -999], "degrees", "dataset.missing=[-999]"),
        ([10, 20, "north"], "degrees", "not a number"),
    ],
)
def test_values_that_do_not_fit_the_unit_are_refused(refusal, angles, unit, said):
    assert said in refusal(with_angles(angles), circular=unit)

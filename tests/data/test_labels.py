import numpy as np
import pytest


def table(labels, header="label"):
    return f"x,{header}\n" + "".join(f"{n}.5,{label}\n" for n, label in enumerate(labels))


@pytest.mark.parametrize(
    ("labels", "classes", "expected", "dtype"),
    [
        (["1", "2.0", "-1"], True, [1, 2, -1], np.int64),
        (["1", "2"], None, [1, 2], np.int64),
        (["1", "2"], False, [1, 2], np.float64),
        (["TRUE", "false"], True, [1, 0], np.int64),
        (["0", "22.5", "22.50"], True, ["0", "22.5", "22.5"], object),
        (["0", "22.5"], False, [0, 22.5], np.float64),
        (np.arange(21) + 0.5, True, np.arange(21) + 0.5, np.float64),
        (["1", "2.0", "catch"], True, ["1", "2", "catch"], object),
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


def test_a_code_for_gaps_does_not_remove_the_group_of_that_number(load):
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

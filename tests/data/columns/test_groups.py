import re

import pytest

from fdc_tracking.errors import ConfigError


def table(names):
    return "x,name,label\n" + "".join(f"{n % 3}.5,{name},a\n" for n, name in enumerate(names))


@pytest.mark.parametrize("form", ["S{}_{}", "phon_R_S{}_{}", "S{}-{}", "S{} {}", "S{}T{}", "{}.{}"])
def test_the_pattern_that_is_offered_finds_the_subjects(load, refusal, form):
    rows = table(form.format(subject, take) for subject in range(1, 4) for take in range(1, 12))
    pattern = re.search(r"groups_from='(.*?)' makes 3 groups", refusal(rows, groups="name"))[1]
    groups = load(rows, groups="name", groups_from=pattern).groups
    assert [set(groups[start : start + 11]) for start in (0, 11, 22)] == [{g} for g in groups[::11]]
    assert len(set(groups)) == 3


@pytest.mark.parametrize("names", [range(8), [f"S{n}" for n in range(8)]])
def test_one_row_per_subject_is_told_to_do_without_groups(refusal, names):
    assert "remove dataset.groups" in refusal(table(names), groups="name")


def test_one_repeated_name_does_not_hide_the_leak(load, refusal):
    names = [f"S{subject}_{take}" for subject in range(3) for take in range(10)] + ["S0_0"]
    assert "dataset.groups_from='(.*)'" in refusal(table(names), groups="name")
    assert load(table(names), groups="name", groups_from="(.*)").groups.tolist() == names


def test_subjects_of_whom_few_came_twice_are_groups(load):
    names = [f"S{subject}" for subject in (*range(30), 0)]
    assert load(table(names), groups="name").groups.tolist() == names


def test_a_subject_called_na_stops_the_run(load, refusal):
    names = ["JB", "NA", "KL"] * 3
    assert "'NA' could be a missing value or a label" in refusal(table(names), groups="name")
    assert load(table(names), groups="name", missing=[]).groups.tolist() == names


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
    assert message in refusal(table(names), groups="name", groups_from=pattern)


def test_a_pattern_needs_a_column(load):
    with pytest.raises(ConfigError, match=r"Name it in dataset\.groups"):
        load(table(["a_1"]), groups_from="(.*)_")

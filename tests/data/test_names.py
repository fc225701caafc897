import pytest

from fdc_tracking.data import names

SLOW = "((a|aa)+)$"  # it would take hours, so a test that ends shows that it was cut short


@pytest.fixture(autouse=True)
def _short_limit(monkeypatch):
    monkeypatch.setattr(names, "MOST_SECONDS", 0.1)


@pytest.mark.parametrize("pattern", ["((a+)+)$", SLOW, "((a{1000}){1000}){1000}"])
def test_a_slow_pattern_for_units_is_refused(refusal, pattern):
    assert f"dataset.units={pattern!r}" in refusal(f"{'a' * 60}b,label\n1.5,x\n", units=pattern)


def test_the_limit_is_for_all_rows_together(refusal):
    rows = "".join(f"1.5,{'a' * 17}_{number},x\n" for number in range(5000))
    message = refusal("x,name,label\n" + rows, groups="name", groups_from=SLOW)
    assert "takes too long" in message


@pytest.mark.parametrize("key", ["features", "exclude", "groups"])
def test_a_glob_of_many_stars_does_not_backtrack(refusal, key):
    assert "has no column" in refusal(f"{'a' * 200},label\n1.5,x\n", **{key: "*a" * 40 + "*b"})


@pytest.mark.parametrize(
    ("wanted", "values", "found"),
    [
        ("1.10", ["1.1", "1.10"], [1]),
        (1.1, ["1.1", "1.10"], [0, 1]),
        ("3.0", [2, 3], [1]),
        (True, ["FALSE", "TRUE"], [1]),
        ("0,5", ["0.5", "5"], [0]),
        ("left ", ["Right", "Left"], [1]),
        (10**16 + 1, [10**16, 10**16 + 1], [1]),
        (None, ["None"], []),
    ],
)
def test_a_value_is_found_as_written_then_as_a_number_then_in_any_case(wanted, values, found):
    assert names.same_values(wanted, values) == found

import pytest


def table(*weights):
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
    assert f"row 3, column 'w': {held} is no weight" in refusal(table(1, cell, 2), weights="w")


def test_weights_must_not_all_be_zero(refusal):
    assert "every weight in 'w' is 0" in refusal(table(0, 0), weights="w")


def test_weights_follow_the_rows_that_have_a_target(load):
    data = load(table(1, 0.5) + "2.5,,\n3.5,0,b\n", weights="w", features=["x", "w"])
    assert (list(data.X), data.weights.tolist()) == (["x"], [1, 0.5, 0])


def test_a_column_has_one_part(refusal):
    assert "both the target and the weights" in refusal(table(1, 2), "w", weights="w")

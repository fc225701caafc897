import numpy as np
import pytest


def text(angles):
    return "n,label\n" + "".join(f"{row * row % 7},{angle}\n" for row, angle in enumerate(angles))


def test_angles_are_numbers_even_where_they_look_like_classes_or_a_code(load):
    angles = [-100, -100, 1, 2, 3, 1, 2, 3]
    data = load(text(angles), circular="degrees")
    assert (data.y.dtype, data.y.tolist(), data.circular) == (float, angles, "degrees")


def test_angles_may_count_their_turns(load):
    assert load(text(np.arange(0, 900, 45)), circular="degrees").y[-1] == 855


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
    assert said in refusal(text(angles), circular=unit)

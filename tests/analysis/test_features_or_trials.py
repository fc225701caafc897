import numpy as np
import pytest

from fdc_tracking import compare
from tests.analysis.curves import make_curve

FOLDS = (-0.004, -0.002, 0, 0.002, 0.004)


def verdict(whole, halved, noise=1, **others):
    """Scores with 8 and with 16 features, on all training rows and on half of them."""
    curves = {
        "all": make_curve([8, 16], whole),
        "half": make_curve([8, 16], halved, by_fold=np.multiply(FOLDS, noise), train_share=0.5),
    }
    return compare(curves | others).verdicts[0]


@pytest.mark.parametrize(
    ("whole", "halved", "noise", "claim"),
    [
        ([0.7, 0.9], [0.66, 0.86], 1, "More features would buy more than more trials"),
        ([0.86, 0.9], [0.66, 0.7], 1, "More trials would buy more than more features"),
        ([0.8, 0.9], [0.7, 0.82], 20, "More features and more trials are not clearly different"),
        ([0.89, 0.9], [0.88, 0.88], 1, "More features or more trials would both buy little"),
    ],
)
def test_halving_either_is_held_against_the_other(whole, halved, noise, claim):
    sentence = verdict(whole, halved, noise)
    assert sentence.startswith(claim)
    assert sentence.endswith(
        f"accuracy 0.90 becomes {whole[0]:.2f} with half the features, and {halved[1]:.2f} with "
        "half the training trials."
    )


def test_another_model_is_no_part_of_it():
    other = make_curve([8, 16], [0.2, 0.3], model="Other", train_share=0.5)
    assert "0.86 with half the training" in verdict([0.7, 0.9], [0.66, 0.86], other=other)
    assert "trials" not in compare([make_curve([8, 16], [0.7, 0.9]), other]).verdicts[0]


def test_runs_that_tie_are_said_to():
    curves = {
        name: make_curve([8], [score]) for name, score in zip("abc", (0.9, 0.9, 0.5), strict=True)
    }
    assert compare(curves).verdicts[0].startswith("a and b tie for the lead with accuracy 0.90")

import numpy as np
import pandas as pd
import pytest

RNG = np.random.default_rng(0)
CLASSES, MANY = RNG.integers(0, 4, 120), RNG.permutation(np.arange(120) % 30)
WORDS = np.array(["car", "face", "kiwi", "hand"])[CLASSES]
NOISE, CELSIUS = RNG.normal(size=120), RNG.normal(15, 6, 120)
NOTE = "Left out the target in another coding: 'other'."


def table(label, **columns):
    return pd.DataFrame({"noise": NOISE, **columns, "label": label}).to_csv(index=False)


RECODED = {
    "numbers for words": (WORDS, CLASSES),
    "numbers in another order": (CLASSES, np.array([7.5, -2, 30, 4])[CLASSES]),
    "with missing values": (WORDS, np.where(NOISE > 1, np.nan, CLASSES)),
    "true and false": (np.where(CLASSES > 1, "worn", "fine"), CLASSES > 1),
    "many classes": (MANY, MANY * 7 % 30),
    "a copy": (CELSIUS, CELSIUS),
    "another unit": (CELSIUS, 1.8 * CELSIUS + 32),
    "both rounded": (CELSIUS.round(2), (1.8 * CELSIUS + 32).round(1)),
    "significant digits": (CELSIUS, [f"{value:.4g}" for value in CELSIUS / -3000]),
}
GENUINE = {
    "a measurement that parts the classes": (WORDS, CLASSES + NOISE / 1000),
    "the same, for numbered classes": (MANY, MANY + NOISE / 1000),
    "a value for each row": (WORDS, RNG.choice(10**6, 120, replace=False)),
    "the same, for a measured target": (CELSIUS, RNG.choice(10**6, 120, replace=False)),
    "a trait that classes share": (WORDS, CLASSES // 2),
    "a trait of one class": (WORDS, CLASSES == 0),
    "a sensor that errs once": (WORDS, np.r_[(CLASSES[0] + 1) % 4, CLASSES[1:]]),
    "a constant": (CELSIUS, 1),
    "a precise sensor": (CELSIUS.round(3), (CELSIUS + NOISE / 20).round(3)),
    "a curve": (CELSIUS, np.exp(CELSIUS / 100)),
}


@pytest.mark.parametrize("case", RECODED)
def test_the_target_in_another_coding_is_left_out_and_named(case, load):
    label, other = RECODED[case]
    data = load(table(label, other=other), classes=None)
    assert (list(data.X), NOTE in data.notes) == (["noise"], True)


@pytest.mark.parametrize("case", GENUINE)
def test_a_feature_that_is_no_coding_is_kept(case, load):
    label, other = GENUINE[case]
    assert list(load(table(label, other=other), classes=None).X) == ["noise", "other"]


def test_only_its_exact_name_brings_it_back(load):
    text = table(WORDS, other=CLASSES)
    assert list(load(text, features=["noise", "o*"]).X) == ["noise"]
    assert list(load(text, features=["*", "other"]).X) == ["noise", "other"]


@pytest.mark.parametrize("drop_first", [False, True])
def test_a_one_hot_code_is_left_out(drop_first, load):
    marks = pd.get_dummies(WORDS, drop_first=drop_first, dtype=int)
    assert list(load(table(WORDS, **marks)).X) == ["noise"]


def test_a_match_that_few_rows_give_by_chance_is_kept(load):
    assert list(load("lever,label\n0,a\n1,b\n1,b\n0,a\n").X) == ["lever"]


def test_an_angle_is_known_in_another_unit_and_range(load):
    degrees = RNG.uniform(0, 360, 120)
    text = table(degrees, other=np.angle(np.exp(1j * np.radians(degrees))))
    assert NOTE in load(text, circular="degrees", classes=None).notes


def test_each_of_several_targets_counts(load):
    text = table(RNG.normal(size=120), heat=CELSIUS, other=CELSIUS + 273.15)
    assert list(load(text, target=["label", "heat"], classes=None).X) == ["noise"]

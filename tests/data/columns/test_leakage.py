import numpy as np
import pandas as pd
import pytest

from fdc_tracking.data.columns.leakage import keeps_time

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


CLOCK_RNG = np.random.default_rng(0)
N_TICKS = 120


def with_column(name, values):
    noise = np.random.default_rng(1).normal(size=len(values))
    return pd.DataFrame({name: values, "noise": noise, "label": "a"}).to_csv(index=False)


COUNTERS = {
    "from zero": ("x", np.arange(N_TICKS)),
    "counting down": ("x", np.arange(N_TICKS)[::-1] + 500),
    "after rejecting rows": ("x", np.flatnonzero(CLOCK_RNG.random(N_TICKS) < 0.5)),
    "shuffled": ("x", CLOCK_RNG.permutation(N_TICKS)),
    "restarting": ("x", np.arange(N_TICKS) % 40),
    "sampled index": ("Unnamed: 0", CLOCK_RNG.choice(10_000, N_TICKS)),
    "identifier": ("patient_id", CLOCK_RNG.choice(10_000, N_TICKS, replace=False)),
    "trial of each bin": ("trial", np.arange(N_TICKS) // 10),
    "clock": ("time (s)", np.arange(N_TICKS) / 10),
    "serial date": ("Date", 45_000 + np.arange(N_TICKS) // 3 * 7),
    "onsets": ("x", 0.3 + 2.5 * np.arange(N_TICKS)),
    "onsets, shuffled": ("x", CLOCK_RNG.permutation(0.3 + 2.5 * np.arange(N_TICKS))),
    "onsets that jitter": ("x", np.cumsum(CLOCK_RNG.uniform(2, 4, N_TICKS))),
    "onsets with pauses": ("x", np.cumsum(np.where(np.arange(N_TICKS) % 30, 2.5, 60))),
    "onsets in each run": ("x", np.cumsum(CLOCK_RNG.uniform(2, 4, (4, 30)), axis=1).ravel()),
    "onsets of the kept trials": ("x", 2.5 * np.flatnonzero(CLOCK_RNG.random(N_TICKS) < 0.7)),
    "time left": ("x", 1000 - 2.5 * np.arange(N_TICKS)),
    "rounded frame times": ("x", (np.arange(N_TICKS) / 30).round(2)),
    "seconds since 1970": ("x", 1.7e9 + np.arange(N_TICKS) / 1000),
    "times of random events": ("stim_onset", np.cumsum(CLOCK_RNG.exponential(size=N_TICKS))),
    "a time for several rows": (
        "start_time",
        np.repeat(np.cumsum(CLOCK_RNG.random(N_TICKS // 4)), 4),
    ),
}
MEASUREMENTS = {
    "spike counts": ("x", CLOCK_RNG.poisson(3, N_TICKS)),
    "sorted counts": ("x", np.sort(CLOCK_RNG.poisson(200, N_TICKS))),
    "sorted masses": ("x", np.sort(CLOCK_RNG.choice(5000, N_TICKS, replace=False))),
    "sorted fractions": ("x", np.sort(CLOCK_RNG.random(N_TICKS))),
    "cumulative counts": ("x", np.cumsum(CLOCK_RNG.poisson(1, N_TICKS))),
    "alternating": ("x", np.arange(N_TICKS) % 2),
    "silent": ("x", np.zeros(N_TICKS)),
    "reaction time": ("time", CLOCK_RNG.gamma(5, size=N_TICKS)),
    "rising temperature": ("T", np.linspace(20, 30, N_TICKS) + CLOCK_RNG.normal(0, 0.1, N_TICKS)),
    "sorted reaction times": ("reaction_time", np.sort(CLOCK_RNG.gamma(5, size=N_TICKS))),
    "latency": ("onset", CLOCK_RNG.gamma(5, size=N_TICKS)),
    "sorted within classes": ("x", np.sort(CLOCK_RNG.normal(size=(3, 40))).ravel()),
    "random walk": ("x", np.cumsum(CLOCK_RNG.normal(0.5, 1, N_TICKS))),
    "warming up": ("x", 30 - 10 * np.exp(-np.arange(N_TICKS) / 200)),
    "warming up, rounded": ("x", (30 - 10 * np.exp(-np.arange(N_TICKS) / 60)).round(2)),
    "slow and coarse": ("x", np.linspace(20, 22, N_TICKS).round(1)),
    "daily cycle": ("x", np.sin(np.arange(N_TICKS) / 10)),
    "rain so far": ("x", np.cumsum(CLOCK_RNG.gamma(1, size=N_TICKS))),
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


@pytest.mark.parametrize("power", [-15, -7, -1, 3, 15])
def test_the_unit_does_not_change_what_is_a_clock(load, power):
    by_value = {kind: v for kind, (name, v) in (COUNTERS | MEASUREMENTS).items() if name == "x"}
    for kind, values in by_value.items():
        data = load(with_column("x", values * 10.0**power))
        assert ("x" in data.X) == (kind in MEASUREMENTS), kind


@pytest.mark.parametrize("n_rows", [12, 20, 30, 60, 400])
def test_sorted_measurements_are_not_clocks_by_chance(n_rows):
    rng = np.random.default_rng(n_rows)
    draws = [*rng.normal(size=(200, n_rows)), *rng.random((200, n_rows))]
    assert sum(keeps_time(np.sort(values)) for values in draws) <= 1


def test_features_that_are_all_ranks_are_kept(load):
    ranks = pd.DataFrame(CLOCK_RNG.normal(size=(N_TICKS, 8))).add_prefix("u").rank(pct=True)
    assert load(ranks.assign(label="a").to_csv(index=False)).X.shape == (N_TICKS, 8)

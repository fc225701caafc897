import numpy as np
import pandas as pd
import pytest

from fdc_tracking.data.columns.leakage import keeps_time

RNG = np.random.default_rng(0)
N = 120


def with_column(name, values):
    noise = np.random.default_rng(1).normal(size=len(values))
    return pd.DataFrame({name: values, "noise": noise, "label": "a"}).to_csv(index=False)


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
    "onsets": ("x", 0.3 + 2.5 * np.arange(N)),
    "onsets, shuffled": ("x", RNG.permutation(0.3 + 2.5 * np.arange(N))),
    "onsets that jitter": ("x", np.cumsum(RNG.uniform(2, 4, N))),
    "onsets with pauses": ("x", np.cumsum(np.where(np.arange(N) % 30, 2.5, 60))),
    "onsets in each run": ("x", np.cumsum(RNG.uniform(2, 4, (4, 30)), axis=1).ravel()),
    "onsets of the kept trials": ("x", 2.5 * np.flatnonzero(RNG.random(N) < 0.7)),
    "time left": ("x", 1000 - 2.5 * np.arange(N)),
    "rounded frame times": ("x", (np.arange(N) / 30).round(2)),
    "seconds since 1970": ("x", 1.7e9 + np.arange(N) / 1000),
    "times of random events": ("stim_onset", np.cumsum(RNG.exponential(size=N))),
    "a time for several rows": ("start_time", np.repeat(np.cumsum(RNG.random(N // 4)), 4)),
}
MEASUREMENTS = {
    "spike counts": ("x", RNG.poisson(3, N)),
    "sorted counts": ("x", np.sort(RNG.poisson(200, N))),
    "sorted masses": ("x", np.sort(RNG.choice(5000, N, replace=False))),
    "sorted fractions": ("x", np.sort(RNG.random(N))),
    "cumulative counts": ("x", np.cumsum(RNG.poisson(1, N))),
    "alternating": ("x", np.arange(N) % 2),
    "silent": ("x", np.zeros(N)),
    "reaction time": ("time", RNG.gamma(5, size=N)),
    "rising temperature": ("T", np.linspace(20, 30, N) + RNG.normal(0, 0.1, N)),
    "sorted reaction times": ("reaction_time", np.sort(RNG.gamma(5, size=N))),
    "latency": ("onset", RNG.gamma(5, size=N)),
    "sorted within classes": ("x", np.sort(RNG.normal(size=(3, 40))).ravel()),
    "random walk": ("x", np.cumsum(RNG.normal(0.5, 1, N))),
    "warming up": ("x", 30 - 10 * np.exp(-np.arange(N) / 200)),
    "warming up, rounded": ("x", (30 - 10 * np.exp(-np.arange(N) / 60)).round(2)),
    "slow and coarse": ("x", np.linspace(20, 22, N).round(1)),
    "daily cycle": ("x", np.sin(np.arange(N) / 10)),
    "rain so far": ("x", np.cumsum(RNG.gamma(1, size=N))),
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
    ranks = pd.DataFrame(RNG.normal(size=(N, 8))).add_prefix("u").rank(pct=True)
    assert load(ranks.assign(label="a").to_csv(index=False)).X.shape == (N, 8)

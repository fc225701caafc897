import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

RNG = np.random.default_rng(0)
N = 300


def table(values):
    return pd.DataFrame({"x": values, "label": "a"}).to_csv(index=False)


@pytest.mark.parametrize(
    ("values", "code", "repeats"),
    [
        (RNG.normal(1000, 200, N).round(), -200, 5),
        (RNG.normal(10, 8, N), -200, 5),
        (RNG.normal(0, 1, N), -9999, 1),
        (RNG.normal(0, 1, N), -99.9, 2),
        (RNG.normal(0, 1, N), 9.96921e36, 2),
        (RNG.poisson(3, N), -999, 200),
        (RNG.integers(0, 2, N), -99, 3),
        (RNG.integers(1, 6, N), 99, 3),
        (RNG.normal(500, 60, N), 9999, 3),
        (RNG.normal(500, 60, N), -1, 3),
    ],
)
def test_a_plain_code_stops_the_run_until_it_is_settled(load, refusal, values, code, repeats):
    coded = np.r_[values, [code] * repeats]
    message = refusal(table(coded))
    assert f"row {N + 2}, column 'x'" in message
    assert f"dataset.missing=[{code}]" in message
    assert "dataset.missing=[]" in message
    assert_array_equal(load(table(coded), missing=(code,)).X["x"].isna(), coded == code)
    assert load(table(coded), missing=()).X["x"].notna().all()


def test_declaring_one_code_does_not_hide_another(refusal):
    values = np.r_[RNG.normal(size=N), [-999, -999, -998, -998]]
    assert "dataset.missing=[-999]" in refusal(table(values))
    assert "dataset.missing=[-999,-998]" in refusal(table(values), missing=(-999,))


REAL_VALUES = {
    "zeros beside a high rate": np.r_[RNG.poisson(500, N), [0] * 30],
    "sparse counts": np.r_[[0] * N, 1, 1, 40, 40],
    "rates from 10 ms bins": RNG.poisson(0.05, N) * 100,
    "saturating at 1023": np.r_[RNG.normal(40, 5, N), [1023] * 9],
    "saturating at 65535": np.r_[RNG.normal(40, 5, N), [65535] * 9],
    "clipped at 999": np.minimum(RNG.normal(800, 150, N), 999),
    "a floor in decibels": np.maximum(RNG.normal(-70, 20, N), -100),
    "signs": RNG.choice([-1, 0, 1], N),
    "a stimulus": RNG.choice([-100, 0, 100], N),
    "current steps": RNG.choice([-200, 0, 50, 100], N),
    "frost": np.r_[RNG.integers(0, 30, N), -1, -1],
    "one outlier": np.r_[RNG.normal(size=N), -200],
    "constant": np.full(N, 99),
}


@pytest.mark.parametrize("kind", REAL_VALUES)
def test_real_values_are_not_taken_for_codes(load, kind):
    assert load(table(REAL_VALUES[kind])).X["x"].notna().sum() == len(REAL_VALUES[kind])


def test_thousands_of_bursty_neurons_raise_no_alarm(load, tmp_path):
    rng = np.random.default_rng(0)
    means = rng.lognormal(0, 2, 3000)
    counts = rng.negative_binomial(0.3, 0.3 / (0.3 + means), size=(40, 3000))
    np.savez(tmp_path / "counts.npz", counts=counts)
    assert_array_equal(load(tmp_path / "counts.npz", ()).X, counts)


def test_a_code_is_found_in_single_precision(load, refusal, tmp_path):
    x = np.r_[RNG.normal(size=N), -99.9, -99.9].astype(np.float32)
    np.savez(tmp_path / "single.npz", x=x)
    assert "dataset.missing=[-99.9]" in refusal(tmp_path / "single.npz", ())
    assert load(tmp_path / "single.npz", (), missing=(-99.9,)).X["x"].isna().sum() == 2

"""The answers on real data, which is expected in ``../shared/data``, beside the checkout."""

import numpy as np
from sklearn.model_selection import ShuffleSplit

from benchmarks.answers.real_cases import Case, reference_case, regularised_cases
from fdc_tracking import Outage, summarize

SEEDS = 40
FORECAST_SEEDS = 5
RISE = 0.01  # the least real gain of a curve that counts as rising
WITH_SIGNAL = (
    "iris",
    "wine",
    "penguins_raw.csv",
    "zd_it_objects.csv",
    "pm10_germany.csv",
    "occupancy/datatraining.txt",
)


def forecasts() -> None:
    print(f"Forecasts from one random half of the features, {FORECAST_SEEDS} seeds each")
    everything = []
    for case in regularised_cases():
        misses = np.array([_miss(case, seed) for seed in range(FORECAST_SEEDS)])
        everything.append(misses)
        print(f"  {case.name:<38}{_forecast_row(misses)}")
    print(f"  {'all':<38}{_forecast_row(np.concatenate(everything))}")


def _miss(case: Case, seed: int) -> list[float]:
    """The real gain, the forecast one, and its interval. NaN without a forecast."""
    half = case.n_units // 2
    whole = case.curve(sizes=[2 * half], seed=seed)
    found = summarize(case.with_columns(whole.subset(half, 0)).curve(seed=seed))
    real = whole.primary.mean()[0] - found.curve.primary.mean()[-1]
    stated = [found.forecast_gain, found.forecast_gain_low, found.forecast_gain_high]
    return [real, *np.array(stated, dtype=float)]


def _forecast_row(misses: np.ndarray) -> str:
    real, gain, low, high = misses[~np.isnan(misses[:, 1])].T
    if not len(real):
        return "no forecast"
    held = f"held {np.sum((low <= real) & (real <= high))} of {len(real)}"
    rises = f"above 0 for {np.sum(low[real > RISE] > 0)} of the {np.sum(real > RISE)} that rise"
    width = f"median width {np.median(high - low):.3f}"
    return f"mean miss {np.abs(gain - real).mean():.3f}, {width}, {held}, {rises}"


def shuffled() -> None:
    print(f"Shuffled labels that pass for signal, of {SEEDS}")
    split = ShuffleSplit(1, test_size=0.25, random_state=0)
    for source, cv, folds in (
        ("zd_it_objects.csv", 5, "5 folds"),
        ("zd_it_objects.csv", split, "one split"),
        ("breast_cancer", 5, "5 folds"),
        ("pm10_germany.csv", 5, "5 folds"),
    ):
        case = reference_case(source)
        passed = sum(summarize(case.shuffled(s).curve(cv=cv)).beats_chance for s in range(SEEDS))
        print(f"  {source:<24}{folds:<12}{passed:3}")


def kept() -> None:
    print("Real signal, with the default folds")
    for source in WITH_SIGNAL:
        curve = reference_case(source).curve()
        verdict = "kept" if summarize(curve).beats_chance else "LOST"
        print(f"  {source:<30}{verdict}, Bartlett's factor {curve.rows.order.drift:.1f}")


def outage() -> None:
    case = reference_case("pm10_germany.csv")
    print(f"R² with half of the {case.n_units} PM10 stations, over 200 draws")
    options = {"sizes": [case.n_units // 2], "draws": 200}
    for name, curve in (
        ("retrained", case.curve(**options)),
        ("outage", case.curve(Outage, **options)),
    ):
        print(f"  {name:<12}{curve.primary.mean()[0]:.3f}")

"""The answers on real data, which is expected in ``../shared/data``, beside the checkout."""

import numpy as np
from sklearn.model_selection import ShuffleSplit

from benchmarks.answers.real_cases import Case, reference_case, regularised_cases
from fdc_tracking import Outage, summarize

SEEDS = 40
FORECAST_SEEDS = 5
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
    """The real and the stated error. NaN without a forecast."""
    half = case.n_units // 2
    whole = case.curve(sizes=[2 * half], seed=seed)
    summary = summarize(case.with_columns(whole.subset(half, 0)).curve(seed=seed))
    score, error = np.array([summary.forecast_score, summary.forecast_error], dtype=float)
    return [abs(score - whole.primary.mean()[0]), error]


def _forecast_row(misses: np.ndarray) -> str:
    real, stated = misses[~np.isnan(misses[:, 0])].T
    if not len(real):
        return "no forecast"
    held = f"held {np.sum(real <= stated)} of {len(real)}"
    return f"mean miss {real.mean():.3f}, median band {np.median(stated):.3f}, {held}"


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

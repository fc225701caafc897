"""How far the answers can be trusted: intervals, forecasts, verdicts and "no signal".

Run with ``python -m benchmarks.answers``, or name the parts to run. Every curve is computed
afresh from its own seed, on one core.
"""

import math
import sys

import numpy as np
from scipy.stats import norm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from benchmarks.answers_cases import FOLDER, Case, reference_case, regularised_cases
from fdc_tracking import NoSweep, Outage, compare, compute_curve, summarize

SEEDS = 100
FORECAST_SEEDS = 5
SIMULATIONS = 200
REAL_SETS = ("zd_it_objects.csv", "reach.csv", "pm10_germany.csv")


def intervals() -> None:
    print(f"Intervals of 20 draws that hold the 1,000-draw needed, of {SEEDS} (target: 85)")
    for case in map(reference_case, REAL_SETS):
        truth = summarize(case.curve(draws=1000, seed=SEEDS))
        found = [summarize(case.curve(seed=seed)) for seed in range(SEEDS)]
        low, high = np.array([(s.needed_low, s.needed_high or math.inf) for s in found]).T
        held = np.sum((low <= truth.needed) & (truth.needed <= high))
        print(
            f"  {case.name:<24}held {held:3}   median width {np.median(high - low):4.1f}   "
            f"needed {truth.needed}, needed_safe {truth.needed_safe} of {case.n_units}"
        )


def forecasts() -> None:
    print(f"Forecasts from half the features, {FORECAST_SEEDS} seeds each (target: error 0.025)")
    print(f"  {'':<38}{'curve cut at half':<32}one half of the features alone")
    everything = []
    for case in regularised_cases():
        misses = np.array([_misses(case, seed) for seed in range(FORECAST_SEEDS)])
        everything.append(misses)
        print(f"  {case.name:<38}{_forecast_row(misses)}")
    print(f"  {'all':<38}{_forecast_row(np.concatenate(everything))}")


def _misses(case: Case, seed: int) -> list[list[float]]:
    """The real and the stated error, for both ways to hide half. NaN without a forecast."""
    half = case.n_units // 2
    whole = case.curve(sizes=[2 * half], seed=seed)
    one_half = case.with_columns(whole.subset(half, 0)).curve(seed=seed)
    cut = case.curve(sizes=one_half.x, seed=seed)
    summaries = [summarize(curve) for curve in (cut, one_half)]
    stated = np.array([(s.forecast_score, s.forecast_error) for s in summaries], dtype=float)
    return [[abs(score - whole.lead.mean()[0]), error] for score, error in stated]


def _forecast_row(misses: np.ndarray) -> str:
    cells = []
    for real, stated in misses.transpose(1, 2, 0):
        given = ~np.isnan(real)
        held = f"held {np.sum(real <= stated)} of {given.sum()}"
        cells.append(f"error {real[given].mean():.3f}, {held}" if given.any() else "no forecast")
    return "".join(f"{cell:<32}" for cell in cells).rstrip()


def verdicts() -> None:
    print(f"Pairs of models called different, of {SIMULATIONS} (targets: at most 20; 160 or more)")
    for accuracies in ((0.8, 0.8), (0.9, 0.8)):
        called = sum(_called_different(accuracies, seed) for seed in range(SIMULATIONS))
        print(f"  accuracy {accuracies[0]} against {accuracies[1]}: {called}")


def _called_different(accuracies: tuple[float, float], seed: int) -> bool:
    """LDA on each of two sets of five Gaussian columns, which allow the given accuracies."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat([-1, 1], 500))
    X = rng.standard_normal((1000, 10)) + np.outer(y, norm.ppf(accuracies).repeat(5) / np.sqrt(5))
    curves = []
    for columns in np.arange(10).reshape(2, 5):
        choice = FunctionTransformer(np.take, kw_args={"indices": columns, "axis": 1})
        model = make_pipeline(choice, LinearDiscriminantAnalysis())
        curves.append(compute_curve(model, X, y, sweep=NoSweep(), n_jobs=1))
    return compare(curves).ranking["verdict"][1] == "worse"


def signal() -> None:
    print(f'Shuffled labels that give "no signal", of {SEEDS} (target: 95)')
    split = ShuffleSplit(1, test_size=0.25, random_state=0)
    for source, cv, folds in (
        ("zd_it_objects.csv", 5, "5 folds"),
        ("zd_it_objects.csv", split, "one split"),
        ("breast_cancer", 5, "5 folds"),
        ("pm10_germany.csv", 5, "5 folds"),
    ):
        case = reference_case(source)
        sentences = (summarize(case.shuffled(s).curve(cv=cv)).sentence for s in range(SEEDS))
        quiet = sum("no signal" in sentence for sentence in sentences)
        needed = summarize(case.curve(cv=cv)).needed
        print(f"  {source:<24}{folds:<12}{quiet:3}   (with the true labels, needed {needed})")


def outage() -> None:
    case = reference_case("pm10_germany.csv")
    print(f"R² with half of the {case.n_units} PM10 stations, over 200 draws")
    options = {"sizes": [case.n_units // 2], "draws": 200}
    for name, curve in (
        ("retrained", case.curve(**options)),
        ("outage", case.curve(Outage, **options)),
    ):
        print(f"  {name:<12}{curve.lead.mean()[0]:.3f}")


PARTS = {part.__name__: part for part in (intervals, forecasts, verdicts, signal, outage)}

if __name__ == "__main__":
    chosen = sys.argv[1:] or list(PARTS)
    if not set(chosen) <= set(PARTS):
        sys.exit(f"The parts are {', '.join(PARTS)}.")
    if not FOLDER.is_dir():
        sys.exit("The real data sets are expected in ../shared/data, beside the checkout.")
    for name in chosen:
        PARTS[name]()

"""How often intervals, safe sizes, forecasts and "levelled off" hold on fresh data."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from benchmarks.answers.simulators import SIMULATORS, Simulator, Study
from fdc_tracking import summarize

SEEDS, EXPERIMENTS = range(60), 4  # the method was tuned on seeds from 1000
LITTLE = 0.05  # of the gain over the baseline


def coverage() -> None:
    print(f"{len(SEEDS)} sets of features, {EXPERIMENTS} experiments on each")
    show({s.name: [s.study(seed, EXPERIMENTS) for seed in SEEDS] for s in SIMULATORS})


def gains(seeds: range = SEEDS) -> None:
    print(f"The gain's interval, on {len(seeds)} sets of features with two experiments each")
    rows = [row for s in SIMULATORS for seed in seeds for row in _gains(s, seed)]
    found = pd.DataFrame(rows).set_index("simulator").astype(float)
    figures = {"holds": ["count", "mean"], "width": "median", "above 0": ["count", "mean"]}
    print(found.groupby(level=0, sort=False).agg(figures).round(3).to_string())  # type: ignore[arg-type]
    print(f"Above 0 for {found['above 0'].mean():.2f} of those that rise (targets: 0.87; 0.5)")


def _gains(simulator: Simulator, seed: int) -> Iterator[dict[str, object]]:
    study = simulator.study(seed, 2, every_size=False)
    with_all = study.truth[-1].mean()
    for curve in study.experiments:
        found, true = summarize(curve), study.doubled - with_all
        low, high = found.forecast_gain_low, found.forecast_gain_high
        if low is not None and high is not None:
            rises = true > LITTLE * (with_all - max(curve.primary.baseline, 0))
            yield {
                "simulator": simulator.name,
                "holds": low <= true <= high,
                "width": high - low,
                "above 0": low > 0 if rises else None,
            }


def show(studies: dict[str, list[Study]]) -> None:
    found = pd.concat({name: measure(each) for name, each in studies.items()})
    by_simulator = found.groupby(level=0, sort=False)
    tables = {
        "Share that holds (target: 0.87)": by_simulator[[*_HELD]].mean(),
        "Median widths; shares without an upper end, and with a safe size": by_simulator.agg(
            _WIDTHS
        ),
        "Levelled off (target: 0.9 right)": pd.concat([by_simulator.agg(_SHAPE), _overall(found)]),
    }
    for title, table in tables.items():
        print(f"{title}\n{table.round(3).to_string()}\n")


_HELD = ("interval", "safe", "new interval", "new safe", "default interval", "forecast")
_WIDTHS = dict.fromkeys(("needed", "width", "new width", "safe extra", "new safe extra"), "median")
_WIDTHS |= dict.fromkeys(("open", "new open", "safe given", "new safe given"), "mean")
_WIDTHS |= {"band": "median", "miss": "median"}
_SHAPE = {"levelled": "sum", "levelled right": "mean", "rising": "sum", "rising right": "mean"}


def _overall(found: pd.DataFrame) -> pd.DataFrame:
    return found.groupby(lambda _: "All").agg(_SHAPE)


def measure(studies: Sequence[Study]) -> pd.DataFrame:
    """A row for each goal of each planning table, and one for each curve."""
    of_the_kind = np.hstack([study.truth for study in studies])
    rows = [row for study in studies for row in _rows(study, of_the_kind)]
    return pd.DataFrame(rows, columns=[*_HELD, *_WIDTHS, *_SHAPE], dtype=float)


def _rows(study: Study, of_the_kind: np.ndarray) -> Iterator[dict[str, float]]:
    for curve in study.experiments:
        summary, sizes = summarize(curve), np.array(curve.x)
        for need in summary.planning:
            same = (need.needed_low, need.needed_high, need.needed_safe)
            new = (need.new_needed_low, need.new_needed_high, need.new_needed_safe)
            row = _held(sizes, study.truth, need.goal, need.needed, *same)
            for name, value in _held(sizes, of_the_kind, need.goal, need.needed, *new).items():
                row[f"new {name}"] = value
            yield row | {"needed": need.needed}

        with_all = study.truth[-1].mean()
        added = (study.doubled - with_all) / (with_all - max(curve.primary.baseline, 0))
        if summary.levelled:
            bounds = (summary.needed, summary.needed_low, summary.needed_high, None)
            held = _held(sizes, study.truth, summary.goal, *bounds)["interval"]
            yield {"levelled": 1, "levelled right": added <= LITTLE, "default interval": held}
        elif "still rising" in summary.sentence:
            yield {"rising": 1, "rising right": added > LITTLE / 5}
        if summary.forecast_error is not None:
            miss, band = abs(summary.forecast_score - study.doubled), summary.forecast_error
            yield {"forecast": miss <= band, "band": band, "miss": miss}


def _held(
    sizes: np.ndarray,
    truth: np.ndarray,
    goal: float,
    needed: int,
    low: int,
    high: int | None,
    safe: int | None,
) -> dict[str, float]:
    """``truth`` is (size, subset). A safe size counts by the share of subsets that do with it."""
    every = np.arange(1, sizes[-1] + 1)
    reaching = every[np.interp(every, sizes, truth.mean(axis=1)) >= goal]
    true_need, end = min(reaching, default=math.inf), high or math.inf
    row = {"interval": low <= true_need <= end, "width": end - low, "open": high is None}
    row["safe given"] = safe is not None
    if safe is not None:
        place = np.interp(safe, sizes, np.arange(len(sizes)))
        below, above = truth[math.floor(place)], truth[math.ceil(place)]
        scores = below + (place % 1) * (above - below)
        row |= {"safe": np.mean(scores >= goal), "safe extra": safe - needed}
    return row

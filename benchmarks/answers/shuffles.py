"""How often shuffled and shifted targets show a signal that is not there, or find one that is."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB

from fdc_tracking import Across, Curve, Dataset, Dropping, Time, compute_curve, summarize
from fdc_tracking.analysis.intervals import LEVEL
from fdc_tracking.analysis.significance import p_value

SEEDS = range(100)  # the method was tuned on seeds from 1000
SHUFFLES = 19  # the fewest with which p can reach 0.05
ROWS, COLUMNS, GROUPS = 120, 12, 20
BINS, CHANNELS = 40, 4
STEPS = 300
WHOLE = Dropping([COLUMNS], draws=1)  # unlike NoSweep, it has shortcuts


def noise(rng: np.random.Generator, rows: int, columns: int, memory: float) -> np.ndarray:
    """AR(1) with variance 1, or a random walk where ``memory`` is 1."""
    steps = rng.standard_normal((2 * rows, columns))
    return lfilter([np.sqrt(1 - memory**2) or 1], [1, -memory], steps, axis=0)[rows:]


def trials(
    seed: int, effect: float = 0, memory: float = 0, block: int = 0, **options: Any
) -> Curve:
    """Two classes, at random or in turns of ``block`` rows, and a dropping curve."""
    rng = np.random.default_rng(seed)
    y = np.arange(ROWS) // block % 2 if block else rng.permutation(ROWS) % 2
    X = noise(rng, ROWS, COLUMNS, memory) + effect * y[:, None]
    return _permuted(seed, Dataset(X, y), Dropping([1, 3, 6, 12], draws=5), **options)


def time_course(seed: int, effect: float = 0) -> Curve:
    """Independent bins, of which one has the effect."""
    rng = np.random.default_rng(seed)
    y, times = rng.permutation(ROWS) % 2, np.tile(np.arange(BINS), CHANNELS)
    X = rng.standard_normal((ROWS, len(times))) + effect * np.outer(y, times == BINS // 2)
    return _permuted(seed, Dataset(X, y, times=times), Time())


def subjects(seed: int, effect: float = 0, *, label_each: bool = False) -> Curve:
    """Each group has its own offsets, and one label or its own share of the two."""
    rng, groups = np.random.default_rng(seed), np.arange(ROWS) * GROUPS // ROWS
    shares = rng.permutation(GROUPS) % 2 if label_each else rng.uniform(0.2, 0.8, GROUPS)
    y = (rng.random(ROWS) < shares[groups]).astype(int)
    X = rng.standard_normal((ROWS, COLUMNS)) + rng.standard_normal((GROUPS, COLUMNS))[groups]
    return _permuted(seed, Dataset(X + effect * y[:, None], y, groups=groups), WHOLE)


def left_out(seed: int, effect: float = 0, chance: str | None = "permute") -> Curve:
    """30 subjects of 8 rows, each with its own offsets and one label, left out in turn."""
    rng, subject = np.random.default_rng(seed), np.arange(240) // 8
    y = (rng.permutation(30) % 2)[subject]
    X = rng.standard_normal((240, 6)) + rng.standard_normal((30, 6))[subject] + effect * y[:, None]
    data = Dataset(X, y, conditions=pd.DataFrame({"subject": subject}))
    return _permuted(seed, data, Dropping([6], draws=1), chance, cv=Across("subject"))


def series(seed: int, memory: float, effect: float = 0, cv: str = "kfold") -> Curve:
    """Twelve series predict a thirteenth, of which ``effect`` is added to each."""
    y, *X = noise(np.random.default_rng(seed), STEPS, COLUMNS + 1, memory).T
    return compute_curve(
        Ridge(),
        np.transpose(X) + effect * y[:, None],
        y,
        sweep=WHOLE,
        cv=cv,
        scoring="neg_mean_absolute_error",
        chance={"name": "shift", "draws": SHUFFLES},
        seed=seed,
        n_jobs=1,
    )


def _permuted(
    seed: int, data: Dataset, sweep: Dropping | Time, chance: str | None = "permute", **options: Any
) -> Curve:
    test = chance and {"name": chance, "draws": SHUFFLES}
    return compute_curve(
        GaussianNB(), data, sweep=sweep, chance=test, seed=seed, n_jobs=1, **options
    )


Case = Callable[[int], Curve]
WITHOUT_SIGNAL: dict[str, Case] = {
    "trials": trials,
    "time course": time_course,
    "groups with both labels": subjects,
    "groups with one label": partial(subjects, label_each=True),
    "AR 0.95, six blocks": partial(trials, memory=0.95, block=20),
    "subjects left out in turn": left_out,
    "AR 0.5, two blocks": partial(trials, memory=0.5, block=60),
    "AR 0.2, two blocks, shuffled": partial(trials, memory=0.2, block=60, cv="shuffled"),
    "AR 0.8, six blocks": partial(trials, memory=0.8, block=20),
    "shift, AR 0.95, six blocks": partial(trials, memory=0.95, block=20, chance="shift"),
    "shift, AR 0.95": partial(series, memory=0.95),
    "shift, AR 0.8, cv=shuffled": partial(series, memory=0.8, cv="shuffled"),
    "shift, random walks": partial(series, memory=1),
    "shift, walks, cv=shuffled": partial(series, memory=1, cv="shuffled"),
}
WITH_SIGNAL: dict[str, Case] = {
    "trials": partial(trials, effect=0.25),
    "trials sorted by class": partial(trials, effect=0.25, block=60),
    "time course": partial(time_course, effect=0.5),
    "shift, AR 0.8, cv=shuffled": partial(series, memory=0.8, cv="shuffled", effect=0.3),
}


def verdicts_on(curve: Curve) -> list[bool]:
    """Whether p is small or absent, and whether it beats chance with and without shuffles."""
    plain = replace(curve, scores={curve.scorer: replace(curve.primary, shuffles=None)})
    p = p_value(curve, curve.primary.best_point())
    return [
        p is not None and p <= LEVEL,
        p is None,
        *(bool(summarize(c).beats_chance) for c in (curve, plain)),
    ]


def chance(seeds: range = SEEDS) -> None:
    for title, cases in (("False (target: 0.1 at most)", WITHOUT_SIGNAL), ("Real", WITH_SIGNAL)):
        print(
            f"{title}, of {len(seeds)}: p <= {LEVEL}; no p; beats chance; does so without shuffles"
        )
        for name, case in cases.items():
            shares = np.mean([verdicts_on(case(seed)) for seed in seeds], axis=0)
            print(f"  {name:<30}", *(f"{share:.2f}" for share in shares))

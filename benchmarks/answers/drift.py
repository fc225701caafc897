"""How often drift passes for signal, and whether real signal survives beside it."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.signal import lfilter
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier

from fdc_tracking import Curve, Dropping, compute_curve, summarize

SEEDS = range(100)  # the method was tuned on seeds from 1000
ROWS, COLUMNS = 300, 12
_QUICK = {"sweep": Dropping([1, 3, 6, 12], draws=5), "n_jobs": 1}


def walks(
    seed: int, cv: str = "kfold", scoring: str = "neg_mean_absolute_error", effect: float = 0
) -> Curve:
    """Twelve random walks predict a thirteenth, of which ``effect`` is added to each."""
    steps = np.random.default_rng(seed).standard_normal((ROWS, COLUMNS + 1))
    y, *X = steps.cumsum(axis=0).T
    X = np.transpose(X) + effect * y[:, None]
    sweep = Dropping([COLUMNS], draws=1) if scoring == "pooled_r2" else _QUICK["sweep"]
    return compute_curve(Ridge(), X, y, cv=cv, scoring=scoring, sweep=sweep, n_jobs=1)


def blocks(
    seed: int,
    cv: str = "auto",
    memory: float = 0.95,
    drifting: int = COLUMNS,
    turns: int = 1,
    effect: float = 0,
    model: type = LinearDiscriminantAnalysis,
) -> Curve:
    """Three classes come in blocks, ``turns`` times each, over AR(1) noise."""
    rng = np.random.default_rng(seed)
    y = np.arange(ROWS) * 3 * turns // ROWS % 3
    X = rng.standard_normal((2 * ROWS, COLUMNS))
    X[:, :drifting] = lfilter([np.sqrt(1 - memory**2)], [1, -memory], X[:, :drifting], axis=0)
    X = X[ROWS:] + effect * rng.standard_normal((3, COLUMNS))[y]
    return compute_curve(model(), X, y, cv=cv, **_QUICK)


Case = Callable[[int], Curve]
WITHOUT_SIGNAL: dict[str, Case] = {
    "walks, absolute error": walks,
    "walks, squared error": partial(walks, scoring="neg_mean_squared_error"),
    "walks, r2": partial(walks, scoring="r2"),
    "walks, pooled_r2": partial(walks, scoring="pooled_r2"),
    "walks, cv=time": partial(walks, cv="time"),
    "walks, cv=shuffled": partial(walks, cv="shuffled"),
    "three blocks": blocks,
    "three blocks, AR 0.8": partial(blocks, memory=0.8),
    "three blocks, 2 columns drift": partial(blocks, drifting=2),
    "three blocks, cv=shuffled": partial(blocks, cv="shuffled"),
    "fifteen blocks": partial(blocks, turns=5),
    "fifteen blocks, cv=shuffled": partial(blocks, turns=5, cv="shuffled"),
    "the same, nearest neighbours": partial(
        blocks, turns=5, cv="shuffled", model=KNeighborsClassifier
    ),
}
WITH_SIGNAL: dict[str, Case] = {
    "walks that carry the target": partial(walks, effect=1),
    "three blocks, independent rows": partial(blocks, drifting=0, effect=0.3),
    "three blocks, AR 0.95": partial(blocks, effect=1),
    "fifteen blocks, AR 0.95": partial(blocks, turns=5, effect=1),
}


def share_with_signal(case: Case, seeds: range) -> float:
    return float(np.mean([summarize(case(seed)).beats_chance for seed in seeds]))


def drift(seeds: range = SEEDS) -> None:
    for title, cases in (("False (target: 0.1 at most)", WITHOUT_SIGNAL), ("Real", WITH_SIGNAL)):
        print(f"{title}: the share of {len(seeds)} curves that are said to beat chance")
        for name, case in cases.items():
            print(f"  {name:<34}{share_with_signal(case, seeds):.2f}")

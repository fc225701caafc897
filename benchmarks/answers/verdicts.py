"""How often a comparison tells equal models apart, and finds a real gap."""

import numpy as np
from scipy.stats import norm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from fdc_tracking import Curve, Dropping, compare, compute_curve

SEEDS = range(200)
COUNTS = (2, 6, 24)
ROWS, COLUMNS = 1000, 5


def verdicts() -> None:
    false, found = np.mean([_called(seed) for seed in SEEDS], axis=0)
    print(f"Share of {len(SEEDS)} comparisons with a verdict (targets: 0.05 at most; 0.8 for two)")
    for count, *shares in zip(COUNTS, false, found, strict=True):
        print("  {:2} runs: all equal {:.3f}, one at 0.9 against 0.8 {:.3f}".format(count, *shares))


def _called(seed: int) -> list[list[float]]:
    """Whether any equal run is beaten, and the share of them that the better run beats."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat([-1, 1], ROWS // 2))
    better, *equal = (_area(rng, y, accuracy) for accuracy in (0.9, *[0.8] * max(COUNTS)))
    return [
        [_beaten(equal[:count]).any() for count in COUNTS],
        [_beaten([better, *equal[: count - 1]]).mean() for count in COUNTS],
    ]


def _area(rng: np.random.Generator, y: np.ndarray, accuracy: float) -> Curve:
    """LDA on Gaussian columns of its own, which allow the given accuracy."""
    X = rng.standard_normal((ROWS, COLUMNS)) + y[:, None] * norm.ppf(accuracy) / np.sqrt(COLUMNS)
    sweep = Dropping([COLUMNS], draws=1)
    return compute_curve(LinearDiscriminantAnalysis(), X, y, sweep=sweep, n_jobs=1)


def _beaten(curves: list[Curve]) -> np.ndarray:
    return compare(curves).ranking["verdict"][1:].to_numpy() == "worse"

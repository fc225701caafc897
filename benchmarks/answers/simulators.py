"""Populations of features from which any number of fresh trials can be drawn."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB

from fdc_tracking import Curve, Dropping, compute_curve

Trials = Callable[[int], tuple[np.ndarray, np.ndarray]]  # so many new rows, and their targets

GROUP_SIZE = 15
TRUE_FOLDS, TRUE_TEST_ROWS, TRUE_DRAWS = 8, 450, 60


def neurons(rng: np.random.Generator, n: int, depth: float | np.ndarray = 0.6) -> Trials:
    """Tuned Poisson neurons that share a gain, and an error in the direction that they see."""
    preferred, base = rng.uniform(0, 2 * np.pi, n), rng.uniform(2, 10, n)
    depths, coupling = rng.uniform(0.1, 1, n) * depth, rng.uniform(0, 0.3, n)

    def trials(rows: int) -> tuple[np.ndarray, np.ndarray]:
        y = rng.permutation(np.arange(rows) % 6)
        seen = y * np.pi / 3 + rng.normal(0, 0.25, rows)
        gain = np.outer(rng.standard_normal(rows), coupling)
        rates = base * np.exp(depths * np.cos(seen[:, None] - preferred) + gain)
        return rng.poisson(rates).astype(float), y

    return trials


def few_strong(rng: np.random.Generator, n: int) -> Trials:
    """One sensor in six tells two classes apart five times as well as the others."""
    return _two_classes(rng, np.where(rng.random(n) < 1 / 6, 0.6, 0.12))


def modest(rng: np.random.Generator, n: int) -> Trials:
    return _two_classes(rng, rng.uniform(0.15, 0.6, n))


def redundant(rng: np.random.Generator, n: int) -> Trials:
    """Good sensors of one noisy quantity, so that a few tell all there is."""
    return _two_classes(rng, rng.uniform(0.4, 1.2, n), blur=0.8)


def _two_classes(rng: np.random.Generator, strength: np.ndarray, blur: float = 0) -> Trials:
    def trials(rows: int) -> tuple[np.ndarray, np.ndarray]:
        y = rng.permutation(np.arange(rows) % 2)
        sensed = 2 * y - 1 + blur * rng.standard_normal(rows)
        return np.outer(sensed, strength) + rng.standard_normal((rows, len(strength))), y

    return trials


def mixtures(rng: np.random.Generator, n: int) -> Trials:
    """Noisy mixtures of four causes, whose sum is the target."""
    loadings = rng.normal(0, 0.5, (4, n))

    def trials(rows: int) -> tuple[np.ndarray, np.ndarray]:
        causes = rng.standard_normal((rows, 4))
        y = causes.sum(axis=1) + 0.7 * rng.standard_normal(rows)
        return causes @ loadings + rng.standard_normal((rows, n)), y

    return trials


def subjects(rng: np.random.Generator, n: int) -> Trials:
    """Each run of rows is a subject, with offsets and a strength of response of its own."""
    strength = rng.uniform(0.1, 0.5, n)

    def trials(rows: int) -> tuple[np.ndarray, np.ndarray]:
        subject, y = np.arange(rows) // GROUP_SIZE, rng.integers(2, size=rows)
        count = subject[-1] + 1
        response = (2 * y - 1) * rng.normal(1, 0.3, count)[subject]
        offsets = rng.normal(0, 0.7, (count, n))[subject]
        return np.outer(response, strength) + offsets + rng.standard_normal((rows, n)), y

    return trials


@dataclass(frozen=True)
class Study:
    """Experiments on one set of features, and what those features truly score."""

    experiments: list[Curve]
    truth: np.ndarray  # (size, subset)
    doubled: float  # the true score after as many features again are added


@dataclass(frozen=True)
class Simulator:
    name: str
    population: Callable[[np.random.Generator, int], Trials]
    estimator: Any
    n_features: int
    n_rows: int
    grouped: bool = False

    def study(self, seed: int, experiments: int, *, every_size: bool = True) -> Study:
        n, rng = self.n_features, np.random.default_rng(seed)
        trials = self.population(rng, 2 * n)
        groups = np.arange(self.n_rows) // GROUP_SIZE if self.grouped else None
        curves = []
        for _ in range(experiments):
            X, y = trials(self.n_rows)
            sweep = Dropping(seed=int(rng.integers(2**31)))
            curves.append(self._curve(X[:, :n], y, sweep, groups=groups))

        # Each true fold has training and test rows of its own, and trains on as many as above.
        n_train = self.n_rows * 4 // 5
        parts = [trials(rows) for rows in (n_train, TRUE_TEST_ROWS) * TRUE_FOLDS]
        X, y = (np.concatenate(side) for side in zip(*parts, strict=True))
        folds = [np.split(rows, [n_train]) for rows in np.split(np.arange(len(y)), TRUE_FOLDS)]
        sweep = Dropping(draws=TRUE_DRAWS, seed=seed) if every_size else Dropping([n], draws=1)
        truth = self._curve(X[:, :n], y, sweep, cv=folds)
        doubled = self._curve(X, y, Dropping([2 * n], draws=1), cv=folds)
        return Study(curves, truth.primary.by_draw(), float(doubled.primary.mean()[0]))

    def _curve(self, X: np.ndarray, y: np.ndarray, sweep: Dropping, **options: Any) -> Curve:
        return compute_curve(self.estimator, X, y, sweep=sweep, n_jobs=1, **options)


SHRUNK = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.3)
SIMULATORS = (
    Simulator("Poisson neurons", neurons, SHRUNK, 32, 240),
    Simulator("Sharply tuned neurons", partial(neurons, depth=1.8), SHRUNK, 40, 240),
    Simulator("A few strong sensors", few_strong, SHRUNK, 24, 300),
    Simulator("Redundant sensors", redundant, SHRUNK, 32, 400),
    Simulator("A regression", mixtures, Ridge(10), 24, 300),
    Simulator("Grouped rows", subjects, SHRUNK, 24, 300, grouped=True),
    Simulator("A small sample", modest, GaussianNB(), 16, 60),
)

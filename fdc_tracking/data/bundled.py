"""The tables that need no file: scikit-learn's small sets, and a simulated population."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fdc_tracking.data import limits
from fdc_tracking.data.settings import BUNDLED_TARGET, SpikesSettings
from fdc_tracking.data.table import Table
from fdc_tracking.errors import DataError

SIMULATED = "spikes"
SHARED_SCALE = ("digits", "iris", SIMULATED)
TARGETS = {
    "digits": "the digit",
    "iris": "the species",
    "wine": "the cultivar",
    "breast_cancer": "the diagnosis",
    "diabetes": "the progress of the disease",
    SIMULATED: "direction",
}


def bundled_table(name: str) -> Table:
    """Return one of scikit-learn's sets, with its target as the last column."""
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name}")()
    return _table(name, map(str, bunch.feature_names), bunch.data, bunch.target)


def simulated_table(population: SpikesSettings) -> Table:
    """Simulate spike counts of neurons with von Mises tuning, on trials in random order."""
    if population.n_trials < population.n_classes:
        raise DataError(
            f"spikes needs n_trials of at least {population.n_classes}, not {population.n_trials}."
        )
    limits.check_cells("spikes", population.n_trials * population.n_neurons)
    rng = np.random.default_rng(population.seed)
    target = rng.permutation(np.arange(population.n_trials) % population.n_classes)
    directions = 2 * np.pi * np.arange(population.n_classes) / population.n_classes
    preferred = rng.uniform(0, 2 * np.pi, population.n_neurons)
    baseline = rng.uniform(2, 10, population.n_neurons)
    depth = rng.uniform(0.05, 0.5, population.n_neurons)
    rates = baseline * np.exp(depth * np.cos(directions[:, None] - preferred))
    names = [f"neuron_{number}" for number in range(population.n_neurons)]
    return _table("spikes", names, rng.poisson(rates[target]), target)


def _table(name: str, names: Iterable[str], X: NDArray[Any], y: NDArray[Any]) -> Table:
    return Table(
        name,
        [*names, BUNDLED_TARGET],
        [*X.T, y],
        np.arange(len(y)),
        missing=(),
        excluded=frozenset({X.shape[1]}),
    )

"""The tables that need no file: scikit-learn's small sets, and a simulated population."""

import numpy as np
import pandas as pd

from fdc_tracking.data.dataset import Population
from fdc_tracking.errors import DataError, did_you_mean

BUNDLED = ("digits", "iris", "wine", "breast_cancer", "diabetes")
SHARED_SCALE = ("digits", "iris")
TARGET = "target"


def bundled_frame(name: str) -> pd.DataFrame:
    """One of scikit-learn's sets, with its target as the last column."""
    if name not in BUNDLED:
        raise DataError(f"There is no bundled dataset {name!r}. {did_you_mean(name, BUNDLED)}")
    from sklearn import datasets

    return getattr(datasets, f"load_{name}")(as_frame=True).frame


def simulated_frame(population: Population) -> pd.DataFrame:
    """Spike counts of neurons with von Mises tuning, on trials in random order of direction."""
    rng = np.random.default_rng(population.seed)
    target = rng.permutation(np.arange(population.n_trials) % population.n_classes)
    directions = 2 * np.pi * np.arange(population.n_classes) / population.n_classes
    preferred = rng.uniform(0, 2 * np.pi, population.n_neurons)
    baseline = rng.uniform(2, 10, population.n_neurons)
    depth = rng.uniform(0.05, 0.5, population.n_neurons)
    rates = baseline * np.exp(depth * np.cos(directions[:, None] - preferred))
    names = [f"neuron_{number}" for number in range(population.n_neurons)]
    frame = pd.DataFrame(rng.poisson(rates[target]).astype(float), columns=names)
    frame[TARGET] = target
    return frame

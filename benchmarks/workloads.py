"""The data that the speed benchmarks run on."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold

from fdc_tracking.data import load_dataset

REAL_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
FOLDS = 5


class Workload(NamedTuple):
    X: Any
    y: Any
    splits: list[Any]


def classes(X: Any, y: Any) -> Workload:
    return Workload(np.ascontiguousarray(X), y, list(StratifiedKFold(FOLDS).split(X, y)))


def spikes(n_rows: int = 2000, n_columns: int = 256) -> Workload:
    data = load_dataset("spikes", n_trials=n_rows, n_neurons=n_columns)
    return classes(data.X, data.y)


def regression(n_rows: int = 10_000, n_columns: int = 256) -> Workload:
    """Two outputs, each half signal and half noise."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n_rows, n_columns))
    y = X @ rng.standard_normal((n_columns, 2)) / n_columns**0.5 + rng.standard_normal((n_rows, 2))
    return Workload(X, y, list(KFold(FOLDS).split(X)))


def place_cells(n_targets: int, n_rows: int = 4000, n_columns: int = 100) -> Workload:
    """Counts of cells with Gaussian fields, along a track or in a square of side 100."""
    rng = np.random.default_rng(0)
    places, fields = (rng.uniform(0, 100, (count, n_targets)) for count in (n_rows, n_columns))
    distances = np.linalg.norm(places[:, None] - fields, axis=2) / (6 * n_targets)
    X = rng.poisson(0.1 + 3 * np.exp(-(distances**2))).astype(float)
    return Workload(X, places.squeeze(), list(KFold(FOLDS).split(X)))


def _linear_track(path: Path) -> Workload:
    data = load_dataset(path, target="x", bin=0.25, trials="trials", groups="id")
    splits = list(GroupKFold(FOLDS).split(data.X, groups=data.groups))
    return Workload(data.X.to_numpy(), data.y, splits)


def _two_classes(data: Workload) -> Workload:
    """The lower half of the classes against the upper half."""
    return classes(data.X, (data.y > np.median(np.unique(data.y))).astype(int))


def _objects(table: pd.DataFrame) -> Workload:
    return classes(table.filter(regex=r"^n\d").astype(float), pd.factorize(table["object"])[0])


def _reach(table: pd.DataFrame) -> Workload:
    X, y = table.filter(regex=r"^u\d").to_numpy(float), table[["vel_x", "vel_y"]].to_numpy()
    return Workload(X, y, list(GroupKFold(FOLDS).split(X, groups=table["trial"])))


def _stations(table: pd.DataFrame) -> Workload:
    table = table.dropna(subset="DETH026")
    X = table.drop(columns=["date", "DETH026"]).to_numpy(float)
    return Workload(X, table["DETH026"].to_numpy(), list(KFold(FOLDS).split(X)))


GENERATED = {
    "A": lambda: classes(*load_digits(return_X_y=True)),
    "B": spikes,
    "C": regression,
    "A2": lambda: _two_classes(workload("A")),
    "B2": lambda: _two_classes(workload("B")),
    "D": lambda: regression(4000, 128),
    "D8": lambda: spikes(4000, 128),
    "track": lambda: place_cells(1),
    "arena": lambda: place_cells(2),
    "wide": lambda: regression(200, 2000),
}
FILES = {"zd_it_objects": _objects, "reach": _reach, "pm10_germany": _stations}


@cache
def workload(name: str) -> Workload | None:
    """None for a file that is not beside the checkout."""
    if name in GENERATED:
        return GENERATED[name]()
    if name == "linear_track":
        path = REAL_DATA / "linear_track.nwb"
        return _linear_track(path) if path.exists() else None
    path = REAL_DATA / f"{name}.csv"
    return FILES[name](pd.read_csv(path)) if path.exists() else None

"""What to load, and what loading gives."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from numpy.typing import NDArray


@dataclass(frozen=True)
class DataFile:
    """A user's file, and how to read it."""

    path: Path
    sheet: str | None = None
    missing: tuple[float | str, ...] | None = None  # None: undeclared; (): there are no codes
    encoding: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Population:
    """A simulated population of Poisson neurons, each tuned to one direction."""

    n_trials: int = 400
    n_neurons: int = 64
    n_classes: int = 8
    seed: int = 0


@dataclass(frozen=True)
class Selection:
    """Which columns play which part. ``features`` and ``exclude`` hold names or globs."""

    target: tuple[str, ...] = ()
    features: tuple[str, ...] | None = None
    exclude: tuple[str, ...] = ()
    groups: str | None = None
    units: str | None = None  # a pattern whose first group names the column's unit

    @property
    def label_columns(self) -> tuple[str, ...]:
        """The names of the target and the groups."""
        return self.target if self.groups is None else (*self.target, self.groups)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows ready for a sweep. Numeric columns are float64, text columns ``str``, gaps NaN."""

    name: str
    X: pd.DataFrame
    y: NDArray[Any] | None  # (row,) for one target, (row, target) for several
    target_names: tuple[str, ...] = ()
    groups: NDArray[Any] | None = None
    units: tuple[str, ...] | None = None  # a label per column of X
    path: Path | None = None
    shared_scale: bool = False  # all features are in one unit, so scaling would only add noise
    notes: tuple[str, ...] = ()  # sentences on what was left out, for the console and the record

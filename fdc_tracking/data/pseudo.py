"""A pseudo-population: units of several files, joined as if they had been recorded together."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fdc_tracking.data.dataset import Dataset
from fdc_tracking.data.limits import check_cells
from fdc_tracking.errors import ConfigError, DataError
from fdc_tracking.wording import counted, quoted

Kind = tuple[str, ...]  # of trial: its class, and then its conditions
Rows = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class FileTrials:
    """One file's real trials."""

    X: pd.DataFrame
    rows: tuple[Rows, ...]  # for each kind of trial


@dataclass(frozen=True, eq=False)
class PseudoPopulation:
    """Trials to draw from. Rows go through their kinds in turn, so every draw has one target."""

    sources: tuple[FileTrials, ...]
    trials: int  # of each kind
    seed: int = 0

    @property
    def share(self) -> float:
        """The most that one draw takes of a file's trials of one kind."""
        return self.trials / min(len(rows) for source in self.sources for rows in source.rows)

    def draw(self, number: int) -> pd.DataFrame:
        """Return one draw. No trial is taken twice, so none can be on both sides of a split."""
        rng, parts = np.random.default_rng([self.seed, number]), []
        for source in self.sources:
            taken = np.column_stack([rng.permutation(rows)[: self.trials] for rows in source.rows])
            parts.append((source.X, taken.ravel()))
        if self._float_columns is None:
            return pd.concat([X.take(rows).reset_index(drop=True) for X, rows in parts], axis=1)
        # Every task makes a draw, and pandas would take longer over it than the fits do.
        joined = np.vstack([X.to_numpy()[rows].T for X, rows in parts])
        return pd.DataFrame(joined.T, columns=self._float_columns, copy=False)

    @cached_property
    def _float_columns(self) -> pd.Index | None:
        """The names of all columns, if all are float64."""
        dtypes = pd.concat([source.X.dtypes for source in self.sources])
        return dtypes.index if (dtypes == np.float64).all() else None


def pseudo_population(
    files: Mapping[str, Dataset], *, name: str, trials: int | None, seed: int
) -> Dataset:
    """Return the first draw. The keys of ``files`` go before the names of their units."""
    first = next(iter(files.values()))
    _refuse_linked_rows(first)
    rows = {label: _rows_by_kind(data) for label, data in files.items()}
    kinds = sorted({kind for of_file in rows.values() for kind in of_file})
    trials = _trials_that_fit(files, rows, kinds, trials)
    check_cells(name, trials * len(kinds) * sum(data.X.shape[1] for data in files.values()))
    sources = (
        FileTrials(data.X.add_prefix(f"{label}/"), tuple(rows[label][kind] for kind in kinds))
        for label, data in files.items()
    )
    population = PseudoPopulation(tuple(sources), trials, seed)
    like = np.tile([rows[next(iter(files))][kind][0] for kind in kinds], trials)
    units = [
        f"{label}/{unit}"
        for label, data in files.items()
        for unit in (data.X.columns if data.units is None else data.units)
    ]
    conditions = first.conditions
    per = "class and condition" if len(kinds[0]) > 1 else "class"
    note = (
        f"This is a pseudo-population: each draw joins {counted(trials, 'trials')} per {per} from "
        f"each of {counted(len(files), 'files')} at random. Correlations between files are lost."
    )
    return Dataset(
        population.draw(0),
        np.asarray(first.target(as_classes=True))[like],
        name=name,
        units=None if all(data.units is None for data in files.values()) else tuple(units),
        times=_times(files),
        bin_width=first.bin_width,
        time_unit=first.time_unit,
        conditions=None if conditions is None else conditions.take(like).reset_index(drop=True),
        noun=first.noun,
        target_names=first.target_names,
        notes=(note,),
        sums={
            f"{label}/{name}": [f"{label}/{part}" for part in parts]
            for label, data in files.items()
            for name, parts in data.sums.items()
        },
        pseudo=population,
    )


def _refuse_linked_rows(data: Dataset) -> None:
    for key, value in (("groups", data.groups), ("weights", data.weights)):
        if value is not None:
            raise ConfigError(
                f"dataset.combine=pseudo mixes trials at random, which dataset.{key} cannot "
                f"follow. Remove dataset.{key}, or score each file by itself with by=file."
            )


def _rows_by_kind(data: Dataset) -> dict[Kind, Rows]:
    labels: Any = data.target(as_classes=True)
    if labels is None or np.ndim(labels) != 1 or labels.dtype.kind == "f" or data.circular:
        raise DataError(
            f"dataset.combine=pseudo joins trials by their class, and the target of {data.name} "
            "is not one column of classes. Set dataset.target to one, or use by=file."
        )
    conditions = () if data.conditions is None else (cells for _, cells in data.conditions.items())
    found: dict[Kind, list[int]] = {}
    for row, kind in enumerate(zip(labels, *conditions, strict=True)):
        found.setdefault(tuple(map(str, kind)), []).append(row)
    return {kind: np.array(rows) for kind, rows in found.items()}


def _trials_that_fit(
    files: Mapping[str, Dataset],
    rows: Mapping[str, Mapping[Kind, Rows]],
    kinds: list[Kind],
    asked: int | None,
) -> int:
    rarest = {
        files[label].name: min((len(of_file.get(kind, ())), kind) for kind in kinds)
        for label, of_file in rows.items()
    }
    name = min(rarest, key=rarest.__getitem__)
    fewest, kind = rarest[name]
    described = " at ".join(map(repr, kind))
    if not fewest:
        raise DataError(
            f"{name} has no trial of {described}, which other files have. Spell it alike in all, "
            "leave that file out, or keep the classes that all share with dataset.where."
        )
    if asked is not None and asked > fewest:
        others = [other for other, (count, _) in rarest.items() if count < asked and other != name]
        raise DataError(
            f"{name} has {counted(fewest, 'trials')} of {described}, too few for "
            f"dataset.pseudo_trials={asked}"
            + (f", and so have {quoted(others)}" if others else "")
            + f". dataset.pseudo_trials={fewest} would fit."
        )
    return asked or fewest


def _times(files: Mapping[str, Dataset]) -> NDArray[np.float64] | None:
    if all(data.times is None for data in files.values()):
        return None
    return np.concatenate(
        [np.full(d.X.shape[1], np.nan) if d.times is None else d.times for d in files.values()]
    )

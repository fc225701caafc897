"""The immutable result of a sweep, and its stored form."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fdc_tracking.errors import ConfigError, StoreError, did_you_mean

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.intp]
XValue = int | float | str | bool | None
Kind = Literal["dropping", "outage", "rfe", "validation", "learning", "none"]

FORMAT_VERSION = 1
DESCRIPTION_FILE = "curve.json"
SCORES_FILE = "scores.parquet"


def mean_of_scored(values: FloatArray, axis: int) -> FloatArray:
    """``nanmean`` that is quiet about an all-NaN slice, which is an ordinary failed point."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values, axis) / np.sum(~np.isnan(values), axis))


@dataclass(frozen=True, eq=False)
class Scores:
    """One scorer's results. Both arrays are (point, fold, draw); a failed fit is NaN."""

    train: FloatArray
    valid: FloatArray
    baseline: float | None = None  # the dummy model's mean validation score

    def __post_init__(self) -> None:
        self.train.flags.writeable = self.valid.flags.writeable = False

    def by_fold(self, side: Literal["train", "valid"] = "valid") -> FloatArray:
        """(point, fold), averaged over draws."""
        return mean_of_scored(getattr(self, side), axis=2)

    def by_draw(self) -> FloatArray:
        """Validation scores as (point, draw), averaged over folds."""
        return mean_of_scored(self.valid, axis=1)

    def mean(self, side: Literal["train", "valid"] = "valid") -> FloatArray:
        return mean_of_scored(self.by_fold(side), axis=1)

    def std(self, side: Literal["train", "valid"] = "valid") -> FloatArray:
        """The spread across folds."""
        with np.errstate(invalid="ignore"):
            deviations = self.by_fold(side) - self.mean(side)[:, None]
        return np.sqrt(mean_of_scored(deviations**2, axis=1))

    def percentile(self, percent: float) -> FloatArray:
        """The spread across draws."""
        draws = self.by_draw()
        result = np.full(len(draws), np.nan)
        scored = ~np.isnan(draws).all(axis=1)
        with np.errstate(invalid="ignore"):
            result[scored] = np.nanpercentile(draws[scored], percent, axis=1)
        return result

    def cells(self) -> IntArray:
        """How many cells each point's mean used."""
        return np.asarray(np.sum(~np.isnan(self.valid), axis=(1, 2)))

    def complete(self) -> NDArray[np.bool_]:
        """Points that have a score in every fold. No other may win: it could on easy folds."""
        return np.asarray(~np.isnan(self.by_fold()).any(axis=1))

    def best_point(self) -> int:
        """The first complete point with the highest mean."""
        candidates = np.flatnonzero(self.complete())
        return int(candidates[np.argmax(self.mean()[candidates])])


@dataclass(frozen=True)
class Model:
    """The estimator, as far as a reader of the curve needs to know it."""

    label: str
    description: str = ""
    unregularised: bool = False  # plain LDA or least squares, which collapse on wide data


@dataclass(frozen=True)
class Rows:
    """The data and its folds. Equal digests let two curves be compared fold by fold."""

    data_digest: str
    folds_digest: str
    train_sizes: tuple[int, ...]
    valid_sizes: tuple[int, ...]
    in_sample: bool = False  # scored on the rows it was trained on
    positive_label: XValue = None
    class_counts: tuple[int, ...] = ()  # the positive class, where there is one, comes last


@dataclass(frozen=True, eq=False)
class Subsets:
    """Nested subsets of units. Without units of its own, each column is one."""

    unit_names: tuple[str, ...]
    unit_of_column: IntArray
    rankings: IntArray  # (draw, unit), or (fold, unit) for RFE; the unit kept longest comes first

    def __post_init__(self) -> None:
        self.unit_of_column.flags.writeable = self.rankings.flags.writeable = False

    def columns(self, size: int, ranking: int) -> IntArray:
        kept = np.zeros(len(self.unit_names), dtype=bool)
        kept[self.rankings[ranking, :size]] = True
        return np.flatnonzero(kept[self.unit_of_column])

    def consensus(self, size: int) -> pd.DataFrame:
        """The units, those that most rankings keep at ``size`` first; indexed by unit number."""
        places = np.argsort(self.rankings, axis=1)
        table = pd.DataFrame(
            {
                "name": self.unit_names,
                "folds_kept": np.sum(places < size, axis=0),
                "mean_rank": places.mean(axis=0) + 1,
            }
        ).sort_values(["folds_kept", "mean_rank"], ascending=[False, True])
        table.insert(1, "keep", np.arange(len(table)) < size)
        return table


@dataclass(frozen=True)
class Failure:
    """Cells of one point that have no score for the same reason."""

    point: int
    cause: str
    cells: int


@dataclass(frozen=True)
class Evaluation:
    """How the scores were come by."""

    evaluator: str = "refit"
    declined: str | None = None  # why a shortcut did not serve, or did not serve every fold
    refits: int = 0  # cells that were fitted by scikit-learn itself
    warnings: tuple[str, ...] = ()  # what the estimator and scorers warned of, once each


@dataclass(frozen=True, eq=False)
class Curve:
    """Train and validation scores for every point, fold and draw of a sweep."""

    kind: Kind
    x_name: str
    x: tuple[XValue, ...]
    scores: Mapping[str, Scores] = field(repr=False)  # by scorer; the first leads
    model: Model
    rows: Rows = field(repr=False)
    subsets: Subsets | None = field(default=None, repr=False)
    failures: tuple[Failure, ...] = ()
    evaluation: Evaluation = Evaluation()

    @property
    def scorer(self) -> str:
        """The name of the leading scorer."""
        return next(iter(self.scores))

    @property
    def lead(self) -> Scores:
        return self.scores[self.scorer]

    @property
    def n_folds(self) -> int:
        return int(self.lead.valid.shape[1])

    @property
    def n_draws(self) -> int:
        return int(self.lead.valid.shape[2])

    @property
    def numeric_x(self) -> FloatArray | None:
        """x as numbers, or None where its values are categories."""
        if all(type(value) in (int, float) for value in self.x):
            return np.array(self.x, dtype=float)
        return None

    def scores_of(self, scorer: str | None) -> Scores:
        """The scores of one scorer; of the leading one for None."""
        if scorer is not None and scorer not in self.scores:
            raise ConfigError(
                f"the curve has no scorer {scorer!r}. {did_you_mean(scorer, self.scores)}"
            )
        return self.scores[scorer or self.scorer]

    def subset(self, size: int, draw: int = 0, *, fold: int = 0) -> IntArray:
        """Column positions, ascending. Only RFE's depend on the fold."""
        if self.subsets is None:
            raise ConfigError(
                f"a curve of kind {self.kind!r} uses every column; it has no subsets."
            )
        n_units = len(self.subsets.unit_names)
        if not (1 <= size <= n_units and 0 <= draw < self.n_draws and 0 <= fold < self.n_folds):
            raise ConfigError(
                f"there is no subset of size {size} in draw {draw}, fold {fold}: sizes run from 1 "
                f"to {n_units}, draws from 0 to {self.n_draws - 1}, folds to {self.n_folds - 1}."
            )
        return self.subsets.columns(size, fold if self.kind == "rfe" else draw)

    def table(self) -> pd.DataFrame:
        """A row per cell: x, fold, draw, scorer, train, valid."""
        shape = (len(self.scores), *self.lead.valid.shape)
        scorer, point, fold, draw = np.indices(shape).reshape(4, -1)
        return pd.DataFrame(
            {
                "x": self._x_column()[point],
                "fold": fold,
                "draw": draw,
                "scorer": np.array(list(self.scores))[scorer],
                "train": np.ravel([scores.train for scores in self.scores.values()]),
                "valid": np.ravel([scores.valid for scores in self.scores.values()]),
            }
        ).astype({"x": self._x_column().dtype})

    def points(self, scorer: str | None = None) -> pd.DataFrame:
        """A row per point: its means, both spreads, and how many cells have a score."""
        scores = self.scores_of(scorer)
        return pd.DataFrame(
            {
                "x": pd.Series(self._x_column(), dtype=self._x_column().dtype),
                "valid_mean": scores.mean(),
                "valid_std": scores.std(),
                "valid_p10": scores.percentile(10),
                "valid_p90": scores.percentile(90),
                "train_mean": scores.mean("train"),
                "train_std": scores.std("train"),
                "cells": scores.cells(),
            }
        )

    def _x_column(self) -> NDArray[Any]:
        return np.array(self.x, dtype=object if self.numeric_x is None else None)

    def save(self, folder: Path) -> None:
        """Write ``curve.json`` and ``scores.parquet``."""
        table = self.table()
        if self.numeric_x is None:  # Parquet has no mixed columns; curve.json keeps the types
            table["x"] = [str(value) for value in table["x"]]
        table.to_parquet(folder / SCORES_FILE, index=False)
        description = {
            "format_version": FORMAT_VERSION,
            "kind": self.kind,
            "x_name": self.x_name,
            "x": self.x,
            "n_draws": self.n_draws,
            "scorers": [{"name": name, "baseline": s.baseline} for name, s in self.scores.items()],
            "model": asdict(self.model),
            "rows": asdict(self.rows),
            "subsets": self.subsets and asdict(self.subsets),
            "failures": [asdict(failure) for failure in self.failures],
            "evaluation": asdict(self.evaluation),
        }
        text = json.dumps(description, default=np.ndarray.tolist, ensure_ascii=False)
        (folder / DESCRIPTION_FILE).write_text(text + "\n", encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Curve":
        """Read what ``save`` wrote."""
        try:
            stored = json.loads((folder / DESCRIPTION_FILE).read_text(encoding="utf-8"))
            if stored["format_version"] > FORMAT_VERSION:
                raise StoreError(
                    f"this curve has format version {stored['format_version']}, and this release "
                    f"reads up to version {FORMAT_VERSION}. Upgrade fdc-tracking."
                )
            return cls._from_stored(stored, pd.read_parquet(folder / SCORES_FILE))
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise StoreError(
                f"{DESCRIPTION_FILE} or {SCORES_FILE} is missing or damaged: {error}"
            ) from error

    @classmethod
    def _from_stored(cls, stored: dict[str, Any], table: pd.DataFrame) -> "Curve":
        def with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
            return {k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()}

        rows, subsets = Rows(**with_tuples(stored["rows"])), stored["subsets"]
        shape = (len(stored["scorers"]), len(stored["x"]), len(rows.train_sizes), stored["n_draws"])
        train, valid = (table[side].to_numpy(float).reshape(shape) for side in ("train", "valid"))
        return cls(
            kind=stored["kind"],
            x_name=stored["x_name"],
            x=tuple(stored["x"]),
            scores={
                scorer["name"]: Scores(train[i], valid[i], scorer["baseline"])
                for i, scorer in enumerate(stored["scorers"])
            },
            model=Model(**stored["model"]),
            rows=rows,
            subsets=subsets
            and Subsets(
                tuple(subsets["unit_names"]),
                np.array(subsets["unit_of_column"], dtype=np.intp),
                np.array(subsets["rankings"], dtype=np.intp),
            ),
            failures=tuple(Failure(**failure) for failure in stored["failures"]),
            evaluation=Evaluation(**with_tuples(stored["evaluation"])),
        )

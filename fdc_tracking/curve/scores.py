"""One scorer's results, and the means and spreads that are read from them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from fdc_tracking.curve.metric import Metric

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.intp]
BAND = (5, 95)  # the percentiles of a chance band


def mean_of_scored(values: FloatArray, axis: int) -> FloatArray:
    """``nanmean`` that is quiet about an all-NaN slice, which is an ordinary failed point."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values, axis) / np.sum(~np.isnan(values), axis))


def _percentile(rows: FloatArray, percent: float) -> FloatArray:
    result = np.full(len(rows), np.nan)
    scored = ~np.isnan(rows).all(axis=1)
    with np.errstate(invalid="ignore"):
        result[scored] = np.nanpercentile(rows[scored], percent, axis=1)
    return result


@dataclass(frozen=True, eq=False)
class Shuffles:
    """Validation scores with the target parted from its features, averaged over folds."""

    method: Literal["permute", "shift"]
    scores: FloatArray  # (point, shuffle); NaN where a fold has none
    drift: float = 1.0  # Bartlett's factor for what was shuffled, which a shuffle does not keep

    def percentile(self, percent: float) -> FloatArray:
        return _percentile(self.scores, percent)


@dataclass(frozen=True, eq=False)
class Scores:
    """One scorer's results. Both arrays are (point, fold, draw); a failed fit is NaN."""

    metric: Metric
    train: FloatArray
    valid: FloatArray
    baseline: float | None = None  # the dummy model's mean validation score
    shuffles: Shuffles | None = None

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
        return _percentile(self.by_draw(), percent)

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

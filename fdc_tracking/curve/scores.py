"""One scorer's results, and the subsets of features that they were measured on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fdc_tracking.curve.metric import Metric

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.intp]
BAND = (5, 95)  # the percentiles of a chance band
NEARLY_EVERY_ROW = 0.75  # a share of false alarms
# The names of tables that follow up on a curve: each unit failed alone, and changes to a named set.
FAILURES, SWAPS = "failures", "swaps"


def mean_of_scored(values: FloatArray, axis: int) -> FloatArray:
    """Return ``nanmean``, with no warning for an all-NaN slice, which is just a failed point."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values, axis) / np.sum(~np.isnan(values), axis))


def _percentile(rows: FloatArray, percent: float) -> FloatArray:
    result = np.full(len(rows), np.nan)
    scored = ~np.isnan(rows).all(axis=1)
    with np.errstate(invalid="ignore"):
        result[scored] = np.nanpercentile(rows[scored], percent, axis=1)
    return result


@dataclass(frozen=True, eq=False)
class NullDistribution:
    """Validation scores with the target parted from its features, averaged over folds."""

    method: Literal["permute", "shift"]
    scores: FloatArray  # (point, shuffle); NaN where a fold has none
    drift: float = 1.0  # Bartlett's factor for what was shuffled, which a shuffle does not keep
    unshifted: tuple[float, ...] = ()  # each point's real score on the rows that the shifts use

    def percentile(self, percent: float) -> FloatArray:
        return _percentile(self.scores, percent)


@dataclass(frozen=True, eq=False)
class Scores:
    """One scorer's results. Both arrays are (point, fold, draw); a failed fit is NaN."""

    metric: Metric
    train: FloatArray
    valid: FloatArray
    baseline: float | None = None  # the dummy model's mean validation score
    shuffles: NullDistribution | None = None
    false_alarms: tuple[float, ...] = ()  # their mean share at each point, for recall or precision

    def __post_init__(self) -> None:
        self.train.flags.writeable = self.valid.flags.writeable = False

    def by_fold(self, side: Literal["train", "valid"] = "valid") -> FloatArray:
        """Return the scores as (point, fold), averaged over draws."""
        return mean_of_scored(getattr(self, side), axis=2)

    def by_draw(self) -> FloatArray:
        """Return the validation scores as (point, draw), averaged over folds."""
        return mean_of_scored(self.valid, axis=1)

    def mean(self, side: Literal["train", "valid"] = "valid") -> FloatArray:
        return mean_of_scored(self.by_fold(side), axis=1)

    def std(self, side: Literal["train", "valid"] = "valid") -> FloatArray:
        """Return each point's standard deviation across folds."""
        with np.errstate(invalid="ignore"):
            deviations = self.by_fold(side) - self.mean(side)[:, None]
        return np.sqrt(mean_of_scored(deviations**2, axis=1))

    def percentile(self, percent: float) -> FloatArray:
        """Return each point's percentile across draws."""
        return _percentile(self.by_draw(), percent)

    def cells(self) -> IntArray:
        """Return how many cells each point's mean used."""
        return np.asarray(np.sum(~np.isnan(self.valid), axis=(1, 2)))

    def complete(self) -> NDArray[np.bool_]:
        """Return which points have a score in every fold. Another could win on its easy folds."""
        return np.asarray(~np.isnan(self.by_fold()).any(axis=1))

    @property
    def is_recall(self) -> bool:
        """Whether it is one class's recall, with the false alarms that it came at."""
        return bool(self.false_alarms) and self.metric.measure == "recall"

    def flags_everything(self) -> NDArray[np.bool_]:
        """Return which points owe their recall to flagging nearly every row."""
        shares = self.false_alarms if self.is_recall else [0] * len(self.valid)
        return np.greater(shares, NEARLY_EVERY_ROW)

    def eligible(self) -> NDArray[np.bool_]:
        """Return the complete points, without those that flag everything unless all do."""
        honest = self.complete() & ~self.flags_everything()
        return honest if honest.any() else self.complete()

    def best_point(self) -> int:
        """Return the first eligible point with the highest mean."""
        candidates = np.flatnonzero(self.eligible())
        return int(candidates[np.argmax(self.mean()[candidates])])


def columns_of(units: Sequence[int] | IntArray, unit_of_column: IntArray) -> IntArray:
    """Return the columns of these units, ascending."""
    kept = np.zeros(len(unit_of_column), dtype=bool)  # there are no more units than columns
    kept[np.asarray(units, dtype=np.intp)] = True
    return np.flatnonzero(kept[unit_of_column])


@dataclass(frozen=True, eq=False)
class Subsets:
    """Nested subsets of units. Without units of its own, each column is one."""

    unit_names: tuple[str, ...]
    unit_of_column: IntArray
    rankings: IntArray  # (draw or fold, unit); the unit kept longest comes first
    varies_by: Literal["draw", "fold"] = "draw"
    chosen_by: str | None = None  # such as "elimination"; None for random subsets
    retrained: bool = True  # False where one model, fitted on everything, loses its inputs
    overall: IntArray | None = None  # the ranking on all rows, where subsets are chosen
    depth: int | None = None  # how far the rankings go, if not to the end
    n_fixed: int = 0  # this many lead every ranking, since they were asked for
    costs: tuple[float, ...] = ()  # of each unit, or none
    # As (each ranking and then the overall one, place): the size from which a unit is left out
    # again, or 0. A size then counts the units that were added.
    dropped_at: IntArray | None = None
    failed_as: str = ""  # what a failed feature reads, in words, unless that is its mean

    def __post_init__(self) -> None:
        self.unit_of_column.flags.writeable = self.rankings.flags.writeable = False

    @property
    def are_chosen(self) -> bool:
        return self.chosen_by is not None

    @property
    def are_samples(self) -> bool:
        """Whether each stands for a smaller recording: random, with a model of its own."""
        return self.retrained and not self.are_chosen

    def units(self, size: int, ranking: int) -> IntArray:
        """Return one ranking's units at ``size``, the best first. After the last comes overall."""
        order = self.rankings[ranking] if ranking < len(self.rankings) else self.overall
        assert order is not None
        if self.dropped_at is None:
            return order[:size]
        leaves = self.dropped_at[ranking, :size]
        return np.asarray(order[:size][(leaves == 0) | (leaves > size)])

    def columns(self, size: int, ranking: int) -> IntArray:
        return columns_of(self.units(size, ranking), self.unit_of_column)

    def selected(self, size: int) -> IntArray:
        """Return the units of the one set that is named for ``size``, the best first."""
        if self.overall is None:
            return self._by_votes(size)[:size]
        return self.units(size, len(self.rankings))

    def votes(self, size: int) -> IntArray:
        """Return how many rankings keep each unit at ``size``."""
        kept = [self.units(size, ranking) for ranking in range(len(self.rankings))]
        return np.bincount(np.concatenate(kept), minlength=len(self.unit_names))

    def cost(self, size: int) -> float | None:
        return float(np.array(self.costs)[self.selected(size)].sum()) if self.costs else None

    def consensus(self, size: int) -> pd.DataFrame:
        """Return the named set and then the other units by their votes, indexed by unit number."""
        kept, by_votes = self.selected(size), self._by_votes(size)
        columns = {
            "name": self.unit_names,
            "keep": np.isin(np.arange(len(by_votes)), kept),
            "folds_kept": self.votes(size),
            "mean_rank": self._mean_ranks(),
        }
        table = pd.DataFrame(columns | ({"cost": self.costs} if self.costs else {}))
        return table.iloc[[*kept, *by_votes[~np.isin(by_votes, kept)]]]

    def _by_votes(self, size: int) -> IntArray:
        return np.lexsort((self._mean_ranks(), -self.votes(size)))

    def _mean_ranks(self) -> FloatArray:
        """Return each unit's mean rank. One that a ranking lacks counts as next in line."""
        return np.asarray(np.argsort(self.rankings, axis=1).clip(0, self.depth).mean(axis=0) + 1)

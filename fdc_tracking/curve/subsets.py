"""Which features each cell of a curve used."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from fdc_tracking.curve.scores import FloatArray, IntArray


def columns_of(units: Sequence[int] | IntArray, unit_of_column: IntArray) -> IntArray:
    """Ascending."""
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

    def __post_init__(self) -> None:
        self.unit_of_column.flags.writeable = self.rankings.flags.writeable = False

    @property
    def are_chosen(self) -> bool:
        return self.chosen_by is not None

    @property
    def are_samples(self) -> bool:
        """Whether each stands for a smaller recording: random, with a model of its own."""
        return self.retrained and not self.are_chosen

    def columns(self, size: int, ranking: int) -> IntArray:
        return columns_of(self.rankings[ranking, :size], self.unit_of_column)

    def kept(self, size: int) -> IntArray:
        """The units of the one set that is named for ``size``, the best first."""
        return self._by_votes(size)[:size] if self.overall is None else self.overall[:size]

    def votes(self, size: int) -> IntArray:
        """For each unit, how many rankings keep it at ``size``."""
        return np.bincount(self.rankings[:, :size].ravel(), minlength=len(self.unit_names))

    def cost(self, size: int) -> float | None:
        return float(np.array(self.costs)[self.kept(size)].sum()) if self.costs else None

    def consensus(self, size: int) -> pd.DataFrame:
        """The named set and then the other units, by their votes; indexed by unit number."""
        kept, by_votes = self.kept(size), self._by_votes(size)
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
        """A unit that a ranking does not reach counts as next in line."""
        return np.asarray(np.argsort(self.rankings, axis=1).clip(0, self.depth).mean(axis=0) + 1)

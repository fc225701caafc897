"""Which features each cell of a curve used."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from fdc_tracking.curve.scores import IntArray


@dataclass(frozen=True, eq=False)
class Subsets:
    """Nested subsets of units. Without units of its own, each column is one."""

    unit_names: tuple[str, ...]
    unit_of_column: IntArray
    rankings: IntArray  # (draw or fold, unit); the unit kept longest comes first
    varies_by: Literal["draw", "fold"] = "draw"
    chosen_by: str | None = None  # such as "elimination"; None for random subsets
    retrained: bool = True  # False where one model, fitted on everything, loses its inputs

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

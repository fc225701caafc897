"""The best scores of jobs that differ in two keys."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fdc_tracking.analysis.comparison import Comparison
from fdc_tracking.analysis.prose.sentences import best_text
from fdc_tracking.curve import Curve, FloatArray


@dataclass(frozen=True, eq=False)
class Grid:
    keys: tuple[str, str]  # of the rows, and of the columns
    rows: tuple[str, ...]
    columns: tuple[str, ...]
    scores: FloatArray  # NaN where a job has none
    best: tuple[tuple[int, int], ...]  # the leader's cell, and those that tie with it
    leader: Curve

    @property
    def sentence(self) -> str:
        (row, column), *ties = self.best
        cell = f"{self.keys[0]}={self.rows[row]} with {self.keys[1]}={self.columns[column]}"
        which = f"Of {len(self.best)} best cells that tie, the first" if ties else "The best cell"
        return f"{which} is {cell}: {best_text(self.leader)}."

    def table(self) -> pd.DataFrame:
        cells = pd.MultiIndex.from_product([self.rows, self.columns], names=self.keys)
        return cells.to_frame(index=False).assign(best_score=self.scores.ravel())


def grid_of(comparison: Comparison, swept: Mapping[str, Mapping[str, str]]) -> Grid | None:
    """``swept`` has each run's value by key. None unless just two keys tell the runs apart."""
    runs = comparison.curves
    varied = {
        key: _in_order([of_run[label] for label in runs])
        for key, of_run in swept.items()
        if of_run.keys() >= runs.keys() and len({of_run[label] for label in runs}) > 1
    }
    if len(varied) != 2:
        return None
    (down, rows), (across, columns) = varied.items()
    cells = {run: (rows.index(swept[down][run]), columns.index(swept[across][run])) for run in runs}
    if len(set(cells.values())) < len(runs):
        return None
    scores = np.full((len(rows), len(columns)), np.nan)
    for label, score in comparison.ranking[["run", "best_score"]].itertuples(index=False):
        scores[cells[label]] = score
    best = tuple(cells[label] for label in comparison.ranking.query("rank == 1")["run"])
    return Grid((down, across), rows, columns, scores, best, runs[comparison.leader])


def _in_order(values: Sequence[str]) -> tuple[str, ...]:
    """Numbers ascending, and then the others as they came."""
    distinct = list(dict.fromkeys(values))
    numbers = pd.to_numeric(np.array(distinct, dtype=object), errors="coerce")
    return tuple(distinct[at] for at in np.argsort(numbers, kind="stable"))

"""The report of a mean over several curves."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from fdc_tracking.analysis import Pool
from fdc_tracking.analysis.prose.wording import x_text
from fdc_tracking.curve import XValue
from fdc_tracking.plots import save_pool_plot
from fdc_tracking.report.files import write_csv, write_json
from fdc_tracking.report.tables import TextTable

MOST_MEMBERS_SHOWN = 40


@dataclass(frozen=True, eq=False)
class PoolReport:
    pool: Pool
    title: str
    overview: TextTable
    sentences: tuple[str, ...]  # the mean first
    tables: Mapping[str, pd.DataFrame]  # by the stem of their files
    figures: Mapping[str, XValue]

    def save(self, folder: Path) -> None:
        for stem, table in self.tables.items():
            write_csv(table, folder / f"{stem}.csv")
        words = {"scorer": self.pool.first.scorer, "by": self.pool.by}
        words |= {"sentence": self.sentences[0]}
        write_json({**self.figures, **words, "notes": self.sentences[1:]}, folder / "summary.json")
        save_pool_plot(self.pool, folder, self.title)


def report_pool(pool: Pool, title: str, run_ids: Mapping[str, str]) -> PoolReport:
    """``run_ids`` is by label."""
    members = pool.members.assign(run_id=pool.members["run"].map(run_ids))
    figures = {
        "best_score": pool.mean,  # by which runs are sorted
        "best_x": pool.x,
        "mean_score": pool.mean,
        "mean_low": pool.low,
        "mean_high": pool.high,
        "pooled_curves": len(pool.curves),
        "goal": pool.goal,
    }
    known = {name: value for name, value in figures.items() if value is not None}
    tables = {"members": members, "curve": pool.points}
    return PoolReport(pool, title, _overview(pool), pool.sentences, tables, known)


def _overview(pool: Pool) -> TextTable:
    first, shown = pool.first, pool.members.head(MOST_MEMBERS_SHOWN)
    columns = {pool.by: list(shown["run"])}
    if first.axis.is_count:
        columns[first.axis.noun] = list(map(x_text, shown["x"]))
    columns |= {first.scorer: list(shown["score"]), "baseline": list(shown["baseline"])}
    columns["beats chance"] = [
        {True: "yes", False: "not shown"}.get(b) for b in shown["beats_chance"]
    ]
    if shown["needed"].notna().any():
        columns["needed"] = list(shown["needed"])
    rest = len(pool.members) - len(shown)
    table = TextTable.of(columns, zip(*columns.values(), strict=True))
    return replace(table, footnote=f"... and {rest} more in members.csv" * (rest > 0))

"""The report of several curves."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from fdc_tracking.analysis import Comparison
from fdc_tracking.plots import save_comparison_plot
from fdc_tracking.report.files import write_csv, write_json
from fdc_tracking.report.tables import TextTable, ranking_overview

_OF_A_RUN = {"rank": "rank", "needed": "needed_for_common_goal"}


@dataclass(frozen=True, eq=False)
class ComparisonReport:
    comparison: Comparison
    overview: TextTable
    sentences: tuple[str, ...]  # the verdict first
    tables: Mapping[str, pd.DataFrame]  # by the stem of their files
    figures: Mapping[str, float]  # of the whole
    figures_by_run: Mapping[str, Mapping[str, float]]  # by run id

    def save(self, folder: Path, suffix: str = "") -> None:
        """``suffix`` ends each file's stem, where a folder holds several comparisons."""
        for stem, table in self.tables.items():
            write_csv(table, folder / f"{stem}{suffix}.csv")
        verdict = {"leader": self.comparison.leader, "verdicts": self.sentences}
        write_json({**verdict, **self.figures}, folder / f"summary{suffix}.json")
        save_comparison_plot(self.comparison, folder, stem=f"curve{suffix}")


def report_comparison(comparison: Comparison, run_ids: Mapping[str, str]) -> ComparisonReport:
    """``run_ids`` is by label."""
    ranking = comparison.ranking.assign(run_id=comparison.ranking["run"].map(run_ids))
    tables = {"ranking": ranking, "differences": comparison.differences}
    figures = {} if comparison.goal is None else {"common_goal": comparison.goal}
    standings = ranking.set_index("run_id")[list(_OF_A_RUN)].rename(columns=_OF_A_RUN).astype(float)
    by_run = {str(run): {**figures, **row.dropna().to_dict()} for run, row in standings.iterrows()}
    overview = ranking_overview(ranking)
    return ComparisonReport(comparison, overview, comparison.verdicts, tables, figures, by_run)

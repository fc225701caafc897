"""The report of several curves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from fdc_tracking.analysis import Comparison
from fdc_tracking.analysis.grid import Grid, grid_of
from fdc_tracking.curve import Curve
from fdc_tracking.plots.files import comparison_figure, heat_map_figure, save_figure
from fdc_tracking.plots.style import PAGE, USUAL, Look
from fdc_tracking.report.curves import build_report, data_section
from fdc_tracking.report.files import write_csv, write_json
from fdc_tracking.report.methods import comparison_methods
from fdc_tracking.report.page import Origin, Picture, Section, write_page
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
    goal: float | None = None  # as the user gave it
    grid: Grid | None = None

    def save(self, folder: Path, suffix: str = "", title: str = "", look: Look = USUAL) -> None:
        """``suffix`` ends each file's stem, where a folder holds several comparisons."""
        for stem, table in self.tables.items():
            write_csv(table, folder / f"{stem}{suffix}.csv")
        verdict = {"leader": self.comparison.leader, "verdicts": self.sentences}
        write_json({**verdict, **self.figures}, folder / f"summary{suffix}.json")
        for stem, figure in self._figures(title, look).items():
            save_figure(figure, folder, stem + suffix, look.style)

    def opening(self, look: Look = USUAL, suffix: str = "svg") -> Section:
        answer, *notes = self.sentences
        figures = self._figures("", replace(look, style=PAGE))
        texts = {"heatmap": self.grid and self.grid.sentence, "curve": answer}
        pictures = [Picture.of(figures[stem], f"Plot. {texts[stem]}", suffix) for stem in figures]
        return Section("", answer, pictures, notes, table=self.overview)

    def _figures(self, title: str, look: Look) -> dict[str, Figure]:
        heat_map = {"heatmap": heat_map_figure(self.grid, title, look)} if self.grid else {}
        return heat_map | {"curve": comparison_figure(self.comparison, title, look)}


def save_comparisons(
    reports: Sequence[ComparisonReport], folder: Path, title: str, look: Look, origin: Origin
) -> None:
    """The files of each, and one page for all."""
    sections, curves = list[Section](), list[Curve]()
    for number, report in enumerate(reports, start=1):
        report.save(folder, f"_{number}" * (number > 1), title, look)
        comparison = report.comparison
        leader = build_report(comparison.curves[comparison.leader], report.goal)
        sections += [report.opening(look), *leader.advice(f", for {comparison.leader}")]
        curves += comparison.curves.values()
    methods = [comparison_methods(report.comparison, origin.versions) for report in reports]
    sections += [data_section(curves), Section("Methods", paragraphs=methods)]
    write_page(folder, title, sections, origin)


def report_comparison(
    comparison: Comparison,
    run_ids: Mapping[str, str],
    goal: float | None = None,
    swept: Mapping[str, Mapping[str, str]] | None = None,
) -> ComparisonReport:
    """``run_ids`` is by label, and ``swept`` by key and then by label."""
    ranking = comparison.ranking.assign(run_id=comparison.ranking["run"].map(run_ids))
    tables = {"ranking": ranking, "differences": comparison.differences}
    figures = {} if comparison.goal is None else {"common_goal": comparison.goal}
    standings = ranking.set_index("run_id")[list(_OF_A_RUN)].rename(columns=_OF_A_RUN).astype(float)
    by_run = {str(run): {**figures, **row.dropna().to_dict()} for run, row in standings.iterrows()}
    overview = ranking_overview(ranking, comparison.curves[comparison.leader])
    sentences, grid = comparison.verdicts, grid_of(comparison, swept or {})
    if grid:
        tables["heatmap"] = grid.table()
    return ComparisonReport(comparison, overview, sentences, tables, figures, by_run, goal, grid)

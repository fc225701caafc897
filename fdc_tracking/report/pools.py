"""The report of a mean over several curves."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from fdc_tracking.analysis import Pool
from fdc_tracking.analysis.prose.wording import x_text
from fdc_tracking.curve import XValue
from fdc_tracking.plots.files import pool_figure, save_figure
from fdc_tracking.plots.style import PAGE, USUAL, Look
from fdc_tracking.report.curves import build_report, data_section
from fdc_tracking.report.files import write_csv, write_json
from fdc_tracking.report.methods import pool_methods
from fdc_tracking.report.page import Origin, Picture, Section, write_page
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

    def save(self, folder: Path, look: Look = USUAL, origin: Origin | None = None) -> None:
        for stem, table in self.tables.items():
            write_csv(table, folder / f"{stem}.csv")
        words = {"scorer": self.pool.first.scorer, "by": self.pool.by}
        words |= {"sentence": self.sentences[0]}
        write_json({**self.figures, **words, "notes": self.sentences[1:]}, folder / "summary.json")
        save_figure(pool_figure(self.pool, self.title, look), folder, "curve", look.style)
        origin, curves = origin or Origin(), self.pool.curves
        sections = [
            self.opening(look),
            *_advice(self.pool),
            data_section(list(curves.values())),
            Section("Methods", paragraphs=[pool_methods(self.pool, origin.versions)]),
        ]
        write_page(folder, self.title, sections, origin)

    def opening(self, look: Look = USUAL, suffix: str = "svg") -> Section:
        answer, *notes = self.sentences
        figure = pool_figure(self.pool, "", replace(look, style=PAGE))
        picture = Picture.of(figure, f"Plot. {answer}", suffix)
        return Section("", answer, [picture], notes, table=self.overview)


def _advice(pool: Pool) -> Iterator[Section]:
    """Each curve has features of its own, so each has its own set and its own plan."""
    for label, curve in list(pool.curves.items())[:MOST_MEMBERS_SHOWN]:
        yield from build_report(curve, pool.goal).advice(f", for {label}")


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
    for header, name in ((first.metric.label, "score"), ("baseline", "baseline")):
        columns[header] = list(first.metric.shown(shown[name].astype(float)))
    columns["beats chance"] = [
        {True: "yes", False: "not shown"}.get(b) for b in shown["beats_chance"]
    ]
    if shown["needed"].notna().any():
        columns["needed"] = list(shown["needed"])
    rest = len(pool.members) - len(shown)
    table = TextTable.of(columns, zip(*columns.values(), strict=True))
    return replace(table, footnote=f"... and {rest} more in members.csv" * (rest > 0))

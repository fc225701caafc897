"""The report of one curve."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from fdc_tracking.analysis import Summary, summarize
from fdc_tracking.curve import Curve, XValue
from fdc_tracking.curve.troubles import convergence_notes, failure_notes
from fdc_tracking.plots import save_curve_plot
from fdc_tracking.report.files import write_csv, write_json
from fdc_tracking.report.planning import planning_overview, planning_table
from fdc_tracking.report.sets import each_overview, sets_table, with_sets
from fdc_tracking.report.tables import TextTable, all_points, cell_text, overview

FIGURES = (
    "best_score",
    "best_x",
    "baseline_score",
    "failed_fits",
    "p_value",
    "chance_low",
    "chance_high",
    "levelled",
    "needed",
    "needed_low",
    "needed_high",
    "needed_safe",
    "new_needed_low",
    "new_needed_high",
    "new_needed_safe",
    "forecast_score",
    "forecast_error",
    "forecast_needed",
    "selected_x",
    "selected_score",
    "selected_cost",
    "holdout_score",
    "refit_score",
)


@dataclass(frozen=True, eq=False)
class Report:
    curve: Curve
    title: str
    summaries: tuple[Summary, ...]  # one for each scorer
    figures: Mapping[str, Any]  # those of FIGURES that apply
    overview: TextTable
    sentences: tuple[str, ...]  # the answer first
    planning: TextTable | None  # the short form of the table of that name
    cautions: tuple[str, ...]  # on fits that failed or did not converge
    tables: Mapping[str, pd.DataFrame]  # by the stem of their files

    @property
    def summary(self) -> Summary:
        """Of the leading scorer."""
        return self.summaries[0]

    def save(self, folder: Path) -> None:
        """Write the tables, ``summary.json`` and the plot."""
        for stem, table in self.tables.items():
            write_csv(table, folder / f"{stem}.csv")
        words = ("goal", "scorer", "sentence", "naming", "notes")
        content = {**self.figures, **{name: getattr(self.summary, name) for name in words}}
        content |= {"selected": self.summary.selected} if self.summary.selected else {}
        write_json(content, folder / "summary.json")
        save_curve_plot(self.curve, self.summaries, folder, self.title)


def build_report(
    curve: Curve, goal: float | None = None, title: str | None = None, select: XValue = "auto"
) -> Report:
    """``goal`` is a score of the leading scorer."""
    summary = summarize(curve, goal, select)
    same_point = "auto" if summary.selected_score is None else summary.selected_x
    others = (summarize(curve.led_by(name), None, same_point) for name in list(curve.scores)[1:])
    tables, short = {"curve": all_points(curve)}, overview(curve, summary.selected_x)
    if curve.subsets is not None:
        tables["planning"] = planning_table(summary.planning)
    if curve.subsets is not None and curve.subsets.are_chosen:
        ranking = curve.subsets.consensus(int(str(summary.selected_x)))
        tables["ranking"] = ranking.assign(keep=ranking["keep"] & bool(summary.selected))
        if summary.selected and curve.subsets.overall is not None:
            sets = sets_table(curve, curve.subsets)
            tables["sets"] = sets.assign(adds=sets["adds"].str.join(", "))
            short = with_sets(short, sets)
    if summary.each is not None:
        tables["each"], short = summary.each, each_overview(curve, summary.each)
    return Report(
        curve=curve,
        title=curve.model.label if title is None else title,
        summaries=(summary, *others),
        figures={name: value for name in FIGURES if (value := getattr(summary, name)) is not None},
        overview=short,
        sentences=(summary.sentence, *summary.naming, *summary.notes, *_final_sentences(summary)),
        planning=planning_overview(curve, summary.planning) if summary.planning else None,
        cautions=(*failure_notes(curve), *convergence_notes(curve)),
        tables=tables,
    )


def _final_sentences(summary: Summary) -> Iterator[str]:
    if summary.holdout_score is not None:
        yield f"On the held-out rows, {summary.scorer} is {cell_text(summary.holdout_score)}."
    if summary.refit_score is not None:
        yield f"The final model's training score is {cell_text(summary.refit_score)}."

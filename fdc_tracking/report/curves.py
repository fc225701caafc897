"""The report of one curve."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from fdc_tracking.analysis import Summary, summarize
from fdc_tracking.analysis.prose.wording import listed, with_class
from fdc_tracking.curve import Curve, XValue
from fdc_tracking.curve.curve import convergence_notes, failure_notes
from fdc_tracking.plots.files import curve_figure, save_figure
from fdc_tracking.plots.style import PAGE, USUAL, Look
from fdc_tracking.report.files import write_csv, write_json
from fdc_tracking.report.methods import curve_methods
from fdc_tracking.report.page import Origin, Picture, Section, write_page
from fdc_tracking.report.planning import planning_overview, planning_table
from fdc_tracking.report.sets import each_overview, sets_table, with_sets
from fdc_tracking.report.tables import TextTable, all_points, cell_text, overview

MOST_NAMED = 5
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
        """Of the primary scorer."""
        return self.summaries[0]

    def save(self, folder: Path, look: Look = USUAL, origin: Origin | None = None) -> None:
        """Write the tables, ``summary.json``, the plot and the page."""
        for stem, table in self.tables.items():
            write_csv(table, folder / f"{stem}.csv")
        words = ("goal", "scorer", "sentence", "naming", "notes")
        content = {**self.figures, **{name: getattr(self.summary, name) for name in words}}
        content |= {"selected": self.summary.selected} if self.summary.selected else {}
        write_json(content, folder / "summary.json")
        figure = curve_figure(self.curve, self.summaries, self.title, look)
        save_figure(figure, folder, "curve", look.style)
        origin = origin or Origin()
        sections = [
            self.opening(look),
            *self.advice(),
            Section("Scores", table=self.overview),
            data_section([self.curve], self.cautions),
            Section("Methods", paragraphs=[curve_methods(self.curve, origin.versions)]),
        ]
        write_page(folder, self.title, sections, origin)

    def opening(self, look: Look = USUAL, suffix: str = "svg") -> Section:
        figure = curve_figure(self.curve, self.summaries, "", replace(look, style=PAGE))
        answer, *rest = self.sentences
        notes = [
            note for note in rest if not (self.summary.selected and note in self.summary.naming)
        ]
        return Section("", answer, [Picture.of(figure, f"Plot. {answer}", suffix)], notes)

    def advice(self, whose: str = "") -> Iterator[Section]:
        """Which features to keep, and how many each goal needs."""
        noun, summary = self.curve.axis.noun, self.summary
        if summary.selected:
            heading = f"Which {noun} to keep{whose}"
            yield Section(heading, paragraphs=summary.naming, names=summary.selected)
        if self.planning:
            yield Section(f"How many {noun} each goal needs{whose}", table=self.planning)


def data_section(curves: Sequence[Curve], cautions: Sequence[str] = ()) -> Section:
    """A note that only some of the datasets have says which."""
    notes: dict[str, dict[str, None]] = {}
    for curve in curves:
        for note in curve.source.notes:
            notes.setdefault(note, {})[curve.source.name] = None
    count = len({curve.source.name for curve in curves})
    said = [
        note if len(names) == count else f"{listed(list(names), MOST_NAMED)}: {note}"
        for note, names in notes.items()
    ]
    shared = (kept for kept in curves[0].source.kept if all(kept in c.source.kept for c in curves))
    said[:0] = (f"Kept only the data where {kept}." for kept in shared)
    if not said:
        is_known = all(curve.source.name for curve in curves)
        said = ["Nothing was left out." if is_known else "Nothing is recorded as left out."]
    return Section("What was left out of the data", paragraphs=[*said, *cautions])


def build_report(
    curve: Curve, goal: float | None = None, title: str | None = None, select: XValue = "auto"
) -> Report:
    """``goal`` is a score of the primary scorer."""
    return report_of(summarize(curve, goal, select), title)


def report_of(summary: Summary, title: str | None = None) -> Report:
    curve = summary.curve
    same_point = "auto" if summary.selected_score is None else summary.selected_x
    others = (
        summarize(curve.for_scorer(name), None, same_point) for name in list(curve.scores)[1:]
    )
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
        title=title_of(curve) if title is None else title,
        summaries=(summary, *others),
        figures={name: value for name in FIGURES if (value := getattr(summary, name)) is not None},
        overview=short,
        sentences=(summary.sentence, *summary.naming, *summary.notes, *_final_sentences(summary)),
        planning=planning_overview(curve, summary.planning) if summary.planning else None,
        cautions=(*failure_notes(curve), *convergence_notes(curve)),
        tables=tables,
    )


def title_of(curve: Curve) -> str:
    return curve.model.label + f" on {curve.source.name}" * curve.source.is_named


def _final_sentences(summary: Summary) -> Iterator[str]:
    metric = summary.curve.metric
    if summary.holdout_score is not None:
        score = cell_text(metric.shown(summary.holdout_score))
        yield f"On the held-out rows, {metric.label} is {score}{metric.unit}."
    if summary.refit_score is not None:
        score = with_class(summary.curve, cell_text(metric.shown(summary.refit_score)))
        yield f"The final model's training score is {score}{metric.unit}."

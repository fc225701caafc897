"""The summary and the report of one curve."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from fdc_tracking.analysis.answer import Answer, answer
from fdc_tracking.analysis.intervals import least_reaching
from fdc_tracking.curve import Curve, XValue
from fdc_tracking.curve.axis import AxisRole
from fdc_tracking.curve.formatting import percent
from fdc_tracking.plots.figures import Panel, figure_of, plain_panel
from fdc_tracking.report.caveats import (
    data_caveats,
    data_notes,
    drift_notes,
    fit_warnings,
    next_step,
    no_signal_claim,
    shuffle_notes,
    without_advice,
)
from fdc_tracking.report.methods import curve_methods, title_of
from fdc_tracking.report.outages import OutageReporter
from fdc_tracking.report.predictions import with_predictions
from fdc_tracking.report.report import Picture, Report, Section, file_stem
from fdc_tracking.report.reporters import (
    CountReporter,
    EachReporter,
    FoldsReporter,
    LearningReporter,
    Reporter,
    TimeReporter,
)
from fdc_tracking.report.subsets import SubsetReporter
from fdc_tracking.report.tables import all_points, own_table, planning_overview
from fdc_tracking.report.time_by_time import TimeByTimeReporter
from fdc_tracking.wording import Displayed, capital, counted

REPORTERS: dict[AxisRole, type[Reporter]] = {
    "parameter": Reporter,
    "units": CountReporter,
    "rows": LearningReporter,
    "time": TimeReporter,
    "time by time": TimeByTimeReporter,
    "each": EachReporter,
    "none": FoldsReporter,
}
MOST_FOLDS_AS_METRICS = 50
NOTHING_TO_PLAN_ON = (
    "Do not plan on this result. There may be a signal that these rows or this model cannot show."
)
METRICS = (
    "best_score",
    "best_x",
    "baseline_score",
    "failed_fits",
    "goal",
    "goal_reached",
    "beats_chance",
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
    "forecast_gain",
    "forecast_gain_low",
    "forecast_gain_high",
    "forecast_needed",
    "selected_x",
    "selected_score",
    "selected_cost",
    "holdout_score",
    "refit_score",
)


@dataclass(frozen=True)
class Summary(Answer, Displayed):
    """A curve's answer, in figures and in words. It comes from :func:`summarize`.

    The figures are the primary scorer's, and each is None where it does not apply.

    Attributes
    ----------
    sentence : str
        The answer.
    naming, notes : tuple of str
        The sentences that say which features, and those that qualify the answer.
    advice : tuple of str
        The settings to change, where a note has a remedy.
    curve, scorer, goal
        What it answers for. Without a goal of yours, ``goal`` is the default one if that gave
        ``needed``.
    best_score, best_x, baseline_score, failed_fits
        The best point, a dummy model's score, and how many cells have no score.
    beats_chance, p_value, chance_low, chance_high, clear_times
        The verdict; after ``chance``, its p and the band at the best point; and over time, the
        times that beat chance.
    goal_reached : bool
        Whether the best point beats chance and reaches a goal that you gave.
    levelled : bool
        Whether half the features of a dropping curve reach the default goal.
    needed, needed_low, needed_high, needed_safe : int
        The size that reaches the goal, its 90% interval on new trials, and the size that reaches
        it nine times in ten.
    new_needed_low, new_needed_high, new_needed_safe : int
        The same for new features of the same kind.
    planning : tuple
        Those sizes for a few round goals.
    forecast_score, forecast_error, forecast_needed
        The score with twice the features, half the width of its 90% band, and the size that would
        reach a goal that was missed.
    forecast_gain, forecast_gain_low, forecast_gain_high : float
        What twice the features would add to the score, and its 90% interval.
    selected_x, selected_score, selected, selected_cost
        The point that is described, and the names and cost of its set.
    holdout_score, refit_score : float
        The final model's scores on the held-out rows and on its training rows.
    each : DataFrame
        After :class:`Each`, a row per feature.
    profile, forecast, obstacle, selected_point, goal_is_default, select_is_auto
        What the sentences and the plot are made from. These may change.

    Examples
    --------
    >>> from fdc_tracking import compute_curve, load_dataset, summarize
    >>> from sklearn.naive_bayes import GaussianNB
    >>> summary = summarize(compute_curve(GaussianNB(), load_dataset("wine")), goal=0.9)
    >>> summary.beats_chance, summary.needed_low <= summary.needed <= summary.needed_safe
    (True, True)
    """

    sentence: str = ""
    naming: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    advice: tuple[str, ...] = ()


def reporter_of(curve: Curve) -> Reporter:
    """Return the reporter that the curve's axis brings, or else the usual one for its kind."""
    usual = REPORTERS[curve.axis.role]
    if curve.subsets:
        usual = SubsetReporter if curve.subsets.retrained else OutageReporter
    reporter: Reporter = (curve.axis.reporter or usual)(curve)
    return reporter


def summarize(curve: Curve, goal: float | None = None, select: XValue = "auto") -> Summary:
    """Find the best point and, for a curve over features, how many of them reach ``goal``.

    Parameters
    ----------
    curve : Curve
    goal : float, optional
        A score of the primary scorer. By default the curve's own, or else 95% of the way from the
        baseline to the best; a dropping curve that has not levelled off gets no ``needed`` for
        that.
    select : "auto", "best" or a value of x, default="auto"
        The point to describe. "auto" is the curve's own ``select`` or the point of its final
        model; or else ``needed`` where the subsets are chosen, and the best point where not.

    Returns
    -------
    Summary
        The ``sentence`` and its ``notes``, with ``best_score``, ``needed`` and the other figures.
        ``planning`` has the same sizes for a few round goals, and ``selected`` the chosen names.

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> from fdc_tracking import compute_curve, load_dataset, summarize
    >>> diabetes = load_dataset("diabetes")
    >>> curve = compute_curve(Ridge(0.1), diabetes, scoring="neg_mean_absolute_error")
    >>> summarize(curve, goal=50).needed
    6
    """
    reporter = reporter_of(curve)
    found = reporter.summarize(answer(curve, goal, select))
    tests = [*shuffle_notes(found, reporter.place(found.best_x)), *_incomplete_notes(curve)]
    if found.beats_chance is False:
        said = [f"{no_signal_claim(found)}: its best score is {reporter.against_chance()}"]
        said += [NOTHING_TO_PLAN_ON, *tests, *drift_notes(curve), *next_step(curve)]
    else:
        said = [*reporter.headlines(found), *reporter.notes(found), *tests]
        said += drift_notes(curve) if found.beats_chance else ()
    (sentence, *notes), advice = without_advice([*said, *data_caveats(curve)])
    return Summary(
        **vars(found),
        sentence=sentence,
        naming=tuple(reporter.naming(found)),
        notes=tuple(notes),
        advice=tuple(advice),
    )


def _incomplete_notes(curve: Curve) -> Iterator[str]:
    if lacking := int(np.sum(~curve.primary.complete())):
        yield f"The answer leaves out {counted(lacking, 'points')} without a score in every fold."


def curve_panel(summary: Summary) -> Panel:
    return replace(reporter_of(summary.curve).panel(summary), sentence=summary.sentence)


def report_curve(summary: Summary, title: str | None = None) -> Report:
    """Return the report of a summary's curve, with a panel for each scorer under ``title``."""
    curve, reporter = summary.curve, reporter_of(summary.curve)
    same_point = "auto" if summary.selected_score is None else summary.selected_x
    others = [
        summarize(curve.for_scorer(name), None, same_point) for name in list(curve.scores)[1:]
    ]
    plot = partial(figure_of, [curve_panel(each) for each in (summary, *others)])
    opening, rest = [*summary.notes[:1], *_final_sentences(summary, reporter)], summary.notes[1:]
    if _misses_on_holdout(summary) and summary.notes:  # that bears most on the decision
        opening[:2] = opening[1::-1]
    sentences = (summary.sentence, *opening, *summary.naming, *rest)
    # A named set has a section of its own.
    notes = [*opening, *rest] if summary.selected else sentences[1:]
    warnings, on_fits = without_advice(fit_warnings(curve))
    overview = reporter.overview(summary)
    told = ("goal", "scorer", "sentence", "naming", "notes", "advice")
    details = {name: getattr(summary, name) for name in told}
    if summary.selected:
        details["selected"] = summary.selected
    if title is None:
        label, source = curve.model.label, curve.source
        title = f"{label} on {source.name}" if source.is_named else label
    figures = {name: getattr(summary, name) for name in METRICS} | _operating_point(summary)
    report = Report(
        title=title_of([curve]),
        plot_title=title,
        curves=[curve],
        sentences=sentences,
        warnings=[*warnings, *curve.evaluation.omitted],
        advice=[*summary.advice, *on_fits],
        overview=overview,
        planning=planning_overview(curve, summary.planning) if summary.planning else None,
        description=(summary.sentence, *opening, *summary.naming),
        sections=[
            Section("", summary.sentence, [Picture(plot, f"Plot. {summary.sentence}")], notes),
            *plans(summary),
            *reporter.sections(),
            Section("Scores", table=overview),
        ],
        data_notes=data_notes({"": curve}),
        methods=curve_methods(reporter, summary),
        tables={"curve": all_points(curve), **reporter.answer_tables(summary)},
        figures={"curve": plot},
        metrics={name: value for name, value in figures.items() if value is not None},
        details=details,
        tags=_tags(curve),
        series={name: _series(curve, name) for name in curve.scores},
        ranked_as=curve,
    )
    return with_predictions(_with_own_results(report, reporter), reporter)


def plans(summary: Summary, whose: str = "") -> Iterator[Section]:
    """Yield the sections on which features to keep, and how many each goal needs."""
    noun = summary.curve.axis.noun
    if summary.selected:
        heading = f"Which {noun} to keep{whose}"
        yield Section(heading, paragraphs=summary.naming, names=summary.selected)
    if summary.planning:
        table = planning_overview(summary.curve, summary.planning)
        yield Section(f"How many {noun} each goal needs{whose}", table=table)


def _with_own_results(report: Report, reporter: Reporter) -> Report:
    """Add the sweep's own figures and tables, to the files and to a section for each name."""
    tables, figures, sections, stems = dict(report.tables), dict(report.figures), {}, {}
    for name, draw in reporter.figures().items():
        stems[name] = stem = file_stem(name, taken=figures)
        figures[stem] = partial(figure_of, [plain_panel(draw)])
        sections[name] = Section(capital(name), pictures=[Picture(figures[stem], f"Plot. {name}")])
    for name, table in reporter.tables().items():
        stem = file_stem(name, taken=tables)
        tables[stem] = table if table.index.names == [None] else table.reset_index()
        shown = own_table(tables[stem], f"{stem}.csv")
        sections[name] = replace(sections.get(name, Section(capital(name))), table=shown)
    return replace(
        report,
        tables=tables,
        figures=figures,
        sections=[*report.sections, *sections.values()],
        details={**report.details, "figures": stems} if stems else report.details,
    )


def _series(curve: Curve, scorer: str) -> pd.DataFrame:
    """Return a scorer's means, spreads and fold scores, and x where that is a number."""
    series = dict(curve.points(scorer).drop(columns=["x", "cells"]).items())
    if curve.n_folds <= MOST_FOLDS_AS_METRICS:
        for side in ("valid", "train"):
            by_fold = enumerate(curve.scores[scorer].by_fold(side).T)
            series |= {f"folds/{side}_{fold}": values for fold, values in by_fold}
    if not curve.rows.trained:
        series = {name: values for name, values in series.items() if "train" not in name}
    return pd.DataFrame(series if curve.numeric_x is None else series | {"x": curve.numeric_x})


def _tags(curve: Curve) -> dict[str, object]:
    return {
        "kind": curve.kind,
        "model": curve.model.description,
        "evaluator": curve.evaluation.evaluator,
        "shortcut_declined": curve.evaluation.declined,
        "positive_label": curve.rows.positive_label,
        "failed_fits": curve.failures[0].cause if curve.failures else None,
    }


def _operating_point(summary: Summary) -> dict[str, float | None]:
    """Return the final model's threshold and false alarms, if the summary is for that model."""
    final, predictions = summary.curve.final, summary.curve.out_of_fold
    if final is None or (summary.holdout_score is None and summary.refit_score is None):
        return {}
    return {
        "threshold": predictions.threshold if predictions else None,
        "holdout_false_alarms": final.holdout_false_alarms,
        "refit_false_alarms": final.refit_false_alarms,
    }


def _misses_on_holdout(summary: Summary) -> bool:
    score, goal = summary.holdout_score, summary.goal
    return score is not None and goal is not None and score < least_reaching(goal)


def _final_sentences(summary: Summary, reporter: Reporter) -> Iterator[str]:
    metric, point = summary.curve.metric, _operating_point(summary)
    on_holdout, on_training = (
        "" if share is None else f", with {percent(share)} false alarms"
        for share in map(point.get, ("holdout_false_alarms", "refit_false_alarms"))
    )
    max_fpr = metric.max_fpr
    if max_fpr is not None:  # the final scores are what its threshold really gives
        metric = metric.as_recall()
    if (held := summary.holdout_score) is not None:
        score = reporter.figure(held, reporter.against(summary.goal, held)) + metric.unit
        short = ", which falls short of the goal" if _misses_on_holdout(summary) else ""
        yield (
            f"On the held-out rows, a separate test that had no part in the score above, "
            f"{metric.label} is {score}{on_holdout}{short}."
        )
    if (threshold := point.get("threshold")) is not None and max_fpr:
        yield (
            f"The final model says class {metric.positive_class} from a threshold of "
            f"{threshold:.4g}, which gives at most {100 * max_fpr:g}% false alarms out of fold."
        )
    if summary.refit_score is not None:
        score = reporter.figure(summary.refit_score) + metric.unit
        yield (
            f"On the rows that it was trained on, which flatter it, the final model has "
            f"{metric.label} {score}{on_training}."
        )

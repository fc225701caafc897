"""Recording a report in a run: its files, metrics, tags and model."""

import math
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import mlflow

from fdc_tracking.analysis.answer import Selection
from fdc_tracking.curve import Curve, XValue
from fdc_tracking.curve.storage import write_curve_files
from fdc_tracking.errors import ConfigError
from fdc_tracking.plots.style import USUAL, Look, StyleName, style_named
from fdc_tracking.report.curves import report_curve, summarize
from fdc_tracking.report.report import Origin, Report
from fdc_tracking.tracking.connections import resolve_uri
from fdc_tracking.tracking.families import ORDER_TAG, order_key
from fdc_tracking.tracking.runs import (
    SCORER_TAG,
    SHOWN_AS_ERRORS,
    Destination,
    Point,
    RunWriter,
    error_key,
    leading_section,
    metric_section,
)
from fdc_tracking.tracking.store import Store
from fdc_tracking.wording import quoted

MOST_INPUTS_LISTED = 30


ESTIMATOR_NAMES = {
    "GaussianNB": "gaussian_nb",
    "KMeans": "kmeans",
    "KNeighborsClassifier": "knn",
    "LinearDiscriminantAnalysis": "lda",
    "LinearRegression": "linear",
    "LogisticRegression": "logistic",
    "MultinomialNB": "multinomial_nb",
    "NearestCentroid": "nearest_centroid",
    "PoissonBayes": "poisson_bayes",
    "PoissonNB": "poisson_nb",
    "RandomForestClassifier": "random_forest",
    "Ridge": "ridge",
    "RidgeClassifier": "ridge_classifier",
    "SVC": "svc",
}


def log_curve(
    curve: Curve,
    *,
    goal: float | None = None,
    select: XValue = "auto",
    run_name: str | None = None,
    style: StyleName = "screen",
    train: bool | None = None,
) -> str:
    """Log a curve into the active MLflow run, or into a new one.

    Parameters
    ----------
    curve : Curve
        After ``refit=True``, its final model is logged too.
    goal, select : optional
        As for :func:`fdc_tracking.summarize`.
    run_name : str, optional
        Of a new run.
    style : {"screen", "paper"}, default="screen"
        Of the plot, as ``plot.style`` of the command.
    train : bool, optional
        Whether it shows the training scores, as ``plot.train``.

    Returns
    -------
    str
        The run's id.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from fdc_tracking import compute_curve, load_dataset
    >>> from fdc_tracking.tracking import load_curve, log_curve
    >>> run_id = log_curve(compute_curve(GaussianNB(), load_dataset("iris")))
    >>> load_curve(run_id).x
    (1, 2, 3, 4)
    """
    asked = (curve.select if select == "auto" else select, curve.goal if goal is None else goal)
    curve = Selection(*asked).kept_in(curve)
    report, goal = report_curve(summarize(curve)), curve.goal
    if (
        curve.final
        and select != "auto"
        and Selection(select, goal).point(curve) != curve.final.point
    ):
        raise ConfigError(
            f"the curve's final model is not for select={select!r}. Pass select to compute_curve."
        )
    name = run_name or f"{curve.model.label}-{curve.kind}"
    look, is_new = Look(style_named(style), train=train), mlflow.active_run() is None
    store = Store(resolve_uri(mlflow.get_tracking_uri(), Path.cwd()))
    with (
        store.explained(),
        mlflow.start_run(run_name=name) if is_new else nullcontext(),
        tempfile.TemporaryDirectory() as files,
    ):
        writer = Destination.for_python(Path.cwd()).start(name)
        write_curve_files(curve, Path(files))
        writer.log_versions()
        if is_new:  # the caller may yet log params of these names into a run of their own
            writer.log_config(choices_of_curve(curve))
        writer.log_input(curve.source.name or "data", curve.rows.data_digest)
        record_model(writer, curve)
        record_report(writer, report, Path(files), look)
    return writer.id


def record_report(
    writer: RunWriter,
    report: Report,
    folder: Path,
    look: Look = USUAL,
    command: str = "",
    children: Mapping[str, str] | None = None,
) -> None:
    """Save a report into ``folder``, and log that folder with the metrics, tags and description.

    ``children`` has the run ids, by label, of the members that are to be told their standing.
    """
    report.save(folder, look, Origin(command, writer.id))
    writer.log_folder(folder)
    # A SQL store would turn infinity into 1.8e308.
    points = [*_series_metrics(report), *_with_errors(report.metrics, report.curves[0])]
    writer.log_metrics(point for point in points if not math.isinf(point[1]))
    for part in report.parts:
        for label in part.member_metrics.keys() & (children := children or {}):
            standing = _with_errors(part.member_metrics[label], part.curves[0])
            replace(writer, id=children[label]).log_metrics(standing)
    tags = {f"fdc.{name}": str(value) for name, value in report.tags.items() if value is not None}
    if report.ranked_as:
        tags[ORDER_TAG] = order_key(report.ranked_as)
    writer.log_tags(tags | {SCORER_TAG: report.curves[0].scorer})
    first, *further = (part.description for part in report.parts)
    writer.describe(first[0], *report.warnings, *first[1:], *chain(*further))


def record_model(writer: RunWriter, curve: Curve, **options: Any) -> list[str]:
    """Log the model of ``refit``, if any, with ``log_model``'s options. Returns what to say."""
    final = curve.final
    if final is None or final.refit_score is None or final.estimator is None:
        return []
    from fdc_tracking.tracking.models import log_model

    inputs, blanked = log_model(
        writer, final.estimator, final.features, names=final.feature_names, **options
    )
    news = [f"The final model is runs:/{writer.id}/model"]
    if inputs:
        news.append(f"Its inputs, in order: {quoted(inputs, MOST_INPUTS_LISTED)}.")
    if blanked:
        news.append(f"Its secrets are blanked: {', '.join(blanked)}. Set them after loading it.")
        writer.log_tags({"fdc.blanked": ", ".join(blanked)})
    return news


def single_metrics(figures: Mapping[str, Any]) -> list[Point]:
    """Return the figures that are numbers. Yes is 1, but a ``best_x`` of True is a category."""
    return [
        (key, float(value), 0)
        for key, value in figures.items()
        if type(value) in (int, float) or (type(value) is bool and not key.endswith("_x"))
    ]


def _with_errors(figures: Mapping[str, Any], curve: Curve) -> list[Point]:
    """Return the figures and, where the score is an error, those that views show as positive."""
    keys = figures.keys() & SHOWN_AS_ERRORS if curve.metric.is_error else ()
    errors = {error_key(curve, key): curve.metric.shown(figures[key]) for key in keys}
    return single_metrics({**figures, **errors})


def _series_metrics(report: Report) -> Iterator[Point]:
    """Yield each scorer's series, and its mean once more for the UI's charts."""
    curve = report.curves[0]
    for scorer, table in report.series.items():
        steps: Iterable[int] = range(len(table))
        if "x" in table and all(x == round(x) and abs(x) < 2**53 for x in table["x"]):
            steps = list(map(int, table["x"]))
        series = {f"{metric_section(curve, scorer)}/{name}": table[name] for name in table}
        series[f"{leading_section(curve, scorer)}/mean"] = table["valid_mean"]
        if (metric := curve.scores[scorer].metric).is_error:
            section = leading_section(curve, scorer, as_error=True)
            series[f"{section}/mean"] = metric.shown(table["valid_mean"])
            if "x" in table:  # a chart names its axis by this key
                series[f"{section}/x"] = table["x"]
        for key, values in series.items():
            yield from (
                (key, float(value), step) for value, step in zip(values, steps, strict=True)
            )


def choices_of_curve(curve: Curve) -> dict[str, str]:
    """Return the choice of each config group that a curve can tell without a config."""
    label = curve.model.label
    known = {
        "dataset": curve.source.name,
        "estimator": ESTIMATOR_NAMES.get(label, label),
        "sweep": curve.kind,
    }
    return {group: choice for group, choice in known.items() if choice}

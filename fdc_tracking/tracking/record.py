"""Recording a report in a run: its files, metrics, tags and model."""

import math
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import mlflow
import numpy as np

from fdc_tracking.analysis.selection import Selection
from fdc_tracking.curve import Curve, FloatArray, XValue
from fdc_tracking.curve.storage import write_curve_files
from fdc_tracking.errors import ConfigError
from fdc_tracking.plots.style import Look, StyleName, style_named
from fdc_tracking.report import Origin, PoolReport, Report, build_report
from fdc_tracking.tracking.connections import resolve_uri
from fdc_tracking.tracking.families import ORDER_TAG, order_key
from fdc_tracking.tracking.keys import KIND_TAG, SCORER_TAG, Point, metric_section, safe_key
from fdc_tracking.tracking.runs import Destination, RunWriter
from fdc_tracking.tracking.store import Store
from fdc_tracking.wording import quoted

MOST_INPUTS_LISTED = 30

MOST_FOLDS_AS_METRICS = 50

ESTIMATOR_NAMES = {
    "GaussianNB": "gaussian_nb",
    "KMeans": "kmeans",
    "KNeighborsClassifier": "knn",
    "LinearDiscriminantAnalysis": "lda",
    "LinearRegression": "linear",
    "LogisticRegression": "logistic",
    "MultinomialNB": "multinomial_nb",
    "NearestCentroid": "nearest_centroid",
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
    report, goal = build_report(curve), curve.goal
    if (
        curve.final
        and select != "auto"
        and Selection(select, goal).point(curve) != curve.final.point
    ):
        raise ConfigError(
            f"the curve's final model is not for select={select!r}. Pass select to compute_curve."
        )
    name = run_name or f"{curve.model.label}-{curve.kind}"
    look, is_new = Look(style_named(style)), mlflow.active_run() is None
    store = Store(resolve_uri(mlflow.get_tracking_uri(), Path.cwd()))
    with (
        store.explained(),
        mlflow.start_run(run_name=name) if is_new else nullcontext(),
        tempfile.TemporaryDirectory() as files,
    ):
        writer = Destination.for_python(Path.cwd()).start(name)
        write_curve_files(curve, Path(files))
        report.save(Path(files), look, Origin(run_id=writer.id))
        writer.log_versions()
        if is_new:  # the caller may yet log params of these names into a run of their own
            writer.log_config(choices_of_curve(curve))
        writer.log_input(curve.source.name or "data", curve.rows.data_digest)
        record_model(writer, curve)
        record_report(writer, report, Path(files))
    return writer.id


def record_report(writer: RunWriter, report: Report, folder: Path) -> None:
    """``folder`` holds the artifacts."""
    writer.log_folder(folder)
    writer.log_metrics(metrics(report))
    writer.log_tags(tags(report.curve))
    writer.describe(report.summary.sentence, *report.summary.naming)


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


def metrics(report: Report) -> list[Point]:
    curve, figures = report.curve, {**report.figures, "goal": report.summary.goal}
    front = _front(
        curve, {name: scores.mean() for name, scores in curve.scores.items()}, curve.numeric_x
    )
    return _storable([*_curve_metrics(curve), *front, *single_metrics(figures)])


def pool_metrics(report: PoolReport) -> list[Point]:
    """The mean curve is under its children's key, so that one chart shows them all."""
    first, points = report.pool.first, report.pool.points
    series = {"valid_mean": points["mean"], "mean_low": points["low"], "mean_high": points["high"]}
    x = None if first.numeric_x is None else points["x"].to_numpy(float)
    curve = _series_metrics(metric_section(first, first.scorer), x, series)
    front = _front(first, {first.scorer: points["mean"]}, x)
    return _storable([*curve, *front, *single_metrics(report.figures)])


def _front(curve: Curve, means: Mapping[str, Any], x: FloatArray | None) -> Iterator[Point]:
    """Each scorer's curve once more, for the charts that the UI draws unless it is given a view.

    It sorts their sections by name, and shows a section's name whole but cuts a chart's title.
    """
    along = f" by {safe_key(curve.x_name, 80)}" * curve.axis.is_swept
    for number, (scorer, values) in enumerate(means.items(), start=1):
        section = f"{number}. {safe_key(scorer)}{along}"
        points = _series_metrics(section, x, {"mean": values})
        yield from (point for point in points if point[0] != f"{section}/x")


def _storable(points: list[Point]) -> list[Point]:
    """A SQL store would turn infinity into 1.8e308."""
    return [point for point in points if not math.isinf(point[1])]


def single_metrics(figures: Mapping[str, Any]) -> list[Point]:
    """Those that are numbers. Yes is 1, but a ``best_x`` of True is a category."""
    return [
        (key, float(value), 0)
        for key, value in figures.items()
        if type(value) in (int, float) or (type(value) is bool and not key.endswith("_x"))
    ]


def _curve_metrics(curve: Curve) -> Iterator[Point]:
    for scorer, scores in curve.scores.items():
        series = dict(curve.points(scorer).drop(columns=["x", "cells"]).items())
        if curve.n_folds <= MOST_FOLDS_AS_METRICS:
            for side in ("valid", "train"):
                by_fold = enumerate(scores.by_fold(side).T)
                series |= {f"folds/{side}_{fold}": values for fold, values in by_fold}
        if not curve.rows.trained:
            series = {name: values for name, values in series.items() if "train" not in name}
        yield from _series_metrics(metric_section(curve, scorer), curve.numeric_x, series)


def _series_metrics(section: str, x: FloatArray | None, series: dict[str, Any]) -> Iterator[Point]:
    whole = x is not None and bool(np.all((x == np.round(x)) & (np.abs(x) < 2**53)))
    for name, values in (series if x is None else series | {"x": x}).items():
        for point, value in enumerate(values):
            step = int(x[point]) if x is not None and whole else point
            yield f"{section}/{name}", float(value), step


def tags(curve: Curve) -> dict[str, str]:
    facts = {
        KIND_TAG: curve.kind,
        SCORER_TAG: curve.scorer,
        ORDER_TAG: order_key(curve),
        "fdc.model": curve.model.description,
        "fdc.evaluator": curve.evaluation.evaluator,
        "fdc.shortcut_declined": curve.evaluation.declined,
        "fdc.positive_label": curve.rows.positive_label,
        "fdc.failed_fits": curve.failures[0].cause if curve.failures else None,
    }
    return {key: str(value) for key, value in facts.items() if value is not None}


def choices_of_curve(curve: Curve) -> dict[str, str]:
    """Those that a curve can tell without a config."""
    label = curve.model.label
    known = {
        "dataset": curve.source.name,
        "estimator": ESTIMATOR_NAMES.get(label, label),
        "sweep": curve.kind,
    }
    return {group: choice for group, choice in known.items() if choice}

"""What a run records, worked out apart from the logging."""

import math
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from typing import Any

import numpy as np

from fdc_tracking.compute.tasks.sources import library_versions
from fdc_tracking.curve import Curve, FloatArray
from fdc_tracking.report import PoolReport, Report
from fdc_tracking.tracking.keys import metric_section, safe_key
from fdc_tracking.tracking.ordering import ORDER_TAG, order_key

Point = tuple[str, float, int]  # key, value, step

KIND_TAG = "fdc.kind"  # on a run that holds a curve
SCORER_TAG = "fdc.scorer"  # on one that holds a curve or a comparison
MOST_FOLDS_AS_METRICS = 50


def versions() -> dict[str, str]:
    return library_versions() | {name: version(name) for name in ("mlflow", "hydra-core")}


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

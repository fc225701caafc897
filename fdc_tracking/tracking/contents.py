"""What a run records, worked out apart from the logging."""

import math
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from typing import Any

import numpy as np

from fdc_tracking.compute.tasks.sources import library_versions
from fdc_tracking.curve import Curve
from fdc_tracking.report import Report
from fdc_tracking.tracking.keys import metric_section

Point = tuple[str, float, int]  # key, value, step

KIND_TAG = "fdc.kind"  # on a run that holds a curve
SCORER_TAG = "fdc.scorer"  # on one that holds a curve or a comparison
MOST_FOLDS_AS_METRICS = 50


def versions() -> dict[str, str]:
    return library_versions() | {name: version(name) for name in ("mlflow", "hydra-core")}


def metrics(report: Report) -> list[Point]:
    points = (*_curve_metrics(report.curve), *single_metrics(report.figures))
    # A SQL store would turn infinity into 1.8e308.
    return [point for point in points if not math.isinf(point[1])]


def single_metrics(figures: Mapping[str, Any]) -> list[Point]:
    """Those that are numbers. Yes is 1, but a ``best_x`` of True is a category."""
    return [
        (key, float(value), 0)
        for key, value in figures.items()
        if type(value) in (int, float) or (type(value) is bool and not key.endswith("_x"))
    ]


def _curve_metrics(curve: Curve) -> Iterator[Point]:
    x = curve.numeric_x
    whole = x is not None and bool(np.all((x == np.round(x)) & (np.abs(x) < 2**53)))
    steps = [int(step) for step in (x if x is not None and whole else range(len(curve.x)))]
    for scorer, scores in curve.scores.items():
        series = dict(curve.points(scorer).drop(columns=["x", "cells"]).items())
        if x is not None:
            series["x"] = x
        if curve.n_folds <= MOST_FOLDS_AS_METRICS:
            for side in ("valid", "train"):
                by_fold = enumerate(scores.by_fold(side).T)
                series |= {f"folds/{side}_{fold}": values for fold, values in by_fold}
        section = metric_section(curve, scorer)
        for name, values in series.items():
            for step, value in zip(steps, values, strict=True):
                yield f"{section}/{name}", float(value), step


def tags(curve: Curve) -> dict[str, str]:
    facts = {
        KIND_TAG: curve.kind,
        SCORER_TAG: curve.scorer,
        "fdc.model": curve.model.description,
        "fdc.evaluator": curve.evaluation.evaluator,
        "fdc.shortcut_declined": curve.evaluation.declined,
        "fdc.positive_label": curve.rows.positive_label,
        "fdc.failed_fits": curve.failures[0].cause if curve.failures else None,
    }
    return {key: str(value) for key, value in facts.items() if value is not None}

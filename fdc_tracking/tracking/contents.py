"""What a run records, worked out apart from the logging."""

import json
import math
import platform
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fdc_tracking import __version__
from fdc_tracking.analysis import Comparison, Summary
from fdc_tracking.curve import Curve
from fdc_tracking.plots import save_comparison_plot, save_curve_plot
from fdc_tracking.tracking.keys import metric_section

Point = tuple[str, float, int]  # key, value, step

KIND_TAG = "fdc.kind"  # on a run that holds a curve
SCORER_TAG = "fdc.scorer"  # on one that holds a curve or a comparison
MOST_FOLDS_AS_METRICS = 50
LIBRARIES = ("scikit-learn", "numpy", "scipy", "pandas", "mlflow", "hydra-core")
FIGURES = (
    "best_score",
    "best_x",
    "baseline_score",
    "failed_fits",
    "needed",
    "needed_low",
    "needed_high",
    "needed_safe",
    "forecast_score",
    "forecast_error",
    "forecast_needed",
    "holdout_score",
    "refit_score",
)


def library_versions() -> dict[str, str]:
    ours = {"python": platform.python_version(), "fdc-tracking": __version__}
    return ours | {name: version(name) for name in LIBRARIES}


def figures(summary: Summary) -> dict[str, Any]:
    """Those that apply to this curve."""
    return {name: value for name in FIGURES if (value := getattr(summary, name)) is not None}


def metrics(curve: Curve, summary: Summary) -> list[Point]:
    single = [(k, float(v), 0) for k, v in figures(summary).items() if type(v) in (int, float)]
    # A SQL store would turn infinity into 1.8e308.
    return [point for point in (*_curve_metrics(curve), *single) if not math.isinf(point[1])]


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


def write_curve_files(
    folder: Path, curve: Curve, summary: Summary, *, goal: float | None, title: str | None
) -> None:
    """All that is derived from a curve which has been saved."""
    table = curve.points()
    for scorer in list(curve.scores)[1:]:
        table = table.join(curve.points(scorer).drop(columns="x").add_prefix(f"{scorer}/"))
    _write_csv(table, folder / "curve.csv")
    if curve.kind == "rfe" and curve.subsets is not None:
        best_size = int(str(curve.x[curve.lead.best_point()]))
        _write_csv(curve.subsets.consensus(best_size), folder / "ranking.csv")
    words = {"scorer": summary.scorer, "sentence": summary.sentence, "notes": summary.notes}
    _write_json(figures(summary) | {"goal": summary.goal} | words, folder / "summary.json")
    save_curve_plot(curve, folder, goal=goal, title=title)


def write_comparison_files(
    folder: Path, comparison: Comparison, run_ids: Mapping[str, str], suffix: str
) -> None:
    ranking = comparison.ranking.assign(run_id=comparison.ranking["run"].map(run_ids))
    _write_csv(ranking, folder / f"ranking{suffix}.csv")
    _write_csv(comparison.differences, folder / f"differences{suffix}.csv")
    verdict = {"leader": comparison.leader, "verdicts": comparison.verdicts}
    _write_json(verdict, folder / f"summary{suffix}.json")
    save_comparison_plot(comparison, folder, stem=f"curve{suffix}")


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    def as_text(cell: Any) -> Any:
        # A spreadsheet would run this as a formula; the apostrophe is its mark for text.
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell

    safe = table.copy()
    for name in table.select_dtypes(exclude=["number", "bool"]):
        safe[name] = pd.Series([as_text(cell) for cell in table[name]], table.index, dtype=object)
    safe.rename(columns=as_text).to_csv(path, index=False)


def _write_json(content: Mapping[str, Any], path: Path) -> None:
    strict = {
        key: str(value) if isinstance(value, float) and not math.isfinite(value) else value
        for key, value in content.items()
    }
    path.write_text(json.dumps(strict, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")

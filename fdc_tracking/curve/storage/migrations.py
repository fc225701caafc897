"""From the descriptions that earlier releases stored to today's."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from fdc_tracking.curve.metric import Metric
from fdc_tracking.curve.storage.description import FORMAT_VERSION
from fdc_tracking.errors import StoreError

SUMMARY_FILE = "summary.json"  # where version 1 kept the final model's scores
_OF_ONE_CLASS = (
    *("f1", "precision", "recall", "jaccard", "average_precision", "neg_brier_score"),
    *("positive_likelihood_ratio", "neg_negative_likelihood_ratio"),
)


def migrated(stored: dict[str, Any], folder: Path) -> dict[str, Any]:
    if stored["format_version"] > FORMAT_VERSION:
        raise StoreError(
            f"this curve has format version {stored['format_version']}, and this release "
            f"reads up to version {FORMAT_VERSION}. Upgrade fdc-tracking."
        )
    while stored["format_version"] < FORMAT_VERSION:
        stored = _MIGRATIONS[stored["format_version"]](stored, folder)
    return stored


def _from_1(stored: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Version 1 had names alone: the sweep's and the scorers' stood for all that they imply."""
    kind, name, subsets = stored["kind"], stored["x_name"], stored["subsets"]
    role = {"validation": "parameter", "learning": "rows", "none": "none"}.get(kind, "units")
    noun = {"rows": "training rows", "units": name.removeprefix("n_")}.get(role, "")
    facts = {
        "varies_by": "fold" if kind == "rfe" else "draw",
        "chosen_by": "elimination" if kind == "rfe" else None,
        "retrained": kind != "outage",
    }
    return stored | {
        "format_version": 2,
        "axis": {"name": name, "noun": noun, "role": role},
        "scorers": [
            scorer | {"metric": asdict(_metric_by_name(scorer["name"]))}
            for scorer in stored["scorers"]
        ],
        "subsets": subsets and subsets | facts,
        "final": _final_of_summary(folder / SUMMARY_FILE, stored["x"]),
        "tables": [],
    }


def _metric_by_name(name: str) -> Metric:
    metric = Metric.of(name, name)
    return Metric(name) if metric.ceiling is None else metric


def _final_of_summary(file: Path, x: list[Any]) -> dict[str, Any] | None:
    summary = json.loads(file.read_text(encoding="utf-8")) if file.exists() else {}
    scores = {name: summary.get(name) for name in ("holdout_score", "refit_score")}
    if all(score is None for score in scores.values()):
        return None
    return scores | {"point": list(map(repr, x)).index(repr(summary.get("best_x")))}


def _from_2(stored: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Add the goal, which version 2 did not keep, and give each scorer its positive class."""
    positive = stored["rows"].get("positive_label")
    for metric in (scorer["metric"] for scorer in stored["scorers"]):
        measure = metric.get("measure") or metric["name"]
        is_users = metric["name"] == f"{measure}_score"  # positive_label did not reach those
        if positive is not None and measure in _OF_ONE_CLASS and not is_users:
            metric["positive_class"] = str(positive)
    return stored | {"format_version": 3, "goal": None, "select": "auto"}


_MIGRATIONS = {1: _from_1, 2: _from_2}

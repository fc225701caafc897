"""A curve as files, and back from any released format.

``curve.json`` holds its description, ``scores.parquet`` a row per cell, ``predictions.parquet`` a
row per test row, and ``tables/`` the rest.
"""

import json
from collections.abc import Iterator
from dataclasses import asdict, fields, replace
from itertools import count
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, PlainValidator, ValidationError

from fdc_tracking.curve.axis import Axis, AxisRole, XValue
from fdc_tracking.curve.curve import Curve
from fdc_tracking.curve.facts import Evaluation, Failure, Final, Model, Rows, Source
from fdc_tracking.curve.metric import Metric
from fdc_tracking.curve.predictions import PredictionKind, Predictions
from fdc_tracking.curve.scores import FloatArray, IntArray, NullDistribution, Scores, Subsets
from fdc_tracking.errors import StoreError, cause_of

FORMAT_VERSION = 3

DESCRIPTION_FILE = "curve.json"
SCORES_FILE = "scores.parquet"
PREDICTIONS_FILE = "predictions.parquet"
TABLES_FOLDER = "tables"
SUMMARY_FILE = "summary.json"  # where version 1 kept the final model's scores
# All that reading may use.
ALL_FILES = (DESCRIPTION_FILE, SCORES_FILE, PREDICTIONS_FILE, TABLES_FOLDER, SUMMARY_FILE)

KEYS = ["scorer", "x", "fold", "draw"]

_OF_ONE_CLASS = (
    *("f1", "precision", "recall", "jaccard", "average_precision", "neg_brier_score"),
    *("positive_likelihood_ratio", "neg_negative_likelihood_ratio"),
)


def _row_by_row(array: IntArray) -> Iterator[Any]:
    """Yield an array's rows as lists. All at once they would take five times its memory."""
    return (row.tolist() for row in array)


Positions = Annotated[
    Any,
    PlainValidator(lambda rows: np.asarray(rows, dtype=np.intp)),
    PlainSerializer(_row_by_row, return_type=Any),
]
Numbers = Annotated[
    Any,
    PlainValidator(lambda rows: np.asarray(rows, dtype=float)),
    PlainSerializer(np.ndarray.tolist, return_type=list[list[float]]),
]


class Stored(BaseModel):
    model_config = ConfigDict(from_attributes=True, ser_json_inf_nan="constants", defer_build=True)


class StoredAxis(Stored):
    name: str
    noun: str = ""
    role: AxisRole = "parameter"
    unit: str = ""
    width: float | None = None


class StoredNullDistribution(Stored):
    method: Literal["permute", "shift"]
    scores: Numbers
    drift: float
    unshifted: tuple[float, ...] = ()


class StoredScorer(Stored):
    metric: Metric
    baseline: float | None
    shuffles: StoredNullDistribution | None = None
    false_alarms: tuple[float, ...] = ()


class StoredSubsets(Stored):
    unit_names: tuple[str, ...]
    unit_of_column: Positions
    rankings: Positions
    varies_by: Literal["draw", "fold"]
    chosen_by: str | None
    retrained: bool
    overall: Positions | None = None
    depth: int | None = None
    n_fixed: int = 0
    costs: tuple[float, ...] = ()
    dropped_at: Positions | None = None
    failed_as: str = ""


class StoredFailure(Stored):
    point: int
    cause: str
    cells: int
    passing: bool = False


class StoredFinal(Stored):
    point: int
    holdout_score: float | None
    refit_score: float | None
    holdout_false_alarms: float | None = None
    refit_false_alarms: float | None = None
    holdout_p: float | None = None


class StoredPredictions(Stored):
    kind: PredictionKind
    point: int | None
    outputs: tuple[str, ...]
    classes: tuple[XValue, ...]
    turn: float | None
    in_time: bool
    threshold: float | None


class Description(Stored):
    format_version: int = FORMAT_VERSION
    kind: str
    axis: StoredAxis
    x: tuple[XValue, ...] = Field(min_length=1)
    n_draws: int = Field(ge=1)
    scorers: tuple[StoredScorer, ...] = Field(min_length=1)
    model: Model
    rows: Rows
    subsets: StoredSubsets | None
    failures: tuple[StoredFailure, ...]
    evaluation: Evaluation
    final: StoredFinal | None
    tables: tuple[str, ...]  # their names; the files are numbered in this order
    shuffled_tables: tuple[str, ...] = ()  # numbered on from those
    source: Source = Source()
    goal: float | None
    select: XValue
    out_of_fold: StoredPredictions | None = None

    @classmethod
    def of(cls, curve: Curve) -> Self:
        facts = {field.name: getattr(curve, field.name) for field in fields(curve)}
        facts |= {"scorers": list(curve.scores.values()), "tables": list(curve.tables)}
        facts |= {"n_draws": curve.n_draws, "shuffled_tables": list(curve.shuffled_tables)}
        return cls.model_validate(facts)


def write_curve_files(curve: Curve, folder: Path) -> None:
    table_of_cells(curve).to_parquet(folder / SCORES_FILE, index=False)
    for number, table in enumerate([*curve.tables.values(), *curve.shuffled_tables.values()]):
        (folder / TABLES_FOLDER).mkdir(exist_ok=True)
        table.to_parquet(_table_file(folder, number), index=False)
    description = Description.of(curve).model_dump_json()
    (folder / DESCRIPTION_FILE).write_text(description + "\n", encoding="utf-8")
    if curve.out_of_fold:
        curve.out_of_fold.table.to_parquet(folder / PREDICTIONS_FILE, index=False)


def read_curve_files(folder: Path) -> Curve:
    file = DESCRIPTION_FILE
    try:
        text = (folder / file).read_text(encoding="utf-8")
        stored = Description.model_validate(migrated(json.loads(text), folder))
        file = SCORES_FILE
        train, valid = cells_of_table(pd.read_parquet(folder / file), stored)
        file = f"a file in {TABLES_FOLDER}/"
        frames = (pd.read_parquet(_table_file(folder, number)) for number in count())
        tables = {name: next(frames) for name in stored.tables}
        shuffled_tables = {name: next(frames) for name in stored.shuffled_tables}
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise StoreError(
            f"{file} is missing or damaged ({_fault(error)}). Restore it as the run wrote it."
        ) from error
    curve = Curve(
        kind=stored.kind,
        axis=Axis(**dict(stored.axis)),
        x=stored.x,
        scores={
            scorer.metric.name: Scores(
                scorer.metric,
                train[i],
                valid[i],
                scorer.baseline,
                NullDistribution(**dict(scorer.shuffles)) if scorer.shuffles else None,
                scorer.false_alarms,
            )
            for i, scorer in enumerate(stored.scorers)
        },
        model=stored.model,
        rows=stored.rows,
        subsets=Subsets(**dict(stored.subsets)) if stored.subsets else None,
        failures=tuple(Failure(**dict(failure)) for failure in stored.failures),
        evaluation=stored.evaluation,
        final=Final(**dict(stored.final)) if stored.final else None,
        tables=tables,
        shuffled_tables=shuffled_tables,
        source=stored.source,
        goal=stored.goal,
        select=stored.select,
    )
    return _with_predictions(curve, stored.out_of_fold, folder) if stored.out_of_fold else curve


def _with_predictions(curve: Curve, stored: StoredPredictions, folder: Path) -> Curve:
    """Add the predictions. Without their file, the scores are still whole."""
    try:
        table = pd.read_parquet(folder / PREDICTIONS_FILE)
    except (OSError, ValueError):
        omitted = (*curve.evaluation.omitted, f"{PREDICTIONS_FILE} is missing or damaged.")
        return replace(curve, evaluation=replace(curve.evaluation, omitted=omitted))
    return replace(curve, out_of_fold=Predictions(table, **dict(stored)))


def _table_file(folder: Path, number: int) -> Path:
    """Return a table's file by number, since a name is the user's text and could be a path."""
    return folder / TABLES_FOLDER / f"{number}.parquet"


def _fault(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    return cause_of(error).removeprefix("ValueError: ")


def table_of_cells(curve: Curve) -> pd.DataFrame:
    table, keys = curve.table(), _x_keys(curve.x)
    point = np.arange(len(table)) // (curve.n_folds * curve.n_draws) % len(keys)
    if curve.numeric_x is None:
        table["x"] = np.array(keys, dtype=object)[point]
    return table if len(set(keys)) == len(keys) else table.assign(point=point)


def cells_of_table(table: pd.DataFrame, stored: Description) -> tuple[FloatArray, FloatArray]:
    """Return training and validation scores as (scorer, point, fold, draw), or ``ValueError``."""
    names = [scorer.metric.name for scorer in stored.scorers]
    shape = (len(names), len(stored.x), len(stored.rows.train_sizes), stored.n_draws)
    indices = [
        pd.Index(names).get_indexer(table["scorer"]),
        _points(table, _x_keys(stored.x)),
        pd.RangeIndex(shape[2]).get_indexer(table["fold"]),
        pd.RangeIndex(shape[3]).get_indexer(table["draw"]),
    ]
    foreign = np.any([index < 0 for index in indices], axis=0)
    places = np.ravel_multi_index(indices, shape, mode="clip")
    if (surplus := foreign | pd.Index(places).duplicated()).any():
        cell = _named(table.loc[surplus, KEYS].iloc[0].tolist())
        raise ValueError(f"the cell {cell} is repeated, or is none of this curve's")
    if len(places) < np.prod(shape):
        first = np.setdiff1d(np.arange(len(places) + 1), places)[0]
        scorer, point, fold, draw = np.unravel_index(first, shape)
        cell = _named([names[scorer], stored.x[point], fold, draw])
        raise ValueError(f"the cell {cell} is missing")
    order = np.argsort(places)
    train, valid = (
        table[side].to_numpy(float)[order].reshape(shape) for side in ("train", "valid")
    )
    return train, valid


def _x_keys(x: tuple[XValue, ...]) -> list[Any]:
    """Return x as Parquet holds it: categories are text there, and the description has types."""
    return list(x) if all(type(value) in (int, float) for value in x) else list(map(str, x))


def _points(table: pd.DataFrame, keys: list[Any]) -> IntArray:
    if "point" in table:
        return np.asarray(pd.RangeIndex(len(keys)).get_indexer(table["point"]))
    if len(set(keys)) == len(keys):
        return np.asarray(pd.Index(keys).get_indexer(table["x"]))
    # Version 1 told points of one x apart by their order alone.
    repeats = table.groupby(KEYS, observed=True)
    turns = [keys[:point].count(key) for point, key in enumerate(keys)]
    known = pd.MultiIndex.from_arrays([keys, turns])
    points = known.get_indexer(pd.MultiIndex.from_arrays([table["x"], repeats.cumcount()]))
    in_order = pd.Series(points).groupby(table["scorer"].to_numpy()).is_monotonic_increasing.all()
    if not in_order and (repeats["valid"].nunique() > 1).any():
        raise ValueError("points that share an x have changed places")
    return np.asarray(points)


def _named(values: list[Any]) -> str:
    return ", ".join(f"{key}={value}" for key, value in zip(KEYS, values, strict=True))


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
    """Add the facts that version 1 left to the names of its sweep and scorers."""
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

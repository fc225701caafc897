"""The form of ``curve.json``: all of a curve but its scores and tables."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, PlainValidator

from fdc_tracking.curve.axis import Axis, XValue
from fdc_tracking.curve.curve import Curve
from fdc_tracking.curve.facts import Evaluation, Model, Rows, Source
from fdc_tracking.curve.metric import Metric
from fdc_tracking.curve.scores import IntArray

FORMAT_VERSION = 3


def _row_by_row(array: IntArray) -> Iterator[Any]:
    """As Python's own numbers all at once, a large ranking would take five times its memory."""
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


class StoredShuffles(Stored):
    method: Literal["permute", "shift"]
    scores: Numbers
    drift: float


class StoredScorer(Stored):
    metric: Metric
    baseline: float | None
    shuffles: StoredShuffles | None = None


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


class StoredFailure(Stored):
    point: int
    cause: str
    cells: int
    passing: bool = False


class StoredFinal(Stored):
    point: int
    holdout_score: float | None
    refit_score: float | None


class Description(Stored):
    format_version: int = FORMAT_VERSION
    kind: str
    axis: Axis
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
    source: Source = Source()
    goal: float | None
    select: XValue

    @classmethod
    def of(cls, curve: Curve) -> Self:
        facts = {field.name: getattr(curve, field.name) for field in fields(curve)}
        facts |= {"scorers": list(curve.scores.values()), "tables": list(curve.tables)}
        return cls.model_validate(facts | {"n_draws": curve.n_draws})

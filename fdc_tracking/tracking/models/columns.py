"""What a logged model has to know of the table that it was trained on."""

import json
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.types import ColSpec, Schema
from mlflow.types.schema import AnyType

from fdc_tracking.data.recipe import RECIPE
from fdc_tracking.data.text.spelling import GAPS_AMONG_NUMBERS, PADDING, parse_number
from fdc_tracking.tracking.models.fdc_saved_model import as_labels

LABELS_THAT_PANDAS_DROPS = ("None", "null")


def summed_parts(X: pd.DataFrame) -> dict[str, list[str]]:
    """Return the file's columns that each feature is the sum of. Most are just themselves."""
    sums = _recipe(X).get("sums", {})
    return {name: sums.get(name, [name]) for name in X.columns.tolist()}


def describe_columns(X: pd.DataFrame, source: Path | None) -> dict[str, Any]:
    """Return the content of ``columns.json``: the file's columns, and how to read each."""
    gaps = [*sorted(GAPS_AMONG_NUMBERS), *map(_code, _recipe(X).get("missing", ()))]
    headers = _headers(source) if source else {}
    columns = [
        {"name": part, "headers": list(dict.fromkeys([part, headers.get(part, part)]))}
        | _reading(X[name], gaps)
        for name, parts in summed_parts(X).items()
        for part in parts
    ]
    inputs = [column["name"] for column in columns]
    return {"inputs": inputs, "columns": columns, "gaps": gaps, "padding": PADDING}


def input_schema(description: dict[str, Any]) -> Schema:
    """Names without types: MLflow would refuse whole numbers where it expects doubles."""
    return Schema(
        [
            ColSpec(AnyType(), header, required=len(column["headers"]) == 1)
            for column in description["columns"]
            for header in column["headers"]
        ]
    )


def _recipe(X: pd.DataFrame) -> Any:
    return json.loads(X.attrs.get(RECIPE, "{}"))


def _code(code: str | float) -> str | float:
    number = parse_number(code, ".") if isinstance(code, str) else code
    return str(code).strip() if number is None else number


def _reading(cells: pd.Series, gaps: Sequence[str | float]) -> dict[str, Any]:
    if pd.api.types.is_numeric_dtype(cells):
        return {"kind": "numbers"}
    labels = cells.dropna()
    if isinstance(cells.dtype, pd.CategoricalDtype) or pd.api.types.infer_dtype(labels) != "string":
        return {"kind": "other"}
    distinct = labels.drop_duplicates().tolist()
    no_gaps = [gap for gap in gaps if gap in distinct]  # such as "none", among other words
    if as_labels(pd.Series(distinct), set(gaps) - set(no_gaps), PADDING).tolist() != distinct:
        return {"kind": "other"}  # a user's own loader has not tidied them, so neither may we
    dropped = [label for label in LABELS_THAT_PANDAS_DROPS if label in no_gaps]
    certain = len(dropped) == 1 and len(labels) == len(cells)
    return {"kind": "labels", "no_gaps": no_gaps, "gap_means": dropped[0] if certain else None}


def _headers(source: Path) -> dict[str, str]:
    """Each column's name as pandas reads it, by the tidier name that we give it."""
    names: list[str] = []
    with suppress(OSError, ValueError):  # not every file is one that pandas reads
        if source.suffix.lower() == ".csv":
            names = pd.read_csv(source, nrows=0).columns.tolist()
    return {unicodedata.normalize("NFC", name.strip(PADDING)): name for name in names}

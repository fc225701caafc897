"""Gives a model its columns as it saw them in training, whatever types they arrive with.

This file is copied into each logged model, and MLflow imports it from there, so it must not import
fdc_tracking. One process imports only the first copy of a name that it meets. So give the file a
new name whenever a released copy would misread ``columns.json``.
"""

import json
import math
import unicodedata
from collections.abc import Collection
from pathlib import Path
from typing import Any

import mlflow.sklearn
import numpy as np
import pandas as pd

COLUMNS_FILE = "columns.json"
METHOD, ORDER = "predict_method", "columns"  # the params of a request
TRUTH = {"true": 1.0, "false": 0.0}


class SavedModel:
    def __init__(self, model: Any, description: dict[str, Any]) -> None:
        self.model = model
        self.description = description

    def get_raw_model(self) -> Any:
        return self.model

    def predict(self, data: Any, params: dict[str, Any] | None = None) -> Any:
        """Return the predictions or, for ``predict_proba``, a table with a column per class."""
        params = params or {}
        X, method = self._features(data, params.get(ORDER)), params.get(METHOD, "predict")
        if method == "predict":
            return self.model.predict(X)
        if method != "predict_proba":
            raise ValueError(f"{METHOD} is {method!r}. Give 'predict' or 'predict_proba'.")
        if not hasattr(self.model, "predict_proba"):
            raise ValueError(f"the model has no probabilities. Leave out {METHOD}.")
        found, classes = self.model.predict_proba(X), getattr(self.model, "classes_", None)
        if isinstance(found, list):  # a table for each target
            tables = map(_by_class, found, classes or [None] * len(found))
            return pd.concat([t.add_prefix(f"{at}/") for at, t in enumerate(tables)], axis=1)
        return _by_class(found, classes)

    def _features(self, data: Any, order: list[str] | None) -> Any:
        if "columns" not in self.description:  # it was fitted on an array
            if order is None or list(order) == self.description["inputs"]:
                return data
            return pd.DataFrame(np.asarray(data), columns=order)
        columns = self.description["columns"]
        return pd.DataFrame({column["name"]: self._read(data, column) for column in columns})

    def _read(self, data: pd.DataFrame, column: dict[str, Any]) -> pd.Series:
        header = next((name for name in column["headers"] if name in data), None)
        if header is None:
            raise ValueError(f"the model needs the column {column['name']!r}.")
        cells, marks, padding = (
            data[header],
            set(self.description["gaps"]),
            self.description["padding"],
        )
        if column["kind"] == "numbers":
            return as_numbers(cells, marks, padding)
        if column["kind"] == "labels":
            labels = as_labels(cells, marks - set(column["no_gaps"]), padding)
            return labels.fillna(column["gap_means"]) if column["gap_means"] else labels
        return cells


def _by_class(probabilities: Any, classes: Any) -> pd.DataFrame:
    table = pd.DataFrame(probabilities)
    if classes is not None and len(classes) == table.shape[1]:
        table.columns = classes
    return table.rename(columns=str)


def as_numbers(cells: pd.Series, marks: Collection[str | float], padding: str) -> pd.Series:
    def number(cell: Any) -> float:
        text = str(cell).strip(padding)
        if text in marks:
            return math.nan
        try:
            return TRUTH[text.lower()] if text.lower() in TRUTH else float(text)
        except ValueError:
            raise ValueError(
                f"the column {cells.name!r} holds {text!r}, which is not a number. "
                "Give pandas.read_csv its decimal, thousands or na_values, and give durations in "
                "seconds and 12% as 0.12."
            ) from None

    if pd.api.types.is_timedelta64_dtype(cells):
        cells = cells.dt.total_seconds()
    if not pd.api.types.is_numeric_dtype(cells):
        cells = cells.astype(object).map(number, na_action="ignore").astype("Float64")
    numbers = cells.astype(float)
    return numbers.mask(numbers.isin([mark for mark in marks if not isinstance(mark, str)]))


def as_labels(cells: pd.Series, marks: Collection[str | float], padding: str) -> pd.Series:
    def label(cell: Any) -> str | float:
        text = unicodedata.normalize("NFC", str(cell).strip(padding))
        if pd.isna(cell) or text in marks:
            return math.nan
        try:
            number = float(text)
        except ValueError:
            return text
        if number in marks:
            return math.nan
        if not abs(number) < 2**53 or "_" in text:  # no number as people write them
            return text
        return str(int(number) if number.is_integer() else number)

    return pd.Series([label(cell) for cell in cells], cells.index, dtype=object)


def _load_pyfunc(folder: str) -> SavedModel:
    """Load the model. MLflow calls this by its name."""
    description = json.loads(Path(folder, COLUMNS_FILE).read_text(encoding="utf-8"))
    return SavedModel(mlflow.sklearn.load_model(Path(folder).resolve().as_uri()), description)

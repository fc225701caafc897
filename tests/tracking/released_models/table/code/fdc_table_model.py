"""Gives a model its columns as it saw them in training, whatever types they arrive with.

This file is copied into each logged model that takes a table, and MLflow imports it from there.
It must therefore not import fdc_tracking, and must keep serving the ``columns.json`` of older
models, since one process imports only the first copy that it meets.
"""

import json
import math
import unicodedata
from collections.abc import Collection
from pathlib import Path
from typing import Any

import mlflow.sklearn
import pandas as pd

COLUMNS_FILE = "columns.json"
TRUTH = {"true": 1.0, "false": 0.0}


class TableModel:
    def __init__(self, model: Any, description: dict[str, Any]) -> None:
        self.model = model
        self.description = description

    def get_raw_model(self) -> Any:
        return self.model

    def predict(self, data: pd.DataFrame, params: Any = None) -> Any:
        columns = self.description["columns"]
        table = {column["name"]: self._read(data, column) for column in columns}
        return self.model.predict(pd.DataFrame(table))

    def _read(self, data: pd.DataFrame, column: dict[str, Any]) -> pd.Series:
        header = next((name for name in column["headers"] if name in data), None)
        if header is None:
            raise ValueError(f"the model needs the column {column['name']!r}.")
        cells, gaps, padding = (
            data[header],
            set(self.description["gaps"]),
            self.description["padding"],
        )
        if column["kind"] == "numbers":
            return as_numbers(cells, gaps, padding)
        if column["kind"] == "labels":
            labels = as_labels(cells, gaps - set(column["no_gaps"]), padding)
            return labels.fillna(column["gap_means"]) if column["gap_means"] else labels
        return cells


def as_numbers(cells: pd.Series, gaps: Collection[str | float], padding: str) -> pd.Series:
    def number(cell: Any) -> float:
        text = str(cell).strip(padding)
        if text in gaps:
            return math.nan
        try:
            return TRUTH[text.lower()] if text.lower() in TRUTH else float(text)
        except ValueError:
            raise ValueError(
                f"the column {cells.name!r} holds {text!r}, which is not a number. "
                "Give pandas.read_csv its decimal, thousands or na_values."
            ) from None

    if not pd.api.types.is_numeric_dtype(cells):
        cells = cells.astype(object).map(number, na_action="ignore").astype("Float64")
    numbers = cells.astype(float)
    return numbers.mask(numbers.isin([gap for gap in gaps if not isinstance(gap, str)]))


def as_labels(cells: pd.Series, gaps: Collection[str | float], padding: str) -> pd.Series:
    def label(cell: Any) -> str | float:
        text = unicodedata.normalize("NFC", str(cell).strip(padding))
        if pd.isna(cell) or text in gaps:
            return math.nan
        try:
            number = float(text)
        except ValueError:
            return text
        if number in gaps:
            return math.nan
        if not abs(number) < 2**53 or "_" in text:  # no number as people write them
            return text
        return str(int(number) if number.is_integer() else number)

    return pd.Series([label(cell) for cell in cells], cells.index, dtype=object)


def _load_pyfunc(folder: str) -> TableModel:
    """The name is the one that MLflow calls."""
    description = json.loads(Path(folder, COLUMNS_FILE).read_text(encoding="utf-8"))
    return TableModel(mlflow.sklearn.load_model(Path(folder).resolve().as_uri()), description)

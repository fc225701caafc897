"""The columns that a deployed model takes, and what each reads as once it has failed."""

import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from mlflow.types import DataType, Schema

from fdc_tracking.compute.arrays import column_names
from fdc_tracking.compute.sweeps.outage import resting_values
from fdc_tracking.errors import ConfigError, did_you_mean

GIVEN, MEAN, ROUNDED, COMMONEST = "given", "mean", "rounded mean", "commonest"


@dataclass(frozen=True, eq=False)
class Columns:
    table: pd.DataFrame  # all that the data has
    types: Mapping[int, Any]  # by position, those that the model takes; None for any type

    @classmethod
    def of(cls, table: pd.DataFrame, schema: Schema | None, *, by_name: bool) -> Self:
        """MLflow hands a model only the columns that its signature names."""
        everything = range(table.shape[1])
        specs = schema.inputs if schema else []
        if by_name and schema and schema.has_input_names():
            named = {spec.name: _dtype(spec) for spec in specs}
            types = {at: named[name] for at, name in enumerate(table.columns) if name in named}
        else:  # one tensor, or a type for each position
            types = dict(zip(everything, map(_dtype, specs * len(everything)), strict=False))
        return cls(table, types or dict.fromkeys(everything))

    @property
    def X(self) -> pd.DataFrame:
        return self.table.iloc[:, list(self.types)]

    def units(self, labels: Any) -> list[Any] | None:
        if labels is None:
            return None
        if isinstance(labels, Mapping):
            labels = (
                dict(enumerate(column_names(self.table))) | self._named(labels, "units")
            ).values()
        elif np.shape(labels) != self.table.shape[1:]:
            raise ConfigError(
                f"evaluator_config.units must hold one label for each of the {self.table.shape[1]} "
                "columns, or be a dict from some columns' names to their labels."
            )
        return [label for at, label in enumerate(labels) if at in self.types]

    def failed(self, given: Any) -> tuple[pd.DataFrame, list[str]]:
        """One row in which every column of ``X`` has failed, and where each value comes from."""
        is_by_name = isinstance(given, Mapping | pd.Series)
        values = (
            self._named(given, "failed_value") if is_by_name else dict.fromkeys(self.types, given)
        )
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # an empty column
            usual = resting_values(self.X)
        cells, sources = zip(
            *(
                _failed_cell(self.table.iloc[:, at], self.types[at], values.get(at), resting)
                for at, resting in zip(self.types, usual, strict=True)
            ),
            strict=True,
        )
        return pd.concat(cells, axis=1).set_axis(self.X.columns, axis=1), list(sources)

    def _named(self, values: Any, key: str) -> dict[int, Any]:
        names = column_names(self.table)
        places = {name: at for each in (names, self.table.columns) for at, name in enumerate(each)}
        for name, _ in values.items():
            if name not in places:
                raise ConfigError(
                    f"evaluator_config.{key} names {name!r}, which is no feature of the data. "
                    f"{did_you_mean(name, names)}"
                )
        return {places[name]: value for name, value in values.items()}


def _dtype(spec: Any) -> Any:
    if isinstance(spec.type, DataType):
        return np.dtype(spec.type.to_numpy())
    return spec.type if isinstance(spec.type, np.dtype) else None


def _failed_cell(column: pd.Series, taken: Any, given: Any, resting: Any) -> tuple[pd.Series, str]:
    """``taken`` is the column's type in the signature."""
    is_number = pd.api.types.is_numeric_dtype(column.infer_objects())
    is_whole = is_number and taken is not None and taken.kind in "biu"
    if given is not None:
        _check_given(column.name, given, is_number)
        value, source = given, GIVEN
    elif is_whole and pd.notna(resting) and resting != round(resting):
        value, source = round(resting), ROUNDED
    else:
        value, source = resting, MEAN if is_number else COMMONEST
    if (cell := _in_own_type(value, column.dtype)) is not None:
        return cell, source
    if is_whole:
        raise ConfigError(
            f"the model's signature takes {column.name!r} as {taken}, which cannot hold {value!r}. "
            "Give that column another failed_value."
        )
    wider = taken if taken is not None and taken.kind == "f" else float
    return pd.Series([value], dtype=wider if is_number else object), source


def _check_given(name: Any, value: Any, is_number: bool) -> None:
    if not pd.api.types.is_scalar(value):
        raise ConfigError(
            "evaluator_config.failed_value must be one value, or a dict of one for each column."
        )
    if not pd.isna(value) and isinstance(value, Real | np.bool_) != is_number:
        raise ConfigError(
            f"evaluator_config.failed_value is {value!r}, but {name!r} holds "
            f"{'numbers' if is_number else 'no numbers'}. Give values by column name, in a dict."
        )


def _in_own_type(value: Any, dtype: Any) -> pd.Series | None:
    """None where the column's type cannot hold the value, as one of counts cannot hold 2.5."""
    if isinstance(dtype, pd.CategoricalDtype) and pd.notna(value) and value not in dtype.categories:
        return None
    with suppress(ValueError, TypeError, OverflowError):
        cell = pd.Series([value]).astype(dtype)
        is_gap = cell.isna()[0]
        if dtype.kind == "f" or (is_gap if pd.isna(value) else not is_gap and cell[0] == value):
            return cell
    return None

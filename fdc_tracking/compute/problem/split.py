"""Rows of data with all that goes with each, and a second dataset as a holdout."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fdc_tracking.angles import as_sine_and_cosine
from fdc_tracking.compute.arrays import (
    Matrix,
    as_matrix,
    copy_of,
    digest,
    running_digests,
    take_rows,
)
from fdc_tracking.compute.estimators import Estimator, Role, name_of, role_of
from fdc_tracking.compute.problem.targets import Angle, Target, as_target, class_labels, find_class
from fdc_tracking.curve import FloatArray, IntArray
from fdc_tracking.data import Dataset
from fdc_tracking.data.table import name_key, positions_of
from fdc_tracking.errors import ConfigError, DataError, did_you_mean
from fdc_tracking.wording import quoted


@dataclass(frozen=True, eq=False)
class DataSplit:
    """Some rows' features, with the target, group and weight of each."""

    X: Matrix
    y: Target = None
    groups: Target = None
    weights: FloatArray | None = None
    params: Mapping[str, Any] = field(default_factory=dict)  # for ``fit``
    conditions: Any = None  # a frame of what else is known of each row
    angle: Angle | None = None  # where ``y`` is the sine and cosine of one
    times: Target = None  # of the rows, where more is known than their order

    def __len__(self) -> int:
        return int(self.X.shape[0])

    @property
    def digest(self) -> str:
        """The digest of the features and the target."""
        return self._digests[1]

    @property
    def weighted_digest(self) -> str:
        """The digest of the features, the target and any weights."""
        return self._digests[2]

    @cached_property
    def _digests(self) -> list[str]:
        return list(running_digests(self.X, self.y, self.weights))

    def take(self, rows: IntArray) -> "DataSplit":
        """Return a copy of these rows. Params with a value for each row are cut too."""
        by_row = ("X", "y", "groups", "weights", "conditions", "times")
        parts = {name: getattr(self, name) for name in by_row}
        taken = {name: take_rows(part, rows) for name, part in parts.items() if part is not None}
        params = {name: self._cut(value, rows) for name, value in self.params.items()}
        return replace(self, **taken, params=params)

    def copy(self) -> "DataSplit":
        """Return a split whose features, target and weights may be written into."""
        return replace(self, X=copy_of(self.X), y=copy_of(self.y), weights=copy_of(self.weights))

    def _cut(self, value: Any, rows: IntArray) -> Any:
        if isinstance(value, list | tuple):
            return [value[row] for row in rows] if len(value) == len(self) else value
        return take_rows(value, rows) if getattr(value, "shape", ())[:1] == (len(self),) else value


def make_split(
    dataset: Dataset, estimator: Estimator, params: Mapping[str, Any] | None = None
) -> DataSplit:
    """Return the dataset's rows as ``estimator`` needs them."""
    role, X = role_of(estimator), as_matrix(dataset.X)
    if X.ndim == 0 or 0 in X.shape:
        raise DataError(f"{dataset.name} has shape {X.shape}; it needs rows and columns.")
    if not isinstance(params, Mapping | None):
        raise ConfigError("params must be a dict of what fit takes, as {'sample_weight': weights}.")
    n_rows = X.shape[0]
    name, angle = name_of(estimator), None
    if dataset.circular and dataset.y is not None:
        y = as_target(dataset.target(as_classes=False), "regressor", n_rows, name)
        angle = Angle.of(y, dataset.circular, role, name)
        y = as_sine_and_cosine(y, angle.unit)
    else:
        y = as_target(dataset.target(as_classes=role != "regressor"), role, n_rows, name)
    groups, weights = _as_groups(dataset.groups, n_rows), _as_weights(dataset.weights, n_rows)
    conditions, times = _as_conditions(dataset, n_rows), _as_times(dataset, n_rows)
    return DataSplit(X, y, groups, weights, dict(params or {}), conditions, angle, times)


def _as_times(dataset: Dataset, n_rows: int) -> Target:
    """Return the ranks of the rows' times, or of the dates in a frame's index."""
    times, index = dataset.row_times, getattr(dataset.X, "index", None)
    if times is None:
        is_dated = isinstance(index, pd.DatetimeIndex) and not index.hasnans
        return pd.factorize(index, sort=True)[0] if is_dated else None
    if np.shape(times) != (n_rows,) or pd.Series(times).hasnans:
        raise DataError(f"row_times must hold one time for each of the {n_rows} rows.")
    return np.asarray(pd.factorize(pd.Series(times), sort=True)[0])


def _as_conditions(dataset: Dataset, n_rows: int) -> pd.DataFrame | None:
    if dataset.conditions is None:
        return None
    conditions = pd.DataFrame(dataset.conditions)
    if len(conditions) != n_rows or conditions.isna().any(axis=None):
        raise DataError(f"conditions must hold a value for each of the {n_rows} rows.")
    return conditions if len(conditions.columns) else None


def _as_groups(groups: Any, n_rows: int) -> Target:
    if groups is None:
        return None
    values = np.asarray(groups)
    if values.shape != (n_rows,) or pd.isna(values).any():
        raise DataError(f"groups must hold one label for each of the {n_rows} rows.")
    return values


def _as_weights(weights: Any, n_rows: int) -> FloatArray | None:
    if weights is None:
        return None
    values = np.asarray(weights)
    numbers = values.dtype.kind in "biuf" and values.shape == (n_rows,)
    if not (numbers and np.isfinite(values).all() and values.min() >= 0 and values.any()):
        raise DataError(
            f"weights must hold a finite number for each of the {n_rows} rows, none negative "
            "and not all zero."
        )
    return values.astype(float)


def holdout_split(holdout: Dataset, training: DataSplit, role: Role) -> DataSplit:
    """Return a second dataset's rows, with the columns and the classes of ``training``."""
    X = _matching_columns(as_matrix(holdout.X), training.X, holdout.name)
    if digest(X) == digest(training.X):
        raise DataError(
            f"the holdout, {holdout.name}, holds the very rows that are trained on. "
            "Give other rows, or set some aside with holdout.size."
        )
    y = None if training.y is None else _matching_target(holdout, training, role, X.shape[0])
    if training.angle:
        y = as_sine_and_cosine(y, holdout.circular or training.angle.unit)
    groups = _as_groups(holdout.groups, X.shape[0])
    return DataSplit(X, y, groups, _as_weights(holdout.weights, X.shape[0]))


def _matching_columns(X: Matrix, training: Matrix, name: str) -> Matrix:
    if not (isinstance(X, pd.DataFrame) and isinstance(training, pd.DataFrame)):
        if X.shape[1:] != training.shape[1:] or isinstance(training, pd.DataFrame):
            raise DataError(
                f"the holdout is a {type(X).__name__} of shape {X.shape}, and the data a "
                f"{type(training).__name__} of shape {training.shape}. Give both in one form."
            )
        return X.to_numpy() if isinstance(X, pd.DataFrame) else X
    names = [str(column) for column in X.columns]
    exact, alike = positions_of(names), positions_of(map(name_key, names))
    places = {
        column: exact.get(str(column)) or alike.get(name_key(str(column)), [])
        for column in training.columns
    }
    if lacking := [column for column, found in places.items() if len(found) != 1]:
        raise DataError(
            f"the holdout, {name}, has no values for {quoted(lacking)}. "
            "Add them, or leave them out of the features."
        )
    X = X.iloc[:, [found[0] for found in places.values()]].set_axis(training.columns, axis=1)
    is_number = pd.api.types.is_numeric_dtype
    for column, its_type, own_type in zip(X.columns, X.dtypes, training.dtypes, strict=True):
        if is_number(its_type) != is_number(own_type):
            there, here = ("numbers", "text") if is_number(its_type) else ("text", "numbers")
            raise DataError(
                f"{column!r} holds {there} in the holdout, {name}, and {here} in the data. "
                "Write it alike in both."
            )
    return X


def _matching_target(holdout: Dataset, training: DataSplit, role: Role, n_rows: int) -> Target:
    y, labels = holdout.target(as_classes=role != "regressor"), class_labels(training.y, role)
    if y is None:
        raise DataError(
            f"the holdout, {holdout.name}, has no target to score against. Give it one."
        )
    if labels is None or np.size(y) != n_rows or pd.isna(np.asarray(y)).any():
        return as_target(y, role, n_rows, "the model")
    codes, written = pd.factorize(np.ravel(y))
    classes, matched = np.unique(labels).tolist(), []
    for label in written.tolist():
        try:
            matched.append(find_class(classes, label, "class"))
        except ConfigError:
            raise DataError(
                f"the holdout, {holdout.name}, has the class {label!r}, which the training rows "
                f"lack. {did_you_mean(label, classes)}"
            ) from None
    return np.array(matched, dtype=labels.dtype)[codes]

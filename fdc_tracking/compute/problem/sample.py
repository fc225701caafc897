"""Rows of data, with all that goes with each."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from fdc_tracking.angles import as_sine_and_cosine
from fdc_tracking.compute.arrays import Matrix, as_matrix, take_rows
from fdc_tracking.compute.estimators import Estimator, name_of, role_of
from fdc_tracking.compute.problem.angular import Angle
from fdc_tracking.compute.problem.targets import Target, as_target
from fdc_tracking.curve import FloatArray, IntArray
from fdc_tracking.data import Dataset
from fdc_tracking.errors import ConfigError, DataError


@dataclass(frozen=True, eq=False)
class Sample:
    X: Matrix
    y: Target = None
    groups: Target = None
    weights: FloatArray | None = None
    params: Mapping[str, Any] = field(default_factory=dict)  # for ``fit``
    conditions: Any = None  # a frame of what else is known of each row
    angle: Angle | None = None  # where ``y`` is the sine and cosine of one

    def __len__(self) -> int:
        return int(self.X.shape[0])

    def take(self, rows: IntArray) -> "Sample":
        """A copy of these rows. Of the params, those with a value for each row are cut too."""
        parts = {
            name: getattr(self, name) for name in ("X", "y", "groups", "weights", "conditions")
        }
        taken = {name: take_rows(part, rows) for name, part in parts.items() if part is not None}
        params = {name: self._cut(value, rows) for name, value in self.params.items()}
        return replace(self, **taken, params=params)

    def _cut(self, value: Any, rows: IntArray) -> Any:
        if isinstance(value, list | tuple):
            return [value[row] for row in rows] if len(value) == len(self) else value
        return take_rows(value, rows) if getattr(value, "shape", ())[:1] == (len(self),) else value


def make_sample(
    dataset: Dataset, estimator: Estimator, params: Mapping[str, Any] | None = None
) -> Sample:
    """``dataset`` as ``estimator`` needs it."""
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
    groups, weights = _as_groups(dataset.groups, n_rows), as_weights(dataset.weights, n_rows)
    return Sample(X, y, groups, weights, dict(params or {}), _as_conditions(dataset, n_rows), angle)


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


def as_weights(weights: Any, n_rows: int) -> FloatArray | None:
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

"""A second dataset, on which the final model is scored."""

import numpy as np
import pandas as pd

from fdc_tracking.angles import as_sine_and_cosine
from fdc_tracking.compute.arrays import Matrix, as_matrix, digest
from fdc_tracking.compute.estimators import Role
from fdc_tracking.compute.problem.classes import find_class
from fdc_tracking.compute.problem.sample import Sample, as_weights
from fdc_tracking.compute.problem.targets import Target, as_target, class_labels
from fdc_tracking.data import Dataset
from fdc_tracking.data.table import listed, positions_of
from fdc_tracking.data.text.spelling import name_key
from fdc_tracking.errors import ConfigError, DataError, did_you_mean


def held_sample(held: Dataset, training: Sample, role: Role) -> Sample:
    """With the columns and the classes of ``training``."""
    X = _matching_columns(as_matrix(held.X), training.X, held.name)
    if digest(X) == digest(training.X):
        raise DataError(
            f"the holdout, {held.name}, holds the very rows that are trained on. "
            "Give other rows, or set some aside with holdout.size."
        )
    y = None if training.y is None else _matching_target(held, training, role, X.shape[0])
    if training.angle:
        y = as_sine_and_cosine(y, held.circular or training.angle.unit)
    return Sample(X, y, weights=as_weights(held.weights, X.shape[0]))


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
            f"the holdout, {name}, has no values for {listed(lacking)}. "
            "Add them, or leave them out of the features."
        )
    X = X.iloc[:, [found[0] for found in places.values()]].set_axis(training.columns, axis=1)
    is_number = pd.api.types.is_numeric_dtype
    for column, held_type, own_type in zip(X.columns, X.dtypes, training.dtypes, strict=True):
        if is_number(held_type) != is_number(own_type):
            there, here = ("numbers", "text") if is_number(held_type) else ("text", "numbers")
            raise DataError(
                f"{column!r} holds {there} in the holdout, {name}, and {here} in the data. "
                "Write it alike in both."
            )
    return X


def _matching_target(held: Dataset, training: Sample, role: Role, n_rows: int) -> Target:
    y, labels = held.target(as_classes=role != "regressor"), class_labels(training.y, role)
    if y is None:
        raise DataError(f"the holdout, {held.name}, has no target to score against. Give it one.")
    if labels is None or np.size(y) != n_rows or pd.isna(np.asarray(y)).any():
        return as_target(y, role, n_rows, "the model")
    codes, written = pd.factorize(np.ravel(y))
    classes, matched = np.unique(labels).tolist(), []
    for label in written.tolist():
        try:
            matched.append(find_class(classes, label, "class"))
        except ConfigError:
            raise DataError(
                f"the holdout, {held.name}, has the class {label!r}, which the training rows "
                f"lack. {did_you_mean(label, classes)}"
            ) from None
    return np.array(matched, dtype=labels.dtype)[codes]

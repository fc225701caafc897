"""Targets: whether they suit the estimator, their classes, and angles."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.metrics import make_scorer

from fdc_tracking.angles import TURNS, degrees_between
from fdc_tracking.compute.estimators import Estimator, Role
from fdc_tracking.curve import FloatArray, IntArray
from fdc_tracking.data.columns.labels import is_whole, looks_continuous
from fdc_tracking.data.names import same_values
from fdc_tracking.errors import ConfigError, DataError, did_you_mean

Target = NDArray[Any] | None

USUAL_SCORER = "neg_mean_absolute_error"
_OF_SINE_AND_COSINE = ("r2", "pooled_r2", "explained_variance")
CLASS_MEASURES = frozenset(
    {"accuracy", "balanced_accuracy"}
    | {
        measure + average
        for measure in ("precision", "recall", "f1")
        for average in ("", "_macro", "_micro", "_weighted")
    }
)

Weights = FloatArray | None
_ERRORS: dict[str, Callable[[FloatArray, Weights], float]] = {
    USUAL_SCORER: lambda errors, weights: np.average(errors, weights=weights),
    "neg_mean_squared_error": lambda errors, weights: np.average(errors**2, weights=weights),
    "neg_root_mean_squared_error": lambda errors, weights: np.sqrt(
        np.average(errors**2, weights=weights)
    ),
    "neg_median_absolute_error": lambda errors, weights: (
        np.median(errors)
        if weights is None
        else np.quantile(errors, 0.5, weights=weights, method="inverted_cdf")
    ),
}


def as_target(y: Any, role: Role, n_rows: int, estimator_name: str) -> Target:
    """Return ``y`` as an array, or raise if it does not suit an estimator of this role."""
    if y is None:
        if role != "clusterer":
            raise DataError(f"{estimator_name} is a {role} and needs a target. Set dataset.target.")
        return None
    target = np.asarray(y)
    if target.ndim == 2 and target.shape[1] == 1:
        target = target[:, 0]
    if target.ndim not in (1, 2) or len(target) != n_rows:
        raise DataError(f"the target has shape {target.shape}, but the data has {n_rows} rows.")
    if len(missing := np.argwhere(pd.isna(target))):
        raise DataError(
            f"the target is missing in row {missing[0, 0]} (from 0). Leave such rows out."
        )
    if target.dtype == object and all(isinstance(value, int | float) for value in target.flat):
        target = np.array(target.tolist())
    if role == "regressor":
        if target.dtype.kind not in "biuf":
            raise DataError(
                f"{estimator_name} is a regressor, but the target holds text such as "
                f"{str(target.flat[0])!r}. Use a classifier, such as estimator=lda or logistic."
            )
    elif looks_continuous(target):
        instead = "a regressor, such as estimator=ridge or linear"
        raise DataError(
            f"{estimator_name} is a {role}, but the target looks continuous: "
            f"{len(np.unique(target))} different numbers in {n_rows} rows. Use {instead}"
            + (", or no target: dataset.target=null." if role == "clusterer" else ".")
        )
    elif role == "classifier" and len(labels := np.unique(target)) < 2:
        raise DataError(f"the target has one class, {labels.tolist()[0]!r}; there must be two.")
    elif target.dtype.kind == "f" and not is_whole(target):
        return target.astype(str)  # scikit-learn takes "22.5" as a class, but not 22.5
    return target


def class_labels(y: Target, role: Role) -> Target:
    """Return the target if it is one column of classes, which is what can be stratified."""
    return y if y is not None and y.ndim == 1 and role != "regressor" else None


def absent_class(labels: NDArray[Any], rows: NDArray[np.intp]) -> Any:
    """Return the first class that ``rows`` lack, or None."""
    absent = set(pd.unique(labels).tolist()) - set(pd.unique(labels[rows]).tolist())
    return min(absent, default=None)


def find_class(classes: list[Any], wanted: Any, setting: str) -> Any:
    """Return the class that is written as ``wanted`` or, failing that, has its value."""
    found = [classes[at] for at in same_values(wanted, classes)]
    if len(found) > 1:
        raise ConfigError(
            f"{setting} {wanted!r} could be {found[0]!r} or {found[1]!r}. Put it in quotes."
        )
    if not found:
        raise ConfigError(f"{setting} {wanted!r} is no class. {did_you_mean(wanted, classes)}")
    return found[0]


def positive_class(classes: list[Any], wanted: Any) -> Any:
    """Return ``wanted``; else 1, as in scikit-learn; else the last class, such as "yes"."""
    if wanted is not None:
        return find_class(classes, wanted, "positive_label")
    numbers = [_as_number(label) for label in classes]
    if numbers.count(1) == 1:
        return classes[numbers.index(1)]
    is_reversed = numbers[0] > numbers[-1]  # as text, "112.5" comes before "22.5"
    return classes[0] if is_reversed else classes[-1]


def with_class_weights_matched(estimator: Estimator, labels: Target) -> Estimator:
    """Match the keys of ``class_weight`` to classes: 22.5 to "22.5", and 1 to "TRUE"."""
    if labels is None or labels.dtype.kind not in "OU":
        return estimator
    named = {
        name: weights
        for name, weights in estimator.get_params(deep=True).items()
        if name.endswith("class_weight") and isinstance(weights, Mapping)
    }
    classes = np.unique(labels).tolist() if named else []
    matched = {
        name: {find_class(classes, key, name): weight for key, weight in weights.items()}
        for name, weights in named.items()
        if not all(isinstance(key, str) for key in weights)
    }
    return clone(estimator).set_params(**matched) if matched else estimator


class ConfusionCounts:
    """The margins and diagonal of many confusion matrices, from class codes as (model, row)."""

    def __init__(self, predicted: IntArray, truth: IntArray, classes: list[object]) -> None:
        self._predicted, self._truth, self._classes = predicted, truth, classes
        self._right = predicted == truth

    def score(self, name: str, positive_label: Any) -> FloatArray:
        measure, _, average = name.partition("_")
        if measure == "accuracy" or average == "micro":
            return np.array([np.count_nonzero(row) for row in self._right]) / len(self._truth)
        hits, called, actual = self._by_class
        if measure == "balanced":
            return np.asarray(np.mean(hits[:, actual > 0] / actual[actual > 0], axis=1))
        totals = {"precision": called, "recall": actual, "f1": (called + actual) / 2}[measure]
        of_class = np.where(totals > 0, hits / totals, 0)
        if average == "macro":  # over the classes that occur, in truth or in the predictions
            return np.asarray(of_class.sum(axis=1) / np.count_nonzero(called + actual, axis=1))
        if average == "weighted":
            return np.asarray(of_class @ actual / len(self._truth))
        return of_class[:, self._classes.index(positive_label)]

    @cached_property
    def _by_class(self) -> tuple[IntArray, IntArray, IntArray]:
        n_classes = len(self._classes)
        keys = self._predicted.astype(np.min_scalar_type(2 * n_classes)) * 2 + self._right
        counts = np.array([np.bincount(row, minlength=2 * n_classes) for row in keys])
        misses, hits = counts[:, ::2], counts[:, 1::2]
        return hits, hits + misses, np.bincount(self._truth, minlength=n_classes)


def _as_number(label: Any) -> float:
    """Return the number that a label spells, or NaN."""
    text = str(label).lower()
    return float(pd.to_numeric({"true": "1", "false": "0"}.get(text, text), errors="coerce"))


@dataclass(frozen=True)
class Angle:
    """The unit and range in which an angular target is written."""

    unit: str
    signed: bool  # from minus half a turn, and not from 0

    @classmethod
    def of(cls, y: Any, unit: str, role: Role, estimator_name: str) -> Self:
        if unit not in TURNS:
            raise ConfigError(f"circular is {unit!r}. Give 'degrees' or 'radians'.")
        if role != "regressor":
            raise ConfigError(
                f"the target is an angle, and {estimator_name} is a {role}. Use a regressor, such "
                "as estimator=ridge, or take the angles as classes with dataset.circular=false."
            )
        if np.ndim(y) != 1:
            raise DataError("dataset.circular is for a target of one column. Name one angle.")
        return cls(unit, bool(np.min(y) < 0))


def angular_scorer(measure: str) -> Callable[..., float] | None:
    """Return a scorer in degrees, or None for a measure of the sine and cosine themselves."""
    if measure in _OF_SINE_AND_COSINE:
        return None
    if measure not in _ERRORS:
        raise ConfigError(
            f"{measure} cannot score an angle. Use {', '.join(_ERRORS)}, which are in degrees, "
            "or r2, which is of the sine and cosine."
        )
    scorer: Callable[..., float] = make_scorer(partial(_error, measure), greater_is_better=False)
    return scorer


def _error(measure: str, truth: Any, predicted: Any, sample_weight: Weights = None) -> float:
    return float(_ERRORS[measure](degrees_between(truth, np.asarray(predicted)), sample_weight))

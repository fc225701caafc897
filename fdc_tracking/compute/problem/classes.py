"""Settings that name a class, which may be text where the setting is a number, or the reverse."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from fdc_tracking.compute.estimators import Estimator
from fdc_tracking.compute.problem.targets import Target
from fdc_tracking.errors import ConfigError, did_you_mean


def find_class(classes: list[Any], wanted: Any, setting: str) -> Any:
    """The class that is written as ``wanted`` or, failing that, the one with its value."""
    written = [label for label in classes if isinstance(wanted, str) and str(label) == wanted]
    found = written or [label for label in classes if _as_number(label) == _as_number(wanted)]
    if len(found) > 1:
        raise ConfigError(
            f"{setting} {wanted!r} could be {found[0]!r} or {found[1]!r}. Put it in quotes."
        )
    if not found:
        raise ConfigError(f"{setting} {wanted!r} is no class. {did_you_mean(wanted, classes)}")
    return found[0]


def positive_class(classes: list[Any], wanted: Any) -> Any:
    """1 where it is a class, as in scikit-learn; otherwise the last in order, such as "yes"."""
    if wanted is not None:
        return find_class(classes, wanted, "positive_label")
    numbers = [_as_number(label) for label in classes]
    if numbers.count(1) == 1:
        return classes[numbers.index(1)]
    is_reversed = numbers[0] > numbers[-1]  # as text, "112.5" comes before "22.5"
    return classes[0] if is_reversed else classes[-1]


def with_class_weights_matched(estimator: Estimator, labels: Target) -> Estimator:
    """So that ``class_weight={22.5: 2}`` finds the class "22.5", and ``{1: 2}`` finds "TRUE"."""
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


def _as_number(label: Any) -> float:
    """NaN for a label that spells none."""
    text = str(label).lower()
    return float(pd.to_numeric({"true": "1", "false": "0"}.get(text, text), errors="coerce"))

"""Angles as targets: a model sees their sine and cosine, and its errors are in degrees."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.metrics import make_scorer

from fdc_tracking.angles import TURNS, degrees_between
from fdc_tracking.compute.estimators import Role
from fdc_tracking.curve import FloatArray
from fdc_tracking.errors import ConfigError, DataError

USUAL_SCORER = "neg_mean_absolute_error"
OF_SINE_AND_COSINE = ("r2", "pooled_r2", "explained_variance")

Weights = FloatArray | None
ERRORS: dict[str, Callable[[FloatArray, Weights], float]] = {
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


@dataclass(frozen=True)
class Angle:
    """How the user writes the target."""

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
    """None for a measure that is taken of the sine and cosine as they are."""
    if measure in OF_SINE_AND_COSINE:
        return None
    if measure not in ERRORS:
        raise ConfigError(
            f"{measure} cannot score an angle. Use {', '.join(ERRORS)}, which are in degrees, "
            "or r2, which is of the sine and cosine."
        )
    scorer: Callable[..., float] = make_scorer(partial(_error, measure), greater_is_better=False)
    return scorer


def _error(measure: str, truth: Any, predicted: Any, sample_weight: Weights = None) -> float:
    return float(ERRORS[measure](degrees_between(truth, np.asarray(predicted)), sample_weight))

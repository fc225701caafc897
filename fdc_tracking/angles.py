"""A target that is an angle, which is fitted as its sine and cosine. Logged models name this."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, RegressorMixin

TURNS = {"degrees": 360.0, "radians": 2 * np.pi}


def as_sine_and_cosine(angles: Any, unit: str) -> NDArray[np.float64]:
    radians = np.asarray(angles, dtype=float) * (2 * np.pi / TURNS[unit])
    return np.column_stack([np.sin(radians), np.cos(radians)])


def degrees_between(one: Any, other: Any) -> NDArray[np.float64]:
    """Return the smaller angle between two. Each last axis holds a sine and a cosine."""
    difference = np.arctan2(one[..., 0], one[..., 1]) - np.arctan2(other[..., 0], other[..., 1])
    return np.asarray(np.abs((np.degrees(difference) + 180) % 360 - 180))


class AnglePredictor(RegressorMixin, BaseEstimator):
    """Predict an angle from a model's sine and cosine: from 0 or, if ``signed``, around 0."""

    def __init__(self, model: Any, unit: str, signed: bool) -> None:
        self.model, self.unit, self.signed = model, unit, signed

    def fit(self, X: Any, y: Any) -> Self:
        self.model.fit(X, as_sine_and_cosine(y, self.unit))
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        turn = TURNS[self.unit]
        angles = np.arctan2(*np.transpose(self.model.predict(X))) * (turn / (2 * np.pi))
        return np.asarray(angles if self.signed else angles % turn)

    def __sklearn_is_fitted__(self) -> bool:
        return True

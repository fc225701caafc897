"""R² over all validation rows together, for folds within which the target hardly varies."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.metrics import r2_score

from fdc_tracking.compute.arrays import digest
from fdc_tracking.compute.problem.folds import Fold
from fdc_tracking.compute.problem.sample import Sample
from fdc_tracking.curve import FloatArray
from fdc_tracking.errors import DataError


@dataclass(frozen=True, eq=False)
class PooledR2:
    """A scorer whose mean over the folds is R² of all their rows. Several targets count equally.

    It knows a fold's validation rows by their targets. Any other rows, such as training or
    held-out ones, are one set already, and get their plain R².
    """

    folds: frozenset[str]
    squares_per_fold: FloatArray  # of each target about its mean over all validation rows

    @classmethod
    def of(cls, sample: Sample, folds: tuple[Fold, ...]) -> Self:
        assert sample.y is not None
        rows = np.concatenate([fold.valid for fold in folds])
        y = sample.y[rows].reshape(len(rows), -1).astype(float)
        weights = np.ones(len(rows)) if sample.weights is None else sample.weights[rows]
        counted = y[weights > 0]
        if np.all(counted == counted[:1], axis=0).any():
            raise DataError("pooled_r2 is undefined: the target does not vary in the test rows.")
        squares = weights @ (y - np.average(y, axis=0, weights=weights)) ** 2
        return cls(frozenset(digest(sample.y[fold.valid]) for fold in folds), squares / len(folds))

    def __call__(self, model: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        predicted = np.reshape(model.predict(X), y.shape)
        if digest(y) not in self.folds:
            return float(r2_score(y, predicted, sample_weight=sample_weight))
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        errors = weights @ (y.astype(float) - predicted).reshape(len(y), -1) ** 2
        return float(np.mean(1 - errors / self.squares_per_fold))

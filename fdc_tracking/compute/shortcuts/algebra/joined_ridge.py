"""Ridge and least squares for all the candidates of a step of forward selection."""

from typing import NamedTuple

import numpy as np

from fdc_tracking.compute.shortcuts.algebra.joined import (
    Products,
    Sets,
    diagonals,
    inverted,
    unscaled_conditions,
)
from fdc_tracking.compute.shortcuts.algebra.least_squares import LeastSquares
from fdc_tracking.compute.shortcuts.tallies.classes import validation_scores
from fdc_tracking.compute.shortcuts.tallies.errors import ErrorTally
from fdc_tracking.curve import FloatArray


class Solved(NamedTuple):
    inverses: FloatArray  # (candidate, column, column)
    weights: FloatArray  # (candidate, column, output)
    conditions: FloatArray  # infinite where the weights are not to be trusted
    margins: FloatArray


class JoinedRidge:
    def __init__(self, fit: LeastSquares, *, feels_scales: bool = False) -> None:
        """A solver that takes eigenvalues ``feels_scales``, as a Cholesky factor does not."""
        self._fit, self._feels_scales, data = fit, feels_scales, fit.data
        self.products = Products(data.train.T, data.n_train)
        self._limits: dict[float, tuple[float, FloatArray]] = {}

    def solve(self, sets: Sets, covariances: FloatArray, alpha: float) -> Solved:
        fit, data = self._fit, self._fit.data
        if alpha not in self._limits:
            spread = np.sqrt(self.products.squares + alpha / data.n_train)
            spread[data.dead] = np.inf
            self._limits[alpha] = fit.highest_condition(spread), fit.noise(1, spread) ** 2
        highest, noise = self._limits[alpha]
        penalised, cross = covariances.copy(), fit.cross[sets.columns]
        diagonals(penalised)[:] += alpha / data.n_train
        inverses, conditions = inverted(penalised, data.dead[sets.columns])
        if self._feels_scales:
            conditions = np.maximum(conditions, unscaled_conditions(penalised, inverses))
        weights, margins = inverses @ cross, conditions
        if data.has_classes:
            size = 1 + np.sqrt(np.einsum("cio,cio->co", weights, cross).max(axis=1))
            margins = conditions * np.sqrt(noise[sets.columns].sum(axis=1)) * size
        return Solved(
            inverses, weights, np.where(conditions < highest, conditions, np.inf), margins
        )

    def scores(self, sets: Sets, solved: Solved) -> FloatArray:
        fit, data = self._fit, self._fit.data
        outputs = sets.outputs(solved.weights, data.valid_columns)
        if data.has_classes:
            scores = validation_scores(data, outputs + fit.truth.means[:, None], solved.margins)
        else:
            scores = ErrorTally(fit.truth, len(outputs)).validation_scores(outputs)
        return np.where(np.isfinite(solved.conditions), scores, np.nan)

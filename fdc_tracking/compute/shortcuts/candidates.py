"""All candidates of a step of forward selection, fitted at once."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fdc_tracking.compute.shortcuts.linear import LEAST_ERROR_SHARE, LeastSquares
from fdc_tracking.compute.shortcuts.metrics import (
    ErrorMetrics,
    of_squared_errors,
    validation_scores,
)
from fdc_tracking.curve import FloatArray, IntArray

NUDGE = 1e-15  # keeps one singular matrix from failing its whole batch


class Sets(NamedTuple):
    """The sets of columns that one step tries: the chosen ones with each candidate."""

    chosen: IntArray
    added: IntArray  # (candidate, column)
    columns: IntArray  # (candidate, column): the chosen ones, and then the added

    @classmethod
    def of(cls, chosen: IntArray, added: IntArray) -> Self:
        return cls(chosen, added, np.hstack([np.tile(chosen, (len(added), 1)), added]))

    def outputs(self, weights: FloatArray, values: FloatArray) -> FloatArray:
        """Return (candidate, output, row) from (candidate, column, output) and (column, row)."""
        n_candidates, _, n_outputs = weights.shape
        of_chosen, of_added = np.split(weights.transpose(0, 2, 1), [len(self.chosen)], axis=2)
        own = values[self.added]
        outputs = of_added * own if own.shape[1] == 1 else of_added @ own
        if len(self.chosen):
            shared = of_chosen.reshape(n_candidates * n_outputs, -1) @ values[self.chosen]
            outputs += shared.reshape(outputs.shape)
        return np.asarray(outputs)


class Products:
    """Products of the lines of ``values``, which is (column, row), worked out as needed."""

    def __init__(self, values: FloatArray, divisor: float = 1.0) -> None:
        self._values, self._divisor = values, divisor
        self.squares: FloatArray = np.einsum("cr,cr->c", values, values) / divisor
        self._with_all: dict[int, FloatArray] = {}

    def of(self, sets: Sets) -> FloatArray:
        """Return each set's products as (candidate, column, column)."""
        (chosen, added, columns), values, k = sets, self._values, len(sets.chosen)
        for column in set(chosen.tolist()) - self._with_all.keys():
            self._with_all[column] = values @ values[column] / self._divisor
        known = np.array([self._with_all[column] for column in chosen]).reshape(k, len(values))
        blocks = np.empty((*columns.shape, columns.shape[1]))
        blocks[:, :k, :k] = known[:, chosen]
        blocks[:, k:, :k] = known.T[added]
        blocks[:, :k, k:] = blocks[:, k:, :k].transpose(0, 2, 1)
        if added.shape[1] == 1:
            blocks[:, k, k] = self.squares[added[:, 0]]
        else:
            blocks[:, k:, k:] = values[added] @ values[added].transpose(0, 2, 1) / self._divisor
        return blocks


def diagonals(matrices: FloatArray) -> FloatArray:
    """Return a view of each matrix's diagonal that can be written to."""
    return np.asarray(np.einsum("cii->ci", matrices))


def inverted(
    matrices: FloatArray, dead: NDArray[np.bool_] | None = None
) -> tuple[FloatArray, FloatArray]:
    """Return the inverses, and bounds on the correlations' condition. Dead columns get zeros."""
    scales = diagonals(matrices) ** -0.5
    scales = scales if dead is None else np.where(dead, 0, scales)
    outer = scales[:, :, None] * scales[:, None]
    correlations, inverses = matrices * outer, np.full_like(matrices, np.nan)
    diagonals(correlations)[:] = 1 + NUDGE * (1 + np.arange(scales.shape[1]))
    with suppress(np.linalg.LinAlgError):
        inverses = np.asarray(np.linalg.inv(correlations))
    return inverses * outer, scales.shape[1] * np.abs(diagonals(inverses)).sum(axis=1)


def unscaled_conditions(matrices: FloatArray, inverses: FloatArray) -> FloatArray:
    """Return a bound on each condition number, with the columns at their own scales."""
    return np.asarray(diagonals(matrices).sum(axis=1) * np.abs(diagonals(inverses)).sum(axis=1))


class Solved(NamedTuple):
    inverses: FloatArray  # (candidate, column, column)
    weights: FloatArray  # (candidate, column, output)
    conditions: FloatArray  # infinite where the weights are not to be trusted
    margins: FloatArray


class JoinedRidge:
    """Ridge on each set. A solver by eigenvalues ``feels_scales``, as Cholesky's does not."""

    def __init__(self, fit: LeastSquares, *, feels_scales: bool = False) -> None:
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
            scores = ErrorMetrics(fit.truth, len(outputs)).validation_scores(outputs)
        return np.where(np.isfinite(solved.conditions), scores, np.nan)


class StackedRidge:
    """Ridge on each set, in all inner folds at once. Arrays lead with the fold.

    A joined column's weight is that of what the chosen ones leave of it. Past ``most_unscaled``,
        the condition number at the columns' own scales, a refit decides."""

    def __init__(self, fits: Sequence[LeastSquares], alpha: float, most_unscaled: float) -> None:
        self._measure, self._most_unscaled = fits[0].truth.scorers[0], most_unscaled
        train, valid = zip(*(fit.moments for fit in fits), strict=True)
        matrix, cross, _ = map(np.array, zip(*train, strict=True))
        gram, valid_cross, self._squares = map(np.array, zip(*valid, strict=True))
        penalties = np.array([[alpha / fit.data.n_train] for fit in fits])
        live = ~np.array([fit.data.dead for fit in fits])
        self._variances = np.where(live, diagonals(matrix) + penalties, 0)
        scales = np.where(live, self._variances**-0.5, 0)
        outer = scales[:, :, None] * scales[:, None]
        self._matrix, self._gram, self._precisions = matrix * outer, gram * outer, scales**2
        diagonals(self._matrix)[:] = 1 + NUDGE
        self._cross, self._valid_cross = (
            each.transpose(0, 2, 1) * scales[:, :, None] for each in (cross, valid_cross)
        )
        self._highest = np.array(
            [
                [fit.highest_condition(1 / of_fold)]
                for fit, of_fold in zip(fits, scales, strict=True)
            ]
        )
        self._spread = np.array([fit.truth.variance[1:] for fit in fits])
        self._constant = np.array([fit.data.constant for fit in fits])

    def scores(self, chosen: IntArray) -> FloatArray:
        """Return (column, fold), each column joined to ``chosen``; NaN where this cannot tell."""
        products, grams = self._matrix[:, chosen], self._gram[:, chosen]
        try:
            inverse = np.linalg.inv(products[:, :, chosen])
        except np.linalg.LinAlgError:
            return np.full(self._variances.shape[::-1], np.nan)
        cross, valid_cross = self._cross[:, chosen], self._valid_cross[:, chosen]
        slopes, shared = inverse @ products, inverse @ cross
        left, across = 1 + NUDGE - np.sum(slopes * products, axis=1), slopes.transpose(0, 2, 1)
        own = (self._cross - across @ cross) / left[:, :, None]

        gram, sizes = grams[:, :, chosen], diagonals(self._gram)
        missed = valid_cross - gram @ shared
        before = (self._squares - np.sum(shared * (valid_cross + missed), axis=1))[:, None]
        overlap = self._valid_cross - grams.transpose(0, 2, 1) @ shared - across @ missed
        norms = sizes + np.sum(slopes * (gram @ slopes - 2 * grams), axis=1)
        errors = before + own * (own * norms[:, :, None] - 2 * overlap)

        squares, inflation = np.square(slopes), np.abs(diagonals(inverse))[:, None]

        def trace(weights: FloatArray) -> FloatArray:
            """Return the weighted trace of the inverse, with each column joined."""
            of_chosen = weights[:, chosen, None]
            rest = (np.sum(squares * of_chosen, axis=1) + weights) / np.abs(left)
            return np.asarray((inflation @ of_chosen)[:, 0] + rest)

        terms = self._squares[:, None] + sizes[:, None, chosen] @ shared**2
        terms = terms + own**2 * (sizes + np.sum(squares * sizes[:, chosen, None], 1))[:, :, None]
        total = self._variances + self._variances[:, chosen].sum(axis=1, keepdims=True)
        is_sound = (len(chosen) + 1) * trace(np.ones_like(left)) < self._highest
        is_sound &= total * trace(self._precisions) < self._most_unscaled
        is_sound &= np.all(errors > 2 * LEAST_ERROR_SHARE * terms, axis=2)
        is_sound &= ~(self._constant & self._constant[:, chosen].all(axis=1, keepdims=True))
        scores = of_squared_errors(self._measure, errors, self._spread).mean(axis=2)
        return np.where(is_sound, scores, np.nan).T

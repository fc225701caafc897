"""A step of forward selection for a regression: every column in every inner fold, with no rows.

Arrays lead with the fold. A joined column's weight is that of what the chosen ones leave of it.
"""

from collections.abc import Sequence

import numpy as np

from fdc_tracking.compute.shortcuts.algebra.joined import NUDGE, diagonals
from fdc_tracking.compute.shortcuts.algebra.least_squares import LEAST_ERROR_SHARE, LeastSquares
from fdc_tracking.compute.shortcuts.tallies.errors import of_squared_errors
from fdc_tracking.curve import FloatArray, IntArray


class StackedRidge:
    def __init__(self, fits: Sequence[LeastSquares], alpha: float, most_unscaled: float) -> None:
        """Past ``most_unscaled``, the condition at the columns' own scales, a refit decides."""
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
        """(column, fold), each column joined to ``chosen``; NaN where this cannot tell."""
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
            """Of the inverse with each column joined, its diagonal weighted."""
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

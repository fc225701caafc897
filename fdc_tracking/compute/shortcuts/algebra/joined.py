"""Many models at once, each on the chosen columns joined by those of one candidate."""

from contextlib import suppress
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fdc_tracking.curve import FloatArray, IntArray

NUDGE = 1e-15  # keeps one singular matrix from failing its whole batch


class Sets(NamedTuple):
    chosen: IntArray
    added: IntArray  # (candidate, column)
    columns: IntArray  # (candidate, column): the chosen ones, and then the added

    @classmethod
    def of(cls, chosen: IntArray, added: IntArray) -> Self:
        return cls(chosen, added, np.hstack([np.tile(chosen, (len(added), 1)), added]))

    def outputs(self, weights: FloatArray, values: FloatArray) -> FloatArray:
        """(candidate, output, row) from (candidate, column, output) and (column, row)."""
        n_candidates, _, n_outputs = weights.shape
        of_chosen, of_added = np.split(weights.transpose(0, 2, 1), [len(self.chosen)], axis=2)
        own = values[self.added]
        outputs = of_added * own if own.shape[1] == 1 else of_added @ own
        if len(self.chosen):
            shared = of_chosen.reshape(n_candidates * n_outputs, -1) @ values[self.chosen]
            outputs += shared.reshape(outputs.shape)
        return np.asarray(outputs)


class Products:
    """Of columns with each other. Only those with a chosen column are ever worked out."""

    def __init__(self, values: FloatArray, divisor: float = 1.0) -> None:
        """``values`` is (column, row)."""
        self._values, self._divisor = values, divisor
        self.squares: FloatArray = np.einsum("cr,cr->c", values, values) / divisor
        self._with_all: dict[int, FloatArray] = {}

    def of(self, sets: Sets) -> FloatArray:
        """(candidate, column, column)."""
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
    """A view that can be written to."""
    return np.asarray(np.einsum("cii->ci", matrices))


def inverted(
    matrices: FloatArray, dead: NDArray[np.bool_] | None = None
) -> tuple[FloatArray, FloatArray]:
    """The inverses, and a bound on each correlation matrix's condition. Dead columns get zeros."""
    scales = diagonals(matrices) ** -0.5
    scales = scales if dead is None else np.where(dead, 0, scales)
    outer = scales[:, :, None] * scales[:, None]
    correlations, inverses = matrices * outer, np.full_like(matrices, np.nan)
    diagonals(correlations)[:] = 1 + NUDGE * (1 + np.arange(scales.shape[1]))
    with suppress(np.linalg.LinAlgError):
        inverses = np.asarray(np.linalg.inv(correlations))
    return inverses * outer, scales.shape[1] * np.abs(diagonals(inverses)).sum(axis=1)


def unscaled_conditions(matrices: FloatArray, inverses: FloatArray) -> FloatArray:
    """A bound on each one's condition number, with the columns at their own scales."""
    return np.asarray(diagonals(matrices).sum(axis=1) * np.abs(diagonals(inverses)).sum(axis=1))

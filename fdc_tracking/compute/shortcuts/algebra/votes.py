"""The vote of each row's nearest neighbours, and whether tied distances could change it."""

import numpy as np
from numpy.typing import NDArray

from fdc_tracking.curve import FloatArray, IntArray

FEWEST_GROUPS = 32


def near_enough(distances: FloatArray, most: int, margin: float) -> IntArray:
    """Flat positions of each row's ``most`` nearest, whatever ties with them, and a few more.

    The minima of ``most`` groups are that many distances, which bounds the last one cheaply.
    """
    minima = distances
    while (half := minima.shape[1] // 2) >= max(FEWEST_GROUPS, 6 * most):
        minima = np.minimum(minima[:, :half], minima[:, half : 2 * half])
    minima = np.sort(minima, axis=1)
    return np.flatnonzero(distances <= minima[:, most - 1, None] + 2 * margin)


class Ballot:
    """The neighbours that ``near_enough`` found, ready to vote for any count up to its own."""

    def __init__(self, distances: FloatArray, near: IntArray, codes: IntArray) -> None:
        n_rows, n_train = distances.shape
        self._rows = near // n_train
        self._distances = distances.ravel()[near]
        self._shape = (int(codes.max()) + 1, n_rows)
        self._cells = codes[near - self._rows * n_train] * n_rows + self._rows
        counts = np.bincount(self._rows)
        places = np.arange(len(near)) - (np.cumsum(counts) - counts)[self._rows]
        self._sorted = np.full((n_rows, counts.max()), np.inf, dtype=distances.dtype)
        self._sorted[self._rows, places] = self._distances
        self._sorted.sort(axis=1)

    def vote(self, count: int, margin: float) -> tuple[IntArray, NDArray[np.bool_]]:
        """Each row's class, and whether the choice among tied neighbours could change it."""
        beyond = self._distances - self._sorted[:, count - 1][self._rows]
        certain, possible = self._votes(beyond < -margin), self._votes(beyond <= margin)
        spare = possible.sum(axis=0) - count  # the tied neighbours that must be left out
        fewest = np.maximum(certain, possible - spare)
        most = np.minimum(possible, certain + (count - certain.sum(axis=0)))
        # Votes and precedence in one number: of classes with equal votes, the first wins.
        n_classes = self._shape[0]
        precedence = np.arange(n_classes)[::-1, None]
        best = np.max(fewest * n_classes + precedence, axis=0)
        contenders = np.sum(most * n_classes + precedence >= best, axis=0)
        return n_classes - 1 - best % n_classes, contenders > 1

    def _votes(self, voters: NDArray[np.bool_]) -> IntArray:
        size = self._shape[0] * self._shape[1]
        return np.bincount(self._cells[voters], minlength=size).reshape(self._shape)

"""``KNeighborsClassifier`` on nested subsets, and over ``n_neighbors``."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.neighbors import KNeighborsClassifier

from fdc_tracking.compute.arrays import take_columns, take_rows
from fdc_tracking.compute.estimators import Estimator, steps_of
from fdc_tracking.compute.fitting import TRAIN, Refitter
from fdc_tracking.compute.meter import paced
from fdc_tracking.compute.shortcuts import family
from fdc_tracking.compute.shortcuts.family import Family
from fdc_tracking.compute.shortcuts.linear import leading_sums, running_products
from fdc_tracking.compute.shortcuts.metrics import ClassMetrics
from fdc_tracking.compute.shortcuts.rows import FLOAT64_ROUNDING, Declined, FoldRows, slices
from fdc_tracking.curve import FloatArray, IntArray

# Below these, sums of products of whole numbers are exact.
FLOAT32_WHOLE, FLOAT64_WHOLE = 2**20, 2**50

FEWEST_GROUPS = 32

BLOCK_DISTANCES = 2**19  # the memory cap: rows are taken a block at a time
MOST_TIED_SHARE = 0.1  # past this, sorting out the ties costs more than a refit
TREE_WIDTH = 15  # scikit-learn searches a tree up to this many columns
MOST_ROWS_AGAINST_TREE = 4000  # past which its tree beats measuring every distance


class _Search:
    """A fold's search for neighbours, for subsets or for counts."""

    def __init__(self, data: FoldRows, estimator: Estimator) -> None:
        refuse_rough_means(data)
        self._data, self._estimator = data, estimator
        self._codes = data.codes[: data.n_train]
        self._refitter = Refitter(data.problem, data.fold)
        size = np.sum(data.magnitude**2)
        self._is_whole = size < FLOAT64_WHOLE and np.array_equal(data.X, np.rint(data.X))
        self._dtype = np.float32 if self._is_whole and size < FLOAT32_WHOLE else np.float64
        self._blocks = slices(len(data.X), max(1, BLOCK_DISTANCES // data.n_train))

    def _tree_is_quicker(self, widths: Any) -> Any:
        return (widths <= TREE_WIDTH) & (self._data.n_train > MOST_ROWS_AGAINST_TREE)

    def _break_ties(
        self,
        metrics: ClassMetrics,
        point: int,
        tied: NDArray[np.bool_],
        columns: IntArray | None,
        count: int,
    ) -> None:
        """Let scikit-learn predict the tied rows, from the very arrays that a refit would use."""
        data = self._data
        if metrics.unsure[point] or not tied.any():
            return
        width = data.X.shape[1] if columns is None else len(columns)
        uses_tree = width <= TREE_WIDTH and count < data.n_train // 2
        if not (self._is_whole or uses_tree):
            # Its matrix products round by a row's place in the batch, which here breaks the ties.
            metrics.unsure[point] = True
            return
        train = self._refitter.X[TRAIN]
        model = self._refitter.clone_for(columns)
        steps_of(model)[-1].n_neighbors = count
        model.fit(train.copy() if columns is None else take_columns(train, columns), self._codes)
        rows = take_columns(take_rows(data.problem.X, data.positions[tied]), columns)
        metrics.predicted[point, tied] = model.predict(rows)


class Neighbours(_Search):
    def scores(self, order: IntArray, widths: IntArray) -> FloatArray:
        data, count = self._data, self._estimator.n_neighbors
        if count > data.n_train:
            raise Declined("n_neighbors is more than the training rows of some fold")
        metrics = ClassMetrics(data, order, widths)
        metrics.unsure |= self._tree_is_quicker(widths)
        if metrics.unsure.all():
            return metrics.scores()
        tied = np.zeros(metrics.predicted.shape, dtype=bool)
        margins = _distance_errors(data, order, widths).tolist()
        distances = Distances(data, order, widths, self._dtype)
        for rows in paced(self._blocks):
            for point, block in enumerate(distances.running(rows)):
                if metrics.unsure[point]:
                    continue
                near = _near_enough(block, count, margins[point])
                if len(near) > MOST_TIED_SHARE * block.size + 4 * count * len(block):
                    metrics.unsure[point] = True
                    continue
                vote = _Votes(block, near, self._codes).vote(count, margins[point])
                metrics.predicted[point, rows], tied[point, rows] = vote
        for point, width in enumerate(widths):
            self._break_ties(metrics, point, tied[point], np.sort(order[:width]), count)
        return metrics.scores()


class NeighbourCounts(_Search):
    """A validation curve over ``n_neighbors``, from one search for the largest count."""

    def scores(self, grid: Sequence[int]) -> FloatArray:
        data = self._data
        order, widths = data.all_columns(1)
        if self._tree_is_quicker(len(order)):
            raise Declined("with so many rows and so few columns, a search tree is quicker")
        metrics = ClassMetrics(data, *data.all_columns(len(grid)))
        counts = np.minimum(grid, data.n_train).tolist()
        metrics.unsure |= np.greater(grid, data.n_train)  # a refit says what is wrong with these
        tied = np.zeros(metrics.predicted.shape, dtype=bool)
        margin = _distance_errors(data, order, widths).item()
        distances = Distances(data, order, widths, self._dtype)
        for rows in paced(self._blocks):
            (block,) = distances.running(rows)
            votes = _Votes(block, _near_enough(block, max(counts), margin), self._codes)
            for point, count in enumerate(counts):
                metrics.predicted[point, rows], tied[point, rows] = votes.vote(count, margin)
        for point, count in enumerate(counts):
            self._break_ties(metrics, point, tied[point], None, count)
        return metrics.scores()


class Distances:
    """One draw's ``|a|² - 2 a·b + |b|²``, as a single product that grows with the subset."""

    def __init__(
        self, data: FoldRows, order: IntArray, widths: IntArray, dtype: Any = np.float64
    ) -> None:
        values = data.X.T[order].astype(dtype, copy=False)
        norms = np.add.reduceat(values**2, [0, *widths[:-1]])
        ones = np.ones_like(norms)
        # After each size's new columns come two rows that add their squares.
        places = np.tile(widths, 2)
        self._queries = np.insert(values * -2, places, np.vstack([norms, ones]), axis=0)
        train = slice(data.n_train)
        self._train = np.insert(values[:, train], places, np.vstack([ones, norms])[:, train], 0)
        self._stops = widths + 2 * np.arange(1, len(widths) + 1)

    def running(self, rows: slice) -> Iterator[FloatArray]:
        """Yield (row, training row) for each size, as one array updated in place."""
        queries = np.ascontiguousarray(self._queries[:, rows])
        return running_products(queries, self._train, self._stops)


def _distance_errors(data: FoldRows, order: IntArray, widths: IntArray) -> FloatArray:
    """Return a bound for each size. scikit-learn computes distances in float64, always."""
    return FLOAT64_ROUNDING * leading_sums(data.magnitude[order] ** 2, widths)


def refuse_rough_means(data: FoldRows) -> None:
    if data.is_float32 and data.imputed.any():
        raise Declined("means imputed in float32 round differently on each subset")


def _near_enough(distances: FloatArray, most: int, margin: float) -> IntArray:
    """Return flat positions of each row's ``most`` nearest, their ties, and a few more.

    The minima of ``most`` groups are that many distances, which bounds the last one cheaply.
    """
    minima = distances
    while (half := minima.shape[1] // 2) >= max(FEWEST_GROUPS, 6 * most):
        minima = np.minimum(minima[:, :half], minima[:, half : 2 * half])
    minima = np.sort(minima, axis=1)
    return np.flatnonzero(distances <= minima[:, most - 1, None] + 2 * margin)


class _Votes:
    """The neighbours that ``_near_enough`` found, ready to vote for any count up to its own."""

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
        """Return each row's class, and whether the choice among tied neighbours could change it."""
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


KNN = Family(
    "knn",
    KNeighborsClassifier,
    Neighbours,
    settings={"n_neighbors": family.count, "metric": family.one_of("euclidean")},
    grids={"n_neighbors": NeighbourCounts},
)

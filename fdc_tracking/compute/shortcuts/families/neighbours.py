"""``KNeighborsClassifier`` on nested subsets, and over ``n_neighbors``."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.neighbors import KNeighborsClassifier

from fdc_tracking.compute.arrays import take_columns, take_rows
from fdc_tracking.compute.estimators import Estimator, steps_of
from fdc_tracking.compute.fitting.refit import TRAIN, Refitter
from fdc_tracking.compute.shortcuts import parameters
from fdc_tracking.compute.shortcuts.algebra.distances import (
    FLOAT32_WHOLE,
    FLOAT64_WHOLE,
    Distances,
    distance_errors,
    refuse_rough_means,
)
from fdc_tracking.compute.shortcuts.algebra.votes import Ballot, near_enough
from fdc_tracking.compute.shortcuts.declined import Declined
from fdc_tracking.compute.shortcuts.family import Family
from fdc_tracking.compute.shortcuts.rows import FoldRows, slices
from fdc_tracking.compute.shortcuts.tallies.classes import ClassTally
from fdc_tracking.curve import FloatArray, IntArray

BLOCK_DISTANCES = 2**19  # the memory cap: rows are taken a block at a time
MOST_TIED_SHARE = 0.1  # past this, sorting out the ties costs more than a refit
TREE_WIDTH = 15  # scikit-learn searches a tree up to this many columns
MOST_ROWS_AGAINST_TREE = 4000  # past which its tree beats measuring every distance


class _Search:
    """What both curves need of a fold."""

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
        tally: ClassTally,
        point: int,
        tied: NDArray[np.bool_],
        columns: IntArray | None,
        count: int,
    ) -> None:
        """Let scikit-learn predict the tied rows, from the very arrays that a refit would use."""
        data = self._data
        if tally.unsure[point] or not tied.any():
            return
        width = data.X.shape[1] if columns is None else len(columns)
        uses_tree = width <= TREE_WIDTH and count < data.n_train // 2
        if not (self._is_whole or uses_tree):
            # Its matrix products round by a row's place in the batch, which here breaks the ties.
            tally.unsure[point] = True
            return
        train = self._refitter.X[TRAIN]
        model = self._refitter.clone_for(columns)
        steps_of(model)[-1].n_neighbors = count
        model.fit(train.copy() if columns is None else take_columns(train, columns), self._codes)
        rows = take_columns(take_rows(data.problem.X, data.positions[tied]), columns)
        tally.predicted[point, tied] = model.predict(rows)


class Neighbours(_Search):
    def scores(self, order: IntArray, widths: IntArray) -> FloatArray:
        data, count = self._data, self._estimator.n_neighbors
        if count > data.n_train:
            raise Declined("n_neighbors is more than the training rows of some fold")
        tally = ClassTally(data, order, widths)
        tally.unsure |= self._tree_is_quicker(widths)
        if tally.unsure.all():
            return tally.scores()
        tied = np.zeros(tally.predicted.shape, dtype=bool)
        margins = distance_errors(data, order, widths).tolist()
        distances = Distances(data, order, widths, self._dtype)
        for rows in self._blocks:
            for point, block in enumerate(distances.running(rows)):
                if tally.unsure[point]:
                    continue
                near = near_enough(block, count, margins[point])
                if len(near) > MOST_TIED_SHARE * block.size + 4 * count * len(block):
                    tally.unsure[point] = True
                    continue
                vote = Ballot(block, near, self._codes).vote(count, margins[point])
                tally.predicted[point, rows], tied[point, rows] = vote
        for point, width in enumerate(widths):
            self._break_ties(tally, point, tied[point], np.sort(order[:width]), count)
        return tally.scores()


class NeighbourCounts(_Search):
    """One search, for the largest count, serves every count."""

    def scores(self, grid: Sequence[int]) -> FloatArray:
        data = self._data
        order, widths = data.all_columns(1)
        if self._tree_is_quicker(len(order)):
            raise Declined("with so many rows and so few columns, a search tree is quicker")
        tally = ClassTally(data, *data.all_columns(len(grid)))
        counts = np.minimum(grid, data.n_train).tolist()
        tally.unsure |= np.greater(grid, data.n_train)  # a refit says what is wrong with these
        tied = np.zeros(tally.predicted.shape, dtype=bool)
        margin = distance_errors(data, order, widths).item()
        distances = Distances(data, order, widths, self._dtype)
        for rows in self._blocks:
            (block,) = distances.running(rows)
            ballot = Ballot(block, near_enough(block, max(counts), margin), self._codes)
            for point, count in enumerate(counts):
                tally.predicted[point, rows], tied[point, rows] = ballot.vote(count, margin)
        for point, count in enumerate(counts):
            self._break_ties(tally, point, tied[point], None, count)
        return tally.scores()


KNN = Family(
    "knn",
    KNeighborsClassifier,
    Neighbours,
    settings={"n_neighbors": parameters.count, "metric": parameters.one_of("euclidean")},
    grids={"n_neighbors": NeighbourCounts},
)

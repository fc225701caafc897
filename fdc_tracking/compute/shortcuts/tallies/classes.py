"""Classification scores of many cells at once, equal to scikit-learn's."""

from functools import cached_property

import numpy as np

from fdc_tracking.compute.problem.scorers import Scorer
from fdc_tracking.compute.shortcuts.rows import FoldRows
from fdc_tracking.curve import FloatArray, IntArray

CLASS_SCORERS = frozenset(
    {"accuracy", "balanced_accuracy"}
    | {
        measure + average
        for measure in ("precision", "recall", "f1")
        for average in ("", "_macro", "_micro", "_weighted")
    }
)


class ClassTally:
    """The predicted class of every row, for each point of one task."""

    def __init__(self, data: FoldRows, n_points: int) -> None:
        self._data = data
        code_type = np.min_scalar_type(len(data.classes))
        self._codes = np.arange(len(data.classes), dtype=code_type)[:, None]
        self.predicted = np.zeros((n_points, len(data.X)), dtype=code_type)
        self.unsure = np.zeros(n_points, dtype=bool)

    def add(
        self, point: int, rows: slice, outputs: FloatArray, margin: float, share: float = 0.0
    ) -> None:
        """Take decisions as (class, row).

        A runner-up within ``margin``, plus ``share`` of the leader's size, makes the point unsure.
        """
        threshold = np.maximum.reduce(outputs)
        threshold -= margin + share * np.abs(threshold) if share else margin
        leading = outputs >= threshold
        if np.count_nonzero(leading) == len(threshold):
            np.maximum.reduce(leading.view(np.uint8) * self._codes, out=self.predicted[point, rows])
        else:
            self.unsure[point] = True

    def scores(self) -> FloatArray:
        """(point, side, scorer); NaN where a refit must decide."""
        data = self._data
        truth = data.codes.astype(self.predicted.dtype)
        scores = np.empty((len(self.unsure), 2, len(data.problem.scorers)))
        for side, rows in enumerate((slice(data.n_train), slice(data.n_train, None))):
            counts = _Counts(self.predicted[:, rows], truth[rows], data.classes.tolist())
            for column, scorer in enumerate(data.problem.scorers):
                scores[:, side, column] = counts.score(scorer)
        scores[self.unsure] = np.nan
        return scores


class _Counts:
    """The margins and diagonal of each point's confusion matrix."""

    def __init__(self, predicted: IntArray, truth: IntArray, classes: list[object]) -> None:
        self._predicted, self._truth, self._classes = predicted, truth, classes
        self._right = predicted == truth

    def score(self, scorer: Scorer) -> FloatArray:
        measure, _, average = scorer.metric.scale.partition("_")
        if measure == "accuracy" or average == "micro":
            return np.array([np.count_nonzero(row) for row in self._right]) / len(self._truth)
        hits, called, actual = self._by_class
        if measure == "balanced":
            return np.asarray(np.mean(hits[:, actual > 0] / actual[actual > 0], axis=1))
        chances = {"precision": called, "recall": actual, "f1": (called + actual) / 2}[measure]
        of_class = np.where(chances > 0, hits / chances, 0)
        if average == "macro":  # over the classes that occur, in truth or in the predictions
            return np.asarray(of_class.sum(axis=1) / np.count_nonzero(called + actual, axis=1))
        if average == "weighted":
            return np.asarray(of_class @ actual / len(self._truth))
        return of_class[:, self._classes.index(scorer.positive_label)]

    @cached_property
    def _by_class(self) -> tuple[IntArray, IntArray, IntArray]:
        n_classes = len(self._classes)
        keys = self._predicted.astype(np.min_scalar_type(2 * n_classes)) * 2 + self._right
        counts = np.array([np.bincount(row, minlength=2 * n_classes) for row in keys])
        misses, hits = counts[:, ::2], counts[:, 1::2]
        return hits, hits + misses, np.bincount(self._truth, minlength=n_classes)

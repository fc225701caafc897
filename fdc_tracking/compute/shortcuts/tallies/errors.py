"""Regression scores of many cells at once, as scikit-learn defines them."""

import numpy as np

from fdc_tracking.compute.shortcuts.rows import FoldRows
from fdc_tracking.curve import FloatArray

ABSOLUTE_ERROR = "neg_mean_absolute_error"
ERROR_SCORERS = frozenset(
    {"r2", "neg_mean_squared_error", "neg_root_mean_squared_error", ABSOLUTE_ERROR}
)


class Truth:
    """A fold's targets, less their training means."""

    def __init__(self, data: FoldRows, targets: FloatArray) -> None:
        self.scorers = [scorer.metric.scale for scorer in data.problem.scorers]
        self.needs_rows = ABSOLUTE_ERROR in self.scorers
        self.means = targets[: data.n_train].mean(axis=0)
        self.values = np.ascontiguousarray((targets - self.means).T)  # (output, row)
        self.sides = np.split(self.values, [data.n_train], axis=1)
        self.variance = np.array([side.var(axis=1) for side in self.sides])  # (side, output)
        in_train = np.arange(len(targets)) < data.n_train
        self.averager = np.column_stack([mask / mask.sum() for mask in (in_train, ~in_train)])


class ErrorTally:
    """Mean errors as (point, output, side), for the points of one task."""

    def __init__(self, truth: Truth, n_points: int) -> None:
        self._truth = truth
        self.squared = np.zeros((n_points, len(truth.values), 2))
        self._absolute = np.zeros_like(self.squared)
        self.unsure = np.zeros(n_points, dtype=bool)

    def add(self, point: int, rows: slice, outputs: FloatArray, margin: float) -> None:
        """Take centred predictions as (output, row). Errors have no ties, so need no margin."""
        errors, averager = outputs - self._truth.values[:, rows], self._truth.averager[rows]
        self.squared[point] += np.square(errors) @ averager
        if self._truth.needs_rows:
            self._absolute[point] += np.abs(errors) @ averager

    def validation_scores(self, outputs: FloatArray) -> FloatArray:
        """Of centred predictions as (point, output, validation row), which it overwrites."""
        errors = np.subtract(outputs, self._truth.sides[1], out=outputs)
        self.squared[:, :, 1] = np.einsum("por,por->po", errors, errors) / errors.shape[2]
        if self._truth.needs_rows:
            self._absolute[:, :, 1] = np.abs(errors).mean(axis=2)
        return self.scores()[:, 1, 0]

    def scores(self) -> FloatArray:
        """(point, side, scorer); NaN where a refit must decide."""
        of_output = [
            -self._absolute
            if name == ABSOLUTE_ERROR
            else of_squared_errors(name, self.squared, self._truth.variance.T)
            for name in self._truth.scorers
        ]
        scores = np.stack(of_output, axis=-1).mean(axis=1)
        scores[self.unsure] = np.nan
        return np.asarray(scores)


def of_squared_errors(measure: str, squared: FloatArray, variance: FloatArray) -> FloatArray:
    if measure == "r2":
        return 1 - squared / variance
    return -(squared if measure == "neg_mean_squared_error" else np.sqrt(squared))

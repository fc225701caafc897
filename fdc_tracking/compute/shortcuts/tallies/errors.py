"""Regression scores of many cells at once, as scikit-learn defines them."""

import numpy as np

from fdc_tracking.angles import degrees_between
from fdc_tracking.compute.shortcuts.rows import FoldRows
from fdc_tracking.curve import FloatArray
from fdc_tracking.curve.metric import IN_DEGREES

ABSOLUTE_ERROR = "neg_mean_absolute_error"
ANGULAR_ERROR = ABSOLUTE_ERROR + IN_DEGREES
ERROR_SCORERS = frozenset(
    {"r2", "neg_mean_squared_error", "neg_root_mean_squared_error", ABSOLUTE_ERROR, ANGULAR_ERROR}
)
SHORTEST_DIRECTION = 1e-4  # of a predicted sine and cosine, below which rounding turns the angle


class Truth:
    """A fold's targets, less their training means."""

    def __init__(self, data: FoldRows, targets: FloatArray) -> None:
        self.scorers = [scorer.metric.scale for scorer in data.problem.scorers]
        self.needs_rows = not {ABSOLUTE_ERROR, ANGULAR_ERROR}.isdisjoint(self.scorers)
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
        self._degrees = np.zeros((n_points, 1, 2))
        self.unsure = np.zeros(n_points, dtype=bool)

    def add(self, point: int, rows: slice, outputs: FloatArray, margin: float) -> None:
        """Take centred predictions as (output, row). Errors have no ties, so need no margin."""
        errors, averager = outputs - self._truth.values[:, rows], self._truth.averager[rows]
        self.squared[point] += np.square(errors) @ averager
        if self._truth.needs_rows:
            self._absolute[point] += np.abs(errors) @ averager
        if ANGULAR_ERROR in self._truth.scorers:
            self._degrees[point] += self._turns(outputs, self._truth.values[:, rows]) @ averager

    def validation_scores(self, outputs: FloatArray) -> FloatArray:
        """Of centred predictions as (point, output, validation row), which it overwrites."""
        if ANGULAR_ERROR in self._truth.scorers:
            self._degrees[:, 0, 1] = self._turns(outputs, self._truth.sides[1]).mean(axis=1)
        errors = np.subtract(outputs, self._truth.sides[1], out=outputs)
        self.squared[:, :, 1] = np.einsum("por,por->po", errors, errors) / errors.shape[2]
        if self._truth.needs_rows:
            self._absolute[:, :, 1] = np.abs(errors).mean(axis=2)
        return self.scores()[:, 1, 0]

    def _turns(self, outputs: FloatArray, truth: FloatArray) -> FloatArray:
        """The error of each row in degrees, from centred sines and cosines."""
        predicted, true = (np.swapaxes(of, -1, -2) + self._truth.means for of in (outputs, truth))
        is_short = np.einsum("...o,...o->...", predicted, predicted) < SHORTEST_DIRECTION**2
        return np.where(is_short, np.nan, degrees_between(predicted, true))

    def scores(self) -> FloatArray:
        """(point, side, scorer); NaN where a refit must decide."""
        by_row = {ABSOLUTE_ERROR: self._absolute, ANGULAR_ERROR: self._degrees}
        of_output = [
            -np.broadcast_to(by_row[name], self.squared.shape)
            if name in by_row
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

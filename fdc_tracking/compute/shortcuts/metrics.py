"""Batched metrics: the scores of many cells at once, equal to scikit-learn's."""

import numpy as np
from numpy.typing import NDArray

from fdc_tracking.angles import degrees_between
from fdc_tracking.compute.problem.targets import CLASS_MEASURES, ConfusionCounts
from fdc_tracking.compute.shortcuts.ranking import Link, Margin, RankingMetrics, softmax
from fdc_tracking.compute.shortcuts.rows import MEDIAN_ERROR, MEDIAN_MEASURES, FoldRows
from fdc_tracking.curve import FloatArray, IntArray
from fdc_tracking.curve.metric import IN_DEGREES

ABSOLUTE_ERROR = "neg_mean_absolute_error"
# These need each row's error, and not just the sum of their squares.
ROW_MEASURES = MEDIAN_MEASURES | {ABSOLUTE_ERROR, ABSOLUTE_ERROR + IN_DEGREES}
ERROR_MEASURES = ROW_MEASURES | {"r2", "neg_mean_squared_error", "neg_root_mean_squared_error"}
SHORTEST_DIRECTION = 1e-4  # of a predicted sine and cosine, below which rounding turns the angle


class ClassMetrics:
    """The class metrics of one task's points, each a model of the columns ``order[:width]``."""

    def __init__(
        self,
        data: FoldRows,
        order: IntArray,
        widths: IntArray,
        link: Link = softmax,
        *,
        rowwise_width: float = 1,
    ) -> None:
        self._data, self._order, self._widths, n_points = data, order, widths, len(widths)
        code_type = np.min_scalar_type(len(data.classes))
        self._codes = np.arange(len(data.classes), dtype=code_type)[:, None]
        self.predicted = np.zeros((n_points, len(data.X)), dtype=code_type)
        self.unsure = np.zeros(n_points, dtype=bool)
        scorers = data.problem.scorers
        self._scores = np.full((n_points, 2, len(scorers)), np.nan)
        self._counted = [at for at, s in enumerate(scorers) if s.metric.measure in CLASS_MEASURES]
        self._ranked = [at for at in range(len(scorers)) if at not in self._counted]
        if self._ranked:
            self._ranking = RankingMetrics(
                data, [scorers[at] for at in self._ranked], link, rowwise_width
            )

    def add(
        self, point: int, rows: slice, outputs: FloatArray, margin: float, share: float = 0.0
    ) -> None:
        """Take decisions as (class, row), each within ``margin`` plus ``share`` of its size."""
        self.predict(point, rows, outputs, margin, share)
        self.add_decisions(point, outputs, margin, share)

    def add_decisions(
        self, point: int, outputs: FloatArray, margin: Margin, share: float = 0.0
    ) -> None:
        if self._ranked and not self.unsure[point]:
            columns = self._order[: self._widths[point]]
            self._scores[point][:, self._ranked] = self._ranking.scores(
                columns, outputs, margin, share
            )

    def predict(
        self, point: int, rows: slice, outputs: FloatArray, margin: float, share: float = 0.0
    ) -> None:
        """Record each row's class. A runner-up within rounding makes the point unsure."""
        if not self._counted:
            return
        threshold = np.maximum.reduce(outputs)
        threshold -= margin + share * np.abs(threshold) if share else margin
        leading = outputs >= threshold
        if np.count_nonzero(leading) == len(threshold):
            np.maximum.reduce(leading.view(np.uint8) * self._codes, out=self.predicted[point, rows])
        else:
            self.unsure[point] = True

    def predict_with_ties(
        self, point: int, rows: slice, outputs: FloatArray, tie: float, margin: Margin
    ) -> None:
        """Record each row's class, which is the first within ``tie`` of the leader."""
        if self._counted:
            self.predicted[point, rows], is_unsure = first_of_ties(outputs, tie, margin)
            self.unsure[point] |= is_unsure

    def scores(self) -> FloatArray:
        """Return (point, side, scorer); NaN where a refit must decide."""
        data = self._data
        truth = data.codes.astype(self.predicted.dtype)
        scores = self._scores
        for side, rows in enumerate((slice(data.n_train), slice(data.n_train, None))):
            counts = ConfusionCounts(self.predicted[:, rows], truth[rows], data.classes.tolist())
            for at in self._counted:
                scorer = data.problem.scorers[at]
                scores[:, side, at] = counts.score(scorer.metric.scale, scorer.positive_label)
        scores[self.unsure] = np.nan
        return scores


def validation_scores(
    data: FoldRows, outputs: FloatArray, margins: FloatArray, shares: FloatArray | None = None
) -> FloatArray:
    """Score decisions as (model, class, validation row); NaN for a model with a near tie."""
    thresholds = np.maximum.reduce(outputs, axis=1)
    if shares is not None:
        thresholds -= shares[:, None] * np.abs(thresholds)
    leading = outputs >= (thresholds - margins[:, None])[:, None]
    codes = np.arange(outputs.shape[1], dtype=np.min_scalar_type(outputs.shape[1]))[:, None]
    predicted = np.maximum.reduce(leading.view(np.uint8) * codes, axis=1)
    is_sure = [np.count_nonzero(of_model) == outputs.shape[2] for of_model in leading]
    return np.where(is_sure, _validation_scores(data, predicted), np.nan)


def validation_scores_with_ties(
    data: FoldRows, outputs: FloatArray, tie: float, margins: FloatArray
) -> FloatArray:
    """Score models that settle their ties. ``margins`` is (model, row) or (model, 1)."""
    predicted, is_unsure = first_of_ties(outputs, tie, margins[:, None])
    scores = _validation_scores(data, predicted)
    return np.where(is_unsure | np.isnan(margins).any(axis=1), np.nan, scores)


def _validation_scores(data: FoldRows, predicted: IntArray) -> FloatArray:
    truth = data.codes[data.n_train :].astype(predicted.dtype)
    counts, scorer = (
        ConfusionCounts(predicted, truth, data.classes.tolist()),
        data.problem.scorers[0],
    )
    return counts.score(scorer.metric.scale, scorer.positive_label)


def first_of_ties(
    outputs: FloatArray, tie: float, margin: Margin
) -> tuple[IntArray, NDArray[np.bool_] | bool]:
    """Return the classes of decisions as (..., class, row), and if rounding may change one."""
    last = outputs.shape[-2] - 1
    edge = np.maximum.reduce(outputs, axis=-2, keepdims=True) - tie
    leading = outputs >= edge - margin
    backwards = np.arange(last, -1, -1, dtype=np.min_scalar_type(last + 1))[:, None]
    predicted = last - np.maximum.reduce(leading.view(np.uint8) * backwards, axis=-2)
    if np.count_nonzero(leading) == edge.size:
        return predicted, False
    on_edge = leading & (outputs < edge + margin)
    return predicted, np.any(on_edge.any(axis=-2) & (leading.sum(axis=-2) > 1), axis=-1)


class CentredTargets:
    """A fold's targets, less their training means."""

    def __init__(self, data: FoldRows, targets: FloatArray) -> None:
        self.scorers = [scorer.metric.scale for scorer in data.problem.scorers]
        self.needs_rows = not ROW_MEASURES.isdisjoint(self.scorers)
        self.means = targets[: data.n_train].mean(axis=0)
        self.values = np.ascontiguousarray((targets - self.means).T)  # (output, row)
        self.sides = np.split(self.values, [data.n_train], axis=1)
        self.variance = np.array([side.var(axis=1) for side in self.sides])  # (side, output)
        in_train = np.arange(len(targets)) < data.n_train
        self.averager = np.column_stack([mask / mask.sum() for mask in (in_train, ~in_train)])


class ErrorMetrics:
    """Mean and median errors as (point, output, side), for the points of one task."""

    def __init__(self, truth: CentredTargets, n_points: int) -> None:
        self._truth = truth
        self.squared = np.zeros((n_points, len(truth.values), 2))
        self._of_rows = {
            name: np.zeros_like(self.squared) for name in truth.scorers if name in ROW_MEASURES
        }
        self.unsure = np.zeros(n_points, dtype=bool)

    def add(self, point: int, rows: slice, outputs: FloatArray, margin: float) -> None:
        """Take centred predictions as (output, row); for a median, those of all rows at once.

        Errors have no ties, so need no margin.
        """
        truth, averager = self._truth.values[:, rows], self._truth.averager[rows]
        self.squared[point] += np.square(outputs - truth) @ averager
        for name, found in self._of_rows.items():
            sizes = self._sizes(name, outputs, truth)
            if name.startswith(MEDIAN_ERROR):
                n_train = self._truth.sides[0].shape[1]
                found[point, :, 0] = _median(sizes[:, :n_train])
                found[point, :, 1] = _median(sizes[:, n_train:])
            else:
                found[point] += sizes @ averager

    def validation_scores(self, outputs: FloatArray) -> FloatArray:
        """Score centred predictions as (point, output, validation row), and overwrite them."""
        for name, found in self._of_rows.items():
            sizes = self._sizes(name, outputs, self._truth.sides[1])
            found[:, :, 1] = _median(sizes) if name.startswith(MEDIAN_ERROR) else sizes.mean(axis=2)
        errors = np.subtract(outputs, self._truth.sides[1], out=outputs)
        self.squared[:, :, 1] = np.einsum("por,por->po", errors, errors) / errors.shape[2]
        return self.scores()[:, 1, 0]

    def _sizes(self, measure: str, outputs: FloatArray, truth: FloatArray) -> FloatArray:
        """Return the absolute errors as (..., output, row). An angle has one output."""
        if measure.endswith(IN_DEGREES):
            return self._turns(outputs, truth)[..., None, :]
        return np.asarray(np.abs(outputs - truth))

    def _turns(self, outputs: FloatArray, truth: FloatArray) -> FloatArray:
        """Return the error of each row in degrees, from centred sines and cosines."""
        predicted, true = (np.swapaxes(of, -1, -2) + self._truth.means for of in (outputs, truth))
        is_short = np.einsum("...o,...o->...", predicted, predicted) < SHORTEST_DIRECTION**2
        return np.where(is_short, np.nan, degrees_between(predicted, true))

    def scores(self) -> FloatArray:
        """Return (point, side, scorer); NaN where a refit must decide."""
        of_output = [
            -self._of_rows[name]
            if name in self._of_rows
            else of_squared_errors(name, self.squared, self._truth.variance.T)
            for name in self._truth.scorers
        ]
        scores = np.stack(of_output, axis=-1).mean(axis=1)
        scores[self.unsure] = np.nan
        return np.asarray(scores)


def _median(values: FloatArray) -> FloatArray:
    """Return ``np.median`` along the last axis, whose overhead would cost more than a cell."""
    ordered, count = np.sort(values), values.shape[-1]
    middle = (ordered[..., (count - 1) // 2] + ordered[..., count // 2]) / 2
    return np.asarray(middle + 0 * ordered[..., -1])  # NaN sorts last


def of_squared_errors(measure: str, squared: FloatArray, variance: FloatArray) -> FloatArray:
    if measure == "r2":
        return 1 - squared / variance
    return -(squared if measure == "neg_mean_squared_error" else np.sqrt(squared))

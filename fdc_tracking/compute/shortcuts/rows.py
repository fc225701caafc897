"""One fold's rows as the last step of the pipeline sees them, and how a shortcut declines."""

from collections.abc import Callable, Iterator
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from fdc_tracking.compute.arrays import take_columns
from fdc_tracking.compute.estimators import steps_of
from fdc_tracking.compute.meter import paced
from fdc_tracking.compute.problem import Problem
from fdc_tracking.curve import FloatArray, IntArray
from fdc_tracking.curve.metric import IN_DEGREES, RECALL_AT_FPR

BLOCK_ROWS = 2048  # a block's decisions stay in the processor's cache
BLOCK_CELLS = 2**21  # scikit-learn's transformers make several copies of what they are given
PIECE_CELLS = 2**15
FLOAT64_ROUNDING = 1e-13
EPSILON = float(np.finfo(float).eps)

AVERAGE_PRECISION = "average_precision"
RANK_MEASURES = frozenset(
    {AVERAGE_PRECISION, RECALL_AT_FPR, "roc_auc"}
    | {f"roc_auc_{pairs}{mean}" for pairs in ("ovr", "ovo") for mean in ("", "_weighted")}
)
LOG_LOSS, BRIER = "neg_log_loss", "neg_brier_score"
# These need a model's decisions, on all rows at once, and not just its predictions.
DECISION_MEASURES = RANK_MEASURES | {LOG_LOSS, BRIER}
MEDIAN_ERROR = "neg_median_absolute_error"
MEDIAN_MEASURES = frozenset({MEDIAN_ERROR, MEDIAN_ERROR + IN_DEGREES})


class FoldRows:
    """The training rows and then the validation rows: imputed, scaled, and in float64.

    Imputing and scaling treat each column alone, so doing them once serves every subset.
    """

    def __init__(self, problem: Problem, fold: int) -> None:
        self.problem, self.fold = problem, fold
        measures = {scorer.metric.measure for scorer in problem.scorers}
        self.needs_decisions = bool(measures & DECISION_MEASURES)
        needs_all_rows = self.needs_decisions or measures & MEDIAN_MEASURES
        self.block_rows = sum(map(len, problem.folds[fold])) if needs_all_rows else BLOCK_ROWS
        self.positions = np.concatenate(problem.folds[fold])
        self.n_train = len(problem.folds[fold].train)
        self.y = np.asarray(problem.y)[self.positions]
        source = np.asarray(problem.X)
        self.is_float32 = source.dtype == np.float32
        self.limits = np.finfo(np.float32 if self.is_float32 else np.float64)
        # Classifiers gather columns for every draw, so each column is kept in one piece.
        self.X = _take_rows(source, self.positions, by_column=self.has_classes)

        low, high = _range_of(self.train)
        self.constant = ~(low < high)
        # Constant columns whose mean is exact: centring leaves zeros, and not rounding noise.
        self.dead = self.constant & self._sums_exactly(low)
        self.imputed = np.zeros_like(self.constant)
        self.stretch = np.ones(len(low))  # by which the steps have multiplied each column
        self.scatter: Callable[[], FloatArray] | None = (
            None  # ``scatter_matrix``, if folds share it
        )
        if len(steps_of(problem.estimator)) > 1:
            train_size = self._transform(low, high)
        else:
            train_size = self._given_magnitude = np.maximum(-low, high)
        # The size of the numbers whose rounding reaches each column.
        self.magnitude: FloatArray = np.fmax(train_size, _size_of(self.X[self.n_train :]))
        self._refuse_extremes()

    @property
    def has_classes(self) -> bool:
        return self.problem.role == "classifier"

    @property
    def train(self) -> FloatArray:
        return self.X[: self.n_train]

    @property
    def can_share_scatter(self) -> bool:
        """Whether it has each row once, only moved and stretched, and the folds overlap enough."""
        n_rows, folds = len(self.problem.data), self.problem.folds
        return (
            not (self.is_float32 or self.imputed.any())
            and sum(len(fold.train) for fold in folds) > 1.25 * n_rows
            and bool(np.all(np.bincount(self.positions, minlength=n_rows) == 1))
        )

    @cached_property
    def valid_columns(self) -> FloatArray:
        """The validation rows as (column, row), once a family has moved them as it needs."""
        return np.ascontiguousarray(self.X[self.n_train :].T)

    @property
    def rounding(self) -> float:
        """A generous bound on the relative error of scikit-learn's sums over these rows."""
        # Errors mostly cancel, but those of adding one value again and again do not.
        growth = self.n_train**0.5 / 2 + self.n_train / 100
        return max(FLOAT64_ROUNDING, float(self.limits.eps) * growth)

    @cached_property
    def codes(self) -> IntArray:
        """Each row's class, numbered in scikit-learn's order."""
        return np.searchsorted(self.classes, self.y)

    @cached_property
    def classes(self) -> NDArray[Any]:
        classes = np.unique(self.y)
        if len(np.unique(self.y[: self.n_train])) < max(len(classes), 2):
            raise Declined("a class has no training rows in some fold")
        if len(classes) == self.n_train:
            raise Declined("each class has a single training row")
        return classes

    def as_given(self, rows: slice, columns: IntArray) -> NDArray[Any]:
        """Return some of the values as they were before any step or centring."""
        return np.asarray(self._given[:, columns][self.positions[rows]])

    @cached_property
    def _given(self) -> NDArray[Any]:
        return np.asarray(self.problem.X)

    def narrowed(self, columns: IntArray) -> "FoldRows":
        """Return a copy with these columns alone. No family may have moved the rows yet."""
        other = copy(self)
        other.problem = self.problem.with_features(take_columns(self.problem.X, columns))
        other.X, other._given = self.X[:, columns], self._given[:, columns]
        other.y, other.positions, other.scatter = self.y.copy(), self.positions.copy(), None
        if self.has_classes:
            other.classes, other.codes = self.classes, self.codes.copy()
        for name in ("constant", "dead", "imputed", "magnitude", "_given_magnitude"):
            setattr(other, name, getattr(self, name)[columns])
        return other

    def all_columns(self, n_points: int) -> tuple[IntArray, IntArray]:
        """Return the order and widths of a curve that drops no column."""
        return np.arange(self.X.shape[1]), np.full(n_points, self.X.shape[1])

    def allow_for_fill_values(self) -> None:
        """Allow for the rounding of means of the columns as given, which a scaler magnifies."""
        self.magnitude = np.fmax(self.magnitude, self._given_magnitude)

    def allow_for_float64_model(self) -> None:
        """Expect a model's rounding in float64, unless an imputer's means bring in their own."""
        if not self.imputed.any():
            self.is_float32, self.limits = False, np.finfo(np.float64)

    def centre(self) -> FloatArray:
        """Subtract the training means, in place, and return them."""
        means = np.ones(self.n_train) @ self.train / self.n_train
        means[self.dead] = self.X[0, self.dead]
        self.X -= means
        return means

    def sort_training_rows(self) -> None:
        """Put each class's training rows together, in their order."""
        by_class = np.argsort(self.codes[: self.n_train], kind="stable")
        for of_row in (self.X, self.y, self.codes, self.positions):
            of_row[: self.n_train] = of_row[by_class]

    def blocks(self, columns: IntArray, most: int = 0) -> Iterator[tuple[slice, FloatArray]]:
        """Yield some rows at a time, with a copy of their values as (column, row)."""
        for rows in paced(slices(len(self.X), most or self.block_rows)):
            yield rows, np.ascontiguousarray(self.X.T[columns, rows])

    def _transform(self, low: FloatArray, high: FloatArray) -> FloatArray:
        """Apply the earlier steps in place, and return the training columns' magnitudes."""
        X = self.X
        self.imputed |= np.isnan(X).any(axis=0)
        for columns in slices(X.shape[1], max(1, BLOCK_CELLS // len(X))):
            block = X[:, columns].astype(self.limits.dtype, copy=False)
            for step in steps_of(self.problem.estimator)[:-1]:
                try:
                    block = np.asarray(clone(step).fit(block[: self.n_train]).transform(block))
                except ValueError as error:
                    raise Declined(f"{type(step).__name__} refuses some columns") from error
            if block.shape != X[:, columns].shape:
                raise Declined("the imputer drops a column that is empty in some fold")
            X[:, columns] = block
        train = self.train
        self.dead |= self.constant & ~self.imputed & self._sums_exactly(train[0])
        self.dead |= np.isnan(low)
        self.stretch = np.where(self.constant, 1, np.ptp(train, axis=0) / (high - low))
        self._given_magnitude = np.maximum(-low, high) * self.stretch
        averaged = np.where(self.imputed, self._given_magnitude, 0)
        return np.asarray(np.fmax(_size_of(train), averaged))

    def _sums_exactly(self, values: FloatArray) -> NDArray[np.bool_]:
        spare_bits = self.limits.nmant - self.n_train.bit_length()
        return np.asarray(np.ldexp(np.frexp(values)[0], spare_bits) % 1 == 0)

    def _refuse_extremes(self) -> None:
        if not np.isfinite(np.ones(len(self.X)) @ self.X).all():
            raise Declined("the data has missing or infinite values")
        largest = float(self.limits.max) ** (1 / 3)
        sizes = self.magnitude[~self.constant]
        if self.magnitude.max() > largest or np.any(sizes < 1 / largest):
            raise Declined("some values are too large or too small to square safely")


class Declined(Exception):
    """Raised where a shortcut cannot promise a refit's scores. The message goes on record."""


def slices(length: int, most: int) -> list[slice]:
    """Return even pieces of ``range(length)``, none longer than ``most``."""
    count = -(-length // most)
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]


def scatter_matrix(X: NDArray[Any]) -> FloatArray:
    """Return the products of the columns' deviations from their means, summed over all rows."""
    means = X.mean(axis=0, dtype=float)
    deviations = (X[rows] - means for rows in slices(len(X), BLOCK_ROWS))
    return np.asarray(sum(block.T @ block for block in deviations))


def _take_rows(X: NDArray[Any], rows: IntArray, *, by_column: bool) -> FloatArray:
    """Return a float64 copy, made in pieces along the grain of ``X`` so that it is the only one."""
    taken = np.empty((len(rows), X.shape[1]), order="F" if by_column or X.flags.fnc else "C")
    if X.flags.fnc:
        for columns in slices(X.shape[1], max(1, PIECE_CELLS // len(rows))):
            taken.T[columns] = X.T[columns].take(rows, axis=1)
    else:
        for piece in slices(len(rows), max(1, PIECE_CELLS // X.shape[1])):
            taken[piece] = X[rows[piece]]
    return taken


def _range_of(X: FloatArray) -> tuple[FloatArray, FloatArray]:
    return np.fmin.reduce(X), np.fmax.reduce(X)


def _size_of(X: FloatArray) -> FloatArray:
    low, high = _range_of(X)
    return np.asarray(np.maximum(-low, high))

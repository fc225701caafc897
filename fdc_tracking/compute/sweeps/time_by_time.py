"""Temporal generalisation: a model for each time, which is tested at every time."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn import config_context, metrics
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils import Tags, get_tags

from fdc_tracking.compute.arrays import Matrix, copy_of, take_columns, take_rows
from fdc_tracking.compute.estimators import Estimator, parts_of, steps_of
from fdc_tracking.compute.fitting import TRAIN, VALID, Refitter, without_column_names
from fdc_tracking.compute.meter import paced
from fdc_tracking.compute.problem import DataSplit, Problem
from fdc_tracking.compute.problem.scorers import Scorer
from fdc_tracking.compute.problem.targets import CLASS_MEASURES, ConfusionCounts
from fdc_tracking.compute.sweeps.plan import check_size
from fdc_tracking.compute.sweeps.time import Time, TimePlan
from fdc_tracking.compute.tasks import Cell, Tables, Task, TaskResult, TaskScorer
from fdc_tracking.curve import FloatArray, IntArray, Scores, mean_of_scored
from fdc_tracking.errors import DataError

# The tables' names. Those of a further scorer end in a space and its name.
MATRIX, BEST_ROW = "time_by_time", "trained_at_best_time"
BEST_CELL = "best_cell"  # of each shuffle
TIMES_PER_TASK = 12  # with fewer, a task's overhead would count beside its fits
# These can take each time as one of several outputs.
_BY_OUTPUT = {
    "r2": metrics.r2_score,
    "neg_mean_absolute_error": metrics.mean_absolute_error,
    "neg_median_absolute_error": metrics.median_absolute_error,
    "neg_mean_squared_error": metrics.mean_squared_error,
    "neg_root_mean_squared_error": metrics.root_mean_squared_error,
}


class TimeByTime(Time):
    """Train at each time, and test at every time. The curve is the diagonal, as :class:`Time` has.

    ``curve.tables["time_by_time"]`` holds ``train_time``, ``test_time`` and the mean ``score``.

    Parameters
    ----------
    width, step : float, optional
        As for :class:`Time`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from fdc_tracking import Dataset, TimeByTime, compute_curve
    >>> X, y = load_iris(return_X_y=True)
    >>> data = Dataset(X, y, units=["n1"] * 4, times=[0, 50, 100, 150])
    >>> table = compute_curve(GaussianNB(), data, sweep=TimeByTime()).tables["time_by_time"]
    >>> table.pivot(index="train_time", columns="test_time", values="score").shape
    (4, 4)
    """

    def plan(self, problem: Problem) -> "TimeByTimePlan":
        plan = super().plan(problem)
        check_size(problem, len(plan.x) ** 2, plan.draws)
        axis = replace(plan.axis, role="time by time")
        own = (plan.windows, plan.series, plan.is_summed, _input_orders(plan))
        return TimeByTimePlan(problem, axis, plan.x, plan.draws, *own)


def _input_orders(plan: TimePlan) -> tuple[IntArray, ...]:
    """Return the order that sorts each window's inputs by unit. Without units, they are so."""
    inputs = [plan.series[window] for window in plan.windows]
    if plan.problem.units is None:
        inputs = [np.arange(len(series)) for series in inputs]
    elif plan.is_summed:
        inputs = [pd.unique(series) for series in inputs]
    every = np.unique(np.concatenate(inputs))
    for time, series in zip(plan.x, inputs, strict=True):
        if len(lacking := np.setdiff1d(every, series)):
            what = "has fewer columns"
            if plan.problem.units is not None:
                unit = list(plan.problem.units)[int(np.argmax(plan.series == lacking[0]))]
                what = f"lacks a column of {str(unit)!r}"
            raise DataError(
                f"a model can be tested at another time only on the same units, and "
                f"{plan.problem.name} {what} at time {time}. Leave out the unit or the time, or "
                "use sweep=time."
            )
    return tuple(np.argsort(series) for series in inputs)


@dataclass(frozen=True, eq=False)
class TimeByTimePlan(TimePlan):
    input_orders: tuple[IntArray, ...]

    kind = "time_by_time"

    def tasks(self) -> list[Task]:
        return [
            task._replace(points=task.points[first : first + TIMES_PER_TASK])
            for task in self.whole_tasks()
            for first in range(0, len(self.x), TIMES_PER_TASK)
        ]

    def for_fold(self, fold: int) -> TaskScorer:
        problem, count = without_column_names(self.fitted_problem), len(self.x)
        valid = take_rows(problem.X, problem.folds[fold].valid)
        by_unit = [self.columns(point, 0)[order] for point, order in enumerate(self.input_orders)]
        every_time = _one_below_another([take_columns(valid, columns) for columns in by_unit])
        at_once = all(s.standard for s in problem.scorers) and _predicts_row_by_row(problem)
        problem, scaler = _scaled_at_once(problem, fold) if at_once else (problem, None)
        refitter, has_fitted = Refitter(_with_quick_scorers(problem), fold), False
        # Checks cost as much as a small fit. The settings need one, and the values have had theirs.
        has_steps = any(hasattr(part, "fit") for part in parts_of(problem.estimator)[1:])
        is_checked = scaler is not None and not has_steps

        def cell_and_row(point: int) -> tuple[Cell, FloatArray]:
            nonlocal has_fitted
            columns = self.columns(point, 0)
            with config_context(skip_parameter_validation=has_fitted, assume_finite=is_checked):
                model, cell = refitter.fit_and_score(columns=columns)
            if model is None:
                return cell, np.tile(cell.scores[VALID], (count, 1))
            X, has_fitted = take_columns(every_time, np.argsort(self.input_orders[point])), True
            if isinstance(X, pd.DataFrame):
                X = X.set_axis(valid.columns[columns], axis=1)
            elif scaler:
                X -= scaler.mean_[columns]
                X /= scaler.scale_[columns]
            with config_context(skip_parameter_validation=at_once, assume_finite=is_checked):
                row = _scores_over_time(refitter, model, X, at_once=at_once)
            row[point] = cell.scores[VALID]  # whatever the rounding of a longer product
            return cell, row

        def score(task: Task) -> TaskResult:
            cells, rows = zip(*map(cell_and_row, paced(task.points)), strict=True)
            names = [str(at) for at in range(len(problem.scorers))]
            table = pd.DataFrame(np.vstack(rows), columns=names)
            return replace(TaskResult.of_cells(task, cells), tables={MATRIX: table})

        return score

    def kept_tables(self, tables: Tables, scores: Mapping[str, Scores]) -> Tables:
        """Return each scorer's mean matrix, and the cells of its best row, by which to test it."""
        kept, x, folds = self._matrices(tables), self.x, range(len(self.problem.folds))
        for (ending, cells), diagonal in zip(self._cells(tables), scores.values(), strict=False):
            row = cells[diagonal.best_point()]
            kept[BEST_ROW + ending] = _table(row, test_time=x, fold=folds, draw=range(self.draws))
        return kept

    def kept_of_shuffle(self, tables: Tables, *, is_real: bool) -> Tables:
        """Return just the best cell, which is all that a test of every cell needs."""
        if is_real:
            return self._matrices(tables)
        return {
            BEST_CELL + ending: pd.DataFrame({"score": [np.fmax.reduce(_mean(cells), None)]})
            for ending, cells in self._cells(tables)
        }

    def _matrices(self, tables: Tables) -> dict[str, pd.DataFrame]:
        return {
            MATRIX + ending: _table(_mean(cells), train_time=self.x, test_time=self.x)
            for ending, cells in self._cells(tables)
        }

    def _cells(self, tables: Tables) -> Iterator[tuple[str, FloatArray]]:
        """Yield each scorer's ending, and its scores as (training time, test time, fold, draw)."""
        shape = (len(self.problem.folds), -1, len(self.x), len(self.x))
        for at, scorer in enumerate(self.problem.scorers):
            cells = np.asarray(tables[MATRIX][str(at)]).reshape(shape).transpose(2, 3, 0, 1)
            yield f" {scorer.name}" if at else "", cells


def _mean(cells: FloatArray) -> FloatArray:
    """Return the mean over draws and folds; NaN where a fold has no score."""
    return np.asarray(mean_of_scored(cells, axis=3).mean(axis=2))


def _table(scores: FloatArray, **axes: Sequence[Any]) -> pd.DataFrame:
    index = pd.MultiIndex.from_product(axes.values(), names=list(axes))
    return pd.DataFrame({"score": scores.ravel()}, index).reset_index()


def _one_below_another(blocks: Sequence[Matrix]) -> Matrix:
    if isinstance(blocks[0], pd.DataFrame):
        numbered = (block.set_axis(range(block.shape[1]), axis=1) for block in blocks)
        return pd.concat(numbered, ignore_index=True)
    return sparse.vstack(blocks, "csr") if sparse.issparse(blocks[0]) else np.vstack(blocks)


def _predicts_row_by_row(problem: Problem) -> bool:
    """Return whether a row's prediction is known not to depend on the rows that come with it."""
    return problem.role != "clusterer" and all(
        type(part).__module__.startswith(("sklearn.", "fdc_tracking."))
        and not isinstance(part, FunctionTransformer)
        for part in parts_of(problem.estimator)
        if hasattr(part, "fit")
    )


def _scaled_at_once(problem: Problem, fold: int) -> tuple[Problem, StandardScaler | None]:
    """Take a scaler out of the model, and fit it to all times. It treats each column alone."""
    X, (first, *rest), data = problem.X, steps_of(problem.estimator), problem.data
    is_scaled = type(first) is StandardScaler and first.with_mean is first.with_std is True
    is_pair = len(rest) == 1 and type(problem.estimator) is Pipeline
    is_plain = isinstance(X, np.ndarray) and X.dtype == float and np.isfinite(X).all()
    if not (is_scaled and is_pair and is_plain) or data.params or data.weights is not None:
        return problem, None
    # Column by column in memory, as a time's own columns are, so that the sums round alike.
    scaler = StandardScaler().fit(np.asfortranarray(X[problem.folds[fold].train]))
    scaled = problem.with_features((X - scaler.mean_) / scaler.scale_)
    return replace(scaled, estimator=rest[0]), scaler


def _scores_over_time(
    refitter: Refitter, model: Estimator, X: Matrix, *, at_once: bool
) -> FloatArray:
    """Return (test time, scorer), given the validation rows of all times."""
    problem, valid = refitter.problem, refitter.sides[VALID]
    times = np.arange(X.shape[0]).reshape(-1, len(valid))
    if at_once:
        with suppress(ValueError):  # time by time, a failure costs only the scores that it concerns
            predictions = _AllTimes(model, X, len(times))
            return np.column_stack([predictions.scores(each, valid) for each in problem.scorers])
    alone = Refitter(problem, refitter.fold, scored=(VALID,))
    alone.sides = refitter.sides  # which are cut already
    cells = (alone.score(model, [refitter.X[TRAIN], take_rows(X, rows)]) for rows in times)
    return np.array([cell.scores[VALID] for cell in cells])


class _AllTimes:
    """A stand-in for a model, which predicts for all times in one call and hands out one's."""

    def __init__(self, model: Estimator, X: Matrix, n_times: int) -> None:
        self._model, self._X, self._n_times, self._time = model, X, n_times, 0
        self._made: dict[str, Any] = {}

    def scores(self, scorer: Scorer, valid: DataSplit) -> FloatArray:
        """Return each time's score."""
        if isinstance(scorer.call, _QuickScorer):
            return scorer.call.by_time(self, valid.y)
        return np.array([scorer.score(self._at(time), valid) for time in range(self._n_times)])

    def _at(self, time: int) -> "_AllTimes":
        self._time = time
        return self

    def by_time(self, method: str) -> Any:
        """Return what a method of the model gives, as (time, row, ...)."""
        if method not in self._made:
            made = np.asarray(getattr(self._model, method)(copy_of(self._X)))
            self._made[method] = made.reshape(self._n_times, -1, *made.shape[1:])
        return self._made[method]

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._model, name)
        if not name.startswith(("predict", "decision_function")):
            return found

        def prediction(X: Matrix) -> Any:
            return self.by_time(name)[self._time]

        prediction.__name__ = name  # by which scikit-learn knows what it was given
        return prediction

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self._model)


@dataclass(frozen=True)
class _QuickScorer:
    """A usual scorer, for all times at once. scikit-learn's checks cost more than a fit."""

    measure: str
    positive_label: Any
    classes: NDArray[Any]

    def __call__(self, model: Estimator, X: Matrix, y: Any) -> float:
        return float(self.by_time(_AllTimes(model, X, 1), y)[0])

    def by_time(self, model: _AllTimes, y: Any) -> FloatArray:
        if self.measure == "roc_auc":
            if hasattr(model, "decision_function"):
                decisions = model.by_time("decision_function")
            else:
                decisions = model.by_time("predict_proba")[:, :, 1]
            positives, negatives = (np.sort(decisions[:, y == c]) for c in self.classes[::-1])
            half_wins = [
                (below.searchsorted(above) + below.searchsorted(above, "right")).sum()
                for above, below in zip(positives, negatives, strict=True)
            ]
            areas = np.array(half_wins) / (2 * positives.shape[1] * negatives.shape[1])
            return np.where(np.isfinite(decisions).all(axis=1), areas, np.nan)
        predicted = model.by_time("predict").reshape(-1, len(y))
        if function := _BY_OUTPUT.get(self.measure):
            scores = function(
                np.tile(y, (len(predicted), 1)).T, predicted.T, multioutput="raw_values"
            )
            return np.asarray(scores if self.measure == "r2" else -scores)
        predicted, truth = (np.searchsorted(self.classes, labels) for labels in (predicted, y))
        counts = ConfusionCounts(predicted, truth, self.classes.tolist())
        with np.errstate(all="ignore"):  # for a class that is never predicted
            return counts.score(self.measure, self.positive_label)


def _with_quick_scorers(problem: Problem) -> Problem:
    if problem.y is None or problem.y.ndim > 1 or problem.data.weights is not None:
        return problem
    known = CLASS_MEASURES | {"roc_auc"} if problem.role == "classifier" else _BY_OUTPUT
    classes = np.unique(problem.y)
    scorers = (
        replace(each, call=_QuickScorer(each.metric.scale, each.positive_label, classes))
        if each.standard and each.metric.measure in known
        else each
        for each in problem.scorers
    )
    return replace(problem, scorers=tuple(scorers))

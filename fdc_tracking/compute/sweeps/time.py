"""Score against time: a model for each bin, or for each window of summed bins."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from fdc_tracking.compute.arrays import column_names, is_numeric, take_columns
from fdc_tracking.compute.estimators import Estimator
from fdc_tracking.compute.problem import Problem
from fdc_tracking.compute.problem.problem import ColumnTimes
from fdc_tracking.compute.sweeps.plan import ColumnsPlan, Saving, refuse_fixed_columns
from fdc_tracking.curve import Axis, Curve, IntArray
from fdc_tracking.errors import ConfigError, DataError
from fdc_tracking.kept import SummedColumns

SLACK, MOST_ROUNDING = 1e-3, 0.25  # of a bin; times are written with few digits
FINE_ENOUGH = 10  # bins, from which a length may be rounded down to whole ones


@dataclass(frozen=True)
class Time:
    """Refit on each time bin of a dataset that has ``times``. x is where a bin or window starts.

    Parameters
    ----------
    width : float, optional
        The length of a window, in the data's own time. Each unit's bins within it are summed.
    step : float, optional
        From one window's start to the next. By default, one bin.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from fdc_tracking import Dataset, Time, compute_curve
    >>> X, y = load_iris(return_X_y=True)
    >>> data = Dataset(X, y, units=["n1"] * 4, times=[0, 50, 100, 150])
    >>> compute_curve(GaussianNB(), data, sweep=Time(width=100)).x
    (0, 50, 100)
    """

    width: float | None = None
    step: float | None = None

    def plan(self, problem: Problem) -> "TimePlan":
        if (bins := problem.bins) is None:
            raise DataError(
                f"{problem.name} has no time bins to sweep over. In a table, give dataset.units "
                "a second group for the time, as in '(.*)__t(.*)'. For NWB, set dataset.window "
                "and dataset.bin."
            )
        refuse_fixed_columns(problem)
        count = math.floor(_in_bins("width", self.width, bins))
        firsts = _first_bins(bins, count, _in_bins("step", self.step, bins))
        starts, times = bins.starts[firsts], bins.of_column
        lasts = zip(starts, bins.starts[firsts + count - 1], strict=True)
        windows = tuple(np.flatnonzero((times >= start) & (times <= last)) for start, last in lasts)
        if count > 1:
            _refuse_unsummable(problem, bins)
        width = _clean(count * bins.width) if count > 1 else None
        axis = Axis("time", role="time", unit=bins.unit, width=width)
        are_whole = np.array_equal(starts, np.round(starts))
        x = tuple(int(start) if are_whole else _clean(start) for start in starts)
        series = _series(problem, bins)
        return TimePlan(problem, axis, x, problem.usual_draws, windows, series, count > 1)


@dataclass(frozen=True, eq=False)
class TimePlan(ColumnsPlan):
    windows: tuple[IntArray, ...]  # each one's columns, ascending
    series: IntArray  # for each column; those of one series are summed within a window
    is_summed: bool

    kind = "time"
    varies = "columns"

    @property
    def widest(self) -> int:
        return max(map(len, self._fitted_columns))

    @property
    def saving(self) -> Saving | None:
        if len(self.x) < 4 * FINE_ENOUGH or not self.problem.bins:
            return None
        width = self.problem.bins.width
        step = width * round(4 * float(np.median(np.diff(np.array(self.x)))) / width)
        return Saving("step", _clean(step), 1 / 4)

    @property
    def fitted_problem(self) -> Problem:
        """The problem with the sums of all windows side by side."""
        if not self.is_summed:
            return self.problem
        X = self.problem.X
        sums = [self._summing(own).transform(take_columns(X, own)) for own in self.windows]
        return self.problem.with_features(np.hstack(sums))

    @cached_property
    def _fitted_columns(self) -> Sequence[IntArray]:
        """Each window's columns in ``fitted_problem``."""
        if not self.is_summed:
            return self.windows
        ends = np.cumsum([len(np.unique(self.series[columns])) for columns in self.windows])
        return np.split(np.arange(ends[-1]), ends[:-1])

    def columns(self, point: int, draw: int) -> IntArray:
        return self._fitted_columns[point]

    def columns_at(self, point: int, curve: Curve) -> IntArray:
        return self.windows[point]

    def model_at(self, point: int, curve: Curve) -> Estimator:
        model = clone(self.problem.estimator)
        summing = self._summing(self.windows[point])
        return Pipeline([("sum", summing), ("model", model)]) if self.is_summed else model

    def _summing(self, columns: IntArray) -> SummedColumns:
        return SummedColumns(pd.factorize(self.series[columns])[0].tolist())


def _in_bins(key: str, length: Any, bins: ColumnTimes) -> float:
    if length is None:
        return 1
    if isinstance(length, bool) or not isinstance(length, Real) or not 0 < float(length) < math.inf:
        raise ConfigError(f"sweep.{key} is {length!r}. Give a length of time above 0.")
    count = float(length) / bins.width
    steps = np.diff(bins.starts) / bins.width
    rounding = min(np.abs(steps - np.rint(steps)).max(initial=0), MOST_ROUNDING)
    if round(count) and abs(count - round(count)) <= SLACK + rounding:
        return round(count)
    if count < FINE_ENOUGH:
        raise ConfigError(
            f"sweep.{key}={length} is no whole number of bins, which are "
            f"{_timed(bins.width, bins)} long. Try {max(round(count), 1) * bins.width:.9g}."
        )
    return count


def _first_bins(bins: ColumnTimes, count: int, step: float) -> IntArray:
    """Return the first bin of each window that has all its bins."""
    starts = bins.starts
    # Counted step by step, since times may have been rounded, as 33, 67, 100.
    places = np.r_[0, np.cumsum(np.maximum(np.rint(np.diff(starts) / bins.width), 1))]
    is_whole = np.searchsorted(places, places + count) - np.arange(len(starts)) >= count
    is_due = np.diff(np.floor((places + SLACK) / step), prepend=-1) > 0
    if not (is_whole & is_due).any():
        raise ConfigError(
            f"no window of {_timed(count * bins.width, bins)} fits inside the data, whose bins "
            f"run from {starts[0]:.9g} to {_timed(starts[-1] + bins.width, bins)}. "
            "Lower sweep.width."
        )
    return np.flatnonzero(is_whole & is_due)


def _series(problem: Problem, bins: ColumnTimes) -> IntArray:
    """Number each column's series. A unit's columns at one time, such as lags, stay apart."""
    units = column_names(problem.X) if problem.units is None else list(problem.units)
    table = pd.DataFrame({"unit": pd.factorize(pd.Series(units))[0], "time": bins.of_column})
    table["turn"] = table.groupby(["unit", "time"], dropna=False).cumcount()
    return np.asarray(table.groupby(["unit", "turn"], sort=False).ngroup())


def _refuse_unsummable(problem: Problem, bins: ColumnTimes) -> None:
    timed = take_columns(problem.X, np.flatnonzero(~np.isnan(bins.of_column)))
    if problem.units is None or hasattr(timed, "tocsr") or not is_numeric(timed):
        raise DataError(
            "sweep.width sums each unit's bins, so it needs units, and a dense table of numbers. "
            "Leave it out, or give the dataset those."
        )


def _clean(time: float) -> float:
    return float(f"{time:.12g}")


def _timed(time: float, bins: ColumnTimes) -> str:
    return f"{time:.9g} {bins.unit}".rstrip()

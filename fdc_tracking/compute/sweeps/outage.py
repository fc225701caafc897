"""Score against the number of features that still work, with no retraining."""

import numpy as np
import pandas as pd
from scipy import sparse

from fdc_tracking.compute.arrays import Matrix, is_numeric
from fdc_tracking.compute.fitting.refit import TRAIN, Refitter
from fdc_tracking.compute.problem import Problem
from fdc_tracking.compute.sweeps.dropping import RandomSubsets, SubsetPlan
from fdc_tracking.compute.tasks import Cell, TaskResult, TaskScorer
from fdc_tracking.curve import IntArray
from fdc_tracking.errors import ConfigError


class OutagePlan(SubsetPlan):
    kind = "outage"

    def for_fold(self, fold: int) -> TaskScorer:
        refitter = Refitter(self.problem, fold)
        model, intact = refitter.fit_and_score()
        resting = resting_values(refitter.X[TRAIN])

        def cell(point: int, draw: int) -> Cell:
            if model is None:
                return intact
            working = self.columns(point, draw)
            return refitter.score(model, [_with_outage(X, working, resting) for X in refitter.X])

        return lambda task: TaskResult.of_cells(task, [cell(p, task.draw) for p in task.points])


class Outage(RandomSubsets):
    """Train once on everything; then all but a random subset read as their training mean.

    Parameters
    ----------
    sizes, draws, seed, units
        As for :class:`Dropping`, whose subsets these are too.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from fdc_tracking import Outage, compute_curve, load_dataset
    >>> curve = compute_curve(GaussianNB(), load_dataset("iris"), sweep=Outage(draws=3))
    >>> curve.x, curve.subsets.retrained
    ((1, 2, 3, 4), False)
    """

    def plan(self, problem: Problem) -> OutagePlan:
        if not hasattr(problem.estimator, "predict"):
            raise ConfigError("sweep=outage needs an estimator that can predict on changed rows.")
        return self._lay_out(OutagePlan, problem, retrained=False)


def resting_values(X: Matrix) -> Matrix:
    """Each column's training mean; for text, its commonest value."""
    if sparse.issparse(X):
        return np.ravel(X.mean(axis=0))
    if is_numeric(X):
        return np.nanmean(np.asarray(X, dtype=float), axis=0)
    columns = [column for _, column in pd.DataFrame(X).infer_objects().items()]
    return np.array(
        [
            column.mean() if pd.api.types.is_numeric_dtype(column) else column.mode().get(0)
            for column in columns
        ],
        dtype=object,
    )


def _with_outage(X: Matrix, working: IntArray, resting: Matrix) -> Matrix:
    failed = np.setdiff1d(np.arange(X.shape[1]), working)
    if isinstance(X, pd.DataFrame) and not is_numeric(X):
        frame = X.copy()
        for at in failed:
            dtype = X.dtypes.iloc[at]
            kept_dtype = float if pd.api.types.is_numeric_dtype(dtype) else dtype
            frame.isetitem(at, pd.Series(resting[at], index=X.index, dtype=kept_dtype))
        return frame
    values = X.toarray() if sparse.issparse(X) else np.asarray(X)
    # Counts become floats, since their mean is no whole number.
    values = values.astype(values.dtype if values.dtype.kind in "fO" else resting.dtype)
    values[:, failed] = resting[failed]
    if isinstance(X, pd.DataFrame):
        return pd.DataFrame(values, index=X.index, columns=X.columns, copy=False)
    return type(X)(values) if sparse.issparse(X) else values

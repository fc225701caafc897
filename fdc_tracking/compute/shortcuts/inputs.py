"""Which pipelines, data and scorers the shortcuts take, and to what tolerance."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from fdc_tracking.compute.arrays import Matrix, is_numeric
from fdc_tracking.compute.estimators import name_of, parts_of, steps_of
from fdc_tracking.compute.problem import Problem
from fdc_tracking.compute.shortcuts.family import Rules, flag, refuse_unknown_settings
from fdc_tracking.compute.shortcuts.metrics import CLASS_SCORERS, ERROR_SCORERS
from fdc_tracking.compute.shortcuts.ranking import GRADED_MEASURES
from fdc_tracking.compute.shortcuts.rows import Declined
from fdc_tracking.curve import FloatArray

# Steps that treat each column alone.
COLUMN_STEPS: dict[type, Rules] = {
    SimpleImputer: {"keep_empty_features": flag},
    StandardScaler: {"with_mean": flag, "with_std": flag},
}

# Ten times what the shortcuts promise.
TOLERANCE, FLOAT32_TOLERANCE = 1e-8, 1e-4


def refuse_unknown_inputs(problem: Problem, *, grades: bool) -> None:
    """``grades`` says whether the family gives scores of decisions and probabilities."""
    _check_steps(problem)
    _check_data(problem)
    known = CLASS_SCORERS if problem.role == "classifier" else ERROR_SCORERS
    for scorer in problem.scorers:
        if scorer.standard and scorer.metric.measure in GRADED_MEASURES:
            if not grades or problem.role != "classifier":
                raise Declined(
                    f"no shortcut computes {scorer.name} for {name_of(problem.estimator)}"
                )
            if dtypes_of(problem.X) == {np.dtype(np.float32)}:
                raise Declined(f"no shortcut computes {scorer.name} in float32")
        elif not scorer.standard or scorer.metric.measure not in known:
            kind = "the scorer" if scorer.standard else "the custom scorer"
            raise Declined(f"no shortcut computes {kind} {scorer.name}")


def dtypes_of(X: Matrix) -> set[Any]:
    return set(X.dtypes) if isinstance(X, pd.DataFrame) else {X.dtype}


def _check_steps(problem: Problem) -> None:
    for part in parts_of(problem.estimator):
        if isinstance(part, Pipeline) and type(part) is not Pipeline:
            raise Declined(f"no shortcut serves {type(part).__name__}")
    for step in steps_of(problem.estimator)[:-1]:
        if type(step) not in COLUMN_STEPS:
            raise Declined(f"no shortcut serves behind {type(step).__name__}")
        refuse_unknown_settings(step, COLUMN_STEPS[type(step)])


def _check_data(problem: Problem) -> None:
    X = problem.X
    if problem.data.weights is not None or problem.data.params:
        raise Declined("no shortcut serves weights or other arguments of fit")
    if sparse.issparse(X):
        raise Declined("no shortcut serves sparse data")
    if X.ndim != 2 or not is_numeric(X):
        raise Declined("the data is not a table of plain numbers")
    dtypes = dtypes_of(X)
    # scikit-learn computes in float32 for just those subsets that hold nothing wider.
    if dtypes != {np.dtype(np.float32)}:
        for dtype in sorted(dtypes, key=str):
            if dtype.kind not in "iu" and dtype != np.float64:
                mixed = " mixed with others" * (dtype == np.float32)
                raise Declined(f"no shortcut serves {dtype} columns{mixed}")
    if problem.role == "classifier" and np.asarray(problem.y).ndim > 1:
        raise Declined("no shortcut serves several columns of classes")


def tolerance(problem: Problem, fold: int, expected: FloatArray | float) -> FloatArray:
    """(side, scorer). An error is measured against the dummy's, if that is more."""
    is_error = [scorer.metric.is_error for scorer in problem.scorers]
    units = np.fmax(np.abs(expected), np.where(is_error, np.abs(problem.baseline[fold]), 1))
    is_rough = problem.role == "regressor" and np.dtype(np.float32) in dtypes_of(problem.X)
    return np.asarray(units * (FLOAT32_TOLERANCE if is_rough else TOLERANCE))

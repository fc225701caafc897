"""How far a shortcut's score may be from a refit's."""

import numpy as np

from fdc_tracking.compute.problem import Problem
from fdc_tracking.compute.shortcuts.inputs import dtypes_of
from fdc_tracking.curve import FloatArray

# Ten times what the shortcuts promise.
TOLERANCE, FLOAT32_TOLERANCE = 1e-8, 1e-4


def tolerance(problem: Problem, fold: int, expected: FloatArray | float) -> FloatArray:
    """(side, scorer). An error is measured against the dummy's, if that is more."""
    is_error = [scorer.metric.is_error for scorer in problem.scorers]
    units = np.fmax(np.abs(expected), np.where(is_error, np.abs(problem.baseline[fold]), 1))
    is_rough = problem.role == "regressor" and np.dtype(np.float32) in dtypes_of(problem.X)
    return np.asarray(units * (FLOAT32_TOLERANCE if is_rough else TOLERANCE))

"""A few columns that stand for the data, where measuring all would cost too much."""

import numpy as np
import pandas as pd
from scipy import sparse

from fdc_tracking.compute.arrays import Matrix
from fdc_tracking.compute.estimators import Estimator, parts_of
from fdc_tracking.curve import FloatArray

CELLS, FEWEST_COLUMNS, MOST_COLUMNS = 2**17, 8, 256
TINY = 0.01


def some_columns(X: Matrix) -> FloatArray:
    """Evenly spaced numeric columns as (column, row), with NaN at gaps."""
    if isinstance(X, pd.DataFrame):
        usable = np.flatnonzero([dtype.kind in "biuf" for dtype in X.dtypes])
    else:
        usable = np.arange(X.shape[1] if X.ndim > 1 and X.dtype.kind in "biuf" else 0)
    if not len(usable):
        return np.empty((0, X.shape[0]))
    count = min(int(np.clip(CELLS // X.shape[0], FEWEST_COLUMNS, MOST_COLUMNS)), len(usable))
    chosen = usable[np.linspace(0, len(usable) - 1, count).round().astype(int)]
    if isinstance(X, pd.DataFrame):
        values = X.iloc[:, chosen].to_numpy(float, na_value=np.nan)
    elif sparse.issparse(X):
        values = X[:, chosen].toarray()
    else:  # of a unit with several bins, the middle one
        values = X[(slice(None), chosen, *(length // 2 for length in X.shape[2:]))]
    columns = np.array(values.T, dtype=float, order="C")
    columns[np.isinf(columns)] = np.nan
    return columns


def are_tiny_and_unscaled(columns: FloatArray, estimator: Estimator) -> bool:
    """Whether a penalty of the usual size would drown them."""
    is_scaled = any(type(part).__name__.endswith("Scaler") for part in parts_of(estimator))
    ranges = np.fmax.reduce(columns, axis=1) - np.fmin.reduce(columns, axis=1)
    return not is_scaled and bool(0 < np.fmax.reduce(ranges, initial=0) < TINY)

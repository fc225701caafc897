"""The same few operations on frames, arrays and sparse matrices, each kept in its own type."""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from fdc_tracking.curve import FloatArray, IntArray

Matrix = Any  # DataFrame, ndarray or CSR

SUBSAMPLE_VALUES, FEWEST_COLUMNS, MOST_COLUMNS = 2**17, 8, 256
FIRST_ROWS = 100


def as_matrix(X: Any) -> Matrix:
    if isinstance(X, pd.DataFrame):
        return X
    if sparse.issparse(X):
        return X.tocsr()
    array = np.asarray(X)
    # numpy turns every cell of a mixed list into text.
    return np.asarray(X, dtype=object) if array.dtype.kind == "U" else array


def take_rows(X: Matrix, rows: IntArray) -> Matrix:
    return X.iloc[rows] if isinstance(X, pd.DataFrame | pd.Series) else X[rows]


def take_columns(X: Matrix, columns: IntArray | None) -> Matrix:
    if columns is None:
        return X
    return X.iloc[:, columns] if isinstance(X, pd.DataFrame) else X[:, columns]


def copy_of(X: Matrix | None) -> Matrix:
    """Return a copy in the same layout, since that sets the order of sums."""
    return X.copy(order="K") if isinstance(X, np.ndarray) else X if X is None else X.copy()


def column_labels(X: Matrix) -> list[Any]:
    return list(X.columns if isinstance(X, pd.DataFrame) else range(X.shape[1]))


def column_names(X: Matrix) -> tuple[str, ...]:
    """Return the columns' names as scikit-learn gives them."""
    return tuple(name if isinstance(name, str) else f"x{name}" for name in column_labels(X))


def dtypes_of(X: Matrix) -> list[Any]:
    """Return the dtype of each column of a frame, or the one dtype of anything else."""
    return list(X.dtypes) if isinstance(X, pd.DataFrame) else [X.dtype]


def is_numeric(X: Matrix) -> bool:
    return all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in set(dtypes_of(X)))


def constant_columns(X: Matrix, *, nan_counts: bool) -> NDArray[np.bool_]:
    """Return which columns hold one value. NaN is a second one only if ``count_missing``."""
    if sparse.issparse(X):
        return np.asarray(np.ravel(X.min(axis=0).toarray() == X.max(axis=0).toarray()))
    if not is_numeric(X):
        return np.asarray(pd.DataFrame(X).nunique(dropna=not nan_counts) <= 1)
    values = np.asarray(X, dtype=float) if isinstance(X, pd.DataFrame) else X
    others = (0, *range(2, values.ndim))
    if len(values) > FIRST_ROWS:  # in which most columns vary already
        constant = constant_columns(values[:FIRST_ROWS], nan_counts=nan_counts)
        if not constant.any():
            return constant
    low, high = np.fmin.reduce(values, others), np.fmax.reduce(values, others)
    constant = low == high
    if nan_counts:
        constant &= ~np.isnan(values).any(others)
    return np.asarray(constant | np.isnan(low))


def column_std(X: Matrix) -> FloatArray:
    if sparse.issparse(X):
        X = X.astype(float)
        variance = np.ravel(X.multiply(X).mean(axis=0)) - np.ravel(X.mean(axis=0)) ** 2
        return np.asarray(np.sqrt(np.maximum(variance, 0)))
    return np.asarray(np.nanstd(np.asarray(X, dtype=float), axis=0))


def column_subsample(X: Matrix) -> FloatArray:
    """Return evenly spaced numeric columns as (column, row), with NaN where missing."""
    if isinstance(X, pd.DataFrame):
        usable = np.flatnonzero([dtype.kind in "biuf" for dtype in X.dtypes])
    else:
        usable = np.arange(X.shape[1] if X.ndim > 1 and X.dtype.kind in "biuf" else 0)
    if not len(usable):
        return np.empty((0, X.shape[0]))
    wanted = int(np.clip(SUBSAMPLE_VALUES // X.shape[0], FEWEST_COLUMNS, MOST_COLUMNS))
    chosen = usable[np.linspace(0, len(usable) - 1, min(wanted, len(usable))).round().astype(int)]
    if isinstance(X, pd.DataFrame):
        values = X.iloc[:, chosen].to_numpy(float, na_value=np.nan)
    elif sparse.issparse(X):
        values = X[:, chosen].toarray()
    else:  # of a unit with several bins, the middle one
        values = X[(slice(None), chosen, *(length // 2 for length in X.shape[2:]))]
    columns = np.array(values.T, dtype=float, order="C")
    columns[np.isinf(columns)] = np.nan
    return columns


def digest(*parts: Matrix | None) -> str:
    """Return a hash of the values alone: the same for a frame and its array, on any release."""
    return list(running_digests(*parts))[-1]


def running_digests(*parts: Matrix | None) -> Iterator[str]:
    """Yield the digest of the first part, of the first two, and so on, reading each once."""
    hasher = hashlib.sha256()
    for part in parts:
        if part is not None:
            for chunk in _as_bytes(part):
                hasher.update(chunk)
        yield hasher.hexdigest()[:32]


def _as_bytes(X: Matrix) -> Iterator[bytes | memoryview]:
    yield repr(tuple(X.shape)).encode()
    for piece in (X.data, X.indices, X.indptr) if sparse.issparse(X) else (X,):
        if not is_numeric(piece):
            yield pd.DataFrame(piece).to_csv(index=False, header=False).encode()
            continue
        # In blocks, so that a large table is never copied whole.
        rows = piece.iloc if isinstance(piece, pd.DataFrame) else piece
        step = max(1, 2**18 * len(piece) // max(piece.size, 1))
        for start in range(0, len(piece), step):
            yield np.ascontiguousarray(rows[start : start + step], dtype="<f8").data

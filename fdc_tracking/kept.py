"""The first steps of a model fitted on chosen or summed columns. Logged models name them."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline


class KeptColumns(TransformerMixin, BaseEstimator):
    """Select columns: of a frame by name, or of an array of all the columns or of just these."""

    def __init__(self, positions: list[int], names: list[str], n_columns: int) -> None:
        self.positions, self.names, self.n_columns = positions, names, n_columns

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def transform(self, X: Any) -> Any:
        is_frame = isinstance(X, pd.DataFrame)
        if is_frame and set(self.names) <= set(X.columns):
            return X[self.names].to_numpy()
        X = X if is_frame else X.tocsr() if sparse.issparse(X) else np.asarray(X)
        if X.shape[1] == self.n_columns:
            return X.iloc[:, self.positions] if is_frame else X[:, self.positions]
        if X.shape[1] != len(self.positions) or (is_frame and isinstance(X.columns[0], str)):
            raise ValueError(f"the model needs all {self.n_columns} columns, or just {self.names}.")
        return X


class SummedColumns(TransformerMixin, BaseEstimator):
    """Sum the columns that share a number in ``sums``, which are numbered from 0."""

    def __init__(self, sums: list[int]) -> None:
        self.sums = sums

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def transform(self, X: Any) -> Any:
        order = np.argsort(self.sums, kind="stable")
        starts = np.searchsorted(np.take(self.sums, order), np.arange(max(self.sums) + 1))
        return np.add.reduceat(np.asarray(X, dtype=float)[:, order], starts, axis=1)

    def __sklearn_is_fitted__(self) -> bool:
        return True


class SummedBins(TransformerMixin, BaseEstimator):
    """Sum each feature from the columns of a frame that ``parts`` lists for it."""

    def __init__(self, parts: dict[str, list[str]]) -> None:
        self.parts = parts

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        given = getattr(X, "columns", ())
        if lacking := [
            part for parts in self.parts.values() for part in parts if part not in given
        ]:
            raise ValueError(f"the model sums its own time bins, and needs the columns {lacking}.")
        return pd.DataFrame(
            {
                name: sum((X[part].astype(float) for part in others), X[first])
                for name, (first, *others) in self.parts.items()
            }
        )

    def __sklearn_is_fitted__(self) -> bool:
        return True


def needing_only(model: Any, kept: Any, step: KeptColumns) -> Pipeline:
    """Return ``model``, fitted on ``kept``, behind a step that selects those columns."""
    if isinstance(kept, pd.DataFrame) and all(isinstance(name, str) for name in kept.columns):
        # With scikit-learn's own step, the model loads where this package is not installed.
        by_name = ColumnTransformer(
            [("kept", "passthrough", list(kept.columns))], verbose_feature_names_out=False
        )
        step = by_name.set_output(transform="pandas").fit(kept)
    return Pipeline([("keep", step), ("model", model)])


def takes_either_width(model: Any) -> bool:
    return isinstance(model, Pipeline) and isinstance(model[0], KeptColumns)

"""PCA on some columns, with the others passed through."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from fdc_tracking.errors import ConfigError, DataError, did_you_mean


class SelectivePCA(TransformerMixin, BaseEstimator):
    """Replace ``cols`` by their principal components ``PC1..PCk``, placed before the other columns.

    Parameters
    ----------
    cols : names or positions, default=None
        The columns to decompose; all of them for None.
    n_components, whiten
        As for :class:`sklearn.decomposition.PCA`.
    weight : bool, default=False
        Multiply the components by ``r - median(r) + 1``, where ``r`` is the kept components'
        explained variance ratio.
    as_df : bool, default=True
        Return a DataFrame, with the input's index, rather than an array.

    Attributes
    ----------
    pca_ : PCA, or None where ``cols`` is empty
    weights_ : ndarray, all ones without ``weight``

    Examples
    --------
    >>> from fdc_tracking import SelectivePCA, load_dataset
    >>> X = load_dataset("iris").X
    >>> list(SelectivePCA(cols=[0, 1, 2], n_components=2).fit_transform(X).columns)
    ['PC1', 'PC2', 'petal width (cm)']
    """

    def __init__(
        self,
        cols: Sequence[str | int] | None = None,
        n_components: float | str | None = None,
        whiten: bool = False,
        weight: bool = False,
        as_df: bool = True,
    ) -> None:
        self.cols = cols
        self.n_components = n_components
        self.whiten = whiten
        self.weight = weight
        self.as_df = as_df

    def fit(self, X: Any, y: Any = None) -> Self:
        frame = self._as_frame(X, reset=True)
        self._columns = list(frame.columns)
        self._chosen = column_positions(self.cols, self._columns)
        self._untouched = sorted(set(range(frame.shape[1])) - set(self._chosen))
        self.pca_, self.weights_ = None, np.ones(0)
        if self._chosen:
            # The exact solver: the automatic choice turns to an unseeded one on large data.
            self.pca_ = PCA(self.n_components, whiten=self.whiten, svd_solver="full")
            ratio = self.pca_.fit(frame.iloc[:, self._chosen].to_numpy()).explained_variance_ratio_
            self.weights_ = ratio - np.median(ratio) + 1 if self.weight else np.ones_like(ratio)
        names = list(self.get_feature_names_out())
        for component in names[: len(self.weights_)]:
            if names.count(component) > 1:
                raise DataError(
                    f"the untouched column {component!r} has the name of a component. "
                    "Rename it, or add it to cols."
                )
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        frame = self._as_frame(X, reset=False)
        result = frame.iloc[:, self._untouched]
        if self.pca_ is not None:
            # As an array: under transform_output, PCA gives a frame with an index of its own.
            components = np.asarray(self.pca_.transform(frame.iloc[:, self._chosen].to_numpy()))
            components = components * self.weights_
            result = pd.concat([pd.DataFrame(components, index=frame.index), result], axis=1)
        return self._output(result.set_axis(self.get_feature_names_out(), axis=1))

    def inverse_transform(self, X: Any) -> Any:
        """Return the original columns in their order, as far as the components hold them."""
        check_is_fitted(self)
        frame, names = pd.DataFrame(X), list(self.get_feature_names_out())
        if set(frame.columns) == set(names):
            frame = frame[names]
        if frame.shape[1] != len(names):
            raise DataError(f"X has {frame.shape[1]} columns, but transform gives {len(names)}.")
        n_components = len(self.weights_)
        result = frame.iloc[:, n_components:]
        if self.pca_ is not None:
            components = frame.iloc[:, :n_components].to_numpy(float) / self.weights_
            restored = pd.DataFrame(self.pca_.inverse_transform(components), index=frame.index)
            result = pd.concat([restored, result], axis=1)
        result = result.iloc[:, np.argsort(self._chosen + self._untouched)]
        return self._output(result.set_axis(self._columns, axis=1))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        check_is_fitted(self)
        known = getattr(self, "feature_names_in_", None)
        if input_features is None:
            input_features = known if known is not None else [f"x{name}" for name in self._columns]
        elif known is not None and list(input_features) != list(known):
            raise DataError("input_features is not equal to feature_names_in_")
        elif len(input_features) != self.n_features_in_:
            raise DataError(f"input_features should have length equal to {self.n_features_in_}")
        components = [f"PC{number}" for number in range(1, len(self.weights_) + 1)]
        return np.array(components + [input_features[i] for i in self._untouched], dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self.as_df:
            tags.transformer_tags.preserves_dtype = []  # a frame has no single dtype
        return tags

    def _as_frame(self, X: Any, *, reset: bool) -> pd.DataFrame:
        """Return ``X`` as a frame. Untouched columns may hold anything, so values go unchecked."""
        if not isinstance(X, pd.DataFrame):
            dtype = "numeric" if self.cols is None else None
            checked = validate_data(self, X, reset=reset, dtype=dtype, ensure_all_finite=False)
            return pd.DataFrame(checked)
        if not reset and X.columns.is_unique and set(X.columns) == set(self._columns):
            X = X[self._columns]
        return validate_data(self, X, reset=reset, skip_check_array=True)

    def _output(self, frame: pd.DataFrame) -> Any:
        return frame if self.as_df else frame.to_numpy()


def column_positions(cols: Sequence[str | int] | None, columns: Sequence[Any]) -> list[int]:
    """Return where ``cols`` are in ``columns``. An integer that names none is a position."""
    if cols is None:
        return list(range(len(columns)))
    position_of = {name: position for position, name in enumerate(columns)}
    positions = []
    for col in [cols] if isinstance(cols, str) else cols:
        if col in position_of:
            positions.append(position_of[col])
        elif isinstance(col, Integral) and 0 <= int(col) < len(columns):
            positions.append(int(col))
        else:
            raise ConfigError(
                f"cols names {col!r}, which is no column. {did_you_mean(col, columns)}"
            )
    return list(dict.fromkeys(positions))

"""XGBoost and LightGBM on the user's own labels and column names. Logged models name this path."""

import re
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone, is_classifier
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if

_REFUSED_IN_NAMES = re.compile(r'[][<>{}:,"]')


def needs_adapter(estimator: Any, X: Any, y: Any) -> bool:
    """Return whether a booster within ``estimator`` would refuse these labels or names."""
    libraries = _libraries_of(estimator)
    if "xgboost" in libraries and _are_classes(estimator, y):
        classes = np.unique(y)
        if classes.dtype.kind not in "iuf" or not np.array_equal(classes, range(len(classes))):
            return True
    return bool(libraries) and _plain(X) is not X


class BoosterAdapter(MetaEstimatorMixin, BaseEstimator):
    """Hand ``estimator`` plain column names, and classes counted from 0 if it needs those."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any, **params: Any) -> Self:
        has_classes = _are_classes(self.estimator, y)
        if has_classes:
            self.classes_ = np.unique(y)
        self.codes_classes_ = has_classes and "xgboost" in _libraries_of(self.estimator)
        if isinstance(X, pd.DataFrame):
            self.feature_names_in_ = np.array(X.columns, dtype=object)
        self.estimator_ = clone(self.estimator).fit(_plain(X), self._coded(y), **params)
        return self

    def predict(self, X: Any) -> Any:
        predicted = self.estimator_.predict(_plain(X))
        return self.classes_[predicted.astype(int)] if self.codes_classes_ else predicted

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> Any:
        return self.estimator_.predict_proba(_plain(X))

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))
    def decision_function(self, X: Any) -> Any:
        return self.estimator_.decision_function(_plain(X))

    def score(self, X: Any, y: Any, **params: Any) -> float:
        return float(self.estimator_.score(_plain(X), self._coded(y), **params))

    def _coded(self, y: Any) -> Any:
        return pd.Index(self.classes_).get_indexer(y) if self.codes_classes_ else y

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self.estimator)


def _libraries_of(estimator: Any) -> set[str]:
    parts = [estimator, *estimator.get_params(deep=True).values()]
    bases = (base for part in parts if hasattr(part, "fit") for base in type(part).__mro__)
    return {base.__module__.partition(".")[0] for base in bases} & {"xgboost", "lightgbm"}


def _are_classes(estimator: Any, y: Any) -> bool:
    return is_classifier(estimator) and np.ndim(y) == 1


def _plain(X: Any) -> Any:
    """Return ``X`` with names that boosters take: itself, if none has to change."""
    if not isinstance(X, pd.DataFrame):
        return X
    names = [str(name) for name in X.columns]
    # LightGBM turns spaces into underscores, and then refuses two columns of one name.
    refused = pd.Index([name.replace(" ", "_") for name in names]).duplicated()
    refused |= [bool(_REFUSED_IN_NAMES.search(name)) for name in names]
    if not refused.any():
        return X
    plain = [re.sub(r"\W", "_", name) + f"__{at}" for at, name in enumerate(names)]
    return X.set_axis(np.where(refused, plain, names).tolist(), axis=1)

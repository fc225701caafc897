"""Scoring the clusters of a subset of the columns."""

from functools import cached_property
from itertools import takewhile
from typing import Any

from sklearn.base import BaseEstimator, clone

from fdc_tracking.compute.arrays import Matrix, copy_of
from fdc_tracking.compute.estimators import Estimator, steps_of

_COLUMNWISE_MODULES = ("sklearn.compose", "sklearn.impute", "sklearn.preprocessing")


class Assignment(BaseEstimator):
    """Stands in for a clusterer, so that every scorer sees one assignment of the rows."""

    def __init__(self, model: Estimator, X: Matrix) -> None:
        self.model = model
        self.X = X

    @cached_property
    def _clusters(self) -> Any:
        if hasattr(self.model, "predict"):
            return self.model.predict(copy_of(self.X))
        return steps_of(self.model)[-1].labels_

    def predict(self, X: Matrix) -> Any:
        return self._clusters


def common_space(estimator: Estimator, X_train: Matrix, X_valid: Matrix) -> tuple[Matrix, Matrix]:
    """All columns, filled and scaled as the pipeline would, but not reduced.

    Measured in fewer dimensions, even pure noise has a high silhouette.
    """
    preparing = takewhile(
        lambda step: type(step).__module__.startswith(_COLUMNWISE_MODULES), steps_of(estimator)[:-1]
    )
    for step in preparing:
        fitted = clone(step).fit(copy_of(X_train))
        X_train, X_valid = (fitted.transform(copy_of(side)) for side in (X_train, X_valid))
    return X_train, X_valid

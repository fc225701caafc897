"""A pyfunc model, as scikit-learn's scorers need it."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from fdc_tracking.compute.estimators import name_of
from fdc_tracking.errors import ConfigError, DataError, FitError, cause_of, did_you_mean


class DeployedModel(BaseEstimator):
    """It has no ``fit``. ``output`` names the prediction, where the model returns several."""

    def __init__(self, pyfunc: Any, takes_array: bool, output: str | None) -> None:
        self.pyfunc, self.takes_array, self.output = pyfunc, takes_array, output

    @property
    def label(self) -> str:
        with suppress(Exception):  # most flavours have one of the two, and a function has neither
            return name_of(self.pyfunc.get_raw_model())
        with suppress(Exception):
            return type(self.pyfunc.unwrap_python_model()).__name__
        return "pyfunc"

    def meet(self, X: pd.DataFrame, y: NDArray[Any]) -> None:
        """Refuse a model whose predictions on the intact data cannot be held against ``y``."""
        self._y = y
        self.predict(X)

    def predict(self, X: pd.DataFrame) -> NDArray[Any]:
        try:  # on a copy, which the model may change
            returned = self.pyfunc.predict(np.array(X, order="C") if self.takes_array else X.copy())
        except MemoryError:
            raise
        except Exception as error:
            # MLflow's message on a signature quotes all the data before it gives the cause.
            cause = cause_of(error).rpartition("'. Error: ")[2]
            raise FitError(f"the model cannot predict: {cause}") from error
        predicted = np.asarray(self._chosen(returned))
        if predicted.dtype == object:
            predicted = np.array(predicted.tolist())
        if predicted.shape not in (self._y.shape, (*self._y.shape, 1)):
            raise DataError(
                f"the model returns the shape {predicted.shape}, and the targets have "
                f"{self._y.shape}. It must return one prediction for each row; "
                "if they are a column of a table, name it with predictions=."
            )
        return predicted.reshape(self._y.shape)

    def _chosen(self, returned: Any) -> Any:
        if isinstance(returned, list) and returned and isinstance(returned[0], Mapping):
            returned = pd.DataFrame(returned)
        if not isinstance(returned, pd.DataFrame | Mapping):
            return returned
        names = list(returned)
        if self.output is not None and self.output not in names:
            raise ConfigError(
                f"the model returns no column {self.output!r}. {did_you_mean(self.output, names)}"
            )
        if self.output is not None or len(names) == 1:
            return returned[names[0] if self.output is None else self.output]
        if self._y.ndim == 1:
            raise ConfigError(
                f"the model returns the columns {names}. Name the prediction with predictions=."
            )
        return pd.DataFrame(returned)


class DeployedRegressor(RegressorMixin, DeployedModel):
    pass


class DeployedClassifier(ClassifierMixin, DeployedModel):
    def meet(self, X: pd.DataFrame, y: NDArray[Any]) -> None:
        self._y, self.classes_ = y, np.unique(y)
        predicted = self.predict(X)
        has_fractions = predicted.dtype.kind == "f" and np.any(predicted % 1)
        if has_fractions or set(predicted.ravel().tolist()).isdisjoint(self.classes_.tolist()):
            raise DataError(
                f"the model predicts values such as {np.unique(predicted)[:3].tolist()}, but the "
                f"targets are classes such as {self.classes_[:3].tolist()}. It must return those."
            )

    def predict(self, X: pd.DataFrame) -> NDArray[Any]:
        predicted = super().predict(X)
        # The engine takes classes such as 22.5 as text.
        is_text = predicted.dtype.kind == "f" and self._y.dtype.kind == "U"
        return predicted.astype(str) if is_text else predicted

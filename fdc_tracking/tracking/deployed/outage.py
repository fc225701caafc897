"""The outage of a deployed model: its columns, its predictions and the sweep."""

import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from mlflow.types import DataType, Schema
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from fdc_tracking.compute.arrays import column_names
from fdc_tracking.compute.estimators import name_of
from fdc_tracking.compute.fitting import VALID, Refitter
from fdc_tracking.compute.problem import Problem
from fdc_tracking.compute.sweeps.dropping import OutagePlan, RandomSubsets, fill_values
from fdc_tracking.compute.tasks import Cell, TaskResult, TaskScorer
from fdc_tracking.curve import Curve, Subsets
from fdc_tracking.curve.facts import Model, Order
from fdc_tracking.data.names import units_of
from fdc_tracking.errors import ConfigError, DataError, FitError, cause_of, did_you_mean
from fdc_tracking.sections import as_list

GIVEN, MEAN, ROUNDED, COMMONEST = "given", "mean", "rounded mean", "commonest"

NEED_MORE_THAN_CLASSES = (
    "roc_auc",
    "average_precision",
    "recall_at_fpr",
    "top_k",
    "neg_log_loss",
    "neg_brier",
    "d2_log_loss",
    "d2_brier",
)


@dataclass(frozen=True, eq=False)
class Columns:
    table: pd.DataFrame  # all that the data has
    types: Mapping[int, Any]  # by position, those that the model takes; None for any type

    @classmethod
    def of(cls, table: pd.DataFrame, schema: Schema | None, *, by_name: bool) -> Self:
        """Keep the columns that the signature names, since MLflow hands a model no others."""
        everything = range(table.shape[1])
        specs = schema.inputs if schema else []
        if by_name and schema and schema.has_input_names():
            named = {spec.name: _dtype(spec) for spec in specs}
            types = {at: named[name] for at, name in enumerate(table.columns) if name in named}
        else:  # one tensor, or a type for each position
            types = dict(zip(everything, map(_dtype, specs * len(everything)), strict=False))
        return cls(table, types or dict.fromkeys(everything))

    @property
    def X(self) -> pd.DataFrame:
        return self.table.iloc[:, list(self.types)]

    def units(self, labels: Any) -> list[Any] | None:
        if labels is None:
            return None
        if isinstance(labels, str):
            try:
                labels = units_of(column_names(self.table), labels)[0]
            except DataError as error:
                raise ConfigError(str(error).replace("dataset.", "evaluator_config.", 1)) from None
        elif isinstance(labels, Mapping):
            labels = (
                dict(enumerate(column_names(self.table))) | self._named(labels, "units")
            ).values()
        elif np.shape(labels) != self.table.shape[1:]:
            raise ConfigError(
                f"evaluator_config.units must hold one label for each of the {self.table.shape[1]} "
                "columns, or be a pattern, or a dict from some columns' names to their labels."
            )
        return [label for at, label in enumerate(labels) if at in self.types]

    def failed(self, given: Any) -> tuple[pd.DataFrame, list[str]]:
        """Return one row in which every column has failed, and where each value comes from."""
        is_by_name = isinstance(given, Mapping | pd.Series)
        values = (
            self._named(given, "failed_value") if is_by_name else dict.fromkeys(self.types, given)
        )
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # an empty column
            usual = fill_values(self.X)
        cells, sources = zip(
            *(
                _failed_cell(self.table.iloc[:, at], self.types[at], values.get(at), fill)
                for at, fill in zip(self.types, usual, strict=True)
            ),
            strict=True,
        )
        return pd.concat(cells, axis=1).set_axis(self.X.columns, axis=1), list(sources)

    def _named(self, values: Any, key: str) -> dict[int, Any]:
        names = column_names(self.table)
        places = {name: at for each in (names, self.table.columns) for at, name in enumerate(each)}
        for name, _ in values.items():
            if name not in places:
                raise ConfigError(
                    f"evaluator_config.{key} names {name!r}, which is no feature of the data. "
                    f"{did_you_mean(name, names)}"
                )
        return {places[name]: value for name, value in values.items()}


def _dtype(spec: Any) -> Any:
    if isinstance(spec.type, DataType):
        return np.dtype(spec.type.to_numpy())
    return spec.type if isinstance(spec.type, np.dtype) else None


def _failed_cell(column: pd.Series, taken: Any, given: Any, fill: Any) -> tuple[pd.Series, str]:
    """Return a column's failed value and its source. ``taken`` is its type in the signature."""
    is_number = pd.api.types.is_numeric_dtype(column.infer_objects())
    is_whole = is_number and taken is not None and taken.kind in "biu"
    if given is not None:
        _check_given(column.name, given, is_number)
        value, source = given, GIVEN
    elif is_whole and pd.notna(fill) and fill != round(fill):
        value, source = round(fill), ROUNDED
    else:
        value, source = fill, MEAN if is_number else COMMONEST
    if (cell := _in_own_type(value, column.dtype)) is not None:
        return cell, source
    if is_whole:
        raise ConfigError(
            f"the model's signature takes {column.name!r} as {taken}, which cannot hold {value!r}. "
            "Give that column another failed_value."
        )
    wider = taken if taken is not None and taken.kind == "f" else float
    return pd.Series([value], dtype=wider if is_number else object), source


def _check_given(name: Any, value: Any, is_number: bool) -> None:
    if not pd.api.types.is_scalar(value):
        raise ConfigError(
            "evaluator_config.failed_value must be one value, or a dict of one for each column."
        )
    if not pd.isna(value) and isinstance(value, Real | np.bool_) != is_number:
        raise ConfigError(
            f"evaluator_config.failed_value is {value!r}, but {name!r} holds "
            f"{'numbers' if is_number else 'no numbers'}. Give values by column name, in a dict."
        )


def _in_own_type(value: Any, dtype: Any) -> pd.Series | None:
    """Return the value in a column's type, or None if that cannot hold it, as counts 2.5."""
    if isinstance(dtype, pd.CategoricalDtype) and pd.notna(value) and value not in dtype.categories:
        return None
    with suppress(ValueError, TypeError, OverflowError):
        cell = pd.Series([value]).astype(dtype)
        is_missing = cell.isna()[0]
        if dtype.kind == "f" or (
            is_missing if pd.isna(value) else not is_missing and cell[0] == value
        ):
            return cell
    return None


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


@dataclass(frozen=True, eq=False)
class DeployedPlan(OutagePlan):
    failed: pd.DataFrame = field(default_factory=pd.DataFrame)

    name = "predict"

    def refit_final(self, refitter: Refitter, point: int | None, subsets: Subsets | None) -> Cell:
        return refitter.score(self.problem.estimator, refitter.X)

    def for_fold(self, fold: int) -> TaskScorer:
        refitter = Refitter(self.problem, fold, scored=(VALID,))
        X = refitter.X[VALID]
        failed = self.failed.iloc[np.zeros(len(X), dtype=int)].set_axis(X.index)
        # Each column twice, so that a working one keeps the type that a signature may insist on.
        both, n_columns = pd.concat([X, failed], axis=1), X.shape[1]

        def cell(point: int, draw: int) -> Cell:
            taken = np.arange(n_columns, 2 * n_columns)
            taken[self.columns(point, draw)] -= n_columns
            return refitter.score(self.problem.estimator, [both.iloc[:, taken]] * 2)

        return lambda task: TaskResult.of_cells(task, [cell(p, task.draw) for p in task.points])


@dataclass(frozen=True)
class DeployedOutage(RandomSubsets):
    failed: pd.DataFrame = field(kw_only=True)  # one row

    def plan(self, problem: Problem) -> DeployedPlan:
        problem.estimator.meet(problem.X, problem.y)
        return replace(self._lay_out(DeployedPlan, problem, retrained=False), failed=self.failed)


def refuse_probability_scorers(scoring: object) -> None:
    """Refuse scorers that need probabilities, before the engine advises another estimator."""
    entries = scoring.values() if isinstance(scoring, dict) else as_list(scoring)
    for name in entries:
        if isinstance(name, str) and name.startswith(NEED_MORE_THAN_CLASSES):
            raise ConfigError(
                f"{name} needs probabilities, and a pyfunc model gives only its predictions. "
                "Use a scorer of classes, such as balanced_accuracy or f1_macro."
            )


def as_untrained(curve: Curve, label: str) -> Curve:
    """Remove the training side, which the engine saw as a fold of all rows."""
    rows = replace(curve.rows, train_sizes=(0,), in_sample=False, order=Order(), tiny_values=False)
    return replace(
        curve,
        model=Model(label, f"{label}, as deployed"),
        rows=rows,
        evaluation=replace(curve.evaluation, evaluator=DeployedPlan.name, declined=None, refits=0),
    )

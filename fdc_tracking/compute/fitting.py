"""Fitting and scoring the cells of a fold with scikit-learn itself."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags

from fdc_tracking.boosters import BoosterAdapter, needs_adapter
from fdc_tracking.compute.arrays import (
    Matrix,
    column_labels,
    constant_columns,
    copy_of,
    take_columns,
    take_rows,
)
from fdc_tracking.compute.estimators import (
    Estimator,
    allows_nan,
    clone_for_columns,
    name_of,
    parts_of,
    steps_of,
)
from fdc_tracking.compute.problem import DataSplit, Problem
from fdc_tracking.compute.problem.problem import weights_param
from fdc_tracking.compute.problem.scorers import SILHOUETTE
from fdc_tracking.compute.tasks import Cell, Fault
from fdc_tracking.curve import IntArray
from fdc_tracking.errors import FitError
from fdc_tracking.pca import SelectivePCA

TRAIN, VALID = 0, 1

_PREDICTIONS = ("predict", "predict_proba", "predict_log_proba", "decision_function")

_COLUMNWISE_MODULES = ("sklearn.compose", "sklearn.impute", "sklearn.preprocessing")


class Refitter:
    """One fold's rows, cut once, and a fresh clone for every fit on them."""

    def __init__(
        self,
        problem: Problem,
        fold: int,
        *,
        valid: DataSplit | None = None,
        scored: tuple[int, ...] = (VALID, TRAIN),
    ) -> None:
        """``valid`` takes the place of the fold's validation rows."""
        self.problem, self.fold, self._valid, self._scored = problem, fold, valid, scored
        self._has_pca = any(isinstance(part, SelectivePCA) for part in parts_of(problem.estimator))

    @cached_property
    def sides(self) -> tuple[DataSplit, ...]:
        """The training and validation rows. Lazy, since a shortcut may never need them."""
        rows = self.problem.folds[self.fold]
        sides = [self.problem.data.take(side) for side in rows]
        if get_tags(self.problem.estimator).input_tags.pairwise:
            sides = [replace(side, X=take_columns(side.X, rows.train)) for side in sides]
        return sides[TRAIN], self._valid or sides[VALID]

    @property
    def X(self) -> tuple[Matrix, ...]:
        return tuple(side.X for side in self.sides)

    @cached_property
    def constant(self) -> NDArray[np.bool_]:
        return constant_columns(self.X[TRAIN], nan_counts=allows_nan(self.problem.estimator))

    def cell(self, **changes: Any) -> Cell:
        """As ``fit_and_score``, without the model."""
        return self.fit_and_score(**changes)[1]

    def fit_and_score(
        self,
        *,
        columns: IntArray | None = None,
        rows: IntArray | None = None,
        params: dict[str, Any] | None = None,
        X: Sequence[Matrix] | None = None,
    ) -> tuple[Estimator | None, Cell]:
        """Fit on some ``columns`` or training ``rows``, with other ``params``, or on another ``X``.

        ``X`` holds the training and the validation features. A fit that fails has no model.
        """
        baseline = self.problem.baseline[self.fold]
        is_dead = columns is not None and X is None and self.constant[columns].all()
        if is_dead and np.isfinite(baseline).all():
            return None, Cell(baseline)
        train, valid = self._holding([take_columns(side, columns) for side in X or self.X])
        train = train if rows is None else train.take(rows)
        try:
            model = fit(
                self.clone_for(columns).set_params(**clone(params or {}, safe=False)), train
            )
        except (MemoryError, FitError):
            raise
        except Exception as error:
            model, cell = None, Cell(np.full_like(baseline, np.nan), Fault.of(error))
        else:
            cell = self._score(model, (train, valid), rows)
        if is_dead:  # whichever other scorers are listed
            cell = cell._replace(scores=np.where(np.isfinite(baseline), baseline, cell.scores))
        return model, cell

    def score(self, model: Estimator, X: Sequence[Matrix]) -> Cell:
        """Score a fitted model on other training and validation features."""
        return self._score(model, self._holding(X), None)

    def clone_for(self, columns: IntArray | None) -> Estimator:
        """An unfitted model for these columns."""
        if columns is None or not self._has_pca:
            return clone(self.problem.estimator)
        return clone_for_columns(self.problem.estimator, column_labels(self.problem.X), columns)

    def _holding(self, X: Sequence[Matrix]) -> list[DataSplit]:
        return [replace(side, X=features) for side, features in zip(self.sides, X, strict=True)]

    def _score(self, model: Estimator, sides: Sequence[DataSplit], rows: IntArray | None) -> Cell:
        """A scorer that fails costs only its own score."""
        scorers, spaces = self.problem.scorers, list(self._common_space)
        if rows is not None and spaces[TRAIN] is not None:
            spaces[TRAIN] = take_rows(spaces[TRAIN], rows)
        scores, faults = np.full((2, len(scorers)), np.nan), []
        for side in self._scored:
            for at, outcome in enumerate(outcomes(self.problem, model, sides[side], spaces[side])):
                lead = f"{scorers[at].name} is undefined"
                if isinstance(outcome, Exception):
                    fault = Fault.of(outcome, f"{lead}: ")
                    faults += [fault] * (side == VALID or fault.transient)
                else:
                    scores[side, at] = outcome
                    faults += [Fault(lead)] * (side == VALID and bool(np.isnan(outcome)))
        return Cell(scores, max(faults, key=lambda fault: fault.transient, default=None))

    @cached_property
    def _common_space(self) -> tuple[Matrix | None, ...]:
        if any(s.standard and s.metric.measure == SILHOUETTE for s in self.problem.scorers):
            return common_space(self.problem.estimator, *self.X)
        return None, None


def fit(model: Estimator, data: DataSplit) -> Estimator:
    """``model`` is a fresh clone. It gets copies, since a step with ``copy=False`` changes them."""
    params = dict(data.params)
    if data.weights is not None:
        params[weights_param(model)] = data.weights.copy()
    if needs_adapter(model, data.X, data.y):
        model = _wrapped(model, BoosterAdapter)
    if data.angle and not get_tags(steps_of(model)[-1]).target_tags.multi_output:
        model = _wrapped(model, MultiOutputRegressor)
    try:
        with _inner_folds_by(model, data.groups):
            model.fit(copy_of(data.X), copy_of(data.y), **params)
    except SystemExit as error:
        raise FitError(f"{name_of(model)}.fit called sys.exit({error.code!r}).") from error
    return model


def _wrapped(model: Estimator, wrapper: type) -> Estimator:
    """Around the last step alone, since earlier ones may name columns or classes."""
    if not isinstance(model, Pipeline):
        return wrapper(model)
    name, last = model.steps[-1]
    model.steps[-1] = (name, _wrapped(last, wrapper))
    return model


@dataclass(frozen=True)
class _WithGroups:
    """A splitter that brings its groups. Few estimators have a way to pass them on."""

    splitter: Any
    groups: Any

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Any:
        return self.splitter.split(X, y, self.groups)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return int(self.splitter.get_n_splits(X, y, self.groups))


@contextmanager
def _inner_folds_by(model: Estimator, groups: Any) -> Iterator[None]:
    """Give the training rows' groups to each splitter within ``model`` that wants them."""
    splitters = {} if groups is None else _group_splitters(model)
    if splitters:
        model.set_params(**{name: _WithGroups(cv, groups) for name, cv in splitters.items()})
    yield
    if splitters:
        model.set_params(**splitters)


def _group_splitters(model: Estimator) -> dict[str, Any]:
    found = {name: cv for name, cv in model.get_params(deep=True).items() if _wants_groups(cv)}
    # Inside another one's folds, the rows are no longer those that the groups go with.
    owners = [name.rpartition("__")[0] for name in found]
    return {
        name: cv
        for (name, cv), own in zip(found.items(), owners, strict=True)
        if not any(own != other and own.startswith(other and f"{other}__") for other in owners)
    }


def _wants_groups(value: Any) -> bool:
    if not hasattr(value, "get_n_splits"):
        return False
    if not type(value).__module__.startswith("sklearn."):
        return True
    return bool(value.get_metadata_routing().consumes("split", ["groups"]))


def outcomes(
    problem: Problem, model: Estimator, data: DataSplit, all_columns: Matrix | None = None
) -> list[float | Exception]:
    """Each scorer's score, or why it has none. A silhouette is measured on ``all_columns``."""
    stand_in = (Assignment if problem.role == "clusterer" else _Predictions)(model, data.X)
    found: list[float | Exception] = []
    for scorer in problem.scorers:
        try:
            if not scorer.standard:  # it may do anything, to its rows too
                own = replace(data, X=copy_of(data.X), y=copy_of(data.y))
                found.append(scorer.score(model, replace(own, weights=copy_of(data.weights))))
            elif scorer.metric.measure == SILHOUETTE:
                found.append(scorer.score(stand_in, replace(data, X=all_columns)))
            else:
                found.append(scorer.score(stand_in, data))
        except MemoryError:
            raise
        except Exception as error:
            found.append(error)
    return found


class _Predictions:
    """Stands in for a model, and predicts once for all scorers.

    scikit-learn's own sharing keeps a prediction after turning it to one scorer's positive class.
    """

    def __init__(self, model: Estimator, X: Matrix) -> None:
        self._model, self._X = model, X
        self._made: dict[str, Any] = {}

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._model, name)
        if name not in _PREDICTIONS:
            return found

        def prediction(X: Matrix) -> Any:
            if name not in self._made:
                self._made[name] = found(copy_of(self._X))
            return self._made[name]

        prediction.__name__ = name  # by which scikit-learn knows what it was given
        return prediction

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self._model)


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


def autologging_paused() -> AbstractContextManager[None]:
    # Looked up, not imported: without MLflow in the process, there is nothing to pause.
    autologging = sys.modules.get("mlflow.utils.autologging_utils")
    return autologging.disable_autologging() if autologging else nullcontext()

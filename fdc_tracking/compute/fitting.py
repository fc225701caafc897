"""Fitting and scoring the cells of a fold with scikit-learn itself."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.compose import ColumnTransformer
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import Tags, get_tags

from fdc_tracking.boosters import BoosterAdapter, needs_adapter
from fdc_tracking.compute.arrays import (
    Matrix,
    column_labels,
    constant_columns,
    copy_of,
    is_numeric,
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
    weights_param,
)
from fdc_tracking.compute.problem import DataSplit, Problem
from fdc_tracking.compute.problem.scorers import SILHOUETTE, Scorer
from fdc_tracking.compute.tasks import Cell, Fault
from fdc_tracking.curve import IntArray
from fdc_tracking.errors import FitError
from fdc_tracking.pca import SelectivePCA

TRAIN, VALID = 0, 1

_PREDICTIONS = ("predict", "predict_proba", "predict_log_proba", "decision_function")
_COLUMNWISE_MODULES = ("sklearn.compose", "sklearn.impute", "sklearn.preprocessing")


class Refitter:
    """Fit and score fresh clones of the estimator on one fold. A plan's ``refit`` is given one.

    Parameters
    ----------
    problem : Problem
        The estimator, data, folds and scorers.
    fold : int
        The number of the fold, from 0.
    valid : DataSplit, optional
        Rows to score on in place of the fold's validation rows.
    scored : tuple of int, default=(1, 0)
        The sides to score: 0 is the training rows, and 1 the validation rows.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from fdc_tracking import Axis, CellPlan, compute_curve, load_dataset
    >>> class FirstColumnsPlan(CellPlan):
    ...     def refit(self, refitter, point, draw):
    ...         model, cell = refitter.fit_and_score(columns=list(range(self.x[point])))
    ...         return cell.adding(means={"mean": model.theta_[0]})
    >>> class FirstColumns:
    ...     def plan(self, problem):
    ...         return FirstColumnsPlan(problem, Axis("columns"), [1, 2], draws=1)
    >>> curve = compute_curve(GaussianNB(), load_dataset("iris"), sweep=FirstColumns())
    >>> list(curve.tables["means"].columns)
    ['fold', 'draw', 'point', 'mean']
    """

    _fits_once = False  # and reads its training rows no more, so that a fit needs no copy of them

    def __init__(
        self,
        problem: Problem,
        fold: int,
        *,
        valid: DataSplit | None = None,
        scored: tuple[int, ...] = (VALID, TRAIN),
    ) -> None:
        self.problem, self.fold, self._valid, self._scored = problem, fold, valid, scored
        self._has_pca = any(isinstance(part, SelectivePCA) for part in parts_of(problem.estimator))

    @cached_property
    def sides(self) -> tuple[DataSplit, ...]:
        """The training and validation rows, cut on first use: a shortcut may never need them."""
        rows = self.problem.folds[self.fold]
        sides = [self.problem.data.take(side) for side in rows]
        if get_tags(self.problem.estimator).input_tags.pairwise:
            sides = [replace(side, X=take_columns(side.X, rows.train)) for side in sides]
        return sides[TRAIN], self._valid or sides[VALID]

    @property
    def X(self) -> tuple[Matrix, ...]:
        """The training and validation features."""
        return tuple(side.X for side in self.sides)

    @property
    def y(self) -> tuple[Any, ...]:
        """The training and validation targets."""
        return tuple(side.y for side in self.sides)

    @cached_property
    def constant(self) -> NDArray[np.bool_]:
        return constant_columns(self.X[TRAIN], nan_counts=allows_nan(self.problem.estimator))

    def cell(self, **changes: Any) -> Cell:
        """Return the cell of ``fit_and_score``, without the model."""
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

        ``params`` are named as ``set_params`` takes them, and ``X`` holds the training and the
        validation features. It returns the model, or None if the fit failed, and the cell.
        """
        baseline = self.problem.baseline[self.fold]
        is_dead = columns is not None and X is None and self.constant[columns].all()
        if is_dead and np.isfinite(baseline).all():
            return None, Cell(baseline)
        train, valid = self._with_features([take_columns(side, columns) for side in X or self.X])
        train = train if rows is None else train.take(rows)
        try:
            model = self.clone_for(columns).set_params(**clone(params or {}, safe=False))
            model = _fit(model, train if self._fits_once else train.copy())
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
        return self._score(model, self._with_features(X), None)

    def clone_for(self, columns: IntArray | None) -> Estimator:
        """Return an unfitted model for these columns."""
        if columns is None or not self._has_pca:
            return clone(self.problem.estimator)
        return clone_for_columns(self.problem.estimator, column_labels(self.problem.X), columns)

    def _with_features(self, X: Sequence[Matrix]) -> list[DataSplit]:
        return [replace(side, X=features) for side, features in zip(self.sides, X, strict=True)]

    def _score(self, model: Estimator, sides: Sequence[DataSplit], rows: IntArray | None) -> Cell:
        """Score a model on each side. A scorer that fails costs only its own score."""
        scorers, spaces = self.problem.scorers, list(self._common_space)
        if rows is not None and spaces[TRAIN] is not None:
            spaces[TRAIN] = take_rows(spaces[TRAIN], rows)
        scores, faults = np.full((2, len(scorers)), np.nan), []
        caching = _CachedClusters if self.problem.role == "clusterer" else _CachedPredictions
        for side in self._scored:
            data, cached = sides[side], caching(model, sides[side].X)
            for at, scorer in enumerate(scorers):
                fault = None
                try:
                    if not scorer.standard:  # it may do anything, to its rows too
                        scores[side, at] = scorer.score(model, data.copy())
                    elif scorer.metric.measure == SILHOUETTE:
                        scores[side, at] = scorer.score(cached, replace(data, X=spaces[side]))
                    else:
                        scores[side, at] = scorer.score(cached, data)
                except MemoryError:
                    raise
                except Exception as error:
                    fault = Fault.of(error, f"{scorer.name} is undefined: ")
                if np.isnan(scores[side, at]) and (side == VALID or (fault and fault.transient)):
                    faults.append(fault or Fault(f"{scorer.name} is undefined"))
        return Cell(scores, max(faults, key=lambda fault: fault.transient, default=None))

    @cached_property
    def _common_space(self) -> tuple[Matrix | None, ...]:
        """All columns, filled and scaled as the pipeline would, for a silhouette.

        They are not reduced: in fewer dimensions, even pure noise has a high silhouette.
        """
        if not any(s.standard and s.metric.measure == SILHOUETTE for s in self.problem.scorers):
            return None, None
        X = self.X
        for step in steps_of(self.problem.estimator)[:-1]:
            if not type(step).__module__.startswith(_COLUMNWISE_MODULES):
                break
            fitted = clone(step).fit(copy_of(X[TRAIN]))
            X = tuple(fitted.transform(copy_of(side)) for side in X)
        return X


def score_apart(model: Estimator, data: DataSplit, scorer: Scorer) -> Callable[..., float]:
    """Return what scores the predictions of some rows against the target of as many others."""
    cached, bare = _CachedPredictions(model, data.X), replace(data, X=np.zeros((len(data), 1)))

    def score(predicted: IntArray, true: IntArray) -> float:
        cached.rows = predicted
        return scorer.score(cached, bare.take(true))

    return score


def _fit(model: Estimator, data: DataSplit) -> Estimator:
    """Fit a fresh clone. A step with ``copy=False`` may change the data."""
    params = dict(data.params)
    if data.weights is not None:
        params[weights_param(model)] = data.weights
    if needs_adapter(model, data.X, data.y):
        model = _wrapped(model, BoosterAdapter)
    if data.angle and not get_tags(steps_of(model)[-1]).target_tags.multi_output:
        model = _wrapped(model, MultiOutputRegressor)
    try:
        with _inner_folds_by(model, data.groups):
            model.fit(data.X, data.y, **params)
    except SystemExit as error:
        raise FitError(f"{name_of(model)}.fit called sys.exit({error.code!r}).") from error
    return model


def _wrapped(model: Estimator, wrapper: type) -> Estimator:
    """Wrap the last step alone, since earlier ones may name columns or classes."""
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


class _CachedPredictions:
    """A stand-in for a model, which predicts once for all scorers.

    scikit-learn's own sharing keeps a prediction after turning it to one scorer's positive class.
    """

    def __init__(self, model: Estimator, X: Matrix) -> None:
        self._model, self._X = model, X
        self._made: dict[str, Any] = {}
        self.rows: IntArray | None = None  # whose predictions it gives, if not all

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._model, name)
        if name not in _PREDICTIONS:
            return found

        def prediction(X: Matrix) -> Any:
            if name not in self._made:
                self._made[name] = found(copy_of(self._X))
            return self._made[name] if self.rows is None else self._made[name][self.rows]

        prediction.__name__ = name  # by which scikit-learn knows what it was given
        return prediction

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self._model)


class _CachedClusters(BaseEstimator):
    """A stand-in for a clusterer, so that every scorer sees one assignment of the rows."""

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


def without_column_names(problem: Problem) -> Problem:
    """Return the problem with an array for its frame, where that cannot change a score.

    scikit-learn spends longer on checking a frame than on a small fit.
    """
    X = problem.X
    might_read_names = not problem.scorers[0].standard or any(
        isinstance(part, ColumnTransformer | FunctionTransformer)
        or (hasattr(part, "fit") and not type(part).__module__.startswith("sklearn."))
        for part in parts_of(problem.estimator)
    )
    if might_read_names or not (isinstance(X, pd.DataFrame) and is_numeric(X)):
        return problem
    if len(set(X.dtypes)) > 1:  # a subset's type would depend on the columns that it leaves out
        return problem
    return problem.with_features(X.to_numpy())


def autologging_paused() -> AbstractContextManager[None]:
    # Looked up, not imported: without MLflow in the process, there is nothing to pause.
    autologging = sys.modules.get("mlflow.utils.autologging_utils")
    return autologging.disable_autologging() if autologging else nullcontext()

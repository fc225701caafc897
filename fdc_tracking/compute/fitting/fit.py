"""One fit, with all that the model needs of its rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from fdc_tracking.boosters import BoosterAdapter, needs_adapter
from fdc_tracking.compute.arrays import copy_of
from fdc_tracking.compute.estimators import Estimator, name_of, steps_of
from fdc_tracking.compute.problem import Sample
from fdc_tracking.compute.problem.weights import weights_param
from fdc_tracking.errors import FitError


def fit(model: Estimator, sample: Sample) -> Estimator:
    """``model`` is a fresh clone. It gets copies, since a step with ``copy=False`` changes them."""
    params = dict(sample.params)
    if sample.weights is not None:
        params[weights_param(model)] = sample.weights.copy()
    if needs_adapter(model, sample.X, sample.y):
        model = _wrapped(model, BoosterAdapter)
    if sample.angle and not get_tags(steps_of(model)[-1]).target_tags.multi_output:
        model = _wrapped(model, MultiOutputRegressor)
    try:
        with _inner_folds_by(model, sample.groups):
            model.fit(copy_of(sample.X), copy_of(sample.y), **params)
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

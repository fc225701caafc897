"""What the engine needs to know about an estimator."""

from typing import Any, Literal

import numpy as np
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from fdc_tracking.curve import IntArray
from fdc_tracking.errors import ConfigError
from fdc_tracking.pca import SelectivePCA, column_positions

Estimator = Any
Role = Literal["classifier", "regressor", "clusterer"]


def steps_of(estimator: Estimator) -> list[Estimator]:
    """The steps of a pipeline, nested ones too, in order. Anything else is its own only step."""
    if not isinstance(estimator, Pipeline):
        return [estimator]
    steps = [step for _, step in estimator.steps if step is not None and step != "passthrough"]
    return [inner for step in steps for inner in steps_of(step)]


def name_of(estimator: Estimator) -> str:
    """The class of the step that predicts."""
    return type(steps_of(estimator)[-1]).__name__


def is_search(estimator: Estimator) -> bool:
    """``GridSearchCV`` and its kin."""
    return all(hasattr(estimator, name) for name in ("estimator", "refit", "scoring", "cv"))


def parts_of(estimator: Estimator) -> list[Any]:
    """The estimator and everything set as a parameter anywhere within it."""
    return [estimator, *estimator.get_params(deep=True).values()]


def role_of(estimator: Estimator) -> Role:
    if isinstance(estimator, type):
        name = estimator.__name__
        raise ConfigError(f"the estimator is the class {name}. Pass an instance: {name}().")
    kind = get_tags(estimator).estimator_type if hasattr(estimator, "__sklearn_tags__") else None
    if kind in ("classifier", "regressor"):
        return "classifier" if kind == "classifier" else "regressor"
    if kind in ("clusterer", "density_estimator"):
        return "clusterer"
    raise ConfigError(
        f"{name_of(estimator)} is not a scikit-learn classifier, regressor or "
        "clusterer. Your own class needs the matching mixin, listed before BaseEstimator."
    )


def takes_gaps(estimator: Estimator) -> bool:
    """Whether NaN reaches a last step that learns from it."""
    steps = steps_of(estimator)
    if any(isinstance(step, SimpleImputer) and not step.add_indicator for step in steps):
        return False
    return bool(get_tags(steps[-1]).input_tags.allow_nan) or any(
        getattr(step, "add_indicator", False) for step in steps
    )


def clone_for_columns(estimator: Estimator, labels: list[Any], columns: IntArray) -> Estimator:
    """A clone whose every ``SelectivePCA`` makes do with the columns that remain."""
    model = clone(estimator)
    for pca in parts_of(model):
        if not isinstance(pca, SelectivePCA):
            continue
        width = len(columns)
        if pca.cols is not None:
            place = {int(column): place for place, column in enumerate(columns)}
            kept = [at for at in column_positions(pca.cols, labels) if at in place]
            pca.cols = [labels[at] if isinstance(labels[at], str) else place[at] for at in kept]
            width = len(kept)
        if isinstance(pca.n_components, int | np.integer) and pca.n_components > width:
            pca.n_components = None
    return model

"""What the engine needs to know about an estimator, and its description."""

import inspect
import re
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from fdc_tracking.curve import IntArray, Model
from fdc_tracking.errors import ConfigError
from fdc_tracking.pca import SelectivePCA, column_positions
from fdc_tracking.redaction import HIDDEN, is_secret, redact

Estimator = Any
Role = Literal["classifier", "regressor", "clusterer"]

MOST_ITEMS = 4
LONGEST_TEXT = 40
LONGEST_SETTINGS = 110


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


def allows_nan(estimator: Estimator) -> bool:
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


def describe(estimator: Estimator) -> Model:
    return Model(name_of(estimator), redact(_chain(estimator, 0)), _is_unregularised(estimator))


def without_addresses(text: str) -> str:
    return re.sub(r" at 0x[0-9a-fA-F]+", "", " ".join(text.split()))


def _chain(estimator: Estimator, depth: int) -> str:
    return " → ".join(_step(step, depth) for step in steps_of(estimator))


def _step(step: Estimator, depth: int) -> str:
    """Its class, with the settings that are not at their defaults."""
    if isinstance(step, ColumnTransformer):
        inner = (_chain(part, 2) for _, part, _ in step.transformers if hasattr(part, "fit"))
        return f"{' and '.join(inner) or 'ColumnTransformer'} on some columns"
    if depth > 1 or not hasattr(step, "get_params"):
        return type(step).__name__
    # With its bases' defaults, since a class may pass its settings on as **kwargs.
    signatures = (inspect.signature(base.__init__) for base in type(step).__mro__[::-1])  # type: ignore[misc]
    defaults = {name: p.default for each in signatures for name, p in each.parameters.items()}
    settings: list[str] = []
    for name, value in step.get_params(deep=False).items():
        if repr(value) == repr(defaults.get(name)):
            continue
        setting = f"{name}={HIDDEN if is_secret(name, value) else _value(value, depth)}"
        if settings and len(", ".join([*settings, setting])) > LONGEST_SETTINGS:
            settings.append("...")
            break
        settings.append(setting)
    return f"{type(step).__name__}({', '.join(settings)})"


def _value(value: Any, depth: int) -> str:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float):
        return repr(float(f"{value:.6g}"))
    if hasattr(value, "fit") and not isinstance(value, type):
        return _chain(value, depth + 1)
    if isinstance(value, Mapping):
        shown = list(value.items())[:MOST_ITEMS]
        pairs = [f"{key!r}: {_value(item, depth + 1)}" for key, item in shown]
        return "{" + ", ".join(pairs + ["..."] * (len(value) > MOST_ITEMS)) + "}"
    if isinstance(value, list | tuple):
        if len(value) > 1 and isinstance(value[0], str) and hasattr(value[1], "fit"):
            return _value(value[1], depth)  # a named step
        kept = value if len(value) <= MOST_ITEMS else (value[0], ..., value[-1])
        items = ", ".join("..." if item is ... else _value(item, depth + 1) for item in kept)
        return f"[{items}]" if isinstance(value, list) else f"({items})"
    text = redact(getattr(value, "__name__", None) or repr(value))
    if isinstance(value, str):
        return text if len(text) <= LONGEST_TEXT else f"'...{text[-LONGEST_TEXT:]}"
    return type(value).__name__ if len(text) > LONGEST_TEXT or " at 0x" in text else text


def _is_unregularised(estimator: Estimator) -> bool:
    *earlier, last = steps_of(estimator)
    plain = (
        isinstance(last, LinearRegression)
        or (isinstance(last, Ridge | RidgeClassifier) and not np.any(last.alpha))
        or (
            isinstance(last, LinearDiscriminantAnalysis)
            and not last.shrinkage
            and last.covariance_estimator is None
        )
    )
    return plain and not any(getattr(step, "n_components", None) is not None for step in earlier)

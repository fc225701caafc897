"""What can be told of an estimator before any fit: its parts, its needs and its description."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal

import numpy as np
from sklearn import cluster, gaussian_process, get_config, linear_model, mixture
from sklearn.base import OneToOneFeatureMixin, clone
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.kernel_ridge import KernelRidge
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from fdc_tracking.curve import IntArray, Model
from fdc_tracking.data.limits import memory_limit
from fdc_tracking.decoders import RidgeClassifierGCV, RidgeGCV
from fdc_tracking.errors import ConfigError
from fdc_tracking.pca import SelectivePCA, column_positions
from fdc_tracking.redaction import HIDDEN, is_secret, redact

Estimator = Any
Role = Literal["classifier", "regressor", "clusterer"]

MOST_ITEMS = 4
LONGEST_TEXT = 40
LONGEST_SETTINGS = 110

WEIGHTS = "sample_weight"

LEANER = {
    "classifier": "estimator=ridge_classifier_cv (RidgeClassifierCV)",
    "regressor": "estimator=ridge_cv (RidgeCV)",
    "clusterer": "estimator=kmeans (KMeans)",
}


def steps_of(estimator: Estimator) -> list[Estimator]:
    """Return a pipeline's steps in order, nested ones too. Anything else is its own only step."""
    if not isinstance(estimator, Pipeline):
        return [estimator]
    steps = [step for _, step in estimator.steps if step is not None and step != "passthrough"]
    return [inner for step in steps for inner in steps_of(step)]


def name_of(estimator: Estimator) -> str:
    """Return the class name of the step that predicts."""
    return type(steps_of(estimator)[-1]).__name__


def is_search(estimator: Estimator) -> bool:
    """Return whether it is a ``GridSearchCV`` or one of its kin."""
    return all(hasattr(estimator, name) for name in ("estimator", "refit", "scoring", "cv"))


def parts_of(estimator: Estimator) -> list[Any]:
    """Return the estimator and everything set as a parameter anywhere within it."""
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
    """Return whether NaN reaches a last step that learns from it."""
    steps = steps_of(estimator)
    if any(isinstance(step, SimpleImputer) and not step.add_indicator for step in steps):
        return False
    return bool(get_tags(steps[-1]).input_tags.allow_nan) or any(
        getattr(step, "add_indicator", False) for step in steps
    )


def clone_for_columns(estimator: Estimator, labels: list[Any], columns: IntArray) -> Estimator:
    """Return a clone whose every ``SelectivePCA`` makes do with the columns that remain."""
    model = clone(estimator)
    for pca in parts_of(model):
        if not isinstance(pca, SelectivePCA):
            continue
        width = len(columns)
        if pca.cols is not None:
            place = {int(column): place for place, column in enumerate(columns)}
            remaining = [at for at in column_positions(pca.cols, labels) if at in place]
            pca.cols = [
                labels[at] if isinstance(labels[at], str) else place[at] for at in remaining
            ]
            width = len(remaining)
        if isinstance(pca.n_components, int | np.integer) and pca.n_components > width:
            pca.n_components = None
    return model


def weights_param(estimator: Estimator) -> str:
    """Return the argument of ``fit`` that takes weights to the last step."""
    return (
        WEIGHTS if get_config()["enable_metadata_routing"] else learner_of(estimator)[0] + WEIGHTS
    )


def learner_of(estimator: Estimator) -> tuple[str, Estimator]:
    """Return the prefix that the innermost last step's arguments need, and that step."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        prefix, learner = learner_of(last)
        return f"{name}__{prefix}", learner
    return learner_of(estimator.estimator) if is_search(estimator) else ("", estimator)


def refuse_oversized(estimator: Estimator, n_rows: int, n_columns: int) -> None:
    """Raise if a fit of this size is sure to need more memory than the process can have."""
    for step, side, size, needed in square_matrices(estimator, n_rows, n_columns):
        if needed > (limit := memory_limit()):
            raise ConfigError(
                f"{type(step).__name__} needs at least {needed / 1e9:,.1f} GB for "
                f"{size:,} {side}, and this process can have "
                f"{limit / 1e9:,.1f} GB. Use {LEANER[role_of(estimator)]}, whose memory does "
                f"not grow with the square of the {side}."
            )


def square_matrices(
    estimator: Estimator, n_rows: int, n_columns: int
) -> Iterator[tuple[Estimator, str, int, float]]:
    """Yield each step that holds square matrices, with their side, its size and their bytes."""
    sizes = {"rows": n_rows, "columns": n_columns}
    for step in steps_of(estimator):
        if type(step) in SQUARE_MATRICES:
            side, copies = SQUARE_MATRICES[type(step)]
            yield step, side, sizes[side], 8 * copies(step) * sizes[side] ** 2
        if not isinstance(step, OneToOneFeatureMixin | SimpleImputer):
            sizes["columns"] = 0  # only a fit would tell how many it passes on
        if hasattr(step, "fit_resample"):
            return


def _full_covariances(mixed: Estimator) -> float:
    count = mixed.n_components if isinstance(mixed.n_components, int) else 1
    return 2 * (count if mixed.covariance_type == "full" else mixed.covariance_type == "tied")


# The side of the square matrices that a fit holds at once, and their least number.
SQUARE_MATRICES: dict[type, tuple[str, Callable[[Estimator], float]]] = {
    LinearDiscriminantAnalysis: (
        "columns",
        lambda lda: 3 * (lda.solver in ("lsqr", "eigen") or lda.store_covariance is True),
    ),
    RidgeGCV: ("columns", lambda _: 4),
    RidgeClassifierGCV: ("columns", lambda _: 4),
    linear_model.BayesianRidge: ("columns", lambda _: 1),
    linear_model.ARDRegression: ("columns", lambda _: 1),
    linear_model.LogisticRegression: ("columns", lambda m: m.solver == "newton-cholesky"),
    mixture.GaussianMixture: ("columns", _full_covariances),
    mixture.BayesianGaussianMixture: ("columns", _full_covariances),
    KernelRidge: ("rows", lambda _: 1),
    KernelPCA: ("rows", lambda _: 1),
    gaussian_process.GaussianProcessRegressor: ("rows", lambda _: 2),
    gaussian_process.GaussianProcessClassifier: ("rows", lambda _: 2),
    cluster.AffinityPropagation: ("rows", lambda _: 4),
    cluster.SpectralClustering: ("rows", lambda m: m.affinity == "rbf"),
    cluster.AgglomerativeClustering: (
        "rows",
        lambda m: (m.connectivity is None and m.linkage != "single") / 2,
    ),
}


def describe(estimator: Estimator) -> Model:
    return Model(
        name_of(estimator), redact(_describe_steps(estimator, 0)), _is_unregularised(estimator)
    )


def _describe_steps(estimator: Estimator, depth: int) -> str:
    return " → ".join(_describe_step(step, depth) for step in steps_of(estimator))


def _describe_step(step: Estimator, depth: int) -> str:
    """Return the step's class, with the settings that are not at their defaults."""
    if isinstance(step, ColumnTransformer):
        inner = (
            _describe_steps(part, 2) for _, part, _ in step.transformers if hasattr(part, "fit")
        )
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
        setting = f"{name}={HIDDEN if is_secret(name, value) else _describe_value(value, depth)}"
        if settings and len(", ".join([*settings, setting])) > LONGEST_SETTINGS:
            settings.append("...")
            break
        settings.append(setting)
    return f"{type(step).__name__}({', '.join(settings)})"


def _describe_value(value: Any, depth: int) -> str:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float):
        return repr(float(f"{value:.6g}"))
    if hasattr(value, "fit") and not isinstance(value, type):
        return _describe_steps(value, depth + 1)
    if isinstance(value, Mapping):
        shown = list(value.items())[:MOST_ITEMS]
        pairs = [f"{key!r}: {_describe_value(item, depth + 1)}" for key, item in shown]
        return "{" + ", ".join([*pairs, "..."] if len(value) > MOST_ITEMS else pairs) + "}"
    if isinstance(value, list | tuple):
        if len(value) > 1 and isinstance(value[0], str) and hasattr(value[1], "fit"):
            return _describe_value(value[1], depth)  # a named step
        ends = value if len(value) <= MOST_ITEMS else (value[0], ..., value[-1])
        items = ", ".join(
            "..." if item is ... else _describe_value(item, depth + 1) for item in ends
        )
        return f"[{items}]" if isinstance(value, list) else f"({items})"
    text = redact(getattr(value, "__name__", None) or repr(value))
    if isinstance(value, str):
        return text if len(text) <= LONGEST_TEXT else f"'...{text[-LONGEST_TEXT:]}"
    return type(value).__name__ if len(text) > LONGEST_TEXT or " at 0x" in text else text


def _is_unregularised(estimator: Estimator) -> bool:
    *earlier, last = steps_of(estimator)
    ridges = (linear_model.Ridge, linear_model.RidgeClassifier)
    plain = (
        isinstance(last, linear_model.LinearRegression)
        or (isinstance(last, ridges) and not np.any(last.alpha))
        or (
            isinstance(last, LinearDiscriminantAnalysis)
            and not last.shrinkage
            and last.covariance_estimator is None
        )
    )
    return plain and not any(getattr(step, "n_components", None) is not None for step in earlier)

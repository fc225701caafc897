"""How row weights reach the step that learns from them."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any

from sklearn import get_config
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object

from fdc_tracking.compute.estimators import Estimator, is_search, role_of, steps_of
from fdc_tracking.compute.problem.sample import Sample
from fdc_tracking.compute.problem.scorers import Scorer
from fdc_tracking.errors import ConfigError

WEIGHTS = "sample_weight"


def weights_param(estimator: Estimator) -> str:
    """The argument of ``fit`` that takes weights to the last step."""
    return WEIGHTS if get_config()["enable_metadata_routing"] else _learner(estimator)[0] + WEIGHTS


def uses_routing(estimator: Estimator, sample: Sample) -> bool:
    """Return whether metadata routing is on, and would not refuse the rows' weights."""
    if not get_config()["enable_metadata_routing"]:
        return False
    if sample.weights is None or sample.params:
        return True
    return bool(get_routing_for_object(estimator).consumes("fit", [WEIGHTS]))


def refuse_unweighted(estimator: Estimator, scorers: Iterable[Scorer], sample: Sample) -> None:
    """Weights that only a part of the work heeds would give a score that means nothing."""
    role, learner = role_of(estimator), _learner(estimator)[1]
    if role == "clusterer":
        raise ConfigError("the scorers of clusters take no weights. Remove dataset.weights.")
    if not _takes_weights(learner.fit):
        instead = "logistic, ridge_classifier or svc" if role == "classifier" else "ridge"
        raise ConfigError(
            f"{type(learner).__name__} cannot be fitted with weights. Remove dataset.weights, "
            f"or use an estimator that takes them, such as estimator={instead}."
        )
    if any(hasattr(step, "fit_resample") for step in steps_of(estimator)):
        raise ConfigError("a sampler changes the rows, which parts them from their weights.")
    if weights_param(estimator) in sample.params:
        raise ConfigError(f"the dataset has weights, and so has params. Remove its {WEIGHTS}.")
    for scorer in scorers:
        if not _takes_weights(scorer.call):
            raise ConfigError(
                f"the scorer {scorer.name} cannot take the rows' weights. "
                f"Give it the argument {WEIGHTS}, or remove dataset.weights."
            )


def _learner(estimator: Estimator) -> tuple[str, Estimator]:
    """The innermost last step, after the prefix that its arguments need."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        prefix, learner = _learner(last)
        return f"{name}__{prefix}", learner
    return _learner(estimator.estimator) if is_search(estimator) else ("", estimator)


def _takes_weights(function: Callable[..., Any]) -> bool:
    parameters = inspect.signature(function).parameters.values()
    return any(p.name == WEIGHTS or p.kind is p.VAR_KEYWORD for p in parameters)

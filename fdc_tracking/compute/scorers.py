"""From the ``scoring`` argument to named scorers."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn import metrics
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics.cluster import contingency_matrix
from sklearn.neighbors import KNeighborsClassifier, RadiusNeighborsClassifier

from fdc_tracking.compute.estimators import Estimator, Role, steps_of
from fdc_tracking.compute.targets import Target
from fdc_tracking.errors import ConfigError, DataError, did_you_mean

SILHOUETTE = "silhouette"
OWN_SCORE = "score"
CLUSTER_LABEL_SCORERS = (
    "adjusted_rand_score",
    "matched_accuracy",
    "adjusted_mutual_info_score",
    "completeness_score",
    "fowlkes_mallows_score",
    "homogeneity_score",
    "mutual_info_score",
    "normalized_mutual_info_score",
    "rand_score",
    "v_measure_score",
)
NEED_PROBABILITIES = ("neg_log_loss", "neg_brier", "d2_log_loss", "d2_brier", "roc_auc_ov")
# Scorers of one class against the other, with what it takes to make each for a given class.
ONE_CLASS_SCORERS: dict[str, tuple[Callable[..., float], dict[str, Any]]] = {
    "f1": (metrics.f1_score, {}),
    "precision": (metrics.precision_score, {}),
    "recall": (metrics.recall_score, {}),
    "jaccard": (metrics.jaccard_score, {}),
    "average_precision": (
        metrics.average_precision_score,
        {"response_method": ("decision_function", "predict_proba")},
    ),
    "neg_brier_score": (
        metrics.brier_score_loss,
        {"response_method": "predict_proba", "greater_is_better": False},
    ),
}
_ACCURACY_OWNERS = (
    ClassifierMixin,
    DummyClassifier,
    KNeighborsClassifier,
    RadiusNeighborsClassifier,
)


@dataclass(frozen=True)
class Scorer:
    name: str
    call: Callable[[Estimator, Any, Any], float]
    standard: bool = True  # it is what its name says, so a shortcut may compute it natively
    positive_label: Any = None


def matched_accuracy(labels: Any, clusters: Any) -> float:
    """Accuracy under the best one-to-one match of clusters to classes."""
    counts = contingency_matrix(labels, clusters)
    return float(counts[linear_sum_assignment(counts, maximize=True)].sum() / len(labels))


def make_scorers(
    scoring: Any, estimator: Estimator, role: Role, y: Target, positive_label: Any = None
) -> tuple[Scorer, ...]:
    if scoring is None:
        scoring = _default_name(estimator, role, y)
    if isinstance(scoring, Mapping):
        entries = list(scoring.items())
    else:
        several = isinstance(scoring, list | tuple)
        entries = [(_name_of(entry), entry) for entry in (scoring if several else [scoring])]
    names = [name for name, _ in entries]
    if not names or len(set(names)) < len(names):
        raise ConfigError(f"scoring is {names}, and must name one or more scorers, each once.")
    scorers = []
    for name, entry in entries:
        if callable(entry):
            scorers.append(Scorer(name, entry, standard=False))
        else:
            known = _named(entry, role, y, positive_label)
            if entry.startswith(NEED_PROBABILITIES) and not hasattr(estimator, "predict_proba"):
                raise ConfigError(
                    f"{entry} needs probabilities, which {type(steps_of(estimator)[-1]).__name__} "
                    "does not give. Use another scorer, or an estimator such as lda or logistic."
                )
            standard = known.standard and name == entry
            scorers.append(Scorer(name, known.call, standard, known.positive_label))
    return tuple(scorers)


def _default_name(estimator: Estimator, role: Role, y: Target) -> str:
    if role == "clusterer":
        return SILHOUETTE if y is None else "adjusted_rand_score"
    last = steps_of(estimator)[-1]
    if hasattr(last, "refit") and hasattr(last, "estimator") and last.scoring is None:
        return _default_name(last.estimator, role, y)  # a search scores as what it tunes
    owner = next((base for base in type(last).__mro__ if "score" in vars(base)), None)
    if owner in _ACCURACY_OWNERS:
        return "accuracy"
    return "r2" if owner in (RegressorMixin, DummyRegressor) else OWN_SCORE


def _name_of(entry: Any) -> str:
    if not callable(entry):
        return str(entry)
    if made := re.match(r"make_scorer\((\w+)", repr(entry)):
        return "neg_" * ("greater_is_better=False" in repr(entry)) + made[1]
    name = getattr(entry, "__name__", "")
    return name if name.isidentifier() else OWN_SCORE


def _named(name: str, role: Role, y: Target, positive_label: Any) -> Scorer:
    known = [*metrics.get_scorer_names(), "matched_accuracy", SILHOUETTE, OWN_SCORE]
    if name not in known:
        raise ConfigError(f"there is no scorer {name!r}. {did_you_mean(name, known)}")
    if name == OWN_SCORE:
        return Scorer(name, _own_score, standard=False)
    if name == SILHOUETTE:
        if role != "clusterer":
            raise ConfigError(f"silhouette scores clusters, and the estimator is a {role}.")
        return Scorer(name, _silhouette)
    if y is None:
        raise ConfigError(
            f"{name} needs a target, and there is none. Use scoring=silhouette, which needs none."
        )
    if role == "clusterer" and name not in CLUSTER_LABEL_SCORERS:
        raise ConfigError(
            f"{name} would take cluster numbers for classes. "
            "Use scoring=matched_accuracy, adjusted_rand_score or silhouette."
        )
    if name == "matched_accuracy":
        return Scorer(name, metrics.make_scorer(matched_accuracy))
    if role == "classifier" and y.ndim == 1:
        return _for_classes(name, np.unique(y).tolist(), positive_label)
    return Scorer(name, metrics.get_scorer(name))


def _for_classes(name: str, classes: list[Any], positive_label: Any) -> Scorer:
    if name == "accuracy":  # scikit-learn's checks of the labels cost as much as a quick fit
        return Scorer(name, metrics.make_scorer(_share_right))
    if name == "neg_log_loss":  # told every label, since a test fold may lack one
        options = {"response_method": "predict_proba", "greater_is_better": False}
        return Scorer(name, metrics.make_scorer(metrics.log_loss, labels=classes, **options))
    if len(classes) > 2 and name in ("f1", "precision", "recall", "jaccard", "roc_auc"):
        averaged = "roc_auc_ovr" if name == "roc_auc" else f"{name}_macro"
        raise ConfigError(
            f"{name} is for two classes, and the target has {len(classes)}. Use scoring={averaged}."
        )
    if len(classes) > 2 or name not in ONE_CLASS_SCORERS:
        return Scorer(name, metrics.get_scorer(name))
    positive = _positive_class(classes, positive_label)
    function, options = ONE_CLASS_SCORERS[name]
    call = metrics.make_scorer(function, pos_label=positive, **options)
    return Scorer(name, call, positive_label=positive)


def _positive_class(classes: list[Any], wanted: Any) -> Any:
    """1 where it is a class, as in scikit-learn; otherwise the last in order, such as "yes"."""
    if wanted is None:
        return classes[0] if classes[0] == 1 else classes[-1]
    for label in classes:
        if wanted in (label, str(label)):
            return label
    raise ConfigError(f"positive_label {wanted!r} is no class. {did_you_mean(wanted, classes)}")


def _share_right(labels: Any, predicted: Any) -> float:
    return float(np.mean(np.ravel(predicted) == labels))


def _own_score(model: Estimator, X: Any, y: Any) -> float:
    return float(model.score(X, y))


def _silhouette(model: Estimator, X: Any, y: Any) -> float:
    clusters = model.predict(X)
    if len(np.unique(clusters)) < 2:
        raise DataError(
            "the rows all fall in one cluster. If they are sorted, use cv=shuffled or cv=none."
        )
    return float(metrics.silhouette_score(X, clusters))

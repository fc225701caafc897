"""The scorers that go by a name: scikit-learn's, two for clusters, and a pooled R²."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn import metrics
from sklearn.metrics.cluster import contingency_matrix

from fdc_tracking.compute.estimators import Estimator, Role, name_of
from fdc_tracking.compute.problem.classes import positive_class
from fdc_tracking.compute.problem.targets import Target
from fdc_tracking.errors import ConfigError, DataError

Call = Callable[..., float]

SILHOUETTE = "silhouette"
POOLED_R2 = "pooled_r2"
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
ONE_CLASS_SCORERS: dict[str, tuple[Call, dict[str, Any]]] = {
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
LIKELIHOOD_RATIOS = ("positive_likelihood_ratio", "neg_negative_likelihood_ratio")


def scorer_names() -> list[str]:
    return [*metrics.get_scorer_names(), "matched_accuracy", SILHOUETTE, POOLED_R2]


def named_scorer(
    name: str, estimator: Estimator, role: Role, y: Target, positive_label: Any
) -> tuple[Call, Any]:
    """The scorer, and the class that it is about if it is about one."""
    if name == SILHOUETTE:
        if role != "clusterer":
            raise ConfigError(f"silhouette scores clusters, and the estimator is a {role}.")
        return _silhouette, None
    if y is None:
        raise ConfigError(
            f"{name} needs a target, and there is none. Use scoring=silhouette, which needs none."
        )
    if role == "clusterer" and name not in CLUSTER_LABEL_SCORERS:
        raise ConfigError(
            f"{name} would take cluster numbers for classes. "
            "Use scoring=matched_accuracy, adjusted_rand_score or silhouette."
        )
    if name.startswith(NEED_PROBABILITIES) and not hasattr(estimator, "predict_proba"):
        raise ConfigError(
            f"{name} needs probabilities, which {name_of(estimator)} does not give. "
            "Use another scorer, or an estimator such as lda or logistic."
        )
    if name == POOLED_R2:
        if role != "regressor":
            raise ConfigError(f"{name} scores a regression, and the estimator is a {role}.")
        return metrics.get_scorer("r2"), None  # until there are folds to pool
    if name == "matched_accuracy":
        return metrics.make_scorer(matched_accuracy), None
    if role == "classifier" and y.ndim == 1:
        return _for_classes(name, np.unique(y).tolist(), positive_label)
    return metrics.get_scorer(name), None


def matched_accuracy(labels: Any, clusters: Any) -> float:
    """Accuracy under the best one-to-one match of clusters to classes."""
    counts = contingency_matrix(labels, clusters)
    return float(counts[linear_sum_assignment(counts, maximize=True)].sum() / len(labels))


def _for_classes(name: str, classes: list[Any], positive_label: Any) -> tuple[Call, Any]:
    if name == "accuracy":  # scikit-learn's checks of the labels cost as much as a quick fit
        return metrics.make_scorer(_share_right), None
    if name == "neg_log_loss":  # told every label, since a test fold may lack one
        options = {"response_method": "predict_proba", "greater_is_better": False}
        return metrics.make_scorer(metrics.log_loss, labels=classes, **options), None
    if len(classes) > 2 and name in ("f1", "precision", "recall", "jaccard", "roc_auc"):
        averaged = "roc_auc_ovr" if name == "roc_auc" else f"{name}_macro"
        raise ConfigError(
            f"{name} is for two classes, and the target has {len(classes)}. Use scoring={averaged}."
        )
    if len(classes) == 2 and name in LIKELIHOOD_RATIOS:
        # scikit-learn takes the last class for these, even where 1 is the other.
        positive = positive_class(
            classes, classes[-1] if positive_label is None else positive_label
        )
        labels = sorted(classes, key=lambda label: label == positive)
        return metrics.make_scorer(_likelihood_ratio, name=name, labels=labels), positive
    if len(classes) > 2 or name not in ONE_CLASS_SCORERS:
        return metrics.get_scorer(name), None
    positive = positive_class(classes, positive_label)
    function, options = ONE_CLASS_SCORERS[name]
    return metrics.make_scorer(function, pos_label=positive, **options), positive


def _share_right(labels: Any, predicted: Any, sample_weight: Any = None) -> float:
    return float(np.average(np.ravel(predicted) == labels, weights=sample_weight))


def _likelihood_ratio(
    truth: Any, predicted: Any, name: str, labels: list[Any], sample_weight: Any = None
) -> float:
    options = {"labels": labels, "sample_weight": sample_weight, "replace_undefined_by": 1.0}
    positive, negative = metrics.class_likelihood_ratios(truth, predicted, **options)
    return float(-negative if name.startswith("neg_") else positive)


def _silhouette(model: Estimator, X: Any, y: Any) -> float:
    clusters = model.predict(X)
    if len(np.unique(clusters)) < 2:
        raise DataError(
            "the rows all fall in one cluster. If they are sorted, use cv=shuffled or cv=none."
        )
    return float(metrics.silhouette_score(X, clusters))

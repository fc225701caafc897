"""From the ``scoring`` argument to scorers that know what they measure."""

import inspect
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial, wraps
from numbers import Real
from typing import Any, Self

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn import config_context, metrics
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import r2_score
from sklearn.metrics.cluster import contingency_matrix
from sklearn.neighbors import KNeighborsClassifier, RadiusNeighborsClassifier

from fdc_tracking.compute.arrays import digest
from fdc_tracking.compute.estimators import Estimator, Role, is_search, name_of, steps_of
from fdc_tracking.compute.problem.folds import Fold
from fdc_tracking.compute.problem.split import DataSplit
from fdc_tracking.compute.problem.targets import (
    USUAL_SCORER,
    Target,
    angular_scorer,
    class_labels,
    find_class,
    positive_class,
)
from fdc_tracking.curve import FloatArray, Metric
from fdc_tracking.curve.metric import IN_DEGREES, RECALL_AT_FPR
from fdc_tracking.errors import ConfigError, DataError, did_you_mean

OWN_SCORE = "score"
_PLAIN_ARGUMENTS = {"greater_is_better", "response_method", "average", "zero_division"}
_MEASURED_BY = {
    "accuracy": (ClassifierMixin, DummyClassifier, KNeighborsClassifier, RadiusNeighborsClassifier),
    "r2": (RegressorMixin, DummyRegressor),
}

Call = Callable[..., float]

SILHOUETTE = "silhouette"
RESPONSES = ("decision_function", "predict_proba")  # as scikit-learn's rank scorers prefer them
MAX_FPR = 0.05
SPECIFICITY = "recall of the negative class"  # it is measured unasked, for the false alarms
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
    "average_precision": (metrics.average_precision_score, {"response_method": RESPONSES}),
    "neg_brier_score": (
        metrics.brier_score_loss,
        {"response_method": "predict_proba", "greater_is_better": False},
    ),
}
LIKELIHOOD_RATIOS = ("positive_likelihood_ratio", "neg_negative_likelihood_ratio")


@dataclass(frozen=True)
class Scorer:
    metric: Metric
    call: Call
    standard: bool = True  # it is just what ``metric.measure`` says, so a shortcut may compute it
    positive_label: Any = None

    @property
    def name(self) -> str:
        return self.metric.name

    @property
    def scores_any_model(self) -> bool:
        """Whether it is one measure for all models, as a model's own ``score`` is not."""
        return self.call is not _own_score

    @property
    def needs_false_alarms(self) -> bool:
        """Whether it is one class's recall or precision, which says little without them."""
        return self.positive_label is not None and self.metric.measure in ("recall", "precision")

    def score(self, model: Estimator, data: DataSplit) -> float:
        weights = {} if data.weights is None else {"sample_weight": data.weights}
        return float(self.call(model, data.X, data.y, **weights))


def make_scorers(
    scoring: Any,
    estimator: Estimator,
    role: Role,
    data: DataSplit,
    positive_label: Any = None,
    max_fpr: float = MAX_FPR,
) -> tuple[Scorer, ...]:
    if not (isinstance(max_fpr, Real) and 0 < max_fpr < 1):
        raise ConfigError(
            f"max_fpr is {max_fpr!r}. Give a share above 0 and below 1, such as 0.02 for 2%."
        )
    if scoring is None and data.angle:
        scoring = USUAL_SCORER
    elif scoring is None and role == "clusterer":
        scoring = SILHOUETTE if data.y is None else "adjusted_rand_score"
    elif scoring is None:
        scoring = _own_measure(estimator) or OWN_SCORE
    if isinstance(scoring, Mapping):
        entries = [(str(name), entry) for name, entry in scoring.items()]
    else:
        several = isinstance(scoring, list | tuple)
        entries = [(_name_of(entry), entry) for entry in (scoring if several else [scoring])]
    names = [name for name, _ in entries]
    if not names or len(set(names)) < len(names):
        raise ConfigError(f"scoring is {names}, and must name one or more scorers, each once.")
    _refuse_error_as_score(entries[0][1])
    return tuple(
        _from_callable(name, entry, class_labels(data.y, role), positive_label)
        if callable(entry)
        else _from_name(name, entry, estimator, role, data, positive_label, float(max_fpr))
        for name, entry in entries
    )


def _from_name(
    name: str,
    measure: Any,
    estimator: Estimator,
    role: Role,
    data: DataSplit,
    positive_label: Any,
    max_fpr: float,
) -> Scorer:
    known = [*_scorer_names(), OWN_SCORE]
    if measure not in known:
        raise ConfigError(f"there is no scorer {measure!r}. {did_you_mean(measure, known)}")
    if measure == OWN_SCORE and (measure := _own_measure(estimator)) is None:
        return Scorer(Metric(name), _own_score, standard=False)
    if data.angle and (in_degrees := angular_scorer(measure)):
        return Scorer(Metric.of(name, measure + IN_DEGREES), in_degrees)
    if measure == RECALL_AT_FPR:
        metric = replace(Metric.of(name, measure), max_fpr=max_fpr)
        return _operating_point_scorer(metric, estimator, role, data.y, positive_label)
    call, positive = _standard_scorer(measure, estimator, role, data.y, positive_label)
    return Scorer(
        _with_positive_class(Metric.of(name, measure), positive), call, positive_label=positive
    )


def _operating_point_scorer(
    metric: Metric, estimator: Estimator, role: Role, y: Target, positive_label: Any
) -> Scorer:
    classes = (
        np.unique(y).tolist() if role == "classifier" and y is not None and y.ndim == 1 else []
    )
    if len(classes) != 2:
        found = f"the target has {len(classes)}" if classes else f"this {role} has no such target"
        raise ConfigError(f"{RECALL_AT_FPR} is for two classes, and {found}. Use another scorer.")
    if not any(hasattr(estimator, method) for method in RESPONSES):
        raise ConfigError(
            f"{RECALL_AT_FPR} needs scores or probabilities, which {name_of(estimator)} does not "
            "give. Use another scorer, or an estimator such as lda or logistic."
        )
    positive = positive_class(classes, positive_label)
    options = {"response_method": RESPONSES, "pos_label": positive, "max_fpr": metric.max_fpr}
    call = metrics.make_scorer(_recall_at_fpr, **options)
    return Scorer(_with_positive_class(metric, positive), call, positive_label=positive)


def _recall_at_fpr(
    truth: Any, scores: Any, pos_label: Any, max_fpr: float, sample_weight: Any = None
) -> float:
    false_alarms, recalls, _ = metrics.roc_curve(
        truth == pos_label, scores, sample_weight=sample_weight, drop_intermediate=False
    )
    return float(recalls[false_alarms <= max_fpr].max())


def threshold_for(max_fpr: float, is_positive: Any, scores: Any, weights: Any) -> float:
    """Return a threshold with the highest recall at ``max_fpr``, midway between the classes."""
    false_alarms, recalls, thresholds = metrics.roc_curve(
        is_positive, scores, sample_weight=weights, drop_intermediate=False
    )
    allowed = false_alarms <= max_fpr
    too_low, lowest_hit = thresholds[~allowed][0], thresholds[recalls[allowed].argmax()]
    middle = (too_low + lowest_hit) / 2 if np.isfinite(lowest_hit) else too_low
    return float(max(middle, np.nextafter(too_low, np.inf)))


def recall_scorer(name: str, label: Any) -> Scorer:
    """Return a quick scorer of one class's recall, which is NaN on rows that lack the class."""
    return Scorer(Metric.of(name, "recall"), partial(_recall, label), positive_label=label)


def _recall(label: Any, model: Estimator, X: Any, y: Any, sample_weight: Any = None) -> float:
    weights = (y == label) * (1.0 if sample_weight is None else sample_weight)
    return _accuracy(y, model.predict(X), weights) if weights.any() else np.nan


def with_specificity(
    scorers: tuple[Scorer, ...], data: DataSplit, folds: tuple[Fold, ...]
) -> tuple[Scorer, ...]:
    """Add the negative class's recall to recall or precision, if every fold can measure it."""
    asking = next((scorer for scorer in scorers if scorer.needs_false_alarms), None)
    if asking is None or data.y is None:
        return scorers
    is_negative = data.y != asking.positive_label
    counts = is_negative if data.weights is None else is_negative & (data.weights > 0)
    if not all(counts[fold.valid].any() for fold in folds):
        return scorers
    return (*scorers, recall_scorer(SPECIFICITY, data.y[is_negative][:1].tolist()[0]))


def _standard_scorer(
    name: str, estimator: Estimator, role: Role, y: Target, positive_label: Any
) -> tuple[Call, Any]:
    """Return the scorer of this name, and its positive class if it has one."""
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


def _for_classes(name: str, classes: list[Any], positive_label: Any) -> tuple[Call, Any]:
    if name == "accuracy":  # scikit-learn's checks of the labels cost as much as a quick fit
        return metrics.make_scorer(_accuracy), None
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


def _scorer_names() -> list[str]:
    return [*metrics.get_scorer_names(), "matched_accuracy", SILHOUETTE, POOLED_R2, RECALL_AT_FPR]


def _accuracy(labels: Any, predicted: Any, sample_weight: Any = None) -> float:
    return float(np.average(np.ravel(predicted) == labels, weights=sample_weight))


def matched_accuracy(labels: Any, clusters: Any) -> float:
    """Return the accuracy under the best one-to-one match of clusters to classes."""
    counts = contingency_matrix(labels, clusters)
    return float(counts[linear_sum_assignment(counts, maximize=True)].sum() / len(labels))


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


@dataclass(frozen=True, eq=False)
class PooledR2:
    """A scorer whose mean over the folds is R² of all their rows. Several targets count equally.

    It knows a fold's validation rows by their targets. Any other rows, such as training or
    held-out ones, are one set already, and get their plain R².
    """

    folds: frozenset[str]
    squares_per_fold: FloatArray  # of each target about its mean over all validation rows

    @classmethod
    def of(cls, data: DataSplit, folds: tuple[Fold, ...]) -> Self:
        assert data.y is not None
        rows = np.concatenate([fold.valid for fold in folds])
        y = data.y[rows].reshape(len(rows), -1).astype(float)
        weights = np.ones(len(rows)) if data.weights is None else data.weights[rows]
        counted = y[weights > 0]
        if np.all(counted == counted[:1], axis=0).any():
            raise DataError("pooled_r2 is undefined: the target does not vary in the test rows.")
        squares = weights @ (y - np.average(y, axis=0, weights=weights)) ** 2
        return cls(frozenset(digest(data.y[fold.valid]) for fold in folds), squares / len(folds))

    def __call__(self, model: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        predicted = np.reshape(model.predict(X), y.shape)
        if digest(y) not in self.folds:
            return float(r2_score(y, predicted, sample_weight=sample_weight))
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        errors = weights @ (y.astype(float) - predicted).reshape(len(y), -1) ** 2
        return float(np.mean(1 - errors / self.squares_per_fold))


def _own_measure(estimator: Estimator) -> str | None:
    """Return the measure that ``estimator.score`` gives, where that can be told."""
    last = steps_of(estimator)[-1]
    if is_search(last):  # it scores by its own scorer, or else as what it tunes
        if last.scoring is None:
            return _own_measure(last.estimator)
        return last.scoring if isinstance(last.scoring, str) else None
    # Unwrapped, since MLflow's autologging gives each class a ``score`` of its own.
    own = inspect.unwrap(type(last).score) if hasattr(type(last), "score") else None
    for measure, owners in _MEASURED_BY.items():
        if any(own is inspect.unwrap(owner.score) for owner in owners):
            return measure
    return None


def _own_score(model: Estimator, X: Any, y: Any, **weights: Any) -> float:
    return float(model.score(X, y, **weights))


def _with_positive_class(metric: Metric, positive: Any) -> Metric:
    return metric if positive is None else replace(metric, positive_class=str(positive))


def _from_callable(name: str, scorer: Any, labels: Any, positive_label: Any) -> Scorer:
    """Wrap a user's scorer. One from ``make_scorer`` gets the positive class, if it has none."""
    metric, function, positive = _metric_of(name, scorer), _made_from(scorer), None
    classes = np.unique(labels).tolist() if function and labels is not None else []
    is_averaged = re.search(r"average='?(macro|micro|weighted|samples)", repr(scorer))
    if function and len(classes) == 2 and (not is_averaged or function.startswith("average_prec")):
        known = getattr(metrics, function) if function in metrics.__all__ else None
        is_known = known is not None and "pos_label" in inspect.signature(known).parameters
        if re.search(r"\bpos_label=(?!None\b)", repr(scorer)):
            positive = _written_class(scorer, classes)
        elif is_known or (
            # The user's function may have a default of its own, which only positive_label beats.
            positive_label is not None
            and "pos_label" in scorer.get_metadata_routing().score.requests
        ):
            positive = positive_class(classes, positive_label)
            scorer = _ForClass(scorer, positive)
    return Scorer(
        _with_positive_class(metric, positive), scorer, standard=False, positive_label=positive
    )


def _written_class(scorer: Any, classes: list[Any]) -> Any:
    """Return the class that the scorer's ``pos_label`` names."""
    written = re.search(r"\bpos_label=(.*?)(, \w+=|\), response_method=|\)$)", repr(scorer))
    with suppress(ConfigError):  # scikit-learn says so itself, when it scores
        return find_class(classes, written[1].strip("'") if written else None, "pos_label")
    return None


@dataclass(frozen=True)
class _ForClass:
    """A result of ``make_scorer`` with a ``pos_label``, which only routing lets through."""

    scorer: Call
    positive: Any

    def __call__(self, model: Estimator, X: Any, y: Any, **weights: Any) -> float:
        with config_context(enable_metadata_routing=True):
            responses = _Responses(model, self.positive)
            return self.scorer(responses, X, y, pos_label=self.positive, **weights)


class _Responses(RegressorMixin, BaseEstimator):
    """A classifier's outputs for one class, as a regressor's, which a scorer takes as they are."""

    def __init__(self, model: Estimator, positive: Any) -> None:
        self.model, self.positive = model, positive

    def __getattr__(self, name: str) -> Any:
        method = getattr(self.model, name)

        @wraps(method)
        def response(X: Any) -> Any:
            values, column = method(X), list(self.model.classes_).index(self.positive)
            if name == "decision_function":
                return values if column else -values
            return values if name == "predict" else values[:, column]

        return response


def _made_from(scorer: Any) -> str | None:
    """Return the name of the function given to ``make_scorer``, which only its ``repr`` shows."""
    made = re.match(r"make_scorer\((?:functools\.partial\(<function |<)?(\w+)", repr(scorer))
    return made[1] if made else None


def _is_negated(scorer: Any) -> bool:
    return "greater_is_better=False" in repr(scorer)


def _name_of(entry: Any) -> str:
    if not callable(entry):
        return str(entry)
    if function := _made_from(entry):
        return f"neg_{function}" if _is_negated(entry) else function
    name = getattr(entry, "__name__", "")
    return name if name.isidentifier() else OWN_SCORE


def _metric_of(name: str, scorer: Any) -> Metric:
    """Return what a user's scorer measures. For a plain function, "neg_" marks an error."""
    if not _made_from(scorer):
        is_error = name.startswith("neg_") or _name_of(scorer).startswith("neg_")
        return Metric(name, ceiling=0.0 if is_error else None, is_error=is_error)
    function = _name_of(scorer)
    average = re.search(r"average=(macro|micro|weighted|samples)\b", repr(scorer))
    averaged = function.removesuffix("_score") + (f"_{average[1]}" if average else "")
    measure = next((known for known in (averaged, function) if known in _scorer_names()), function)
    # With other arguments, such as beta, it is a measure of its own on the same range.
    is_plain = set(re.findall(r", (\w+)=", repr(scorer))) <= _PLAIN_ARGUMENTS
    return replace(Metric.of(name, measure), measure=measure if is_plain else None)


def _refuse_error_as_score(scorer: Any) -> None:
    """Raise if an error is not negated, since the best point is that with the highest score."""
    function = _made_from(scorer)
    if function and not _is_negated(scorer) and f"neg_{function}" in _scorer_names():
        raise ConfigError(
            f"{function} is an error, but its scorer says that more is better. "
            f"Use scoring='neg_{function}', or pass greater_is_better=False to make_scorer."
        )

"""The estimator that settings name, or that suits the data."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from fdc_tracking import decoders
from fdc_tracking.app.config.instantiate import TARGET, as_value, instantiate, locate
from fdc_tracking.compute.arrays import as_matrix
from fdc_tracking.compute.estimators import Estimator, role_of
from fdc_tracking.compute.problem.named_scorers import NEED_PROBABILITIES
from fdc_tracking.compute.problem.targets import MOST_PLAIN_CLASSES, looks_continuous
from fdc_tracking.data import Dataset
from fdc_tracking.errors import ConfigError, DataError, did_you_mean

AUTO = "auto"
MOST_COLUMNS_FOR_LDA = 1000


class Pick(NamedTuple):
    decoder: str  # its name in ``decoders`` and in the config group
    reason: str

    @property
    def target(self) -> str:
        return f"{decoders.__name__}.{self.decoder}"


def is_auto(section: Mapping[str, Any]) -> bool:
    return section.get(TARGET) == AUTO


def is_decoder(section: Mapping[str, Any]) -> bool:
    return str(section.get(TARGET)).rpartition(".")[0] == decoders.__name__


def build_estimator(section: Mapping[str, Any], seed: int) -> Estimator:
    estimator = _decoder(section) if is_decoder(section) else instantiate(section, "estimator")
    role_of(estimator)
    return seeded(estimator, seed)


def seeded(estimator: Estimator, seed: int) -> Estimator:
    """With ``seed`` for every ``random_state`` that is not set."""
    unseeded = [
        name
        for name, value in estimator.get_params(deep=True).items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return estimator.set_params(**dict.fromkeys(unseeded, seed))


def pick_decoder(
    dataset: Dataset, n_folds: int, *, one_bin_at_a_time: bool = False, scorers: Iterable[Any] = ()
) -> Pick:
    """Once for the whole curve, so that every size is scored with the same model."""
    if dataset.y is None:
        raise DataError(
            f"{dataset.name} needs a target to predict. Set dataset.target, or find clusters "
            "with estimator=kmeans."
        )
    if dataset.circular:
        return Pick("ridge_cv", "the target is an angle")
    if not _holds_classes(dataset, n_folds):
        return Pick("ridge_cv", "the target is a measurement")
    if dataset.weights is not None:  # which LDA does not take
        if any(map(_needs_probabilities, scorers)):
            return Pick("logistic", "the rows have weights, and a scorer needs probabilities")
        return Pick("ridge_classifier_cv", "the target is classes, and the rows have weights")
    X = as_matrix(dataset.X)
    if sparse.issparse(X):
        return Pick("ridge_classifier_cv", "the target is classes, and the features are sparse")
    width = X.shape[1] if X.ndim > 1 else 0
    if one_bin_at_a_time and dataset.times is not None:
        width = np.unique(dataset.times, return_counts=True)[1].max()
    if width > MOST_COLUMNS_FOR_LDA:
        many = f"there are over {MOST_COLUMNS_FOR_LDA:,} columns"
        return Pick("ridge_classifier_cv", f"the target is classes, and {many}")
    return Pick("shrunk_lda", "the target is classes")


def _needs_probabilities(scorer: Any) -> bool:
    return str(scorer).startswith(NEED_PROBABILITIES) or "method='predict_proba'" in str(scorer)


def _holds_classes(dataset: Dataset, n_folds: int) -> bool:
    labels = np.asarray(dataset.target(as_classes=True))
    try:
        numbers = np.asarray(dataset.target(as_classes=False))
    except DataError:
        return True
    if numbers.dtype.kind not in "iuf":
        return True
    if numbers.size > len(numbers) or looks_continuous(labels):
        return False
    # Classes too rare for the folds are a slip if the others are few and common.
    counts = np.unique(labels, return_counts=True)[1]
    are_few = len(counts) <= MOST_PLAIN_CLASSES and np.median(counts) >= n_folds
    return bool(counts.min() >= n_folds or are_few)


def _decoder(section: Mapping[str, Any]) -> Estimator:
    """It takes the parameters of the class that it makes."""
    estimator = locate(section[TARGET], f"estimator.{TARGET}")()
    known, given = estimator.get_params(), {k: v for k, v in section.items() if k != TARGET}
    for name in given.keys() - known.keys():
        advice = did_you_mean(name, known)
        raise ConfigError(f"{type(estimator).__name__} has no parameter {name!r}. {advice}")
    return estimator.set_params(**as_value(given, "estimator"))

"""What the best constant for each fold's own validation rows scores.

A target that drifts is far from its training mean, and any feature that drifts too can beat that.
It cannot beat this constant, which is also what R² is measured against.
"""

import warnings
from collections.abc import Callable

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor

from fdc_tracking.angles import as_sine_and_cosine
from fdc_tracking.compute.estimators import Estimator, Role
from fdc_tracking.compute.problem.folds import Fold
from fdc_tracking.compute.problem.sample import Sample
from fdc_tracking.compute.problem.scorers import Scorer
from fdc_tracking.curve import FloatArray

DEGREES_APART = 10  # of the constant angles that are tried
FEWEST_ROWS = 5  # in a fold; a constant fits fewer too well to be a fair rival

Centre = Callable[[FloatArray, FloatArray], float]  # of one target's values, with their weights


def _mean(values: FloatArray, weights: FloatArray) -> float:
    return float(np.average(values, weights=weights))


def _median(values: FloatArray, weights: FloatArray) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))


def _log_mean(values: FloatArray, weights: FloatArray) -> float:
    return float(np.expm1(_mean(np.log1p(values), weights)))


def _relative_median(values: FloatArray, weights: FloatArray) -> float:
    return _median(values, weights / np.abs(values).clip(min=np.finfo(float).eps))


def _midrange(values: FloatArray, weights: FloatArray) -> float:
    return float(values.min() + values.max()) / 2


def _densest_half(values: FloatArray, weights: FloatArray) -> float:
    values, half = np.sort(values), len(values) // 2
    start = int(np.argmin(values[half:] - values[: len(values) - half]))
    return float(values[start] + values[start + half]) / 2


_CENTRES: dict[str | None, tuple[Centre, ...]] = {
    "neg_mean_absolute_error": (_median,),
    "neg_mean_absolute_percentage_error": (_relative_median,),
    "neg_mean_squared_log_error": (_log_mean,),
    "neg_root_mean_squared_log_error": (_log_mean,),
    "neg_median_absolute_error": (_densest_half, _median),
    "neg_max_error": (_midrange,),
}


def constant_scores(
    scorer: Scorer, role: Role, sample: Sample, folds: tuple[Fold, ...]
) -> tuple[float, ...]:
    """A score for each fold; none where the dummy is the rival to beat."""
    # Groups are independent by the user's word, so telling them apart is no drift.
    is_pooled = scorer.metric.is_pooled and sample.groups is None
    if not (scorer.metric.is_error or is_pooled) or min(len(f.valid) for f in folds) < FEWEST_ROWS:
        return ()
    assert sample.y is not None
    # A target with one value in each fold, as a subject's age, leaves nothing to beat.
    if all(np.all(sample.y[fold.valid] == sample.y[fold.valid[0]]) for fold in folds):
        return ()
    if scorer.standard:
        sample = Sample(np.zeros((len(sample), 1)), sample.y, weights=sample.weights)
    with warnings.catch_warnings(action="ignore"):
        try:
            scores = [_best_score(scorer, role, sample, fold) for fold in folds]
        except Exception:  # a user's scorer may need a real model, and a fold may have no weight
            return ()
    return tuple(scores) if np.isfinite(scores).all() else ()


def _best_score(scorer: Scorer, role: Role, sample: Sample, fold: Fold) -> float:
    assert sample.y is not None
    valid = sample.take(fold.valid)
    weights = np.ones(len(valid)) if valid.weights is None else valid.weights
    models: list[Estimator] = []
    if role == "classifier":  # fitted on every row, so that it knows every class
        own = np.bincount(fold.valid, weights, len(sample))
        models.append(DummyClassifier().fit(sample.X, sample.y, sample_weight=own))
    else:
        targets = sample.y[fold.valid].reshape(len(valid), -1).T.astype(float)
        usual = (_mean,) if scorer.standard else (_mean, _median)
        centres = _CENTRES.get(scorer.metric.measure, usual)
        constants = [[centre(values, weights) for values in targets] for centre in centres]
        if scorer.metric.is_angular:  # the middle of angles has no formula
            constants += as_sine_and_cosine(range(0, 360, DEGREES_APART), "degrees").tolist()
        for constant in constants:
            dummy = DummyRegressor(strategy="constant", constant=constant)
            models.append(dummy.fit(valid.X, valid.y))
    return max(scorer.score(model, valid) for model in models)

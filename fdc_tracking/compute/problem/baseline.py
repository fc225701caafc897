"""What a model without features scores, and the folds on which a score would mislead.

A target that drifts is far from its training mean, and any feature that drifts too can beat that.
It cannot beat each fold's best constant, which is also what R² is measured against.
"""

import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.dummy import DummyClassifier, DummyRegressor

from fdc_tracking.angles import as_sine_and_cosine
from fdc_tracking.compute.estimators import Estimator, Role
from fdc_tracking.compute.problem.folds import Fold
from fdc_tracking.compute.problem.scorers import Scorer
from fdc_tracking.compute.problem.split import DataSplit
from fdc_tracking.compute.problem.targets import absent_class
from fdc_tracking.curve import FloatArray
from fdc_tracking.errors import ConfigError, DataError, cause_of

_RANKING = ("roc_auc", "average_precision", "recall_at", "top_k_accuracy", "d2_log", "d2_brier")
_PROBABILITY = (*_RANKING, "neg_log_loss", "neg_brier_score")
_RELATIVE_TO_SPREAD = ("r2", "explained_variance", "d2_absolute_error_score")
WORST_UNORDERED_R2 = -1

DEGREES_APART = 10  # of the constant angles that are tried
FEWEST_ROWS = 5  # in a fold; a constant fits fewer too well to be a fair chance level

Centre = Callable[[FloatArray, FloatArray], float]  # of one target's values, with their weights


def baseline_scores(
    scorers: tuple[Scorer, ...], role: Role, data: DataSplit, folds: tuple[Fold, ...]
) -> FloatArray:
    """Return a dummy model's scores as (fold, side, scorer); NaN where there is none."""
    baseline = np.full((len(folds), 2, len(scorers)), np.nan)
    if data.y is None or role == "clusterer":
        return baseline
    for column, scorer in enumerate(scorers):
        baseline[:, :, column] = [dummy_scores(scorer, role, data, fold) for fold in folds]
    return baseline


def dummy_scores(scorer: Scorer, role: Role, data: DataSplit, fold: Fold) -> tuple[float, float]:
    """Return the dummy's training and validation score; NaN if a user's scorer cannot score it."""
    if not scorer.scores_any_model:
        return np.nan, np.nan
    if scorer.standard:  # a user's scorer may read X; scikit-learn's never do
        data = DataSplit(np.zeros((len(data), 1)), data.y, weights=data.weights)
    train, valid = (data.take(rows) for rows in fold)
    dummy = DummyClassifier() if role == "classifier" else DummyRegressor()
    with warnings.catch_warnings(action="ignore"):
        try:
            dummy.fit(train.X, train.y, sample_weight=train.weights)
            return scorer.score(dummy, train), scorer.score(dummy, valid)
        except Exception as error:
            if scorer.standard:
                weighted = "" if data.weights is None else " with weights"
                raise ConfigError(
                    f"{scorer.name} cannot score a {role} on this target{weighted}. "
                    f"{cause_of(error)}"
                ) from error
            return np.nan, np.nan


def commonest_share(data: DataSplit, folds: tuple[Fold, ...]) -> float:
    """Return the accuracy of always answering one class, the best over all folds.

    The dummy can score far less: without one subject, that subject's class is the rarer.
    """
    classes = pd.factorize(np.asarray(data.y))[0]
    weights = np.ones(len(data)) if data.weights is None else data.weights
    sums = np.array([np.bincount(classes[v], weights[v], classes.max() + 1) for _, v in folds])
    return float((sums / sums.sum(axis=1, keepdims=True).clip(min=1e-300)).mean(axis=0).max())


def constant_scores(
    scorer: Scorer, role: Role, data: DataSplit, folds: tuple[Fold, ...]
) -> tuple[float, ...]:
    """Return the best constant's score in each fold; none if the dummy sets the chance level."""
    # Groups are independent by the user's word, so telling them apart is no drift.
    is_pooled = scorer.metric.is_pooled and data.groups is None
    if not (scorer.metric.is_error or is_pooled) or min(len(f.valid) for f in folds) < FEWEST_ROWS:
        return ()
    assert data.y is not None
    # A target with one value in each fold, as a subject's age, leaves nothing to beat.
    if all(np.all(data.y[fold.valid] == data.y[fold.valid[0]]) for fold in folds):
        return ()
    if scorer.standard:
        data = DataSplit(np.zeros((len(data), 1)), data.y, weights=data.weights)
    with warnings.catch_warnings(action="ignore"):
        try:
            scores = [_best_score(scorer, role, data, fold) for fold in folds]
        except Exception:  # a user's scorer may need a real model, and a fold may have no weight
            return ()
    return tuple(scores) if np.isfinite(scores).all() else ()


def _best_score(scorer: Scorer, role: Role, data: DataSplit, fold: Fold) -> float:
    assert data.y is not None
    valid = data.take(fold.valid)
    weights = np.ones(len(valid)) if valid.weights is None else valid.weights
    models: list[Estimator] = []
    if role == "classifier":  # fitted on every row, so that it knows every class
        own = np.bincount(fold.valid, weights, len(data))
        models.append(DummyClassifier().fit(data.X, data.y, sample_weight=own))
    else:
        targets = data.y[fold.valid].reshape(len(valid), -1).T.astype(float)
        usual = (_mean,) if scorer.standard else (_mean, _median)
        centres = _CENTRES.get(scorer.metric.measure, usual)
        constants = [[centre(values, weights) for values in targets] for centre in centres]
        if scorer.metric.is_angular:  # the middle of angles has no formula
            constants += as_sine_and_cosine(range(0, 360, DEGREES_APART), "degrees").tolist()
        for constant in constants:
            dummy = DummyRegressor(strategy="constant", constant=constant)
            models.append(dummy.fit(valid.X, valid.y))
    return max(scorer.score(model, valid) for model in models)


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


def refuse_undefined(scorer: Scorer, role: Role, y: NDArray[Any], folds: tuple[Fold, ...]) -> None:
    """Raise where scikit-learn would give 0 or NaN, either of which would pass for a result."""
    for number, fold in enumerate(folds):
        problem = None
        if scorer.metric.measure in _RELATIVE_TO_SPREAD and role == "regressor":
            if np.any(np.all(y[fold.valid] == y[fold.valid[0]], axis=0)):
                problem = f"the target does not vary in the test rows of fold {number}"
        elif role == "classifier" and y.ndim == 1:
            problem = _lacking_class(scorer, y, fold, number)
        if problem:
            way_out = "cv=auto" if role == "classifier" else "scoring=pooled_r2"
            raise DataError(
                f"{scorer.name} is undefined on these folds: {problem}. "
                f"Use fewer folds, another scorer or other folds, such as {way_out}."
            )
        if (max_fpr := scorer.metric.max_fpr) is not None:
            negatives = int(np.sum(y[fold.valid] != scorer.positive_label))
            if 1 / negatives > max_fpr:
                raise DataError(
                    f"fold {number} is tested on too few negative rows to measure "
                    f"{100 * max_fpr:g}% false alarms: it has {negatives}, and needs "
                    f"{math.ceil(1 / max_fpr)}. Raise max_fpr, or use fewer folds or more rows."
                )


def _lacking_class(scorer: Scorer, y: NDArray[Any], fold: Fold, number: int) -> str | None:
    measure = scorer.metric.measure or ""
    for side, rows, needy in (
        ("test", fold.valid, _RANKING),
        ("training", fold.train, _PROBABILITY),
    ):
        if measure.startswith(needy) and (absent := absent_class(y, rows)) is not None:
            return f"the {side} rows of fold {number} lack class {absent!r}"
    needs_positives = scorer.positive_label is not None and "brier" not in measure
    if needs_positives and not np.any(y[fold.valid] == scorer.positive_label):
        return f"the test rows of fold {number} lack class {scorer.positive_label!r}"
    return None


def refuse_ordered_rows(y: NDArray[Any], folds: tuple[Fold, ...], *, grouped: bool) -> None:
    """Raise if blocks of rows differ so much that only the user can say how to split them."""
    columns = y.reshape(len(y), -1).astype(float)
    scores: list[FloatArray] = []
    for fold in folds:
        valid = columns[fold.valid]
        error = np.mean((valid - columns[fold.train].mean(axis=0)) ** 2, axis=0)
        with np.errstate(divide="ignore", invalid="ignore"):
            scores.append(1 - error / valid.var(axis=0))
    if not (r2 := float(np.mean(scores))) < WORST_UNORDERED_R2:
        return
    if grouped:
        raise DataError(
            f"the groups differ so much that the target's mean scores R² {r2:.2f} within folds. "
            "Use scoring=pooled_r2, which is R² over the test rows of all folds together, or "
            "cv=kfold to score each fold by itself."
        )
    raise DataError(
        f"the rows are so ordered that the target's mean scores R² {r2:.2f} in blocks, so the "
        "right split is ambiguous. Choose cv=shuffled if the rows are independent, cv=kfold "
        "to keep the blocks, or cv=time to predict later rows from earlier ones. "
        "scoring=pooled_r2 keeps the blocks, and scores them together."
    )

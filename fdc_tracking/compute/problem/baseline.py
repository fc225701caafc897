"""What the folds can define, and what a dummy model scores on them."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.dummy import DummyClassifier, DummyRegressor

from fdc_tracking.compute.estimators import Role
from fdc_tracking.compute.problem.folds import Fold
from fdc_tracking.compute.problem.sample import Sample
from fdc_tracking.compute.problem.scorers import Scorer
from fdc_tracking.compute.problem.targets import absent_class
from fdc_tracking.curve import FloatArray
from fdc_tracking.errors import ConfigError, DataError, cause_of

_RANKING = ("roc_auc", "average_precision", "top_k_accuracy", "d2_log_loss", "d2_brier")
_PROBABILITY = (*_RANKING, "neg_log_loss", "neg_brier_score")
_RELATIVE_TO_SPREAD = ("r2", "explained_variance", "d2_absolute_error_score")
WORST_UNORDERED_R2 = -1


def refuse_undefined(scorer: Scorer, role: Role, y: NDArray[Any], folds: tuple[Fold, ...]) -> None:
    """scikit-learn gives 0 or NaN for these, and either would pass for a result."""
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


def dummy_scores(scorer: Scorer, role: Role, sample: Sample, fold: Fold) -> tuple[float, float]:
    """The dummy's train and validation score; NaN where a user's own scorer cannot score it."""
    if not scorer.scores_any_model:
        return np.nan, np.nan
    if scorer.standard:  # a user's scorer may read X; scikit-learn's never do
        sample = Sample(np.zeros((len(sample), 1)), sample.y, weights=sample.weights)
    train, valid = (sample.take(rows) for rows in fold)
    dummy = DummyClassifier() if role == "classifier" else DummyRegressor()
    with warnings.catch_warnings(action="ignore"):
        try:
            dummy.fit(train.X, train.y, sample_weight=train.weights)
            return scorer.score(dummy, train), scorer.score(dummy, valid)
        except Exception as error:
            if scorer.standard:
                weighted = " with weights" * (sample.weights is not None)
                raise ConfigError(
                    f"{scorer.name} cannot score a {role} on this target{weighted}. "
                    f"{cause_of(error)}"
                ) from error
            return np.nan, np.nan


def refuse_ordered_rows(y: NDArray[Any], folds: tuple[Fold, ...], *, grouped: bool) -> None:
    """Where blocks of rows differ this much, only the user knows whether order means anything."""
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

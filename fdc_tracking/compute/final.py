"""The final model: the best point, fitted on every row that the sweep saw."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fdc_tracking.compute.estimators import Estimator
from fdc_tracking.compute.folds import Fold
from fdc_tracking.compute.refit import TRAIN, VALID, Refitter
from fdc_tracking.compute.sweeps import Plan
from fdc_tracking.curve import Curve
from fdc_tracking.errors import FitError


@dataclass(frozen=True)
class FinalFit:
    model: Estimator
    train_score: float
    holdout_score: float | None


def fit_final(plan: Plan, curve: Curve, X: Any, y: Any, holdout: Fold | None) -> FinalFit:
    """``X`` and ``y`` hold all rows, and ``holdout`` says which of them were kept out."""
    every_row = np.arange(X.shape[0])
    problem = replace(
        plan.problem,
        estimator=plan.best_model(curve),
        X=X,
        y=y,
        folds=(holdout or Fold(every_row, every_row),),
        scorers=plan.problem.scorers[:1],
    )
    with warnings.catch_warnings(action="ignore"):  # the sweep has reported them
        model, cell = Refitter(problem, 0).fit_and_score()
    if cell.failure:
        raise FitError(f"the final model has no score. {cell.failure}")
    train, valid = (float(cell.scores[side, 0]) for side in (TRAIN, VALID))
    return FinalFit(model, train, valid if holdout else None)

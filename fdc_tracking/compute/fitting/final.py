"""The final model: the best point, fitted on every row that the sweep saw."""

import warnings
from dataclasses import replace

import numpy as np

from fdc_tracking.compute.fitting.refit import TRAIN, VALID, Refitter
from fdc_tracking.compute.problem.folds import Fold
from fdc_tracking.compute.study import Study
from fdc_tracking.curve import Curve, Final


def fit_final(study: Study, curve: Curve) -> Final:
    point, every_row = curve.lead.best_point(), np.arange(len(study.sample))
    problem = replace(
        study.problem,
        estimator=study.plan.model_at(point, curve),
        sample=study.sample,
        folds=(study.holdout or Fold(every_row, every_row),),
        scorers=study.problem.scorers[:1],
        baseline=np.full((1, 2, 1), np.nan),
    )
    with warnings.catch_warnings(action="ignore"):  # the sweep has reported them
        refitter = Refitter(problem, 0)
        model, cell = refitter.fit_and_score()
    if cell.failure:
        error = cell.failure.as_error("the final model has no score.")
        error.curve = curve
        raise error
    train, valid = (float(cell.scores[side, 0]) for side in (TRAIN, VALID))
    scores = (valid if study.holdout else None, train if study.refit else None)
    return Final(point, *scores, model, refitter.X[TRAIN])

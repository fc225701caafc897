"""The final model: the selected point, fitted on every row that the sweep saw."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from fdc_tracking.angles import AnglePredictor
from fdc_tracking.compute.arrays import column_names, take_columns
from fdc_tracking.compute.fitting.refit import TRAIN, VALID, Refitter
from fdc_tracking.compute.problem.folds import Fold
from fdc_tracking.compute.study import Study
from fdc_tracking.curve import Curve, Final
from fdc_tracking.kept import KeptColumns, needing_only


def fit_final(study: Study, curve: Curve) -> Final:
    point = study.selector.point(curve) if study.selector else curve.lead.best_point()
    columns, every_row = study.plan.columns_at(point, curve), np.arange(len(study.sample))
    problem = replace(
        study.problem,
        estimator=study.plan.model_at(point, curve),
        sample=study.sample,
        folds=(study.holdout or Fold(every_row, every_row),),
        scorers=study.problem.scorers[:1],
        baseline=np.full((1, 2, 1), np.nan),
    )
    with warnings.catch_warnings(action="ignore"):  # the sweep has reported them
        refitter = Refitter(problem, 0, valid=study.held)
        model, cell = refitter.fit_and_score(columns=columns)
    if cell.failure:
        error = cell.failure.as_error("the final model has no score.")
        error.curve = curve
        raise error
    features = take_columns(refitter.X[TRAIN], columns)
    if isinstance(features, pd.DataFrame):  # how its columns were read, which a saved model repeats
        features.attrs = getattr(study.problem.X, "attrs", {})
    if angle := study.sample.angle:
        model = AnglePredictor(model, angle.unit, angle.signed)
    names = column_names(study.problem.X) if features.ndim > 1 else ()
    if columns is not None:
        step = KeptColumns(columns.tolist(), [names[at] for at in columns], len(names))
        model, names = needing_only(model, features, step), tuple(step.names)
    train, valid = (float(cell.scores[side, 0]) for side in (TRAIN, VALID))
    scores = (valid if study.n_held_out else None, train if study.refit else None)
    return Final(point, *scores, model, features, names)

"""An estimator, data, folds and scorers that have been checked against each other."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fdc_tracking.compute.arrays import Matrix, as_matrix, digest, take_rows
from fdc_tracking.compute.baseline import dummy_scores, refuse_ordered_rows, refuse_undefined
from fdc_tracking.compute.estimators import Estimator, Role, role_of, steps_of
from fdc_tracking.compute.folds import Fold, Scheme, is_in_sample, make_folds
from fdc_tracking.compute.scorers import OWN_SCORE, Scorer, make_scorers
from fdc_tracking.compute.targets import Target, as_target, class_labels
from fdc_tracking.curve import FloatArray, Rows
from fdc_tracking.errors import ConfigError, DataError


@dataclass(frozen=True, eq=False)
class Problem:
    estimator: Estimator
    role: Role
    X: Matrix
    y: Target
    folds: tuple[Fold, ...]
    scorers: tuple[Scorer, ...]
    baseline: FloatArray  # (fold, side, scorer), train before valid; NaN where there is none
    name: str = "the data"  # for messages

    def rows(self) -> Rows:
        positives = [s.positive_label for s in self.scorers if s.positive_label is not None]
        labels = class_labels(self.y, self.role)
        counts = {} if labels is None else pd.Series(labels).value_counts().sort_index().to_dict()
        return Rows(
            data_digest=digest(self.X, self.y),
            folds_digest=digest(*(side for fold in self.folds for side in fold)),
            train_sizes=tuple(len(fold.train) for fold in self.folds),
            valid_sizes=tuple(len(fold.valid) for fold in self.folds),
            in_sample=is_in_sample(self.folds),
            positive_label=positives[0] if positives else None,
            class_counts=tuple(counts[c] for c in sorted(counts, key=positives.__contains__)),
        )


def make_problem(
    estimator: Estimator,
    X: Any,
    y: Any,
    *,
    cv: Any,
    groups: Any = None,
    scoring: Any = None,
    positive_label: Any = None,
    name: str = "the data",
) -> Problem:
    """Refuse, before any fit, whatever could only give a wrong curve or none."""
    role, X = role_of(estimator), as_matrix(X)
    if X.ndim == 0 or 0 in X.shape:
        raise DataError(f"{name} has shape {X.shape}; it needs rows and columns.")
    estimator_name = type(steps_of(estimator)[-1]).__name__
    target = as_target(y, role, X.shape[0], estimator_name)
    scorers = make_scorers(scoring, estimator, role, target, positive_label)
    scheme = Scheme(cv) if isinstance(cv, str) else cv
    folds = make_folds(scheme, X, target, class_labels(target, role), _as_groups(groups, X))
    if not hasattr(estimator, "predict") and not is_in_sample(folds):
        raise ConfigError(f"{estimator_name} cannot place rows it has not seen. Use cv=none.")

    baseline = np.full((len(folds), 2, len(scorers)), np.nan)
    if target is not None and role != "clusterer":
        if role == "regressor" and isinstance(scheme, Scheme) and scheme.name == "auto":
            refuse_ordered_rows(target, folds)
        for column, scorer in enumerate(scorers):
            if scorer.standard:
                refuse_undefined(scorer, role, target, folds)
            if scorer.name == OWN_SCORE and not callable(scoring):
                continue  # the dummy's own score is another measure
            for number, fold in enumerate(folds):
                # A user's scorer may read X; scikit-learn's never do.
                sides = [] if scorer.standard else [take_rows(X, rows) for rows in fold]
                baseline[number, :, column] = dummy_scores(scorer, role, target, fold, *sides)
    return Problem(estimator, role, X, target, folds, scorers, baseline, name)


def _as_groups(groups: Any, X: Matrix) -> Target:
    if groups is None:
        return None
    values = np.asarray(groups)
    if values.shape != (X.shape[0],) or pd.isna(values).any():
        raise DataError(f"groups must hold one label for each of the {X.shape[0]} rows.")
    return values

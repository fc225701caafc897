"""An estimator, data, folds and scorers that have been checked against each other."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fdc_tracking.compute.arrays import Matrix, digest
from fdc_tracking.compute.estimators import Estimator, Role, name_of, role_of
from fdc_tracking.compute.problem.baseline import (
    dummy_scores,
    refuse_ordered_rows,
    refuse_undefined,
)
from fdc_tracking.compute.problem.classes import with_class_weights_matched
from fdc_tracking.compute.problem.constants import constant_scores
from fdc_tracking.compute.problem.folds import Fold, Scheme, is_in_sample, make_folds
from fdc_tracking.compute.problem.glance import are_tiny_and_unscaled, some_columns
from fdc_tracking.compute.problem.order import measure_order
from fdc_tracking.compute.problem.pooled import PooledR2
from fdc_tracking.compute.problem.sample import Sample
from fdc_tracking.compute.problem.scorers import Scorer, make_scorers
from fdc_tracking.compute.problem.targets import Target, class_labels
from fdc_tracking.compute.problem.weights import refuse_unweighted
from fdc_tracking.curve import FloatArray, Order, Rows
from fdc_tracking.errors import ConfigError


@dataclass(frozen=True, eq=False)
class Problem:
    estimator: Estimator
    role: Role
    sample: Sample
    folds: tuple[Fold, ...]
    scorers: tuple[Scorer, ...]
    baseline: FloatArray  # (fold, side, scorer), train before valid; NaN where there is none
    units: Sequence[Any] | None = None  # a label per column, where the data has them
    name: str = "the data"  # for messages
    cv: Any = None  # what made the folds, where it can make more

    @property
    def X(self) -> Matrix:
        return self.sample.X

    @property
    def y(self) -> Target:
        return self.sample.y

    def on(self, folds: tuple[Fold, ...]) -> "Problem":
        """With other folds of the same rows, the leading scorer alone, and no baseline."""
        scorers = _for_folds(self.scorers[:1], self.sample, folds)
        baseline = np.full((len(folds), 2, 1), np.nan)
        return replace(self, folds=folds, scorers=scorers, baseline=baseline)

    def rows(self) -> Rows:
        positives = [s.positive_label for s in self.scorers if s.positive_label is not None]
        labels = class_labels(self.y, self.role)
        counts = {} if labels is None else pd.Series(labels).value_counts().sort_index().to_dict()
        columns, order = some_columns(self.X), Order()
        if self.role == "regressor" or (self.role == "classifier" and labels is not None):
            order = measure_order(columns, self.sample, self.folds, are_classes=labels is not None)
        return Rows(
            data_digest=digest(self.X, self.y, self.sample.weights),
            folds_digest=digest(*(side for fold in self.folds for side in fold)),
            train_sizes=tuple(len(fold.train) for fold in self.folds),
            valid_sizes=tuple(len(fold.valid) for fold in self.folds),
            in_sample=is_in_sample(self.folds),
            positive_label=positives[0] if positives else None,
            class_counts=tuple(counts[c] for c in sorted(counts, key=positives.__contains__)),
            target_digest="" if self.y is None else digest(self.y, self.sample.weights),
            grouped=self.sample.groups is not None,
            order=order,
            tiny_values=are_tiny_and_unscaled(columns, self.estimator),
            constants=self._constants(),
        )

    def _constants(self) -> dict[str, tuple[float, ...]]:
        return {
            scorer.name: scores
            for scorer in (self.scorers if self.role != "clusterer" else ())
            if (scores := constant_scores(scorer, self.role, self.sample, self.folds))
        }


def make_problem(
    estimator: Estimator,
    sample: Sample,
    *,
    cv: Any,
    scoring: Any = None,
    positive_label: Any = None,
    units: Sequence[Any] | None = None,
    name: str = "the data",
) -> Problem:
    """Refuse, before any fit, whatever could only give a wrong curve or none."""
    role, target = role_of(estimator), sample.y
    estimator = with_class_weights_matched(estimator, class_labels(target, role))
    scorers = make_scorers(scoring, estimator, role, target, positive_label)
    if sample.weights is not None:
        refuse_unweighted(estimator, scorers, sample)
    scheme = Scheme(cv) if isinstance(cv, str) else cv
    folds = make_folds(scheme, sample.X, target, class_labels(target, role), sample.groups)
    if not hasattr(estimator, "predict") and not is_in_sample(folds):
        raise ConfigError(f"{name_of(estimator)} cannot place rows it has not seen. Use cv=none.")

    scorers = _for_folds(scorers, sample, folds)
    baseline = np.full((len(folds), 2, len(scorers)), np.nan)
    if target is not None and role != "clusterer":
        is_auto = isinstance(scheme, Scheme) and scheme.name == "auto"
        if role == "regressor" and is_auto and not scorers[0].metric.is_pooled:
            refuse_ordered_rows(target, folds, grouped=sample.groups is not None)
        for column, scorer in enumerate(scorers):
            if scorer.standard:
                refuse_undefined(scorer, role, target, folds)
            baseline[:, :, column] = [dummy_scores(scorer, role, sample, fold) for fold in folds]
    recipe = scheme if isinstance(scheme, Scheme) or hasattr(scheme, "split") else None
    return Problem(estimator, role, sample, folds, scorers, baseline, units, name, recipe)


def _for_folds(
    scorers: tuple[Scorer, ...], sample: Sample, folds: tuple[Fold, ...]
) -> tuple[Scorer, ...]:
    return tuple(
        replace(scorer, call=PooledR2.of(sample, folds))
        if scorer.standard and scorer.metric.is_pooled
        else scorer
        for scorer in scorers
    )

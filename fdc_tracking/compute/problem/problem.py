"""An estimator, data, folds and scorers that have been checked against each other."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fdc_tracking.compute.arrays import Matrix, digest
from fdc_tracking.compute.estimators import Estimator, Role, name_of, role_of
from fdc_tracking.compute.problem.across import Across
from fdc_tracking.compute.problem.baseline import (
    dummy_scores,
    refuse_ordered_rows,
    refuse_undefined,
)
from fdc_tracking.compute.problem.bins import Bins
from fdc_tracking.compute.problem.classes import with_class_weights_matched
from fdc_tracking.compute.problem.constants import constant_scores
from fdc_tracking.compute.problem.folds import Fold, Scheme, is_in_sample, make_folds
from fdc_tracking.compute.problem.glance import are_tiny_and_unscaled, some_columns
from fdc_tracking.compute.problem.order import measure_order, order_of_sources
from fdc_tracking.compute.problem.pooled import PooledR2
from fdc_tracking.compute.problem.sample import Sample
from fdc_tracking.compute.problem.scorers import Scorer, make_scorers
from fdc_tracking.compute.problem.shares import with_train_share
from fdc_tracking.compute.problem.source import describe_source
from fdc_tracking.compute.problem.targets import Target, class_labels
from fdc_tracking.compute.problem.weights import refuse_unweighted
from fdc_tracking.curve import FloatArray, Order, Rows, Source
from fdc_tracking.data import Dataset
from fdc_tracking.data.recordings.pseudo import PseudoPopulation
from fdc_tracking.errors import ConfigError

PSEUDO_DRAWS = 10  # for a sweep that has no draws of its own


class Splitting(NamedTuple):
    """What the folds themselves do not show."""

    digest: str = ""  # before any training rows were set aside
    names: tuple[str, ...] = ()
    train_share: float = 1.0


@dataclass(frozen=True, eq=False)
class Problem:
    estimator: Estimator
    role: Role
    sample: Sample
    folds: tuple[Fold, ...]
    scorers: tuple[Scorer, ...]
    baseline: FloatArray  # (fold, side, scorer), train before valid; NaN where there is none
    units: Sequence[Any] | None = None  # a label per column, where the data has them
    cv: Any = None  # what made the folds, where it can make more
    bins: Bins | None = None
    pseudo: PseudoPopulation | None = None  # where each draw has features of its own
    splitting: Splitting = field(default_factory=Splitting)
    source: Source = field(default_factory=Source)

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def usual_draws(self) -> int:
        """For a sweep whose points are the same in every draw."""
        return PSEUDO_DRAWS if self.pseudo else 1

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

    def drawn(self, draw: int) -> "Problem":
        """With the data of one draw."""
        return self.with_features(self.pseudo.draw(draw)) if self.pseudo else self

    def with_features(self, X: Matrix) -> "Problem":
        return replace(self, sample=replace(self.sample, X=X))

    def with_target(self, y: Target) -> "Problem":
        sample = replace(self.sample, y=y)
        scorers = _for_folds(self.scorers, sample, self.folds)
        baseline = _baseline(scorers, self.role, sample, self.folds)
        return replace(self, sample=sample, scorers=scorers, baseline=baseline)

    def rows(self) -> Rows:
        positives = [s.positive_label for s in self.scorers if s.positive_label is not None]
        labels = class_labels(self.y, self.role)
        counts = {} if labels is None else pd.Series(labels).value_counts().sort_index().to_dict()
        return Rows(
            data_digest=digest(self.X, self.y, self.sample.weights),
            folds_digest=self.splitting.digest,
            train_sizes=tuple(len(fold.train) for fold in self.folds),
            valid_sizes=tuple(len(fold.valid) for fold in self.folds),
            in_sample=is_in_sample(self.folds),
            positive_label=positives[0] if positives else None,
            class_counts=tuple(counts[c] for c in sorted(counts, key=positives[:1].__contains__)),
            target_digest="" if self.y is None else digest(self.y, self.sample.weights),
            grouped=self.sample.groups is not None,
            order=self.order(),
            tiny_values=are_tiny_and_unscaled(some_columns(self.X), self.estimator),
            constants=self._constants(),
            fold_names=self.splitting.names,
            train_share=self.splitting.train_share,
            drawn_share=self.pseudo.share if self.pseudo else None,
        )

    def order(self) -> Order:
        if self.pseudo:
            return order_of_sources(self.pseudo)
        are_classes = self.role == "classifier" and class_labels(self.y, self.role) is not None
        if not (are_classes or self.role == "regressor"):
            return Order()
        return measure_order(some_columns(self.X), self.sample, self.folds, are_classes=are_classes)

    def _constants(self) -> dict[str, tuple[float, ...]]:
        return {
            scorer.name: scores
            for scorer in (self.scorers if self.role != "clusterer" else ())
            if (scores := constant_scores(scorer, self.role, self.sample, self.folds))
        }


def make_problem(
    estimator: Estimator,
    sample: Sample,
    dataset: Dataset,
    *,
    cv: Any,
    train_share: float = 1,
    seed: int = 0,
    scoring: Any = None,
    positive_label: Any = None,
) -> Problem:
    """Refuse, before any fit, whatever could only give a wrong curve or none.

    ``sample`` is those rows of ``dataset`` that are not held out.
    """
    role, target = role_of(estimator), sample.y
    labels = class_labels(target, role)
    estimator = with_class_weights_matched(estimator, labels)
    scorers = make_scorers(scoring, estimator, role, sample, positive_label)
    if sample.weights is not None:
        refuse_unweighted(estimator, scorers, sample)
    scheme = Scheme(cv) if isinstance(cv, str) else cv
    named = scheme.named_folds(sample, labels) if isinstance(scheme, Across) else {}
    whole = tuple(named.values()) or make_folds(scheme, sample.X, target, labels, sample.groups)
    folds = with_train_share(whole, train_share, seed, labels, sample.groups)
    if not hasattr(estimator, "predict") and not is_in_sample(folds):
        raise ConfigError(f"{name_of(estimator)} cannot place rows it has not seen. Use cv=none.")

    scorers = _for_folds(scorers, sample, folds)
    if target is not None and role != "clusterer":
        is_auto = isinstance(scheme, Scheme) and scheme.name == "auto"
        is_settled = scorers[0].metric.is_pooled or (dataset.continuous and sample.groups is None)
        if role == "regressor" and is_auto and not is_settled:
            refuse_ordered_rows(target, whole, grouped=sample.groups is not None)
        for scorer in scorers:
            if scorer.standard:
                refuse_undefined(scorer, role, target, folds)
    bins = Bins.of(dataset, sample.X.shape[1]) if sample.X.ndim > 1 else None
    sides = (side for fold in whole for side in fold)
    return Problem(
        estimator,
        role,
        sample,
        folds,
        scorers,
        _baseline(scorers, role, sample, folds),
        units=dataset.units,
        cv=scheme if isinstance(scheme, Scheme | Across) or hasattr(scheme, "split") else None,
        bins=bins,
        pseudo=dataset.pseudo,
        splitting=Splitting(digest(*sides), tuple(named), float(train_share)),
        source=describe_source(
            dataset, sample, bins, scheme, whole, stratifiable=labels is not None
        ),
    )


def _baseline(
    scorers: tuple[Scorer, ...], role: Role, sample: Sample, folds: tuple[Fold, ...]
) -> FloatArray:
    baseline = np.full((len(folds), 2, len(scorers)), np.nan)
    if sample.y is None or role == "clusterer":
        return baseline
    for column, scorer in enumerate(scorers):
        baseline[:, :, column] = [dummy_scores(scorer, role, sample, fold) for fold in folds]
    return baseline


def _for_folds(
    scorers: tuple[Scorer, ...], sample: Sample, folds: tuple[Fold, ...]
) -> tuple[Scorer, ...]:
    return tuple(
        replace(scorer, call=PooledR2.of(sample, folds))
        if scorer.standard and scorer.metric.is_pooled
        else scorer
        for scorer in scorers
    )

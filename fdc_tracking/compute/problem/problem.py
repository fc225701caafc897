"""An estimator, data, folds and scorers that have been checked against each other."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.utils.metadata_routing import get_routing_for_object

from fdc_tracking.compute.arrays import Matrix, column_names, column_subsample, digest, take_columns
from fdc_tracking.compute.estimators import (
    WEIGHTS,
    Estimator,
    Role,
    learner_of,
    name_of,
    parts_of,
    role_of,
    steps_of,
    weights_param,
)
from fdc_tracking.compute.problem.autocorrelation import (
    labelled_units,
    measure_order,
    order_of_sources,
)
from fdc_tracking.compute.problem.baseline import (
    baseline_scores,
    commonest_share,
    constant_scores,
    refuse_ordered_rows,
    refuse_undefined,
)
from fdc_tracking.compute.problem.folds import (
    Across,
    Fold,
    Scheme,
    is_in_sample,
    make_folds,
    with_train_share,
)
from fdc_tracking.compute.problem.scorers import (
    MAX_FPR,
    PooledR2,
    Scorer,
    make_scorers,
    with_specificity,
)
from fdc_tracking.compute.problem.split import DataSplit
from fdc_tracking.compute.problem.targets import (
    Target,
    class_labels,
    positive_class,
    with_class_weights_matched,
)
from fdc_tracking.curve import FloatArray, IntArray, Order, Rows, Source
from fdc_tracking.data import Dataset
from fdc_tracking.data.pseudo import PseudoPopulation
from fdc_tracking.errors import ConfigError, DataError
from fdc_tracking.wording import counted

PSEUDO_DRAWS = 10  # for a sweep that has no draws of its own

TINY = 0.01  # a range of values that a penalty of the usual size would drown


@dataclass(frozen=True, eq=False)
class Problem:
    """An estimator, data, folds and scorers that suit each other. A sweep's ``plan`` is given one.

    ``X`` and ``y`` are the features and the target, without the rows of a holdout.

    Parameters
    ----------
    estimator : estimator
        The unfitted model. Clone it before changing it.
    role : "classifier", "regressor" or "clusterer"
        What kind of model that is.
    data : DataSplit
        ``X`` and ``y``, with each row's ``groups`` and ``weights``.
    folds : tuple of (train, valid)
        The positions of each fold's rows.
    scorers : tuple of Scorer
        Each has a ``name``. The primary one comes first.
    baseline : ndarray of shape (folds, 2, scorers)
        A dummy model's training and validation scores, or NaN where there are none.
    units, bins : optional
        Each column's unit and time, where the dataset has them.
    cv : optional
        What made the folds, if it can make more.
    pseudo : PseudoPopulation, optional
        What gives each draw features of its own.
    folds_digest, fold_names, train_share, source, continuous, positive_label
        What the curve records of the folds and of the dataset.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from fdc_tracking import NoSweep, compute_curve, load_dataset
    >>> class Telling:
    ...     def plan(self, problem):
    ...         print(problem.role, problem.X.shape, len(problem.folds), problem.scorers[0].name)
    ...         return NoSweep().plan(problem)
    >>> curve = compute_curve(GaussianNB(), load_dataset("iris"), sweep=Telling())
    classifier (150, 4) 5 accuracy
    """

    estimator: Estimator
    role: Role
    data: DataSplit
    folds: tuple[Fold, ...]
    scorers: tuple[Scorer, ...]
    baseline: FloatArray
    units: Sequence[Any] | None = None
    bins: "ColumnTimes | None" = None
    cv: Any = None
    pseudo: PseudoPopulation | None = None
    folds_digest: str = ""  # of the folds before ``train_share`` set any rows aside
    fold_names: tuple[str, ...] = ()
    train_share: float = 1.0
    source: Source = field(default_factory=Source)
    continuous: bool = False
    positive_label: Any = None

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def usual_draws(self) -> int:
        """The number of draws for a sweep whose points are the same in every draw."""
        return PSEUDO_DRAWS if self.pseudo else 1

    @property
    def X(self) -> Matrix:
        return self.data.X

    @property
    def y(self) -> Target:
        return self.data.y

    @cached_property
    def classes(self) -> list[Any]:
        """A classifier's classes, if it has one target. Of two, the positive one comes last."""
        if self.role != "classifier" or self.y is None or self.y.ndim > 1:
            return []
        classes: list[Any] = np.unique(self.y).tolist()
        if len(classes) != 2:
            return classes
        positives = (s.positive_label for s in self.scorers if s.positive_label is not None)
        positive = next(positives, None)
        if positive is None:
            positive = positive_class(classes, self.positive_label)
        return sorted(classes, key=lambda label: label == positive)

    @property
    def in_time(self) -> bool:
        """Whether the rows are said to follow each other in time."""
        if self.data.times is not None:
            return bool(np.all(np.diff(self.data.times) >= 0))
        return self.continuous or getattr(self.cv, "name", "") == "time"

    def on(self, folds: tuple[Fold, ...]) -> "Problem":
        """Return the problem on other folds, with the primary scorer alone and no baseline."""
        scorers = _for_folds(self.scorers[:1], self.data, folds)
        baseline = np.full((len(folds), 2, 1), np.nan)
        return replace(self, folds=folds, scorers=scorers, baseline=baseline)

    def drawn(self, draw: int) -> "Problem":
        """Return the problem with the data of one draw."""
        return self.with_features(self.pseudo.draw(draw)) if self.pseudo else self

    def with_features(self, X: Matrix) -> "Problem":
        return replace(self, data=replace(self.data, X=X))

    def with_target(self, y: Target, fold: int) -> "Problem":
        """Return the problem with another target, for one fold: the others get no baseline."""
        data = replace(self.data, y=y)
        scorers = _for_folds(self.scorers, data, self.folds)
        baseline = np.full_like(self.baseline, np.nan)
        baseline[fold] = baseline_scores(scorers, self.role, data, (self.folds[fold],))[0]
        return replace(self, data=data, scorers=scorers, baseline=baseline)

    def rows(self, columns: IntArray | None = None) -> Rows:
        """Return the facts on the rows, with the drift of ``columns`` if only those are used."""
        units = labelled_units(self.data, self.folds)
        positives = [s.positive_label for s in self.scorers if s.positive_label is not None]
        labels = class_labels(self.y, self.role)
        counts = {} if labels is None else pd.Series(labels).value_counts().sort_index().to_dict()
        return Rows(
            data_digest=self.data.weighted_digest,
            folds_digest=self.folds_digest,
            train_sizes=tuple(len(fold.train) for fold in self.folds),
            valid_sizes=tuple(len(fold.valid) for fold in self.folds),
            in_sample=is_in_sample(self.folds),
            positive_label=positives[0] if positives else None,
            class_counts=tuple(counts[c] for c in sorted(counts, key=positives[:1].__contains__)),
            target_digest="" if self.y is None else digest(self.y, self.data.weights),
            names_digest=digest(np.array(column_names(self.X) if self.X.ndim > 1 else [""])),
            grouped=self.data.groups is not None,
            order=self.order(columns),
            tiny_values=self._has_tiny_values(),
            constants=self._constants(),
            fold_names=self.fold_names,
            train_share=self.train_share,
            drawn_share=self.pseudo.share if self.pseudo else None,
            commonest_share=commonest_share(self.data, self.folds) if counts else 0.0,
            rows_per_label=1.0 if units is None else len(units) / float(units.max() + 1),
        )

    def order(self, columns: IntArray | None = None) -> Order:
        if self.pseudo:
            return order_of_sources(self.pseudo)
        are_classes = self.role == "classifier" and class_labels(self.y, self.role) is not None
        if not (are_classes or self.role == "regressor"):
            return Order()
        units = labelled_units(self.data, self.folds)
        data = self.data if units is None else replace(self.data, groups=units)
        values = column_subsample(take_columns(self.X, columns))
        return measure_order(values, data, self.folds, are_classes=are_classes)

    def _has_tiny_values(self) -> bool:
        if any(type(part).__name__.endswith("Scaler") for part in parts_of(self.estimator)):
            return False
        columns = column_subsample(self.X)
        ranges = np.fmax.reduce(columns, axis=1) - np.fmin.reduce(columns, axis=1)
        return bool(0 < np.fmax.reduce(ranges, initial=0) < TINY)

    def _constants(self) -> dict[str, tuple[float, ...]]:
        return {
            scorer.name: scores
            for scorer in (self.scorers if self.role != "clusterer" else ())
            if (scores := constant_scores(scorer, self.role, self.data, self.folds))
        }


def make_problem(
    estimator: Estimator,
    data: DataSplit,
    dataset: Dataset,
    *,
    cv: Any,
    train_share: float = 1,
    seed: int = 0,
    scoring: Any = None,
    positive_label: Any = None,
    max_fpr: float = MAX_FPR,
) -> Problem:
    """Return the problem, or refuse whatever could only give a wrong curve or none.

    ``data`` is those rows of ``dataset`` that are not held out.
    """
    role, target = role_of(estimator), data.y
    labels = class_labels(target, role)
    estimator = with_class_weights_matched(estimator, labels)
    scorers = make_scorers(scoring, estimator, role, data, positive_label, max_fpr)
    if data.weights is not None:
        _refuse_unweighted(estimator, scorers, data)
    scheme = Scheme(cv) if isinstance(cv, str) else cv
    named = scheme.named_folds(data, labels) if isinstance(scheme, Across) else {}
    whole = tuple(named.values()) or make_folds(
        scheme, data.X, target, labels, data.groups, data.times
    )
    folds = with_train_share(whole, train_share, seed, labels, data.groups)
    if not hasattr(estimator, "predict") and not is_in_sample(folds):
        raise ConfigError(f"{name_of(estimator)} cannot place rows it has not seen. Use cv=none.")

    scorers = _for_folds(scorers, data, folds)
    if target is not None and role != "clusterer":
        is_auto = isinstance(scheme, Scheme) and scheme.name == "auto"
        is_settled = scorers[0].metric.is_pooled or (dataset.continuous and data.groups is None)
        if role == "regressor" and is_auto and not is_settled:
            refuse_ordered_rows(target, whole, grouped=data.groups is not None)
        for scorer in scorers:
            if scorer.standard:
                refuse_undefined(scorer, role, target, folds)
    scorers = with_specificity(scorers, data, folds)
    bins = ColumnTimes.of(dataset, data.X.shape[1]) if data.X.ndim > 1 else None
    return Problem(
        estimator,
        role,
        data,
        folds,
        scorers,
        baseline_scores(scorers, role, data, folds),
        units=dataset.units,
        cv=scheme if isinstance(scheme, Scheme | Across) or hasattr(scheme, "split") else None,
        bins=bins,
        pseudo=dataset.pseudo,
        continuous=dataset.continuous,
        positive_label=positive_label,
        folds_digest=digest(*(side for fold in whole for side in fold)),
        fold_names=tuple(named),
        train_share=float(train_share),
        source=_describe_source(
            dataset, data, bins, whole, _folds_in_words(data, scheme, whole, labels)
        ),
    )


@dataclass(frozen=True, eq=False)
class ColumnTimes:
    """The time bin of each column."""

    of_column: FloatArray  # its bin's start; NaN for a column without one
    width: float
    unit: str

    @classmethod
    def of(cls, dataset: Dataset, n_columns: int) -> "ColumnTimes | None":
        if dataset.times is None:
            return None
        times = np.asarray(dataset.times)
        if times.shape != (n_columns,) or times.dtype.kind not in "iuf":
            raise DataError(f"times must hold one number for each of the {n_columns} columns.")
        bins = cls(times.astype(float), 1, "")
        steps = np.diff(bins.starts)
        width = dataset.bin_width or (steps.min() if len(steps) else 1)
        return cls(bins.of_column, float(width), dataset.time_unit) if len(bins.starts) else None

    @property
    def starts(self) -> FloatArray:
        """The bins' distinct starts, in ascending order."""
        return np.unique(self.of_column[~np.isnan(self.of_column)])

    def describe(self) -> str:
        """Return the bins in words that follow "the features were"."""
        starts, unit = self.starts, f" {self.unit}".rstrip()
        bins = f"{len(starts)} time bins of {self.width:.9g}{unit}"
        stretch = f"from {starts[0]:.9g} to {starts[-1] + self.width:.9g}{unit}"
        return f"taken in {bins if len(starts) > 1 else 'one window'} {stretch}"


def _for_folds(
    scorers: tuple[Scorer, ...], data: DataSplit, folds: tuple[Fold, ...]
) -> tuple[Scorer, ...]:
    return tuple(
        replace(scorer, call=PooledR2.of(data, folds))
        if scorer.standard and scorer.metric.is_pooled
        else scorer
        for scorer in scorers
    )


def uses_routing(estimator: Estimator, data: DataSplit) -> bool:
    """Return whether metadata routing is on, and would not refuse the rows' weights."""
    if not get_config()["enable_metadata_routing"]:
        return False
    if data.weights is None or data.params:
        return True
    return bool(get_routing_for_object(estimator).consumes("fit", [WEIGHTS]))


def _refuse_unweighted(estimator: Estimator, scorers: Iterable[Scorer], data: DataSplit) -> None:
    """Raise unless both the fit and every scorer take the rows' weights."""
    role, learner = role_of(estimator), learner_of(estimator)[1]
    if role == "clusterer":
        raise ConfigError("the scorers of clusters take no weights. Remove dataset.weights.")
    if not _takes_weights(learner.fit):
        instead = "logistic, ridge_classifier or svc" if role == "classifier" else "ridge"
        raise ConfigError(
            f"{type(learner).__name__} cannot be fitted with weights. Remove dataset.weights, "
            f"or use an estimator that takes them, such as estimator={instead}."
        )
    if any(hasattr(step, "fit_resample") for step in steps_of(estimator)):
        raise ConfigError("a sampler changes the rows, which parts them from their weights.")
    if weights_param(estimator) in data.params:
        raise ConfigError(f"the dataset has weights, and so has params. Remove its {WEIGHTS}.")
    for scorer in scorers:
        if not _takes_weights(scorer.call):
            raise ConfigError(
                f"the scorer {scorer.name} cannot take the rows' weights. "
                f"Give it the argument {WEIGHTS}, or remove dataset.weights."
            )


def _takes_weights(function: Callable[..., Any]) -> bool:
    parameters = inspect.signature(function).parameters.values()
    return any(p.name == WEIGHTS or p.kind is p.VAR_KEYWORD for p in parameters)


def _describe_source(
    dataset: Dataset,
    data: DataSplit,
    bins: ColumnTimes | None,
    folds: tuple[Fold, ...],
    scheme: str,
) -> Source:
    is_used = np.zeros(len(data), dtype=bool)
    for fold in folds:
        is_used[fold.train] = is_used[fold.valid] = True
    left_out = list(dataset.left_out)
    if unused := int(np.sum(~is_used)):
        left_out.append(f"Left out {counted(unused, 'rows')} that no fold trains or tests on.")
    own_names = getattr(dataset.y, "columns", [getattr(dataset.y, "name", None)])
    return Source(
        name=dataset.name,
        n_rows=len(data),
        n_columns=data.X.shape[1] if data.X.ndim > 1 else 1,
        n_units=0 if dataset.units is None else len(set(dataset.units)),
        noun=dataset.noun or "",
        targets=tuple(
            map(str, dataset.target_names or [n for n in own_names if isinstance(n, str)])
        ),
        bins=bins.describe() if bins else "",
        folds=scheme,
        notes=tuple(dataset.notes),
        kept=tuple(dataset.kept),
        steps=tuple(dataset.steps),
        like_samples=dataset.like_samples,
        bundled=dataset.bundled,
        left_out=tuple(left_out),
    )


def _folds_in_words(data: DataSplit, cv: Any, folds: tuple[Fold, ...], labels: Target) -> str:
    """Return the folds in words that follow "scored by"."""
    if is_in_sample(folds):
        return "testing on the training rows themselves"
    if isinstance(cv, Across):
        return cv.describe(data)
    if cv is None or isinstance(cv, Integral):
        cv = Scheme()
    if not isinstance(cv, Scheme):
        maker = f" from {type(cv).__name__}" if hasattr(cv, "split") else ""
        return f"cross-validation on {counted(len(folds), 'splits', commas=False)}{maker}"
    if cv.name == "split":
        return f"one split into training rows and {'random' if cv.shuffle else 'later'} test rows"
    if cv.name == "time":
        return f"{len(folds)} splits that each train on earlier rows and test on later ones"
    stratified = "" if labels is None or cv.name == "kfold" else "stratified "
    shuffling = "with" if cv.name == "shuffled" else "without"
    return f"{stratified}{len(folds)}-fold cross-validation {shuffling} shuffling"

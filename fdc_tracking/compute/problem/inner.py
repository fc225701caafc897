"""Folds within a fold's training rows, for a choice that its test rows must have no say in."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from fdc_tracking.compute.problem.across import Across
from fdc_tracking.compute.problem.baseline import refuse_undefined
from fdc_tracking.compute.problem.folds import Fold, Scheme, k_folds, make_folds
from fdc_tracking.compute.problem.problem import Problem
from fdc_tracking.compute.problem.targets import class_labels
from fdc_tracking.curve import IntArray
from fdc_tracking.errors import DataError, FdcError

INNER_FOLDS = 5


def inner_folds(problem: Problem, rows: IntArray) -> tuple[Fold, ...]:
    """Five of the outer kind, or fewer where these rows or their groups do not fill five."""
    if not hasattr(problem.estimator, "predict"):
        return (Fold(rows, rows),)
    y, groups = (None if of is None else of[rows] for of in (problem.y, problem.sample.groups))
    labels = class_labels(y, problem.role)
    for cv in _of_the_outer_kind(problem):
        # A class with fewer rows than folds is warned of, and does no harm here.
        with suppress(FdcError), warnings.catch_warnings(action="ignore"):
            if isinstance(cv, Scheme):
                within = k_folds(cv, len(rows), labels, groups)
            elif isinstance(cv, Across):
                within = tuple(cv.named_folds(problem.sample.take(rows), labels).values())
            else:
                within = make_folds(cv, problem.sample.take(rows).X, y, labels, groups)
            folds = (Fold(rows[train], rows[valid]) for train, valid in within)
            if usable := tuple(fold for fold in folds if _is_usable(problem, fold)):
                return usable
    count = f"{len(rows)} rows" if groups is None else f"{len(set(groups.tolist()))} of the groups"
    raise DataError(
        f"a fold trains on {count}, which cannot be split again to choose features by "
        f"{problem.scorers[0].name}. Use other folds, or more data."
    )


def _of_the_outer_kind(problem: Problem) -> Iterator[Any]:
    outer = problem.cv
    if isinstance(outer, Across):
        yield Across(outer.column)
    for count in range(INNER_FOLDS, 1, -1):
        if hasattr(outer, "n_splits"):
            splitter = copy(outer)
            splitter.n_splits = count
            yield splitter
        elif isinstance(outer, Scheme) and outer.name not in ("split", "none"):
            yield replace(outer, folds=count)
        else:
            yield Scheme(_likeliest_scheme(problem), count, seed=getattr(outer, "seed", 0))


def _likeliest_scheme(problem: Problem) -> str:
    """For folds that come with no recipe for five more."""
    if len(problem.folds) > 1 and all(f.train.max() < f.valid.min() for f in problem.folds):
        return "time"
    is_shuffled = getattr(problem.cv, "shuffle", False) or hasattr(problem.cv, "n_repeats")
    return "shuffled" if is_shuffled else "auto"


def _is_usable(problem: Problem, fold: Fold) -> bool:
    y, scorer = problem.y, problem.scorers[0]
    if y is None or problem.role == "clusterer":
        return True
    if problem.role == "classifier" and np.all(y[fold.train] == y[fold.train[0]]):
        return False
    try:
        if scorer.standard:
            refuse_undefined(scorer, problem.role, y, (fold,))
    except DataError:
        return False
    return True

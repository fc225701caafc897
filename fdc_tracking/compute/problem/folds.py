"""Folds, made once, with no group on both sides."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn import model_selection

from fdc_tracking.compute.arrays import Matrix
from fdc_tracking.compute.problem.targets import MOST_PLAIN_CLASSES, Target, absent_class
from fdc_tracking.curve import IntArray
from fdc_tracking.errors import ConfigError, DataError, cause_of, did_you_mean

SCHEMES = ("auto", "kfold", "shuffled", "time", "split", "none")


class Fold(NamedTuple):
    train: IntArray
    valid: IntArray


@dataclass(frozen=True)
class Scheme:
    """One of the ``cv=`` choices. Unlike a splitter, it refuses folds that mislead."""

    name: str = "auto"
    folds: int = 5
    test_size: float = 0.25
    shuffle: bool = False
    seed: int = 0


@dataclass(frozen=True)
class Holdout:
    """Rows kept out of the sweep: the last ones, unless they are to be drawn."""

    size: float
    shuffle: bool = False
    seed: int = 0

    def split(self, n_rows: int, labels: Target, groups: Target) -> Fold:
        train, valid = split_once(n_rows, labels, groups, **asdict(self), key="holdout")
        return Fold(np.sort(train), np.sort(valid))  # or the folds would be shuffled too


def make_folds(cv: Any, X: Matrix, y: Target, labels: Target, groups: Target) -> tuple[Fold, ...]:
    """``labels`` is the target where it is classes; ``cv`` is a scheme, or as in scikit-learn."""
    n_rows = X.shape[0]
    if isinstance(cv, Scheme):
        folds = _scheme_folds(cv, n_rows, labels, groups)
    elif cv is None or isinstance(cv, Integral):
        folds = k_folds(Scheme(folds=5 if cv is None else int(cv)), n_rows, labels, groups)
    else:
        try:
            folds = _collect(cv.split(X, y, groups) if hasattr(cv, "split") else cv, n_rows)
        except (TypeError, ValueError, IndexError) as error:
            raise ConfigError(f"cv cannot split these {n_rows} rows: {cause_of(error)}") from error
    if not folds or not all(len(fold.train) and len(fold.valid) for fold in folds):
        raise ConfigError("cv gives no folds, or an empty one. A generator can be used only once.")
    if groups is not None and not is_in_sample(folds):
        _refuse_shared_groups(folds, groups)
    return folds


def is_in_sample(folds: tuple[Fold, ...]) -> bool:
    return all(np.array_equal(fold.train, fold.valid) for fold in folds)


def split_once(
    n_rows: int, labels: Target, groups: Target, *, size: float, shuffle: bool, seed: int, key: str
) -> Fold:
    """``train_test_split``, by whole groups. ``key`` is the setting to name in a refusal."""
    blocks = _blocks(n_rows, groups)
    n_blocks = int(blocks.max()) + 1
    if isinstance(size, bool) or not isinstance(size, Real):
        raise ConfigError(f"{key} has the size {size!r}. Give a count of rows, or a fraction.")
    count = size if isinstance(size, Integral) else size * n_rows
    if not 0 < count < n_rows or n_blocks < 2:
        raise ConfigError(
            f"{key} cannot set {size} aside from {n_rows} rows"
            + ("" if groups is None else f" in {n_blocks} groups")
            + ". Give a count below that, or a fraction between 0 and 1."
        )
    if groups is None:
        try:
            train, valid = model_selection.train_test_split(
                blocks, test_size=size, shuffle=shuffle, random_state=seed
            )
        except ValueError as error:
            raise ConfigError(f"{key}: {error}") from error
    else:
        order = np.random.default_rng(seed).permutation(n_blocks) if shuffle else range(n_blocks)
        last_first = np.array(order)[::-1]
        enough = np.searchsorted(np.cumsum(np.bincount(blocks)[last_first]), round(count, 9)) + 1
        aside = np.isin(blocks, last_first[: min(int(enough), n_blocks - 1)])
        train, valid = np.flatnonzero(~aside), np.flatnonzero(aside)
    for side, rows in (("training", train), ("test", valid)):
        if labels is not None and (absent := absent_class(labels, rows)) is not None:
            way_out = "Change its size or the seed." if shuffle else f"Set {key}.shuffle=true."
            raise DataError(f"{key} leaves class {absent!r} out of the {side} rows. {way_out}")
    return Fold(train, valid)


def _scheme_folds(cv: Scheme, n_rows: int, labels: Target, groups: Target) -> tuple[Fold, ...]:
    if cv.name not in SCHEMES:
        raise ConfigError(f"there is no cv {cv.name!r}. {did_you_mean(cv.name, SCHEMES)}")
    if cv.name == "none":
        return (Fold(np.arange(n_rows), np.arange(n_rows)),)
    if cv.name == "split":
        return (
            split_once(
                n_rows,
                labels,
                groups,
                size=cv.test_size,
                shuffle=cv.shuffle,
                seed=cv.seed,
                key="cv",
            ),
        )
    if labels is not None:
        _refuse_rare_class(labels, cv.folds)
    folds = k_folds(cv, n_rows, labels, groups)
    for number, fold in enumerate(folds):
        if labels is not None and (absent := absent_class(labels, fold.train)) is not None:
            way_out = (
                "Use cv=auto, which spreads the classes over the folds."
                if groups is None
                else "Each class needs rows in several groups."
            )
            raise DataError(f"the training rows of fold {number} lack class {absent!r}. {way_out}")
    return folds


def k_folds(cv: Scheme, n_rows: int, labels: Target, groups: Target) -> tuple[Fold, ...]:
    blocks = _blocks(n_rows, groups)
    n_blocks = int(blocks.max()) + 1
    if cv.folds < 2:
        raise ConfigError(f"cv.folds is {cv.folds}, and must be 2 or more. For one, use cv=split.")
    if n_blocks < cv.folds + (cv.name == "time"):
        noun = "rows" if groups is None else "groups"
        raise DataError(f"{n_blocks} {noun} are too few for {cv.folds} folds. Lower cv.folds.")
    if cv.name == "time":
        splits = model_selection.TimeSeriesSplit(cv.folds).split(np.arange(n_blocks))
        return _collect(([np.isin(blocks, side) for side in split] for split in splits), n_rows)
    stratified = labels is not None and cv.name != "kfold"
    if groups is None:
        splitter = model_selection.StratifiedKFold if stratified else model_selection.KFold
    else:
        splitter = (
            model_selection.StratifiedGroupKFold if stratified else model_selection.GroupKFold
        )
    shuffling = {"shuffle": True, "random_state": cv.seed} if cv.name == "shuffled" else {}
    try:
        return _collect(splitter(cv.folds, **shuffling).split(blocks, labels, groups), n_rows)
    except ValueError as error:
        raise DataError(f"cannot make {cv.folds} folds: {error}") from error


def _blocks(n_rows: int, groups: Target) -> IntArray:
    """What stays together, numbered in order of appearance: groups, or else single rows."""
    return np.arange(n_rows) if groups is None else np.asarray(pd.factorize(groups)[0])


def _collect(splits: Iterable[Any], n_rows: int) -> tuple[Fold, ...]:
    rows = np.arange(n_rows)  # indexing turns masks and lists into positions
    return tuple(Fold(rows[np.asarray(train)], rows[np.asarray(valid)]) for train, valid in splits)


def _refuse_rare_class(labels: Any, n_folds: int) -> None:
    classes, counts = np.unique(labels, return_counts=True)
    if counts.min() < n_folds:
        measured = classes.dtype.kind in "iuf" and len(classes) > MOST_PLAIN_CLASSES
        raise DataError(
            f"class {classes.tolist()[counts.argmin()]!r} has fewer rows ({counts.min()}) than "
            f"there are folds ({n_folds}). Lower cv.folds, or leave that class out."
            + (" If the target is a measurement, use a regressor: estimator=ridge." * measured)
        )


def _refuse_shared_groups(folds: tuple[Fold, ...], groups: Any) -> None:
    for number, fold in enumerate(folds):
        shared = set(groups[fold.train].tolist()) & set(groups[fold.valid].tolist())
        if shared:
            raise ConfigError(
                f"cv puts group {min(shared)!r} on both sides of fold {number}, which leaks. "
                "Pass a number of folds, or a splitter that knows groups, such as GroupKFold."
            )

"""Cross-validation folds: made once, with no group on both sides."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn import model_selection

from fdc_tracking.compute.arrays import Matrix
from fdc_tracking.compute.problem.split import DataSplit
from fdc_tracking.compute.problem.targets import Target, absent_class
from fdc_tracking.curve import IntArray
from fdc_tracking.data.columns.cells import MOST_LEVELS
from fdc_tracking.data.names import same_names, same_values
from fdc_tracking.errors import ConfigError, DataError, cause_of, did_you_mean
from fdc_tracking.sections import as_list

SCHEMES = ("auto", "kfold", "shuffled", "time", "split", "none")

MOST_CONDITIONS = 500
FEWEST_OF_A_CLASS = 2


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
    """The share or count of rows that the sweep never sees: the latest, unless shuffled."""

    size: float
    shuffle: bool = False
    seed: int = 0

    def split(self, n_rows: int, labels: Target, groups: Target, times: Target = None) -> Fold:
        train, valid = split_once(n_rows, labels, groups, times, **asdict(self), key="holdout")
        return Fold(np.sort(train), np.sort(valid))  # or the folds would be shuffled too


def make_folds(
    cv: Any, X: Matrix, y: Target, labels: Target, groups: Target, times: Target = None
) -> tuple[Fold, ...]:
    """Return the folds of a ``Scheme``, or of a ``cv`` as scikit-learn takes it.

    ``labels`` is the target if that is classes. ``times`` are the rows', if they are known.
    """
    n_rows = X.shape[0]
    if isinstance(cv, Scheme):
        folds = _scheme_folds(cv, n_rows, labels, groups, times)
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
        for number, fold in enumerate(folds):
            if shared := _shared_groups(fold, groups):
                raise ConfigError(
                    f"cv puts group {min(shared)!r} on both sides of fold {number}, which leaks. "
                    "Pass a number of folds, or a splitter that knows groups, such as GroupKFold."
                )
    return folds


def _scheme_folds(
    cv: Scheme, n_rows: int, labels: Target, groups: Target, times: Target
) -> tuple[Fold, ...]:
    if cv.name not in SCHEMES:
        raise ConfigError(f"there is no cv {cv.name!r}. {did_you_mean(cv.name, SCHEMES)}")
    if cv.name == "none":
        return (Fold(np.arange(n_rows), np.arange(n_rows)),)
    if cv.name == "split":
        return (
            split_once(n_rows, labels, groups, times, cv.test_size, cv.shuffle, cv.seed, key="cv"),
        )
    if labels is not None:
        _refuse_rare_class(labels, cv.folds)
    folds = k_folds(cv, n_rows, labels, groups, times)
    for number, fold in enumerate(folds):
        if labels is not None and (absent := absent_class(labels, fold.train)) is not None:
            way_out = (
                "Use cv=auto, which spreads the classes over the folds."
                if groups is None
                else "Each class needs rows in several groups."
            )
            raise DataError(f"the training rows of fold {number} lack class {absent!r}. {way_out}")
    return folds


def k_folds(
    cv: Scheme, n_rows: int, labels: Target, groups: Target, times: Target = None
) -> tuple[Fold, ...]:
    blocks = _blocks(n_rows, groups)
    n_blocks = int(blocks.max()) + 1
    if cv.folds < 2:
        raise ConfigError(f"cv.folds is {cv.folds}, and must be 2 or more. For one, use cv=split.")
    if n_blocks < cv.folds + (cv.name == "time"):
        noun = "rows" if groups is None else "groups"
        raise DataError(f"{n_blocks} {noun} are too few for {cv.folds} folds. Lower cv.folds.")
    if cv.name == "time":
        return _time_folds(cv.folds, np.arange(n_rows) if times is None else times, groups)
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


def is_in_sample(folds: tuple[Fold, ...]) -> bool:
    return all(np.array_equal(fold.train, fold.valid) for fold in folds)


def split_once(
    n_rows: int,
    labels: Target,
    groups: Target,
    times: Target,
    size: float,
    shuffle: bool,
    seed: int,
    *,
    key: str,
) -> Fold:
    """Split as ``train_test_split`` does, by whole groups. An error names the setting ``key``."""
    rows = np.arange(n_rows) if shuffle or times is None else _in_time_order(times)
    blocks = _blocks(n_rows, None if groups is None else groups[rows])
    n_blocks = int(blocks.max()) + 1
    if isinstance(size, bool) or not isinstance(size, Real):
        raise ConfigError(f"{key} has the size {size!r}. Give a count of rows, or a fraction.")
    count = size if isinstance(size, Integral) else size * n_rows
    if not 0 < count < n_rows or n_blocks < 2:
        in_groups = "" if groups is None else f" in {n_blocks} groups"
        raise ConfigError(
            f"{key} cannot set {size} aside from {n_rows} rows{in_groups}. "
            "Give a count below that, or a fraction between 0 and 1."
        )
    if groups is None:
        try:
            train, valid = model_selection.train_test_split(
                rows, test_size=size, shuffle=shuffle, random_state=seed
            )
        except ValueError as error:
            raise ConfigError(f"{key}: {error}") from error
    else:
        order = np.random.default_rng(seed).permutation(n_blocks) if shuffle else range(n_blocks)
        last_first = np.array(order)[::-1]
        enough = np.searchsorted(np.cumsum(np.bincount(blocks)[last_first]), round(count, 9)) + 1
        aside = np.isin(blocks, last_first[: min(int(enough), n_blocks - 1)])
        train, valid = rows[~aside], rows[aside]
    for side, own in (("training", train), ("test", valid)):
        if labels is not None and (absent := absent_class(labels, own)) is not None:
            way_out = "Change its size or the seed." if shuffle else f"Set {key}.shuffle=true."
            raise DataError(f"{key} leaves class {absent!r} out of the {side} rows. {way_out}")
    return Fold(train, valid)


def _in_time_order(times: Any) -> IntArray:
    rows = np.arange(len(times))
    is_newest_first = np.sum(times[1:] < times[:-1]) > np.sum(times[1:] > times[:-1])
    return np.lexsort((-rows if is_newest_first else rows, times))


def _time_folds(n_folds: int, times: Any, groups: Target) -> tuple[Fold, ...]:
    """Return ``TimeSeriesSplit``'s folds of whole groups, with their rows in order of time."""
    order = _in_time_order(times)
    blocks = _blocks(len(times), None if groups is None else groups[order])
    splits = model_selection.TimeSeriesSplit(n_folds).split(np.arange(blocks.max() + 1))
    folds = tuple(Fold(*(order[np.isin(blocks, side)] for side in split)) for split in splits)
    if any(times[train[-1]] > times[valid[0]] for train, valid in folds):
        raise DataError(
            "cv=time would train on rows later than its test rows, because the groups overlap in "
            "time. Remove dataset.groups to predict later rows of the same groups, or use "
            "cv=kfold to test on other groups."
        )
    return folds


def _blocks(n_rows: int, groups: Target) -> IntArray:
    """Number what stays together, in order of appearance: groups, or else single rows."""
    return np.arange(n_rows) if groups is None else np.asarray(pd.factorize(groups)[0])


def _collect(splits: Iterable[Any], n_rows: int) -> tuple[Fold, ...]:
    rows = np.arange(n_rows)  # indexing turns masks and lists into positions
    return tuple(Fold(rows[np.asarray(train)], rows[np.asarray(valid)]) for train, valid in splits)


def _refuse_rare_class(labels: Any, n_folds: int) -> None:
    classes, counts = np.unique(labels, return_counts=True)
    if counts.min() < n_folds:
        hint = ""
        if classes.dtype.kind in "iuf" and len(classes) > MOST_LEVELS:
            hint = " If the target is a measurement, use a regressor: estimator=ridge."
        raise DataError(
            f"class {classes.tolist()[counts.argmin()]!r} has fewer rows ({counts.min()}) than "
            f"there are folds ({n_folds}). Lower cv.folds, or leave that class out.{hint}"
        )


def _shared_groups(fold: Fold, groups: Any) -> set[Any]:
    return set(groups[fold.train].tolist()) & set(groups[fold.valid].tolist())


@dataclass(frozen=True)
class Across:
    """Test on other conditions than those that are trained on, as ``cv=``.

    Parameters
    ----------
    column : str
        One of the dataset's ``conditions``. Each of its values is left out in turn.
    train, test : list, optional
        The values to train on and to test on, for one split. One side defaults to all the others.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from fdc_tracking import Across, Dataset, compute_curve
    >>> days = pd.DataFrame({"day": ["Mon", "Tue", "Wed"] * 50})
    >>> data = Dataset(*load_iris(return_X_y=True), conditions=days)
    >>> compute_curve(GaussianNB(), data, cv=Across("day")).rows.fold_names
    ('Mon', 'Tue', 'Wed')
    """

    column: str
    train: Iterable[Any] | None = None
    test: Iterable[Any] | None = None

    def named_folds(self, data: DataSplit, labels: Target) -> dict[str, Fold]:
        """Return the folds, each named by the values that it tests on."""
        codes, values = self._coded(data)
        train, test = (self._find(values, side) for side in ("train", "test"))
        if both := set(train) & set(test):
            raise ConfigError(f"{values[min(both)]!r} is in both cv.train and cv.test. Keep one.")
        every = set(range(len(values)))
        splits = [(every - {value}, {value}) for value in sorted(every)]
        if train or test:
            splits = [(set(train) or every - set(test), set(test) or every - set(train))]
        if not all(all(split) for split in splits):
            raise DataError(
                f"cv=across needs one value of {self.column!r} to train on and another to test "
                f"on, and none is left over. {did_you_mean('', values)}"
            )
        folds = {
            ", ".join(values[value] for value in sorted(split[1])): Fold(
                *(np.flatnonzero(np.isin(codes, list(side))) for side in split)
            )
            for split in splits
        }
        for name, fold in folds.items():
            self._refuse_unsound(name, fold, labels, data.groups)
        return folds

    def describe(self, data: DataSplit) -> str:
        values = self._coded(data)[1]
        train, test = (
            ", ".join(values[value] for value in self._find(values, side)) or "the others"
            for side in ("train", "test")
        )
        if train == test:
            return f"leaving out each {self.column} in turn"
        return f"training on {self.column} {train} and testing on {test}"

    def _coded(self, data: DataSplit) -> tuple[Any, list[str]]:
        names = [] if data.conditions is None else list(map(str, data.conditions.columns))
        if len(found := same_names(self.column, names)) != 1:
            raise ConfigError(
                f"the dataset has no condition {self.column!r}. Load it with "
                f"conditions={self.column!r}, or give Dataset(..., conditions=) that column."
            )
        codes, values = pd.factorize(data.conditions.iloc[:, found[0]], sort=True)
        if len(values) > MOST_CONDITIONS:
            raise DataError(
                f"{self.column!r} has {len(values):,} values, past the limit of {MOST_CONDITIONS} "
                "for cv=across. To keep the rows of each together, use dataset.groups."
            )
        return codes, [str(value) for value in values]

    def _find(self, values: list[str], side: str) -> list[int]:
        found = []
        for wanted in map(str, as_list(getattr(self, side))):
            if len(alike := same_values(wanted, values)) != 1:
                raise ConfigError(
                    f"cv.{side} names {wanted!r}, which is no value of {self.column!r}. "
                    f"{did_you_mean(wanted, values)}"
                )
            found += alike
        return found

    def _refuse_unsound(self, name: str, fold: Fold, labels: Target, groups: Target) -> None:
        tested = None if labels is None else labels[np.concatenate(fold)]
        if tested is not None and (
            (absent := absent_class(tested, np.arange(len(fold.train)))) is not None
        ):
            raise DataError(
                f"class {absent!r} is tested at {self.column} {name!r} but is in none of the rows "
                "trained on. Each class needs several conditions; dataset.where leaves one out."
            )
        if groups is not None and (shared := _shared_groups(fold, groups)):
            raise DataError(
                f"group {min(shared)!r} has rows both at {self.column} {name!r} and among "
                "those trained on, which leaks. Use another cv.column, or remove dataset.groups."
            )


def with_train_share(
    folds: tuple[Fold, ...], share: float, seed: int, labels: Target, groups: Target
) -> tuple[Fold, ...]:
    """Return the folds with a share of their training rows, nested in any larger share."""
    if isinstance(share, bool) or not isinstance(share, Real) or not 0 < share <= 1:
        raise ConfigError(f"cv.train_share is {share!r}. Give a share above 0 and up to 1.")
    if share == 1:
        return folds
    if is_in_sample(folds):
        raise ConfigError("cv.train_share needs rows to test on. Use cv=auto.")
    return tuple(
        fold._replace(train=_share_of(fold.train, share, [seed, number], labels, groups))
        for number, fold in enumerate(folds)
    )


def stratified_order(count: int, labels: Target, seed: list[int]) -> IntArray:
    """Return a random order in which any first few hold each class in its share."""
    order = np.random.default_rng(seed).permutation(count)
    if labels is None:
        return order
    classes = pd.Series(order).groupby(labels[order])
    place_in_class = classes.cumcount() / classes.transform("size")
    return order[np.argsort(place_in_class.to_numpy(), kind="stable")]


def _share_of(
    rows: IntArray, share: float, seed: list[int], labels: Target, groups: Target
) -> IntArray:
    """Return a share of the rows by whole groups, since fewer trials is not fewer bins of each."""
    blocks = np.arange(len(rows)) if groups is None else pd.factorize(groups[rows])[0]
    firsts = rows[np.unique(blocks, return_index=True)[1]]
    order = stratified_order(len(firsts), None if labels is None else labels[firsts], seed)
    selected = rows[np.isin(blocks, order[: round(share * len(order))])]
    classes = np.zeros(len(rows)) if labels is None else labels[rows]
    counts = pd.Series(np.isin(rows, selected)).groupby(classes).sum()
    if counts.min() < FEWEST_OF_A_CLASS:
        rarest = counts.index.tolist()[counts.argmin()]
        of_class = "" if labels is None else f" of class {rarest!r}"
        raise ConfigError(
            f"cv.train_share={share:g} leaves a fold fewer than {FEWEST_OF_A_CLASS} training "
            f"rows{of_class}. Raise it."
        )
    return selected

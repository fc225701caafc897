"""Folds that test on other conditions than they train on."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fdc_tracking.compute.problem.folds import Fold
from fdc_tracking.compute.problem.sample import Sample
from fdc_tracking.compute.problem.targets import Target, absent_class
from fdc_tracking.data.columns.names import same_names
from fdc_tracking.errors import ConfigError, DataError, did_you_mean
from fdc_tracking.sections import as_list

MOST_VALUES = 500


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

    def named_folds(self, sample: Sample, labels: Target) -> dict[str, Fold]:
        """By what each is tested on."""
        codes, values = self._coded(sample)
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
            self._refuse_unsound(name, fold, labels, sample.groups)
        return folds

    def describe(self, sample: Sample) -> str:
        values = self._coded(sample)[1]
        train, test = (
            ", ".join(values[value] for value in self._find(values, side)) or "the others"
            for side in ("train", "test")
        )
        if train == test:
            return f"leaving out each {self.column} in turn"
        return f"training on {self.column} {train} and testing on {test}"

    def _coded(self, sample: Sample) -> tuple[Any, list[str]]:
        names = [] if sample.conditions is None else list(map(str, sample.conditions.columns))
        if len(found := same_names(self.column, names)) != 1:
            raise ConfigError(
                f"the dataset has no condition {self.column!r}. Load it with "
                f"conditions={self.column!r}, or give Dataset(..., conditions=) that column."
            )
        codes, values = pd.factorize(sample.conditions.iloc[:, found[0]], sort=True)
        if len(values) > MOST_VALUES:
            raise DataError(
                f"{self.column!r} has {len(values):,} values, past the limit of {MOST_VALUES} for "
                "cv=across. To keep the rows of each together, use dataset.groups."
            )
        return codes, [str(value) for value in values]

    def _find(self, values: list[str], side: str) -> list[int]:
        numbers, found = pd.to_numeric(np.array(values, dtype=object), errors="coerce"), []
        for wanted in map(str, as_list(getattr(self, side))):
            equal = np.flatnonzero(numbers == pd.to_numeric(wanted, errors="coerce")).tolist()
            if len(alike := same_names(wanted, values) or equal) != 1:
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
        if groups is not None and len(
            shared := np.intersect1d(groups[fold.train], groups[fold.valid])
        ):
            raise DataError(
                f"group {shared.tolist()[0]!r} has rows both at {self.column} {name!r} and among "
                "those trained on, which leaks. Use another cv.column, or remove dataset.groups."
            )

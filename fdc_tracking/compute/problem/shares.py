"""Training on a part of each fold's rows, to see what more rows would buy."""

from numbers import Real

import numpy as np
import pandas as pd

from fdc_tracking.compute.problem.folds import Fold, is_in_sample
from fdc_tracking.compute.problem.targets import Target
from fdc_tracking.curve import IntArray
from fdc_tracking.errors import ConfigError

FEWEST_OF_A_CLASS = 2


def with_train_share(
    folds: tuple[Fold, ...], share: float, seed: int, labels: Target, groups: Target
) -> tuple[Fold, ...]:
    """The validation rows stay, and a smaller share's rows are among a larger one's."""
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
    """Shuffled so that any first few hold each class in its share."""
    order = np.random.default_rng(seed).permutation(count)
    if labels is None:
        return order
    classes = pd.Series(order).groupby(labels[order])
    place_in_class = classes.cumcount() / classes.transform("size")
    return order[np.argsort(place_in_class.to_numpy(), kind="stable")]


def _share_of(
    rows: IntArray, share: float, seed: list[int], labels: Target, groups: Target
) -> IntArray:
    """Groups stay whole, since fewer trials is not the same as fewer bins of each."""
    blocks = np.arange(len(rows)) if groups is None else pd.factorize(groups[rows])[0]
    firsts = rows[np.unique(blocks, return_index=True)[1]]
    order = stratified_order(len(firsts), None if labels is None else labels[firsts], seed)
    kept = rows[np.isin(blocks, order[: round(share * len(order))])]
    classes = np.zeros(len(rows)) if labels is None else labels[rows]
    counts = pd.Series(np.isin(rows, kept)).groupby(classes).sum()
    if counts.min() < FEWEST_OF_A_CLASS:
        of_class = f" of class {counts.index.tolist()[counts.argmin()]!r}" * (labels is not None)
        raise ConfigError(
            f"cv.train_share={share:g} leaves a fold fewer than {FEWEST_OF_A_CLASS} training "
            f"rows{of_class}. Raise it."
        )
    return kept

"""Trials whose windows overlap, and so hold the same spikes or samples."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fdc_tracking.data.recordings.windows import DUST
from fdc_tracking.data.table import Table, counted
from fdc_tracking.errors import DataError

MOST_SHARED = 0.5  # of a window; with more, one row is largely a copy of another
LONGEST = 30  # seconds; a longer window that overlaps so much was meant in milliseconds


def overlap_notes(table: Table, groups: NDArray[Any] | None, target: Any) -> list[str]:
    """Near copies with one target, which a split could part, give that target away."""
    if table.spans is None:
        return []
    files = np.zeros(len(table.rows)) if table.origins is None else table.origins.astype(str)
    order = np.lexsort((table.spans[:, 0], files))
    before, after = order[:-1], order[1:]
    starts, stops = table.spans.T
    shares = (stops[before] - starts[after]) / (stops - starts)[after]
    shares[files[before] != files[after]] = 0
    if groups is not None:
        shares[groups[before] == groups[after]] = 0
    if not (count := int(np.sum(shares > DUST))):
        return []
    near = shares > MOST_SHARED + DUST
    if near.any() and (stops[0] - starts[0] > LONGEST or _alike(target, before[near], after[near])):
        worst = int(shares.argmax())
        raise DataError(
            f"{table.file_of(before[worst])}: {table.line(before[worst])} and "
            f"{table.line(after[worst])} share {shares[worst]:.0%} of their windows, so the same "
            "activity would be on both sides of a split. Shorten dataset.window, which is in "
            "seconds, or keep such trials together with dataset.groups."
        )
    return [
        f"The windows of {counted(count, 'trial')} overlap the one before, by up to "
        f"{shares.max():.0%}. What they share counts in both."
    ]


def _alike(target: Any, before: NDArray[np.intp], after: NDArray[np.intp]) -> bool:
    """Whether these pairs of trials share their target more often than others do.

    In a rapid stream of stimuli in random order they do not, and a neighbour tells nothing.
    """
    if target is None:
        return False
    if target.ndim > 1 or target.dtype.kind == "f":
        return True
    chance = np.sum((np.unique(target, return_counts=True)[1] / len(target)) ** 2)
    alike = np.mean(target[before] == target[after])
    return bool(alike > chance + 3 * np.sqrt(chance * (1 - chance) / len(before)))

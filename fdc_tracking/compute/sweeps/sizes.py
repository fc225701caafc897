"""From fractions, counts, ``all`` or ``auto`` to the sizes that are fitted."""

import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np

from fdc_tracking.errors import ConfigError

Sizes = str | Iterable[float] | float

MOST_AUTO_SIZES = 16
FIVE_FRACTIONS = (0.1, 0.325, 0.55, 0.775, 1.0)


def resolve_sizes(sizes: Sizes, total: int, noun: str, owner: str) -> tuple[int, ...]:
    """Ascending counts of ``noun``, of which ``owner`` has ``total``."""
    if isinstance(sizes, str):
        if sizes not in ("all", "auto"):
            raise ConfigError(
                f"sweep.sizes is {sizes!r}. Use auto, all, or a list of counts or fractions."
            )
        return _auto(total) if sizes == "auto" else tuple(range(1, total + 1))
    listed = sizes if isinstance(sizes, Iterable) else [sizes]
    counts = sorted({_count(size, total, noun, owner) for size in listed})
    if not counts:
        raise ConfigError("sweep.sizes is empty. Use auto, all, or a list of counts or fractions.")
    return tuple(counts)


def _count(size: Any, total: int, noun: str, owner: str) -> int:
    if isinstance(size, bool) or not isinstance(size, Real):
        raise ConfigError(f"sweep.sizes holds {size!r}, which is neither a count nor a fraction.")
    if isinstance(size, Integral):
        if not 1 <= int(size) <= total:
            hint = " The smallest size is 1." if int(size) < 1 else ""
            raise ConfigError(f"sweep.sizes asks for {size} {noun}, but {owner} has {total}.{hint}")
        return int(size)
    if not 0 < float(size) <= 1:
        raise ConfigError(
            f"sweep.sizes holds {size}, but a fraction lies above 0 and up to 1. Write a count of "
            f"the {total} {noun} without a decimal point."
        )
    # 0.07 * 100 is 7.000000000000001.
    return max(1, math.ceil(round(float(size) * total, 9)))


def _auto(total: int) -> tuple[int, ...]:
    if total <= MOST_AUTO_SIZES:
        return tuple(range(1, total + 1))
    # Answers and forecasts come from the top two octaves, so those get four sizes each.
    top = np.geomspace(total / 4, total, 9)
    bottom = np.geomspace(1, total / 4, MOST_AUTO_SIZES - len(top), endpoint=False)
    return tuple(np.unique(np.rint([*bottom, *top]).astype(int)).tolist())

"""Rows that are the same on a subset, as counts often are, and so tie exactly."""

from functools import lru_cache
from itertools import product

import numpy as np

from fdc_tracking.curve import FloatArray, IntArray

_PROBED_WIDTHS = (3, 6, 7, 10, 13, 18, 21, 40) * 2


def row_keys(values: FloatArray) -> IntArray:
    """Equal for rows with the very same values."""
    bits = values.astype(float).view(np.uint64)
    bits ^= bits >> np.uint64(31)
    return np.asarray(bits @ _multipliers(bits.shape[1]))


def with_exact_ties(bounds: FloatArray, keys: IntArray, n_alike: int) -> FloatArray | None:
    """Bounds that say only the rows' order; None if rounding could swap two rows that differ.

    Among the first ``n_alike`` rows, those with equal keys tie. A later one may fall either side.
    """
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    distinct = bounds.take(firsts, axis=2)
    low, high = np.sort(distinct)
    if np.any((high[:, :-1] >= low[:, 1:]) & (low[:, :-1] < high[:, 1:])):
        return None
    exact = np.array([distinct[0].take(places, axis=1)] * 2)
    exact[:, :, n_alike:] = distinct.take(places[n_alike:], axis=2)
    exact[0, :, n_alike:] = np.nextafter(exact[0, :, n_alike:], -np.inf)
    return exact


@lru_cache(maxsize=64)
def rows_rounded_alike(n_rows: int, n_outputs: int) -> int:
    """How many leading rows of a matrix product this machine's BLAS rounds in the same way.

    It leaves the last few to other code, which then breaks their ties in a way of its own.
    """
    rng, n_alike = np.random.default_rng(0), n_rows
    for width, order in product(_PROBED_WIDTHS, ("C", "F")):
        rows = np.full((n_rows, width), rng.standard_normal(width), order=order)  # type: ignore[call-overload]
        weights = rng.standard_normal((width, n_outputs))
        for right in (weights, np.asfortranarray(weights), weights[:, :1].copy()):
            outputs = rows @ right
            odd = np.flatnonzero(outputs != outputs[0])
            n_alike = min(n_alike, odd.min(initial=outputs.size) // outputs.shape[1])
    return int(n_alike)


@lru_cache(maxsize=64)
def _multipliers(count: int) -> IntArray:
    return np.asarray(np.random.default_rng(0).integers(2**63, size=count, dtype=np.uint64) * 2 + 1)

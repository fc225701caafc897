"""Counting spikes in bins, and telling silence from time that was not observed."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
NANOSECOND = 1e-9


def count_spikes(spikes: Floats, edges: Floats) -> NDArray[np.intp]:
    """``spikes`` are sorted. Along the last axis, each bin has its start and not its end."""
    return np.diff(np.searchsorted(spikes, edges - _dust(edges)))


def within(intervals: Floats, edges: Floats) -> NDArray[np.bool_]:
    """The bins that lie wholly in the intervals, of which each row is a start and a stop."""
    dust = _dust(edges)
    starts, stops = _merged(intervals, dust)
    ends = np.r_[-np.inf, stops][np.searchsorted(starts, edges[..., :-1] + dust, side="right")]
    return ends >= edges[..., 1:] - dust


def touching(intervals: Floats, edges: Floats) -> NDArray[np.bool_]:
    """The bins that share any time with the intervals."""
    dust = _dust(edges)
    starts, stops = _merged(intervals, dust)
    nearest = np.r_[starts, np.inf][np.searchsorted(stops, edges[..., :-1] + dust, side="right")]
    return nearest < edges[..., 1:] - dust


def _merged(intervals: Floats, dust: float) -> tuple[Floats, Floats]:
    known = intervals[~np.isnan(intervals).any(axis=1)]
    starts, stops = known[np.argsort(known[:, 0])].T
    stops = np.maximum.accumulate(stops)
    opens = starts > np.r_[-np.inf, stops[:-1]] + dust
    return starts[opens], stops[np.roll(opens, -1)]


def _dust(edges: Floats) -> float:
    """1 + 3 × 0.1 is a little over 1.3, and a spike at 1.3 belongs to the bin that starts there."""
    ends = np.abs(edges[..., -1])
    return max(NANOSECOND, 2 * float(np.spacing(np.fmax.reduce(ends, axis=None, initial=0))))

"""The size at which a curve reaches a goal, and how much that depends on the draws."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, stdtrit

from fdc_tracking.analysis.goals import ROUNDING, SHARE_OF_GAIN
from fdc_tracking.curve import Curve, FloatArray

RESAMPLES = 2000
COVERAGE = 0.9
SAFE_PERCENTILE = 10
_HUGE = 1e150  # stands in for an infinite score, so that sums stay defined


@dataclass(frozen=True, eq=False)
class Profile:
    """The sizes that have a score in every fold, ascending, with their scores."""

    sizes: FloatArray
    mean: FloatArray
    by_draw: FloatArray  # (size, draw)

    @classmethod
    def of(cls, curve: Curve) -> "Profile":
        sizes = np.array(curve.x, dtype=float)
        kept = np.flatnonzero(curve.lead.complete())
        kept = kept[np.argsort(sizes[kept])]
        mean, by_draw = curve.lead.mean()[kept], curve.lead.by_draw()[kept]
        return cls(sizes[kept], mean.clip(-_HUGE, _HUGE), by_draw.clip(-_HUGE, _HUGE))

    def needed(self, goal: float) -> int | None:
        return _whole(_sizes_reaching(self.sizes, self.mean[None], goal)[0])

    def needed_safe(self, goal: float) -> int | None:
        unlucky = np.nanpercentile(self.by_draw, SAFE_PERCENTILE, axis=1)
        return _whole(_sizes_reaching(self.sizes, unlucky[None], goal)[0])

    def interval(self, goal: float, *, follows_peak: bool) -> tuple[int | None, int | None]:
        """Bounds on ``needed``; None for one that lies beyond the measured sizes."""
        means = self._resampled_means()
        # A default goal is itself estimated from the draws, so it moves with each resample.
        goals = goal + follows_peak * SHARE_OF_GAIN * (means.max(axis=1) - self.mean.max())
        sizes = _sizes_reaching(self.sizes, means, goals)
        # Plain percentiles are too narrow for few draws, as z is beside t.
        draws = self.by_draw.shape[1]
        tail = ndtr(stdtrit(draws - 1, (1 - COVERAGE) / 2) * math.sqrt(draws / (draws - 1)))
        low, high = np.quantile(sizes, [tail, 1 - tail], method="nearest")
        estimate = self.needed(goal) or math.inf
        return _whole(min(low, estimate)), _whole(max(high, estimate))

    def _resampled_means(self) -> FloatArray:
        """(resample, size). Draws are taken whole, since their subsets are nested."""
        draws = self.by_draw.shape[1]
        counts = np.random.default_rng(0).multinomial(draws, [1 / draws] * draws, RESAMPLES)
        luck = np.nan_to_num(self.by_draw - np.nanmean(self.by_draw, axis=1, keepdims=True))
        return np.asarray(self.mean + counts @ luck.T / draws)


def _sizes_reaching(sizes: FloatArray, curves: FloatArray, goal: float | FloatArray) -> FloatArray:
    """For each row, the whole size from which it stays at the goal up to its peak, or infinity."""
    goals = np.broadcast_to(goal, len(curves))
    short = curves < (goals - ROUNDING * np.abs(goals))[:, None]
    points, rows = np.arange(len(sizes)), np.arange(len(curves))
    before_peak = points <= curves.argmax(axis=1)[:, None]
    last_short = np.where(short & before_peak, points, -1).max(axis=1)
    below, above = last_short.clip(min=0), (last_short + 1).clip(max=len(sizes) - 1)
    rise = curves[rows, above] - curves[rows, below]
    share = (goals - curves[rows, below]) / np.where(rise > 0, rise, np.inf)
    crossing = sizes[below] + share.clip(0, 1) * (sizes[above] - sizes[below])
    return np.where(short.all(axis=1), np.inf, np.ceil(crossing.round(9)))


def _whole(size: float) -> int | None:
    return int(size) if math.isfinite(size) else None

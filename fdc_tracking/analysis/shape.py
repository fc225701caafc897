"""Where a curve over sizes does not simply rise."""

from typing import NamedTuple

import numpy as np

from fdc_tracking.analysis.goals import SCORE_TOLERANCE, SHARE_OF_GAIN
from fdc_tracking.analysis.needed import Profile

STANDARD_ERRORS = 2


class Fall(NamedTuple):
    """Positions in a profile: a high point, and the low point that follows it."""

    top: int
    bottom: int


def final_fall(profile: Profile, baseline: float | None) -> Fall | None:
    """From the peak to the largest size."""
    return _if_clear(Fall(int(profile.mean.argmax()), len(profile.mean) - 1), profile, baseline)


def deepest_dip(profile: Profile, baseline: float | None) -> Fall | None:
    """The largest fall on the way up to the peak."""
    rising = profile.mean[: profile.mean.argmax() + 1]
    bottom = int(np.argmax(np.maximum.accumulate(rising) - rising))
    return _if_clear(Fall(int(rising[: bottom + 1].argmax()), bottom), profile, baseline)


def _if_clear(fall: Fall, profile: Profile, baseline: float | None) -> Fall | None:
    """A fall counts if it passes the slack of the default goal, and the luck of the draws."""
    best = profile.mean.max()
    slack = (1 - SHARE_OF_GAIN) * (best - (profile.mean.min() if baseline is None else baseline))
    drops = profile.by_draw[fall.top] - profile.by_draw[fall.bottom]
    drops = drops[~np.isnan(drops)]
    luck = STANDARD_ERRORS * drops.std(ddof=1) / np.sqrt(len(drops)) if len(drops) > 1 else 0
    drop = profile.mean[fall.top] - profile.mean[fall.bottom]
    return fall if drop > max(slack, luck, SCORE_TOLERANCE * abs(best)) else None

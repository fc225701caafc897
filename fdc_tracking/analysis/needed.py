"""The size at which a curve reaches a goal, and the sizes at which the next experiment may."""

from dataclasses import dataclass

import numpy as np

from fdc_tracking.analysis.goals import SCORE_TOLERANCE
from fdc_tracking.analysis.margins import HalfWidths
from fdc_tracking.curve import Curve, FloatArray

_HUGE = 1e150  # stands in for an infinite score, so that sums stay defined


@dataclass(frozen=True)
class Need:
    """The sizes for one goal. One that is unknown, or beyond the measured sizes, is None."""

    goal: float
    needed: int
    needed_low: int | None = None
    needed_high: int | None = None
    needed_safe: int | None = None
    new_needed_low: int | None = None
    new_needed_high: int | None = None
    new_needed_safe: int | None = None


@dataclass(frozen=True, eq=False)
class Profile:
    """The sizes that have a score in every fold, ascending, with their scores."""

    sizes: FloatArray
    mean: FloatArray
    by_draw: FloatArray  # (size, draw)
    same: HalfWidths  # for these features
    new: HalfWidths  # for new ones

    @classmethod
    def of(cls, curve: Curve) -> "Profile":
        sizes = np.array(curve.x, dtype=float)
        kept = np.flatnonzero(curve.primary.complete())
        kept = kept[np.argsort(sizes[kept])]
        mean, by_draw = curve.primary.mean()[kept], curve.primary.by_draw()[kept]
        subsets, unknown = curve.subsets, np.full(len(sizes), np.nan)
        same, new = HalfWidths.on_new_trials(curve), HalfWidths(unknown, unknown)
        if subsets and subsets.are_samples:
            new = HalfWidths.on_new_features(curve)
        if subsets and not subsets.are_chosen and curve.n_draws == 1:
            same = HalfWidths(same.interval, unknown)  # one subset says nothing of the others
        same, new = (HalfWidths(each.interval[kept], each.safe[kept]) for each in (same, new))
        return cls(sizes[kept], mean.clip(-_HUGE, _HUGE), by_draw.clip(-_HUGE, _HUGE), same, new)

    def needed(self, goal: float) -> int | None:
        return _size_reaching(self.sizes, self.mean, goal)

    def need(self, goal: float) -> Need | None:
        """None where the mean does not reach the goal."""
        if (needed := self.needed(goal)) is None:
            return None
        same, new = (self._bounds(margins, goal, needed) for margins in (self.same, self.new))
        return Need(goal, needed, *same, *new)

    def _bounds(
        self, margins: HalfWidths, goal: float, needed: int
    ) -> tuple[int | None, int | None, int | None]:
        def reaching(shift: FloatArray) -> int | None:
            if np.isnan(shift).all():
                return None
            scores = np.where(np.isnan(shift), -_HUGE, self.mean + shift)
            return _size_reaching(self.sizes, scores, goal)

        low, high, safe = map(reaching, (margins.interval, -margins.interval, -margins.safe))
        # A shifted curve may peak elsewhere, on the other side of a dip.
        return low and min(low, needed), high and max(high, needed), safe and max(safe, needed)


def _size_reaching(sizes: FloatArray, scores: FloatArray, goal: float) -> int | None:
    """The whole size from which the scores stay at the goal up to their peak."""
    short = np.flatnonzero(scores[: scores.argmax() + 1] < goal - SCORE_TOLERANCE * abs(goal))
    if not len(short):
        return int(sizes[0])
    if short[-1] == scores.argmax():
        return None
    step = slice(short[-1], short[-1] + 2)
    return int(np.ceil(np.interp(goal, scores[step], sizes[step]).round(9)))

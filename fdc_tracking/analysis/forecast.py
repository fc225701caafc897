"""What more features would buy."""

import math
from dataclasses import dataclass

import numpy as np

from fdc_tracking.analysis.goals import SCORE_TOLERANCE, score_to_beat
from fdc_tracking.analysis.needed import Profile
from fdc_tracking.analysis.shape import final_fall
from fdc_tracking.curve import Curve, FloatArray

HORIZON = 2  # times the largest size
FURTHEST = 4
FEWEST_SIZES = 3
COLLAPSE = (
    "an unregularised model collapses once its columns pass half its training rows. Use "
    "shrinkage (for LDA, solver=lsqr and shrinkage=auto) or ridge."
)


@dataclass(frozen=True)
class Trend:
    """The gap to a perfect score, shrinking as a power of the size."""

    ceiling: float
    size: float
    gap: float
    power: float

    @classmethod
    def fit(cls, sizes: FloatArray, scores: FloatArray, ceiling: float) -> "Trend":
        top = _top_octave(sizes)
        power, level = np.polyfit(np.log(sizes[top] / sizes[-1]), np.log(ceiling - scores[top]), 1)
        return cls(ceiling, float(sizes[-1]), math.exp(level), float(power))

    def scores_at(self, sizes: FloatArray | float) -> FloatArray:
        return np.asarray(self.ceiling - self.gap * (sizes / self.size) ** self.power)

    def size_for(self, goal: float) -> int | None:
        """The first whole size, of those in sight, that reaches the goal."""
        sizes = np.arange(self.size + 1, FURTHEST * self.size + 1)
        reaching = sizes[self.scores_at(sizes) >= goal - SCORE_TOLERANCE * abs(goal)]
        return int(reaching[0]) if len(reaching) else None


@dataclass(frozen=True)
class Forecast:
    trend: Trend
    error: float | None  # half the width of a 90% band, where there are folds and draws to tell

    @property
    def size(self) -> int:
        return int(HORIZON * self.trend.size)

    @property
    def score(self) -> float:
        return float(self.trend.scores_at(self.size))


def forecast(curve: Curve, profile: Profile) -> Forecast | str:
    """The forecast of a dropping curve, or the reason that it has none."""
    sizes, mean, ceiling = profile.sizes, profile.mean, curve.metric.ceiling
    if ceiling is None or mean.max() > ceiling:
        return f"{curve.metric.label} has no known ceiling."
    if would_collapse(curve, HORIZON * sizes[-1]):
        return COLLAPSE
    if not curve.primary.complete()[-1]:
        return "fits fail at the largest size."
    if final_fall(profile, score_to_beat(curve)):
        return "the curve falls."
    if _top_octave(sizes).sum() < FEWEST_SIZES:
        return f"too few sizes lie above half of the {curve.axis.noun}. Use sweep.sizes=auto."
    if mean.max() == ceiling:
        return "the score is already perfect."
    trend = Trend.fit(sizes, mean, ceiling)
    if trend.power > SCORE_TOLERANCE:
        return "the curve falls over its largest sizes."
    error = float(profile.new.interval[-1])
    return Forecast(trend, None if math.isnan(error) else error)


def would_collapse(curve: Curve, size: float) -> bool:
    units = curve.subsets
    columns = size * len(units.unit_of_column) / len(units.unit_names) if units else size
    return curve.model.unregularised and columns > min(curve.rows.train_sizes) / 2


def _top_octave(sizes: FloatArray) -> np.ndarray:
    return np.asarray(sizes >= sizes[-1] // 2)

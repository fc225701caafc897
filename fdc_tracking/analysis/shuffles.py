"""A curve held against the same sweep on a shuffled or rolled target."""

import numpy as np

from fdc_tracking.analysis.goals import SCORE_TOLERANCE
from fdc_tracking.curve import Curve, FloatArray


def best_of_shuffles(curve: Curve) -> FloatArray:
    """Each shuffle gets as many tries as the curve had. Empty where none has a score."""
    if curve.primary.shuffles is None:
        return np.empty(0)
    best = np.fmax.reduce(curve.primary.shuffles.scores[curve.primary.complete()], axis=0)
    return np.asarray(best[~np.isnan(best)])


def p_value(curve: Curve, point: int) -> float | None:
    """How often the best point of a shuffle scores as well as this one (Westfall and Young)."""
    best, score = best_of_shuffles(curve), curve.primary.mean()[point]
    if not len(best):
        return None
    return float(1 + np.sum(~(best < score - SCORE_TOLERANCE * abs(score)))) / (1 + len(best))

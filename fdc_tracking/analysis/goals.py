"""The score to beat, and the score to aim for."""

import math

from fdc_tracking.curve import Curve, Metric
from fdc_tracking.errors import ConfigError

SHARE_OF_GAIN = 0.95
SCORE_TOLERANCE = 1e-12  # relative; the mean of equal scores can differ from them by this much


def score_to_beat(curve: Curve) -> float | None:
    """The baseline, unless it is perfect. An R² below 0 explains nothing, whatever the dummy's."""
    baseline = curve.primary.baseline
    if baseline is None or baseline == curve.metric.ceiling:
        return None
    return max(baseline, 0.0) if curve.metric.is_explained_share else baseline


def goal_or_default(curve: Curve, goal: float | None) -> float | None:
    """Without a baseline there is no default."""
    baseline = score_to_beat(curve)
    if goal is not None or baseline is None:
        return check_goal(curve.metric, goal)
    return baseline + SHARE_OF_GAIN * (
        float(curve.primary.mean()[curve.primary.best_point()]) - baseline
    )


def check_goal(metric: Metric, goal: float | None) -> float | None:
    """The goal in the scorer's own sign: for an error, 5 and -5 both mean at most 5."""
    if goal is None:
        return None
    if not math.isfinite(goal):
        raise ConfigError(f"goal is {goal}, and must be a finite score of {metric.name}.")
    if metric.is_error:
        return 0.0 - abs(goal)
    ceiling = metric.ceiling
    if ceiling is not None and goal > ceiling:
        hint = f" Did you mean goal={goal / 100:g}?" if 2 <= goal <= 100 else ""
        raise ConfigError(f"goal is {goal:g}, but {metric.name} is at most {ceiling:g}.{hint}")
    return float(goal)

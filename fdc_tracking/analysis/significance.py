"""Whether a gain is more than the luck of the folds."""

import math

import numpy as np
from scipy.special import stdtrit

from fdc_tracking.analysis.goals import ROUNDING
from fdc_tracking.curve import Curve, FloatArray, Rows

LEVEL = 0.05
LEAST_GAIN, PLAIN_GAIN = 2.5, 3.0  # times what chance gives on as many rows
# A model without signal adds its own noise to an error, so chance lowers one only a little.
CHANCE_SHARE_OF_ERROR = 0.4
AUC_SPREAD = 2 / 3  # 1 / sqrt(12 p q), where a quarter of the rows are positive
FEWEST_FOLDS_TO_TEST = 3


def fold_variance(by_fold: FloatArray, rows: Rows) -> float:
    """The variance of a mean over folds whose training rows overlap (Nadeau and Bengio)."""
    if len(by_fold) < 2 or not np.isfinite(by_fold).all():
        return math.nan
    overlap = sum(rows.valid_sizes) / sum(rows.train_sizes)
    return float((1 / len(by_fold) + overlap) * np.var(by_fold, ddof=1))


def margin(variance: float, n_folds: int, tail: float) -> float:
    """How far chance moves a mean over folds, but for a share ``tail`` of the time."""
    return float(stdtrit(n_folds - 1, 1 - tail)) * math.sqrt(variance)


def has_signal(curve: Curve, baseline: float) -> bool:
    """Whether the best point clearly beats ``baseline``."""
    by_fold = curve.lead.by_fold()[curve.lead.best_point()]
    gain = float(by_fold.mean()) - baseline
    if not gain > ROUNDING * abs(baseline):
        return False
    steady = gain > margin(fold_variance(by_fold, curve.rows), curve.n_folds, LEVEL)
    ceiling = curve.metric.ceiling
    if ceiling is None or ceiling < baseline:
        return steady or curve.n_folds == 1
    chance = _spread_of_a_row(curve, baseline, ceiling) / math.sqrt(sum(curve.rows.valid_sizes))
    # Two folds say next to nothing of their spread, and an error's spread is mostly the target's.
    if curve.n_folds < FEWEST_FOLDS_TO_TEST or curve.metric.is_error:
        steady = steady or gain > PLAIN_GAIN * chance
    # The best of many points is often steadily, but only slightly, above the baseline.
    return steady and gain > LEAST_GAIN * chance


def _spread_of_a_row(curve: Curve, baseline: float, ceiling: float) -> float:
    """Roughly, the standard deviation of one row's score under a model that knows nothing."""
    room = ceiling - baseline
    if curve.metric.is_error or curve.metric.is_explained_share:
        return CHANCE_SHARE_OF_ERROR * room
    if curve.metric.measure in ("accuracy", "balanced_accuracy"):
        hits = max(baseline, 1 / sum(curve.rows.valid_sizes))
        # The commonest class on one side of a split is rare on the other, so the dummy scores low.
        allowance = 2 if curve.n_folds < FEWEST_FOLDS_TO_TEST else 1
        return min(room, allowance * math.sqrt(hits * room))
    return AUC_SPREAD if (curve.metric.measure or "").startswith("roc_auc") else room

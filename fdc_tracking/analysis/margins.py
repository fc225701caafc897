"""How far the next experiment's scores may lie from a curve's means."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtrit

from fdc_tracking.analysis.significance import reuse_variance
from fdc_tracking.curve import Curve, FloatArray, mean_of_scored

COVERAGE = 0.9
# Larger subsets share so many features that their spread says little of other features.
LARGEST_TELLING_SHARE = 0.75


@dataclass(frozen=True, eq=False)
class HalfWidths:
    """Distances from the mean at each point. They are NaN where the scores cannot tell."""

    interval: FloatArray  # either way, to the true mean
    safe: FloatArray  # downwards, to the true score of any one subset

    @classmethod
    def on_new_trials(cls, curve: Curve) -> Self:
        """For the very features that were measured."""
        spread, _ = _variance(curve.primary.by_draw())
        return cls._of(curve, np.nan_to_num(spread), np.zeros_like(spread))

    @classmethod
    def on_new_features(cls, curve: Curve) -> Self:
        """For other features of the same kind, of which the measured ones are a sample."""
        assert curve.subsets is not None
        share = np.array(curve.x, dtype=float) / len(curve.subsets.unit_names)
        spread, _ = _variance(curve.primary.by_draw())
        telling = np.flatnonzero((share <= LARGEST_TELLING_SHARE) & ~np.isnan(spread))
        among_new = np.full_like(spread, np.nan)
        among_new[telling] = spread[telling] / (1 - share[telling])
        if len(telling):
            among_new[share > LARGEST_TELLING_SHARE] = among_new[telling[share[telling].argmax()]]
        return cls._of(curve, among_new, among_new * share)

    @classmethod
    def _of(cls, curve: Curve, of_a_subset: FloatArray, of_the_features: FloatArray) -> Self:
        """Both are variances: of one subset's score, and of the mean from which features we had."""
        by_draw, draws = _variance(curve.primary.by_draw())
        by_fold, folds = _variance(curve.primary.by_fold())
        by_fold = by_fold.clip(
            min=[reuse_variance(cells, curve.rows) for cells in curve.primary.valid]
        )
        of_the_mean = np.nan_to_num(by_draw / draws.clip(min=1)) + of_the_features
        of_the_trials = by_fold / np.minimum(folds.clip(min=1), _separate_folds(curve))
        if curve.rows.class_counts and curve.metric.ceiling == 1:
            # Folds that are all perfect do not vary, yet the next row could be the first miss.
            of_the_trials = of_the_trials.clip(min=sum(curve.rows.class_counts) ** -2.0)

        def margin(of_subsets: FloatArray, quantile: float) -> FloatArray:
            t_draws, t_folds = (stdtrit((n - 1).clip(min=1), quantile) for n in (draws, folds))
            return np.asarray(np.sqrt(t_draws**2 * of_subsets + t_folds**2 * of_the_trials))

        return cls(
            margin(of_the_mean, (1 + COVERAGE) / 2), margin(of_a_subset + of_the_mean, COVERAGE)
        )


def _variance(scores: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Of each row's scores, with their number. NaN for fewer than two, or for an infinite one."""
    counts = np.sum(~np.isnan(scores), axis=1).astype(float)
    with np.errstate(all="ignore"):
        squares = np.nansum((scores - mean_of_scored(scores, axis=1)[:, None]) ** 2, axis=1)
        variance = squares / (counts - 1)
    is_known = (counts > 1) & np.isfinite(variance) & ~np.isinf(scores).any(axis=1)
    return np.where(is_known, variance, np.nan), counts


def _separate_folds(curve: Curve) -> float:
    """How many folds the rows can fill. Repeated splits score the same rows, and add no trials."""
    rows = curve.rows
    train, valid = np.array(rows.train_sizes) / rows.train_share, np.array(rows.valid_sizes)
    return curve.n_folds if rows.pooled_by else float((train + valid).max() / valid.mean())

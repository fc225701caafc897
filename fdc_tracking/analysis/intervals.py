"""Standard errors of a curve's means, and the intervals that follow from them."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri, stdtrit

from fdc_tracking.curve import Curve, FloatArray, Rows, mean_of_scored

LEVEL = 0.05
COVERAGE = 0.9
SCORE_TOLERANCE = 1e-12  # relative; the mean of equal scores can differ from them by this much
# Larger subsets share so many features that their spread says little of other features.
LARGEST_TELLING_SHARE = 0.75


@dataclass(frozen=True, eq=False)
class HalfWidths:
    """How far the next experiment's scores may lie from each mean; NaN where that is unknown."""

    interval: FloatArray  # either way, to the true mean
    safe: FloatArray  # downwards, to the true score of any one subset

    @classmethod
    def on_new_trials(cls, curve: Curve) -> Self:
        """Return them for new trials of the very features that were measured."""
        spread, _ = _variance(curve.primary.by_draw())
        return cls._of(curve, np.nan_to_num(spread), np.zeros_like(spread))

    @classmethod
    def on_new_features(cls, curve: Curve) -> Self:
        """Return them for other features of the same kind, of which the measured are a sample."""
        return cls._of(curve, *feature_variances(curve))

    @classmethod
    def _of(cls, curve: Curve, of_a_subset: FloatArray, of_the_features: FloatArray) -> Self:
        """Combine the variance of one subset's score with that of sampling the features."""
        by_draw, draws = _variance(curve.primary.by_draw())
        by_fold, folds = _variance(curve.primary.by_fold())
        by_fold = by_fold.clip(
            min=[reuse_variance(cells, curve.rows) for cells in curve.primary.valid]
        )
        of_the_mean = np.nan_to_num(by_draw / draws.clip(min=1)) + of_the_features
        of_the_trials = by_fold / np.minimum(folds.clip(min=1), _separate_folds(curve))
        # Subsets that differ err on other rows, so each of them may count.
        trials = counted_trials(curve) * np.where(by_draw > SCORE_TOLERANCE, draws, 1)

        def width(of_subsets: FloatArray, quantile: float) -> FloatArray:
            t_draws, t_folds = (stdtrit((n - 1).clip(min=1), quantile) for n in (draws, folds))
            spread = np.sqrt(t_draws**2 * of_subsets + t_folds**2 * of_the_trials)
            if not is_share(curve):
                return np.asarray(spread)
            return np.asarray(spread.clip(min=wilson(curve.primary.mean(), trials, quantile)))

        return cls(
            width(of_the_mean, (1 + COVERAGE) / 2), width(of_a_subset + of_the_mean, COVERAGE)
        )


def usual_half_width(curve: Curve) -> float:
    """Return the median over a curve's intervals, which sets the digits of its scores, or NaN."""
    widths = HalfWidths.on_new_trials(curve).interval
    return float(np.median(widths[widths > 0])) if (widths > 0).any() else math.nan


def least_reaching(goal: float) -> float:
    """Return the lowest score that reaches a goal, allowing for rounding."""
    return goal - SCORE_TOLERANCE * abs(goal)


def feature_variances(curve: Curve) -> tuple[FloatArray, FloatArray]:
    """Return the variances that sampling the features gives to one subset and to the mean."""
    assert curve.subsets is not None
    share = np.array(curve.x, dtype=float) / len(curve.subsets.unit_names)
    spread, _ = _variance(curve.primary.by_draw())
    telling = np.flatnonzero((share <= LARGEST_TELLING_SHARE) & ~np.isnan(spread))
    among_new = np.full_like(spread, np.nan)
    among_new[telling] = spread[telling] / (1 - share[telling])
    if len(telling):
        among_new[share > LARGEST_TELLING_SHARE] = among_new[telling[share[telling].argmax()]]
    return among_new, among_new * share


def at_size(curve: Curve, values: FloatArray, size: float) -> FloatArray:
    """Return values by point at any size, on a straight line between those with all scores."""
    sizes, scored = np.array(curve.x, dtype=float), np.flatnonzero(curve.primary.complete())
    scored = scored[np.argsort(sizes[scored])]
    place = float(np.interp(size, sizes[scored], range(len(scored))))
    below, above = values[scored[[math.floor(place), math.ceil(place)]]]
    return np.asarray(below + (above - below) * (place % 1) if place % 1 else below)


def is_share(curve: Curve) -> bool:
    """Return whether the score is a share of trials, or is made from such shares."""
    metric = curve.metric
    return bool(curve.rows.class_counts) and metric.ceiling == 1 and math.isfinite(metric.floor)


def counted_trials(curve: Curve) -> float:
    """Return how many independent trials were tested: rows, or units that have one label each."""
    rows, counts = curve.rows, curve.rows.class_counts
    tested = min(sum(rows.valid_sizes), sum(counts) or math.inf)
    if counts and curve.metric.measure == "recall":  # it looks at the positive class alone
        tested *= counts[-1] / sum(counts)
    return tested / rows.rows_per_label / variance_share_of_mean(curve.n_draws, rows)


def wilson(share: FloatArray, trials: FloatArray | float, quantile: float) -> FloatArray:
    """Return the distance from a share of trials to the far end of Wilson's (1927) interval."""
    share, added = np.clip(share, 0, 1), ndtri(quantile) ** 2 / trials
    spread = np.sqrt(added * share * (1 - share) + added**2 / 4)
    return np.asarray((spread + added * np.abs(share - 0.5)) / (1 + added))


def agresti_min(difference: float, trials: float, tail: float) -> float:
    """Return the least half-width for a difference of two shares of the same trials.

    It is that of Agresti and Min (2005), where the two differ on as few trials as they can.
    """
    apart = abs(difference) * trials
    return float(ndtri(1 - tail)) * math.sqrt(apart + 1 - apart**2 / (trials + 2)) / (trials + 2)


def fold_variance(by_fold: FloatArray, rows: Rows, at_least: float = 0) -> float:
    """Return the variance of a mean over folds that share training rows (Nadeau and Bengio).

    ``at_least`` bounds that of a single fold.
    """
    if len(by_fold) < 2 or not np.isfinite(by_fold).all():
        return math.nan
    overlap = (
        0 if rows.pooled_by else rows.train_share * sum(rows.valid_sizes) / sum(rows.train_sizes)
    )
    return float((1 / len(by_fold) + overlap) * max(float(np.var(by_fold, ddof=1)), at_least))


def reuse_variance(cells: FloatArray, rows: Rows) -> float:
    """Return what a mean over pseudo-populations hides of the variance of (fold, draw) cells.

    Its folds all come out alike, but its draws take their trials from the same few.
    """
    whole = cells[:, np.isfinite(cells).all(axis=0)]
    if rows.drawn_share is None or len(whole) < 2 or not whole.size:
        return 0.0
    return float(whole.var(axis=0, ddof=1).mean()) * variance_share_of_mean(whole.shape[1], rows)


def variance_share_of_mean(draws: int, rows: Rows) -> float:
    """Return the share of one draw's variance that remains in the mean of several."""
    return 1 if rows.drawn_share is None else rows.drawn_share + (1 - rows.drawn_share) / draws


def draw_variance(cells: FloatArray) -> float:
    """Return the variance that the choice of subsets gives to the mean of (fold, draw) scores."""
    by_draw = mean_of_scored(cells, axis=0)
    by_draw = by_draw[~np.isnan(by_draw)]
    if len(np.unique(by_draw)) < 2:  # the variance of equal scores would be their rounding
        return 0.0
    return float(by_draw.var(ddof=1)) / len(by_draw)


def half_width(variance: float, freedom: int, tail: float) -> float:
    """Return the distance from a mean that chance exceeds a share ``tail`` of the time."""
    return float(stdtrit(freedom, 1 - tail)) * math.sqrt(variance)


def _variance(scores: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return each row's variance and count; NaN for fewer than two scores or an infinite one."""
    counts = np.sum(~np.isnan(scores), axis=1).astype(float)
    with np.errstate(all="ignore"):
        squares = np.nansum((scores - mean_of_scored(scores, axis=1)[:, None]) ** 2, axis=1)
        variance = squares / (counts - 1)
    is_known = (counts > 1) & np.isfinite(variance) & ~np.isinf(scores).any(axis=1)
    return np.where(is_known, variance, np.nan), counts


def _separate_folds(curve: Curve) -> float:
    """Return how many folds the rows can fill, since repeated splits add no trials."""
    rows = curve.rows
    train, valid = np.array(rows.train_sizes) / rows.train_share, np.array(rows.valid_sizes)
    return curve.n_folds if rows.pooled_by else float((train + valid).max() / valid.mean())

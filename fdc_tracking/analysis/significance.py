"""Whether a gain is more than the luck of the folds."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from fdc_tracking.analysis.goals import SCORE_TOLERANCE, score_to_beat
from fdc_tracking.analysis.guessing import guessing_score
from fdc_tracking.analysis.shuffles import best_of_shuffles, p_value
from fdc_tracking.curve import Curve, FloatArray, Rows, mean_of_scored

LEVEL = 0.05
FEWEST_SHUFFLES = 19  # with which p can reach that
LEAST_GAIN, PLAIN_GAIN = 2.5, 3.0  # times what chance gives on as many rows
OVERLAP = 1.15  # folds train on each other's test rows, so a lucky pattern counts more than once
# A model without signal adds its own noise to an error, so chance lowers one only a little.
CHANCE_SHARE_OF_ERROR = 0.4
AUC_SPREAD = 2 / 3  # 1 / sqrt(12 p q), where a quarter of the rows are positive
FEWEST_FOLDS_TO_TEST = 3
DRIFTING = 1.5  # Bartlett's factor, from which neighbouring rows are too alike to be mixed
HOPELESS_IF_SHUFFLED = 4  # nearest neighbours can then be perfect on drift alone
FEWEST_STRETCHES = 50  # independent ones, with which a roll's seam makes no difference


@dataclass(frozen=True, eq=False)
class ChanceLevel:
    """The best that can be scored without the features."""

    rival: str  # who scores it
    by_fold: FloatArray

    @classmethod
    def of(cls, curve: Curve, baseline: float) -> "ChanceLevel":
        rivals = [cls("the baseline", np.array([baseline]))]
        if guessing := guessing_score(curve):
            rivals.append(cls("random guesses", np.array([guessing])))
        if constants := curve.rows.constants.get(curve.scorer):
            rivals.insert(0, cls("the best constant of each fold", np.array(constants)))
        return max(rivals, key=lambda rival: rival.score)

    @property
    def score(self) -> float:
        return float(self.by_fold.mean())


def fold_variance(by_fold: FloatArray, rows: Rows, at_least: float = 0) -> float:
    """The variance of a mean over folds whose training rows overlap (Nadeau and Bengio).

    ``at_least`` bounds that of a single fold.
    """
    if len(by_fold) < 2 or not np.isfinite(by_fold).all():
        return math.nan
    overlap = (
        0 if rows.pooled_by else rows.train_share * sum(rows.valid_sizes) / sum(rows.train_sizes)
    )
    return float((1 / len(by_fold) + overlap) * max(float(np.var(by_fold, ddof=1)), at_least))


def reuse_variance(cells: FloatArray, rows: Rows) -> float:
    """What a mean over pseudo-populations hides of a fold's variance. ``cells`` is (fold, draw).

    Its folds all come out alike, but its draws take their trials from the same few.
    """
    whole = cells[:, np.isfinite(cells).all(axis=0)]
    if rows.drawn_share is None or len(whole) < 2 or not whole.size:
        return 0.0
    return float(whole.var(axis=0, ddof=1).mean()) * _left_after(whole.shape[1], rows)


def _left_after(draws: int, rows: Rows) -> float:
    """The share of one draw's variance that remains in the mean of several."""
    return 1 if rows.drawn_share is None else rows.drawn_share + (1 - rows.drawn_share) / draws


def margin(variance: float, freedom: int, tail: float) -> float:
    """How far chance moves a mean over folds, but for a share ``tail`` of the time."""
    return float(stdtrit(freedom, 1 - tail)) * math.sqrt(variance)


def variance_inflation(curve: Curve) -> float:
    """Where folds mix neighbouring rows, a model can learn when a row was recorded."""
    order = curve.rows.order
    if order.shuffled and order.drift > HOPELESS_IF_SHUFFLED:
        return math.inf
    return order.drift if order.drift > DRIFTING and (order.shuffled or order.few_blocks) else 1


def shows_signal(curve: Curve) -> bool | None:
    """None where there is no baseline to beat."""
    baseline = score_to_beat(curve)
    return None if baseline is None else beats_chance(curve, ChanceLevel.of(curve, baseline))


def beats_chance(curve: Curve, chance: ChanceLevel, point: int | None = None) -> bool:
    """Whether a point clearly does; by default, the best."""
    point = curve.primary.best_point() if point is None else point
    if (p := p_value(curve, point)) is None:
        return _beats_rival(curve, chance, point)
    if shuffles_decide(curve):
        return p <= LEVEL and bool(curve.primary.mean()[point] > chance.score)
    least = max(LEVEL, 1 / (1 + len(best_of_shuffles(curve))))
    return p <= least and _beats_rival(curve, chance, point)


def shuffles_decide(curve: Curve) -> bool:
    """They cannot alone if they are too few, or undo a drift that the real rows have."""
    shuffles, are_enough = curve.primary.shuffles, len(best_of_shuffles(curve)) >= FEWEST_SHUFFLES
    if shuffles is None or not are_enough:
        return False
    return shuffles.drift <= DRIFTING and not too_slow_to_shift(curve)


def too_slow_to_shift(curve: Curve) -> bool:
    """A roll joins the last row to the first, and so breaks a trend that the real rows keep."""
    rows, shuffles = curve.rows, curve.primary.shuffles
    if shuffles is None or shuffles.method != "shift" or rows.order.drift <= DRIFTING:
        return False
    count = rows.train_sizes[-1] / rows.train_share + rows.valid_sizes[-1]
    return rows.grouped or count / rows.order.drift < FEWEST_STRETCHES


def _beats_rival(curve: Curve, chance: ChanceLevel, point: int) -> bool:
    gains = mean_of_scored(curve.primary.valid[point], axis=1) - chance.by_fold
    level, ceiling = chance.score, curve.metric.ceiling
    gain = float(gains.mean()) / variance_inflation(curve)
    if not gain > SCORE_TOLERANCE * abs(level):
        return False
    variance = fold_variance(
        gains, curve.rows, reuse_variance(curve.primary.valid[point], curve.rows)
    )
    steady = gain > margin(variance, curve.n_folds - 1, LEVEL)
    if ceiling is None or ceiling < level:
        return steady or curve.n_folds == 1
    trials = sum(curve.rows.valid_sizes) / _left_after(curve.n_draws, curve.rows)
    luck = _spread_of_a_row(curve, level, ceiling) / math.sqrt(trials)
    # Two folds say next to nothing of their spread, and an error's spread is mostly the target's.
    if curve.n_folds < FEWEST_FOLDS_TO_TEST or curve.metric.is_error:
        steady = steady or gain > PLAIN_GAIN * luck
    # The best of many points is often steadily, but only slightly, above the baseline.
    tries = len(curve.x) if curve.axis.has_separate_points else 1  # nested subsets count as one
    return steady and gain > max(LEAST_GAIN, OVERLAP * float(ndtri(1 - LEVEL / tries))) * luck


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

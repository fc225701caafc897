"""Whether a curve beats chance and, if it does not, the likeliest cause."""

import math
import re
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from scipy.special import ndtri

from fdc_tracking.analysis.intervals import (
    LEVEL,
    SCORE_TOLERANCE,
    fold_variance,
    half_width,
    reuse_variance,
    variance_share_of_mean,
)
from fdc_tracking.curve import Curve, FloatArray, XValue, mean_of_scored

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
RARE_SHARE = 0.8  # of the rows in the commonest class
UNLIKE_FOLDS = 0.25  # of the target's variance
LEARNT_NOTHING = 0.05  # of the way from the baseline to a perfect score


class Cause(Enum):
    """Why a model may have shown no signal."""

    TINY_VALUES = auto()
    RARE_CLASSES = auto()
    GROUP_MEANS = auto()
    SORTED_TARGET = auto()


@dataclass(frozen=True, eq=False)
class ChanceLevel:
    """The best that can be scored without the features."""

    source: str  # what scores it
    by_fold: FloatArray

    @classmethod
    def of(cls, curve: Curve, baseline: float) -> "ChanceLevel":
        levels = [cls("the baseline", np.array([baseline]))]
        if guessed := guessing_score(curve):
            levels.append(cls("random guesses", np.array([guessed])))
        if constants := curve.rows.constants.get(curve.scorer):
            levels.insert(0, cls("the best constant of each fold", np.array(constants)))
        return max(levels, key=lambda level: level.score)

    @property
    def score(self) -> float:
        return float(self.by_fold.mean())


def variance_inflation(curve: Curve) -> float:
    """Return how much autocorrelation inflates a score's variance, where folds mix neighbours."""
    order = curve.rows.order
    if order.shuffled and order.drift > HOPELESS_IF_SHUFFLED:
        return math.inf
    return order.drift if order.drift > DRIFTING and (order.shuffled or order.few_blocks) else 1


def shows_signal(curve: Curve) -> bool | None:
    """Return whether the best point beats chance; None where there is no baseline to beat."""
    baseline = score_to_beat(curve)
    return None if baseline is None else beats_chance(curve, ChanceLevel.of(curve, baseline))


def beats_chance(curve: Curve, chance: ChanceLevel, point: int | None = None) -> bool:
    """Return whether a point, by default the best, clearly beats the chance level."""
    point = curve.primary.best_point() if point is None else point
    if (p := p_value(curve, point)) is None:
        return _beats_level(curve, chance, point)
    if shuffles_decide(curve):
        return p <= LEVEL and bool(curve.primary.mean()[point] > chance.score)
    least = max(LEVEL, 1 / (1 + len(best_of_shuffles(curve))))
    return p <= least and _beats_level(curve, chance, point)


def shuffles_decide(curve: Curve) -> bool:
    """Return whether the permutation test decides alone: enough shuffles, and no drift undone."""
    shuffles, are_enough = curve.primary.shuffles, len(best_of_shuffles(curve)) >= FEWEST_SHUFFLES
    if shuffles is None or not are_enough:
        return False
    return shuffles.drift <= DRIFTING and not too_slow_to_shift(curve)


def too_slow_to_shift(curve: Curve) -> bool:
    """Return whether a circular shift would break a trend that the real rows keep."""
    rows, shuffles = curve.rows, curve.primary.shuffles
    if shuffles is None or shuffles.method != "shift" or rows.order.drift <= DRIFTING:
        return False
    count = rows.train_sizes[-1] / rows.train_share + rows.valid_sizes[-1]
    return rows.grouped or count / rows.order.drift < FEWEST_STRETCHES


def _beats_level(curve: Curve, chance: ChanceLevel, point: int) -> bool:
    gains = mean_of_scored(curve.primary.valid[point], axis=1) - chance.by_fold
    level, ceiling = chance.score, curve.metric.ceiling
    gain = float(gains.mean()) / variance_inflation(curve)
    if not gain > SCORE_TOLERANCE * abs(level):
        return False
    variance = fold_variance(
        gains, curve.rows, reuse_variance(curve.primary.valid[point], curve.rows)
    )
    steady = gain > half_width(variance, curve.n_folds - 1, LEVEL)
    if ceiling is None or ceiling < level:
        return steady or curve.n_folds == 1
    trials = sum(curve.rows.valid_sizes) / variance_share_of_mean(curve.n_draws, curve.rows)
    standard_error = _spread_of_a_row(curve, level, ceiling) / math.sqrt(trials)
    # Two folds say next to nothing of their spread, and an error's spread is mostly the target's.
    if curve.n_folds < FEWEST_FOLDS_TO_TEST or curve.metric.is_error:
        steady = steady or gain > PLAIN_GAIN * standard_error
    # The best of many points is often steadily, but only slightly, above the baseline.
    tries = len(curve.x) if curve.axis.has_separate_points else 1  # nested subsets count as one
    return (
        steady
        and gain > max(LEAST_GAIN, OVERLAP * float(ndtri(1 - LEVEL / tries))) * standard_error
    )


def _spread_of_a_row(curve: Curve, baseline: float, ceiling: float) -> float:
    """Estimate the standard deviation of one row's score under a model that knows nothing."""
    room = ceiling - baseline
    if curve.metric.is_error or curve.metric.is_explained_share:
        return CHANCE_SHARE_OF_ERROR * room
    if curve.metric.measure in ("accuracy", "balanced_accuracy"):
        hits = max(baseline, 1 / sum(curve.rows.valid_sizes))
        # The commonest class on one side of a split is rare on the other, so the dummy scores low.
        allowance = 2 if curve.n_folds < FEWEST_FOLDS_TO_TEST else 1
        return min(room, allowance * math.sqrt(hits * room))
    return AUC_SPREAD if (curve.metric.measure or "").startswith("roc_auc") else room


def score_to_beat(curve: Curve) -> float | None:
    """Return the baseline, unless it is perfect. For R² and its kin it is at least 0."""
    baseline = curve.primary.baseline
    if baseline is None or baseline == curve.metric.ceiling:
        return None
    return max(baseline, 0.0) if curve.metric.is_explained_share else baseline


def guessing_score(curve: Curve) -> float | None:
    """Return what random guesses score: in each class's share or evenly, whichever is more."""
    if (max_fpr := curve.metric.max_fpr) is not None:
        # A positive row is as likely to fall into any gap between the ranked negative ones.
        counts = curve.rows.class_counts or (1, 1)
        negatives = np.array(curve.rows.valid_sizes) * counts[0] / sum(counts)
        return float(np.mean((np.floor(max_fpr * negatives) + 1) / (negatives + 1)))
    named = re.fullmatch(
        r"(f1|precision|recall|jaccard)(_macro|_weighted)?", curve.metric.measure or ""
    )
    if not named or not curve.rows.class_counts:
        return None
    shares = np.array(curve.rows.class_counts) / sum(curve.rows.class_counts)
    guessed = np.array([shares, np.full_like(shares, 1 / len(shares))])
    hits = shares * guessed
    by_class = {
        "f1": 2 * hits / (shares + guessed),
        "precision": hits / guessed,
        "recall": hits / shares,
        "jaccard": hits / (shares + guessed - hits),
    }[named[1]]
    if named[2] is None:
        return float(by_class[:, -1].max())
    weights = shares if named[2] == "_weighted" else None
    return float(np.average(by_class, axis=1, weights=weights).max())


def best_of_shuffles(curve: Curve) -> FloatArray:
    """Return each shuffle's best score over the points, leaving out those that have none."""
    if curve.primary.shuffles is None:
        return np.empty(0)
    best = np.fmax.reduce(curve.primary.shuffles.scores[curve.primary.complete()], axis=0)
    return np.asarray(best[~np.isnan(best)])


def p_value(curve: Curve, point: int) -> float | None:
    """Return how often a shuffle's best point scores as well as this one (Westfall and Young)."""
    best, score = best_of_shuffles(curve), curve.primary.mean()[point]
    if not len(best):
        return None
    return float(1 + np.sum(~(best < score - SCORE_TOLERANCE * abs(score)))) / (1 + len(best))


def points_above_chance(curve: Curve) -> tuple[XValue, ...]:
    """Return the values of x that beat chance, allowing for how many were tried."""
    if (baseline := score_to_beat(curve)) is None:
        return ()
    chance = ChanceLevel.of(curve, baseline)
    return tuple(x for point, x in enumerate(curve.x) if beats_chance(curve, chance, point))


def likeliest_cause(curve: Curve) -> Cause | None:
    """Return why a curve shows no signal, where its data suggests a cause."""
    rows, order, counts = curve.rows, curve.rows.order, curve.rows.class_counts
    if rows.tiny_values and _learnt_nothing(curve):
        return Cause.TINY_VALUES
    if curve.metric.measure == "accuracy" and max(counts, default=0) > RARE_SHARE * sum(counts):
        return Cause.RARE_CLASSES
    if rows.grouped and not counts and _beats_only_the_dummy(curve):
        return Cause.GROUP_MEANS
    if order.between_folds > UNLIKE_FOLDS and order.drift <= DRIFTING and not rows.grouped:
        return Cause.SORTED_TARGET
    return None


def _learnt_nothing(curve: Curve) -> bool:
    """Return whether the training score stays at the baseline."""
    training = float(np.nanmax(curve.primary.mean("train")))
    baseline = 0 if curve.metric.is_explained_share else curve.primary.baseline or 0
    room = abs(baseline) if curve.metric.ceiling is None else curve.metric.ceiling - baseline
    return training - baseline < max(LEARNT_NOTHING * room, curve.primary.std()[0])


def _beats_only_the_dummy(curve: Curve) -> bool:
    best = curve.primary.mean()[curve.primary.best_point()]
    is_by_fold = curve.metric.is_explained_share or curve.scorer in curve.rows.constants
    return is_by_fold and not curve.metric.is_pooled and best > (curve.primary.baseline or 0)

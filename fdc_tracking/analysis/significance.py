"""Whether a curve beats chance and, if it does not, the likeliest cause."""

import math
import re
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from scipy.special import bdtrc, ndtri

from fdc_tracking.analysis.intervals import (
    LEVEL,
    SCORE_TOLERANCE,
    counted_trials,
    fold_variance,
    half_width,
    reuse_variance,
)
from fdc_tracking.curve import Curve, FloatArray, XValue, mean_of_scored

FEWEST_SHUFFLES = 19  # with which p can reach 0.05
ENOUGH_SHUFFLES = 1000  # with which a p is taken as it is, however near to 0.05
LEAST_GAIN, PLAIN_GAIN = 2.5, 3.0  # times what chance gives on as many rows
OVERLAP = 1.15  # folds train on each other's test rows, so a lucky pattern counts more than once
# A model without signal adds its own noise to an error, so chance lowers one only a little.
CHANCE_SHARE_OF_ERROR = 0.4
AUC_SPREAD = 2 / 3  # 1 / sqrt(12 p q), where a quarter of the rows are positive
FEWEST_FOLDS_TO_TEST = 3
# Values of Bartlett's factor, past which:
ALIKE = 1.2  # a permutation's scores vary too little
HOPELESS_IF_SHUFFLED = 4  # nearest neighbours can be perfect on drift alone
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
    def of(cls, curve: Curve, baseline: float, point: int | None = None) -> "ChanceLevel":
        """Return the level for a point, by default the best. Only recall's depends on which."""
        scores = curve.primary
        if scores.is_recall:
            point = scores.best_point() if point is None else point
            if scores.flags_everything()[point]:
                return cls("flagging every row, which it nearly does", np.ones(1))
            at_random = np.array([scores.false_alarms[point]])
            return cls("raising as many false alarms at random", at_random)
        levels = [cls("the baseline", np.array([baseline]))]
        if (guessed := guessing_score(curve)) and not math.isclose(guessed, baseline, rel_tol=1e-6):
            levels.append(cls("a blind guess", np.array([guessed])))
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
    return order.drift if order.drifts and (order.shuffled or order.few_blocks) else 1


def shows_signal(curve: Curve) -> bool | None:
    """Return whether the best point beats chance; None where there is no baseline to beat."""
    if curve.rows.pooled_by:
        return curve.rows.pool_beats_chance
    if score_to_beat(curve) is None:
        return None
    return beats_chance(curve, curve.primary.best_point()) or holdout_shows_signal(curve)


def holdout_shows_signal(curve: Curve) -> bool:
    """Return whether the held-out rows pass the shift test, and both scores are above chance."""
    final = curve.final
    if final is None or final.holdout_p is None or final.holdout_score is None:
        return False
    lower = min(final.holdout_score, float(curve.primary.mean()[final.point]))
    return final.holdout_p <= LEVEL and lower > _level_at(curve, final.point).score


def beats_chance(curve: Curve, point: int) -> bool:
    """Return whether a point clearly beats the chance level, by p where there is one."""
    if (p := p_value(curve, point)) is None:
        return _beats_level(curve, point, variance_inflation(curve))
    if (count := count_of_shuffles(curve)) >= FEWEST_SHUFFLES:
        return p <= LEVEL and bool(curve.primary.mean()[point] > _level_at(curve, point).score)
    return p <= 1 / (1 + count) and _beats_level(curve, point, variance_inflation(curve))


def drift_matters(curve: Curve) -> bool:
    """Return whether drift flatters the score on shuffled folds, or changes the verdict."""
    best, inflation = curve.primary.best_point(), variance_inflation(curve)
    if inflation == 1 or score_to_beat(curve) is None:
        return False
    is_flattered = curve.rows.order.shuffled and curve.rows.drawn_share is None
    return _beats_level(curve, best, 1) and (is_flattered or not beats_chance(curve, best))


def _level_at(curve: Curve, point: int) -> ChanceLevel:
    return ChanceLevel.of(curve, score_to_beat(curve) or 0.0, point)


def _beats_level(curve: Curve, point: int, inflation: float) -> bool:
    chance, rows = _level_at(curve, point), curve.rows
    gains = mean_of_scored(curve.primary.valid[point], axis=1) - chance.by_fold
    gain, level, ceiling = float(gains.mean()), chance.score, curve.metric.ceiling
    if not gain / inflation > SCORE_TOLERANCE * abs(level):
        return False
    variance = fold_variance(gains, rows, reuse_variance(curve.primary.valid[point], rows))
    steady = gain > inflation * half_width(variance, curve.n_folds - 1, LEVEL)
    if ceiling is None or ceiling < level:
        return steady or curve.n_folds == 1
    # Drift belongs to the whole recording, so testing on a part of it does not add to that.
    tested = min(sum(rows.valid_sizes) / (rows.train_sizes[-1] + rows.valid_sizes[-1]), 1)
    luck = (1 + (inflation**2 - 1) * tested) / counted_trials(curve)
    standard_error = _spread_of_a_row(curve, level, ceiling) * math.sqrt(luck)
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
        # Without the classes, nothing tells whether the dummy was unlucky on one split.
        is_unsure = curve.n_folds < FEWEST_FOLDS_TO_TEST and not curve.rows.class_counts
        return min(room, (2 if is_unsure else 1) * math.sqrt(hits * room))
    if curve.primary.is_recall:  # a difference of two shares, of the two classes
        others, positives = curve.rows.class_counts
        return 0.5 * math.sqrt(1 + positives / others)
    return AUC_SPREAD if (curve.metric.measure or "").startswith("roc_auc") else room


def score_to_beat(curve: Curve) -> float | None:
    """Return the baseline, unless it is perfect. For R² and its kin it is at least 0."""
    baseline = curve.primary.baseline
    if curve.primary.is_recall:  # a dummy that flags every row has not won
        return 0.0
    if baseline is None or baseline == curve.metric.ceiling:
        return None
    return max(baseline, 0.0) if curve.metric.is_explained_share else baseline


def guessing_score(curve: Curve) -> float | None:
    """Return the most that a blind guess scores: one class always, or all at random."""
    if curve.rows.class_counts and curve.metric.measure in ("accuracy", "balanced_accuracy"):
        commonest = curve.rows.commonest_share if curve.metric.measure == "accuracy" else 0
        return max(commonest, 1 / len(curve.rows.class_counts))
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
    if named[2] is None and named[1] != "recall":  # nearly always the positive class
        guessed = np.vstack([guessed, np.eye(len(shares))[-1].clip(min=SCORE_TOLERANCE)])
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


def count_of_shuffles(curve: Curve) -> int:
    """Return how many shuffles have a score, or how many shifts there are each way."""
    shuffles, count = curve.primary.shuffles, len(best_of_shuffles(curve))
    return count // 2 if shuffles and shuffles.unshifted else count


def lost_drift(curve: Curve) -> float:
    """Return Bartlett's factor for the likeness of neighbours that the shuffles do not keep."""
    shuffles = curve.primary.shuffles
    if shuffles is None or shuffles.unshifted:
        return 1
    # A stored curve may have circular shifts, whose seam breaks a trend that the real rows keep.
    drift = curve.rows.order.drift if shuffles.method == "shift" else shuffles.drift
    return drift if drift > ALIKE else 1


def null_is_the_data(curve: Curve) -> bool:
    """Return whether every shuffle scores just what the real target does, well above chance."""
    best, top = best_of_shuffles(curve), curve.primary.best_point()
    score = curve.primary.mean()[top]
    return bool(len(best) > 1 and np.all(best >= score - SCORE_TOLERANCE)) and (
        float(np.ptp(best)) <= SCORE_TOLERANCE and _beats_level(curve, top, 1)
    )


def p_value(curve: Curve, point: int) -> float | None:
    """Return how often a shuffle's best point scores as well as this one (Westfall and Young).

    There is none where the shuffles could not give a valid one.
    """
    shuffles, best, drift = curve.primary.shuffles, best_of_shuffles(curve), lost_drift(curve)
    if shuffles is None or not len(best) or drift > HOPELESS_IF_SHUFFLED or null_is_the_data(curve):
        return None
    score = curve.primary.mean()[point]
    if shuffles.unshifted:
        real = np.where(curve.primary.complete(), shuffles.unshifted, np.nan)
        score = real[point] if curve.axis.has_separate_points else np.fmax.reduce(real)
    elif drift > 1:
        centre = min(np.median(best), _level_at(curve, point).score)
        score = min(score, centre + (score - centre) / drift)
    as_good = np.sum(~(best < score - SCORE_TOLERANCE * abs(score)))
    return min(1.0, float(1 + as_good) / (1 + count_of_shuffles(curve)))


def shuffles_to_decide(curve: Curve) -> int | None:
    """Return how many shuffles would tell a p from 0.05, where those at hand are too few to."""
    p, count = p_value(curve, curve.primary.best_point()), count_of_shuffles(curve)
    if p is None or p <= LEVEL or count >= ENOUGH_SHUFFLES:
        return None
    lucky = round(p * (1 + count)) - 1
    if bdtrc(lucky - 1, count, LEVEL) < LEVEL:  # a true p of 0.05 would seldom give so many
        return None
    needed = float(ndtri(1 - LEVEL / 2)) ** 2 * p * (1 - p) / (p - LEVEL) ** 2
    return min(100 * math.ceil(max(needed, 2 * count) / 100), ENOUGH_SHUFFLES)


def points_above_chance(curve: Curve) -> tuple[XValue, ...]:
    """Return the values of x that beat chance, allowing for how many were tried."""
    if score_to_beat(curve) is None:
        return ()
    return tuple(x for point, x in enumerate(curve.x) if beats_chance(curve, point))


def gains_over_chance(curve: Curve) -> FloatArray:
    """Return each point's score less its chance level. A gain that drift explains is none."""
    levels = [_level_at(curve, point).score for point in range(len(curve.x))]
    gains = curve.primary.mean() - levels
    return gains if variance_inflation(curve) == 1 or shows_signal(curve) else gains.clip(max=0)


def likeliest_cause(curve: Curve) -> Cause | None:
    """Return why a curve shows no signal, where its data suggests a cause."""
    rows, order, counts = curve.rows, curve.rows.order, curve.rows.class_counts
    if rows.tiny_values and _learnt_nothing(curve):
        return Cause.TINY_VALUES
    if curve.metric.measure == "accuracy" and max(counts, default=0) > RARE_SHARE * sum(counts):
        return Cause.RARE_CLASSES
    if rows.grouped and not counts and _beats_only_the_dummy(curve):
        return Cause.GROUP_MEANS
    if order.between_folds > UNLIKE_FOLDS and not order.drifts and not rows.grouped:
        return Cause.SORTED_TARGET
    return None


def scores_badly(curve: Curve) -> bool:
    """Return whether the best score is nearer to chance than to a perfect one."""
    if score_to_beat(curve) is None:
        return False
    best = curve.primary.best_point()
    halfway = (_level_at(curve, best).score + (curve.metric.ceiling or 0)) / 2
    return bool(curve.primary.mean()[best] < halfway)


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

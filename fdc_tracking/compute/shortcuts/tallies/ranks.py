"""ROC AUC and average precision, of values that are known only within bounds.

Each is worked out for the best and the worst order that the bounds allow. It is NaN unless the two
agree. Bounds that meet are an exact value, and equal ones tie as they do in scikit-learn.
"""

from itertools import permutations

import numpy as np

from fdc_tracking.curve import FloatArray, IntArray

AVERAGE_PRECISION = "average_precision"
RANK_MEASURES = frozenset(
    {AVERAGE_PRECISION, "roc_auc"}
    | {f"roc_auc_{pairs}{mean}" for pairs in ("ovr", "ovo") for mean in ("", "_weighted")}
)


def ranks_probabilities(measure: str, estimator: object) -> bool:
    """The others rank decisions, where the estimator has them."""
    return measure.startswith("roc_auc_ov") or not hasattr(estimator, "decision_function")


class Ranks:
    """Some rows, whose classes are ``codes``. Bounds are (low and high, class, row)."""

    def __init__(self, codes: IntArray, n_classes: int) -> None:
        self._codes = codes
        self._members = [np.flatnonzero(codes == code) for code in range(n_classes)]
        self._counts = np.bincount(codes, minlength=n_classes)

    def score(self, measure: str, bounds: FloatArray, positive: int) -> float:
        """Of two classes, ``bounds`` holds only the ``positive`` one."""
        is_weighted = measure.endswith("_weighted")
        score = _average_precision if measure == AVERAGE_PRECISION else _area
        if len(self._members) == 2:
            sides = (bounds[:, 0].take(self._members[k], 1) for k in (positive, 1 - positive))
            return score(*map(np.sort, sides))
        if "_ovo" in measure:
            by_class = [np.sort(bounds.take(members, axis=2)) for members in self._members]
            pairs = np.array(list(permutations(range(len(by_class)), 2)))
            scores = [score(by_class[a][:, a], by_class[b][:, a]) for a, b in pairs.tolist()]
            weights = self._counts[pairs].sum(axis=1)
        else:
            others = bounds.copy()
            others[:, self._codes, np.arange(len(self._codes))] = np.inf
            others.sort()
            scores = [
                score(np.sort(bounds[:, code].take(members, 1)), others[:, code, : -len(members)])
                for code, members in enumerate(self._members)
            ]
            weights = self._counts
        return float(weights @ scores / weights.sum() if is_weighted else sum(scores) / len(scores))


def _area(positives: FloatArray, negatives: FloatArray) -> float:
    """Both are (low and high, row), sorted."""
    (low, high), n_pairs = positives, positives.shape[1] * negatives.shape[1]
    sure_wins = negatives[1].searchsorted(low).sum()
    possible_wins_or_ties = negatives[0].searchsorted(high, "right").sum()
    if sure_wins == possible_wins_or_ties:
        return float(sure_wins / n_pairs)
    # Here a win counts twice, and a tie once.
    fewest = sure_wins + negatives[1].searchsorted(low, "right").sum()
    most = negatives[0].searchsorted(high).sum() + possible_wins_or_ties
    return float(fewest / (2 * n_pairs)) if fewest == most else np.nan


def _average_precision(positives: FloatArray, negatives: FloatArray) -> float:
    """The mean, over the positives, of the precision among the rows that reach each."""
    (low, high), n_positives, n_negatives = positives, positives.shape[1], negatives.shape[1]
    is_inexact = low < high
    if is_inexact.all() and np.all(high[:-1] < low[1:]):  # no two are close, as is usual
        most_true = fewest_true = np.arange(n_positives, 0, -1)
    else:
        most_true = n_positives - high.searchsorted(low)
        fewest_true = n_positives - low.searchsorted(high) + is_inexact  # a row reaches itself
    most_false = n_negatives - negatives[1].searchsorted(low)
    fewest_false = n_negatives - negatives[0].searchsorted(high)
    best, worst = most_true / (most_true + fewest_false), fewest_true / (fewest_true + most_false)
    return float(best.sum() / n_positives) if np.all(best == worst) else np.nan

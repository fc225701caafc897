"""Batched ranking and probability metrics, such as ROC AUC and log loss.

A rank metric is worked out for the best and the worst order that rounding allows, and is NaN unless
the two agree. Bounds that meet are an exact value, and equal ones tie as they do in scikit-learn.

A confident model's probabilities are 0, 1 or a few steps from 1. Which rows tie there depends on
the very formula, so each family names its own as a ``Link``.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from itertools import permutations, product
from typing import Any

import numpy as np

from fdc_tracking.compute.estimators import Estimator
from fdc_tracking.compute.problem import Problem
from fdc_tracking.compute.problem.scorers import Scorer
from fdc_tracking.compute.shortcuts.rows import (
    AVERAGE_PRECISION,
    BRIER,
    EPSILON,
    RANK_MEASURES,
    FoldRows,
)
from fdc_tracking.curve import FloatArray, IntArray, Metric

# Takes the logits, which are the decisions less the row's top one, their exponentials, those to
# sum for the total, and the top decisions. Arrays are (class, row).
Link = Callable[[FloatArray, FloatArray, FloatArray, FloatArray], FloatArray]
Margin = FloatArray | float  # how far rounding may move a decision, in each row or in any

_OVERFLOW = float(np.log(np.finfo(float).max))
_NEGLIGIBLE_LOGIT = -100.0  # exp is slow far below this, and adds nothing to 1
LOGIT_RANGE = 800.0  # past which a probability is 0


_PROBED_WIDTHS = (3, 6, 7, 10, 13, 18, 21, 40) * 2
# Margins are worst cases. Below this one, the error of a mean over the rows stays under 1e-9.
MOST_MARGIN = 2e-6
MOST_RANKED_MARGIN = 0.01  # past which scikit-learn may find that probabilities do not sum to 1


class RankingMetrics:
    """The ranking and probability metrics of one model at a time, on all rows of a fold.

    Up to ``rowwise_width`` columns, no decision is a sum that BLAS may reorder.
    """

    def __init__(
        self, data: FoldRows, scorers: list[Scorer], link: Link, rowwise_width: float
    ) -> None:
        self._data, self._link, self._rowwise_width = data, link, rowwise_width
        classes = data.classes.tolist()
        self._sides = (slice(data.n_train), slice(data.n_train, None))
        self._metrics = [scorer.metric for scorer in scorers]
        self._measures = [metric.measure or metric.name for metric in self._metrics]
        self._positives = [_positive_code(scorer, classes) for scorer in scorers]
        self._of_probabilities = [
            _ranks_probabilities(measure, data.problem.estimator) for measure in self._measures
        ]
        self._ranks = [_Ranks(data.codes[side], len(classes)) for side in self._sides]
        self._truth = data.codes == np.arange(len(classes))[:, None]
        rows = np.arange(len(data.X))
        # The log loss of two classes is worked out from the second one's probability alone.
        self._loss_cells = (1 if len(classes) == 2 else data.codes) * len(rows) + rows

    def scores(
        self, columns: IntArray, outputs: FloatArray, margin: Margin, share: float
    ) -> FloatArray:
        """Return (side, scorer) for decisions as (class, row); NaN if rounding could move one."""
        found = np.full((2, len(self._measures)), np.nan)
        if not np.isfinite(outputs.sum() + np.sum(margin) + share):
            return found
        for at, measure in enumerate(self._measures):
            positive = self._positives[at]
            if not self._of_probabilities[at] and measure in RANK_MEASURES:
                decisions, error = outputs, margin
                if len(outputs) == 2:  # one decision, which is turned round for the first class
                    decisions, error = outputs[positive, None] - outputs[1 - positive], 2 * margin
                bounds = np.asarray([decisions - error, decisions + error])
            else:
                probabilities = _Probabilities(self._link, outputs, margin, share)
                if measure not in RANK_MEASURES:
                    found[:, at] = self._losses(measure, probabilities)
                    continue
                if not probabilities.errors.max() < MOST_RANKED_MARGIN:
                    break
                ranked = slice(positive, positive + 1) if len(outputs) == 2 else slice(None)
                bounds = probabilities.bounds(ranked)
            for side in (1, 0):
                found[side, at] = self._rank(side, self._metrics[at], bounds, positive, columns)
                if np.isnan(found[side, at]):
                    return found
        return found

    def _rank(
        self, side: int, metric: Metric, bounds: FloatArray, positive: int, columns: IntArray
    ) -> float:
        ranks, rows = self._ranks[side], self._sides[side]
        score = ranks.score(metric, bounds[:, :, rows], positive)
        if not np.isnan(score):
            return score
        keys = _row_keys(self._data.as_given(rows, columns))
        is_alike = len(columns) <= self._rowwise_width
        n_alike = len(keys) if is_alike else _rows_rounded_alike(len(keys), len(self._truth))
        exact = _with_exact_ties(bounds[:, :, rows], keys, n_alike)
        return np.nan if exact is None else ranks.score(metric, exact, positive)

    def _losses(self, measure: str, probabilities: "_Probabilities") -> list[float]:
        is_binary = len(self._truth) == 2
        if measure == BRIER:
            errors = probabilities.likeliest() - self._truth
            losses = np.einsum("kr,kr->r", errors, errors) / (2 if is_binary else 1)
        else:
            of_truth = probabilities.likeliest(self._loss_cells)
            if is_binary:
                of_truth = np.where(self._truth[1], of_truth, 1 - of_truth)
            losses = -np.log(np.clip(of_truth, EPSILON, 1 - EPSILON))
        return [
            -losses[rows].mean() if probabilities.errors[rows].mean() < MOST_MARGIN else np.nan
            for rows in self._sides
        ]


def softmax(logits: FloatArray, own: FloatArray, summed: FloatArray, top: FloatArray) -> FloatArray:
    if len(summed) == 2:  # the logistic function, which overflows before this would underflow
        own = own * (logits >= -_OVERFLOW)
    return np.asarray(own / _total(summed))


def log_softmax(
    logits: FloatArray, own: FloatArray, summed: FloatArray, top: FloatArray
) -> FloatArray:
    return np.asarray(np.exp(logits - np.log(_total(summed))))


def bayes_rule(
    logits: FloatArray, own: FloatArray, summed: FloatArray, top: FloatArray
) -> FloatArray:
    """Return probabilities as naive Bayes does, which rounds the evidence before subtracting it."""
    leading = summed == 1
    rest = np.add.reduce(summed - leading)
    if np.count_nonzero(leading) > len(top):
        rest += np.count_nonzero(leading, axis=0) - 1
    return np.asarray(np.exp(logits - ((top + np.log1p(rest)) - top)))


def _total(terms: FloatArray) -> FloatArray:
    """Sum as numpy does: eight or more neighbouring terms in pairs, and fewer in turn."""
    return np.asarray(np.add.reduce(terms) if len(terms) < 8 else terms.T.copy().sum(axis=1))


class _Probabilities:
    """Probabilities of decisions as (class, row), each within ``margin`` plus its ``share``."""

    def __init__(self, link: Link, outputs: FloatArray, margin: Margin, share: float) -> None:
        self._link, self._top = link, np.maximum.reduce(outputs)
        self._logits = outputs - self._top
        self.errors = 2 * (margin + share * (np.abs(self._top) + LOGIT_RANGE))  # of each row's logs

    def likeliest(self, cells: IntArray | None = None) -> FloatArray:
        """Return them as (class, row); or those at these flat positions, one in each row."""
        logits = np.maximum(self._logits, _NEGLIGIBLE_LOGIT)
        exponentials = np.exp(logits)
        if cells is None:
            return self._link(logits, exponentials, exponentials, self._top)
        return self._link(logits.take(cells), exponentials.take(cells), exponentials, self._top)

    def bounds(self, classes: slice) -> FloatArray:
        """Return (low and high, class, row). A link only grows or falls with each of its terms."""
        moves = (self._logits < 0) * self.errors
        low, high = self._logits - moves, self._logits + moves
        least, most = np.exp(low), np.exp(high)
        return np.array(
            [
                self._link(low[classes], least[classes], most, self._top),
                self._link(high[classes], most[classes], least, self._top),
            ]
        )


def _ranks_probabilities(measure: str, estimator: object) -> bool:
    """Return whether the measure ranks this estimator's probabilities, and not its decisions."""
    return measure.startswith("roc_auc_ov") or not hasattr(estimator, "decision_function")


class _Ranks:
    """The rank metrics of rows whose classes are ``codes``."""

    def __init__(self, codes: IntArray, n_classes: int) -> None:
        self._codes = codes
        self._members = [np.flatnonzero(codes == code) for code in range(n_classes)]
        self._counts = np.bincount(codes, minlength=n_classes)

    def score(self, metric: Metric, bounds: FloatArray, positive: int) -> float:
        """Score bounds as (low and high, class, row). Of two classes, they hold just one."""
        measure = metric.scale
        is_weighted = measure.endswith("_weighted")
        score = _average_precision if measure == AVERAGE_PRECISION else _area
        if metric.max_fpr is not None:
            score = partial(_recall_at, metric.max_fpr)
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
    """Return the ROC AUC from sorted bounds as (low and high, row); NaN if they leave it open."""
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
    """Return the mean, over the positives, of the precision among the rows at or above each."""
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


def _recall_at(max_fpr: float, positives: FloatArray, negatives: FloatArray) -> float:
    """Return the share of positives above the highest negative that may not raise an alarm."""
    count = negatives.shape[1]
    low, high = negatives[:, -np.count_nonzero(np.arange(count + 1) / count <= max_fpr)]
    fewest, most = np.count_nonzero(positives[0] > high), np.count_nonzero(positives[1] > low)
    return float(fewest / positives.shape[1]) if fewest == most else np.nan


def _row_keys(values: FloatArray) -> IntArray:
    """Return keys that are equal for rows with the very same values."""
    bits = values.astype(float).view(np.uint64)
    bits ^= bits >> np.uint64(31)
    return np.asarray(bits @ _multipliers(bits.shape[1]))


def _with_exact_ties(bounds: FloatArray, keys: IntArray, n_alike: int) -> FloatArray | None:
    """Return bounds that say only the rows' order; None if rounding could swap unequal rows.

    Among the first ``n_alike`` rows, those with equal keys tie. A later one may fall either side.
    """
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    distinct = bounds.take(firsts, axis=2)
    low, high = np.sort(distinct)
    if np.any((high[:, :-1] >= low[:, 1:]) & (low[:, :-1] < high[:, 1:])):
        return None
    exact = np.array([distinct[0].take(places, axis=1)] * 2)
    exact[:, :, n_alike:] = distinct.take(places[n_alike:], axis=2)
    exact[0, :, n_alike:] = np.nextafter(exact[0, :, n_alike:], -np.inf)
    return exact


@lru_cache(maxsize=64)
def _rows_rounded_alike(n_rows: int, n_outputs: int) -> int:
    """Return how many leading rows of a matrix product this machine's BLAS rounds alike.

    It leaves the last few to other code, which then breaks their ties in a way of its own.
    """
    rng, n_alike = np.random.default_rng(0), n_rows
    for width, order in product(_PROBED_WIDTHS, ("C", "F")):
        rows = np.full((n_rows, width), rng.standard_normal(width), order=order)  # type: ignore[call-overload]
        weights = rng.standard_normal((width, n_outputs))
        for right in (weights, np.asfortranarray(weights), weights[:, :1].copy()):
            outputs = rows @ right
            odd = np.flatnonzero(outputs != outputs[0])
            n_alike = min(n_alike, odd.min(initial=outputs.size) // outputs.shape[1])
    return int(n_alike)


@lru_cache(maxsize=64)
def _multipliers(count: int) -> IntArray:
    return np.asarray(np.random.default_rng(0).integers(2**63, size=count, dtype=np.uint64) * 2 + 1)


def _positive_code(scorer: Scorer, classes: list[Any]) -> int:
    return 1 if scorer.positive_label is None else classes.index(scorer.positive_label)


def with_quick_ranks(problem: Problem) -> Problem:
    """Return the problem with our rank scorers, since scikit-learn's cost more than most fits."""
    return replace(
        problem,
        scorers=tuple(
            replace(scorer, call=partial(_ranked, scorer))
            if scorer.metric.measure in RANK_MEASURES
            else scorer
            for scorer in problem.scorers
        ),
    )


def _ranked(scorer: Scorer, model: Estimator, X: Any, y: Any) -> float:
    measure, classes = scorer.metric.scale, model.classes_
    positive = _positive_code(scorer, classes.tolist())
    if _ranks_probabilities(measure, model):
        values = model.predict_proba(X).T
        is_sound = np.all(np.abs(values.sum(axis=0) - 1) < 1e-8)
        values = values[positive, None] if len(classes) == 2 else values
    else:
        values = np.atleast_2d(model.decision_function(X).T) * (1 if positive else -1)
        is_sound = np.isfinite(values).all()
    if not is_sound:  # scikit-learn says what is wrong
        return scorer.call(model, X, y)
    ranks = _Ranks(np.searchsorted(classes, y), len(classes))
    return ranks.score(scorer.metric, np.array([values] * 2), positive)

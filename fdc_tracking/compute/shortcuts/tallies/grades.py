"""Scores of how sure a classifier is, and not only of the class that it picks."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fdc_tracking.compute.estimators import Estimator
from fdc_tracking.compute.problem import Problem
from fdc_tracking.compute.problem.scorers import Scorer
from fdc_tracking.compute.shortcuts.rows import EPSILON, FoldRows
from fdc_tracking.compute.shortcuts.tallies.probabilities import Link, Margin, Probabilities
from fdc_tracking.compute.shortcuts.tallies.ranks import RANK_MEASURES, Ranks, ranks_probabilities
from fdc_tracking.compute.shortcuts.tallies.twins import (
    row_keys,
    rows_rounded_alike,
    with_exact_ties,
)
from fdc_tracking.curve import FloatArray, IntArray

LOG_LOSS, BRIER = "neg_log_loss", "neg_brier_score"
GRADED_MEASURES = RANK_MEASURES | {LOG_LOSS, BRIER}
# Margins are worst cases. Below this one, the error of a mean over the rows stays under 1e-9.
MOST_MARGIN = 2e-6
MOST_RANKED_MARGIN = 0.01  # past which scikit-learn may find that probabilities do not sum to 1


class Grader:
    """Grades one model at a time, on all the rows of a fold."""

    def __init__(
        self, data: FoldRows, scorers: list[Scorer], link: Link, rowwise_width: float
    ) -> None:
        """Up to ``rowwise_width`` columns, no decision is a sum that BLAS may reorder."""
        self._data, self._link, self._rowwise_width = data, link, rowwise_width
        classes = data.classes.tolist()
        self._sides = (slice(data.n_train), slice(data.n_train, None))
        self._measures = [scorer.metric.scale for scorer in scorers]
        self._positives = [_positive_code(scorer, classes) for scorer in scorers]
        self._of_probabilities = [
            ranks_probabilities(measure, data.problem.estimator) for measure in self._measures
        ]
        self._ranks = [Ranks(data.codes[side], len(classes)) for side in self._sides]
        self._truth = data.codes == np.arange(len(classes))[:, None]
        rows = np.arange(len(data.X))
        # The log loss of two classes is worked out from the second one's probability alone.
        self._loss_cells = (1 if len(classes) == 2 else data.codes) * len(rows) + rows

    def grades(
        self, columns: IntArray, outputs: FloatArray, margin: Margin, share: float
    ) -> FloatArray:
        """(side, scorer) for decisions as (class, row); NaN where rounding could move a score."""
        found = np.full((2, len(self._measures)), np.nan)
        if not np.isfinite(outputs.sum() + np.sum(margin) + share):
            return found
        for at, measure in enumerate(self._measures):
            positive = self._positives[at]
            if not self._of_probabilities[at] and measure in RANK_MEASURES:
                bounds = _decision_bounds(outputs, margin, positive)
            else:
                probabilities = Probabilities(self._link, outputs, margin, share)
                if measure not in RANK_MEASURES:
                    found[:, at] = self._losses(measure, probabilities)
                    continue
                if not probabilities.errors.max() < MOST_RANKED_MARGIN:
                    break
                ranked = slice(positive, positive + 1) if len(outputs) == 2 else slice(None)
                bounds = probabilities.bounds(ranked)
            for side in (1, 0):
                found[side, at] = self._rank(side, measure, bounds, positive, columns)
                if np.isnan(found[side, at]):
                    return found
        return found

    def _rank(
        self, side: int, measure: str, bounds: FloatArray, positive: int, columns: IntArray
    ) -> float:
        ranks, rows = self._ranks[side], self._sides[side]
        score = ranks.score(measure, bounds[:, :, rows], positive)
        if not np.isnan(score):
            return score
        keys = row_keys(self._data.as_given(rows, columns))
        is_alike = len(columns) <= self._rowwise_width
        n_alike = len(keys) if is_alike else rows_rounded_alike(len(keys), len(self._truth))
        exact = with_exact_ties(bounds[:, :, rows], keys, n_alike)
        return np.nan if exact is None else ranks.score(measure, exact, positive)

    def _losses(self, measure: str, probabilities: Probabilities) -> list[float]:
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


def _decision_bounds(outputs: FloatArray, margin: Margin, positive: int) -> FloatArray:
    if len(outputs) == 2:  # one decision, which is turned round for the first class
        outputs, margin = outputs[positive, None] - outputs[1 - positive], 2 * margin
    return np.asarray([outputs - margin, outputs + margin])


def _positive_code(scorer: Scorer, classes: list[Any]) -> int:
    return 1 if scorer.positive_label is None else classes.index(scorer.positive_label)


def with_quick_ranks(problem: Problem) -> Problem:
    """For the cells that are refitted: scikit-learn's rank scorers cost more than most fits."""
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
    if ranks_probabilities(measure, model):
        values = model.predict_proba(X).T
        is_sound = np.all(np.abs(values.sum(axis=0) - 1) < 1e-8)
        values = values[positive, None] if len(classes) == 2 else values
    else:
        values = np.atleast_2d(model.decision_function(X).T) * (1 if positive else -1)
        is_sound = np.isfinite(values).all()
    if not is_sound:  # scikit-learn says what is wrong
        return scorer.call(model, X, y)
    ranks = Ranks(np.searchsorted(classes, y), len(classes))
    return ranks.score(measure, np.array([values] * 2), positive)

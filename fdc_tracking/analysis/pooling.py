"""Curves of several files or subjects: their mean, its interval, and its test against chance."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress, product

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from fdc_tracking.analysis.answer import answer
from fdc_tracking.analysis.comparison import by_label, shared_goal
from fdc_tracking.analysis.intervals import (
    COVERAGE,
    LEVEL,
    SCORE_TOLERANCE,
    counted_trials,
    is_share,
    least_reaching,
    wilson,
)
from fdc_tracking.analysis.pairing import are_other_samples, why_unpaired
from fdc_tracking.analysis.significance import gains_over_chance
from fdc_tracking.analysis.sizes import check_goal
from fdc_tracking.curve import NO_AXIS, Curve, FloatArray, Rows, Scores, XValue
from fdc_tracking.curve.axis import x_key
from fdc_tracking.curve.facts import Source
from fdc_tracking.errors import ConfigError

FEWEST_TO_FLIP = 5  # members, with which p can reach 0.05
MOST_FLIPS = 4096  # beyond which they are drawn at random


@dataclass(frozen=True, eq=False)
class MeanCurve:
    """The mean of curves that count once each, with a 90% interval across them."""

    curves: dict[str, Curve] = field(repr=False)
    by: str  # what each curve is, such as "file"
    x: XValue  # where ``mean`` is taken; None where each curve has all of its features or rows
    mean: float
    low: float | None
    high: float | None
    members: pd.DataFrame = field(repr=False)  # a row per curve, with its score there
    points: pd.DataFrame = field(repr=False)  # the mean curve: x, mean, low, high, curves
    goal: float | None
    beats_chance: bool | None  # None where a member has no baseline
    p_value: float | None  # None for too few members
    clear_times: tuple[XValue, ...] = field(repr=False)  # at which the mean beats chance

    @property
    def first(self) -> Curve:
        """The first curve, which has the axis and the scorer of all."""
        return next(iter(self.curves.values()))

    @property
    def goal_reached(self) -> bool | None:
        """Whether the mean beats chance and reaches the goal, if there is one."""
        if self.goal is None:
            return None
        return self.mean >= least_reaching(self.goal) and self.beats_chance is not False

    @property
    def shares_trials(self) -> bool:
        """Whether the curves are other features of the same trials, as areas are.

        Those are compared, since they are no repeats of one experiment.
        """
        curves = list(self.curves.values())
        if self.by == "file" or len(curves) < 2 or any(why_unpaired(c, self.first) for c in curves):
            return False
        are_selections = all(curve.source.kept for curve in curves)
        if are_selections and len({curve.rows.names_digest for curve in curves}) == len(curves):
            return True
        return len(curves) == 2 and not are_selections and are_other_samples(*curves)

    def as_curve(self) -> Curve:
        """Return one point with a fold for each curve, so that pools can be compared."""
        first, count = self.first, len(self.curves)
        valid, train = (
            self.members[side].to_numpy(float).reshape(1, count, 1) for side in ("score", "train")
        )
        baseline = float(self.members["baseline"].astype(float).mean(skipna=False))
        scores = Scores(first.metric, train, valid, None if math.isnan(baseline) else baseline)
        facts = [curve.rows for curve in self.curves.values()]
        rows = Rows(
            data_digest=" ".join(each.data_digest for each in facts),
            target_digest=" ".join(each.target_digest for each in facts),
            folds_digest=" ".join(self.curves),
            train_sizes=tuple(max(each.train_sizes) for each in facts),
            valid_sizes=tuple(sum(each.valid_sizes) for each in facts),
            positive_label=first.metric.positive_class,
            train_share=first.rows.train_share,
            pooled_by=self.by,
            pool_beats_chance=self.beats_chance,
        )
        told = first.source
        source = Source(noun=told.noun, targets=told.targets, bundled=told.bundled)
        return Curve(
            "none", NO_AXIS, (None,), {first.scorer: scores}, first.model, rows, source=source
        )


def average(
    curves: Sequence[Curve] | Mapping[str, Curve], goal: float | None, by: str
) -> MeanCurve:
    """Average curves: at their largest sizes, or else at the peak of their mean."""
    labelled = by_label(curves, by_data=True)
    goal = shared_goal(labelled) if goal is None else goal
    first = next(iter(labelled.values()))
    points = _mean_curve(list(labelled.values()))
    x = None if first.axis.is_count else _peak(points, first, len(labelled))
    members = pd.DataFrame([_member(label, curve, x, goal) for label, curve in labelled.items()])
    members["needed"] = members["needed"].astype("Int64")
    mean, *ends = _interval(members["score"].to_numpy(), list(labelled.values()))
    low, high = (None if math.isnan(end) else end for end in ends)
    goal = check_goal(first.metric, goal)
    test = _against_chance(list(labelled.values()), members, points)
    return MeanCurve(labelled, by, x, mean, low, high, members, points, goal, *test)


def _against_chance(
    curves: Sequence[Curve], members: pd.DataFrame, points: pd.DataFrame
) -> tuple[bool | None, float | None, tuple[XValue, ...]]:
    """Return whether the mean beats chance, its p, and the times at which it does."""
    if members["beats_chance"].isna().any():
        return None, None, ()
    if len(curves) < FEWEST_TO_FLIP:
        return bool(members["beats_chance"].mean() > 0.5), None, ()
    axis, shared = curves[0].axis, points["x"][points["curves"] == len(curves)].tolist()
    places = [[x] for x in members["x"]] if axis.is_count else [shared] * len(curves)
    gains = [
        _values_at(curve, gains_over_chance(curve), x)
        for curve, x in zip(curves, places, strict=True)
    ]
    p = sign_flip_p(np.array(gains))
    has_times = axis.has_separate_points and not axis.is_over_features
    times = tuple(compress(shared, p <= LEVEL)) if has_times else ()
    return bool(p.min() <= LEVEL), float(p.min()), times


def sign_flip_p(gains: FloatArray) -> FloatArray:
    """Return each point's p for (member, point) gains, allowing for all points.

    Each member's signs are flipped as a whole (Nichols and Holmes 2002). A point's mean is held
    against the largest of those that are no higher, as in Westfall and Young's step-down test.
    """
    count, gains = len(gains), np.nan_to_num(gains, posinf=0, neginf=-1e150)
    if 2**count <= MOST_FLIPS:
        signs = np.array(list(product((1, -1), repeat=count)))
    else:
        signs = np.random.default_rng(0).choice((1, -1), (MOST_FLIPS, count))
        signs[0] = 1
    order = np.argsort(gains.mean(axis=0))
    sums = signs @ gains[:, order]
    as_high = np.maximum.accumulate(sums, axis=1) >= sums[0] - SCORE_TOLERANCE * np.abs(sums[0])
    return np.maximum.accumulate(as_high.mean(axis=0)[::-1])[::-1][np.argsort(order)]


def _mean_curve(curves: Sequence[Curve]) -> pd.DataFrame:
    """Average the curves at every x that any has, interpolating between sizes."""
    first, rows = curves[0], []
    values: list[XValue] = list({x_key(x): x for curve in curves for x in curve.x}.values())
    if all(curve.numeric_x is not None for curve in curves):
        values.sort(key=lambda x: float(str(x)))
    if first.axis.reference_x is not None:
        values = [first.axis.reference_x]
    by_point = np.transpose([_values_at(curve, curve.primary.mean(), values) for curve in curves])
    for x, scores in zip(values, by_point, strict=True):
        if len(known := scores[~np.isnan(scores)]):
            rows.append((x, *_interval(known, curves), len(known)))
    table = pd.DataFrame(rows, columns=["x", "mean", "low", "high", "curves"], dtype=object)
    return table.infer_objects().assign(**({"x": table["x"]} if first.numeric_x is None else {}))


def _values_at(curve: Curve, by_point: FloatArray, values: Sequence[XValue]) -> FloatArray:
    """Return a curve's figures at these values of x; NaN where it lacks a score in any fold."""
    scored = curve.primary.complete()
    x, means = list(compress(curve.x, scored)), by_point[scored]
    if not curve.axis.is_count:
        found = dict(zip(map(x_key, x), means, strict=True))
        return np.array([found.get(x_key(value), np.nan) for value in values])
    sizes, wanted = np.array(x, dtype=float), np.array(values, dtype=float)
    order = np.argsort(sizes)
    return np.asarray(np.interp(wanted, sizes[order], means[order], np.nan, np.nan))


def _peak(points: pd.DataFrame, first: Curve, count: int) -> XValue:
    shared = points[points["curves"] == count]
    if shared.empty:
        raise ConfigError(
            f"the curves have no {first.x_name} at which all have a score, so there is no mean. "
            "Give them the same points."
        )
    peak: XValue = shared["x"].tolist()[int(shared["mean"].argmax())]
    return peak


def _member(label: str, curve: Curve, x: XValue, goal: float | None) -> dict[str, object]:
    scored, found = np.flatnonzero(curve.primary.complete()).tolist(), answer(curve, goal)
    if curve.axis.is_count:
        point = max(scored, key=lambda at: float(str(curve.x[at])))
    else:
        point = next(at for at in scored if x_key(curve.x[at]) == x_key(x))
    return {
        "run": label,
        "x": curve.x[point],
        "score": float(curve.primary.mean()[point]),
        "train": float(curve.primary.mean("train")[point]),
        "baseline": curve.primary.baseline,
        "beats_chance": found.beats_chance,
        "needed": found.needed if goal is not None else None,
    }


def _interval(scores: FloatArray, curves: Sequence[Curve]) -> tuple[float, float, float]:
    mean, count = float(scores.mean()), len(scores)
    if count < 2 or not math.isfinite(mean):
        return mean, math.nan, math.nan
    width = float(stdtrit(count - 1, (1 + COVERAGE) / 2) * scores.std(ddof=1)) / math.sqrt(count)
    if all(map(is_share, curves)):  # members that happen to agree are no surer than their trials
        trials = sum(map(counted_trials, curves))
        width = max(width, float(wilson(np.array(mean), trials, (1 + COVERAGE) / 2)))
    return mean, *curves[0].metric.interval(mean, width)

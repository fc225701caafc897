"""One curve's difference from another, fold by fold."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np

from fdc_tracking.analysis.goals import SCORE_TOLERANCE
from fdc_tracking.analysis.significance import LEVEL, fold_variance, margin, reuse_variance
from fdc_tracking.curve import Curve, FloatArray, XValue, mean_of_scored

Points = tuple[int, int]  # a position in the run's x, and one in the leader's


@dataclass(frozen=True)
class Difference:
    """A run's score less the leader's, with a 95% interval that is NaN for one fold."""

    points: Points
    mean: float
    low: float
    high: float

    @property
    def is_tie(self) -> bool:
        """Equal in every fold, as two sweeps of one model are with all features."""
        return self.low == self.high == 0

    @property
    def verdict(self) -> str:
        if math.isnan(self.low):
            return "not tested"
        if self.low <= 0 <= self.high:
            return "no clear difference"
        return "worse" if self.mean < 0 else "better"


def same_features(run: Curve, other: Curve) -> bool:
    return run.rows.data_digest == other.rows.data_digest


def why_unpaired(run: Curve, leader: Curve) -> str | None:
    same_target = run.rows.target_digest and run.rows.target_digest == leader.rows.target_digest
    if not (same_target or same_features(run, leader)):
        return "other data"
    if run.rows.folds_digest != leader.rows.folds_digest:
        return "other folds"
    if run.rows.positive_label != leader.rows.positive_label:
        return "another positive label"
    return None


def x_key(value: XValue) -> Hashable:
    """Tells True from 1, as Python does not."""
    return isinstance(value, bool), value


def shared_points(run: Curve, leader: Curve) -> list[Points]:
    """Where both have a score in every fold at the same x."""
    ours, theirs = (
        {x_key(curve.x[point]): int(point) for point in np.flatnonzero(curve.primary.complete())}
        for curve in (run, leader)
    )
    return [(point, theirs[x]) for x, point in ours.items() if x in theirs]


def tested_points(run: Curve, leader: Curve) -> Points | None:
    """The one place where the verdict is reached: testing every x would find chance gaps."""
    if not run.axis.is_count:
        return run.primary.best_point(), leader.primary.best_point()
    if run.axis.role == "units" and not same_features(run, leader):
        return _largest(run), _largest(leader)  # one set of features, whole, against the other
    sizes = np.array(run.x, dtype=float)
    return max(shared_points(run, leader), key=lambda points: sizes[points[0]], default=None)


def _largest(curve: Curve) -> int:
    return int(np.where(curve.primary.complete(), np.array(curve.x, dtype=float), 0).argmax())


def differences(runs: Mapping[str, tuple[Curve, Points]], leader: Curve) -> dict[str, Difference]:
    """Each run's difference from the leader, with intervals that hold for all runs at once.

    Any run could have come out as the leader, so the 5% are shared among all pairs. A few folds
    tell a variance so poorly that this alone would hide even large gaps. So a run may instead
    borrow the degrees of freedom of the others, with their typical variance if that is larger.
    """
    gaps = {label: _gap(run, leader, points) for label, (run, points) in runs.items()}
    known = [variance for _, variance in gaps.values() if not math.isnan(variance)]
    typical = float(np.median(known)) if known else math.nan
    freedom, tail = leader.n_folds - 1, LEVEL / max(len(runs) * (len(runs) + 1), 1)
    found = {}
    for label, (mean, variance) in gaps.items():
        borrowed = margin(max(variance, typical), freedom * len(known), tail)
        as_only_pair = margin(variance, freedom, LEVEL / 2)
        reach = min(margin(variance, freedom, tail), max(borrowed, as_only_pair))
        found[label] = Difference(runs[label][1], mean, mean - reach, mean + reach)
    return found


def _gap(run: Curve, leader: Curve, points: Points) -> tuple[float, float]:
    """The mean difference, and its variance."""
    ours, theirs = run.primary.valid[points[0]], leader.primary.valid[points[1]]
    with np.errstate(invalid="ignore"):
        if draws := _shared_draws(run, leader):
            gaps = ours[:, :draws] - theirs[:, :draws]
            by_fold, luck, hidden = (
                mean_of_scored(gaps, axis=1),
                0.0,
                reuse_variance(gaps, run.rows),
            )
        else:
            by_fold = mean_of_scored(ours, axis=1) - mean_of_scored(theirs, axis=1)
            luck = draw_variance(ours) + draw_variance(theirs)
            hidden = reuse_variance(ours, run.rows) + reuse_variance(theirs, leader.rows)
        # Equal scores, summed in another order, must not differ significantly.
        by_fold[np.abs(by_fold) < SCORE_TOLERANCE * np.abs(mean_of_scored(ours, axis=1))] = 0
        return float(by_fold.mean()), fold_variance(by_fold, run.rows, hidden) + luck


def _shared_draws(run: Curve, leader: Curve) -> int:
    """How many of the first draws are the same subsets in both."""
    draws = min(run.n_draws, leader.n_draws)
    if run.subsets is None or leader.subsets is None:
        return draws
    same = (
        same_features(run, leader)
        and run.subsets.varies_by == leader.subsets.varies_by == "draw"
        and np.array_equal(run.subsets.unit_of_column, leader.subsets.unit_of_column)
        and np.array_equal(run.subsets.rankings[:draws], leader.subsets.rankings[:draws])
    )
    return draws if same else 0


def draw_variance(cells: FloatArray) -> float:
    """The variance that the choice of subsets gives to the mean of (fold, draw) scores."""
    by_draw = mean_of_scored(cells, axis=0)
    by_draw = by_draw[~np.isnan(by_draw)]
    if len(np.unique(by_draw)) < 2:  # the variance of equal scores would be their rounding
        return 0.0
    return float(by_draw.var(ddof=1)) / len(by_draw)

"""One curve's difference from another, fold by fold."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np

from fdc_tracking.analysis.intervals import (
    LEVEL,
    SCORE_TOLERANCE,
    agresti_min,
    at_size,
    counted_trials,
    draw_variance,
    feature_variances,
    fold_variance,
    half_width,
    is_share,
    reuse_variance,
)
from fdc_tracking.analysis.significance import score_to_beat, shows_signal
from fdc_tracking.analysis.sizes import SHARE_OF_GAIN
from fdc_tracking.curve import Curve, FloatArray, XValue, mean_of_scored
from fdc_tracking.curve.axis import x_key

Points = tuple[int, int]  # a position in the run's x, and one in the leader's
Place = tuple[XValue, XValue]  # the run's x and the leader's; a size may lie between measured ones


@dataclass(frozen=True)
class Difference:
    """A run's score less the leader's, with a 95% interval that is NaN for one fold."""

    place: Place
    scores: tuple[float, float]  # there
    mean: float
    low: float
    high: float
    is_tie: bool  # every fold is equal, as for two sweeps of one model with all features

    @property
    def verdict(self) -> str:
        if math.isnan(self.low):
            return "not tested"
        if self.low <= 0 <= self.high:
            return "no clear difference"
        return "worse" if self.mean < 0 else "better"


def same_features(run: Curve, other: Curve) -> bool:
    return run.rows.data_digest == other.rows.data_digest


def unit_names(curve: Curve) -> set[str]:
    """Return the names of a curve's features, without the stand-ins of an array's columns."""
    names = curve.subsets.unit_names if curve.subsets else ()
    return {name for name in names if not re.fullmatch(r"x?\d+", name)}


def are_other_samples(run: Curve, other: Curve) -> bool:
    """Return whether two dropping curves have features of their own, as two brain areas do."""
    are_samples = all(curve.subsets and curve.subsets.are_samples for curve in (run, other))
    return are_samples and not same_features(run, other) and not unit_names(run) & unit_names(other)


def common_size(curves: Sequence[Curve]) -> int | None:
    """Return the largest size that all have, if each is another sample of features."""
    pairs = list(combinations(curves, 2))
    if not pairs or not all(are_other_samples(*two) and not why_unpaired(*two) for two in pairs):
        return None
    sizes = [np.array(curve.x)[curve.primary.complete()] for curve in curves]
    size = int(min(map(np.max, sizes)))
    return size if size >= max(map(np.min, sizes)) else None


def why_unpaired(run: Curve, leader: Curve) -> str | None:
    """Return why two curves cannot be compared fold by fold, or None if they can."""
    same_target = run.rows.target_digest and run.rows.target_digest == leader.rows.target_digest
    if not (same_target or same_features(run, leader)):
        return "other data"
    if run.rows.folds_digest != leader.rows.folds_digest:
        return "other folds"
    if run.rows.positive_label != leader.rows.positive_label:
        return "another positive label"
    return None


def shared_points(run: Curve, leader: Curve) -> list[Points]:
    """Return the points at which both have a score in every fold."""
    ours, theirs = (
        {x_key(curve.x[point]): int(point) for point in np.flatnonzero(curve.primary.complete())}
        for curve in (run, leader)
    )
    return [(point, theirs[x]) for x, point in ours.items() if x in theirs]


def tested_place(run: Curve, leader: Curve) -> Place | None:
    """Return the one place to test, since testing every x would find chance differences."""
    if not run.axis.is_count:
        return run.x[run.primary.best_point()], leader.x[leader.primary.best_point()]
    if size := common_size([run, leader]):
        return size, size
    if run.axis.is_over_features and not same_features(run, leader):
        return _largest(run), _largest(leader)  # one set of features, whole, against the other
    shared = [run.x[point] for point, _ in shared_points(run, leader)]
    return max(((x, x) for x in shared), key=lambda place: float(str(place[0])), default=None)


def _largest(curve: Curve) -> XValue:
    return curve.x[np.where(curve.primary.complete(), np.array(curve.x, dtype=float), 0).argmax()]


def value_at(curve: Curve, values: FloatArray, x: XValue) -> FloatArray:
    """Return values by point at one x, which may be a size between the measured ones."""
    if curve.axis.is_count:
        return at_size(curve, values, float(str(x)))
    alike = np.flatnonzero([x_key(own) == x_key(x) for own in curve.x] & curve.primary.complete())
    return np.asarray(values[alike[curve.primary.mean()[alike].argmax()]])


def differences(runs: Mapping[str, tuple[Curve, Place]], leader: Curve) -> dict[str, Difference]:
    """Return each run's difference from the leader, with intervals that hold together.

    Any run could have come out as the leader, so the 5% are shared among all pairs. A few folds
    tell a variance so poorly that this alone would hide even large differences. So a run may
    borrow the degrees of freedom of the others, with their typical variance if that is larger.
    """
    means = {label: _mean_difference(run, leader, place) for label, (run, place) in runs.items()}
    known = [variance for _, variance in means.values() if not math.isnan(variance)]
    typical = float(np.median(known)) if known else math.nan
    freedom, tail = leader.n_folds - 1, LEVEL / max(len(runs) * (len(runs) + 1), 1)
    widest = (leader.metric.ceiling or 0) - leader.metric.floor
    found = {}
    for label, (mean, variance) in means.items():
        (run, place), is_tie = runs[label], mean == variance == 0
        borrowed = half_width(max(variance, typical), freedom * len(known), tail)
        as_only_pair = half_width(variance, freedom, LEVEL / 2)
        width = min(half_width(variance, freedom, tail), max(borrowed, as_only_pair))
        sides = list(zip((run, leader), place, strict=True))
        if are_other_samples(run, leader):
            width = math.hypot(width, *(_sampling_width(*side, tail) for side in sides))
        if is_share(leader):
            width = max(width, agresti_min(mean, counted_trials(leader), tail))
        ours, theirs = (float(value_at(curve, curve.primary.mean(), x)) for curve, x in sides)
        low, high = np.clip([mean - width, mean + width], -widest, widest).tolist()
        found[label] = Difference(place, (ours, theirs), mean, low, high, is_tie)
    return found


def _sampling_width(curve: Curve, size: XValue, tail: float) -> float:
    """Return how far a mean score may lie from that of other features of the same kind."""
    variance = float(value_at(curve, feature_variances(curve)[1], size))
    features = len(curve.subsets.unit_names) if curve.subsets else 0
    freedom = min(curve.n_draws, features) - 1
    return 0.0 if math.isnan(variance) else half_width(variance, freedom, tail)


def _mean_difference(run: Curve, leader: Curve, place: Place) -> tuple[float, float]:
    """Return the mean difference and its variance."""
    ours, theirs = (
        value_at(c, c.primary.valid, x) for c, x in zip((run, leader), place, strict=True)
    )
    with np.errstate(invalid="ignore"):
        if draws := _shared_draws(run, leader):
            cells = ours[:, :draws] - theirs[:, :draws]
            by_fold, of_draws = mean_of_scored(cells, axis=1), 0.0
            hidden = reuse_variance(cells, run.rows)
        else:
            by_fold = mean_of_scored(ours, axis=1) - mean_of_scored(theirs, axis=1)
            of_draws = draw_variance(ours) + draw_variance(theirs)
            hidden = reuse_variance(ours, run.rows) + reuse_variance(theirs, leader.rows)
        # Equal scores, summed in another order, must not differ significantly.
        by_fold[np.abs(by_fold) < SCORE_TOLERANCE * np.abs(mean_of_scored(ours, axis=1))] = 0
        return float(by_fold.mean()), fold_variance(by_fold, run.rows, hidden) + of_draws


def _shared_draws(run: Curve, leader: Curve) -> int:
    """Return how many of the first draws are the same subsets in both."""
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


@dataclass(frozen=True, eq=False)
class TradeOff:
    """What one model loses with a share of its features, and with that share of its trials."""

    curve: Curve  # on all of both
    share: float
    with_fewer_features: float
    with_fewer_trials: float
    buys_more: Literal["features", "trials", "neither", "unclear"]
    is_only_model: bool


def trade_offs(curves: Iterable[Curve]) -> Iterator[TradeOff]:
    """Yield one for each model whose dropping curves trained on different shares of the rows."""
    families: list[list[Curve]] = []
    for curve in curves:
        if curve.subsets and curve.subsets.are_samples and curve.primary.complete().all():
            family = next((each for each in families if _are_alike(each[0], curve)), None)
            if family is None:
                families.append(family := [])
            family.append(curve)
    for family in families:
        whole = max(family, key=lambda curve: curve.rows.train_share)
        sizes = np.array(whole.x, dtype=float)
        shares = {curve: curve.rows.train_share / whole.rows.train_share for curve in family}
        usable = [
            curve for curve, share in shares.items() if sizes[0] <= share * sizes[-1] < sizes[-1]
        ]
        if usable and shows_signal(whole) is not False:
            fewer = min(usable, key=lambda curve: abs(math.log(2 * shares[curve])))
            yield _trade_off(whole, fewer, shares[fewer], is_only_model=len(families) == 1)


def _are_alike(one: Curve, other: Curve) -> bool:
    is_paired = same_features(one, other) and not why_unpaired(one, other)
    return is_paired and (one.model, one.x, one.n_draws) == (other.model, other.x, other.n_draws)


def _trade_off(whole: Curve, fewer: Curve, share: float, *, is_only_model: bool) -> TradeOff:
    sizes, top = np.array(whole.x, dtype=float), float(whole.primary.mean()[-1])
    fewer_features = at_size(whole, whole.primary.valid, share * sizes[-1])
    fewer_trials = fewer.primary.valid[-1]
    scores = float(np.nanmean(fewer_features)), float(np.nanmean(fewer_trials))

    cells = fewer_trials - fewer_features
    by_fold = mean_of_scored(cells, axis=1)
    variance = fold_variance(by_fold, whole.rows, reuse_variance(cells, whole.rows))
    width = half_width(variance + draw_variance(cells), whole.n_folds - 1, LEVEL / 2)
    buys_more: Literal["features", "trials", "neither", "unclear"] = "unclear"
    if top - min(scores) < abs((1 - SHARE_OF_GAIN) * (top - (score_to_beat(whole) or 0))):
        buys_more = "neither"
    elif abs(by_fold.mean()) > width:
        buys_more = "features" if by_fold.mean() > 0 else "trials"
    return TradeOff(whole, share, *scores, buys_more, is_only_model)

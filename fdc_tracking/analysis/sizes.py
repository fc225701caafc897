"""How many features a goal needs, and what more would buy."""

import math
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from fdc_tracking.analysis.intervals import (
    COVERAGE,
    LEVEL,
    SCORE_TOLERANCE,
    HalfWidths,
    at_size,
    draw_variance,
    feature_variances,
    half_width,
    least_reaching,
    reuse_variance,
)
from fdc_tracking.analysis.significance import score_to_beat
from fdc_tracking.curve import Curve, FloatArray, Metric, mean_of_scored
from fdc_tracking.errors import ConfigError

SHARE_OF_GAIN = 0.95
MOST_GOALS, FEWEST_GOALS = 6, 3
MOST_STEPS = 18  # from chance to the best score
STANDARD_ERRORS = 2  # by which a curve must fall for that to count
HORIZON, FURTHEST = 2, 4  # times the largest size: of the forecast, and of a goal in sight
FEWEST_SIZES = 3  # for a trend
LAST_STRETCH = 0.6  # of the largest size, from which a curve that is still rising has risen
# What a true gain may be as a share of the trend's, and by how many margins it may be off besides.
LEAST_OF_TREND, MOST_OF_TREND, MARGINS = 0.5, 1.7, 1.5
_DIGITS = 9  # to which a quotient is taken, since 0.95 / 0.05 falls just short of 19
_HUGE = 1e150  # stands in for an infinite score, so that sums stay defined


def check_goal(metric: Metric, goal: float | None) -> float | None:
    """Return the goal in the scorer's own sign: for an error, 5 and -5 both mean at most 5."""
    if goal is None:
        return None
    if not math.isfinite(goal):
        raise ConfigError(f"goal is {goal}, and must be a finite score of {metric.name}.")
    if metric.is_error:
        return 0.0 - abs(goal)
    ceiling = metric.ceiling
    if ceiling is not None and goal > ceiling:
        hint = f" Did you mean goal={goal / 100:g}?" if 2 <= goal <= 100 else ""
        raise ConfigError(f"goal is {goal:g}, but {metric.name} is at most {ceiling:g}.{hint}")
    return float(goal)


def goal_or_default(curve: Curve, goal: float | None) -> float | None:
    """Return the goal, or else most of the way from the baseline to the best score."""
    baseline = score_to_beat(curve)
    if goal is not None or baseline is None:
        return check_goal(curve.metric, goal)
    return baseline + SHARE_OF_GAIN * (
        float(curve.primary.mean()[curve.primary.best_point()]) - baseline
    )


@dataclass(frozen=True)
class Need:
    """The sizes for one goal. One that is unknown, or beyond the measured sizes, is None."""

    goal: float
    needed: int
    needed_low: int | None = None
    needed_high: int | None = None
    needed_safe: int | None = None
    new_needed_low: int | None = None
    new_needed_high: int | None = None
    new_needed_safe: int | None = None


@dataclass(frozen=True, eq=False)
class Profile:
    """The sizes that have a score in every fold, ascending, with their scores."""

    sizes: FloatArray
    mean: FloatArray
    by_draw: FloatArray  # (size, draw)
    same: HalfWidths  # for these features
    new: HalfWidths  # for new ones

    @classmethod
    def of(cls, curve: Curve) -> "Profile":
        sizes = np.array(curve.x, dtype=float)
        scored = np.flatnonzero(curve.primary.eligible())
        scored = scored[np.argsort(sizes[scored])]
        mean, by_draw = curve.primary.mean()[scored], curve.primary.by_draw()[scored]
        subsets, unknown = curve.subsets, np.full(len(sizes), np.nan)
        same, new = HalfWidths.on_new_trials(curve), HalfWidths(unknown, unknown)
        if subsets and subsets.are_samples:
            new = HalfWidths.on_new_features(curve)
        if subsets and not subsets.are_chosen and curve.n_draws == 1:
            same = HalfWidths(same.interval, unknown)  # one subset says nothing of the others
        same, new = (HalfWidths(each.interval[scored], each.safe[scored]) for each in (same, new))
        return cls(sizes[scored], mean.clip(-_HUGE, _HUGE), by_draw.clip(-_HUGE, _HUGE), same, new)

    def needed(self, goal: float) -> int | None:
        return _size_reaching(self.sizes, self.mean, goal)

    def need(self, goal: float) -> Need | None:
        """Return the sizes for a goal, or None if the mean does not reach it."""
        if (needed := self.needed(goal)) is None:
            return None
        same, new = (self._bounds(widths, goal, needed) for widths in (self.same, self.new))
        return Need(goal, needed, *same, *new)

    def _bounds(
        self, widths: HalfWidths, goal: float, needed: int
    ) -> tuple[int | None, int | None, int | None]:
        def reaching(shift: FloatArray) -> int | None:
            if np.isnan(shift).all():
                return None
            scores = np.where(np.isnan(shift), -_HUGE, self.mean + shift)
            return _size_reaching(self.sizes, scores, goal)

        low, high, safe = map(reaching, (widths.interval, -widths.interval, -widths.safe))
        # A shifted curve may peak elsewhere, on the other side of a dip.
        return low and min(low, needed), high and max(high, needed), safe and max(safe, needed)


def _size_reaching(sizes: FloatArray, scores: FloatArray, goal: float) -> int | None:
    """Return the whole size from which the scores stay at the goal up to their peak."""
    short = np.flatnonzero(scores[: scores.argmax() + 1] < least_reaching(goal))
    if not len(short):
        return int(sizes[0])
    if short[-1] == scores.argmax():
        return None
    step = slice(short[-1], short[-1] + 2)
    return int(np.ceil(np.interp(goal, scores[step], sizes[step]).round(9)))


def planning(profile: Profile, chance: float | None) -> tuple[Need, ...]:
    """Return the sizes for a few round goals."""
    needs = map(profile.need, round_goals(profile, chance))
    return tuple(need for need in needs if need is not None)


def round_goals(profile: Profile, chance: float | None) -> list[float]:
    """Return the highest few round goals that are reached. A flat curve gets finer ones."""
    lowest, best = float(profile.mean.min()), float(profile.mean.max())
    start = lowest if chance is None else chance
    goals = _ladder(start, best, MOST_STEPS)
    # Of those that the smallest size reaches anyway, the highest says it all.
    goals = goals[max(sum(goal <= lowest for goal in goals) - 1, 0) :]
    if len(goals) < FEWEST_GOALS and lowest > start:
        goals = sorted({*goals, *_ladder(lowest, best, MOST_GOALS)})
    return goals[-MOST_GOALS:]


def _ladder(start: float, end: float, most_steps: int) -> list[float]:
    """Return multiples of 1, 2 or 5 times a power of ten, above ``start`` and up to ``end``."""
    if end - start <= 10**-_DIGITS * abs(end):
        return []
    finest = (end - start) / most_steps
    if end < 0:  # an error may shrink to a small part of what it was
        finest = min(finest, -end / 5)
    power = 10.0 ** math.floor(math.log10(finest))
    step = power * min(times for times in (1, 2, 5, 10) if times >= round(finest / power, _DIGITS))
    below, last = (math.floor(round(score / step, _DIGITS)) for score in (start, end))
    rungs = range(max(below, last - MOST_GOALS) + 1, last + 1)
    return [float(f"{rung * step:.12g}") for rung in rungs]


class Fall(NamedTuple):
    """Positions in a profile: a high point, and the low point that follows it."""

    top: int
    bottom: int


def final_fall(profile: Profile, baseline: float | None) -> Fall | None:
    """Return the fall from the peak to the largest size, if it is clear."""
    return _if_clear(Fall(int(profile.mean.argmax()), len(profile.mean) - 1), profile, baseline)


def deepest_dip(profile: Profile, baseline: float | None) -> Fall | None:
    """Return the largest fall on the way up to the peak, if it is clear."""
    rising = profile.mean[: profile.mean.argmax() + 1]
    bottom = int(np.argmax(np.maximum.accumulate(rising) - rising))
    return _if_clear(Fall(int(rising[: bottom + 1].argmax()), bottom), profile, baseline)


def _if_clear(fall: Fall, profile: Profile, baseline: float | None) -> Fall | None:
    """Return the fall if it passes the default goal's slack and the noise of the draws."""
    best = profile.mean.max()
    slack = (1 - SHARE_OF_GAIN) * (best - (profile.mean.min() if baseline is None else baseline))
    drops = profile.by_draw[fall.top] - profile.by_draw[fall.bottom]
    drops = drops[~np.isnan(drops)]
    noise = STANDARD_ERRORS * drops.std(ddof=1) / np.sqrt(len(drops)) if len(drops) > 1 else 0
    drop = profile.mean[fall.top] - profile.mean[fall.bottom]
    return fall if drop > max(slack, noise, SCORE_TOLERANCE * abs(best)) else None


@dataclass(frozen=True)
class Trend:
    """The distance to a perfect score, shrinking as a power of the size."""

    ceiling: float
    size: float
    shortfall: float  # at that size
    power: float

    @classmethod
    def fit(cls, sizes: FloatArray, scores: FloatArray, ceiling: float) -> "Trend":
        top = _top_octave(sizes)
        power, level = np.polyfit(np.log(sizes[top] / sizes[-1]), np.log(ceiling - scores[top]), 1)
        return cls(ceiling, float(sizes[-1]), math.exp(level), float(power))

    def scores_at(self, sizes: FloatArray | float) -> FloatArray:
        return np.asarray(self.ceiling - self.shortfall * (sizes / self.size) ** self.power)

    def size_for(self, goal: float) -> int | None:
        """Return the first whole size in sight that reaches the goal."""
        sizes = np.arange(self.size + 1, FURTHEST * self.size + 1)
        reaching = sizes[self.scores_at(sizes) >= least_reaching(goal)]
        return int(reaching[0]) if len(reaching) else None


@dataclass(frozen=True)
class Forecast:
    trend: Trend
    error: float | None  # half the width of a 90% band, where there are folds and draws to tell
    gain: float  # over the score at the largest size
    gain_interval: tuple[float, float] | None

    @property
    def size(self) -> int:
        return int(HORIZON * self.trend.size)

    @property
    def score(self) -> float:
        return float(self.trend.scores_at(self.size))


class Obstacle(Enum):
    """Why a curve has no forecast."""

    NO_CEILING = auto()
    COLLAPSE = auto()
    FAILED_FITS = auto()
    FALLS = auto()
    FEW_SIZES = auto()
    PERFECT = auto()
    FALLS_AT_THE_END = auto()


def forecast(curve: Curve, profile: Profile) -> Forecast | Obstacle:
    """Extrapolate a dropping curve, or return why that cannot be done."""
    sizes, mean, ceiling = profile.sizes, profile.mean, curve.metric.ceiling
    if ceiling is None or mean.max() > ceiling:
        return Obstacle.NO_CEILING
    if would_collapse(curve, HORIZON * sizes[-1]):
        return Obstacle.COLLAPSE
    if not curve.primary.complete()[-1]:
        return Obstacle.FAILED_FITS
    if final_fall(profile, score_to_beat(curve)):
        return Obstacle.FALLS
    if _top_octave(sizes).sum() < FEWEST_SIZES:
        return Obstacle.FEW_SIZES
    if mean.max() == ceiling:
        return Obstacle.PERFECT
    trend = Trend.fit(sizes, mean, ceiling)
    if trend.power > SCORE_TOLERANCE:
        return Obstacle.FALLS_AT_THE_END
    error = float(profile.new.interval[-1])
    gain = _gain(sizes, mean, ceiling)
    margin = MARGINS * _margin_of_gain(curve, sizes, ceiling)
    low, high = sorted((LEAST_OF_TREND * gain, MOST_OF_TREND * gain))
    # A few of the new features may be far better than these, and the present score may be lucky.
    high += math.sqrt(np.nan_to_num(feature_variances(curve)[1][-1]))
    room = ceiling - float(mean[-1] - profile.same.interval[-1])
    ends = low - margin, min(high + margin, room)
    return Forecast(
        trend, None if math.isnan(error) else error, gain, None if math.isnan(margin) else ends
    )


def _gain(sizes: FloatArray, scores: FloatArray, ceiling: float) -> float:
    # Without one fold, the others may be perfect, and a shortfall of 0 has no logarithm.
    shortfalls = ceiling - scores
    scores = ceiling - np.where(shortfalls > 0, shortfalls, max(shortfalls.max(), 1e-9) / 1000)
    return float(Trend.fit(sizes, scores, ceiling).scores_at(HORIZON * sizes[-1]) - scores[-1])


def _margin_of_gain(curve: Curve, sizes: FloatArray, ceiling: float) -> float:
    """Return the gain's 90% margin, by jackknives over folds and over draws; NaN without either."""
    cells, squares = curve.primary.valid[[curve.x.index(size) for size in sizes]], 0.0
    for scores in (mean_of_scored(cells, axis=2), mean_of_scored(cells, axis=1)):
        if (count := scores.shape[1]) < 2:
            return math.nan
        rests = (mean_of_scored(np.delete(scores, out, axis=1), axis=1) for out in range(count))
        variance = (count - 1) * float(np.var([_gain(sizes, rest, ceiling) for rest in rests]))
        squares += half_width(variance, count - 1, (1 - COVERAGE) / 2) ** 2
    return math.sqrt(squares)


def has_levelled(curve: Curve, profile: Profile) -> bool | None:
    """Return whether half of the largest size reaches the default goal; None without one."""
    goal = goal_or_default(curve, None)
    needed = None if goal is None else profile.needed(goal)
    return bool(needed <= profile.sizes[-1] / 2) if needed else None


def is_rising(curve: Curve, profile: Profile) -> bool:
    """Return whether the score rises over the last sizes, by a paired t-test across the folds."""
    last, valid = profile.sizes[-1], curve.primary.valid.clip(-_HUGE, _HUGE)
    rises = at_size(curve, valid, last) - at_size(curve, valid, LAST_STRETCH * last)
    by_fold, folds = mean_of_scored(rises, axis=1), curve.n_folds
    variance = draw_variance(rises)
    if folds > 1:
        variance += max(float(by_fold.var(ddof=1)), reuse_variance(rises, curve.rows)) / folds
    margin = half_width(variance, (folds if folds > 1 else max(curve.n_draws, 2)) - 1, LEVEL)
    return bool(by_fold.mean() > max(margin, SCORE_TOLERANCE * abs(profile.mean[-1])))


def would_collapse(curve: Curve, size: float) -> bool:
    """Return whether an unregularised model would have too many columns at this size."""
    units = curve.subsets
    columns = size * len(units.unit_of_column) / len(units.unit_names) if units else size
    return curve.model.unregularised and columns > min(curve.rows.train_sizes) / 2


def _top_octave(sizes: FloatArray) -> np.ndarray:
    return np.asarray(sizes >= sizes[-1] // 2)

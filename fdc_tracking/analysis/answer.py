"""A curve's answer as numbers and verdicts, and the one point that it selects."""

from dataclasses import asdict, dataclass, field, replace

import numpy as np
import pandas as pd

from fdc_tracking.analysis.intervals import (
    LEVEL,
    SCORE_TOLERANCE,
    HalfWidths,
    fold_variance,
    half_width,
    least_reaching,
    reuse_variance,
)
from fdc_tracking.analysis.significance import (
    beats_chance,
    p_value,
    score_to_beat,
    shows_signal,
)
from fdc_tracking.analysis.sizes import (
    SHARE_OF_GAIN,
    Forecast,
    Need,
    Obstacle,
    Profile,
    check_goal,
    forecast,
    goal_or_default,
    has_levelled,
    planning,
    would_collapse,
)
from fdc_tracking.curve import Axis, Curve, Metric, Subsets, XValue
from fdc_tracking.curve.axis import each_names
from fdc_tracking.curve.scores import BAND
from fdc_tracking.errors import ConfigError, did_you_mean

RULES = ("auto", "best")


@dataclass(frozen=True)
class Answer:
    """The primary scorer's figures. Each is None where it does not apply."""

    scorer: str
    best_score: float
    best_x: XValue
    baseline_score: float | None
    failed_fits: int
    curve: Curve = field(repr=False, compare=False)
    goal: float | None = None
    goal_reached: bool | None = None  # of a goal that was given; never by a score at chance
    beats_chance: bool | None = None
    p_value: float | None = None  # of the best point, from ``chance``
    chance_low: float | None = None  # the band at the best point
    chance_high: float | None = None
    levelled: bool | None = None
    needed: int | None = None
    needed_low: int | None = None
    needed_high: int | None = None
    needed_safe: int | None = None
    new_needed_low: int | None = None
    new_needed_high: int | None = None
    new_needed_safe: int | None = None
    forecast_score: float | None = None
    forecast_error: float | None = None
    forecast_gain: float | None = None  # over the score at the largest size, with its 90% interval
    forecast_gain_low: float | None = None
    forecast_gain_high: float | None = None
    forecast_needed: int | None = None
    selected_x: XValue = None  # the point that the set and the final model are for
    selected_score: float | None = None
    selected: tuple[str, ...] = ()  # the named set, in the data's order
    selected_cost: float | None = None
    holdout_score: float | None = None
    refit_score: float | None = None
    planning: tuple[Need, ...] = field(default=(), repr=False)  # for a few round goals
    each: pd.DataFrame | None = field(default=None, repr=False, compare=False)  # a row per feature
    clear_times: tuple[XValue, ...] = field(default=(), repr=False)  # at which it beats chance
    # What the figures above were worked out from, for sentences and plots.
    profile: Profile | None = field(default=None, repr=False, compare=False)
    forecast: Forecast | None = field(default=None, repr=False)
    obstacle: Obstacle | None = field(default=None, repr=False)  # to a forecast, or to its goal
    selected_point: int | None = field(default=None, repr=False, compare=False)
    goal_is_default: bool = field(default=True, repr=False, compare=False)
    select_is_auto: bool = field(default=True, repr=False, compare=False)


def answer(curve: Curve, goal: float | None = None, select: XValue = "auto") -> Answer:
    """Work out a curve's figures, for its own goal and ``select`` unless others are given."""
    goal = check_goal(curve.metric, curve.goal if goal is None else goal)
    scores, best = curve.primary, curve.primary.best_point()
    found = Answer(
        scorer=curve.scorer,
        best_score=float(scores.mean()[best]),
        best_x=curve.x[best],
        baseline_score=scores.baseline,
        failed_fits=sum(failure.cells for failure in curve.failures),
        curve=curve,
        goal=goal,
        goal_is_default=goal is None,
        beats_chance=shows_signal(curve),
        p_value=p_value(curve, best),
    )
    if goal is not None:
        is_high_enough = found.best_score >= least_reaching(goal)
        found = replace(found, goal_reached=is_high_enough and found.beats_chance is not False)
    if scores.shuffles:
        low, high = (float(scores.shuffles.percentile(percent)[best]) for percent in BAND)
        found = replace(found, chance_low=low, chance_high=high)
    if curve.subsets and found.beats_chance is not False:
        found = _with_sizes(found, curve.subsets)
    return _with_selection(found, goal, curve.select if select == "auto" else select)


def _with_sizes(found: Answer, subsets: Subsets) -> Answer:
    curve, goal, profile = found.curve, found.goal, Profile.of(found.curve)
    found = replace(found, profile=profile, planning=planning(profile, score_to_beat(curve)))
    if subsets.are_samples:
        found = _with_forecast(replace(found, levelled=has_levelled(curve, profile)), profile)
    if goal is None and found.levelled is False:
        return found  # the default goal would only repeat how many were recorded
    goal = goal_or_default(curve, goal)
    need = None if goal is None else profile.need(goal)
    return replace(found, **asdict(need)) if need else found


def _with_forecast(found: Answer, profile: Profile) -> Answer:
    ahead = forecast(found.curve, profile)
    if isinstance(ahead, Obstacle):
        return replace(found, obstacle=ahead)
    found = replace(found, forecast_score=ahead.score, forecast_error=ahead.error, forecast=ahead)
    low, high = ahead.gain_interval or (None, None)
    found = replace(found, forecast_gain=ahead.gain, forecast_gain_low=low, forecast_gain_high=high)
    if found.goal is None or profile.needed(found.goal):
        return found
    size = ahead.trend.size_for(found.goal)
    if size is not None and would_collapse(found.curve, size):
        return replace(found, obstacle=Obstacle.COLLAPSE)
    return replace(found, forecast_needed=size)


def _with_selection(found: Answer, goal: float | None, select: XValue) -> Answer:
    """Add the final model's scores, and the selected point unless it goes without saying."""
    curve, final = found.curve, found.curve.final
    chosen = curve.subsets if curve.subsets and curve.subsets.are_chosen else None
    point = final.point if final and select == "auto" else Selection(select, goal).point(curve)
    if final and final.point == point:
        found = replace(found, holdout_score=final.holdout_score, refit_score=final.refit_score)
    if chosen and found.beats_chance is False and select in RULES:
        return found  # no set is recommended, so no point is either
    if chosen or select not in RULES or point != Selection(goal=goal).point(curve):
        score = float(curve.primary.mean()[point])
        found = replace(found, selected_x=curve.x[point], selected_score=score)
        found = replace(found, selected_point=point, select_is_auto=select == "auto")
    if chosen and found.beats_chance is not False:
        size = int(str(found.selected_x))
        names = tuple(chosen.unit_names[unit] for unit in sorted(chosen.selected(size)))
        found = replace(found, selected=names, selected_cost=chosen.cost(size))
    return found


@dataclass(frozen=True)
class Selection:
    """The rule for the point that the sentence, the named set and the final model describe."""

    select: XValue = "auto"
    goal: float | None = None

    def check(self, axis: Axis, x: tuple[XValue, ...], metric: Metric) -> int | None:
        """Refuse what this sweep cannot give, and return the point if ``select`` names one."""
        check_goal(metric, self.goal)
        if self.select in RULES:
            return None
        for point, value in enumerate(x if axis.is_swept else ()):
            if value == self.select and isinstance(value, bool) == isinstance(self.select, bool):
                return point
        if axis.is_count and isinstance(self.select, int):
            sizes = f"{x[0]} to {x[-1]}" if len(x) > 20 else ", ".join(map(str, x))
            advice = f"Its sizes are {sizes}; select one of them, or have it measure this one."
        else:
            advice = did_you_mean(self.select, [*RULES, *(x if axis.is_swept else ())])
        raise ConfigError(f"select is {self.select!r}, which is no point of this sweep. {advice}")

    def kept_in(self, curve: Curve) -> Curve:
        """Return the curve with this goal and choice as its own."""
        named = self.check(curve.axis, curve.x, curve.metric)
        select = self.select if named is None else curve.x[named]
        return replace(curve, goal=check_goal(curve.metric, self.goal), select=select)

    def point(self, curve: Curve) -> int:
        if (named := self.check(curve.axis, curve.x, curve.metric)) is not None:
            return named
        if self.select == "auto" and (reference := curve.axis.reference_x) is not None:
            point = curve.x.index(reference)  # the best of the others would be chosen unfairly
            return point if curve.primary.complete()[point] else curve.primary.best_point()
        if self.select == "auto" and curve.subsets and curve.subsets.are_chosen:
            profile, goal = Profile.of(curve), goal_or_default(curve, self.goal)
            needed = None if goal is None else profile.needed(goal)
            if needed and shows_signal(curve) is not False:
                return curve.x.index(int(profile.sizes[profile.sizes >= needed][0]))
        return curve.primary.best_point()


def each_table(curve: Curve) -> pd.DataFrame:
    """Return a row per feature, the best alone first, with half-widths of 90% intervals."""
    names, by_fold, baseline = each_names(curve.x), curve.primary.by_fold(), score_to_beat(curve)
    alone, without, every = np.split(by_fold, [len(names), 2 * len(names)])
    losses = every - without
    cells = curve.primary.valid[-1] - curve.primary.valid[len(names) : -1]
    variances = [
        fold_variance(loss, curve.rows, reuse_variance(of_loss, curve.rows))
        for loss, of_loss in zip(losses, cells, strict=True)
    ]
    table = pd.DataFrame(
        {
            "name": names,
            "alone": alone.mean(axis=1),
            "alone_margin": HalfWidths.on_new_trials(curve).interval[: len(names)],
            "without": without.mean(axis=1),
            "loss": np.where(
                np.isclose(without.mean(axis=1), every.mean(), SCORE_TOLERANCE, 0),
                0,
                losses.mean(axis=1),
            ),
            "loss_margin": [
                half_width(variance, curve.n_folds - 1, LEVEL) for variance in variances
            ],
        }
    )
    if baseline is not None:
        table["informative"] = [beats_chance(curve, point) for point in range(len(names))]
        least = np.fmax(table["loss_margin"], (1 - SHARE_OF_GAIN) * (every.mean() - baseline))
        has_signal = beats_chance(curve, len(curve.x) - 1)
        table["irreplaceable"] = (table["loss"] > least) & has_signal
    return table.sort_values("alone", ascending=False, kind="stable")

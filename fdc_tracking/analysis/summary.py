"""A curve's figures, and its answer in words."""

from dataclasses import asdict, dataclass, field, replace
from itertools import compress

import pandas as pd

from fdc_tracking.analysis.each import each_table
from fdc_tracking.analysis.forecast import COLLAPSE, Forecast, forecast, would_collapse
from fdc_tracking.analysis.goals import check_goal, goal_or_default, score_to_beat
from fdc_tracking.analysis.needed import Need, Profile
from fdc_tracking.analysis.planning import plan
from fdc_tracking.analysis.prose import sentences, sets, signal, sizes, timing
from fdc_tracking.analysis.selection import RULES, Selection
from fdc_tracking.analysis.shuffles import p_value
from fdc_tracking.analysis.significance import ChanceLevel, shows_signal
from fdc_tracking.curve import Curve, Subsets, XValue
from fdc_tracking.curve.scores import BAND
from fdc_tracking.wording import Displayed


@dataclass(frozen=True)
class Summary(Displayed):
    """The primary scorer's figures. Each is None where it does not apply."""

    scorer: str
    best_score: float
    best_x: XValue
    baseline_score: float | None
    failed_fits: int
    curve: Curve = field(repr=False, compare=False)
    goal: float | None = None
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
    forecast_needed: int | None = None
    selected_x: XValue = None  # the point that the set and the final model are for
    selected_score: float | None = None
    selected: tuple[str, ...] = ()  # the named set, in the data's order
    selected_cost: float | None = None
    holdout_score: float | None = None
    refit_score: float | None = None
    sentence: str = ""
    naming: tuple[str, ...] = ()  # the sentences that say which features
    notes: tuple[str, ...] = ()
    planning: tuple[Need, ...] = field(default=(), repr=False)  # for a few round goals
    forecast: Forecast | None = field(default=None, repr=False)  # its whole line, to be drawn
    each: pd.DataFrame | None = field(default=None, repr=False, compare=False)  # a row per feature
    clear_times: tuple[XValue, ...] = field(default=(), repr=False)  # at which it beats chance


def summarize(curve: Curve, goal: float | None = None, select: XValue = "auto") -> Summary:
    """The best point and, for a curve over features, how many of them reach ``goal``.

    Parameters
    ----------
    curve : Curve
    goal : float, optional
        A score of the primary scorer. By default the curve's own, or else 95% of the way from the
        baseline to the best; a dropping curve that has not levelled off gets no ``needed`` for
        that.
    select : "auto", "best" or a value of x, default="auto"
        The point to describe. "auto" is the curve's own ``select`` or the point of its final
        model; or else ``needed`` where the subsets are chosen, and the best point where not.

    Returns
    -------
    Summary
        The ``sentence`` and its ``notes``, with ``best_score``, ``needed`` and the other figures.
        ``planning`` has the same sizes for a few round goals, and ``selected`` the chosen names.

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> from fdc_tracking import compute_curve, load_dataset, summarize
    >>> diabetes = load_dataset("diabetes")
    >>> curve = compute_curve(Ridge(0.1), diabetes, scoring="neg_mean_absolute_error")
    >>> summarize(curve, goal=50).needed
    6
    """
    goal = check_goal(curve.metric, curve.goal if goal is None else goal)
    select = curve.select if select == "auto" else select
    summary, final = _with_chance(_answer(curve, goal), curve), curve.final
    summary = _noting(summary, *signal.pseudo_notes(curve))
    point = final.point if final and select == "auto" else Selection(select, goal).point(curve)
    if final and final.point != point:  # its scores are another point's
        summary = replace(summary, holdout_score=None, refit_score=None)
    is_chosen = bool(curve.subsets and curve.subsets.are_chosen)
    if is_chosen or select not in RULES or point != Selection(goal=goal).point(curve):
        summary = _at_point(summary, curve, point, was_asked_for=select != "auto")
    return _with_set(summary, curve, curve.subsets) if curve.subsets and is_chosen else summary


def _at_point(summary: Summary, curve: Curve, point: int, *, was_asked_for: bool) -> Summary:
    x, score = curve.x[point], float(curve.primary.mean()[point])
    summary = replace(summary, selected_x=x, selected_score=score)
    if summary.beats_chance is False:
        return summary
    if summary.needed is not None and x == summary.needed and not was_asked_for:
        return replace(summary, notes=(sentences.of_the_procedure(curve, point), *summary.notes))
    notes = (summary.sentence, *summary.notes)
    if summary.sentence == sentences.best_point(curve) and x == summary.best_x:
        notes = summary.notes
    return replace(summary, sentence=sentences.selected_point(curve, point), notes=notes)


def _with_set(summary: Summary, curve: Curve, subsets: Subsets) -> Summary:
    if summary.beats_chance is False:
        return replace(summary, naming=(sets.no_set(curve),))
    size = int(str(summary.selected_x))
    if summary.best_x == subsets.depth and subsets.depth != len(subsets.unit_names):
        summary = _noting(summary, sets.cut_short(curve))
    return replace(
        summary,
        selected=tuple(subsets.unit_names[unit] for unit in sorted(subsets.kept(size))),
        selected_cost=subsets.cost(size),
        naming=tuple(sets.named_set(curve, subsets, size)),
    )


def _answer(curve: Curve, goal: float | None) -> Summary:
    best, baseline = curve.primary.best_point(), score_to_beat(curve)
    summary = Summary(
        scorer=curve.scorer,
        best_score=float(curve.primary.mean()[best]),
        best_x=curve.x[best],
        baseline_score=curve.primary.baseline,
        failed_fits=sum(failure.cells for failure in curve.failures),
        curve=curve,
        goal=goal,
        beats_chance=shows_signal(curve),
        holdout_score=curve.final.holdout_score if curve.final else None,
        refit_score=curve.final.refit_score if curve.final else None,
        sentence=sentences.best_point(curve),
        notes=sentences.left_out(curve),
        each=each_table(curve) if curve.axis.role == "each" else None,
    )
    if baseline is not None and not summary.beats_chance:
        summary = replace(
            summary, sentence=signal.not_shown(curve, ChanceLevel.of(curve, baseline))
        )
        return _noting(summary, *signal.drift_notes(curve), *signal.next_step(curve))
    if (table := summary.each) is not None:
        naming = tuple(sets.each_notes(curve, table))
        summary = replace(summary, sentence=sets.each_sentence(curve, table), naming=naming)
    elif curve.axis.role == "time":
        clear = timing.above_chance(curve, baseline)
        summary = replace(summary, clear_times=tuple(compress(curve.x, clear)))
        notes = (*timing.time_notes(curve, clear), *sentences.goal_notes(curve, goal))
        summary = _noting(summary, *notes)
    elif curve.subsets is None:
        summary = _noting(summary, *sentences.best_point_notes(curve, goal))
    else:
        summary = _over_features(summary, curve, curve.subsets, baseline)
    return _noting(summary, *signal.drift_notes(curve)) if summary.beats_chance else summary


def _with_chance(summary: Summary, curve: Curve) -> Summary:
    if (shuffles := curve.primary.shuffles) is None:
        return summary
    best, notes = curve.primary.best_point(), (*signal.shuffle_notes(curve), *summary.notes)
    low, high = (float(shuffles.percentile(percent)[best]) for percent in BAND)
    p = p_value(curve, best)
    return replace(summary, p_value=p, chance_low=low, chance_high=high, notes=notes)


def _over_features(
    summary: Summary, curve: Curve, subsets: Subsets, baseline: float | None
) -> Summary:
    profile, goal = Profile.of(curve), summary.goal
    summary = replace(summary, planning=plan(profile, baseline))
    summary = _noting(summary, *sizes.falls(curve, profile, baseline))
    default_goal = goal_or_default(curve, None)
    default = None if default_goal is None else profile.need(default_goal)
    if subsets.are_samples:
        levelled = bool(default.needed <= profile.sizes[-1] / 2) if default else None
        summary = _with_forecast(replace(summary, levelled=levelled), curve, profile)

    need = default if goal is None else profile.need(goal)
    if goal is None and summary.levelled is False:
        sentence = sizes.not_levelled(curve, profile, baseline, summary.forecast)
        summary = replace(summary, sentence=sentence)
    elif need is not None:
        sentence = sizes.reached(curve, subsets, need, is_default=goal is None)
        notes = (*sizes.need_notes(curve, profile, need), *summary.notes)
        summary = replace(summary, **asdict(need), sentence=sentence, notes=notes)
    elif goal is None:
        summary = _noting(summary, sentences.goal_is_needed(curve))
    else:
        summary = replace(summary, sentence=sentences.not_reached(curve, goal))
    return _noting(summary, *sizes.draws_notes(curve, subsets))


def _with_forecast(summary: Summary, curve: Curve, profile: Profile) -> Summary:
    ahead = forecast(curve, profile)
    if isinstance(ahead, str):
        return _noting(summary, f"No forecast: {ahead}")
    summary = replace(
        summary, forecast_score=ahead.score, forecast_error=ahead.error, forecast=ahead
    )
    summary = _noting(summary, sizes.expectation(curve, ahead))
    if summary.goal is None or profile.needed(summary.goal):
        return summary
    size = ahead.trend.size_for(summary.goal)
    if size is not None and would_collapse(curve, size):
        return _noting(summary, f"The goal is out of sight: {COLLAPSE}")
    return _noting(replace(summary, forecast_needed=size), sizes.prospect(curve, ahead, size))


def _noting(summary: Summary, *notes: str) -> Summary:
    return replace(summary, notes=(*summary.notes, *notes))

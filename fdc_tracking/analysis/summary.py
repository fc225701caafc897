"""A curve's figures, and its answer in words."""

from dataclasses import dataclass, field, replace

from fdc_tracking.analysis.forecast import COLLAPSE, Forecast, forecast, would_collapse
from fdc_tracking.analysis.goals import SHARE_OF_GAIN, check_goal, score_to_beat
from fdc_tracking.analysis.guessing import guessing_score
from fdc_tracking.analysis.needed import Profile
from fdc_tracking.analysis.prose import sentences
from fdc_tracking.analysis.significance import has_signal
from fdc_tracking.curve import Curve, Subsets, XValue


@dataclass(frozen=True)
class Summary:
    """The leading scorer's figures. Each is None where it does not apply."""

    scorer: str
    best_score: float
    best_x: XValue
    baseline_score: float | None
    failed_fits: int
    goal: float | None = None
    needed: int | None = None
    needed_low: int | None = None
    needed_high: int | None = None
    needed_safe: int | None = None
    forecast_score: float | None = None
    forecast_error: float | None = None
    forecast_needed: int | None = None
    holdout_score: float | None = None
    refit_score: float | None = None
    sentence: str = ""
    notes: tuple[str, ...] = ()
    forecast: Forecast | None = field(default=None, repr=False)  # its whole line, to be drawn


def summarize(curve: Curve, goal: float | None = None) -> Summary:
    """The best point and, for a curve over features, how many of them reach ``goal``.

    Parameters
    ----------
    curve : Curve
    goal : float, optional
        A score of the leading scorer. By default, 95% of the way from the baseline to the best.

    Returns
    -------
    Summary
        The ``sentence`` and its ``notes``, with ``best_score``, ``needed`` and the other figures.

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> from fdc_tracking import compute_curve, load_dataset, summarize
    >>> diabetes = load_dataset("diabetes")
    >>> curve = compute_curve(Ridge(0.1), diabetes, scoring="neg_mean_absolute_error")
    >>> summarize(curve, goal=50).needed
    6
    """
    goal = check_goal(curve.metric, goal)
    best, baseline = curve.lead.best_point(), score_to_beat(curve)
    summary = Summary(
        scorer=curve.scorer,
        best_score=float(curve.lead.mean()[best]),
        best_x=curve.x[best],
        baseline_score=curve.lead.baseline,
        failed_fits=sum(failure.cells for failure in curve.failures),
        goal=goal,
        holdout_score=curve.final.holdout_score if curve.final else None,
        refit_score=curve.final.refit_score if curve.final else None,
        sentence=sentences.best_point(curve),
        notes=sentences.left_out(curve),
    )
    if baseline is not None:
        chance = max(baseline, guessing_score(curve) or baseline)
        if not has_signal(curve, chance):
            sentence = sentences.no_signal(curve, chance, by_guessing=chance > baseline)
            return replace(summary, sentence=sentence)
    if (subsets := curve.subsets) is None:
        return _noting(summary, *sentences.best_point_notes(curve, goal))
    profile = Profile.of(curve)
    summary = _noting(summary, *sentences.falls(curve, profile, baseline))
    if subsets.are_samples:
        summary = _with_forecast(summary, curve)
    if goal is not None:
        return _with_needed(summary, curve, subsets, profile, goal)
    if baseline is None:
        return _noting(summary, sentences.goal_is_needed(curve))
    goal = baseline + SHARE_OF_GAIN * (summary.best_score - baseline)
    return _with_needed(summary, curve, subsets, profile, goal)


def _with_needed(
    summary: Summary, curve: Curve, subsets: Subsets, profile: Profile, goal: float
) -> Summary:
    is_default = summary.goal is None
    needed = profile.needed(goal)
    if needed is None:
        return replace(summary, sentence=sentences.not_reached(curve, goal))
    low = high = safe = None
    if curve.n_draws > 1:
        low, high = profile.interval(goal, follows_peak=is_default)
        safe = profile.needed_safe(goal)
    summary = replace(
        summary,
        goal=goal,
        needed=needed,
        needed_low=low,
        needed_high=high,
        needed_safe=safe,
        sentence=sentences.reached(curve, subsets, goal, is_default, needed, (low, high), safe),
    )
    return _noting(summary, *sentences.needed_notes(curve, profile, needed))


def _with_forecast(summary: Summary, curve: Curve) -> Summary:
    ahead = forecast(curve)
    if isinstance(ahead, str):
        return _noting(summary, f"No forecast: {ahead}")
    summary = replace(
        summary, forecast_score=ahead.score, forecast_error=ahead.error, forecast=ahead
    )
    summary = _noting(summary, sentences.expectation(curve, ahead))
    if summary.goal is None or Profile.of(curve).needed(summary.goal):
        return summary
    size = ahead.trend.size_for(summary.goal)
    if size is not None and would_collapse(curve, size):
        return _noting(summary, f"The goal is out of sight: {COLLAPSE}")
    return _noting(replace(summary, forecast_needed=size), sentences.prospect(curve, ahead, size))


def _noting(summary: Summary, *notes: str) -> Summary:
    return replace(summary, notes=(*summary.notes, *notes))

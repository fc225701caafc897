"""The sentences about how many features are needed, and what more would buy."""

from collections.abc import Iterator

import numpy as np

from fdc_tracking.analysis.forecast import FURTHEST, Forecast
from fdc_tracking.analysis.needed import Need, Profile
from fdc_tracking.analysis.prose.wording import (
    counted,
    figure,
    goal_figure,
    has_one_fold,
    place,
    score_range,
    score_text,
    size_range,
    some_of,
    with_class,
)
from fdc_tracking.analysis.shape import deepest_dip, final_fall
from fdc_tracking.curve import Curve, Subsets

FEWEST_SOUND_DRAWS = 10


def reached(curve: Curve, subsets: Subsets, need: Need, *, is_default: bool) -> str:
    noun, subject = curve.axis.noun, some_of(curve, subsets, need.needed)
    aim = goal_figure(curve, need.goal)
    if is_default:
        aim = figure(curve, need.goal, curve.primary.baseline, digits=3)
    claim = f"{subject} {'reaches' if need.needed == 1 else 'reach'} {score_text(curve, aim)}"
    if is_default and subsets.are_samples:
        claim = f"The score has levelled off: {claim}"
    if curve.n_draws == 1 and not subsets.are_chosen:
        claim += " in one random draw"
    if need.needed_low is None:
        return claim + ("; one fold gives no interval." if has_one_fold(curve) else ".")
    span = size_range(need.needed_low, need.needed_high)
    claim += f" (90% interval for these {noun} on new trials: {span})"
    return claim + (f"; to be safe, plan on {need.needed_safe}." if need.needed_safe else ".")


def need_notes(curve: Curve, profile: Profile, need: Need) -> Iterator[str]:
    if need.needed_safe is None and not np.isnan(profile.same.safe).all():
        yield "No measured size is safe: none reaches that score nine times in ten."
    if need.new_needed_low is not None:
        span, safe = size_range(need.new_needed_low, need.new_needed_high), need.new_needed_safe
        advice = f"to be safe, plan on {safe}" if safe else "no measured size is safe"
        yield f"With new {curve.axis.noun} of the same kind, the interval is {span}; {advice}."
    if need.needed == profile.sizes[0] > 1 and not (curve.subsets and curve.subsets.n_fixed):
        yield f"Fewer may do: {need.needed} is the smallest size that was measured."


def draws_notes(curve: Curve, subsets: Subsets) -> Iterator[str]:
    if not subsets.are_chosen and curve.n_draws < FEWEST_SOUND_DRAWS:
        yield f"With {counted(curve.n_draws, 'draws')} the answer is rough. Use 20 or more."


def not_levelled(
    curve: Curve, profile: Profile, baseline: float | None, ahead: Forecast | None
) -> str:
    assert curve.subsets is not None
    largest, top, noun = int(profile.sizes[-1]), profile.mean[-1], curve.axis.noun
    half = largest // 2
    at_half = float(np.interp(half, profile.sizes, profile.mean))
    every = "all " * (largest == len(curve.subsets.unit_names) > 1)
    facts = f"{score_text(curve, figure(curve, top, at_half))} with {every}{counted(largest, noun)}"
    if span := score_range(curve, top, profile.same.interval[-1]):
        facts += f" (90% interval on new trials: {span})"
    elif has_one_fold(curve):
        facts += " (one fold gives no interval)"
    if half < profile.sizes[0]:
        return f"Too few sizes were measured to tell whether the score levels off: {facts}."
    facts += f"{', ' if ahead else ' and '}{figure(curve, at_half, top)} with {half}"
    if ahead:
        facts += f", and by the forecast {figure(curve, ahead.score, top)} with {ahead.size}"
    is_rising = top > at_half and not final_fall(profile, baseline)
    rising = "error is still falling" if curve.metric.is_error else "score is still rising"
    return f"The {rising if is_rising else 'score has not levelled off'}: {facts}."


def falls(curve: Curve, profile: Profile, baseline: float | None) -> Iterator[str]:
    def at(point: int, other: int) -> str:
        score = figure(curve, profile.mean[point], profile.mean[other])
        return score + place(curve, int(profile.sizes[point]))

    dips, ends = "curve dips", "curve peaks and falls"
    if curve.metric.is_error:
        dips, ends = "error rises", "error passes its lowest and rises again"
    if dip := deepest_dip(profile, baseline):
        start = with_class(curve, at(*dip))
        yield f"The {dips} from {start} to {at(*dip[::-1])}, and then recovers."
    if fall := final_fall(profile, baseline):
        yield f"The {ends}: from {with_class(curve, at(*fall))} to {at(*fall[::-1])}."


def expectation(curve: Curve, ahead: Forecast) -> str:
    noun, span = curve.axis.noun, score_range(curve, ahead.score, ahead.error)
    score = score_text(curve, figure(curve, ahead.score))
    claim = f"Forecast: {ahead.size} {noun} would give {score}"
    return claim + (f" (90% band for new {noun} of the same kind: {span})." if span else ".")


def prospect(curve: Curve, ahead: Forecast, size: int | None) -> str:
    if size is None:
        furthest = f"{FURTHEST * ahead.trend.size:.0f} {curve.axis.noun}"
        return f"The goal is out of sight: even {furthest} would not reach it."
    return f"About {size} {curve.axis.noun} would reach the goal."

"""The sentences of a summary."""

from collections.abc import Iterator

import numpy as np

from fdc_tracking.analysis.forecast import FURTHEST, Forecast
from fdc_tracking.analysis.needed import Profile
from fdc_tracking.analysis.prose.wording import counted, number, place, score_text
from fdc_tracking.analysis.shape import deepest_dip, final_fall
from fdc_tracking.curve import Curve, Subsets

FEWEST_SOUND_DRAWS = 10


def _best(curve: Curve, *apart_from: float) -> str:
    """Such as "accuracy 0.951 at C=0.1"."""
    point = curve.lead.best_point()
    figure = number(curve.lead.mean()[point], *apart_from, digits=3)
    return score_text(curve, figure) + place(curve, curve.x[point])


def best_point(curve: Curve) -> str:
    opening = "The best score is" if curve.axis.is_swept else f"{curve.model.label} scores"
    if curve.n_folds == 1:
        return f"{opening} {_best(curve)}" + ("." if curve.rows.in_sample else " on one split.")
    spread = number(curve.lead.std()[curve.lead.best_point()])
    return f"{opening} {_best(curve)} (± {spread} across {curve.n_folds} folds)."


def best_point_notes(curve: Curve, goal: float | None) -> Iterator[str]:
    mean, best, x = curve.lead.mean(), curve.lead.best_point(), curve.numeric_x
    if goal is not None:
        yield f"That {'reaches' if mean[best] >= goal else 'falls short of'} the goal of {goal:g}."
    scored = np.flatnonzero(curve.lead.complete())
    if x is None or len(scored) < 3:
        return
    if curve.axis.is_count:
        before, last = scored[-2:]
        yield (
            f"From {curve.x[before]} to {curve.x[last]} {curve.axis.noun}, {curve.scorer} goes "
            f"from {number(mean[before], mean[last])} to {number(mean[last], mean[before])}."
        )
    elif x[best] in (x.min(), x.max()) and np.sum(mean == mean[best]) == 1:
        yield f"The best {curve.x_name} is at the edge of the grid; a better one may lie beyond."


def no_signal(curve: Curve, chance: float, *, by_guessing: bool) -> str:
    best, level = _best(curve, chance), number(chance, digits=3)
    rival = f"the {level} of random guesses" if by_guessing else f"the baseline of {level}"
    return f"There is no signal: the best score, {best}, does not clearly beat {rival}."


def left_out(curve: Curve) -> tuple[str, ...]:
    lacking = int(np.sum(~curve.lead.complete()))
    note = f"The answer leaves out {counted(lacking, 'points')} without a score in every fold."
    return (note,) if lacking else ()


def goal_is_needed(curve: Curve) -> str:
    why = "there is no baseline" if curve.lead.baseline is None else "a dummy is already perfect"
    return f"A goal is needed to say how many {curve.axis.noun} suffice, since {why}. Set goal."


def not_reached(curve: Curve, goal: float) -> str:
    return f"The goal of {goal:g} is not reached: the best score is {_best(curve, goal)}."


def reached(
    curve: Curve,
    subsets: Subsets,
    goal: float,
    is_default: bool,
    needed: int,
    interval: tuple[int | None, int | None],
    safe: int | None,
) -> str:
    subject = f"{needed} of {counted(len(subsets.unit_names), curve.axis.noun)}"
    if subsets.are_chosen:
        subject += f", chosen by {subsets.chosen_by},"
    if not subsets.retrained:
        subject = f"Without retraining, {subject}"
    score = score_text(curve, number(goal, curve.lead.baseline) if is_default else f"{goal:g}")
    claim = f"{subject} {'reaches' if needed == 1 else 'reach'} {score}"
    if curve.n_draws == 1:
        return f"{claim}." if subsets.are_chosen else f"{claim} in one random draw."
    low, high = interval
    claim += f" on average ({low} to {high})" if high else f" on average ({low} or more)"
    if safe is None:
        return f"{claim}; no measured size does in nine subsets of ten."
    return f"{claim}; {safe} {'does' if safe == 1 else 'do'} in nine subsets of ten."


def needed_notes(curve: Curve, profile: Profile, needed: int) -> Iterator[str]:
    if needed == profile.sizes[0] > 1:
        yield f"Fewer may do: {needed} is the smallest size that was measured."
    if curve.subsets and curve.subsets.are_chosen:
        return
    if curve.n_draws > 1:
        yield "The range is a 90% interval for the luck of the draws on this data, not on new data."
    if curve.n_draws < FEWEST_SOUND_DRAWS:
        yield f"With {counted(curve.n_draws, 'draws')} the answer is rough. Use 20 or more."


def falls(curve: Curve, profile: Profile, baseline: float | None) -> Iterator[str]:
    def at(point: int, other: int) -> str:
        figure = number(profile.mean[point], profile.mean[other])
        return figure + place(curve, int(profile.sizes[point]))

    if dip := deepest_dip(profile, baseline):
        yield f"The curve dips from {at(*dip)} to {at(*dip[::-1])}, and then recovers."
    if fall := final_fall(profile, baseline):
        yield f"The curve peaks and falls: from {at(*fall)} to {at(*fall[::-1])}."


def expectation(curve: Curve, ahead: Forecast) -> str:
    return (
        f"Forecast: {ahead.size} {curve.axis.noun} would give "
        f"{score_text(curve, number(ahead.score))}, give or take {number(ahead.error, digits=1)}."
    )


def prospect(curve: Curve, ahead: Forecast, size: int | None) -> str:
    if size is None:
        furthest = f"{FURTHEST * ahead.trend.size:.0f} {curve.axis.noun}"
        return f"The goal is out of sight: even {furthest} would not reach it."
    return f"About {size} {curve.axis.noun} would reach the goal."

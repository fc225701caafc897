"""The sentences about a curve's best point."""

from collections.abc import Iterator

import numpy as np

from fdc_tracking.analysis.margins import HalfWidths
from fdc_tracking.analysis.prose.wording import (
    counted,
    figure,
    goal_figure,
    place,
    score_range,
    score_text,
    some_of,
    with_class,
)
from fdc_tracking.curve import Curve


def best_text(curve: Curve, *apart_from: float) -> str:
    """Such as "accuracy 0.951 at C=0.1"."""
    point = curve.primary.best_point()
    return _score_at(curve, point, *apart_from) + place(curve, curve.x[point])


def best_point(curve: Curve) -> str:
    opening = "The best score is" if curve.axis.is_swept else f"{curve.model.label} scores"
    return f"{opening} {best_text(curve)}{_ending(curve, curve.primary.best_point())}"


def selected_point(curve: Curve, point: int) -> str:
    size, subsets = curve.x[point], curve.subsets
    if subsets is None:
        claim = f"The score{place(curve, size)} is"
    else:
        claim = f"{some_of(curve, subsets, size)} {'scores' if size == 1 else 'score'}"
    return f"{claim} {_score_at(curve, point)}{_ending(curve, point)}"


def of_the_procedure(curve: Curve, point: int) -> str:
    return f"A set chosen this way scores {_score_at(curve, point)}{_ending(curve, point)}"


def _score_at(curve: Curve, point: int, *apart_from: float) -> str:
    return score_text(curve, figure(curve, curve.primary.mean()[point], *apart_from, digits=3))


def _ending(curve: Curve, point: int) -> str:
    if curve.rows.in_sample:
        return "."
    if curve.n_folds == 1:
        return " on one split, which gives no interval."
    span = score_range(
        curve, curve.primary.mean()[point], HalfWidths.on_new_trials(curve).interval[point]
    )
    return f" (90% interval on new trials: {span})." if span else "."


def goal_notes(curve: Curve, goal: float | None) -> Iterator[str]:
    if goal is not None:
        best = curve.primary.mean()[curve.primary.best_point()]
        verb = "reaches" if best >= goal else "falls short of"
        yield f"That {verb} the goal of {with_class(curve, goal_figure(curve, goal))}."


def best_point_notes(curve: Curve, goal: float | None) -> Iterator[str]:
    mean, best, x = curve.primary.mean(), curve.primary.best_point(), curve.numeric_x
    yield from goal_notes(curve, goal)
    scored = np.flatnonzero(curve.primary.complete())
    if x is None or len(scored) < 3:
        return
    if curve.axis.is_count:
        before, last = scored[-2:]
        yield (
            f"From {curve.x[before]} to {curve.x[last]} {curve.axis.noun}, {curve.metric.label} "
            f"goes from {figure(curve, mean[before], mean[last])} "
            f"to {figure(curve, mean[last], mean[before])}."
        )
    elif x[best] in (x.min(), x.max()) and np.sum(mean == mean[best]) == 1:
        yield f"The best {curve.x_name} is at the edge of the grid; a better one may lie beyond."


def left_out(curve: Curve) -> tuple[str, ...]:
    lacking = int(np.sum(~curve.primary.complete()))
    note = f"The answer leaves out {counted(lacking, 'points')} without a score in every fold."
    return (note,) if lacking else ()


def goal_is_needed(curve: Curve) -> str:
    why = "there is no baseline" if curve.primary.baseline is None else "a dummy is already perfect"
    return f"A goal is needed to say how many {curve.axis.noun} suffice, since {why}. Set goal."


def not_reached(curve: Curve, goal: float) -> str:
    aim = goal_figure(curve, goal)
    return f"The goal of {aim} is not reached: the best score is {best_text(curve, goal)}."

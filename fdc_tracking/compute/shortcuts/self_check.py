"""A shortcut's results, held against a few refits.

The shortcuts copy what scikit-learn does today. This is what notices a version that differs.
"""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from threadpoolctl import threadpool_limits

from fdc_tracking.compute.draws import ByDraw
from fdc_tracking.compute.fitting import VALID
from fdc_tracking.compute.shortcuts.evaluators import Shortcut
from fdc_tracking.compute.shortcuts.forward import ForwardShortcut
from fdc_tracking.compute.shortcuts.inputs import tolerance
from fdc_tracking.compute.sweeps.forward import CandidateScores
from fdc_tracking.compute.sweeps.subsets import RANKING
from fdc_tracking.compute.tasks import Evaluator, Task, TaskResult
from fdc_tracking.compute.workers import Workers, run_tasks
from fdc_tracking.curve import FloatArray

# How far along its points each checked cell lies. Each comes from another part of the tasks.
# The largest subsets would cost as much again, and go through the same code.
CHECKED_PLACES = (0.6, 0.3, 0.1)


def find_difference(
    evaluator: Evaluator, results: Sequence[TaskResult], places: Sequence[float] = CHECKED_PLACES
) -> str | None:
    """How a checked cell differs from its refit, if ``evaluator`` is a shortcut and one does."""
    if isinstance(evaluator, ForwardShortcut):
        return _difference_in_choosing(evaluator, results)
    if not isinstance(evaluator, Shortcut):
        return None
    plan, cells = evaluator.plan, _cells_to_check(evaluator, results, places)
    for refitted in run_tasks(ByDraw(plan, plan), sorted(cells), Workers(n_jobs=1)):
        (fold, _, (point,)), (expected,) = refitted.task, refitted.scores
        found = cells[refitted.task]
        for side, at in np.argwhere(
            ~(abs(found - expected) <= tolerance(plan.problem, fold, expected))
        ):
            return (
                f"the {evaluator.name} shortcut failed its self-check: at {plan.axis.name}="
                f"{plan.x[point]} in fold {fold}, its {('training', 'validation')[side]} "
                f"{plan.problem.scorers[at].name} is {found[side, at]:.10g}, and a refit's is "
                f"{expected[side, at]:.10g}"
            )
    return None


def _cells_to_check(
    shortcut: Shortcut, results: Sequence[TaskResult], places: Sequence[float]
) -> dict[Task, FloatArray]:
    """The same cells whatever the order in which the results came, and whoever computed them."""
    served = [r for r in sorted(results, key=lambda r: r.task) if r.refits < len(r.task.points)]
    own_points = cache(lambda result: _own_points(shortcut, result))
    cells: dict[Task, FloatArray] = {}
    for turn, place in enumerate(places):
        start = turn * len(served) // len(places)
        for result in sorted(served[start:] + served[:start], key=lambda r: r.refits > 0):
            task = result.task
            if points := [p for p in own_points(result) if task._replace(points=(p,)) not in cells]:
                point = points[round(place * (len(points) - 1))]
                cells[task._replace(points=(point,))] = result.scores[task.points.index(point)]
                break
    return cells


def _own_points(shortcut: Shortcut, result: TaskResult) -> list[int]:
    """A cell that was refitted anyway, or that scores as the baseline, would prove nothing."""
    task, scores = result.task, result.scores
    if result.refits:  # a result does not say which they were
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            scores = shortcut.on(shortcut.plan.problem.drawn(task.draw)).shared(task.fold)(task)
    is_baseline = np.all(result.scores == shortcut.plan.problem.baseline[task.fold], axis=(1, 2))
    is_own = np.isfinite(scores).all(axis=(1, 2))
    points = np.array(task.points)[is_own & ~is_baseline].tolist()
    return shortcut.affordable(points, task.draw) if points else []


def _difference_in_choosing(shortcut: ForwardShortcut, results: Sequence[TaskResult]) -> str | None:
    """In the first fold that was served: two of the scores that chose, and that of one set."""
    plan = shortcut.plan
    served = (r for r in results if not (r.declined or r.failures))
    if (result := min(served, key=lambda result: result.task, default=None)) is None:
        return None
    chosen, fold = result.tables[RANKING]["unit"].tolist()[: plan.x[-1]], result.task.fold
    inner = plan.inner_problem(fold)
    inner = replace(inner, folds=inner.folds[-1:])
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        estimates, trials = shortcut.estimates(inner), CandidateScores(inner)
        for size in sorted({(len(chosen) + 1) // 2, len(chosen)}):
            columns = plan.units.columns(chosen[: size - 1]), plan.units.columns([chosen[size - 1]])
            found = estimates.scores(columns[0], columns[1:]).item()
            expected = trials.refit(np.concatenate(columns), 0)
            if np.isfinite(found) and not (
                abs(found - expected) <= tolerance(plan.problem, 0, expected)[VALID, 0]
            ):
                return (
                    f"the {shortcut.name} shortcut failed its self-check: an inner score at "
                    f"{plan.axis.name}={size} is {found:.10g}, and a refit's is {expected:.10g}"
                )
    if plan.is_on_all_rows(fold):
        return None
    return find_difference(shortcut.scoring(chosen), [result], CHECKED_PLACES[:1])

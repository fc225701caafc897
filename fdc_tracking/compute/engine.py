"""From a plan to a curve."""

import textwrap
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning

from fdc_tracking.compute.estimators import Estimator, describe
from fdc_tracking.compute.problem import make_problem
from fdc_tracking.compute.shortcuts import choose_evaluator
from fdc_tracking.compute.sweeps import Dropping, Plan, Sweep
from fdc_tracking.compute.tasks import Evaluator, TaskResult
from fdc_tracking.compute.workers import Workers, run_tasks
from fdc_tracking.curve import Curve, Evaluation, Failure, Scores
from fdc_tracking.errors import FitError

MOST_WARNINGS_KEPT = 20


def compute_curve(
    estimator: Estimator,
    X: Any,
    y: Any = None,
    *,
    sweep: Sweep | None = None,
    cv: Any = 5,
    groups: Any = None,
    scoring: Any = None,
    positive_label: Any = None,
    n_jobs: int | None = None,
    pre_dispatch: int | str = "2 * n_jobs",
    shortcuts: bool = True,
) -> Curve:
    """Cross-validate ``estimator`` at every point of ``sweep``, which is ``Dropping()`` by default.

    Parameters
    ----------
    cv : a number of folds, a splitter, an iterable of splits, or the name of a ``cv=`` choice
    groups : a label per row; no group lands on both sides of a split
    scoring : a name, a callable, or a list or dict of them; the first leads
    positive_label : the class that ``f1``, ``precision`` and the like are about
    n_jobs : the most cores to use; all of them for None. The scores do not depend on it.
    shortcuts : False refits every cell, which gives the same scores more slowly
    """
    workers = Workers(-1 if n_jobs is None else n_jobs, pre_dispatch)
    problem = make_problem(
        estimator, X, y, cv=cv, groups=groups, scoring=scoring, positive_label=positive_label
    )
    plan = (sweep or Dropping()).plan(problem)
    evaluator, declined = evaluator_for(plan, shortcuts=shortcuts)
    curve = assemble(plan, evaluator, declined, run_tasks(evaluator, evaluator.tasks(), workers))
    if curve.failures:
        warnings.warn("\n".join(failure_notes(curve)), FitFailedWarning, stacklevel=2)
    for note in convergence_notes(curve):
        warnings.warn(note, ConvergenceWarning, stacklevel=2)
    return curve


def evaluator_for(plan: Plan, *, shortcuts: bool) -> tuple[Evaluator, str | None]:
    """The evaluator, and why it is no shortcut where it is none."""
    return choose_evaluator(plan) if shortcuts else (plan, "shortcuts=false")


def assemble(
    plan: Plan, evaluator: Evaluator, declined: str | None, finished: Iterable[TaskResult]
) -> Curve:
    problem = plan.problem
    results = sorted(finished, key=lambda result: result.task)
    first_draws = plan.first_draws()
    cells = np.full((len(plan.x), plan.draws, len(problem.folds), 2, len(problem.scorers)), np.nan)
    failures: Counter[tuple[int, str]] = Counter()
    for result in results:
        fold, draw, points = result.task
        cells[list(points), draw, fold] = result.scores
        for point, cause in result.failures:
            failures[point, cause] += int(np.sum(first_draws[point] == draw))
    cells = cells[np.arange(len(plan.x))[:, None], first_draws].transpose(4, 3, 0, 2, 1)
    baselines = problem.baseline[:, 1].mean(axis=0)
    scores = {
        scorer.name: Scores(train.copy(), valid.copy(), float(base) if np.isfinite(base) else None)
        for scorer, (train, valid), base in zip(problem.scorers, cells, baselines, strict=True)
    }
    for name, of_scorer in scores.items():
        if not of_scorer.complete().any():
            causes = Counter(cause for _, cause in failures.elements()).most_common(1)
            scope = "every fit failed" if of_scorer.cells().sum() == 0 else "no point has all folds"
            raise FitError(f"{scope} for {name}. " + "".join(cause for cause, _ in causes))
    return Curve(
        kind=plan.kind,
        x_name=plan.x_name,
        x=plan.x,
        scores=scores,
        model=describe(problem.estimator),
        rows=problem.rows(),
        subsets=plan.chosen_subsets(results),
        failures=tuple(Failure(*key, cells=count) for key, count in sorted(failures.items())),
        evaluation=_evaluation(evaluator, declined, results),
    )


def _evaluation(
    evaluator: Evaluator, declined: str | None, results: Sequence[TaskResult]
) -> Evaluation:
    reasons = [result.declined for result in results if result.declined]
    heard = dict.fromkeys(text for result in results for text in result.warnings)
    return Evaluation(
        evaluator="refit" if len(reasons) == len(results) else evaluator.name,
        declined=reasons[0] if reasons else declined,
        refits=sum(result.refits for result in results),
        warnings=tuple(sorted(heard, key=_is_convergence, reverse=True))[:MOST_WARNINGS_KEPT],
    )


def failure_notes(curve: Curve, most: int = 3) -> list[str]:
    """A sentence for each of the first few causes, with the points that it struck."""
    by_cause: dict[str, list[Failure]] = {}
    for failure in curve.failures:
        by_cause.setdefault(failure.cause, []).append(failure)
    notes = []
    for cause, failures in list(by_cause.items())[:most]:
        where = ", ".join(str(curve.x[failure.point]) for failure in failures[:5])
        where += ", ..." * (len(failures) > 5)
        count = sum(failure.cells for failure in failures)
        fits = "1 fit has" if count == 1 else f"{count} fits have"
        notes.append(f"{fits} no score at {curve.x_name}={where}. {cause}")
    if len(by_cause) > most:
        notes.append(f"There are {len(by_cause) - most} more causes in the curve's failures.")
    return notes


def convergence_notes(curve: Curve) -> list[str]:
    """The one kind of warning that bears on the scores, said once."""
    heard = [text for text in curve.evaluation.warnings if _is_convergence(text)]
    causes = (textwrap.shorten(text.partition(": ")[2], 190) for text in heard[:1])
    return [f"Some fits did not converge. {cause}" for cause in causes]


def _is_convergence(warning: str) -> bool:
    return warning.startswith(ConvergenceWarning.__name__)

"""From the results of tasks to a curve."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from fdc_tracking.compute.chance import Chance
from fdc_tracking.compute.description import describe
from fdc_tracking.compute.estimators import name_of
from fdc_tracking.compute.study import Study
from fdc_tracking.compute.sweeps import Plan
from fdc_tracking.compute.tasks import Fault, TaskResult
from fdc_tracking.compute.tasks.task import stacked
from fdc_tracking.curve import Curve, Evaluation, Failure, IntArray, Scores, Shuffles
from fdc_tracking.curve.troubles import is_convergence
from fdc_tracking.redaction import redact

MOST_WARNINGS_KEPT = 20


def assemble(study: Study, finished: Iterable[TaskResult]) -> Curve:
    """Raises ``FitError`` where too little has a score for any answer."""
    plan, every = study.plan, sorted(finished, key=lambda result: result.task)
    results, first_draws = [r for r in every if r.task.draw < plan.draws], plan.first_draws()
    scores, failures = _scores(plan, results, first_draws), _failures(results, first_draws)
    if study.chance:
        shuffled = _shuffled(plan, study.chance, every)
        scores = {
            name: replace(scores[name], shuffles=shuffled[at]) for at, name in enumerate(scores)
        }
    _refuse_remains(plan, list(scores.values()), failures)
    tables = stacked(({"fold": r.task.fold, "draw": r.task.draw}, r.tables) for r in results)
    return Curve(
        kind=plan.kind,
        axis=plan.axis,
        x=plan.x,
        scores=scores,
        model=describe(plan.problem.estimator),
        rows=plan.problem.rows(),
        subsets=plan.used_subsets(tables),
        failures=failures,
        evaluation=_evaluation(study.evaluator.name, study.declined, results),
        tables=tables,
        source=plan.problem.source,
    )


def _scores(plan: Plan, results: Sequence[TaskResult], first_draws: IntArray) -> dict[str, Scores]:
    problem = plan.problem
    cells = np.full((len(plan.x), plan.draws, len(problem.folds), 2, len(problem.scorers)), np.nan)
    for result in results:
        fold, draw, points = result.task
        if fold < len(problem.folds):  # a task on all rows has none to be scored on
            cells[list(points), draw, fold] = result.scores
    cells = cells[np.arange(len(plan.x))[:, None], first_draws].transpose(4, 3, 0, 2, 1)
    baselines = [float(b) if np.isfinite(b) else None for b in problem.baseline[:, 1].mean(axis=0)]
    return {
        scorer.name: Scores(scorer.metric, train.copy(), valid.copy(), baseline)
        for scorer, (train, valid), baseline in zip(problem.scorers, cells, baselines, strict=True)
    }


def _shuffled(plan: Plan, chance: Chance, results: Sequence[TaskResult]) -> list[Shuffles]:
    """For each scorer."""
    n_folds = len(plan.problem.folds)
    means = np.zeros((len(plan.problem.scorers), len(plan.x), chance.draws))
    for result in results:
        if (shuffle := result.task.draw - plan.draws) >= 0:
            means[:, :, shuffle] += result.scores[:, 1].T / n_folds
    drift = chance.drift(plan.problem)
    return [Shuffles(chance.method, of_scorer, drift) for of_scorer in means]


def _failures(results: Sequence[TaskResult], first_draws: IntArray) -> tuple[Failure, ...]:
    counts: Counter[tuple[int, str]] = Counter()
    faults: dict[str, Fault] = {}
    for result in results:
        for point, fault in result.failures:
            counts[point, fault.cause] += int(np.sum(first_draws[point] == result.task.draw))
            faults.setdefault(fault.cause, fault)
    return tuple(
        Failure(point, cause, count, faults[cause].passing, faults[cause].trace)
        for (point, cause), count in sorted(counts.items())
    )


def _refuse_remains(plan: Plan, scores: Sequence[Scores], failures: Sequence[Failure]) -> None:
    model, lead = name_of(plan.problem.estimator), scores[0]
    for each in scores:
        if not each.complete().any():
            scope = "every fit failed" if each.cells().sum() == 0 else "no point has all folds"
            raise _commonest(failures).as_error(f"{scope} for {each.metric.name} with {model}.")
    # A grid may well hold values that cannot be fitted. Over features or rows, a hole hides the
    # part of the curve that the answer depends on.
    failed, lacking = lead.valid.size - lead.cells().sum(), np.sum(~lead.complete())
    is_mostly_lost = 2 * lead.cells()[lead.complete()].sum() < lead.valid.size
    lacks_its_top = 2 * failed == lead.valid.size and not lead.complete()[-1]
    if plan.axis.is_count and (is_mostly_lost or lacks_its_top):
        raise _commonest(failures).as_error(
            f"{failed:,} of {lead.valid.size:,} fits of {model} failed, and {lacking} of "
            f"{len(plan.x)} sizes lack a fold, which leaves too little for an answer."
        )


def _commonest(failures: Sequence[Failure]) -> Fault:
    cells: Counter[str] = Counter()
    for failure in failures:
        cells[failure.cause] += failure.cells
    worst = max(failures, key=lambda failure: cells[failure.cause], default=None)
    passing = any(failure.passing for failure in failures)
    return Fault(worst.cause, passing, worst.trace) if worst else Fault("The scores are NaN.")


def _evaluation(evaluator: str, declined: str | None, results: Sequence[TaskResult]) -> Evaluation:
    reasons = [result.declined for result in results if result.declined]
    heard = dict.fromkeys(text for result in results for text in result.warnings)
    reason = reasons[0] if reasons else declined
    return Evaluation(
        evaluator=Plan.name if len(reasons) == len(results) else evaluator,
        declined=reason and redact(reason),
        refits=sum(result.refits for result in results),
        warnings=tuple(sorted(heard, key=is_convergence, reverse=True))[:MOST_WARNINGS_KEPT],
    )

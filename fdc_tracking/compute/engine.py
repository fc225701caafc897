"""The one path from data to a curve: ``prepare``, then ``evaluate``."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import groupby
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn import config_context

from fdc_tracking.compute.arrays import digest
from fdc_tracking.compute.draws import PermutationTest, PlanEvaluator
from fdc_tracking.compute.estimators import (
    Estimator,
    describe,
    name_of,
    refuse_oversized,
    role_of,
    square_matrices,
)
from fdc_tracking.compute.fingerprint import rests_on_edited_code
from fdc_tracking.compute.fitting import autologging_paused, without_column_names
from fdc_tracking.compute.predictions import Predictor
from fdc_tracking.compute.problem import DataSplit, make_problem, make_split
from fdc_tracking.compute.problem.folds import Holdout
from fdc_tracking.compute.problem.problem import uses_routing
from fdc_tracking.compute.problem.scorers import MAX_FPR, SPECIFICITY
from fdc_tracking.compute.problem.split import holdout_split
from fdc_tracking.compute.problem.targets import class_labels
from fdc_tracking.compute.schedule import Progress, Schedule, Watch
from fdc_tracking.compute.shortcuts.catalogue import shortcut_for
from fdc_tracking.compute.shortcuts.rows import Declined
from fdc_tracking.compute.study import Selector, Study, fit_final
from fdc_tracking.compute.sweeps import Sweep
from fdc_tracking.compute.sweeps.plan import Plan
from fdc_tracking.compute.tasks import Fault, Journal, Tables, TaskResult, stacked
from fdc_tracking.compute.workers import Workers
from fdc_tracking.curve import (
    Curve,
    Evaluation,
    Failure,
    IntArray,
    NullDistribution,
    Scores,
    Subsets,
)
from fdc_tracking.curve.curve import is_convergence
from fdc_tracking.curve.scores import columns_of
from fdc_tracking.data import Dataset
from fdc_tracking.data.limits import most_cells
from fdc_tracking.data.pseudo import PseudoPopulation
from fdc_tracking.errors import ConfigError, FdcError, FitError, cause_of
from fdc_tracking.redaction import learn_secrets, redact

MOST_WARNINGS_KEPT = 20
MOST_BYTES_TO_PREDICT = 250e6  # of the square matrices that a shortcut did without


def prepare(
    estimator: Estimator,
    dataset: Dataset,
    sweep: Sweep,
    *,
    cv: Any,
    train_share: float = 1,
    seed: int = 0,
    chance: PermutationTest | None = None,
    scoring: Any = None,
    positive_label: Any = None,
    max_fpr: float = MAX_FPR,
    holdout: Holdout | Dataset | None = None,
    refit: bool = False,
    selector: Selector | None = None,
    params: Mapping[str, Any] | None = None,
    shortcuts: bool = True,
    max_minutes: float | None = None,
) -> Study:
    """Check the parts against each other, and refuse whatever could give no true curve."""
    data = make_split(dataset, estimator, params)
    learn_secrets([estimator.get_params(deep=True), data.params])
    if refit and not hasattr(estimator, "predict"):
        raise ConfigError(f"refit needs a model that predicts, which {name_of(estimator)} cannot.")
    if isinstance(sweep, type) or not hasattr(sweep, "plan"):
        raise ConfigError(
            f"sweep is {sweep!r}, which lays out no points. Pass one like Dropping()."
        )
    labels = class_labels(data.y, role_of(estimator))
    split, holdout_data = None, None
    if dataset.pseudo:
        _check_pseudo_population(dataset.pseudo, data, holdout)
    if isinstance(holdout, Dataset):
        holdout_data = holdout_split(holdout, data, role_of(estimator))
    elif holdout:
        split = holdout.split(len(data), labels, data.groups, data.times)
    with _fixed_settings(estimator, data):
        problem = make_problem(
            estimator,
            data.take(split.train) if split else data,
            dataset,
            cv=cv,
            train_share=train_share,
            seed=seed,
            scoring=scoring,
            positive_label=positive_label,
            max_fpr=max_fpr,
        )
        plan = sweep.plan(problem)
    if max_minutes is not None:
        _check_budget(max_minutes, plan)
    if chance:
        chance = chance.laid_out(plan)
    has_final_model = refit or holdout is not None
    named = selector.check(plan.axis, plan.x, problem.scorers[0].metric) if selector else None
    if has_final_model and named is not None and not plan.has_model_at(named):
        raise ConfigError(
            f"select={plan.x[named]} stands for random {plan.axis.noun}, which give no one model "
            "for refit or holdout. Leave select out, or choose features with sweep=forward."
        )
    # With a shortcut too, since it may hand any cell back to a refit.
    refuse_oversized(problem.estimator, *plan.largest_fit(has_final_model=has_final_model))
    with _fixed_settings(estimator, data):
        evaluator, declined = _evaluator_for(plan, shortcuts)
    final = (split, holdout_data, refit, selector)
    return Study(plan, evaluator, declined, data, *final, chance, shortcuts, max_minutes)


def _check_budget(max_minutes: Any, plan: Plan) -> None:
    is_number = isinstance(max_minutes, Real) and not isinstance(max_minutes, bool)
    if not (is_number and max_minutes > 0):
        raise ConfigError(f"max_minutes is {max_minutes!r}. Give a number of minutes above 0.")
    if not plan.has_draws:
        raise ConfigError(
            f"max_minutes lowers sweep.draws, which sweep={plan.kind} does not have. Leave it out, "
            "or use sweep=dropping, outage or learning."
        )


def _evaluator_for(plan: Plan, shortcuts: bool) -> tuple[PlanEvaluator, str | None]:
    """Return a shortcut; or else the plan itself, and why."""
    try:
        return (shortcut_for(plan), None) if shortcuts else (plan, "shortcuts=false")
    except Declined as reason:
        return plan, str(reason)


def evaluate(
    study: Study,
    workers: Workers,
    journal: Journal | None = None,
    progress: Progress | None = None,
    watch: Watch | None = None,
) -> Curve:
    """Run the tasks that ``journal`` has not inherited; then predict, and fit the final model.

    If a shortcut's results, inherited or new, fail its self-check, every cell is refitted.
    """
    if not workers.remote and rests_on_edited_code(study):
        workers = replace(workers, n_jobs=1)  # no other process could import the code that runs
    room = max(1, most_cells() // (study.problem.X.size or 1))  # each worker copies a fold's rows
    if not workers.remote and room < effective_n_jobs(workers.n_jobs):
        workers = replace(workers, n_jobs=room)
    schedule, asked = Schedule(study, workers, journal, progress, watch), study.plan.draws
    with _fixed_settings(study.problem.estimator, study.data):
        study, results = schedule.scores(study)
        unpermuted = [result for result in results if result.task.draw < study.plan.draws]
        if difference := study.evaluator.self_check(unpermuted):
            study = replace(study, evaluator=study.plan, declined=difference)
            study, results = schedule.scores(study)
        curve = _assemble(study, results)
        if study.plan.draws < asked:
            curve = replace(curve, evaluation=replace(curve.evaluation, draws_asked=asked))
        if study.selector:
            curve = study.selector.kept_in(curve)
        point = study.selector.point(curve) if study.selector else curve.primary.best_point()
        predicted = partial(_with_predictions, unpermuted if not difference else [])
        for what, add in (("predictions", predicted), ("further scores", _followed_up)):
            try:
                curve = add(curve, point, study, schedule)
            except Exception as error:  # whatever it is, the scores stand
                omitted = (*curve.evaluation.omitted, f"There are no {what}: {_reason(error)}.")
                curve = replace(curve, evaluation=replace(curve.evaluation, omitted=omitted))
        final = fit_final(study, curve, point) if study.has_final_model else None
        return replace(curve, final=final)


def _reason(error: Exception) -> str:
    return redact(str(error) if isinstance(error, FdcError) else cause_of(error)).rstrip(".")


def _with_predictions(
    scored: Sequence[TaskResult], curve: Curve, point: int, study: Study, schedule: Schedule
) -> Curve:
    chosen = curve.subsets if curve.subsets and curve.subsets.are_chosen else None
    derive = partial(Predictor.at, point, chosen)
    plan, predictor = study.plan, derive(study.work)
    rows = study.holdout.train if study.holdout else None
    if at_hand := predictor.without_fits(scored):
        return replace(curve, out_of_fold=predictor.joined(at_hand, rows))
    size = plan.largest_fit(has_final_model=predictor.point is None)
    if predictor.point is None:  # the model may be larger than any of the sweep's
        refuse_oversized(plan.problem.estimator, *size)
    if study.evaluator is not plan and not study.has_final_model:
        for _, side, count, needed in square_matrices(plan.problem.estimator, *size):
            if needed > max(MOST_BYTES_TO_PREDICT, 8 * size[0] * size[1]):
                raise FitError(
                    f"a plain fit on {count:,} {side} would cost far more than the whole curve "
                    "did. Set refit=true to get them."
                )
    results = schedule.predictions(derive)
    return replace(curve, out_of_fold=predictor.joined(results, rows))


def _followed_up(curve: Curve, point: int, study: Study, schedule: Schedule) -> Curve:
    """Add the table of the plan's follow-up."""
    if (follow_up := study.plan.follow_up(point, curve)) is None:
        return curve
    name, plan, labels = follow_up
    evaluator = _evaluator_for(plan, study.shortcuts)[0]
    if evaluator is not plan:
        evaluator = evaluator.on(without_column_names(plan.problem))
    results = schedule.follow_up(evaluator)
    if evaluator.self_check(results):
        results = schedule.follow_up(plan)
    means = {
        scorer: scores.valid.mean(axis=1).ravel()
        for scorer, scores in _scores(plan, results, plan.first_draws()).items()
    }
    if (specificity := means.pop(SPECIFICITY, None)) is not None:
        labels = labels.assign(false_alarms=1 - specificity)
    tables = [labels.assign(scorer=scorer, score=scores) for scorer, scores in means.items()]
    return replace(curve, tables={**curve.tables, name: pd.concat(tables, ignore_index=True)})


@contextmanager
def _fixed_settings(estimator: Estimator, data: DataSplit) -> Iterator[None]:
    """Pause autologging, and reset the scikit-learn settings that would change a result.

    ``transform_output`` stays, since a pipeline may rely on it. Workers inherit all of them.
    """
    with (
        autologging_paused(),
        config_context(
            assume_finite=False,  # without these checks, a fit that should fail gives a score
            skip_parameter_validation=False,
            enable_cython_pairwise_dist=True,  # these decide ties among neighbours
            pairwise_dist_chunk_size=256,
            print_changed_only=True,  # a model's description is its repr
            enable_metadata_routing=uses_routing(estimator, data),
        ),
    ):
        yield


def _check_pseudo_population(pseudo: PseudoPopulation, data: DataSplit, holdout: object) -> None:
    if holdout is not None:
        raise ConfigError(
            "the draws of a pseudo-population reuse real trials, so none can be held out. "
            "Remove holdout."
        )
    if digest(data.X) != digest(pseudo.draw(0)):
        raise ConfigError(
            "X was changed, but each draw of a pseudo-population makes its own. Put the change "
            "into a Pipeline, or set pseudo=None to use this X in every draw."
        )


def _assemble(study: Study, finished: Iterable[TaskResult]) -> Curve:
    """Return the curve of all results. Raise ``FitError`` if too few of them have a score."""
    plan, every = study.plan, sorted(finished, key=lambda result: result.task)
    results, first_draws = [r for r in every if r.task.draw < plan.draws], plan.first_draws()
    scores = _with_false_alarms(plan, _scores(plan, results, first_draws))
    failures = _failures(results, first_draws)
    _refuse_too_few_scores(plan, list(scores.values()), failures)
    tables = stacked(({"fold": r.task.fold, "draw": r.task.draw}, r.tables) for r in results)
    subsets = plan.used_subsets(tables)
    used = _used_columns(subsets, plan.x[next(iter(scores.values())).best_point()])
    if study.chance:
        nulls = _null_distributions(plan, study.chance, every, used)
        scores = {name: replace(scores[name], shuffles=nulls[at]) for at, name in enumerate(scores)}
    return Curve(
        kind=plan.kind,
        axis=plan.axis,
        x=plan.x,
        scores=scores,
        model=describe(plan.problem.estimator),
        rows=plan.problem.rows(used),
        subsets=subsets,
        failures=failures,
        evaluation=_evaluation(study.evaluator.name, study.declined, results),
        tables=plan.kept_tables(tables, scores),
        source=plan.problem.source,
        shuffled_tables=_shuffled_tables(plan, study.chance, every) if study.chance else {},
    )


def _shuffled_tables(plan: Plan, chance: PermutationTest, results: Sequence[TaskResult]) -> Tables:
    kept = []
    for draw, tasks in groupby(sorted(results, key=lambda r: r.task.draw), lambda r: r.task.draw):
        if (shuffle := draw - plan.draws) >= 0:
            tables = stacked(({"fold": r.task.fold}, r.tables) for r in tasks)
            is_real = bool(chance.shifts) and chance.shifts[shuffle] == 0
            kept.append(({"shuffle": shuffle}, plan.kept_of_shuffle(tables, is_real=is_real)))
    return stacked(kept)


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


def _with_false_alarms(plan: Plan, scores: dict[str, Scores]) -> dict[str, Scores]:
    """Move the negative class's recall, which nobody asked for, into the scores that need it."""
    problem = plan.problem
    if specificity := scores.pop(SPECIFICITY, None):
        false_alarms, negative = tuple((1 - specificity.mean()).tolist()), problem.scorers[-1]
        for scorer in problem.scorers:
            if scorer.needs_false_alarms and scorer.positive_label != negative.positive_label:
                scores[scorer.name] = replace(scores[scorer.name], false_alarms=false_alarms)
    return scores


def _used_columns(subsets: Subsets | None, size: Any) -> IntArray | None:
    """Return the columns that any fold chose for a size; None where all are in play."""
    if subsets is None or not subsets.are_chosen:
        return None
    return columns_of(np.flatnonzero(subsets.votes(size)), subsets.unit_of_column)


def _null_distributions(
    plan: Plan, chance: PermutationTest, results: Sequence[TaskResult], used: IntArray | None
) -> list[NullDistribution]:
    """Return each scorer's scores under the permutations."""
    n_folds = len(plan.problem.folds)
    means = np.zeros((len(plan.problem.scorers), len(plan.x), chance.draws))
    for result in results:
        if (shuffle := result.task.draw - plan.draws) >= 0:
            means[:, :, shuffle] += result.scores[:, 1].T / n_folds
    inflation = chance.variance_inflation(plan.problem, used)
    return [chance.null_distribution(of_scorer, inflation) for of_scorer in means]


def _failures(results: Sequence[TaskResult], first_draws: IntArray) -> tuple[Failure, ...]:
    counts: Counter[tuple[int, str]] = Counter()
    faults: dict[str, Fault] = {}
    for result in results:
        for point, fault in result.failures:
            counts[point, fault.cause] += int(np.sum(first_draws[point] == result.task.draw))
            faults.setdefault(fault.cause, fault)
    return tuple(
        Failure(point, cause, count, faults[cause].transient, faults[cause].trace)
        for (point, cause), count in sorted(counts.items())
    )


def _refuse_too_few_scores(
    plan: Plan, scores: Sequence[Scores], failures: Sequence[Failure]
) -> None:
    model, primary = name_of(plan.problem.estimator), scores[0]
    for each in scores:
        if not each.complete().any():
            scope = "every fit failed" if each.cells().sum() == 0 else "no point has all folds"
            raise _commonest_fault(failures).as_error(
                f"{scope} for {each.metric.name} with {model}."
            )
    # A grid may well hold values that cannot be fitted. Over features or rows, a hole hides the
    # part of the curve that the answer depends on.
    failed, lacking = primary.valid.size - primary.cells().sum(), np.sum(~primary.complete())
    is_mostly_lost = 2 * primary.cells()[primary.complete()].sum() < primary.valid.size
    lacks_its_top = 2 * failed == primary.valid.size and not primary.complete()[-1]
    if plan.axis.is_count and (is_mostly_lost or lacks_its_top):
        raise _commonest_fault(failures).as_error(
            f"{failed:,} of {primary.valid.size:,} fits of {model} failed, and {lacking} of "
            f"{len(plan.x)} sizes lack a fold, which leaves too little for an answer."
        )


def _commonest_fault(failures: Sequence[Failure]) -> Fault:
    cells: Counter[str] = Counter()
    for failure in failures:
        cells[failure.cause] += failure.cells
    worst = max(failures, key=lambda failure: cells[failure.cause], default=None)
    transient = any(failure.passing for failure in failures)
    return Fault(worst.cause, transient, worst.trace) if worst else Fault("The scores are NaN.")


def _evaluation(evaluator: str, declined: str | None, results: Sequence[TaskResult]) -> Evaluation:
    reasons = [result.declined for result in results if result.declined]
    warned = dict.fromkeys(text for result in results for text in result.warnings)
    reason = reasons[0] if reasons else declined
    return Evaluation(
        evaluator=Plan.name if len(reasons) == len(results) else evaluator,
        declined=reason and redact(reason),
        refits=sum(result.refits for result in results),
        warnings=tuple(sorted(warned, key=is_convergence, reverse=True))[:MOST_WARNINGS_KEPT],
    )

"""The one path from data to a curve: ``prepare``, then ``evaluate``."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from sklearn import config_context

from fdc_tracking.compute.arrays import digest
from fdc_tracking.compute.assembly import assemble
from fdc_tracking.compute.chance import Chance
from fdc_tracking.compute.estimators import Estimator, name_of, role_of
from fdc_tracking.compute.fitting.autolog import autologging_paused
from fdc_tracking.compute.fitting.final import fit_final
from fdc_tracking.compute.memory import refuse_oversized
from fdc_tracking.compute.problem import Sample, make_problem, make_sample
from fdc_tracking.compute.problem.folds import Holdout
from fdc_tracking.compute.problem.held import held_sample
from fdc_tracking.compute.problem.targets import class_labels
from fdc_tracking.compute.problem.weights import uses_routing
from fdc_tracking.compute.shortcuts import choose_evaluator
from fdc_tracking.compute.shortcuts.self_check import find_difference
from fdc_tracking.compute.study import Selector, Study
from fdc_tracking.compute.sweeps import Sweep
from fdc_tracking.compute.tasks import Evaluator, TaskResult
from fdc_tracking.compute.tasks.fingerprint import rests_on_edited_code
from fdc_tracking.compute.tasks.journal import Journal
from fdc_tracking.compute.tasks.progress import Progress
from fdc_tracking.compute.tasks.workers import Workers, run_tasks
from fdc_tracking.curve import Curve
from fdc_tracking.data import Dataset
from fdc_tracking.data.recordings.pseudo import PseudoPopulation
from fdc_tracking.errors import ConfigError
from fdc_tracking.redaction import learn_secrets


def prepare(
    estimator: Estimator,
    dataset: Dataset,
    sweep: Sweep,
    *,
    cv: Any,
    train_share: float = 1,
    seed: int = 0,
    chance: Chance | None = None,
    scoring: Any = None,
    positive_label: Any = None,
    holdout: Holdout | Dataset | None = None,
    refit: bool = False,
    selector: Selector | None = None,
    params: Mapping[str, Any] | None = None,
    shortcuts: bool = True,
) -> Study:
    """Check the parts against each other, and refuse whatever could give no true curve."""
    sample = make_sample(dataset, estimator, params)
    learn_secrets([estimator.get_params(deep=True), sample.params])
    if refit and not hasattr(estimator, "predict"):
        raise ConfigError(f"refit needs a model that predicts, which {name_of(estimator)} cannot.")
    if isinstance(sweep, type) or not hasattr(sweep, "plan"):
        raise ConfigError(
            f"sweep is {sweep!r}, which lays out no points. Pass one like Dropping()."
        )
    labels = class_labels(sample.y, role_of(estimator))
    split, held = None, None
    if dataset.pseudo:
        _refuse_what_draws_undo(dataset.pseudo, sample, holdout)
    if isinstance(holdout, Dataset):
        held = held_sample(holdout, sample, role_of(estimator))
    elif holdout:
        split = holdout.split(len(sample), labels, sample.groups)
    with _fixed_settings(estimator, sample):
        problem = make_problem(
            estimator,
            sample.take(split.train) if split else sample,
            dataset,
            cv=cv,
            train_share=train_share,
            seed=seed,
            scoring=scoring,
            positive_label=positive_label,
        )
        plan = sweep.plan(problem)
    if chance:
        chance.check(plan)
    has_final_model = refit or holdout is not None
    named = selector.check(plan.axis, plan.x, problem.scorers[0].metric) if selector else None
    if has_final_model and named is not None and not plan.has_model_at(named):
        raise ConfigError(
            f"select={plan.x[named]} stands for random {plan.axis.noun}, which give no one model "
            "for refit or holdout. Leave select out, or choose features with sweep=forward."
        )
    refuse_oversized(plan, has_final_model=has_final_model)
    with _fixed_settings(estimator, sample):
        evaluator, declined = choose_evaluator(plan) if shortcuts else (plan, "shortcuts=false")
    return Study(plan, evaluator, declined, sample, split, held, refit, selector, chance)


@contextmanager
def _fixed_settings(estimator: Estimator, sample: Sample) -> Iterator[None]:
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
            enable_metadata_routing=uses_routing(estimator, sample),
        ),
    ):
        yield


def _refuse_what_draws_undo(pseudo: PseudoPopulation, sample: Sample, holdout: object) -> None:
    if holdout is not None:
        raise ConfigError(
            "the draws of a pseudo-population reuse real trials, so none can be held out. "
            "Remove holdout."
        )
    if digest(sample.X) != digest(pseudo.draw(0)):
        raise ConfigError(
            "X was changed, but each draw of a pseudo-population makes its own. Put the change "
            "into a Pipeline, or set pseudo=None to use this X in every draw."
        )


def evaluate(
    study: Study, workers: Workers, journal: Journal | None = None, progress: Progress | None = None
) -> Curve:
    """Run the tasks that ``journal`` has not inherited, and then fit the final model.

    If a shortcut's results, inherited or new, fail its self-check, every cell is refitted.
    """
    if not workers.remote and rests_on_edited_code(study):
        workers = replace(workers, n_jobs=1)  # no other process could import the code that runs
    with _fixed_settings(study.problem.estimator, study.sample):
        results = _results(study.work, workers, journal, progress)
        unshuffled = [result for result in results if result.task.draw < study.plan.draws]
        if difference := find_difference(study.evaluator, unshuffled):
            study = replace(study, evaluator=study.plan, declined=difference)
            results = _results(study.work, workers, journal, progress)
        curve = assemble(study, results)
        if study.selector:
            curve = study.selector.kept_in(curve)
        return replace(curve, final=fit_final(study, curve)) if study.has_final_model else curve


def _results(
    evaluator: Evaluator, workers: Workers, journal: Journal | None, progress: Progress | None
) -> list[TaskResult]:
    tasks, done = evaluator.tasks(), journal.inherited(evaluator.name) if journal else {}
    results = [done[task] for task in tasks if task in done]
    cells = sum(len(task.points) for task in tasks)
    cells_done = sum(len(result.task.points) for result in results)
    if progress:
        progress(cells_done, cells)
    for result in run_tasks(evaluator, [task for task in tasks if task not in done], workers):
        if journal:
            journal.save(evaluator.name, result)
        results.append(result)
        cells_done += len(result.task.points)
        if progress:
            progress(cells_done, cells)
    return results

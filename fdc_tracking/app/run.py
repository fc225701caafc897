"""One job, from top to bottom: its config, its study, its curve and its record."""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from fdc_tracking.app import announce
from fdc_tracking.app.config.parts import build_look
from fdc_tracking.app.config.record import (
    Config,
    choice_params,
    command_for,
    estimator_name,
    run_name,
)
from fdc_tracking.app.config.settings import PlotSettings, read_settings
from fdc_tracking.app.config.study import Parts, build_parts, build_study, work_of
from fdc_tracking.app.config.values import as_yaml
from fdc_tracking.app.job import Job, OpenRun, open_journal, open_run, show_files, show_run
from fdc_tracking.app.workers import workers_for
from fdc_tracking.compute.engine import evaluate
from fdc_tracking.compute.study import Study
from fdc_tracking.compute.tasks import Journal
from fdc_tracking.curve import Curve
from fdc_tracking.curve.storage import write_curve_files
from fdc_tracking.data.settings import FILE
from fdc_tracking.default_model import advice_for
from fdc_tracking.errors import FitError
from fdc_tracking.progress import Display
from fdc_tracking.report.curves import Summary, report_curve, summarize
from fdc_tracking.report.report import Origin
from fdc_tracking.tracking.curves import read_bytes, read_curve
from fdc_tracking.tracking.families import UNMET_TAG, hand_to_parent
from fdc_tracking.tracking.record import record_model
from fdc_tracking.tracking.runs import (
    WORK_TAG,
    Destination,
    RunWriter,
    close_dead_runs,
    finished_runs,
)
from fdc_tracking.tracking.store import StoredRun
from fdc_tracking.tracking.ui import save_view

TASKS_FILE = "tasks.jsonl.gz"  # from which a run with more draws goes on


@dataclass(frozen=True, eq=False)
class Result:
    """What :func:`run` returns.

    Attributes
    ----------
    curve : Curve
    summary : Summary
        The answer, for the job's ``goal`` and ``select``.
    run_id : str
        MLflow's.
    unmet : str
        Under ``require_goal``, why the command would exit with code 3. Otherwise it is empty.

    Examples
    --------
    >>> import fdc_tracking
    >>> result = fdc_tracking.run({"dataset": "iris", "sweep": "none"})  # doctest: +ELLIPSIS
    <BLANKLINE>
    ...
    >>> result.curve.n_folds, result.best_score == result.summary.best_score
    (5, True)
    """

    curve: Curve
    summary: Summary
    run_id: str
    unmet: str = ""

    @property
    def best_score(self) -> float:
        return self.summary.best_score


@dataclass(frozen=True, eq=False)
class Setup:
    """A job that is ready to be computed."""

    config: Config
    parts: Parts
    study: Study
    work: str  # the fingerprint
    label: str  # of the estimator
    choices: dict[str, str]  # as params
    destination: Destination


def run_job(job: Job, setup: Setup | None = None) -> Result:
    """Compute one curve and record it. ``setup`` is the job's own, if it has been made."""
    # Among several jobs, the bar stays while each is read and recorded. Alone, it prints results.
    with job.surroundings(), job.display() if job.whole else nullcontext() as display:
        with job.refusal_recorded():
            setup = setup or set_up(job)
        announce.study(job.console, setup.parts, setup.study)
        destination = setup.destination
        with open_journal(job.folder, setup.work) as journal:
            earlier = _resume(setup, journal) if setup.parts.settings.resume else None
            if earlier and destination.adopted_id is None:  # an adopted run must not end empty
                if all(task.draw < setup.study.plan.draws for _, task in journal.results):
                    journal.discard()
                return _reuse(job, setup, earlier)
            with open_run(
                destination, journal, job.console, name=job.name, outputs=job.outputs
            ) as record:
                _record_setup(job, setup, record)
                if earlier and not setup.study.refit:
                    curve = _stored_curve(setup, earlier)
                else:
                    curve = _compute(job, setup, record, display)
                setup = _as_it_ran(job, setup, record, curve)
                summary = _record_results(job, setup, record, curve)
    record.show_links(job.folder)
    return Result(curve, summary, record.writer.id, _unmet(setup, summary))


def set_up(job: Job) -> Setup:
    """Load the data and prepare the study, refusing whatever can be refused."""
    config = job.read_config()
    settings = read_settings(config.values)
    destination = job.destination_for(settings.tracking)
    parts = build_parts(settings, job.folder)
    label = estimator_name(parts.settings, job.picked.get("estimator"))
    if not job.name or settings.tracking.run_name != job.parent_name:
        job.name = run_name(settings, label, parts.dataset.name)
    job.deserves_run = True
    study = build_study(parts)
    choices = choice_params(config.for_the_record(job.folder), job.picked)
    choices |= {"estimator.chosen": label} if parts.pick else {}
    config = replace(config, values=config.values | {"estimator": parts.settings.estimator})
    return Setup(config, parts, study, work_of(parts, study), label, choices, destination)


def _resume(setup: Setup, journal: Journal) -> StoredRun | None:
    """Take over the finished tasks. Returns the run that has finished them all, if any has."""
    destination = setup.destination
    if destination.parent_id is None:  # or else the parent has
        close_dead_runs(destination.store, journal.dead_attempts())
    journal.inherit()
    runs = finished_runs(destination.store, destination.experiment_id, setup.work)
    same = runs.get(setup.study.plan.draws)
    if runs and (destination.adopted_id or not same):
        journal.unpack(read_bytes(destination.store, runs[max(runs)], TASKS_FILE))
    return same


def _write_config(job: Job, setup: Setup, record: OpenRun) -> dict[str, Any]:
    config = setup.config.for_the_record(job.folder)
    (record.files / "config.yaml").write_text(as_yaml(config), encoding="utf-8")
    return config


def _record_setup(job: Job, setup: Setup, record: OpenRun) -> None:
    dataset, sample, writer = setup.parts.dataset, setup.study.data, record.writer
    config = _write_config(job, setup, record)
    if setup.parts.settings.max_minutes:  # a param cannot change, so these two wait for the end
        del config["max_minutes"]
        config["sweep"] = {key: value for key, value in config["sweep"].items() if key != "draws"}
    writer.log_config(config)
    writer.log_choices(setup.choices)
    writer.log_input(dataset.name, sample.digest, dataset.path)
    writer.log_tags(announce.tags(setup.parts, setup.study))


def _as_it_ran(job: Job, setup: Setup, record: OpenRun, curve: Curve) -> Setup:
    """Record the number of draws in place of a budget, and keep the tasks for more draws."""
    if setup.study.plan.has_draws:
        (record.files / TASKS_FILE).write_bytes(record.journal.packed())
    if not setup.parts.settings.max_minutes:
        return setup
    values = setup.config.values
    values = values | {"sweep": values["sweep"] | {"draws": curve.n_draws}, "max_minutes": None}
    setup = replace(setup, config=replace(setup.config, values=values))
    config = _write_config(job, setup, record)
    # mlflow run may have logged the draws that were asked for.
    record.writer.log_config(config | {"sweep.draws_made": curve.n_draws})
    return setup


def _compute(job: Job, setup: Setup, record: OpenRun, display: Display | None) -> Curve:
    settings, study = setup.parts.settings, setup.study
    announce.resuming(job.console, study, record.journal)
    with (
        workers_for(settings, job.jobs_at_once, study.work, job.console) as workers,
        nullcontext(display) if display else job.display() as shown,
    ):
        watch = partial(shown.watch, dataset=setup.parts.dataset)
        try:
            curve = evaluate(study, workers, record.journal, watch=watch)
        except FitError as error:
            if error.curve is not None:  # only the final model has failed
                write_curve_files(error.curve, record.files)
            raise
    source = replace(curve.source, notes=tuple(announce.data_notes(setup.parts, study)))
    advice = advice_for(setup.parts.dataset) if setup.parts.pick else ""
    model = replace(curve.model, label=setup.label, advice=advice)
    return replace(curve, model=model, source=source)


def _record_results(job: Job, setup: Setup, record: OpenRun, curve: Curve) -> Summary:
    settings = setup.parts.settings
    write_curve_files(curve, record.files)  # before anything else can fail
    summary = summarize(curve, settings.goal, settings.select)
    source = setup.parts.dataset.path
    for sentence in record_model(record.writer, curve, source=source, copy_to=record.outputs):
        job.console.say(sentence)
    announce.evaluation(job.console, curve)
    record.conclude(report_curve(summary, _title(setup)), settings.plot, _command(job, setup))
    if unmet := _unmet(setup, summary):
        record.writer.log_tags({UNMET_TAG: unmet})
    if any(failure.passing for failure in curve.failures):
        record.keep_tasks()
        job.console.say("resume=true tries the failed fits again.", even_if_brief=True)
    else:
        record.writer.log_tags({WORK_TAG: f"{setup.work}-{curve.n_draws}"})
    if setup.destination.parent_id is None:
        save_view(record.writer, [], [curve])
    return summary


def _unmet(setup: Setup, summary: Summary) -> str:
    """Return why the result fails ``require_goal``, if that is set."""
    if not setup.parts.settings.require_goal:
        return ""
    if summary.beats_chance is False:
        return "the model is not shown to beat chance"
    return "the goal is missed" if summary.goal_reached is False else ""


def _reuse(job: Job, setup: Setup, run: StoredRun) -> Result:
    """Answer from a run that has finished the same work."""
    destination, settings = setup.destination, setup.parts.settings
    curve = _stored_curve(setup, run)
    summary = summarize(curve, settings.goal, settings.select)
    report = report_curve(summary, _title(setup))
    job.console.say(f"{job.name} is already finished, as run {run.id}.", even_if_brief=True)
    announce.evaluation(job.console, curve)
    job.console.show(report, job.name)
    writer = RunWriter(destination.store, run.id, destination.experiment_id)
    if destination.parent_id:
        hand_to_parent(destination.store, destination.parent_id, run, job.name)
    else:
        save_view(writer, [], [curve])
    if settings.plot != PlotSettings():  # which the stored run may not have had
        report.save(job.outputs, build_look(settings.plot), Origin(_command(job, setup), run.id))
        show_files(job.outputs, job.console, job.folder)
    show_run(writer, job.console, job.folder)
    return Result(curve, summary, run.id, _unmet(setup, summary))


def _stored_curve(setup: Setup, run: StoredRun) -> Curve:
    """Return a run's curve with the sweep's own reporter, which is not stored."""
    curve = read_curve(setup.destination.store, run)
    return replace(curve, axis=replace(curve.axis, reporter=setup.study.plan.axis.reporter))


def _title(setup: Setup) -> str:
    settings, where = setup.parts.settings, getattr(setup.parts.settings.dataset, "where", {})
    filters = (f"{name}={','.join(values)}" for name, values in where.items() if name != FILE)
    return settings.plot.title or ", ".join(
        [f"{setup.label} on {setup.parts.dataset.name}", *filters]
    )


def _command(job: Job, setup: Setup) -> str:
    return command_for(setup.config.for_the_record(job.folder))

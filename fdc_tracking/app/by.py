"""``by``: a job for each file, or for each value of a column, under one parent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from fdc_tracking.app.config.record import (
    LONGEST_NAME,
    Config,
    choice_params,
    command_for,
    run_name,
)
from fdc_tracking.app.config.settings import Settings, read_settings
from fdc_tracking.app.config.values import as_yaml
from fdc_tracking.app.console import Console
from fdc_tracking.app.family import RunFamily, parent_run
from fdc_tracking.app.job import Job, OpenRun
from fdc_tracking.app.run import Setup, run_job, set_up
from fdc_tracking.app.signals import Reported
from fdc_tracking.curve import Curve
from fdc_tracking.data.files import LEAVE_ONE_OUT, names_several, separate_files
from fdc_tracking.data.load import values_of
from fdc_tracking.data.settings import FILE, DatasetSettings, FileSettings, as_key
from fdc_tracking.errors import ConfigError, DataError
from fdc_tracking.progress import Turn, Whole
from fdc_tracking.report.pools import Pool, pool
from fdc_tracking.tracking.runs import Destination
from fdc_tracking.tracking.store import StoredRun
from fdc_tracking.tracking.ui import save_view
from fdc_tracking.wording import with_short_numbers

MOST_VALUES = 500


@dataclass(frozen=True, eq=False)
class PoolResult:
    """What ``run`` returns under ``by``."""

    pool: Pool
    run_id: str  # the parent's
    unmet: str = ""  # the children that fail ``require_goal``

    @property
    def best_score(self) -> float:
        return self.pool.mean


def run_by(job: Job) -> PoolResult:
    """Run a child for each value of ``by``, and record their mean in a parent run."""
    with job.surroundings(), job.refusal_recorded():
        config = job.read_config()
        settings = read_settings(config.values)
        destination = job.destination_for(settings.tracking)
        children = _children(job, config, settings)
        ready = _set_up_first(children)
    by, recorded, pools = str(settings.by), config.for_the_record(job.folder), []
    data, label, choices = _describe(by, *ready.values())

    def conclude(record: OpenRun, runs: Sequence[StoredRun], failed: Sequence[StoredRun]) -> None:
        places = {child.name: place for place, child in enumerate(children)}
        runs = sorted(runs, key=lambda run: places.get(run.name, len(places)))
        family = RunFamily.read(destination.store, runs, failed)
        if by == FILE:
            _refuse_same_data(family.curves)
        pools.append(mean := pool(family.curves, settings.goal, by=by))
        report = family.pooled(mean, settings.plot.title, data)
        record.conclude(report, settings.plot, command_for(recorded))
        if not record.console.brief:  # a job of a multirun prints no link
            save_view(record.writer, runs, [mean.first])

    usual = settings.tracking.run_name or f"{run_name(settings, label, data)} by {by}"
    with parent_run(
        destination,
        job.console,
        folder=job.folder,
        outputs=job.outputs,
        name=job.name or usual[:LONGEST_NAME],
        params=recorded,
        resume=settings.resume,
        conclude=conclude,
    ) as parent:
        parent.writer.log_choices(choices | choice_params(recorded, job.picked))
        (parent.files / "config.yaml").write_text(as_yaml(recorded), encoding="utf-8")
        _run_each(children, ready, destination.for_children_of(parent.writer.id))
    return PoolResult(pools[0], parent.writer.id, parent.unmet)


def _refuse_same_data(curves: Mapping[str, Curve]) -> None:
    """Refuse a file's copy in another format, which only its loaded values give away."""
    first_with: dict[str, str] = {}
    for label, curve in curves.items():
        if (first := first_with.setdefault(curve.rows.data_digest, label)) != label:
            raise DataError(
                f"{label} has the same data as {first}, so its trials would count twice. "
                f"{LEAVE_ONE_OUT}"
            )


def _describe(by: str, first: Setup) -> tuple[str, str, dict[str, str]]:
    """Return the name of the data, and the first child's model and choices."""
    data = first.parts.dataset
    name = data.path.resolve().parent.name if by == FILE and data.path else data.name
    return name, first.label, first.choices


def _children(job: Job, config: Config, settings: Settings) -> list[Job]:
    by = str(settings.by)
    if isinstance(settings.dataset, dict):
        raise ConfigError(
            "by picks rows or units from a file, and a dataset._target_ has none. Sweep one of its "
            "arguments with -m, or pass your curves to pool() in Python."
        )
    values = _selections(settings.dataset, by, job.folder)
    if len(values) > MOST_VALUES:
        raise DataError(
            f"by={by} would make {len(values):,} runs, past the limit of {MOST_VALUES}. "
            "Name a column with fewer values, or keep some with dataset.where."
        )
    if by == FILE:
        stems = [str(Path(value).with_suffix("")) for value in values]
    else:
        stems = with_short_numbers([f"{by}={value}" for value in values])
    whole = job.whole or Whole(job.jobs_at_once)
    return [
        replace(
            job,
            outputs=job.outputs / str(number),
            console=Console(brief=True),
            read_config=partial(_keeping, config, values[value]),
            name=name[:LONGEST_NAME],
            parent_name=settings.tracking.run_name,
            turn=Turn(job.turn.number * len(values) + number, job.turn.jobs * len(values)),
            whole=whole,
            deserves_run=True,
        )
        for number, (value, name) in enumerate(zip(values, stems, strict=True))
    ]


def _selections(dataset: DatasetSettings, by: str, folder: Path) -> dict[str, dict[str, Any]]:
    """Return each value of ``by``, with the keys of ``dataset.where`` that its child changes."""
    if not (by == FILE and isinstance(dataset, FileSettings) and names_several(dataset, folder)):
        return {value: {by: value} for value in values_of(dataset, by, folder)}
    return {
        label: {key: list(own) for key, own in where.items() if own != dataset.where[key]}
        | {FILE: label}
        for label, where in separate_files(dataset, folder).items()
    }


def _keeping(config: Config, selection: Mapping[str, Any]) -> Config:
    """Return what a user would write to run this one child."""
    dataset = config.values["dataset"]
    own = {as_key(name): values for name, values in selection.items()}
    dataset = dataset | {"where": (dataset.get("where") or {}) | own}
    return replace(config, values=config.values | {"by": None, "dataset": dataset})


def _set_up_first(children: Sequence[Job]) -> dict[int, Setup]:
    """Set up the first child that can run. A slip that stops them all is raised, before any run."""
    refusals = []
    for place, child in enumerate(children):
        try:
            with child.surroundings():
                return {place: set_up(child)}
        except (ConfigError, DataError) as refusal:
            refusals.append(refusal)
    raise refusals[0]


def _run_each(children: Sequence[Job], ready: dict[int, Setup], destination: Destination) -> None:
    """Run the children. One that fails does not stop the others, unless the disk is full."""
    failures = []
    for place, child in enumerate(children):
        # Taken out, so that its data is freed before the next child loads.
        setup = replace(ready.pop(place), destination=destination) if place in ready else None
        try:
            with child.failure_told():
                run_job(replace(child, destination=destination), setup)
        except Reported as failure:
            failures.append(failure)
    if failures:
        raise failures[0]

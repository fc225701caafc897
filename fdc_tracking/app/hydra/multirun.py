"""A multirun's parent, and how its jobs learn of it."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from hydra.core.override_parser.types import Override
from omegaconf import DictConfig

from fdc_tracking.app.compare import data_of, log_comparison
from fdc_tracking.app.config.command import with_choices
from fdc_tracking.app.config.names import choice_params, parent_name
from fdc_tracking.app.config.record import Reference, absolute
from fdc_tracking.app.config.settings import Plot, Tracking
from fdc_tracking.app.console import Console
from fdc_tracking.app.hydra.arguments import COMMAND_VARIABLE
from fdc_tracking.app.hydra.configs import as_written, blank_secrets, resolved, unescaped
from fdc_tracking.app.hydra.overrides import jobs_at_once, overrides_of, swept_text, value_text
from fdc_tracking.app.hydra.secrets import choices_of
from fdc_tracking.app.parent import parent_run
from fdc_tracking.app.process.workers import tie_launchers_workers
from fdc_tracking.app.recording import Recording, open_destination
from fdc_tracking.environment import environment
from fdc_tracking.redaction import learn_secrets, redact_config
from fdc_tracking.sections import read_section
from fdc_tracking.tracking.families import jobs_of
from fdc_tracking.tracking.stored_run import StoredRun

VARIABLE = "FDC_MULTIRUN"  # the environment reaches the jobs of every launcher


@dataclass(frozen=True)
class Multirun:
    uri: str
    experiment_id: str
    parent_id: str
    run_name: str | None
    swept_keys: list[str]
    jobs_at_once: int

    @classmethod
    def current(cls) -> "Multirun | None":
        return cls(**json.loads(os.environ[VARIABLE])) if VARIABLE in os.environ else None


@contextmanager
def around_multirun(config: DictConfig) -> Iterator[None]:
    """``config`` is Hydra's, composed without the swept values."""
    folder, console = Path(config.hydra.runtime.cwd), Console()
    tracking = read_section(Tracking, resolved(config.tracking), "tracking.")
    plot = read_section(Plot, resolved(config.plot) if "plot" in config else {}, "plot.")
    learn_secrets(tracking.uri)
    destination = open_destination(tracking, folder)
    overrides = overrides_of(config)
    swept = [override for override in overrides if override.is_sweep_override()]
    blank_secrets(config)  # it is saved as multirun.yaml; each job composes its own afresh
    if "Slurm" in config.hydra.launcher["_target_"] and destination.store.file:
        console.say("Jobs on other machines need a tracking server. See docs/scaling.md.")
    tie_launchers_workers()
    # Where the goal is swept, no single one holds for the comparison.
    goal = config.get("goal") if isinstance(config.get("goal"), int | float) else None
    params = {each.key_or_group: value_text(each) for each in overrides}
    if params.get("dataset") == "file":
        del params["dataset"]  # the jobs tell the file's name

    name = parent_name("multirun", _data_foreseen(config, swept), swept_text(swept))

    def conclude(record: Recording, runs: Sequence[StoredRun]) -> None:
        if not (tracking.run_name or destination.given_name):
            jobs = jobs_of(record.writer.store, record.writer.id)  # the failed ones too
            record.writer.rename(parent_name("multirun", data_of(jobs), swept_text(swept)))
        log_comparison(record, runs, goal, plot, _command(config, overrides, folder))

    with parent_run(
        destination,
        console,
        folder=folder,
        outputs=folder / config.hydra.sweep.dir,
        name=tracking.run_name or name,
        params=redact_config(params),
        conclude=conclude,
        resume=bool(config.get("resume")),
    ) as parent:
        multirun = Multirun(
            destination.store.uri,
            destination.experiment_id,
            parent.writer.id,
            tracking.run_name,
            [override.key_or_group for override in swept],
            jobs_at_once(config.hydra.launcher, swept),
        )
        with environment({VARIABLE: json.dumps(asdict(multirun))}):
            yield


def _command(config: DictConfig, overrides: Sequence[Override], folder: Path) -> str:
    """Return the command as it was typed, with data paths that hold from any folder."""
    given = {override.key_or_group: override for override in overrides}
    swept = {key for key, override in given.items() if override.is_sweep_override()}
    written, paths = as_written(config), {}
    for group in ("dataset", "holdout"):
        key, section = f"{group}.path", written.get(group) or {}
        if key in given:
            choices = unescaped(choices_of(str(given[key].input_line)))
        elif swept & {group, "experiment"} or not section.get("path"):
            continue  # each job's config file may have its own
        else:
            choices = unescaped([section["path"]])
        if any(choices) and not any(isinstance(path, Reference) for path in choices):
            paths[key] = [path and absolute(path, folder) for path in choices]
    return with_choices(os.environ.get(COMMAND_VARIABLE, ""), paths)


def _data_foreseen(config: DictConfig, swept: Sequence[Override]) -> list[str]:
    """Nothing, where only the jobs can tell."""
    deciding = {"dataset", "dataset.path", "dataset._target_", "dataset.where.file", "experiment"}
    if deciding & {override.key_or_group for override in swept}:
        return []
    params = choice_params(as_written(config), dict(config.hydra.runtime.choices))
    return [params.get("dataset", "")]

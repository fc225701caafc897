"""A multirun: its overrides, its parent run, and how its jobs learn of it."""

import json
import math
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from joblib import effective_n_jobs
from omegaconf import DictConfig

from fdc_tracking.app.config.record import (
    LONGEST_NAME,
    SECRET_VARIABLE,
    Reference,
    absolute,
    choice_params,
    parent_name,
    with_choices,
)
from fdc_tracking.app.config.settings import PlotSettings, TrackingSettings
from fdc_tracking.app.config.values import as_written, blank_secrets, resolved, unescaped
from fdc_tracking.app.console import Console
from fdc_tracking.app.family import RunFamily, data_of, parent_run, record_comparison
from fdc_tracking.app.hydra.arguments import COMMAND_VARIABLE, choices_of
from fdc_tracking.app.job import OpenRun, open_destination
from fdc_tracking.app.signals import GoalMissed
from fdc_tracking.app.workers import tie_launchers_workers
from fdc_tracking.data.settings import from_key
from fdc_tracking.errors import ConfigError
from fdc_tracking.process import environment
from fdc_tracking.redaction import HIDDEN, learn_secrets, redact_config
from fdc_tracking.sections import read_section
from fdc_tracking.tracking.families import earlier_first
from fdc_tracking.tracking.store import StoredRun
from fdc_tracking.wording import with_short_numbers

VARIABLE = "FDC_MULTIRUN"  # the environment reaches the jobs of every launcher

_SET_ASIDE = re.compile(rf"'?(\$\{{oc\.decode:)?\$\{{oc\.env:{SECRET_VARIABLE}\d+\}}(?(1)\}})'?")
_SAY_ENOUGH_ALONE = ("estimator", "dataset", "experiment", "dataset.path", "estimator._target_")


@dataclass(frozen=True)
class Multirun:
    uri: str
    experiment_id: str
    parent_id: str
    run_name: str | None
    swept_keys: list[str]
    jobs_at_once: int
    jobs: int | None  # in all, where that and how many run at once are known

    @classmethod
    def current(cls) -> "Multirun | None":
        return cls(**json.loads(os.environ[VARIABLE])) if VARIABLE in os.environ else None


@contextmanager
def around_multirun(config: DictConfig) -> Iterator[None]:
    """Keep a parent run open around the jobs. ``config`` lacks the swept values."""
    folder, console = Path(config.hydra.runtime.cwd), Console()
    tracking = read_section(TrackingSettings, resolved(config.tracking), "tracking.")
    plot = read_section(PlotSettings, resolved(config.plot) if "plot" in config else {}, "plot.")
    learn_secrets(tracking.uri)
    destination = open_destination(tracking, folder)
    overrides = _overrides_of(config)
    swept = [override for override in overrides if override.is_sweep_override()]
    blank_secrets(config)  # it is saved as multirun.yaml; each job composes its own afresh
    is_on_slurm = "Slurm" in config.hydra.launcher["_target_"]
    if is_on_slurm and destination.store.file:
        console.say("Jobs on other machines need a tracking server. See docs/scaling.md.")
    tie_launchers_workers()
    # Where the goal is swept, no single one holds for the comparison.
    goal = config.get("goal") if isinstance(config.get("goal"), int | float) else None
    params = {each.key_or_group: _value_text(each) for each in overrides}
    if params.get("dataset") == "file":
        del params["dataset"]  # the jobs tell the file's name

    name = parent_name("multirun", _data_foreseen(config, swept), _swept_text(swept))

    def conclude(record: OpenRun, runs: Sequence[StoredRun], failed: Sequence[StoredRun]) -> None:
        writer, title = record.writer, record.name
        if not (tracking.run_name or destination.given_name):
            title = parent_name("multirun", data_of([*runs, *failed]), _swept_text(swept))
            writer.rename(title)
        family = RunFamily.read(writer.store, earlier_first(runs), failed)
        report = family.compared(goal, plot.title or title, writer.store.get(writer.id))
        command = _command(config, overrides, folder)
        record_comparison(record, family, report, plot, command)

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
            None if is_on_slurm else config.hydra.sweeper.get("n_trials", _count_of_jobs(swept)),
        )
        with environment({VARIABLE: json.dumps(asdict(multirun))}):
            yield
    if parent.unmet:
        raise GoalMissed(parent.unmet)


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
    """Return the name of the data, or nothing where only the jobs can tell."""
    deciding = {"dataset", "dataset.path", "dataset._target_", "dataset.where.file", "experiment"}
    if deciding & {override.key_or_group for override in swept}:
        return []
    params = choice_params(as_written(config), dict(config.hydra.runtime.choices))
    return [params.get("dataset", "")]


def _overrides_of(config: DictConfig) -> list[Override]:
    """Return the overrides of the command line, over the sweeper's own."""
    params = config.hydra.sweeper.get("params")
    lines = [f"{key}={value}" for key, value in (as_written(params) if params else {}).items()]
    parsed = OverridesParser.create().parse_overrides(
        lines + as_written(config.hydra.overrides.task)
    )
    for override in parsed:
        key = override.key_or_group
        if override.is_sweep_override() and key in ("tracking.uri", "tracking.experiment"):
            raise ConfigError(f"{key} cannot be swept: every job is recorded beside its parent.")
    return list({override.key_or_group: override for override in parsed}.values())


def _value_text(override: Override) -> str:
    """Return an override's value without the quotes and escapes that got it past Hydra."""
    if override.is_sweep_override():
        text = str(override.input_line).partition("=")[2]
    else:
        text = str(override.value()).replace("\\${", "${")
    return _SET_ASIDE.sub(HIDDEN, text)


def _swept_text(swept: Sequence[Override]) -> str:
    return " ".join(f"{from_key(each.key_or_group)}={_value_text(each)}" for each in swept)


def job_name(overrides: Sequence[str], swept_keys: Sequence[str]) -> str:
    """Return what sets one job apart, such as ``svc C=10``."""
    words = []
    for override in OverridesParser.create().parse_overrides(list(overrides)):
        key, text = override.key_or_group, _value_text(override)
        if key in swept_keys and key in _SAY_ENOUGH_ALONE:
            words.append(text.rpartition("." if key.endswith("_target_") else "/")[2])
        elif key in swept_keys:
            words.append(f"{from_key(key.rpartition('.')[2])}={with_short_numbers([text])[0]}")
    return " ".join(words)[:LONGEST_NAME]


def _count_of_jobs(swept: Sequence[Override]) -> int | None:
    # A glob needs Hydra's loader to be counted, and an interval has no count.
    countable = all(o.is_discrete_sweep() and "glob(" not in str(o.input_line) for o in swept)
    return math.prod(len(list(o.sweep_string_iterator())) for o in swept) if countable else None


def jobs_at_once(launcher: DictConfig, swept: Sequence[Override]) -> int:
    """Return how many jobs share this machine's cores."""
    jobs = _count_of_jobs(swept) or 2**16
    if "Joblib" in launcher["_target_"]:
        return int(min(jobs, effective_n_jobs(launcher.n_jobs)))
    return jobs if "LocalLauncher" in launcher["_target_"] else 1

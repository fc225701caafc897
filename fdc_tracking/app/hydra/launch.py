"""Handing the command line to Hydra, and its errors back to the user."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from fdc_tracking.app.config.settings import Settings
from fdc_tracking.app.hydra.arguments import COMMAND_VARIABLE, Arguments, read_arguments
from fdc_tracking.app.hydra.workarounds import (
    STANDING_OVERRIDES,
    run_hydra,
    with_users_config_first,
)
from fdc_tracking.choices import CONFIG_FOLDER
from fdc_tracking.errors import ConfigError, did_you_mean

_OF_THIS_TIME = ("resume=", "tracking.", "hydra.sweep.dir=")  # no part of a rerun


def launch(typed: list[str]) -> None:
    arguments = read_arguments(typed)
    ours = str(CONFIG_FOLDER)
    kept = (word for word in arguments.shown if not word.startswith(_OF_THIS_TIME))
    variables = {**arguments.secrets, COMMAND_VARIABLE: shlex.join(["fdc", *kept])}
    with _explained():
        run_hydra(_task, ours, _hydra_argv(arguments, ours), variables)


def _task(config: DictConfig) -> float:
    """Run one job, and return ``best_score`` for Hydra's sweepers to optimise."""
    from fdc_tracking.app.hydra.jobs import run_hydra_job

    return run_hydra_job(config)


def _hydra_argv(arguments: Arguments, ours: str) -> list[str]:
    options = with_users_config_first(arguments.options)
    given = {override.partition("=")[0] for override in arguments.overrides}
    overrides = [f"{key}={value}" for key, value in STANDING_OVERRIDES.items() if key not in given]
    if folder := options.get("--config-path"):
        path = Path(folder).resolve()
        if path.is_file():
            path, options["--config-name"] = path.parent, path.name
        options["--config-path"] = str(path)
        overrides.append(f"hydra.searchpath=[{ours!r}]")
    words = [name if value is None else f"{name}={value}" for name, value in options.items()]
    return ["fdc", *overrides, *arguments.overrides, *words]


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except MissingConfigException as error:
        raise ConfigError(_missing_config(error)) from error
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        raise ConfigError(_bad_config(error)) from error


def _missing_config(error: MissingConfigException) -> str:
    group, _, name = (error.missing_cfg_file or "").rpartition("/")
    if group == "hydra/launcher" and name.startswith("submitit"):
        return "this launcher needs the slurm extra. Run: pip install hydra-submitit-launcher"
    if (group, name) == ("hydra/sweeper", "optuna"):
        return "this sweeper needs the optuna extra. Run: pip install hydra-optuna-sweeper"
    if group == "cv" and name.isdigit():
        return f"cv names a way to split. For {name} folds, write cv.folds={name}."
    if group and error.options:
        return f"there is no {group} {name!r}. {did_you_mean(name, error.options)}"
    return " ".join(str(error).partition("Config search path")[0].split())


def _bad_config(error: Exception) -> str:
    text = " ".join(str(error).split())
    if unknown := re.match(r"Could not override '([\w./]+)'", text):
        key = unknown[1]
        if key == "experiment":
            return "this config has no experiment group. Start from ours, without --config-path."
        return f"there is no key {key!r}. {did_you_mean(key, [*Settings.keys(), 'experiment'])}"
    if ambiguous := re.match(r"Ambiguous value for argument '\+*([^=]*)=(.*?)' 1\.", text):
        key, value = ambiguous.groups()
        return f"{key}={value} has several values. Add -m to run each, or write '{key}=[{value}]'."
    if swept := re.match(r"Sweep parameters '\+*(.*)' requires --multirun", text):
        return f"{swept[1]} has several values. Add -m to run each, or list them in brackets."
    if isinstance(error, HydraException) and error.__cause__:
        text += f": {str(error.__cause__).splitlines()[0]}"
    return re.sub(r" (See https://hydra\S+|full_key:.*)", "", text)

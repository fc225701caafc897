"""Handing the command line to Hydra, and its errors back to the user."""

import argparse
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr
from pathlib import Path
from typing import Any, TextIO
from unittest.mock import patch

import hydra
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from fdc_tracking.app.arguments import Arguments, read_arguments
from fdc_tracking.app.multirun import multirun_if_any
from fdc_tracking.app.settings import Settings
from fdc_tracking.errors import ConfigError, did_you_mean

PACKAGED_CONFIGS = "pkg://fdc_tracking.conf"
# Given on the command line, so that they also hold under a user's own primary config.
_HYDRA_SETTINGS = {
    "++hydra.callbacks.fdc._target_": "fdc_tracking.app.multirun.OpenParent",
    "hydra.output_subdir": "null",  # Hydra's copy of the config would keep any password
    "hydra/job_logging": "none",
    "hydra/hydra_logging": "none",
}


def job(config: DictConfig) -> float:
    """One run. Returns ``best_score``, for Hydra's sweepers to optimise."""
    from fdc_tracking.app.job import run_job

    return run_job(config)


def launch(typed: list[str], configs: Path | None) -> None:
    arguments = read_arguments(typed)
    ours = str(configs) if configs else PACKAGED_CONFIGS
    with (
        _as_process(_hydra_argv(arguments, ours), arguments.secrets),
        multirun_if_any(),
        _explained(),
    ):
        hydra.main(ours, "config", version_base="1.3")(job)()


def _hydra_argv(arguments: Arguments, ours: str) -> list[str]:
    options = dict(arguments.options)
    given = {override.partition("=")[0] for override in arguments.overrides}
    overrides = [f"{key}={value}" for key, value in _HYDRA_SETTINGS.items() if key not in given]
    if name := options.get("--config-name"):
        # Our config.yaml would hide the user's, since Hydra searches its own folder first.
        folder = options.get("--config-dir")
        if folder and Path(name).stem == "config" and Path(folder, "config.yaml").is_file():
            options["--config-path"] = options.pop("--config-dir")
    if folder := options.get("--config-path"):
        path = Path(folder).resolve()
        if path.is_file():
            path, options["--config-name"] = path.parent, path.name
        options["--config-path"] = str(path)
        overrides.append(f"hydra.searchpath=[{ours!r}]")
    words = [name if value is None else f"{name}={value}" for name, value in options.items()]
    return ["fdc", *overrides, *arguments.overrides, *words]


@contextmanager
def _as_process(argv: list[str], secrets: dict[str, str]) -> Iterator[None]:
    """``hydra.main`` reads nothing but the process's own arguments and environment."""
    with ExitStack() as stack:
        stack.enter_context(patch.object(sys, "argv", argv))
        stack.enter_context(patch.dict(os.environ, secrets, HYDRA_FULL_ERROR="1"))
        stack.enter_context(redirect_stderr(_WithoutEcho(sys.stderr)))
        if sys.version_info >= (3, 14):
            # argparse now checks help texts at once, and one of Hydra 1.3's is no string.
            stack.enter_context(
                patch.object(argparse.ArgumentParser, "add_argument", _add_argument)
            )
        yield


class _WithoutEcho:
    """Hydra repeats a failed job's overrides, with no way to ask it not to. We name the cause."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        is_echo = text.startswith("Error executing job with overrides")
        return len(text) if is_echo else self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


_plain_add_argument = argparse.ArgumentParser.add_argument


def _add_argument(parser: argparse.ArgumentParser, *names: Any, **options: Any) -> Any:
    if not isinstance(options.get("help", ""), str | None):
        options["help"] = "Install or uninstall shell completion"
    return _plain_add_argument(parser, *names, **options)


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

"""The config groups, and the files that hold their choices."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from fdc_tracking.errors import ConfigError, did_you_mean

TARGET = "_target_"
_SEED = "${oc.select:seed,0}"  # as the choices write it

_PACKAGE = Path(__file__).resolve().parent
# A wheel holds the configs inside the package. In a checkout, installed or not, they are beside it.
CONFIG_FOLDER = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.with_name("conf")


def primary() -> dict[str, Any]:
    """Return the keys of ``config.yaml``, with each group's default choice under its name."""
    config = _read(CONFIG_FOLDER / "config.yaml")
    del config["hydra"]
    return config


@cache
def groups() -> Mapping[str, str | None]:
    """Return each group's default choice."""
    return {key: value for key, value in primary().items() if (CONFIG_FOLDER / key).is_dir()}


def choices(group: str) -> list[str]:
    listed = (CONFIG_FOLDER / group).iterdir()
    return sorted(file.name.removesuffix(".yaml") for file in listed if file.is_file())


def read_choice_file(group: str, name: str) -> dict[str, Any]:
    file = CONFIG_FOLDER / group / f"{name}.yaml"
    if not file.is_file():
        raise ConfigError(f"there is no {group} {name!r}. {did_you_mean(name, choices(group))}")
    return _read(file)


def read_seeded_choice(group: str, name: str, seed: Any) -> dict[str, Any]:
    """Return a choice's keys, with ``seed`` where they refer to it."""
    keys = read_choice_file(group, name)
    return {key: seed if value == _SEED else value for key, value in keys.items()}


def _read(file: Path) -> dict[str, Any]:
    """Return a file's keys and defaults. Beside other keys of its group, a choice is ``name``."""
    config: dict[str, Any] = yaml.safe_load(file.read_text(encoding="utf-8"))
    for entry in config.pop("defaults", ()):
        for line, choice in entry.items() if isinstance(entry, dict) else ():
            group = line.removeprefix("override /")
            config[group] = {"name": choice, **config[group]} if group in config else choice
    return config

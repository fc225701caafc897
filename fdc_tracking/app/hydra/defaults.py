"""A partial config, completed without Hydra's global state, which may be the user's own app's."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from omegaconf import DictConfig, OmegaConf

from fdc_tracking.app.config.choices import groups, primary, read_choice_file
from fdc_tracking.app.hydra.arguments import holds_names
from fdc_tracking.app.hydra.configs import as_written, escaped, resolved, under
from fdc_tracking.errors import ConfigError


def with_defaults(cfg: Mapping[Any, Any]) -> tuple[DictConfig, dict[str, Any]]:
    """The whole config, and the user's part of it as it was written."""
    if not isinstance(cfg, Mapping):
        raise ConfigError(f"run takes a dict or a DictConfig, not a {type(cfg).__name__}.")
    if isinstance(cfg, DictConfig):  # it may refer to keys of the app's config around it
        if "hydra" in cfg:
            cfg = OmegaConf.masked_copy(cfg, [str(key) for key in cfg if key != "hydra"])
        given, written = _nested(escaped(resolved(cfg))), _nested(as_written(cfg))
    else:
        given = written = _nested(_plain(cfg, ""))
    config, preset = primary(), given.pop("experiment", None)
    del config["experiment"]
    for layer in (_preset(preset) if preset else {}, given):
        for key, value in layer.items():
            is_group = key in groups()
            config[key] = (
                _chosen(key, config[key], value) if is_group else _merged(config.get(key), value)
            )
    for group in groups().keys() & config.keys():
        config[group] = _chosen(group, config[group], {})
    return OmegaConf.create(config), written


def _preset(name: str) -> dict[str, Any]:
    preset = read_choice_file("experiment", name)
    if "hydra" in preset:
        raise ConfigError(f"the preset {name} is several jobs. Use: fdc experiment={name}")
    return preset


def _chosen(group: str, before: Any, given: Any) -> Any:
    """``before`` and ``given`` are each the name of a choice, or keys."""
    given = {"name": given} if isinstance(given, str) else {} if given is None else given
    if not isinstance(given, dict):
        hint = f" For {given} folds, write {{'folds': {given}}}." * (group == "cv")
        raise ConfigError(f"{group} is {given!r}. Give the name of a choice, or keys.{hint}")
    if "_target_" in given:
        return given
    keys = dict(given)
    name = keys.pop("name", "file" if group == "dataset" and "path" in keys else None)
    base = name or before
    return _merged(read_choice_file(group, base) if isinstance(base, str) else base, keys)


def _merged(base: Any, over: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(over, dict)):
        return over
    return base | {key: _merged(base.get(key), value) for key, value in over.items()}


def _nested(config: dict[str, Any]) -> dict[str, Any]:
    """With each key such as ``sweep.draws`` inside its section."""
    nested: dict[str, Any] = {}
    for key, value in sorted(config.items(), key=lambda item: "." in str(item[0])):
        ((section, value),) = under(str(key), value).items()
        before = nested.get(section)
        nested[section] = _merged({"name": before} if isinstance(before, str) else before, value)
    return nested


def _plain(value: Any, key: str) -> Any:
    """Only what a YAML file can hold, since the recorded config has to run again."""
    if isinstance(value, Mapping):
        return {name: _plain(item, f"{key}.{name}".lstrip(".")) for name, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple | range) or OmegaConf.is_list(value):
        return [_plain(item, key) for item in value]
    if isinstance(value, str | os.PathLike):
        is_name = holds_names(key) and "${oc.env:" not in str(value)
        return escaped(os.fspath(value)) if is_name else os.fspath(value)
    if value is None or isinstance(value, int | float):
        return value
    raise ConfigError(
        f"{key} is a {type(value).__name__}, which a config cannot hold. Name its class as "
        "{'_target_': 'module.Class', ...}, or pass objects to compute_curve and log_curve."
    )

"""A composed config as plain values, and back to YAML."""

import os
import re
from contextlib import suppress
from typing import Any

from omegaconf import DictConfig, OmegaConf, read_write
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException
from yaml import YAMLError

from fdc_tracking.app.config.record import SECRET_VARIABLE, Config, Reference, escaped, map_leaves
from fdc_tracking.errors import ConfigError
from fdc_tracking.redaction import learn_secrets, redact_config


def read_config(config: DictConfig, written: dict[str, Any] | None = None) -> Config:
    """Resolve a config and learn its secrets. ``written`` is the user's part, if not all is."""
    written = as_written(config) if written is None else written
    variables = re.findall(rf"oc\.env:\s*(?!{SECRET_VARIABLE})(\w+)", repr(written))
    learn_secrets([written, {name: os.environ.get(name) for name in variables}])
    values = resolved(config)
    _learn_config_secrets(values)
    return Config(values, written)


def _learn_config_secrets(values: dict[str, Any]) -> None:
    learn_secrets(values)
    if isinstance(sweep := values.get("sweep"), dict):
        learn_secrets(sweep.get("grid"), sweep.get("param"))


def resolved(config: DictConfig) -> dict[str, Any]:
    try:
        values: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    except MissingMandatoryValue as error:
        raise ConfigError(f"{error.full_key} is not set. Add {error.full_key}=...") from error
    except OmegaConfBaseException as error:
        cause = str(error).splitlines()[0]
        raise ConfigError(f"{error.full_key} cannot be resolved. {cause}") from error
    return dict(values)


def as_written(config: Any) -> Any:
    """Return plain values, with interpolations as they were written."""
    return OmegaConf.to_container(config, resolve=False)


def blank_secrets(config: DictConfig) -> None:
    """Hide the secrets in place, in a config that Hydra or its launcher will write to disk."""
    written = {key: value for key, value in as_written(config).items() if key != "hydra"}
    _learn_config_secrets(written)
    with read_write(config):
        for key, value in redact_config(written).items():
            if value != written[key]:
                OmegaConf.update(config, key, value, merge=False)


def as_yaml(config: dict[str, Any]) -> str:
    return OmegaConf.to_yaml(escaped(config))


def from_yaml(text: str) -> dict[str, Any]:
    """Return the config that ``as_yaml`` wrote."""
    config: dict[str, Any] = unescaped(as_written(OmegaConf.create(text)))
    return config


def unescaped(value: Any) -> Any:
    """Undo ``escaped``."""
    return map_leaves(_unescaped_leaf, value)


def _unescaped_leaf(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if re.search(r"(?<!\\)\$\{", value):
        return Reference(value)
    return re.sub(r"(\\*)\\\$\{", lambda match: match[1][::2] + "${", value)


def typed_value(text: str) -> Any:
    """Return a number, a flag or null as such, and anything else as the text that it is."""
    with suppress(OmegaConfBaseException, YAMLError):
        value = as_written(OmegaConf.from_dotlist([f"key={text}"]))["key"]
        if value is None or isinstance(value, int | float):
            return value
    return text


def under(key: str, value: Any) -> Any:
    """Return a config that holds ``value`` at a dotted key."""
    for part in reversed(key.split(".")):
        value = {part: value}
    return value

"""Hydra's configs as plain values, and back to YAML."""

from pathlib import Path
from typing import Any

from omegaconf import DictConfig, OmegaConf, read_write
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from fdc_tracking.app.arguments import escape_interpolations
from fdc_tracking.errors import ConfigError
from fdc_tracking.redaction import redact, redact_config


def resolved(config: DictConfig) -> dict[str, Any]:
    try:
        values: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    except MissingMandatoryValue as error:
        raise ConfigError(f"{error.full_key} is not set. Add {error.full_key}=...") from error
    except OmegaConfBaseException as error:
        cause = str(error).splitlines()[0]
        raise ConfigError(f"{error.full_key} cannot be resolved. {cause}") from error
    return dict(values)


def as_typed(config: Any) -> Any:
    """Plain values, with interpolations as they were written."""
    return OmegaConf.to_container(config, resolve=False)


def for_the_record(config: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Without secrets, and with a data path that holds from any folder."""
    record: dict[str, Any] = redact_config(config)
    if path := config["dataset"].get("path"):
        record["dataset"]["path"] = str((folder / Path(str(path)).expanduser()).resolve())
    uri = config.get("tracking", {}).get("uri")
    if uri and redact(uri) != uri:
        record["tracking"]["uri"] = None  # a rerun is better off with the environment's
    return record


def hide_secrets(config: DictConfig) -> None:
    """Hydra saves a multirun's config as ``multirun.yaml``. Each job composes its own afresh."""
    typed = {key: value for key, value in as_typed(config).items() if key != "hydra"}
    with read_write(config):
        for key, value in redact_config(typed).items():
            if value != typed[key]:
                OmegaConf.update(config, key, value, merge=False)


def as_yaml(config: dict[str, Any]) -> str:
    def escaped(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: escaped(item) for key, item in value.items()}
        if isinstance(value, list):
            return [escaped(item) for item in value]
        return escape_interpolations(value) if isinstance(value, str) else value

    return OmegaConf.to_yaml(escaped(config))

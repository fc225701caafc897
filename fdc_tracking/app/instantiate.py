"""Objects from ``_target_`` configs, with each value in the type that scikit-learn expects."""

import inspect
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from hydra.utils import get_object

from fdc_tracking.errors import ConfigError, cause_of, did_you_mean

# As people who think in Python write them. Lower-case "none" is a real value of some parameters.
_SPELLED = {"None": None, "inf": float("inf"), "-inf": float("-inf")}


def instantiate(config: Mapping[str, Any], key: str) -> Any:
    """``key`` is where ``config`` stands, for messages."""
    values = {name: value for name, value in config.items() if not _is_reserved(name)}
    target = _locate(config.get("_target_"), key)
    parameters = inspect.signature(target).parameters
    open_ended = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    for name in values:
        if name not in parameters and not open_ended:
            raise ConfigError(
                f"{target.__name__} has no parameter {name!r}. {did_you_mean(name, parameters)}"
            )
    defaults = {name: parameter.default for name, parameter in parameters.items()}
    arguments = as_value(config.get("_args_", []), key)
    keywords = {k: as_value(v, f"{key}.{k}", defaults.get(k)) for k, v in values.items()}
    if config.get("_partial_"):
        return partial(target, *arguments, **keywords)
    try:
        return target(*arguments, **keywords)
    except Exception as error:
        raise ConfigError(f"{key} cannot be built. {cause_of(error)}") from error


def as_value(value: Any, key: str, default: Any = None) -> Any:
    """``default`` is the parameter's own, which shows where a list must be a tuple."""
    if isinstance(value, Mapping):
        if "_target_" in value:
            return instantiate(value, key)
        return {name: as_value(item, key) for name, item in value.items()}
    if isinstance(value, list):
        items = [as_value(item, key) for item in value]
        # A named step, as a Pipeline or ColumnTransformer takes it.
        is_step = len(items) > 1 and isinstance(items[0], str) and hasattr(items[1], "fit")
        return tuple(items) if is_step or isinstance(default, tuple) else items
    return _SPELLED.get(value, value) if isinstance(value, str) else value


def targets_in(config: Any) -> Iterator[Any]:
    """Every class and function that ``config`` names."""
    if isinstance(config, Mapping):
        if "_target_" in config:
            yield _locate(config["_target_"], "estimator")
        config = list(config.values())
    if isinstance(config, list):
        for item in config:
            yield from targets_in(item)


def _is_reserved(name: Any) -> bool:
    return name in ("_target_", "_args_", "_partial_", "_convert_", "_recursive_")


def _locate(path: Any, key: str) -> Any:
    try:
        target = get_object(str(path))
    except (ImportError, ValueError) as error:
        module, _, name = str(path).rpartition(".")
        try:
            names = [name for name in dir(get_object(module)) if not name.startswith("_")]
            advice = did_you_mean(name, names)
        except (ImportError, ValueError):
            advice = f"Give module.Class, installed or in this folder. {cause_of(_root(error))}"
        raise ConfigError(f"{key}._target_ {path!r} cannot be imported. {advice}") from error
    if not callable(target):
        raise ConfigError(f"{key}._target_ {path!r} is no class. Give it as module.Class.")
    return target


def _root(error: BaseException) -> BaseException:
    return _root(error.__cause__) if error.__cause__ else error

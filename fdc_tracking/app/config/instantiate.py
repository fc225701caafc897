"""Objects from ``_target_`` configs, with each value in the type that scikit-learn expects."""

import inspect
import pkgutil
from collections.abc import Iterator, Mapping
from functools import partial
from importlib import import_module, invalidate_caches
from typing import Any

from fdc_tracking.compute.tasks.sources import own_sources
from fdc_tracking.errors import ConfigError, FdcError, cause_of, did_you_mean

TARGET = "_target_"
_RESERVED = (TARGET, "_args_", "_partial_", "_convert_", "_recursive_")
# As people who think in Python write them. Lower-case "none" is a real value of some parameters.
_SPELLED = {"None": None, "inf": float("inf"), "-inf": float("-inf")}


def instantiate(config: Mapping[str, Any], key: str) -> Any:
    """``key`` is where ``config`` stands, for messages."""
    target = locate(config.get(TARGET), f"{key}.{TARGET}")
    keywords = keywords_for(target, config, key)
    arguments = as_value(config.get("_args_", []), key)
    if config.get("_partial_"):
        return partial(target, *arguments, **keywords)
    try:
        return target(*arguments, **keywords)
    except FdcError:
        raise
    except Exception as error:
        raise ConfigError(f"{key}: {config[TARGET]} raised {cause_of(error)}") from error


def keywords_for(target: Any, config: Mapping[str, Any], key: str) -> dict[str, Any]:
    """The settings of ``config``, as arguments of ``target``."""
    values = {name: value for name, value in config.items() if name not in _RESERVED}
    parameters = inspect.signature(target).parameters
    open_ended = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    for name in values:
        if name not in parameters and not open_ended:
            raise ConfigError(
                f"{target.__name__} has no parameter {name!r}. {did_you_mean(name, parameters)}"
            )
    defaults = {name: parameter.default for name, parameter in parameters.items()}
    return {k: as_value(v, f"{key}.{k}", defaults.get(k)) for k, v in values.items()}


def as_value(value: Any, key: str, default: Any = None) -> Any:
    """``default`` is the parameter's own, which shows where a list must be a tuple."""
    if isinstance(value, Mapping):
        if TARGET in value:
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
        if TARGET in config:
            yield locate(config[TARGET], TARGET)
        config = list(config.values())
    if isinstance(config, list):
        for item in config:
            yield from targets_in(item)


def locate(path: Any, key: str) -> Any:
    """The class or function at ``module.name``."""
    module, _, name = str(path).rpartition(".")
    invalidate_caches()  # its file may be newer than this process
    try:
        owner = _module_or_class(module or name)
    except Exception as error:
        advice = "Give module.name, installed or in this folder. " * isinstance(error, ImportError)
        raise ConfigError(
            f"{key} {path!r} cannot be imported. {advice}{cause_of(error)}"
        ) from error
    own_sources([module])  # as they are now, which is as they were loaded
    if module and not hasattr(owner, name):
        advice = did_you_mean(name, (name for name in dir(owner) if not name.startswith("_")))
        raise ConfigError(f"{key} {path!r} cannot be imported. {advice}")
    if not (module and callable(target := getattr(owner, name))):
        raise ConfigError(f"{key} {path!r} is no class or function. Give it as module.name.")
    return target


def _module_or_class(path: str) -> Any:
    try:
        return import_module(path)
    except ModuleNotFoundError as error:
        try:
            return pkgutil.resolve_name(path)
        except (ImportError, AttributeError):
            raise error from None

"""The dataset, folds and scorers that settings name, and the objects of a ``_target_``."""

import inspect
import pkgutil
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from importlib import import_module, invalidate_caches
from pathlib import Path
from typing import Any

from fdc_tracking.app.config.settings import AcrossSettings, ChanceSettings, PlotSettings, Settings
from fdc_tracking.choices import TARGET, choices, read_choice_file
from fdc_tracking.compute.draws import PermutationTest
from fdc_tracking.compute.fingerprint import own_sources
from fdc_tracking.compute.problem.folds import Across, Holdout, Scheme
from fdc_tracking.data import Dataset, read_dataset
from fdc_tracking.data.holdout import read_holdout
from fdc_tracking.data.settings import DatasetSettings, FileSettings
from fdc_tracking.errors import ConfigError, FdcError, cause_of, did_you_mean
from fdc_tracking.plots.style import STYLES, Look

_RESERVED = (TARGET, "_args_", "_partial_", "_convert_", "_recursive_")
# As people who think in Python write them. Lower-case "none" is a real value of some parameters.
_SPELLED = {"None": None, "inf": float("inf"), "-inf": float("-inf")}


def instantiate(config: Mapping[str, Any], key: str) -> Any:
    """Call a config's ``_target_`` with its other keys. ``key`` is its place, for messages."""
    target = locate(config.get(TARGET), f"{key}.{TARGET}")
    keywords = _keywords_for(target, config, key)
    arguments = as_value(config.get("_args_", []), key)
    if config.get("_partial_"):
        return partial(target, *arguments, **keywords)
    try:
        return target(*arguments, **keywords)
    except FdcError:
        raise
    except Exception as error:
        raise ConfigError(f"{key}: {config[TARGET]} raised {cause_of(error)}") from error


def _keywords_for(target: Any, config: Mapping[str, Any], key: str) -> dict[str, Any]:
    """Return the settings of ``config``, as arguments of ``target``."""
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
    """Return a config's value as a Python one. A list is a tuple where ``default`` is one."""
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
    """Yield every class and function that ``config`` names."""
    if isinstance(config, Mapping):
        if TARGET in config:
            yield locate(config[TARGET], TARGET)
        config = list(config.values())
    if isinstance(config, list):
        for item in config:
            yield from targets_in(item)


def locate(path: Any, key: str) -> Any:
    """Return the class or function at ``module.name``."""
    module, _, name = str(path).rpartition(".")
    invalidate_caches()  # its file may be newer than this process
    try:
        owner = _module_or_class(module or name)
    except Exception as error:
        cause = cause_of(error)
        if isinstance(error, ImportError):
            cause = f"Give module.name, installed or in this folder. {cause}"
        raise ConfigError(f"{key} {path!r} cannot be imported. {cause}") from error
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


def build_own(section: Mapping[str, Any], group: str, **unless_set: Any) -> Any:
    """Instantiate a group's ``_target_``, with those of ``unless_set`` that it can take."""
    parameters = inspect.signature(locate(section[TARGET], f"{group}.{TARGET}")).parameters
    given = dict(section)
    if given.get("name") in choices(group):
        # Hydra has merged the user's keys into one of our choices, whose own are no arguments.
        ours = read_choice_file(group, given.pop("name"))
        given = {k: v for k, v in given.items() if k in parameters or (k, v) not in ours.items()}
    return instantiate({k: v for k, v in unless_set.items() if k in parameters} | given, group)


def load_data(settings: Settings, folder: Path) -> Dataset:
    if not isinstance(settings.dataset, dict):
        return read_dataset(_with_other_keys(settings.dataset, settings), folder)
    loaded, function = build_own(settings.dataset, "dataset"), settings.dataset[TARGET]
    if isinstance(loaded, tuple) and len(loaded) == 2:
        loaded = Dataset(*loaded)
    elif isinstance(loaded, Mapping) and loaded.keys() >= {"data", "target"}:
        loaded = Dataset(loaded["data"], loaded["target"])  # as scikit-learn's loaders return
    if not isinstance(loaded, Dataset):
        raise ConfigError(
            f"{function} returned a {type(loaded).__name__}. It must return (X, y) or a Dataset."
        )
    is_unnamed = loaded.name == Dataset(None).name
    return replace(loaded, name=function.rpartition(".")[2]) if is_unnamed else loaded


def _with_other_keys(dataset: DatasetSettings, settings: Settings) -> DatasetSettings:
    """Return the dataset's settings with what its loader must know of the other sections."""
    keys: dict[str, Any] = {}
    if isinstance(settings.cv, AcrossSettings):
        keys["conditions"] = (*dataset.conditions, settings.cv.column)
    if isinstance(dataset, FileSettings) and "seed" not in dataset.model_fields_set:
        keys["seed"] = settings.seed
    return dataset.model_copy(update=keys)


def build_holdout(settings: Settings, dataset: Dataset, folder: Path) -> Holdout | Dataset | None:
    size, path = settings.holdout.size, settings.holdout.path
    if path is None:
        return None if size is None else Holdout(size, settings.holdout.shuffle, settings.seed)
    if size is not None:
        raise ConfigError("holdout.size and holdout.path are both set. Keep one of them.")
    if isinstance(settings.dataset, dict):
        raise ConfigError(
            "holdout.path is read like dataset.path, which a dataset._target_ has not. "
            "Have it return the held-out rows last, and set holdout.size."
        )
    return read_holdout(path, settings.dataset, dataset, folder)


def build_cv(settings: Settings) -> Any:
    keys = {key: value for key, value in dict(settings.cv).items() if key != "train_share"}
    if isinstance(settings.cv, AcrossSettings):
        return Across(settings.cv.column, settings.cv.train, settings.cv.test)
    if not isinstance(settings.cv, dict):
        return Scheme(**keys, seed=settings.seed)
    splitter = build_own(keys, "cv", seed=settings.seed)
    if getattr(splitter, "random_state", 0) is None and getattr(splitter, "shuffle", True):
        splitter.random_state = settings.seed
    return splitter


def build_chance(settings: Settings) -> PermutationTest | None:
    if not isinstance(settings.chance, ChanceSettings):
        return None
    method: Any = settings.chance.name
    return PermutationTest(method, settings.chance.draws, settings.seed)


def build_look(plot: PlotSettings) -> Look:
    return Look(STYLES[plot.style], plot.logx, plot.train, plot.title)


def build_scoring(settings: Settings) -> dict[str, Any] | None:
    """Return the scorers, by the names that reports use."""
    named = settings.scoring
    if not isinstance(named, dict):
        named = {entry.rpartition(".")[2]: entry for entry in named}
        if len(named) < len(settings.scoring):
            raise ConfigError(f"scoring is {list(settings.scoring)}. Name scorers each once.")
    return {
        name: _scorer(entry) if "." in entry else entry for name, entry in named.items()
    } or None


def _scorer(path: str) -> Any:
    scorer = locate(path, "scoring")
    try:
        inspect.signature(scorer).bind("model", "X", "y")
    except TypeError:
        raise ConfigError(
            f"scoring {path!r} does not take (model, X, y). For a function of the true and the "
            "predicted values, name the result of sklearn.metrics.make_scorer on it."
        ) from None
    return scorer

"""The dataset, folds and scorers that settings name: ours, or the user's own."""

import inspect
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from fdc_tracking.app.config.choices import choices, read_choice_file
from fdc_tracking.app.config.instantiate import TARGET, instantiate, locate
from fdc_tracking.app.config.settings import Conditions, Plot, Settings, Shuffling
from fdc_tracking.compute.chance import Chance
from fdc_tracking.compute.problem.across import Across
from fdc_tracking.compute.problem.folds import Holdout, Scheme
from fdc_tracking.data import Dataset, read_dataset
from fdc_tracking.data.holdout import read_holdout
from fdc_tracking.data.settings import DatasetSettings, FileSettings
from fdc_tracking.errors import ConfigError
from fdc_tracking.plots.style import STYLES, Look


def build_own(section: Mapping[str, Any], group: str, **unless_set: Any) -> Any:
    """The object of a group's ``_target_``. It gets those of ``unless_set`` that it can take."""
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
    """What the loader must know of the other sections."""
    keys: dict[str, Any] = {}
    if isinstance(settings.cv, Conditions):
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
    if isinstance(settings.cv, Conditions):
        return Across(settings.cv.column, settings.cv.train, settings.cv.test)
    if not isinstance(settings.cv, dict):
        return Scheme(**keys, seed=settings.seed)
    splitter = build_own(keys, "cv", seed=settings.seed)
    if getattr(splitter, "random_state", 0) is None and getattr(splitter, "shuffle", True):
        splitter.random_state = settings.seed
    return splitter


def build_chance(settings: Settings) -> Chance | None:
    if not isinstance(settings.chance, Shuffling):
        return None
    method: Any = settings.chance.name
    return Chance(method, settings.chance.draws, settings.seed)


def build_look(plot: Plot) -> Look:
    return Look(STYLES[plot.style], plot.logx)


def build_scoring(settings: Settings) -> dict[str, Any] | None:
    """By the names that reports use."""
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

"""A composed config as typed values. Nothing further in sees a ``DictConfig``."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator
from pydantic_core import PydanticCustomError

from fdc_tracking.data.settings import DATASETS, DatasetSettings
from fdc_tracking.errors import ConfigError
from fdc_tracking.sections import Choice, Names, Section, Seed, as_list, read_choice, read_section

Size = int | float  # a count, or a fraction


class Components(Choice):
    cols: Annotated[list[int | str], BeforeValidator(as_list)] | None = None
    n_components: int | float | str | None = None
    whiten: bool = False
    weight: bool = False


class DrawnSizes(Choice):
    sizes: Any  # the sweep knows what it can take, and says so better
    draws: int


class Grid(Choice):
    param: str
    grid: list[Any] | None = None
    logspace: tuple[float, float, Annotated[int, Field(ge=1, le=100_000)]] | None = None


class Steps(Choice):
    step: Size


class Folds(Choice):
    folds: int


class Split(Choice):
    test_size: Size
    shuffle: bool


class Holdout(Section):
    size: Size | None = None
    shuffle: bool = False


class Tracking(Section):
    uri: str | None = None
    experiment: Annotated[str, Field(min_length=1, max_length=256)] | None = None
    run_name: Annotated[str, Field(max_length=250)] | None = None


class Dask(Section):
    address: str | None = None


class Settings(Section):
    dataset: DatasetSettings
    estimator: dict[str, Any]
    preprocess: Choice
    sweep: Choice
    cv: Choice
    scoring: Names = ()
    positive_label: str | bool | None = None
    goal: float | None = None
    seed: Seed = 0
    n_jobs: int = -1
    shortcuts: bool = True
    resume: bool = False
    refit: bool = False
    holdout: Holdout = Field(default_factory=Holdout)
    tracking: Tracking = Field(default_factory=Tracking)
    dask: Dask = Field(default_factory=Dask)

    @field_validator("n_jobs")
    @classmethod
    def _some_cores(cls, n_jobs: int) -> int:
        if n_jobs == 0:
            raise PydanticCustomError("no_cores", "give a number of cores, or -1 for all")
        return n_jobs

    @classmethod
    def keys(cls) -> list[str]:
        """Those at the top, and those of the sections that are no choice."""
        nested = [
            f"{name}.{key}" for name, type_ in _SECTIONS.items() for key in type_.model_fields
        ]
        return [*cls.model_fields, *nested]


_SECTIONS: dict[str, type[Section]] = {"holdout": Holdout, "tracking": Tracking, "dask": Dask}
_CHOICES: dict[str, Mapping[str, type[Choice]]] = {
    "dataset": DATASETS,
    "preprocess": {
        **dict.fromkeys(("auto", "none", "scale"), Choice),
        **dict.fromkeys(("pca", "scale_pca"), Components),
    },
    "sweep": {
        **dict.fromkeys(("dropping", "outage", "learning"), DrawnSizes),
        "validation": Grid,
        "rfe": Steps,
        "none": Choice,
    },
    "cv": {
        **dict.fromkeys(("auto", "kfold", "shuffled", "time"), Folds),
        "split": Split,
        "none": Choice,
    },
}


def read_settings(config: Mapping[str, Any]) -> Settings:
    if "experiment" in config:
        raise ConfigError("a preset's file must start with the line '# @package _global_'.")
    values = dict(config)
    for group, types in _CHOICES.items():
        values[group] = read_choice(group, types, config.get(group))
    for name, type_ in _SECTIONS.items():
        values[name] = read_section(type_, config.get(name, {}), f"{name}.")
    return read_section(Settings, values)

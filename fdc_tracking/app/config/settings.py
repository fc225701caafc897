"""A composed config as typed values. Nothing further in sees a ``DictConfig``."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, SerializeAsAny, SkipValidation, field_validator
from pydantic_core import PydanticCustomError

from fdc_tracking.data.settings import DATASETS, DatasetSettings
from fdc_tracking.errors import ConfigError
from fdc_tracking.redaction import HIDDEN
from fdc_tracking.sections import (
    Choice,
    ConfigSection,
    Names,
    Seed,
    as_list,
    read_choice,
    read_section,
)

Size = int | float  # a count, or a fraction
Own = dict[str, Any]  # a ``_target_`` with its arguments


class PcaSettings(Choice):
    cols: Annotated[list[int | str], BeforeValidator(as_list)] | None = None
    n_components: int | float | str | None = None
    whiten: bool = False
    weight: bool = False


class CvSettings(Choice):
    train_share: float = 1


class FoldSettings(CvSettings):
    folds: int


class SplitSettings(CvSettings):
    test_size: Size
    shuffle: bool


class AcrossSettings(CvSettings):
    column: str
    train: Names = ()
    test: Names = ()


class ChanceSettings(Choice):
    draws: int = 100


class HoldoutSettings(ConfigSection):
    size: Size | None = None
    shuffle: bool = False
    path: str | None = None


class TrackingSettings(ConfigSection):
    uri: str | None = None
    experiment: Annotated[str, Field(min_length=1, max_length=256)] | None = None
    run_name: Annotated[str, Field(max_length=250)] | None = None


class PlotSettings(ConfigSection):
    style: Literal["screen", "paper"] = "screen"
    title: str | None = None
    logx: bool | None = None
    train: bool | None = None


class DaskSettings(ConfigSection):
    address: str | None = None


class Settings(ConfigSection):
    dataset: SkipValidation[SerializeAsAny[DatasetSettings] | Own]
    estimator: Own
    preprocess: SkipValidation[SerializeAsAny[Choice] | Own]
    sweep: dict[str, Any]  # a sweep's keys are its arguments
    cv: SkipValidation[SerializeAsAny[Choice] | Own]
    chance: SkipValidation[SerializeAsAny[Choice]]
    by: str | None = None
    scoring: dict[str, str] | Names = ()
    positive_label: str | bool | int | float | None = None
    max_fpr: float = 0.05
    goal: float | None = None
    require_goal: bool = False
    select: bool | int | float | str = "auto"
    seed: Seed = 0
    n_jobs: int = -1
    max_minutes: Annotated[float, Field(gt=0, strict=True)] | None = None
    shortcuts: bool = True
    resume: bool = False
    refit: bool = False
    holdout: HoldoutSettings = Field(default_factory=HoldoutSettings)
    plot: PlotSettings = Field(default_factory=PlotSettings)
    tracking: TrackingSettings = Field(default_factory=TrackingSettings)
    dask: DaskSettings = Field(default_factory=DaskSettings)

    @field_validator("n_jobs")
    @classmethod
    def _some_cores(cls, n_jobs: int) -> int:
        if n_jobs == 0:
            raise PydanticCustomError("no_cores", "give a number of cores, or -1 for all")
        return n_jobs

    @classmethod
    def keys(cls) -> list[str]:
        """Return the keys at the top, and those of the sections that are no choice."""
        nested = [
            f"{name}.{key}" for name, type_ in _SECTIONS.items() for key in type_.model_fields
        ]
        return [*cls.model_fields, *nested]


_SECTIONS: dict[str, type[ConfigSection]] = {
    "holdout": HoldoutSettings,
    "plot": PlotSettings,
    "tracking": TrackingSettings,
    "dask": DaskSettings,
}
_CHOICES: dict[str, Mapping[str, type[Choice]]] = {
    "dataset": DATASETS,
    "preprocess": {
        **dict.fromkeys(("auto", "none", "scale"), Choice),
        **dict.fromkeys(("pca", "scale_pca"), PcaSettings),
    },
    "cv": {
        **dict.fromkeys(("auto", "kfold", "shuffled", "time"), FoldSettings),
        "split": SplitSettings,
        "across": AcrossSettings,
        "none": Choice,
    },
}
_CHANCES = {"none": Choice, "permute": ChanceSettings, "shift": ChanceSettings}


def read_settings(config: Mapping[str, Any]) -> Settings:
    if "experiment" in config:
        raise ConfigError("a preset's file must start with the line '# @package _global_'.")
    values = dict(config)
    for key in _hidden_keys(config):
        raise ConfigError(f"{key} was a secret, and was not recorded. Give it again: {key}=...")
    for group, types in _CHOICES.items():
        section = config.get(group)
        is_own = isinstance(section, Mapping) and "_target_" in section
        values[group] = section if is_own else read_choice(group, types, section)
    values["chance"] = read_choice("chance", _CHANCES, config.get("chance", {"name": "none"}))
    for name, type_ in _SECTIONS.items():
        values[name] = read_section(type_, config.get(name, {}), f"{name}.")
    return read_section(Settings, values)


def _hidden_keys(config: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in config.items():
        if isinstance(value, Mapping):
            yield from _hidden_keys(value, f"{prefix}{key}.")
        elif value == HIDDEN and not prefix.startswith("dataset."):  # there, a missing code
            yield f"{prefix}{key}"

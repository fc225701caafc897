"""A composed config as typed values. Nothing further in sees a ``DictConfig``."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator
from pydantic_core import PydanticCustomError

from fdc_tracking.errors import ConfigError, did_you_mean


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [] if value is None else [value]


Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]
Count = Annotated[int, Field(ge=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Size = int | float  # a count, or a fraction


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, defer_build=True)


class Choice(Section):
    name: str


class DatasetChoice(Choice):
    target: Names = ()
    features: Names | None = None
    exclude: Names = ()
    groups: str | None = None
    units: str | None = None


class Spikes(DatasetChoice):
    n_trials: Count
    n_neurons: Count
    n_classes: Count
    seed: Seed


class File(DatasetChoice):
    path: str
    sheet: str | None = None
    missing: Annotated[tuple[float | str, ...], BeforeValidator(_listed)] | None = None
    encoding: Names | None = None


class Components(Choice):
    cols: Annotated[list[int | str], BeforeValidator(_listed)] | None = None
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
    experiment: Annotated[str, Field(min_length=1, max_length=256)] = "fdc"
    run_name: Annotated[str, Field(max_length=250)] | None = None


class Dask(Section):
    address: str | None = None


class Settings(Section):
    dataset: DatasetChoice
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
_BUNDLED = ("digits", "iris", "wine", "breast_cancer", "diabetes")
_CHOICES: dict[str, dict[str, type[Choice]]] = {
    "dataset": {**dict.fromkeys(_BUNDLED, DatasetChoice), "spikes": Spikes, "file": File},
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
SectionT = TypeVar("SectionT", bound=Section)


def read_settings(config: Mapping[str, Any]) -> Settings:
    if "experiment" in config:
        raise ConfigError("a preset's file must start with the line '# @package _global_'.")
    values = dict(config)
    for group, types in _CHOICES.items():
        section = _mapping(config.get(group), group)
        name = section.get("name")
        if name not in types:
            raise ConfigError(f"there is no {group} {name!r}. {did_you_mean(name, types)}")
        for key in section.keys() - types[name].model_fields.keys():
            owners = [choice for choice, type_ in types.items() if key in type_.model_fields]
            if owners:
                raise ConfigError(
                    f"{group}={name} takes no {group}.{key}. That goes with {group}={owners[0]}."
                )
        values[group] = read_section(types[name], section, f"{group}.")
    for name, type_ in _SECTIONS.items():
        values[name] = read_section(type_, config.get(name, {}), f"{name}.")
    return read_section(Settings, values)


def read_section(type_: type[SectionT], values: Any, prefix: str = "") -> SectionT:
    for key in _mapping(values, prefix.rstrip(".")):
        if key not in type_.model_fields:
            known = [name for name in type_.model_fields if name != "name"]
            advice = did_you_mean(key, known).replace(" '", f" '{prefix}")
            raise ConfigError(f"there is no key '{prefix}{key}'. {advice}")
    try:
        return type_.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        key = f"{prefix}{first['loc'][0]}"
        if first["type"] == "missing" and len(first["loc"]) == 1:
            raise ConfigError(f"{key} is not set. Add {key}=...") from error
        expected = re.sub(r"^\w+ should", "it should", first["msg"]).replace("tuple", "list")
        expected = expected.replace("Field required", "it needs more values")
        raise ConfigError(f"{key} is {values[first['loc'][0]]!r}; {expected}.") from error


def _mapping(value: Any, key: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise ConfigError(f"{key} is {value!r}, but holds keys of its own. See fdc --cfg job.")
    return value

"""Sections of the config as typed values, and one line for whatever does not fit them."""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from fdc_tracking.errors import ConfigError, did_you_mean


def as_list(value: Any) -> list[Any]:
    """Return a list of the values, of the one value, or an empty one for None."""
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping):
        return list(value)
    return [] if value is None else [value]


Names = Annotated[tuple[str, ...], BeforeValidator(as_list)]
Count = Annotated[int, Field(ge=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]


class ConfigSection(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, defer_build=True)


class Choice(ConfigSection):
    """One of a config group's choices."""

    name: str


SectionT = TypeVar("SectionT", bound=ConfigSection)
ChoiceT = TypeVar("ChoiceT", bound=Choice)


def read_choice(group: str, types: Mapping[str, type[ChoiceT]], values: Any) -> ChoiceT:
    """Return the section ``group``, as the type that its ``name`` picks from ``types``."""
    name: Any = _mapping(values, group).get("name")
    if name not in types:
        raise ConfigError(f"there is no {group} {name!r}. {did_you_mean(name, types)}")
    for key in values.keys() - types[name].model_fields.keys():
        if owners := [choice for choice, type_ in types.items() if key in type_.model_fields]:
            raise ConfigError(
                f"{group}={name} takes no {group}.{key}. That goes with {group}={owners[0]}."
            )
    return read_section(types[name], values, f"{group}.")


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

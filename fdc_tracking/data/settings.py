"""The ``dataset`` keys as typed values, for the command line and for Python alike."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator
from pydantic_core import PydanticCustomError

from fdc_tracking.sections import Choice, Count, Names, Seed, as_list

BUNDLED = ("digits", "iris", "wine", "breast_cancer", "diabetes")
BUNDLED_TARGET = "target"
FILE = "file"  # the column that tells several files apart
AXES = ("trials", "units", "bins")

BOUND = r"(min|max):([-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|inf))"

Finite = Annotated[float, Field(allow_inf_nan=False)]


def _as_codes(value: Any) -> list[Any]:
    """Return the codes, with NULL and NaN as the words that the command line took for values."""
    return ["null" if code is None else "nan" if code != code else code for code in as_list(value)]


def _as_bands(value: Any) -> list[Any]:
    """Return a list of bands, also for one that stands alone."""
    bands = as_list(value)
    return [bands] if bands and isinstance(bands[0], int | float) else bands


def as_key(name: str) -> str:
    """Return a column's name as part of a config's key, with odd characters spelled as XML does."""
    return re.sub(r"^[^A-Za-z_]|[^A-Za-z0-9_-]", lambda odd: f"_x{ord(odd[0]):04X}_", name)


def from_key(key: str) -> str:
    return re.sub(r"_x([0-9A-F]{4,5})_", lambda code: chr(int(code[1], 16)), key)


def as_range(value: str) -> tuple[float, float] | None:
    """Return the bounds of a value of ``where`` such as ``{min:25}``. ``max`` is not included."""
    if not (parts := re.fullmatch(rf"\{{{BOUND}(?:,{BOUND})?\}}", value.replace(" ", ""))):
        return None
    bounds = {parts[1]: parts[2], parts[3]: parts[4]}
    return float(bounds.get("min", -math.inf)), float(bounds.get("max", math.inf))


def _as_text(value: Any) -> str:
    """Return a value of ``where`` as it is typed on the command line."""
    if not isinstance(value, Mapping):
        return str(value)
    text = "{" + ",".join(f"{key}:{end}" for key, end in value.items() if end is not None) + "}"
    if not as_range(text):
        raise PydanticCustomError("where", "give min and max as numbers")
    return text


def _as_where(given: Any, prefix: str = "") -> Any:
    """Return texts by name. A name with dots may come as nested mappings; null takes it back."""
    if not isinstance(given, Mapping):
        return {} if given is None else given
    where: dict[str, tuple[str, ...]] = {}
    for key, values in given.items():
        name = prefix + from_key(str(key))
        if isinstance(values, Mapping) and not values.keys() & {"min", "max"}:
            where |= _as_where(values, f"{name}.")
        elif values is None:
            where.pop(name, None)
        elif not (texts := tuple(map(_as_text, as_list(values)))):
            raise PydanticCustomError("where", "give each name a value, or a list of them")
        else:
            where[name] = texts
    return where


class DatasetSettings(Choice):
    """Which columns play which part. ``features`` and ``exclude`` hold names or globs."""

    target: Names = (BUNDLED_TARGET,)
    features: Names | None = None
    exclude: Names = ()
    groups: str | None = None
    groups_from: str | None = None
    weights: str | None = None
    units: str | None = None
    max_gaps: Annotated[float, Field(ge=0, le=1)] = 0.5
    where: Annotated[dict[str, tuple[str, ...]], BeforeValidator(_as_where)] = Field(default={})
    conditions: Names = ()
    noun: str | None = None

    @property
    def label_columns(self) -> tuple[str, ...]:
        """The names of the columns that describe the rows, the target's first."""
        single = (name for name in (self.groups, self.weights) if name is not None)
        return (*self.target, *single, *self.conditions, *self.where)


class SpikesSettings(DatasetSettings):
    """A simulated population of Poisson neurons, each tuned to one direction."""

    n_trials: Count = 400
    n_neurons: Count = 64
    n_classes: Annotated[int, Field(ge=2)] = 8
    seed: Seed = 0


class FileSettings(DatasetSettings):
    """A user's files, and how to read them."""

    path: str | tuple[str, ...]
    target: Names = ()
    sheet: str | None = None
    # None: nothing is declared. (): there are no codes.
    missing: Annotated[tuple[float | str, ...], BeforeValidator(_as_codes)] | None = None
    encoding: Names | None = None
    names: Names | None = None
    format: str | None = None
    transpose: bool = False
    axes: Names | None = None
    rate: Annotated[Finite, Field(gt=0)] | None = None
    events: str | None = None
    signal: str | None = None
    trials: str | None = None
    align: str | None = None
    window: tuple[Finite, Finite] | None = None
    bin: Annotated[Finite, Field(gt=0)] | None = None
    measures: Annotated[tuple[str | Callable[..., Any], ...], BeforeValidator(as_list)] | None = (
        None
    )
    bands: Annotated[tuple[tuple[Finite, Finite], ...], BeforeValidator(_as_bands)] | None = None
    lags: Annotated[int, Field(ge=0)] | tuple[int, ...] = 0
    circular: Literal["degrees", "radians", False] | None = None
    combine: Literal["rows", "pseudo"] | None = None
    pseudo_trials: Count | None = None
    seed: Seed = 0

    @field_validator("path")
    @classmethod
    def _names_a_file(cls, path: str | tuple[str, ...]) -> str | tuple[str, ...]:
        if path == ():
            raise PydanticCustomError("path", "give at least one file")
        return path

    @field_validator("window")
    @classmethod
    def _runs_forward(cls, window: tuple[float, float] | None) -> tuple[float, float] | None:
        if window is not None and window[0] >= window[1]:
            raise PydanticCustomError("window", "give [from,to], with from before to")
        return window

    @field_validator("bands")
    @classmethod
    def _each_rises(cls, bands: Sequence[tuple[float, float]] | None) -> Any:
        if not all(0 <= low < high for low, high in bands or ()):
            raise PydanticCustomError("bands", "give each as [from,to] in Hz, with from below to")
        return bands

    @field_validator("axes")
    @classmethod
    def _each_axis_once(cls, axes: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if axes is not None and sorted(axes) not in (sorted(AXES), sorted(AXES[:2])):
            raise PydanticCustomError("axes", "give trials, units and any bins, in their order")
        return axes

    @property
    def each_lag(self) -> Sequence[int]:
        """The lags that are added to a row, ascending. A negative one is a later row."""
        return range(1, self.lags + 1) if isinstance(self.lags, int) else sorted({*self.lags} - {0})

    @property
    def file(self) -> Path:
        """The one file of settings that have been narrowed to it, as a reader's are."""
        return Path(str(self.path))


DATASETS: dict[str, type[DatasetSettings]] = {
    **dict.fromkeys(BUNDLED, DatasetSettings),
    "spikes": SpikesSettings,
    "file": FileSettings,
}


def _keys_of_type(*types: object) -> frozenset[str]:
    hints = (pair for model in DATASETS.values() for pair in model.model_fields.items())
    return frozenset(f"dataset.{key}" for key, field in hints if field.annotation in types)


# The keys whose values are kept as typed, whatever they look like: NO2(GT), 007, ${price}.
NAME_KEYS = _keys_of_type(str, str | None)
NAME_LIST_KEYS = _keys_of_type(tuple[str, ...], Names | None, str | tuple[str, ...])

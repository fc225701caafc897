"""The ``dataset`` keys as typed values, for the command line and for Python alike."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator
from pydantic_core import PydanticCustomError

from fdc_tracking.sections import Choice, Count, Names, Seed, as_list

BUNDLED = ("digits", "iris", "wine", "breast_cancer", "diabetes")
BUNDLED_TARGET = "target"
AXES = ("trials", "units", "bins")


def _as_codes(value: Any) -> list[Any]:
    """The command line turns the words NULL and NaN into values, and they are meant as words."""
    return ["null" if code is None else "nan" if code != code else code for code in as_list(value)]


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

    @property
    def label_columns(self) -> tuple[str, ...]:
        """The names of the target, the groups and the weights."""
        return (*self.target, *(name for name in (self.groups, self.weights) if name is not None))


class SpikesSettings(DatasetSettings):
    """A simulated population of Poisson neurons, each tuned to one direction."""

    n_trials: Count = 400
    n_neurons: Count = 64
    n_classes: Annotated[int, Field(ge=2)] = 8
    seed: Seed = 0


class FileSettings(DatasetSettings):
    """A user's file, and how to read it."""

    path: str
    target: Names = ()
    sheet: str | None = None
    # None: nothing is declared. (): there are no codes.
    missing: Annotated[tuple[float | str, ...], BeforeValidator(_as_codes)] | None = None
    encoding: Names | None = None
    names: Names | None = None
    format: str | None = None
    transpose: bool = False
    axes: Names | None = None

    @field_validator("axes")
    @classmethod
    def _each_axis_once(cls, axes: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if axes is not None and sorted(axes) not in (sorted(AXES), sorted(AXES[:2])):
            raise PydanticCustomError("axes", "give trials, units and any bins, in their order")
        return axes

    @property
    def file(self) -> Path:
        return Path(self.path)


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
NAME_LIST_KEYS = _keys_of_type(tuple[str, ...], Names | None)

"""The ``dataset`` keys as typed values, for the command line and for Python alike."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from fdc_tracking.sections import Choice, Count, Names, Seed, as_list

BUNDLED = ("digits", "iris", "wine", "breast_cancer", "diabetes")
BUNDLED_TARGET = "target"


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
    missing: Annotated[tuple[float | str, ...], BeforeValidator(as_list)] | None = None
    encoding: Names | None = None
    names: Names | None = None
    format: str | None = None
    transpose: bool = False
    axes: Names | None = None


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

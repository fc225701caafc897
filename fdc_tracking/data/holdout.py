"""A second file, read as the first one was."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from fdc_tracking.data.dataset import Dataset
from fdc_tracking.data.load import read_dataset
from fdc_tracking.data.settings import FILE, DatasetSettings, FileSettings
from fdc_tracking.data.table import listed
from fdc_tracking.errors import ConfigError, DataError


def read_holdout(path: str, settings: DatasetSettings, first: Dataset, folder: Path) -> Dataset:
    """Its features are those of ``first``, whatever they would pass for in this file alone."""
    shared = {key: value for key, value in settings if key in FileSettings.model_fields}
    second = FileSettings(name="file", path=path).model_copy(update=shared)
    if second.combine == "pseudo":
        raise ConfigError(
            "holdout.path cannot test a pseudo-population, whose units no one file has. Remove it."
        )
    own = {
        "name": "file",
        "path": path,
        "features": tuple(first.X.columns[: first.X.shape[1] // (second.lags + 1)]),
        "exclude": (),
        "units": second.units if second.window or second.bin else None,
        "where": {name: values for name, values in second.where.items() if name != FILE},
        "conditions": (),
    }
    second = second.model_copy(update=own)
    if first.groups is not None:
        with suppress(DataError):  # it is never split, so it can do without groups
            return _noting_shared_groups(read_dataset(second, folder), first)
    return read_dataset(second.model_copy(update={"groups": None, "groups_from": None}), folder)


def _noting_shared_groups(held: Dataset, first: Dataset) -> Dataset:
    """No refusal, since trials are numbered from 1 in every file."""
    shared = sorted(set(map(str, held.groups)) & set(map(str, first.groups)))
    note = (
        f"The groups {listed(shared)} are in {first.name} too. If they are the same ones, the "
        "holdout score says nothing of new groups."
    )
    return replace(held, notes=(*held.notes, note)) if shared else held

"""A second file, read as the first one was."""

from pathlib import Path
from typing import Any

from fdc_tracking.data.dataset import Dataset
from fdc_tracking.data.load import read_dataset
from fdc_tracking.data.settings import DatasetSettings, FileSettings


def read_holdout(path: str, settings: DatasetSettings, first: Dataset, folder: Path) -> Dataset:
    """Its features are those of ``first``, whatever they would pass for in this file alone."""
    shared = {key: value for key, value in settings if key in FileSettings.model_fields}
    own = {"name": "file", "path": path, "features": tuple(first.X.columns), "exclude": ()}
    unused: dict[str, Any] = dict.fromkeys(("groups", "groups_from", "units"))
    second = FileSettings(name="file", path=path).model_copy(update=shared | own | unused)
    return read_dataset(second, folder)

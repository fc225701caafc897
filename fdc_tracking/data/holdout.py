"""A second file, read as the first one was."""

import filecmp
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from fdc_tracking.data.dataset import Dataset
from fdc_tracking.data.files import Files, Sources, find_files, names_several, sources_of
from fdc_tracking.data.formats import is_recording
from fdc_tracking.data.load import read_dataset
from fdc_tracking.data.recordings.checks import refuse_shared_trials
from fdc_tracking.data.settings import DatasetSettings, FileSettings
from fdc_tracking.errors import ConfigError, DataError
from fdc_tracking.wording import quoted


def read_holdout(path: str, settings: DatasetSettings, first: Dataset, folder: Path) -> Dataset:
    """Return a holdout with the features of ``first``, whatever they pass for in it alone."""
    shared = {key: value for key, value in settings if key in FileSettings.model_fields}
    second = FileSettings(name="file", path=path).model_copy(update=shared)
    if second.combine == "pseudo":
        raise ConfigError(
            "holdout.path cannot test a pseudo-population, whose units no one file has. Remove it."
        )
    if second.events:
        raise ConfigError(
            "holdout.path has no trials of its own in dataset.events. Name both recordings and "
            "their events by globs, with dataset.combine=rows cv=across cv.column=file."
        )
    where = second.where
    if isinstance(settings, FileSettings):
        sources = sources_of(settings, folder)
        where = next(iter(sources.values())).where  # without what has chosen the files
        if names_several(settings, folder):
            _refuse_shared_files(find_files(path, folder), sources)
    own = {
        "name": "file",
        "path": path,
        "features": tuple(first.X.columns[: first.X.shape[1] // (len(second.each_lag) + 1)]),
        "exclude": (),
        "units": second.units if (second.window or second.bin) and not first.measures else None,
        "where": where,
        "conditions": (),
    }
    second = second.model_copy(update=own)
    holdout = _read(second, first, folder)
    if is_recording(next(iter(sources_of(second, folder).values()))):
        both = {first.name: first, f"the holdout, {holdout.name},": holdout}
        refuse_shared_trials(both, "Give holdout.path another recording, or use holdout.size.")
    return holdout


def _read(second: FileSettings, first: Dataset, folder: Path) -> Dataset:
    if second.groups is not None:
        with suppress(DataError):  # it is never split, so it can do without groups
            return _noting_shared_groups(read_dataset(second, folder), first)
    return read_dataset(second.model_copy(update={"groups": None, "groups_from": None}), folder)


def _refuse_shared_files(holdout: Files, sources: Sources) -> None:
    for file in filter(Path.is_file, holdout.values()):
        for label, source in sources.items():
            if filecmp.cmp(file, source.file, shallow=False):
                raise DataError(
                    f"holdout.path is {label}, which dataset.path names too, so the model would "
                    "be tested on its training rows. Leave it out of dataset.path."
                )


def _noting_shared_groups(holdout: Dataset, first: Dataset) -> Dataset:
    """Return it with a note, and no refusal, since trials are numbered from 1 in every file."""
    shared = sorted(set(map(str, holdout.groups)) & set(map(str, first.groups)))
    note = (
        f"The groups {quoted(shared)} are in {first.name} too. If they are the same ones, the "
        "holdout score says nothing of new groups."
    )
    return replace(holdout, notes=(*holdout.notes, note)) if shared else holdout

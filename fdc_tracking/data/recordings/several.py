"""From ``dataset.path`` to one dataset, however many files it names."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from fdc_tracking.data.assembly import assemble, prepared
from fdc_tracking.data.columns.names import matching_columns
from fdc_tracking.data.dataset import Dataset
from fdc_tracking.data.recordings.files import (
    Files,
    files_named,
    find_files,
    is_glob,
    labels_named,
    refuse_copies,
    shared_folder,
    without_suffix,
)
from fdc_tracking.data.recordings.pseudo import pseudo_population
from fdc_tracking.data.recordings.stacking import stacked
from fdc_tracking.data.recordings.values import values_kept
from fdc_tracking.data.recordings.where import Where, in_order
from fdc_tracking.data.settings import FILE, FileSettings
from fdc_tracking.data.table import Table, counted, listed
from fdc_tracking.errors import ConfigError, DataError

Sources = Mapping[str, FileSettings]  # each of one file, by its label


def names_several(settings: FileSettings, folder: Path) -> bool:
    """Whether ``file`` is the files' name. A single file may have a column of its own so called."""
    path = settings.path
    return bool(settings.combine) or not isinstance(path, str) or is_glob(path, folder)


def sources_of(settings: FileSettings, folder: Path) -> Sources:
    """The files that ``where.file`` keeps. None of them is read."""
    files, where = find_files(settings.path, folder), dict(settings.where)
    several, update = names_several(settings, folder), dict[str, object]()
    if FILE in where and (several or any(labels_named(value, files) for value in where[FILE])):
        files = files_named(where.pop(FILE), files)
    if several:
        update = {
            "target": tuple(name for name in settings.target if name != FILE),
            "conditions": tuple(name for name in settings.conditions if name != FILE),
            "groups": None if settings.groups == FILE else settings.groups,
        }
    return {
        label: settings.model_copy(update=update | {"path": str(file), "where": where})
        for label, file in files.items()
    }


def separate_files(settings: FileSettings, folder: Path) -> dict[str, Where]:
    """Return the files that ``by=file`` scores, each with the part of ``where`` that it has.

    One that cannot be read is among them, so that it fails by itself.
    """
    sources = sources_of(settings, folder)
    where = next(iter(sources.values())).where
    unreadable = {}
    try:
        kept = values_kept(sources, where)
    except (ConfigError, DataError):
        unreadable = {label: where for label in sources if not _has_columns(sources[label], label)}
        if len(unreadable) in (0, len(sources)):
            raise
        kept = values_kept({k: v for k, v in sources.items() if k not in unreadable}, where)
    refuse_copies({label: sources[label].file for label in kept})
    found = unreadable | {label: own for label, (own, _) in kept.items()}
    return {label: found[label] for label in in_order(list(found))}


def _has_columns(source: FileSettings, label: str) -> bool:
    """Return whether the columns that ``where`` names can be read from this file."""
    try:
        for name in source.where:
            values_kept({label: source}, {}, name)
    except (ConfigError, DataError):
        return False
    return True


def read_files(settings: FileSettings, folder: Path) -> Dataset:
    _check_pseudo(settings)
    sources, notes = sources_of(settings, folder), []
    if len(sources) > 1 and (where := next(iter(sources.values())).where):
        kept = values_kept(sources, where)
        if others := [label for label in sources if label not in kept]:
            notes = [f"Left out files with nothing that dataset.where keeps: {listed(others)}."]
        sources = {k: sources[k].model_copy(update={"where": own}) for k, (own, _) in kept.items()}
    files: Files = {label: source.file for label, source in sources.items()}
    if len(files) > 1 and settings.combine is None:
        raise ConfigError(
            f"dataset.path names {counted(len(files), 'file')}, and units of one name may be "
            "different neurons in each. Add by=file to score each file, dataset.combine=rows if "
            "they have the same sensors, or dataset.combine=pseudo for a pseudo-population."
        )
    refuse_copies(files)
    path = shared_folder(files) if len(files) > 1 else next(iter(files.values()))
    name = path.name if len(files) > 1 else next(iter(files))
    if settings.combine == "pseudo":
        data, of_files = _pseudo(sources, name, settings)
    elif settings.combine or (names_several(settings, folder) and _file_plays_a_part(settings)):
        data, of_files = _rows(sources, name, settings)
    else:
        data, of_files = assemble(prepared(sources[name], name), sources[name]), {}
    return replace(data, path=path, notes=(*notes, *_said_once(of_files), *data.notes))


def _rows(
    sources: Sources, name: str, settings: FileSettings
) -> tuple[Dataset, Mapping[str, Sequence[str]]]:
    tables = {label: prepared(source, label) for label, source in sources.items()}
    _refuse_other_scales(tables)
    conditions = tuple(dict.fromkeys([*settings.conditions, FILE]))
    table = stacked(list(tables.values()), name, settings)
    data = assemble(table, settings.model_copy(update={"conditions": conditions}))
    return data, {label: table.notes for label, table in tables.items()}


def _pseudo(
    sources: Sources, name: str, settings: FileSettings
) -> tuple[Dataset, Mapping[str, Sequence[str]]]:
    files, found = {}, set[str]()
    for label, source in sources.items():
        table = prepared(source, label)
        own = tuple(name for name in source.exclude if matching_columns(table, [name]))
        files[label] = assemble(table, source.model_copy(update={"exclude": own}))
        found.update(own)
    if unknown := [pattern for pattern in settings.exclude if pattern not in found]:
        raise DataError(f"None of the files has a column {listed(unknown)}. Check dataset.exclude.")
    _refuse_other_scales(files)
    short = {without_suffix(label): data for label, data in files.items()}
    data = pseudo_population(
        short if len(short) == len(files) else files,
        name=name,
        trials=settings.pseudo_trials,
        seed=settings.seed,
    )
    return data, {label: data.notes for label, data in files.items()}


def _file_plays_a_part(settings: FileSettings) -> bool:
    return FILE in (*settings.target, *settings.conditions, settings.groups)


def _check_pseudo(settings: FileSettings) -> None:
    if settings.combine != "pseudo":
        if settings.pseudo_trials is not None:
            raise ConfigError("dataset.pseudo_trials goes with dataset.combine=pseudo. Add that.")
    elif settings.lags:
        raise ConfigError(
            "dataset.combine=pseudo cannot take dataset.lags: a trial could be on one side of a "
            "split, and another's history on the other. Remove dataset.lags, or use by=file."
        )
    elif _file_plays_a_part(settings):
        raise ConfigError(
            "With dataset.combine=pseudo each row comes from every file, so 'file' is no column. "
            "Name another, or use dataset.combine=rows."
        )


def _refuse_other_scales(files: Mapping[str, Table | Dataset]) -> None:
    (label, first), *others = files.items()
    for other_label, other in others:
        for what, key in (("time bins of", "bin_width"), ("angles in", "circular")):
            if (one := getattr(first, key)) != (another := getattr(other, key)):
                raise DataError(
                    f"{label} has {what} {one or 'none'}, and {other_label} {another or 'none'}. "
                    "Make them alike (dataset.bin does so for bins), or use by=file."
                )


def _said_once(notes: Mapping[str, Sequence[str]]) -> list[str]:
    """Notes that differ only in their names and numbers are given for the first file."""
    alike: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for label, of_file in notes.items():
        for note in of_file:
            alike[re.sub(r"(?<=: ).*|'.*'|[\d,.]+|s\b", "", note)].append((label, note))
    said = []
    for found in alike.values():
        (label, note), labels = found[0], [*dict(found)]
        if len(labels) == len(notes) and len({text for _, text in found}) == 1:
            said.append(note)
            continue
        said += [f"{label}: {text}" for other, text in found if other == label]
        if len(labels) > 1:
            said[-1] += f" Likewise in {listed(labels[1:])}."
    return said

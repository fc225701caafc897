"""The files that ``dataset.path`` names, and one dataset from them all."""

import glob
import lzma
import os
import re
import zlib
from codecs import BOM_UTF8
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fdc_tracking.data.assembly import assemble, prepared, values_kept
from fdc_tracking.data.columns.cells import read_column
from fdc_tracking.data.columns.features import other_kind
from fdc_tracking.data.dataset import Dataset
from fdc_tracking.data.formats import is_one_source, is_recording, later_parts
from fdc_tracking.data.limits import check_bins, check_cells
from fdc_tracking.data.names import matching_columns
from fdc_tracking.data.pseudo import pseudo_population
from fdc_tracking.data.recordings.checks import refuse_shared_trials
from fdc_tracking.data.settings import FILE, FileSettings
from fdc_tracking.data.table import Table, folded, name_key, natural_order
from fdc_tracking.data.tables.delimited import UNPACKERS
from fdc_tracking.data.where import Where, in_order
from fdc_tracking.errors import ConfigError, DataError, did_you_mean
from fdc_tracking.wording import counted, quoted

Files = Mapping[str, Path]  # by their labels, which are the values of the column `file`
SUFFIX = re.compile(r"\.\w+(\.(gz|bz2|xz))?$", re.IGNORECASE)
LARGE_FILE = 50_000_000  # bytes; it is read to find a copy only if another has its size
LEAVE_ONE_OUT = "Leave one out of dataset.path."

Sources = Mapping[str, FileSettings]  # each of one file, by its label


def read_files(settings: FileSettings, folder: Path) -> Dataset:
    """Return the dataset of one file, or of several as ``combine`` joins them."""
    _check_pseudo(settings)
    sources, notes = sources_of(settings, folder), []
    if len(sources) > 1 and (where := next(iter(sources.values())).where):
        kept = values_kept(sources, where)
        if others := [label for label in sources if label not in kept]:
            notes = [f"Left out files with none of the data that was asked for: {quoted(others)}."]
        sources = {k: sources[k].model_copy(update={"where": own}) for k, (own, _) in kept.items()}
    files: Files = {label: source.file for label, source in sources.items()}
    if len(files) > 1 and settings.combine is None:
        raise ConfigError(
            f"dataset.path names {counted(len(files), 'files')}, and units of one name may be "
            "different neurons in each. Add by=file to score each file, dataset.combine=rows if "
            "they have the same sensors, or dataset.combine=pseudo for a pseudo-population."
        )
    if len(files) > 1 and settings.events:
        pairs = (f"{Path(str(each.events)).name} for {label}" for label, each in sources.items())
        notes.append(f"Took the trials from {', '.join(pairs)}.")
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


def is_glob(path: str, folder: Path) -> bool:
    """Return whether a path is a pattern. One that exists as it was typed is none."""
    return bool(re.search(r"[*?]|\[.+\]", path)) and not _placed(path, folder).exists()


def find_files(paths: str | Sequence[str], folder: Path) -> Files:
    """Return the files that paths and globs name, by the shortest labels that tell them apart."""
    found = [
        file
        for path in ([paths] if isinstance(paths, str) else paths)
        for file in (_matching(path, folder) if is_glob(path, folder) else [_placed(path, folder)])
    ]
    later = later_parts(found)
    found, seen = [file for file in found if file not in later], set()
    for file in found:
        if file.resolve() in seen:
            raise DataError(
                f"dataset.path names {file.resolve()} twice, so its trials would count twice. "
                "Name each file once."
            )
        seen.add(file.resolve())
    parts = [file.absolute().parts for file in found]
    depth = 1
    while len({each[-depth:] for each in parts}) < len(parts):
        depth += 1
    return {"/".join(each[-depth:]): file for each, file in zip(parts, found, strict=True)}


def labels_named(value: str, files: Files) -> list[str]:
    """Return the files that a value of ``where.file`` stands for, with or without its suffix."""
    for spell in (str, folded):
        for form in (str, without_suffix):
            ending = f"/{spell(value)}"
            if found := [label for label in files if f"/{spell(form(label))}".endswith(ending)]:
                return found
    return []


def files_named(values: Sequence[str], files: Files) -> Files:
    kept = set()
    for value in values:
        if not (labels := labels_named(value, files)):
            raise DataError(
                f"dataset.where.file={value!r} is none of the files. There are {quoted(files)}."
            )
        kept.update(labels)
    return {label: file for label, file in files.items() if label in kept}


def without_suffix(label: str) -> str:
    return SUFFIX.sub("", label)


def shared_folder(files: Files) -> Path:
    return Path(os.path.commonpath([file.absolute().parent for file in files.values()])).resolve()


def refuse_copies(files: Files) -> None:
    """Refuse two files with the same lines, whatever their order, endings and compression."""
    if len(files) < 2:
        return
    sizes = {label: file.stat().st_size for label, file in files.items() if file.is_file()}
    counts, seen = Counter(sizes.values()), dict[int, str]()
    for label, size in sizes.items():
        digest = _digest(files[label]) if size < LARGE_FILE or counts[size] > 1 else 0
        if digest and (first := seen.setdefault(digest, label)) != label:
            raise DataError(
                f"{label} is a copy of {first}, so its trials would count twice. {LEAVE_ONE_OUT}"
            )


def _digest(file: Path) -> int:
    """Return the sum of the lines' hashes, or 0 for a file that its reader will refuse."""
    unpack = UNPACKERS.get(file.suffix.lower(), open)
    with suppress(OSError, EOFError, lzma.LZMAError, zlib.error), unpack(file, "rb") as lines:
        return sum(hash(line.removeprefix(BOM_UTF8).rstrip(b"\r\n")) for line in lines)
    return 0


def _placed(path: str, folder: Path) -> Path:
    return folder / Path(path).expanduser()


def _matching(pattern: str, folder: Path) -> list[Path]:
    whole = _placed(pattern, folder)
    root = next(parent for parent in whole.parents if parent.is_dir())  # its brackets are its own
    rest = str(whole.relative_to(root))
    for spelling in (rest.replace("[", "[[]"), rest):
        # Unlike Path.glob, this passes over hidden files. ~$ marks Excel's lock on an open one.
        names = sorted(glob.glob(spelling, root_dir=root, recursive=True), key=natural_order)  # noqa: PTH207
        files = [root / name for name in names if not Path(name).name.startswith("~$")]
        if files := [file for file in files if not file.is_dir() or is_one_source(file)]:
            return files
    there = sorted((entry.name for entry in root.iterdir()), key=natural_order)
    if not re.search(r"[*?]", rest):
        raise DataError(f"There is no file {whole}. {did_you_mean(whole.name, there)}")
    raise DataError(
        f"dataset.path={pattern!r} matches no file. {root.absolute()} holds "
        f"{quoted(there) or 'nothing'}."
    )


def names_several(settings: FileSettings, folder: Path) -> bool:
    """Return whether ``file`` is the files' name, and not a column of a single file."""
    path = settings.path
    return bool(settings.combine) or not isinstance(path, str) or is_glob(path, folder)


def sources_of(settings: FileSettings, folder: Path) -> Sources:
    """Return the files that ``where.file`` keeps. None of them is read."""
    files, where = find_files(settings.path, folder), dict(settings.where)
    events = _events_of(files, settings.events, folder)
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
        label: settings.model_copy(
            update=update | {"path": str(file), "where": where, "events": events.get(label)}
        )
        for label, file in files.items()
    }


def _events_of(files: Files, events: str | None, folder: Path) -> dict[str, str]:
    """Return each recording's table of trials. Those of a glob are taken in the same order."""
    if events is None:
        return {}
    if not is_glob(events, folder):
        return dict.fromkeys(files, str(_placed(events, folder)))
    if len(tables := _matching(events, folder)) != len(files):
        raise DataError(
            f"dataset.events matches {counted(len(tables), 'files')}, and dataset.path "
            f"{len(files)}. Give one table for each recording, with names that sort alike."
        )
    labels = sorted(files, key=lambda label: natural_order(str(files[label])))
    return dict(zip(labels, map(str, tables), strict=True))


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


def _rows(
    sources: Sources, name: str, settings: FileSettings
) -> tuple[Dataset, Mapping[str, Sequence[str]]]:
    tables = {label: prepared(source, label) for label, source in sources.items()}
    _refuse_other_scales(tables)
    conditions = tuple(dict.fromkeys([*settings.conditions, FILE]))
    table = stacked(list(tables.values()), name, settings)
    data = assemble(table, settings.model_copy(update={"conditions": conditions}))
    if is_recording(next(iter(sources.values()))) and not data.continuous:
        files = data.conditions.groupby(FILE).indices.items()
        y = np.zeros(len(data.X)) if data.y is None else data.y
        refuse_shared_trials({k: Dataset(data.X.take(at), y[at]) for k, at in files}, LEAVE_ONE_OUT)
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
        raise DataError(f"None of the files has a column {quoted(unknown)}. Check dataset.exclude.")
    _refuse_other_scales(files)
    if is_recording(source):
        refuse_shared_trials(files, LEAVE_ONE_OUT)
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
    elif settings.each_lag:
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
    """Return the files' notes. Of those that differ only in names and numbers, the first."""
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
            said[-1] += f" Likewise in {quoted(labels[1:])}."
    return said


def stacked(tables: Sequence[Table], name: str, settings: FileSettings) -> Table:
    """Return one table, with the first file's columns in their places, and ``file`` last."""
    first, columns = tables[0], _matched(tables)
    n_rows = sum(len(table.rows) for table in tables)
    if first.continuous and settings.bin:
        shape, lagged = (1, n_rows, len(columns)), 0 if settings.features else len(first.measured)
        check_bins(name, settings, shape, settings.bin, lagged=lagged)
    check_cells(name, n_rows * len(columns))
    _refuse_other_sensors(tables, columns, settings)
    sources = [next(iter(found.items())) for found in columns]
    origins = np.repeat([t.name for t in tables], [len(t.rows) for t in tables]).astype(object)
    own = {p for p, (table, at) in enumerate(sources) if name_key(table.names[at]) == FILE}
    names = [t.names[at] + (" (own)" if p in own else "") for p, (t, at) in enumerate(sources)]
    excluded = {
        position
        for position, found in enumerate(columns)
        if len(found) < len(tables) or any(at in table.excluded for table, at in found.items())
    }
    kinds = {
        position: kind
        for position, found in enumerate(columns)
        if position not in excluded and (kind := _place_in_a_file(found))
    }
    odd = [name for name, found in zip(names, columns, strict=True) if len(found) < len(tables)]
    decimals = {table.decimal for table in tables} - {None}
    sums = {n: parts for n, found in zip(names, columns, strict=True) if (parts := _parts(found))}
    return replace(
        first,
        name=name,
        names=[*names, FILE],
        columns=[*(_joined(tables, found) for found in columns), origins],
        rows=np.concatenate([table.rows for table in tables]),
        decimal=decimals.pop() if len(decimals) == 1 else None,
        units=first.units and [*((t.units or t.names)[at] for t, at in sources), FILE],
        times=first.times and [*(t.times[at] if t.times else np.nan for t, at in sources), np.nan],
        excluded=frozenset({*excluded, len(names)}),
        kinds=kinds,
        sums=sums,
        origins=origins,
        mask=np.concatenate([table.row_mask for table in tables]),
        unobserved=_of_all([table.unobserved for table in tables]),
        after_pause=_of_all([table.after_pause for table in tables]),
        spans=_of_all([table.spans for table in tables]),
        runs=_of_all([table.runs for table in tables]),
        notes=(f"Left out columns that not every file has: {quoted(odd)}.",) if odd else (),
    )


def _matched(tables: Sequence[Table]) -> list[dict[Table, int]]:
    """Return for each column where it is in the tables that have it."""
    columns = [{tables[0]: position} for position in range(len(tables[0].names))]
    exact = {name: columns[found[0]] for name, found in tables[0].positions.items()}
    alike = {name_key(name): found for name, found in exact.items()}
    for table in tables[1:]:
        for position, name in sorted(enumerate(table.names), key=lambda it: it[1] not in exact):
            found = exact.get(name) or alike.get(name_key(name))
            if found is None or table in found:
                columns.append(found := {})
                exact[name] = alike[name_key(name)] = found
            found[table] = position
    return columns


def _refuse_other_sensors(
    tables: Sequence[Table], columns: Sequence[Mapping[Table, int]], settings: FileSettings
) -> None:
    odd = [found for found in columns if len(found) < len(tables)]
    for table in tables if odd else ():
        asked = set(range(len(table.names)))
        if settings.features:
            asked = matching_columns(table, settings.features)
        asked -= table.excluded | matching_columns(table, settings.exclude)
        sensors = [f for f in odd if f.get(table) in asked and _is_sensor(table, f[table])]
        if sensors:
            lacking = next(other for other in tables if other not in sensors[0])
            names = (table.names[found[table]] for found in sensors if lacking not in found)
            raise DataError(
                f"dataset.combine=rows needs the same sensors in every file, and {lacking.name} "
                f"lacks {quoted(names)}, which {table.name} has. Leave those out with "
                "dataset.exclude, or use by=file or dataset.combine=pseudo."
            )


def _is_sensor(table: Table, position: int) -> bool:
    column = read_column(table, position)
    return column.n_missing < len(table.rows) and not other_kind(column)


def _place_in_a_file(found: Mapping[Table, int]) -> str | None:
    """Return what a column is if it is a counter or a clock in any file, which a stack may hide."""
    columns = (read_column(table, position) for table, position in found.items())
    return next(filter(None, (other_kind(c) for c in columns if not c.is_text)), None)


def _parts(found: Mapping[Table, int]) -> list[str]:
    """Return the bins that any file summed into a column, since their own bins may differ."""
    parts = (part for table, at in found.items() for part in table.sums.get(table.names[at], ()))
    return list({name_key(part): part for part in parts}.values())


def _joined(tables: Sequence[Table], found: Mapping[Table, int]) -> NDArray[Any]:
    cells = {table: table.columns[at] for table, at in found.items()}
    if _parts(found):  # codes for missing values are not looked for in a sum, so they are read now
        cells = {table: read_column(table, at).checked_numbers() for table, at in found.items()}
    return np.concatenate([cells.get(t, np.full(len(t.rows), np.nan)) for t in tables])


def _of_all(parts: Sequence[NDArray[Any] | None]) -> NDArray[Any] | None:
    known = [part for part in parts if part is not None]
    return np.concatenate(known) if len(known) == len(parts) else None

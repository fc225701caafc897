"""A reader per file format.

Each is a module with ``read(source)``, which returns a ``Table``, or with the context manager
``open_recording(source)``, which yields a ``Recording``.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from fdc_tracking.data import limits
from fdc_tracking.data.recordings import rows
from fdc_tracking.data.recordings.recording import Recording
from fdc_tracking.data.recordings.selection import EVENTS, trial_table
from fdc_tracking.data.samples import as_recording, with_patterns
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.data.table import Table
from fdc_tracking.data.tables.delimited import UNPACKERS, unpacked
from fdc_tracking.errors import DataError, FdcError, cause_of, did_you_mean


@dataclass(frozen=True)
class Format:
    module: str  # imported when needed: a run uses one reader, or none
    suffixes: tuple[str, ...]
    keys: tuple[str, ...] = ()  # the settings that only some formats take
    opening: bytes | None = None  # a pattern for its first bytes, where the suffix says nothing
    library: str | None = None  # that an extra installs

    @property
    def is_recording(self) -> bool:
        """Whether it is a recording, which is read in parts, and not a table."""
        return self.module.startswith("recordings.")


MNE_FOLDERS = (".ds", ".mff", ".mefd")
# Not those that tables have too, such as .mat, .txt and .dat.
MNE_SUFFIXES = (
    *MNE_FOLDERS,
    *re.findall(
        r"\S+", ".fif .edf .bdf .gdf .vhdr .ahdr .vmrk .eeg .set .fdt .cnt .nxe .hdr .snirf"
    ),
    *re.findall(r"\S+", ".sqd .con .dap .rs3 .cdt .dpa .cef .nedf .ns3 .lay"),
)


FORMATS = {
    "csv": Format("tables.delimited", (".csv", ".tsv"), ("names", "transpose")),
    "excel": Format("tables.workbook", (".xlsx", ".xlsm", ".xls"), ("sheet", "names", "transpose")),
    "parquet": Format("tables.parquet", (".parquet", ".pq"), ("transpose",)),
    "npz": Format("tables.arrays", (".npz",), ("axes", "transpose")),
    "mat": Format("tables.matlab", (".mat",), ("axes", "transpose")),
    "arff": Format("tables.arff", (".arff",), opening=rb"(?im)^@(relation|attribute)\s"),
    "libsvm": Format(
        "tables.libsvm",
        (".libsvm", ".svm", ".svmlight"),
        opening=rb"(?m)(^[-+]?[\d.]+([ \t]+(qid|\d+):[-+.\deE]+)+[ \t]*(#.*)?\r?$\n?){2}",
    ),
    "nwb": Format("recordings.nwb", (".nwb",), ("signal", "trials"), library="pynwb"),
    "mne": Format("recordings.mne", MNE_SUFFIXES, ("trials",), library="mne"),
    "phy": Format("recordings.phy", ()),
}
USUAL_FORMAT = "csv"
NOT_READ = (".npy", ".pkl", ".pickle", ".h5", ".hdf5", ".json", ".zip", ".ods", ".rds")
OPENING_BYTES, ENDING_BYTES = 1_000_000, 500
FIF_PART = re.compile(r"(-\d+|_split-\d+_\w+)\.fif|\.fif-\d+\.gz")
PHY_MARK = "spike_times.npy"
ZARR_MARKS = (".zgroup", "zarr.json")


def read_table(source: FileSettings) -> Table:
    """Return the file's cells. Names of columns only help to find its sheet, header or parts."""
    with _reader(source) as (format, reader):
        if format.is_recording:
            with reader.open_recording(source) as recording:
                return recording_table(source, recording)
        table = reader.read(source)
    if not len(table.rows):
        raise DataError(f"{source.file.name} has a header but no rows of data.")
    table = replace(table, missing=source.missing, circular=source.circular or None)
    if source.events:
        return with_patterns(recording_table(source, as_recording(table, source)), table, source)
    return table


def recording_table(source: FileSettings, recording: Recording) -> Table:
    table = rows.table_of(source, _with_events(source, recording))
    circular = table.circular if source.circular is None else source.circular or None
    return replace(table, missing=source.missing, circular=circular)


def describe_file(source: FileSettings) -> Mapping[str, Table]:
    """Return for each name in ``where`` a recording's table of trials or of units that has it."""
    with _reader(source) as (format, reader):
        if format.is_recording:
            with reader.open_recording(source) as recording:
                return rows.describe(source, _with_events(source, recording))
        if not source.events:
            return {}
        recording = as_recording(replace(reader.read(source), missing=source.missing), source)
        return rows.describe(source, _with_events(source, recording))


def _with_events(source: FileSettings, recording: Recording) -> Recording:
    if source.events is None:
        return recording
    if source.trials:
        raise DataError("dataset.events and dataset.trials both name the trials. Remove one.")
    file = FileSettings(name="file", path=source.events, missing=source.missing)
    if not file.file.is_file() or is_recording(file):
        raise DataError(f"dataset.events should be a table of trials, and {file.file} is none.")
    intervals = {**recording.intervals, EVENTS: trial_table(read_table(file))}
    parts: dict[str, Any] = {**vars(recording), "intervals": intervals}
    return Recording(**parts)  # replace() would call the constructor that takes arrays


def is_recording(source: FileSettings) -> bool:
    return FORMATS[_format_of(source)].is_recording or source.events is not None


def is_one_source(folder: Path) -> bool:
    """Return whether a folder stands for one file, as Phy's does."""
    return folder.suffix.lower() in (*MNE_FOLDERS, ".zarr") or (folder / PHY_MARK).exists()


def later_parts(files: Sequence[Path]) -> set[Path]:
    """Return the files that are read with another of these, as the parts of a FIF file are."""
    parts, found = [file for file in files if FIF_PART.search(file.name)], set[Path]()
    for file in (file for file in files if parts and ".fif" in file.suffixes):
        # A part ends with the name of the next. Its reader reports one that is damaged.
        with suppress(OSError, EOFError), UNPACKERS.get(file.suffix, open)(file, "rb") as stream:
            stream.seek(-ENDING_BYTES, os.SEEK_END)
            ending = stream.read()
            found |= {
                p
                for p in parts
                if p.parent == file.parent and b"\0" + os.fsencode(p.name) in ending
            }
    return found


@contextmanager
def _reader(source: FileSettings) -> Iterator[tuple[Format, ModuleType]]:
    name = source.file.name
    try:
        _check_file(source.file)
        format = FORMATS[chosen := _format_of(source)]
        _check_keys(source, chosen)
        if not format.is_recording:
            limits.check_bytes(name, source.file.stat().st_size)
        elif format.library and find_spec(format.library) is None:
            raise DataError(
                f"Reading {name} needs {format.library}, which the extra '{chosen}' holds. "
                f"Install it with: pip install {format.library}"
            )
        yield format, import_module(f"{__package__}.{format.module}")
    except FdcError:
        raise
    except MemoryError:
        raise DataError(f"{name} does not fit in memory. {limits.WAY_OUT}") from None
    except PermissionError:
        raise DataError(f"There is no permission to read {source.file}.") from None
    except FileNotFoundError as error:
        raise DataError(f"{name} needs a file that is not there. {cause_of(error)}") from error
    except Exception as error:
        # Each library has errors of its own for a damaged file, and most are plain built-ins.
        sign = "dataset.format" if source.format else "its name"
        raise DataError(
            f"{name} is cut short, damaged, or not the format that {sign} says "
            f"({cause_of(error)}). Fetch or save it again, or set dataset.format."
        ) from error


def _check_file(path: Path) -> None:
    if path.is_dir() and (path.suffix == ".zarr" or any((path / m).exists() for m in ZARR_MARKS)):
        raise DataError(
            f"{path.name} is a Zarr store, and NWB is read only from HDF5. Export it with "
            "hdmf-zarr and pynwb's NWBHDF5IO."
        )
    if path.is_dir() and not is_one_source(path):
        raise DataError(
            f"{path} is a folder. Set dataset.path to one file, a glob such as *.csv, or the "
            f"folder of Phy or Kilosort that holds {PHY_MARK}."
        )
    if path.name in (PHY_MARK, "params.py") and (path.parent / PHY_MARK).exists():
        raise DataError(f"{path.name} is a part of a Phy folder. Set dataset.path={path.parent}.")
    if not path.exists():
        siblings = sorted(other.name for other in path.parent.glob("*.*") if other.is_file())
        hint = did_you_mean(path.name, siblings) if siblings else "Check dataset.path."
        raise DataError(f"There is no file {path}. {hint}")
    if path.is_file() and path.stat().st_size == 0:
        raise DataError(f"{path.name} is empty.")


def _format_of(source: FileSettings) -> str:
    by_suffix = {suffix: name for name, format in FORMATS.items() for suffix in format.suffixes}
    if source.format is not None:
        named = source.format.lower().removeprefix(".")
        if (named := by_suffix.get(f".{named}", named)) not in FORMATS:
            advice = did_you_mean(source.format, FORMATS)
            raise DataError(f"There is no dataset.format {source.format!r}. {advice}")
        return named
    if (source.file / PHY_MARK).exists():
        return "phy"
    path = Path(source.file.name.lower())
    suffix = Path(path.stem).suffix if path.suffix in UNPACKERS else path.suffix
    if suffix in by_suffix:
        return by_suffix[suffix]
    if suffix in NOT_READ:
        raise DataError(
            f"{source.file.name}: {suffix} files are not read. Save it as one of "
            f"{', '.join(FORMATS)}, or set dataset.format if it is one."
        )
    with unpacked(source.file) as stream:
        opening = stream.read(OPENING_BYTES)
    known = (name for name, f in FORMATS.items() if f.opening and re.search(f.opening, opening))
    return next(known, USUAL_FORMAT)


def _check_keys(source: FileSettings, chosen: str) -> None:
    name, format = source.file.name, FORMATS[chosen]
    if source.rate and format.library:
        raise DataError(f"{name} states its own times. Remove dataset.rate.")
    needs = {"events": "rate", "measures": "rate", "bands": "rate", "align": "events"}
    for key, other in () if format.is_recording else needs.items():
        if getattr(source, key) and not getattr(source, other):
            raise DataError(
                f"{name} is a table, so dataset.{key} needs dataset.{other}. Set that if its rows "
                f"are samples, or remove dataset.{key}."
            )
    for key in dict.fromkeys(key for format in FORMATS.values() for key in format.keys):
        if getattr(source, key) and key not in FORMATS[chosen].keys:
            takers = ", ".join(name for name, format in FORMATS.items() if key in format.keys)
            raise DataError(
                f"{source.file.name} is read as {chosen}, and dataset.{key} is only for {takers}. "
                f"Remove dataset.{key}."
            )

"""A reader per file format. Each is a module with ``read(source: FileSettings) -> Table``."""

import re
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

from fdc_tracking.data import limits
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.data.table import Table
from fdc_tracking.data.text.lines import UNPACKERS, unpacked
from fdc_tracking.errors import DataError, cause_of, did_you_mean


@dataclass(frozen=True)
class Format:
    module: str  # imported when needed: a run uses one reader, or none
    suffixes: tuple[str, ...]
    keys: tuple[str, ...] = ()  # the settings that only some formats take
    opening: bytes | None = None  # a pattern for its first bytes, where the suffix says nothing


FORMATS = {
    "csv": Format("delimited", (".csv", ".tsv"), ("names", "transpose")),
    "excel": Format("workbook", (".xlsx", ".xlsm", ".xls"), ("sheet", "names", "transpose")),
    "parquet": Format("parquet", (".parquet", ".pq"), ("transpose",)),
    "npz": Format("npz", (".npz",), ("axes", "transpose")),
    "mat": Format("matlab", (".mat",), ("axes", "transpose")),
    "arff": Format("arff", (".arff",), opening=rb"(?im)^@(relation|attribute)\s"),
    "libsvm": Format(
        "libsvm",
        (".libsvm", ".svm", ".svmlight"),
        opening=rb"(?m)(^[-+]?[\d.]+([ \t]+(qid|\d+):[-+.\deE]+)+[ \t]*(#.*)?\r?$\n?){2}",
    ),
}
USUAL_FORMAT = "csv"
NOT_READ = (".npy", ".pkl", ".pickle", ".h5", ".hdf5", ".nwb", ".json", ".zip", ".ods", ".rds")
OPENING_BYTES = 1_000_000


def read_table(source: FileSettings) -> Table:
    """The file's cells. The names of columns only help to find the sheet, header or variables."""
    name = source.file.name
    try:
        _check_file(source.file)
        chosen = _format_of(source)
        _check_keys(source, chosen)
        table: Table = import_module(f"{__name__}.{FORMATS[chosen].module}").read(source)
    except DataError:
        raise
    except MemoryError:
        raise DataError(f"{name} does not fit in memory. {limits.WAY_OUT}") from None
    except PermissionError:
        raise DataError(f"There is no permission to read {source.file}.") from None
    except Exception as error:
        # Each library has errors of its own for a damaged file, and most are plain built-ins.
        sign = "dataset.format" if source.format else "its name"
        raise DataError(
            f"{name} is cut short, damaged, or not the format that {sign} says "
            f"({cause_of(error)}). Fetch or save it again, or set dataset.format."
        ) from error
    if not len(table.rows):
        raise DataError(f"{name} has a header but no rows of data.")
    return replace(table, missing=source.missing)


def _check_file(path: Path) -> None:
    if path.is_dir():
        raise DataError(f"{path} is a folder. Set dataset.path to one file.")
    if not path.exists():
        siblings = sorted(other.name for other in path.parent.glob("*.*") if other.is_file())
        hint = did_you_mean(path.name, siblings) if siblings else "Check dataset.path."
        raise DataError(f"There is no file {path}. {hint}")
    if path.is_file() and path.stat().st_size == 0:
        raise DataError(f"{path.name} is empty.")
    limits.check_bytes(path.name, path.stat().st_size)


def _format_of(source: FileSettings) -> str:
    by_suffix = {suffix: name for name, format in FORMATS.items() for suffix in format.suffixes}
    if source.format is not None:
        named = source.format.lower().removeprefix(".")
        if (named := by_suffix.get(f".{named}", named)) not in FORMATS:
            advice = did_you_mean(source.format, FORMATS)
            raise DataError(f"There is no dataset.format {source.format!r}. {advice}")
        return named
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
    for key in {key for format in FORMATS.values() for key in format.keys}:
        if getattr(source, key) and key not in FORMATS[chosen].keys:
            takers = ", ".join(name for name, format in FORMATS.items() if key in format.keys)
            raise DataError(
                f"{source.file.name} is read as {chosen}, and dataset.{key} is only for {takers}. "
                f"Remove dataset.{key}."
            )

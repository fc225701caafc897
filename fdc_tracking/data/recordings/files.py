"""The files that ``dataset.path`` stands for, and what each is called."""

import glob
import lzma
import os
import re
import zlib
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from fdc_tracking.data.table import listed
from fdc_tracking.data.text.lines import UNPACKERS
from fdc_tracking.data.text.spelling import folded, natural_order
from fdc_tracking.errors import DataError, did_you_mean

Files = Mapping[str, Path]  # by their labels, which are the values of the column `file`
SUFFIX = re.compile(r"\.\w+(\.(gz|bz2|xz))?$", re.IGNORECASE)
LARGE_FILE = 50_000_000  # bytes; it is read to find a copy only if another has its size


def is_glob(path: str, folder: Path) -> bool:
    """A path that exists as it was typed is none."""
    return bool(re.search(r"[*?]|\[.+\]", path)) and not _placed(path, folder).exists()


def find_files(paths: str | Sequence[str], folder: Path) -> Files:
    found = [
        file
        for path in ([paths] if isinstance(paths, str) else paths)
        for file in (_matching(path, folder) if is_glob(path, folder) else [_placed(path, folder)])
    ]
    seen = set()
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
    """The files that a value of ``where.file`` stands for, with or without its suffix."""
    for spell in (str, folded):
        for form in (str, without_suffix):
            wanted = f"/{spell(value)}"
            if found := [label for label in files if f"/{spell(form(label))}".endswith(wanted)]:
                return found
    return []


def files_named(values: Sequence[str], files: Files) -> Files:
    kept = set()
    for value in values:
        if not (labels := labels_named(value, files)):
            raise DataError(
                f"dataset.where.file={value!r} is none of the files. There are {listed(files)}."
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
                f"{label} is a copy of {first}, so its trials would count twice. "
                "Leave one out of dataset.path."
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
        if files := [file for file in files if not file.is_dir()]:
            return files
    there = sorted((entry.name for entry in root.iterdir()), key=natural_order)
    if not re.search(r"[*?]", rest):
        raise DataError(f"There is no file {whole}. {did_you_mean(whole.name, there)}")
    raise DataError(
        f"dataset.path={pattern!r} matches no file. {root.absolute()} holds "
        f"{listed(there) or 'nothing'}."
    )

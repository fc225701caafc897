"""Working out where a store's artifacts lie, after its folder was moved or copied.

A *root* is the folder that holds an experiment's artifacts, with a folder for each run. MLflow
stores it as an absolute path, and does not say whether that was meant as "beside the database".
"""

import os
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from fdc_tracking.tracking.store.addresses import ARTIFACT_FOLDER, DEFAULT_FILE

USUAL_FOLDERS = (ARTIFACT_FOLDER, "mlruns")  # ours, and MLflow's own


def moved_roots(
    file: Path,
    roots: Collection[Path],
    first_home: Path | None,
    folders_in: Callable[[Path], list[str]],
) -> dict[Path, Path]:
    """Each root that came along with the database ``file``, and where it is now.

    ``first_home`` is the folder that the store is known to have been made in, and ``folders_in``
    names the folders that the store's runs and models have in a root.
    """
    here, moves = file.parent, {}
    homes = [first_home] if first_home else []
    for root in roots:
        for base, tail in _nearer_places(root, here):
            # The folders are named by unique ids, so this is no chance likeness.
            if any(_exists(base / tail / folder) for folder in folders_in(root)):
                moves[root] = base / tail
                if base == here:
                    homes.append(root.parents[len(tail.parts) - 1])
                break
    # A root without files of its own follows the folder that it lay in.
    for root in set(roots) - set(moves):
        for home in homes:
            if home.resolve() != here and home in root.parents:
                tail = root.relative_to(home)
                if tail.parts[0] in USUAL_FOLDERS or (here / tail).is_dir():
                    moves[root] = here / tail
    return moves


def first_home(file: Path, default_root: Path, our_roots: Collection[Path]) -> Path | None:
    """The folder that the store was made in, as the root of the experiment "Default" shows it."""
    if default_root.name == ARTIFACT_FOLDER:
        return default_root.parent
    if default_root.parts[-2:] != ("mlruns", "0"):
        return None
    # That was only somebody's working folder, unless the database lay there too.
    folder = default_root.parents[1]
    is_original = any(_exists(folder / name) for name in (file.name, DEFAULT_FILE))
    ours = folder / ARTIFACT_FOLDER
    return folder if is_original or (ours in our_roots and not _exists(ours)) else None


def follows(old: Path, new: Path) -> bool:
    """Whether a run in a moved root goes with it. One whose files were left behind does not."""
    return _exists(new) or not _exists(old)


def _nearer_places(root: Path, here: Path) -> Iterator[tuple[Path, Path]]:
    """Folders that end as ``root`` does and lie nearer the database, as a base and that ending."""
    for base in (here, *here.parents):
        for length in range(1, len(root.parts)):
            tail = Path(*root.parts[-length:])
            if base / tail == root:
                return
            if _exists(base / tail):
                if (base / tail).resolve() == root.resolve():
                    return
                yield base, tail


def _exists(path: Path) -> bool:
    """A colleague's folder may be closed to us, which ``Path.exists`` raises for."""
    return os.path.exists(path)  # noqa: PTH110

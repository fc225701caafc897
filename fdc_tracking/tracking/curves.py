"""The curve that a run holds."""

import tempfile
from dataclasses import replace
from pathlib import Path

import mlflow

from fdc_tracking.curve import Curve
from fdc_tracking.curve.storage import ALL_FILES, DESCRIPTION_FILE, SCORES_FILE, read_curve_files
from fdc_tracking.errors import StoreError
from fdc_tracking.tracking.connections import resolve_uri
from fdc_tracking.tracking.runs import KIND_TAG
from fdc_tracking.tracking.store import Store, StoredRun, find_run


def load_curve(run: str | Path, *, tracking_uri: str | None = None) -> Curve:
    """Read a stored curve, of this release or any earlier one.

    Parameters
    ----------
    run : str or Path
        A run's id or name, or a folder of a run's files.
    tracking_uri : str, optional
        By default, MLflow's current one.

    Returns
    -------
    Curve

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from fdc_tracking import compute_curve, load_dataset
    >>> from fdc_tracking.tracking import load_curve, log_curve
    >>> _ = log_curve(compute_curve(GaussianNB(), load_dataset("iris")), run_name="first try")
    >>> load_curve("first try").scorer
    'accuracy'
    """
    if isinstance(run, Path) or (Path(run) / DESCRIPTION_FILE).is_file():
        return read_curve_files(Path(run))
    uri = resolve_uri(tracking_uri or mlflow.get_tracking_uri(), Path.cwd())
    store = Store(uri, create=False)
    return read_curve(store, find_run(store, run))


def read_curve(store: Store, run: StoredRun) -> Curve:
    curve = _read_files(store, run)
    if curve.source.name:
        return curve
    # Format version 1 left these to the run.
    name = Path(run.params.get("dataset.path", "")).name or run.params.get("dataset.name", "")
    notes = tuple(filter(None, [run.tags.get("fdc.data_notes")]))
    return replace(curve, source=replace(curve.source, name=name, notes=notes))


def read_text(store: Store, run: StoredRun, name: str) -> str:
    """Return one of the run's text files; empty if it has none of that name."""
    return read_bytes(store, run, name).decode()


def read_bytes(store: Store, run: StoredRun, name: str) -> bytes:
    """Return one of the run's files; empty if it has none of that name."""
    with store.explained(), tempfile.TemporaryDirectory() as fetched:
        folder = store.local_folder(run)
        if not folder and name in {file.path for file in store.client.list_artifacts(run.id)}:
            store.client.download_artifacts(run.id, name, fetched)
        file = Path(folder or fetched, name)
        return file.read_bytes() if file.is_file() else b""


def _read_files(store: Store, run: StoredRun) -> Curve:
    needed = (DESCRIPTION_FILE, SCORES_FILE)
    with store.explained():
        # Not through MLflow, which remembers a run's folder by its id, even across a move.
        if folder := store.local_folder(run):
            if not all((folder / name).is_file() for name in needed):
                raise _no_curve(run, folder)
            return read_curve_files(folder)
        held = {artifact.path for artifact in store.client.list_artifacts(run.id)}
        if not held >= set(needed):
            raise _no_curve(run, run.location)
        with tempfile.TemporaryDirectory() as fetched:
            for name in held.intersection(ALL_FILES):
                store.client.download_artifacts(run.id, name, fetched)
            return read_curve_files(Path(fetched))


def _no_curve(run: StoredRun, place: Path | str) -> StoreError:
    if KIND_TAG in run.tags:
        return StoreError(
            f"the curve of run {run.name!r} ({run.id}) is missing from {place}. "
            "Put its files back; a store's artifacts must be moved along with its database."
        )
    return StoreError(
        f"run {run.name!r} ({run.id}, {run.status}) holds no curve. "
        "Name a finished single run, or a child of a multirun."
    )

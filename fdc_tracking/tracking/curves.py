"""The curve that a run holds."""

import tempfile
from pathlib import Path

import mlflow

from fdc_tracking.curve import DESCRIPTION_FILE, SCORES_FILE, Curve
from fdc_tracking.errors import StoreError
from fdc_tracking.tracking.lookup import find_run
from fdc_tracking.tracking.store import Store, resolve_uri
from fdc_tracking.tracking.stored_run import StoredRun


def load_curve(run: str | Path, *, tracking_uri: str | None = None) -> Curve:
    """The curve of a run, by id or name; or that in a folder of a run's files."""
    if isinstance(run, Path) or (Path(run) / DESCRIPTION_FILE).is_file():
        return Curve.load(Path(run))
    uri = resolve_uri(tracking_uri or mlflow.get_tracking_uri(), Path.cwd())
    store = Store(uri, create=False)
    return read_curve(store, find_run(store, run))


def read_curve(store: Store, run: StoredRun) -> Curve:
    with store.explained(), tempfile.TemporaryDirectory() as folder:
        held = {artifact.path for artifact in store.client.list_artifacts(run.id)}
        if not held >= {DESCRIPTION_FILE, SCORES_FILE}:
            raise StoreError(
                f"run {run.name!r} ({run.id}, {run.status}) holds no curve. "
                "Name a finished single run, or a child of a multirun."
            )
        for name in (DESCRIPTION_FILE, SCORES_FILE):
            store.client.download_artifacts(run.id, name, folder)
        return Curve.load(Path(folder))

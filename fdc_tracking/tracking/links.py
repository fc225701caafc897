"""Links into the MLflow UI."""

import shlex
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from fdc_tracking.redaction import redact
from fdc_tracking.tracking.runs import RunWriter
from fdc_tracking.tracking.store import DEFAULT_FILE, Store
from fdc_tracking.tracking.views import has_view

HOST, PORT = "127.0.0.1", 5000
LOCAL_UI = f"http://{HOST}:{PORT}"
_WORKFLOW = {"workflowType": "machine_learning"}  # or else a fresh browser shows no runs


def server_of(store: Store) -> str | None:
    """Its address without the login, where the store is a server and so has a UI already."""
    parts = urlsplit(store.uri)
    if parts.scheme not in ("http", "https"):
        return None
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"


def view_link(writer: RunWriter, local: str = LOCAL_UI) -> str:
    """Return the link to the run's view or, where none could be saved, to its own page."""
    if not has_view(writer):
        return run_link(writer, local)
    query = _WORKFLOW | {"compareRunsMode": "CHART", "viewStateShareKey": writer.id}
    return f"{_runs_page(writer, local)}?{urlencode(query)}"


def run_link(writer: RunWriter, local: str = LOCAL_UI) -> str:
    return f"{_runs_page(writer, local)}/{writer.id}?{urlencode(_WORKFLOW)}"


def _runs_page(writer: RunWriter, local: str) -> str:
    return f"{server_of(writer.store) or local}/#/experiments/{writer.experiment_id}/runs"


def ui_command(store: Store, folder: Path) -> str | None:
    """What to run in ``folder`` so that the link opens; None where a server already shows it."""
    if server_of(store):
        return None
    if store.file == folder / DEFAULT_FILE:
        return "fdc ui"
    return f"fdc ui {shlex.quote(f'tracking.uri={redact(store.uri)}')}"

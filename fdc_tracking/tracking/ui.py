"""MLflow's UI: its server, links into it, and the saved views that they open.

Their format is not documented. Browser tests guard it, and nothing else reads it.
"""

import json
import os
import re
import shlex
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import urlencode, urlsplit

from fdc_tracking.curve import Curve
from fdc_tracking.errors import ConfigError, FdcError, StoreError
from fdc_tracking.redaction import redact
from fdc_tracking.report.curves import reporter_of
from fdc_tracking.tracking.connections import DEFAULT_FILE
from fdc_tracking.tracking.families import BY_TAG, ORDER_TAG, children_filter
from fdc_tracking.tracking.runs import RunWriter, metric_section
from fdc_tracking.tracking.store import Store, StoredRun

HOST, PORT = "127.0.0.1", 5000
LOCAL_UI = f"http://{HOST}:{PORT}"
_WORKFLOW = {"workflowType": "machine_learning"}  # or else a fresh browser shows no runs

VIEW_TAG = "mlflow.sharedViewState."  # on an experiment, followed by the view's key
LONGEST_VIEW = 5000  # what a tag holds on MLflow 3.10, which a server may be running
MOST_RUNS_NAMED = 60
MOST_CHARTS = 4
MOST_VIEWS = 20  # in an experiment
_OUR_KEY = re.compile(rf"{re.escape(VIEW_TAG)}[0-9a-f]{{32}}")

POLL_SECONDS = 0.2
_SETTINGS = {
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # its runners take three quarters of the memory
    "MLFLOW_DISABLE_TELEMETRY": "true",
}


def server_of(store: Store) -> str | None:
    """Return the address without its login, if the store is a server and so has a UI."""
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


def command_for_ui(store: Store, folder: Path) -> str | None:
    """Return what to run in ``folder`` so that the link opens; None for a server."""
    if server_of(store):
        return None
    if store.file == folder / DEFAULT_FILE:
        return "fdc ui"
    return f"fdc ui {shlex.quote(f'tracking.uri={redact(store.uri)}')}"


def save_view(writer: RunWriter, runs: Sequence[StoredRun], curves: Sequence[Curve]) -> None:
    """Save a view of ``runs`` for the writer's run, with a chart for each axis of ``curves``.

    Without ``runs``, it shows that run itself. The oldest of our views make room for it. A store
    may refuse either step, which is no concern of the run.
    """
    store = writer.store
    with suppress(StoreError), store.explained():
        view = _view(writer, runs, curves)
        store.client.set_experiment_tag(writer.experiment_id, VIEW_TAG + writer.id, view)
        _prune(writer)


def _view(writer: RunWriter, runs: Sequence[StoredRun], curves: Sequence[Curve]) -> str:
    """Return the tag's text, without the last charts if it would be too long with them."""
    owner = StoredRun.of(writer.store.client.get_run(writer.id))
    sections = {metric_section(curve, name): curve for curve in curves for name in curve.scores}
    charts = [_chart(section, curve) for section, curve in sections.items()][:MOST_CHARTS]
    order, ascending = _order(owner, runs)
    state = {
        "searchFilter": _selecting(writer, [run.id for run in runs or [owner]]),
        "orderByKey": order,  # sorting also unfolds the nested runs
        "orderByAsc": ascending,
        "selectedColumns": _columns(owner, runs, curves),
        "runsHiddenMode": "FIRST_20_RUNS",
        "isAccordionReordered": True,
        "compareRunSections": [
            {
                "uuid": "curves",
                "name": "Curves",
                "display": True,
                "isReordered": True,
                "columns": 1,
                "cardHeight": 400,
            }
        ],
    }
    about = {"name": owner.name[:100], "createdAt": int(time.time() * 1000)}
    while True:
        # Beside charts, MLflow's table shows names alone, so the best scores get a chart too.
        state["compareRunCharts"] = [*charts, _bars("best_score")]
        view = json.dumps(about | {"state": json.dumps(state, separators=(",", ":"))})
        if len(view) <= LONGEST_VIEW or not charts:
            return view
        charts.pop()


def has_view(writer: RunWriter) -> bool:
    with suppress(StoreError):
        return VIEW_TAG + writer.id in _our_views(writer)
    return False


def _our_views(writer: RunWriter) -> dict[str, int]:
    """Return when each of our views was saved. A user's has another key, or other sections."""
    with writer.store.explained():
        tags = writer.store.client.get_experiment(writer.experiment_id).tags
    views = {}
    for key in filter(_OUR_KEY.fullmatch, tags):
        with suppress(ValueError, LookupError, TypeError):
            view = json.loads(tags[key])
            if json.loads(view["state"])["compareRunSections"][0]["uuid"] == "curves":
                views[key] = int(view["createdAt"])
    return views


def _prune(writer: RunWriter) -> None:
    others = _our_views(writer)
    others.pop(VIEW_TAG + writer.id, None)
    for key in sorted(others, key=others.__getitem__, reverse=True)[MOST_VIEWS - 1 :]:
        writer.store.client.delete_experiment_tag(writer.experiment_id, key)


def _order(owner: StoredRun, runs: Sequence[StoredRun]) -> tuple[str, bool]:
    """Return the sort key and direction that give the console's order."""
    if BY_TAG in owner.tags:
        return "attributes.end_time", True
    if runs and all(ORDER_TAG in run.tags for run in runs):
        return f"tags.`{ORDER_TAG}`", False
    return "metrics.`best_score`", False


def _columns(owner: StoredRun, runs: Sequence[StoredRun], curves: Sequence[Curve]) -> list[str]:
    is_multirun = bool(runs) and BY_TAG not in owner.tags and "runs" not in owner.params
    metrics = ["rank", "best_score"] if is_multirun else ["best_score"]
    if any(curve.subsets for curve in curves):
        metrics += ["goal", "needed"]
        if is_multirun and len({run.params.get("goal") for run in runs} - {"null"}) != 1:
            metrics += ["common_goal", "needed_for_common_goal"]
    return [*(f"metrics.`{key}`" for key in metrics), "params.`dataset`", "params.`sweep`"]


def _selecting(writer: RunWriter, run_ids: Sequence[str]) -> str:
    if len(run_ids) > MOST_RUNS_NAMED:
        children = children_filter(writer.id)
        if set(run_ids) <= {run.id for run in writer.store.search(children, writer.experiment_id)}:
            return children
    return f"attributes.run_id IN ({','.join(repr(id) for id in run_ids[:MOST_RUNS_NAMED])})"


def _bars(metric: str) -> dict[str, Any]:
    return {
        "type": "BAR",
        "uuid": metric,
        "metricSectionId": "curves",
        "isGenerated": False,
        "deleted": False,
        "displayName": metric,
        "metricKey": metric,
        "selectedMetricKeys": [metric],
    }


def _chart(section: str, curve: Curve) -> dict[str, Any]:
    chart = _bars(f"{section}/valid_mean")
    if not curve.axis.is_swept:
        return chart
    numeric = curve.numeric_x is not None
    return chart | {
        "type": "LINE",
        "xAxisKey": "metric" if numeric else "step",
        "selectedXAxisMetricKey": f"{section}/x" if numeric else "",
        "xAxisScaleType": "log" if reporter_of(curve).x_axis([curve]).scale == "log" else "linear",
        "useGlobalXaxisKey": False,
        "scaleType": "linear",
        "lineSmoothness": 0,
        "displayPoints": True,
    }


@contextmanager
def serving(store: Store, port: int) -> Iterator[Callable[[], NoReturn]]:
    """Start the UI and, once it answers, yield a function that waits for as long as it runs."""
    _refuse_if_taken(port)
    command = [sys.executable, "-P", "-m", "mlflow", "server", "--host", HOST, "--port", str(port)]
    command += ["--workers", "1", "--uvicorn-opts", "--timeout-graceful-shutdown 1"]
    with (
        tempfile.TemporaryFile("a+", errors="replace") as log,
        subprocess.Popen(
            command,
            cwd=store.file.parent if store.file else None,  # where it looks for mlartifacts/
            # A login in the URI would show in the list of processes, were it an argument.
            env={**os.environ, **_SETTINGS, "MLFLOW_BACKEND_STORE_URI": store.uri},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        ) as server,
    ):

        def wait() -> NoReturn:
            while server.poll() is None:
                time.sleep(POLL_SECONDS)
            log.seek(0)
            last = log.read().strip().rpartition("\n")[2]
            raise FdcError(f"MLflow's UI has stopped. Its last words: {last}")

        try:
            while not _answers(port):
                if server.poll() is not None:
                    wait()
                time.sleep(POLL_SECONDS)
            yield wait
        finally:
            server.terminate()  # which it passes on to its worker


def _refuse_if_taken(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise ConfigError(
            f"port {port} cannot be used: {os.strerror(error.errno or 0).lower()}. "
            f"Choose another, such as: fdc ui port={port + 1 if 1024 <= port < 65535 else 5001}"
        ) from error


def _answers(port: int) -> bool:
    with suppress(OSError, HTTPException), closing(HTTPConnection(HOST, port, timeout=5)) as server:
        server.request("GET", "/health")
        server.getresponse().read()
        return True
    return False

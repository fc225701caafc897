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
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import urlencode, urlsplit

from fdc_tracking.curve import Curve
from fdc_tracking.errors import ConfigError, FdcError, StoreError
from fdc_tracking.redaction import redact
from fdc_tracking.report.curves import reporter_of
from fdc_tracking.tracking.connections import DEFAULT_FILE
from fdc_tracking.tracking.families import BY_TAG, ORDER_TAG, children_filter, in_ranking_order
from fdc_tracking.tracking.runs import (
    SHOWN_AS_ERRORS,
    RunWriter,
    error_key,
    leading_section,
    metric_section,
)
from fdc_tracking.tracking.store import Store, StoredRun

HOST, PORT = "127.0.0.1", 5000
LOCAL_UI = f"http://{HOST}:{PORT}"
_WORKFLOW = {"workflowType": "machine_learning"}  # or else a fresh browser shows no runs

VIEW_TAG = "mlflow.sharedViewState."  # on an experiment, followed by the view's key
LONGEST_VIEW = 5000  # what a tag holds on MLflow 3.10, which a server may be running
MOST_RUNS_NAMED = 60
MOST_CHARTS = 4
LETTER_PIXELS = 7  # of a heading in the table
STANDING = ("rank", "goal", "needed")  # the columns of a ranking that its view shows
MEAN_METRIC = "mean_score"  # on a run that holds the mean of its children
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


def save_view(
    writer: RunWriter,
    runs: Sequence[StoredRun],
    curves: Sequence[Curve],
    cells: Mapping[str, Mapping[str, str]] | None = None,
) -> None:
    """Save a view of ``runs`` for the writer's run, with a chart for each axis of ``curves``.

    Without ``runs``, it shows that run itself; a mean is shown before its members. ``cells`` has
    more for the table, by run id and then by column. The oldest of our views make room for it. A
    store may refuse any step, which is no concern of the run.
    """
    store = writer.store
    if any(run.experiment_id != writer.experiment_id for run in runs):
        return  # a view would leave those runs out, and the run's own page has them all
    with suppress(StoreError), store.explained():
        owner = StoredRun.of(store.client.get_run(writer.id))
        runs = [owner, *runs] if not runs or MEAN_METRIC in owner.metrics else runs
        view = _view(owner, _tagged(writer, runs, cells or {}), curves)
        store.client.set_experiment_tag(writer.experiment_id, VIEW_TAG + writer.id, view)
        _prune(writer)


def view_tag(name: str, owner_id: str) -> str:
    """Return a key for what holds in one view alone, such as "rank in 3fa85f"."""
    return f"{name} in {owner_id[:6]}"


def _tagged(
    writer: RunWriter, runs: Sequence[StoredRun], cells: Mapping[str, Mapping[str, str]]
) -> list[StoredRun]:
    """Tag runs with their cells and, unless they can be found and sorted without, their order."""
    is_found = len(runs) <= MOST_RUNS_NAMED or all(run.parent_id == writer.id for run in runs)
    is_ordered, tagged = is_found and in_ranking_order(runs), []
    for place, run in enumerate(runs):
        own = {**cells.get(run.id, {}), **({} if is_ordered else {"order": f"{place:04}"})}
        if tags := {view_tag(name, writer.id): text for name, text in own.items()}:
            replace(writer, id=run.id).log_tags(tags)
        tagged.append(replace(run, tags={**run.tags, **tags}))
    return tagged


def _view(owner: StoredRun, runs: Sequence[StoredRun], curves: Sequence[Curve]) -> str:
    """Return the tag's text, without the last charts if it would be too long with them."""
    sections = {
        metric_section(curve, name): (curve, name) for curve in curves for name in curve.scores
    }
    charts = [_chart(*each, runs) for each in list(sections.values())[:MOST_CHARTS]]
    # Beside charts, MLflow's table shows names alone, so the best scores get a chart too.
    bars = _bars(_key("best_score", curves[0], runs) if curves else "best_score")
    heading = "Curves"  # a narrow window cuts this after about 20 letters, and a chart's title too
    if MEAN_METRIC in owner.metrics:
        heading = "First is the mean"
    elif curves and all(_shows_error(*each, runs) for each in sections.values()):
        heading = "Lower is better"
    order = view_tag("order", owner.id)
    is_tagged = order in runs[0].tags
    if len(runs) <= MOST_RUNS_NAMED:
        selecting = f"attributes.run_id IN ({','.join(repr(run.id) for run in runs)})"
    else:
        selecting = f"tags.`{order}` LIKE '%'" if is_tagged else children_filter(owner.id)
    columns = _columns(owner, runs, curves)
    state = {
        "searchFilter": selecting,
        "orderByKey": f"tags.`{order if is_tagged else ORDER_TAG}`",  # this also unfolds children
        "orderByAsc": is_tagged,
        "selectedColumns": columns,
        "columnOrder": columns,
        "columnWidths": {key: LETTER_PIXELS * len(key) for key in columns if " " in key},
        "runsHiddenMode": "FIRST_20_RUNS",
        "isAccordionReordered": True,
        "compareRunSections": [
            {
                "uuid": "curves",
                "name": heading,
                "display": True,
                "isReordered": True,
                "columns": 1,
                "cardHeight": 400,
            }
        ],
    }
    about = {"name": owner.name[:100], "createdAt": int(time.time() * 1000)}
    while True:
        state["compareRunCharts"] = [*charts, bars]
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


def _shows_error(curve: Curve, scorer: str, runs: Sequence[StoredRun]) -> bool:
    """Return whether the scorer is an error, and no run is too old to have it as one."""
    signed = f"{metric_section(curve, scorer)}/valid_mean"
    positive = f"{leading_section(curve, scorer, as_error=True)}/mean"
    is_logged = all(positive in run.metrics for run in runs if signed in run.metrics)
    return curve.scores[scorer].metric.is_error and is_logged


def _key(key: str, curve: Curve, runs: Sequence[StoredRun]) -> str:
    """Return the key under which a single figure is shown."""
    is_error = key in SHOWN_AS_ERRORS and _shows_error(curve, curve.scorer, runs)
    return error_key(curve, key) if is_error else key


def _columns(owner: StoredRun, runs: Sequence[StoredRun], curves: Sequence[Curve]) -> list[str]:
    """Return the table's columns. Runs that have a standing in this view are shown with that."""
    keys = [view_tag(name, owner.id) for name in STANDING]
    tags = [f"tags.`{key}`" for key in keys if any(key in run.tags for run in runs)]
    is_multirun = BY_TAG not in owner.tags and all(run.parent_id == owner.id for run in runs)
    figures = ["rank", "best_score"] if is_multirun else ["best_score"]
    if any(curve.subsets for curve in curves) and not tags:
        figures += ["goal", "needed"]
        if is_multirun and len({run.params.get("goal") for run in runs} - {"null"}) != 1:
            figures += ["common_goal", "needed_for_common_goal"]
    metrics = dict.fromkeys(_key(key, curve, runs) for key in figures for curve in curves)
    return [*tags, *(f"metrics.`{key}`" for key in metrics), "params.`dataset`", "params.`sweep`"]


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


def _chart(curve: Curve, scorer: str, runs: Sequence[StoredRun]) -> dict[str, Any]:
    section, mean = metric_section(curve, scorer), "valid_mean"
    if _shows_error(curve, scorer, runs):
        section, mean = leading_section(curve, scorer, as_error=True), "mean"
    chart = _bars(f"{section}/{mean}")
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

"""Links that open the MLflow UI on a run's curves.

The format of a saved view is not documented. A browser test guards it, and nothing else reads it.
"""

import json
import shlex
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

from fdc_tracking.curve import Curve
from fdc_tracking.plots.scales import XAxis
from fdc_tracking.redaction import redact
from fdc_tracking.tracking.families import children_filter
from fdc_tracking.tracking.keys import metric_section
from fdc_tracking.tracking.runs import RunWriter
from fdc_tracking.tracking.store import DEFAULT_FILE, Store

LOCAL_UI = "http://127.0.0.1:5000"
MOST_RUNS_NAMED = 60  # a view must fit into one tag
MOST_CHARTS = 4


def save_view(
    writer: RunWriter,
    name: str,
    run_ids: Sequence[str],
    curves: Sequence[Curve],
    *,
    of_children: bool = False,
) -> None:
    """A view of these runs, the best first, with a chart for each axis of ``curves``."""
    sections = {metric_section(curve, name): curve for curve in curves for name in curve.scores}
    charts = [_chart(section, curve) for section, curve in sections.items()][:MOST_CHARTS]
    sizes = ["common_goal", "needed_for_common_goal"] if of_children else ["needed"]
    columns = ["best_score"] + sizes * any(curve.subsets for curve in curves)
    state = {
        "searchFilter": _selecting(writer, run_ids),
        "orderByKey": "metrics.`best_score`",  # sorting also unfolds the nested runs
        "orderByAsc": False,
        "selectedColumns": [f"metrics.`{column}`" for column in columns],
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
        # Beside charts, MLflow's table shows names alone, so the best scores get a chart too.
        "compareRunCharts": [*charts, _bars("best_score")],
    }
    view = {"name": name[:100], "createdAt": int(time.time() * 1000), "state": json.dumps(state)}
    with writer.store.explained():
        key = f"mlflow.sharedViewState.{writer.id}"
        writer.store.client.set_experiment_tag(writer.experiment_id, key, json.dumps(view))


def _selecting(writer: RunWriter, run_ids: Sequence[str]) -> str:
    if len(run_ids) > MOST_RUNS_NAMED:
        children = children_filter(writer.id)
        if set(run_ids) <= {run.id for run in writer.store.search(children, writer.experiment_id)}:
            return children
    return f"attributes.run_id IN ({', '.join(repr(id) for id in run_ids[:MOST_RUNS_NAMED])})"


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
        "xAxisScaleType": "log" if XAxis.of([curve]).scale == "log" else "linear",
        "useGlobalXaxisKey": False,
        "scaleType": "linear",
        "lineSmoothness": 0,
        "displayPoints": True,
    }


def view_link(writer: RunWriter) -> str:
    parts = urlsplit(writer.store.uri)
    address = LOCAL_UI
    if parts.scheme in ("http", "https"):
        address = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"
    query = {
        "workflowType": "machine_learning",
        "compareRunsMode": "CHART",
        "viewStateShareKey": writer.id,
    }
    return f"{address}/#/experiments/{writer.experiment_id}/runs?{urlencode(query)}"


def ui_command(store: Store, folder: Path) -> str | None:
    """What to run in ``folder`` so that the link opens; None where a server already shows it."""
    if store.uri.startswith(("http://", "https://")):
        return None
    if store.file == folder / DEFAULT_FILE:
        return "mlflow ui"
    return f"mlflow ui --backend-store-uri {shlex.quote(redact(store.uri))}"

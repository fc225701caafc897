"""A curve into a run."""

import tempfile
from contextlib import nullcontext
from pathlib import Path

import mlflow

from fdc_tracking.analysis import Summary, summarize
from fdc_tracking.curve import Curve
from fdc_tracking.errors import StoreError
from fdc_tracking.tracking import contents
from fdc_tracking.tracking.runs import RunWriter
from fdc_tracking.tracking.store import Store, resolve_uri


def log_curve(curve: Curve, *, goal: float | None = None, run_name: str | None = None) -> str:
    """Log ``curve`` into the active MLflow run, or into a new one, and return the run's id."""
    summary = summarize(curve, goal)
    store = Store(resolve_uri(mlflow.get_tracking_uri(), Path.cwd()))
    active = mlflow.active_run()
    name = run_name or f"{curve.model.label}-{curve.kind}"
    with (
        store.explained(),
        nullcontext(active) if active else mlflow.start_run(run_name=name) as run,
        tempfile.TemporaryDirectory() as folder,
    ):
        writer = RunWriter(store, run.info.run_id, run.info.experiment_id)
        if contents.KIND_TAG in store.client.get_run(writer.id).data.tags:
            raise StoreError(
                "this run already holds a curve, which another would overwrite. "
                "Log each inside its own mlflow.start_run(nested=True)."
            )
        curve.save(Path(folder))
        contents.write_curve_files(Path(folder), curve, summary, goal=goal, title=None)
        writer.log_versions()
        writer.log_input("data", curve.rows.data_digest)
        record_curve(writer, curve, summary, Path(folder))
    return writer.id


def record_curve(writer: RunWriter, curve: Curve, summary: Summary, folder: Path) -> None:
    """``folder`` holds the artifacts."""
    writer.log_folder(folder)
    writer.log_metrics(contents.metrics(curve, summary))
    writer.log_tags(contents.tags(curve))
    writer.describe(summary.sentence)

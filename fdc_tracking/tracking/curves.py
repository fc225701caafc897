"""A curve into a run, and back."""

import re
import tempfile
from contextlib import nullcontext
from pathlib import Path

import mlflow
from mlflow.entities import Run

from fdc_tracking.analysis import Summary, summarize
from fdc_tracking.curve import DESCRIPTION_FILE, SCORES_FILE, Curve
from fdc_tracking.errors import StoreError, did_you_mean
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


def load_curve(run: str | Path, *, tracking_uri: str | None = None) -> Curve:
    """The curve of a run, by id or name; or that in a folder of a run's files."""
    if isinstance(run, Path) or (Path(run) / DESCRIPTION_FILE).is_file():
        return Curve.load(Path(run))
    uri = resolve_uri(tracking_uri or mlflow.get_tracking_uri(), Path.cwd())
    store = Store(uri, create=False)
    return read_curve(store, find_run(store, run))


def read_curve(store: Store, run: Run) -> Curve:
    with store.explained(), tempfile.TemporaryDirectory() as folder:
        held = {artifact.path for artifact in store.client.list_artifacts(run.info.run_id)}
        if not held >= {DESCRIPTION_FILE, SCORES_FILE}:
            raise StoreError(
                f"run {run.info.run_name!r} ({run.info.run_id}, {run.info.status}) holds no curve. "
                "Name a finished single run, or a child of a multirun."
            )
        for name in (DESCRIPTION_FILE, SCORES_FILE):
            store.client.download_artifacts(run.info.run_id, name, folder)
        return Curve.load(Path(folder))


def find_run(store: Store, id_or_name: str) -> Run:
    if re.fullmatch(r"[0-9a-f]{32}", id_or_name) and (run := store.get(id_or_name)):
        return run
    # Names are matched here: MLflow's query language has no way to quote every one.
    runs = store.search()
    named = [run for run in runs if run.info.run_name == id_or_name]
    named = [run for run in named if run.info.status == "FINISHED"] or named
    if not named:
        names = dict.fromkeys(run.info.run_name for run in reversed(runs))
        raise StoreError(f"{store} has no run {id_or_name!r}. {did_you_mean(id_or_name, names)}")
    if len(named) > 1:
        newest = ", ".join(run.info.run_id for run in named[::-1][:5])
        raise StoreError(
            f"{len(named)} runs are named {id_or_name!r}. Give an id; the newest first: {newest}."
        )
    return named[0]

"""A curve into a run."""

import tempfile
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import mlflow

from fdc_tracking.analysis.selection import Selection
from fdc_tracking.curve import Curve, XValue
from fdc_tracking.curve.storage import write_curve_files
from fdc_tracking.data.table import listed
from fdc_tracking.errors import ConfigError
from fdc_tracking.plots.style import Look, StyleName, style_named
from fdc_tracking.report import Origin, Report, build_report
from fdc_tracking.tracking import contents
from fdc_tracking.tracking.choices import choices_of_curve
from fdc_tracking.tracking.destination import Destination
from fdc_tracking.tracking.runs import RunWriter
from fdc_tracking.tracking.store import Store, resolve_uri

MOST_INPUTS_LISTED = 30


def log_curve(
    curve: Curve,
    *,
    goal: float | None = None,
    select: XValue = "auto",
    run_name: str | None = None,
    style: StyleName = "screen",
) -> str:
    """Log a curve into the active MLflow run, or into a new one.

    Parameters
    ----------
    curve : Curve
        After ``refit=True``, its final model is logged too.
    goal, select : optional
        As for :func:`fdc_tracking.summarize`.
    run_name : str, optional
        Of a new run.
    style : {"screen", "paper"}, default="screen"
        Of the plot, as ``plot.style`` of the command.

    Returns
    -------
    str
        The run's id.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from fdc_tracking import compute_curve, load_dataset
    >>> from fdc_tracking.tracking import load_curve, log_curve
    >>> run_id = log_curve(compute_curve(GaussianNB(), load_dataset("iris")))
    >>> load_curve(run_id).x
    (1, 2, 3, 4)
    """
    asked = (curve.select if select == "auto" else select, curve.goal if goal is None else goal)
    curve = Selection(*asked).kept_in(curve)
    report, goal = build_report(curve), curve.goal
    if (
        curve.final
        and select != "auto"
        and Selection(select, goal).point(curve) != curve.final.point
    ):
        raise ConfigError(
            f"the curve's final model is not for select={select!r}. Pass select to compute_curve."
        )
    name = run_name or f"{curve.model.label}-{curve.kind}"
    look, is_new = Look(style_named(style)), mlflow.active_run() is None
    store = Store(resolve_uri(mlflow.get_tracking_uri(), Path.cwd()))
    with (
        store.explained(),
        mlflow.start_run(run_name=name) if is_new else nullcontext(),
        tempfile.TemporaryDirectory() as files,
    ):
        writer = Destination.for_python(Path.cwd()).start(name)
        write_curve_files(curve, Path(files))
        report.save(Path(files), look, Origin(run_id=writer.id))
        writer.log_versions()
        if is_new:  # the caller may yet log params of these names into a run of their own
            writer.log_config(choices_of_curve(curve))
        writer.log_input(curve.source.name or "data", curve.rows.data_digest)
        record_model(writer, curve)
        record_report(writer, report, Path(files))
    return writer.id


def record_report(writer: RunWriter, report: Report, folder: Path) -> None:
    """``folder`` holds the artifacts."""
    writer.log_folder(folder)
    writer.log_metrics(contents.metrics(report))
    writer.log_tags(contents.tags(report.curve))
    writer.describe(report.summary.sentence, *report.summary.naming)


def record_model(writer: RunWriter, curve: Curve, **options: Any) -> list[str]:
    """Log the model of ``refit``, if any, with ``log_model``'s options. Returns what to say."""
    final = curve.final
    if final is None or final.refit_score is None or final.estimator is None:
        return []
    from fdc_tracking.tracking.models import log_model  # a slow import

    inputs, blanked = log_model(
        writer, final.estimator, final.features, names=final.feature_names, **options
    )
    news = [f"The final model is runs:/{writer.id}/model"]
    if inputs:
        news.append(f"Its inputs, in order: {listed(inputs, MOST_INPUTS_LISTED)}.")
    if blanked:
        news.append(f"Its secrets are blanked: {', '.join(blanked)}. Set them after loading it.")
        writer.log_tags({"fdc.blanked": ", ".join(blanked)})
    return news

"""The mean over a parent's children, which ``by`` has made."""

from collections.abc import Mapping, Sequence
from operator import attrgetter

from fdc_tracking.analysis import Pool, pool
from fdc_tracking.app.config.parts import build_look
from fdc_tracking.app.config.settings import PlotSettings
from fdc_tracking.app.job import OpenRun
from fdc_tracking.curve import Curve
from fdc_tracking.report import Origin, report_pool
from fdc_tracking.tracking.curves import read_curve
from fdc_tracking.tracking.families import (
    BY_TAG,
    ORDER_TAG,
    order_key,
    runs_meant,
    with_unique_labels,
)
from fdc_tracking.tracking.keys import SCORER_TAG
from fdc_tracking.tracking.record import pool_metrics
from fdc_tracking.tracking.store import Store, StoredRun
from fdc_tracking.tracking.views import save_view


def curves_of(store: Store, runs: Mapping[str, StoredRun]) -> dict[str, Curve]:
    """By label. A job of a multirun may be the parent of a pool, which is then one curve."""
    return {label: _curve_of(store, run) for label, run in runs.items()}


def _curve_of(store: Store, run: StoredRun) -> Curve:
    if BY_TAG not in run.tags:
        return read_curve(store, run)
    members = sorted(runs_meant(store, run.id), key=attrgetter("name"))
    return read_pool(store, members, run.tags[BY_TAG]).as_curve()


def read_pool(store: Store, runs: Sequence[StoredRun], by: str, goal: float | None = None) -> Pool:
    curves = {label: read_curve(store, run) for label, run in with_unique_labels(runs).items()}
    return pool(curves, goal, by=by)


def pool_title(pooled: Pool, data: str) -> str:
    return f"{pooled.first.model.label} on {data}, by {pooled.by}"


def log_pool(
    record: OpenRun,
    pooled: Pool,
    runs: Sequence[StoredRun],
    data: str,
    plot: PlotSettings,
    command: str,
) -> None:
    writer, ids = record.writer, {label: run.id for label, run in with_unique_labels(runs).items()}
    report = report_pool(pooled, plot.title or pool_title(pooled, data), ids)
    report.save(record.files, build_look(plot), Origin(command, writer.id))
    record.console.show(report.overview, report.sentences)
    if record.console.brief:
        record.console.say(f"{record.name}: {report.sentences[0]}", even_if_brief=True)
    record.keep_files()
    writer.log_folder(record.files)
    writer.log_metrics(pool_metrics(report))
    order = order_key(pooled.as_curve())
    writer.log_tags({SCORER_TAG: pooled.first.scorer, BY_TAG: pooled.by, ORDER_TAG: order})
    headline, *notes = report.sentences
    writer.describe(headline, report.overview, *notes)
    if not record.console.brief:  # a job of a multirun prints no link
        save_view(writer, runs, [pooled.first])

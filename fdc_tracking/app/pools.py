"""The mean over a parent's children, which ``by`` has made."""

from collections.abc import Sequence

from fdc_tracking.analysis import Pool, pool
from fdc_tracking.app.recording import Recording
from fdc_tracking.report import report_pool
from fdc_tracking.tracking.contents import SCORER_TAG, pool_metrics
from fdc_tracking.tracking.curves import read_curve
from fdc_tracking.tracking.families import BY_TAG, with_unique_labels
from fdc_tracking.tracking.ordering import ORDER_TAG, order_key
from fdc_tracking.tracking.store import Store
from fdc_tracking.tracking.stored_run import StoredRun
from fdc_tracking.tracking.views import save_view


def read_pool(store: Store, runs: Sequence[StoredRun], by: str, goal: float | None = None) -> Pool:
    curves = {label: read_curve(store, run) for label, run in with_unique_labels(runs).items()}
    return pool(curves, goal, by=by)


def log_pool(record: Recording, pooled: Pool, runs: Sequence[StoredRun], title: str) -> None:
    writer, ids = record.writer, {label: run.id for label, run in with_unique_labels(runs).items()}
    report = report_pool(pooled, title, ids)
    report.save(record.files)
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

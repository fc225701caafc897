"""The parent run of a multirun, or of the jobs that ``by`` makes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from fdc_tracking.app.console import Console, said_by_jobs
from fdc_tracking.app.job import OpenRun, open_journal, open_run
from fdc_tracking.app.signals import INTERRUPTS, Reported, explain, is_resumable, mark_resumable
from fdc_tracking.errors import FdcError, StoreError
from fdc_tracking.tracking.connections import no_retries
from fdc_tracking.tracking.families import close_children, jobs_of, log_failures
from fdc_tracking.tracking.runs import Destination, close_dead_runs
from fdc_tracking.tracking.store import StoredRun

MOST_FAILURES_NAMED = 10

Conclusion = Callable[[OpenRun, Sequence[StoredRun]], None]


@contextmanager
def parent_run(
    destination: Destination,
    console: Console,
    *,
    folder: Path,
    outputs: Path,
    name: str,
    params: Mapping[str, Any],
    resume: bool,
    conclude: Conclusion,
) -> Iterator[OpenRun]:
    """Around all the jobs. At the end, ``conclude`` is given those that finished."""
    said_by_jobs.clear()
    with open_journal(folder, "parent") as journal:
        if resume and destination.parent_id is None:  # or else its own parent has
            close_dead_runs(destination.store, journal.dead_attempts())
            journal.inherit()
        with open_run(destination, journal, console, name=name, outputs=outputs) as record:
            record.writer.log_config(params)
            trouble = None
            try:
                yield record
            except INTERRUPTS:
                with suppress(StoreError), no_retries():
                    close_children(record.writer, "KILLED", "interrupted.")
                raise
            except Exception as error:
                trouble = error
            try:
                _conclude(record, trouble, conclude, folder)
            except FdcError as error:
                if trouble and is_resumable(trouble):
                    mark_resumable(error)
                raise
    record.show_links(folder)


def _conclude(
    record: OpenRun, trouble: Exception | None, conclude: Conclusion, folder: Path
) -> None:
    """Fail if any job did not finish."""
    writer = record.writer
    if isinstance(trouble, BrokenExecutor):
        trouble = FdcError("a job's process died, perhaps for lack of memory. Add resume=true.")
    close_children(writer, "FAILED", explain(trouble) if trouble else "it never ended.")
    runs = jobs_of(writer.store, writer.id)
    finished = [run for run in runs if run.finished]
    failed = [run for run in runs if not run.finished]
    if finished:
        conclude(record, finished)
    if not failed and trouble is None:
        return
    if finished:
        record.show_links(folder)
    has_no_best = failed and not finished and type(trouble) is ValueError  # as Optuna puts it
    if trouble is not None and not (isinstance(trouble, Reported) or has_no_best):
        raise trouble
    if not failed:
        raise FdcError(f"a job failed before its run was made: {trouble}")
    log_failures(writer, failed)
    listed = ", ".join(run.name for run in failed[:MOST_FAILURES_NAMED])
    more = ", ..." * (len(failed) > MOST_FAILURES_NAMED)
    raise FdcError(f"{len(failed)} of {len(runs)} jobs failed: {listed}{more}.")

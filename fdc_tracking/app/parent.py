"""The parent run of a multirun."""

import os
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

from omegaconf import DictConfig

from fdc_tracking.app.comparing import log_comparison
from fdc_tracking.app.configs import hide_secrets, resolved
from fdc_tracking.app.console import Console, said_by_jobs
from fdc_tracking.app.endings import Reported, explain, is_resumable, mark_resumable
from fdc_tracking.app.journal import Journal
from fdc_tracking.app.multirun import Multirun
from fdc_tracking.app.overrides import jobs_at_once, overrides_of, parent_name, value_text
from fdc_tracking.app.processes import tie_workers_to_this_process
from fdc_tracking.app.recording import Recording, open_destination, recording
from fdc_tracking.app.settings import Tracking, read_section
from fdc_tracking.errors import FdcError, StoreError
from fdc_tracking.redaction import redact_config
from fdc_tracking.tracking.families import close_children, jobs_of, log_failures
from fdc_tracking.tracking.resuming import close_dead_runs
from fdc_tracking.tracking.store import impatient

MOST_FAILURES_NAMED = 10


@contextmanager
def parent_run(config: DictConfig) -> Iterator[None]:
    """Around a whole sweep. ``config`` is Hydra's, composed without the swept values."""
    folder, console = Path(config.hydra.runtime.cwd), Console()
    tracking = read_section(Tracking, resolved(config.tracking), "tracking.")
    destination = open_destination(tracking, folder)
    overrides = overrides_of(config)
    swept = [override for override in overrides if override.is_sweep_override()]
    # Where the goal is swept, no single one holds for the comparison.
    goal = config.get("goal") if isinstance(config.get("goal"), int | float) else None
    name = tracking.run_name or parent_name(swept)
    outputs = folder / config.hydra.sweep.dir
    hide_secrets(config)
    if "Slurm" in config.hydra.launcher["_target_"] and destination.store.file:
        console.say("Jobs on other machines need a tracking server. See docs/scaling.md.")
    tie_workers_to_this_process()
    said_by_jobs.clear()

    with Journal(folder, "parent") as journal:
        if config.get("resume"):
            close_dead_runs(destination.store, journal.dead_attempts())
            journal.inherit()
        with recording(destination, journal, console, name=name, outputs=outputs) as record:
            given = {override.key_or_group: value_text(override) for override in overrides}
            record.writer.log_config(redact_config(given))
            multirun = Multirun(
                destination.store.uri,
                destination.experiment_id,
                record.writer.id,
                tracking.run_name,
                [override.key_or_group for override in swept],
                jobs_at_once(config.hydra.launcher, swept),
            )
            trouble = None
            try:
                with patch.dict(os.environ, multirun.environment()):
                    yield
            except KeyboardInterrupt:
                with suppress(StoreError), impatient():
                    close_children(record.writer, "KILLED", "interrupted.")
                raise
            except Exception as error:
                trouble = error
            try:
                _conclude(record, trouble, goal, folder)
            except FdcError as error:
                if trouble and is_resumable(trouble):
                    mark_resumable(error)
                raise
    record.show_links(folder)


def _conclude(
    record: Recording, trouble: Exception | None, goal: float | None, folder: Path
) -> None:
    """Compare the jobs that finished, and fail if any did not."""
    writer = record.writer
    if isinstance(trouble, BrokenExecutor):
        trouble = FdcError("a job's process died, perhaps for lack of memory. Add resume=true.")
    close_children(writer, "FAILED", explain(trouble) if trouble else "it never ended.")
    runs = jobs_of(writer.store, writer.id)
    finished = [run for run in runs if run.finished]
    failed = [run for run in runs if not run.finished]
    if finished:
        log_comparison(record, finished, goal)
    if not failed and trouble is None:
        return
    if finished:
        record.show_links(folder)
    if trouble is not None and not isinstance(trouble, Reported):
        raise trouble
    if not failed:
        raise FdcError(f"a job failed before its run was made: {trouble}")
    log_failures(writer, failed)
    listed = ", ".join(run.name for run in failed[:MOST_FAILURES_NAMED])
    more = ", ..." * (len(failed) > MOST_FAILURES_NAMED)
    raise FdcError(f"{len(failed)} of {len(runs)} jobs failed: {listed}{more}.")

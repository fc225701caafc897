"""A job, and the MLflow run that records it until it ends."""

import os
import shutil
import sys
import tempfile
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from fdc_tracking.app.config.parts import build_look
from fdc_tracking.app.config.record import Config
from fdc_tracking.app.config.settings import PlotSettings, TrackingSettings
from fdc_tracking.app.console import Console
from fdc_tracking.app.signals import (
    INTERRUPTS,
    DiskFull,
    JobError,
    Reported,
    explain,
    has_more_to_tell,
    if_stuck,
    interrupts_kept,
    is_disk_full,
    mark_resumable,
)
from fdc_tracking.compute.tasks import Journal
from fdc_tracking.errors import ConfigError, FdcError, FitError, StoreError, cause_of
from fdc_tracking.process import interrupts_deferred
from fdc_tracking.progress import Display, Turn, Whole
from fdc_tracking.redaction import redact_config
from fdc_tracking.report.report import PAGE_FILE, Report
from fdc_tracking.sections import read_section
from fdc_tracking.tracking.connections import no_retries
from fdc_tracking.tracking.record import record_report
from fdc_tracking.tracking.runs import Destination, RunWriter
from fdc_tracking.tracking.ui import command_for_ui, view_link

JOURNALS = ".fdc"


@dataclass
class Job:
    """What is known of a job before it has a study, which is enough to record a refusal."""

    folder: Path  # where it was launched
    outputs: Path
    console: Console
    written: dict[str, Any]  # its config, unresolved
    read_config: Callable[[], Config]
    open_destination: Callable[[TrackingSettings], Destination]
    destination: Destination | None = None
    picked: Mapping[str, str | None] = field(default_factory=dict)  # each group's config file
    name: str = ""
    parent_name: str | None = None  # where the user gave the multirun one
    jobs_at_once: int = 1  # on this machine
    turn: Turn = field(default_factory=Turn)
    whole: Whole | None = None  # of several jobs
    deserves_run: bool = False  # a typo gets none, unless the run or its parent is already there

    def destination_for(self, tracking: TrackingSettings) -> Destination:
        self.destination = self.destination or self.open_destination(tracking)
        return self.destination

    def display(self) -> Display:
        say = partial(self.console.say, even_if_brief=True)
        whole = self.whole or Whole(self.jobs_at_once)
        return Display(self.name, say, self.turn, whole, fleeting=True)

    @contextmanager
    def surroundings(self) -> Iterator[None]:
        """Let the user's modules be imported, and send libraries' warnings to ``run.log`` alone."""
        added = [] if str(self.folder) in sys.path else [str(self.folder)]
        sys.path += added
        try:
            with warnings.catch_warnings(action="default"):
                warnings.showwarning = lambda message, *_, **__: self.console.log(cause_of(message))
                yield
        except SystemExit as error:  # which would end the caller too, perhaps as a success
            raise FdcError(explain(error)) from error
        finally:
            sys.path[:] = [entry for entry in sys.path if entry not in added]

    @contextmanager
    def refusal_recorded(self) -> Iterator[None]:
        """Record a refusal as a failed run, unless it is a mere typo."""
        try:
            yield
        except (StoreError, *INTERRUPTS):
            raise
        except BaseException as error:
            if self.deserves_run or has_more_to_tell(error):
                self._record(error)
            raise

    @contextmanager
    def failure_told(self) -> Iterator[None]:
        """Show the error of one job of several at once, so that the others can go on."""
        try:
            yield
            return
        except INTERRUPTS:
            raise
        except BaseException as error:
            failure: JobError = DiskFull.of(error) if is_disk_full(error) else Reported.of(error)
        if isinstance(failure, Reported):
            self.console.say(f"error: {self.name or 'job'}: {failure}", even_if_brief=True)
        raise failure  # with no context, which a launcher would save

    def _record(self, error: BaseException) -> None:
        try:
            tracking = read_section(TrackingSettings, self.written.get("tracking", {}), "tracking.")
            destination = self.destination_for(tracking)
        except FdcError:
            return  # the first error is the one to show
        if destination.borrowed:
            return  # the caller gets the exception, and may yet put a curve into their run
        name = self.name or "refused"
        with (
            open_journal(self.folder, "refused") as journal,
            open_run(destination, journal, self.console, name=name, outputs=self.outputs) as record,
        ):
            record.writer.log_config(redact_config(self.written))
            raise error


def open_journal(folder: Path, work: str) -> Journal:
    return Journal(folder / JOURNALS, work)


def new_outputs(folder: Path) -> Path:
    """Return a new output folder, named as Hydra names them."""
    return folder / "outputs" / f"{datetime.now():%Y-%m-%d/%H-%M-%S-%f}"


def open_destination(tracking: TrackingSettings, folder: Path) -> Destination:
    return Destination.for_command(
        folder, uri=tracking.uri, experiment=tracking.experiment, run_name=tracking.run_name
    )


@dataclass
class OpenRun:
    """A run that is being written, with its journal and its files."""

    name: str
    writer: RunWriter
    journal: Journal
    files: Path  # what is written here becomes the run's artifacts
    console: Console
    outputs: Path
    tasks_are_kept: bool = False
    unmet: str = ""  # the jobs of a parent that fail ``require_goal``

    def keep_tasks(self) -> None:
        """Leave the journal for a later resume, even once the run is FINISHED."""
        self.tasks_are_kept = True

    def conclude(
        self,
        report: Report,
        plot: PlotSettings,
        command: str,
        children: Mapping[str, str] | None = None,
    ) -> None:
        """Show a report, and record it in the run and in the command's output folder."""
        self.console.show(report, self.name)
        self._write_log()
        record_report(self.writer, report, self.files, build_look(plot), command, children)
        self.keep_files()

    def _write_log(self) -> None:
        (self.files / "run.log").write_text(self.console.transcript(), encoding="utf-8")

    def keep_files(self) -> None:
        """Add the log, and leave a copy of everything in the command's output folder."""
        self._write_log()
        shutil.copytree(self.files, self.outputs, dirs_exist_ok=True, copy_function=_copy)

    def show_links(self, folder: Path) -> None:
        show_files(self.outputs, self.console, folder)
        show_run(self.writer, self.console, folder)


def show_files(outputs: Path, console: Console, folder: Path) -> None:
    for label, name in (("Plot", "curve.png"), ("Report", PAGE_FILE)):
        if (outputs / name).exists():
            console.result(f"{label}: {os.path.relpath(outputs / name, folder)}")


def show_run(writer: RunWriter, console: Console, folder: Path) -> None:
    console.result(f"Run:  {writer.id}")
    command = command_for_ui(writer.store, folder)
    console.result(
        f"UI:   {view_link(writer)}" + (f"\n      (after: {command})" if command else "")
    )


@contextmanager
def open_run(
    destination: Destination,
    journal: Journal,
    console: Console,
    *,
    name: str,
    outputs: Path,
) -> Iterator[OpenRun]:
    """Start a run, and end it FINISHED; or else KILLED or FAILED, with the cause."""
    writer, name = None, destination.given_name or name
    with tempfile.TemporaryDirectory() as private:
        files = Path(private, "files")  # whose mode, unlike its parent's, suits a shared copy
        files.mkdir()
        try:
            with interrupts_deferred():  # so that a run which was started is also closed
                writer = destination.start(name, journal.attempt)
                record = OpenRun(name, writer, journal, files, console, outputs)
            with if_stuck(partial(_close, record)):
                with interrupts_kept():
                    writer.log_versions()
                    yield record
                writer.finish()
        except BaseException as error:
            if writer is not None:
                _close(record, error)
            raise
    if not record.tasks_are_kept:
        journal.discard()


def _close(record: OpenRun, error: BaseException) -> None:
    interrupted = isinstance(error, INTERRUPTS)
    record.console.log(explain(error))
    if has_more_to_tell(error):
        record.console.log("".join(traceback.format_exception(error)))
    closed = False
    with suppress(OSError, StoreError):
        record.keep_files()
    with suppress(StoreError), no_retries():
        record.writer.log_folder(record.files)
    with suppress(StoreError):  # the store may be what failed, and must not hide the cause
        record.writer.abort("KILLED" if interrupted else "FAILED", explain(error))
        closed = True
    would_recur = isinstance(error, ConfigError | FitError) and not getattr(
        error, "transient", False
    )
    if closed and (would_recur or not record.journal.saved):
        record.journal.discard()
    elif record.journal.saved and not isinstance(error, FitError):  # which says so itself
        mark_resumable(error)


def _copy(source: str, target: str) -> None:
    """Copy a file, and explain a failure before ``copytree`` loses its error number."""
    try:
        shutil.copyfile(source, target)
    except OSError as error:
        error.filename = target
        raise StoreError(explain(error)) from error

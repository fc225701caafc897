"""A run whose status always tells the truth."""

import os
import shutil
import tempfile
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

from fdc_tracking.app.config.settings import Tracking
from fdc_tracking.app.console import Console
from fdc_tracking.app.process.endings import INTERRUPTS, explain, has_more_to_tell, mark_resumable
from fdc_tracking.app.process.signals import if_stuck
from fdc_tracking.compute.tasks.journal import Journal
from fdc_tracking.errors import ConfigError, FitError, StoreError
from fdc_tracking.report.page import PAGE_FILE
from fdc_tracking.tracking.destination import Destination
from fdc_tracking.tracking.links import ui_command, view_link
from fdc_tracking.tracking.runs import RunWriter
from fdc_tracking.tracking.store import impatient

JOURNALS = ".fdc"


def open_journal(folder: Path, work: str) -> Journal:
    return Journal(folder / JOURNALS, work)


def new_outputs(folder: Path) -> Path:
    """As Hydra names them for the command."""
    return folder / "outputs" / f"{datetime.now():%Y-%m-%d/%H-%M-%S-%f}"


def open_destination(tracking: Tracking, folder: Path) -> Destination:
    return Destination.for_command(
        folder, uri=tracking.uri, experiment=tracking.experiment, run_name=tracking.run_name
    )


@dataclass
class Recording:
    name: str
    writer: RunWriter
    journal: Journal
    files: Path  # what is written here becomes the run's artifacts
    console: Console
    outputs: Path
    tasks_are_kept: bool = False

    def keep_tasks(self) -> None:
        """Leave the journal for a later resume, even once the run is FINISHED."""
        self.tasks_are_kept = True

    def keep_files(self) -> None:
        """Add the log, and leave a copy of everything in the command's output folder."""
        (self.files / "run.log").write_text(self.console.transcript(), encoding="utf-8")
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
    command = ui_command(writer.store, folder)
    console.result(
        f"UI:   {view_link(writer)}" + (f"\n      (after: {command})" if command else "")
    )


@contextmanager
def recording(
    destination: Destination,
    journal: Journal,
    console: Console,
    *,
    name: str,
    outputs: Path,
) -> Iterator[Recording]:
    """FINISHED once the block has logged all it has; else KILLED or FAILED, with the cause."""
    writer, name = None, destination.given_name or name
    with tempfile.TemporaryDirectory() as private:
        files = Path(private, "files")  # whose mode, unlike its parent's, suits a shared copy
        files.mkdir()
        try:
            writer = destination.start(name, journal.attempt)
            record = Recording(name, writer, journal, files, console, outputs)
            with if_stuck(partial(_close, record)):
                writer.log_versions()
                yield record
                writer.finish()
        except BaseException as error:
            if writer is not None:
                _close(record, error)
            raise
    if not record.tasks_are_kept:
        journal.discard()


def _close(record: Recording, error: BaseException) -> None:
    interrupted = isinstance(error, INTERRUPTS)
    record.console.log(explain(error))
    if has_more_to_tell(error):
        record.console.log("".join(traceback.format_exception(error)))
    closed = False
    with suppress(OSError, StoreError):
        record.keep_files()
    with suppress(StoreError), impatient():
        record.writer.log_folder(record.files)
    with suppress(StoreError):  # the store may be what failed, and must not hide the cause
        record.writer.abort("KILLED" if interrupted else "FAILED", explain(error))
        closed = True
    would_recur = isinstance(error, ConfigError | FitError) and not getattr(error, "passing", False)
    if closed and (would_recur or not record.journal.saved):
        record.journal.discard()
    elif record.journal.saved and not isinstance(error, FitError):  # which says so itself
        mark_resumable(error)


def _copy(source: str, target: str) -> None:
    """``copytree`` gathers an OSError into one that has lost its number."""
    try:
        shutil.copyfile(source, target)
    except OSError as error:
        error.filename = target
        raise StoreError(explain(error)) from error

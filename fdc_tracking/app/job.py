"""What is known of a job before it has a study. A refusal is recorded with that alone."""

import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fdc_tracking.app.config.record import Config
from fdc_tracking.app.config.settings import Tracking
from fdc_tracking.app.console import Console
from fdc_tracking.app.process.endings import (
    INTERRUPTS,
    DiskFull,
    JobError,
    Reported,
    explain,
    has_more_to_tell,
    is_disk_full,
)
from fdc_tracking.app.recording import open_journal, recording
from fdc_tracking.errors import FdcError, StoreError, cause_of
from fdc_tracking.redaction import redact_config
from fdc_tracking.sections import read_section
from fdc_tracking.tracking.destination import Destination


@dataclass
class Job:
    folder: Path  # where it was launched
    outputs: Path
    console: Console
    written: dict[str, Any]  # its config, unresolved
    read_config: Callable[[], Config]
    open_destination: Callable[[Tracking], Destination]
    destination: Destination | None = None
    picked: Mapping[str, str | None] = field(default_factory=dict)  # each group's config file
    name: str = ""
    parent_name: str | None = None  # where the user gave the multirun one
    jobs_at_once: int = 1  # on this machine
    deserves_run: bool = False  # a typo gets none, unless the run or its parent is already there

    def destination_for(self, tracking: Tracking) -> Destination:
        self.destination = self.destination or self.open_destination(tracking)
        return self.destination

    @contextmanager
    def surroundings(self) -> Iterator[None]:
        """The user's modules can be imported, and libraries' warnings go to ``run.log`` alone."""
        added = [str(self.folder)] * (str(self.folder) not in sys.path)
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
        """For one job of several, whose error is shown at once while the others go on."""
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
            tracking = read_section(Tracking, self.written.get("tracking", {}), "tracking.")
            destination = self.destination_for(tracking)
        except FdcError:
            return  # the first error is the one to show
        if destination.borrowed:
            return  # the caller gets the exception, and may yet put a curve into their run
        name = self.name or "refused"
        with (
            open_journal(self.folder, "refused") as journal,
            recording(
                destination, journal, self.console, name=name, outputs=self.outputs
            ) as record,
        ):
            record.writer.log_config(redact_config(self.written))
            raise error

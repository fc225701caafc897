"""What an exception means for the user and for the run."""

import errno
import traceback
from typing import Self

from fdc_tracking.errors import DISK_FULL, FdcError, cause_of

_RESUMABLE = "fdc-tracking saved the finished tasks; resume=true goes on from there."


class Interrupted(BaseException):
    """Ctrl-C or SIGTERM. Some fits catch ``KeyboardInterrupt``, and pass off half a model."""

    def __init__(self, number: int) -> None:
        super().__init__(number)
        self.number = number


INTERRUPTS = (Interrupted, KeyboardInterrupt)


class JobError(FdcError):
    """The failure of one job of several, as text that any launcher can carry."""

    @classmethod
    def of(cls, error: BaseException) -> Self:
        failure = cls(explain(error))
        if is_resumable(error):
            mark_resumable(failure)
        return failure


class Reported(JobError):
    """Jobs have failed, and each has said why."""


class DiskFull(JobError):
    """A job has found the disk full, as all later ones would."""


def explain(error: BaseException) -> str:
    """In one line."""
    if isinstance(error, INTERRUPTS):
        return "interrupted."
    if isinstance(error, FdcError):
        return cause_of(error)
    if isinstance(error, MemoryError):
        return "out of memory. Lower n_jobs, or use fewer rows or features."
    culprit = _culprit(error)
    if isinstance(error, SystemExit):
        return f"{culprit or 'your code'} called sys.exit({error.code!r})."
    if isinstance(error, OSError) and not culprit:
        place = error.filename or "the run's files"
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            return f"cannot write {place}: {DISK_FULL}"
        if error.errno in (errno.EACCES, errno.EROFS, errno.EPERM):
            return f"cannot write {place}: its folder is read-only. Start fdc in one you can write."
    return f"{culprit} raised {cause_of(error)}" if culprit else cause_of(error)


def is_disk_full(error: BaseException) -> bool:
    return explain(error).endswith(DISK_FULL)


def has_more_to_tell(error: BaseException) -> bool:
    """Whether its traceback would help: it was not foreseen, or it began in the user's code."""
    if not isinstance(error, FdcError):
        return not isinstance(error, INTERRUPTS)
    notes = set(getattr(error, "__notes__", ())) - {_RESUMABLE}
    return bool(notes or (error.__cause__ and _culprit(error.__cause__)))


def mark_resumable(error: BaseException) -> None:
    error.add_note(_RESUMABLE)  # a note survives the trip back from a launcher's worker


def is_resumable(error: BaseException) -> bool:
    return _RESUMABLE in getattr(error, "__notes__", ())


def _culprit(error: BaseException) -> str | None:
    """The first of the user's code that we called into, such as ``MyModel.get_params``."""
    from fdc_tracking.compute.tasks.sources import is_installed  # help does not wait for numpy

    for frame, _ in traceback.walk_tb(error.__traceback__):
        module, name = frame.f_globals.get("__name__"), frame.f_code.co_name
        owner = type(frame.f_locals["self"]) if "self" in frame.f_locals else None
        is_plugged_in = hasattr(owner, "fit") and not owner.__module__.startswith("sklearn.")
        if is_plugged_in or (module and not is_installed(module)):
            return module if name == "<module>" else f"{owner.__name__ if owner else module}.{name}"
    return None

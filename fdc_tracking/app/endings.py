"""What an exception means for the user and for the run."""

import errno

from fdc_tracking.errors import FdcError, cause_of

_RESUMABLE = "fdc-tracking saved the finished tasks; resume=true goes on from there."


class Reported(FdcError):
    """Jobs have failed, and each has said why."""


def explain(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt):
        return "interrupted."
    if isinstance(error, MemoryError):
        return "out of memory. Lower n_jobs, or use fewer rows or features."
    if isinstance(error, OSError):
        place = error.filename or "the run's files"
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            return f"cannot write {place}: the disk is full. Free some space."
        if error.errno in (errno.EACCES, errno.EROFS, errno.EPERM):
            return f"cannot write {place}: its folder is read-only. Start fdc in one you can write."
    return cause_of(error)


def mark_resumable(error: BaseException) -> None:
    error.add_note(_RESUMABLE)  # a note survives the trip back from a launcher's worker


def is_resumable(error: BaseException) -> bool:
    return _RESUMABLE in getattr(error, "__notes__", ())

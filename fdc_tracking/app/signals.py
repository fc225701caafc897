"""How a command ends: on an error, or soon after Ctrl-C or SIGTERM.

Python runs a signal's handler only between the main thread's instructions, and a compiled fit can
be one instruction for hours. So there are three lines of defence: the handler; a thread that closes
the runs if the main one does not stir; and a watchdog process, for code that lets no thread run.
"""

import errno
import os
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import IO, NoReturn, Self

from fdc_tracking.app import watchdog
from fdc_tracking.errors import DISK_FULL, FdcError, cause_of
from fdc_tracking.process import unless_deferred

_RESUMABLE = "fdc-tracking saved the finished tasks; resume=true goes on from there."

GRACE_SECONDS = 1.0

_closers: list[Callable[[BaseException], object]] = []
_heeded = threading.Event()
_raised: list[int] = []  # the signals that this command has raised as interrupts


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


class GoalMissed(Exception):
    """The command has finished, but its result is not what ``require_goal`` asks for."""

    EXIT_CODE = 3

    def __init__(self, why: str) -> None:
        super().__init__(f"require_goal is not met: {why}.")


class Reported(JobError):
    """Jobs have failed, and each has said why."""


class DiskFull(JobError):
    """A job has found the disk full, as all later ones would."""


def explain(error: BaseException) -> str:
    """Return an error's cause in one line."""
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
    """Return whether its traceback would help: it was not foreseen, or began in a user's code."""
    if not isinstance(error, FdcError):
        return not isinstance(error, INTERRUPTS)
    notes = set(getattr(error, "__notes__", ())) - {_RESUMABLE}
    return bool(notes or (error.__cause__ and _culprit(error.__cause__)))


def mark_resumable(error: BaseException) -> None:
    error.add_note(_RESUMABLE)  # a note survives the trip back from a launcher's worker


def is_resumable(error: BaseException) -> bool:
    return _RESUMABLE in getattr(error, "__notes__", ())


def _culprit(error: BaseException) -> str | None:
    """Return the first of the user's code that we called into, such as ``MyModel.get_params``."""
    from fdc_tracking.compute.fingerprint import is_installed

    for frame, _ in traceback.walk_tb(error.__traceback__):
        module, name = frame.f_globals.get("__name__"), frame.f_code.co_name
        owner = type(frame.f_locals["self"]) if "self" in frame.f_locals else None
        is_plugged_in = hasattr(owner, "fit") and not owner.__module__.startswith("sklearn.")
        if is_plugged_in or (module and not is_installed(module)):
            return module if name == "<module>" else f"{owner.__name__ if owner else module}.{name}"
    return None


@contextmanager
def if_stuck(close: Callable[[BaseException], object]) -> Iterator[None]:
    """Have ``close`` called from another thread, should the main one not heed a signal."""
    _closers.append(close)
    try:
        yield
    finally:
        _closers.remove(close)


@contextmanager
def signals_as_interrupts() -> Iterator[None]:
    _heeded.clear()
    with ExitStack() as stack:
        stack.callback(_raised.clear)
        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) is not signal.SIG_IGN:  # as in a shell's background job
                stack.callback(signal.signal, number, signal.signal(number, _interrupt))
        if os.name == "posix":
            stack.enter_context(_watched())
        yield


def _interrupt(number: int, _: object) -> None:
    unless_deferred(partial(_heed, number))


def _heed(number: int) -> NoReturn:
    _heeded.set()
    _raised.append(number)
    raise Interrupted(number)


@contextmanager
def interrupts_kept() -> Iterator[None]:
    """Raise an interrupt again that a finaliser swallowed, or compiled code made an error of."""
    try:
        if not _raised:
            yield
    finally:
        if _raised:
            raise Interrupted(_raised[0])


@contextmanager
def _watched() -> Iterator[None]:
    with subprocess.Popen(
        [sys.executable, "-I", "-S", watchdog.__file__, str(os.getpid())],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        start_new_session=True,  # out of reach of the terminal's Ctrl-C
    ) as process:
        assert process.stdin
        assert process.stdout
        os.set_blocking(process.stdin.fileno(), False)
        before = signal.set_wakeup_fd(process.stdin.fileno(), warn_on_full_buffer=False)
        thread = threading.Thread(
            target=_stand_by, args=(process.stdout, process.stdin), daemon=True
        )
        thread.start()
        try:
            yield
        finally:
            _heeded.set()
            signal.set_wakeup_fd(before)
            process.kill()
            thread.join()


def _stand_by(signals: IO[bytes], answers: IO[bytes]) -> None:
    while heard := signals.read(1):
        is_ours = signal.getsignal(heard[0]) is _interrupt
        if is_ours and not _heeded.wait(GRACE_SECONDS):
            for close in _closers[::-1]:
                with suppress(Exception):
                    close(Interrupted(heard[0]))
            os._exit(128 + heard[0])
        with suppress(OSError):
            answers.write(watchdog.ALL_IS_WELL)


def _leave_to_the_parent() -> None:
    """Reset a forked worker's signals, which must not be taken for the command's."""
    if signal.getsignal(signal.SIGTERM) is _interrupt:
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


if os.name == "posix":
    os.register_at_fork(after_in_child=_leave_to_the_parent)

"""Ending soon after Ctrl-C or SIGTERM, wherever the command then is.

Python runs a signal's handler only between the main thread's instructions, and a compiled fit can
be one instruction for hours. So there are three lines of defence: the handler; a thread that closes
the runs if the main one does not stir; and a watchdog process, for code that lets no thread run.
"""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, NoReturn

from fdc_tracking.app.process import watchdog
from fdc_tracking.app.process.endings import Interrupted

GRACE_SECONDS = 1.0

_closers: list[Callable[[BaseException], object]] = []
_heeded = threading.Event()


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
        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) is not signal.SIG_IGN:  # as in a shell's background job
                stack.callback(signal.signal, number, signal.signal(number, _interrupt))
        if os.name == "posix":
            stack.enter_context(_watched())
        yield


def _interrupt(number: int, _: object) -> NoReturn:
    _heeded.set()
    raise Interrupted(number)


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
    """A forked worker's signals are its own, and must not be taken for the command's."""
    if signal.getsignal(signal.SIGTERM) is _interrupt:
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


if os.name == "posix":
    os.register_at_fork(after_in_child=_leave_to_the_parent)

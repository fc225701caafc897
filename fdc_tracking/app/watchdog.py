"""Processes that watch each other. Both ends need the standard library alone.

It reads each signal's number as a byte, and passes it back. It needs the standard library alone.
"""

import os
import select
import signal
import sys
import threading
import time

WATCH_SECONDS = 0.25

PATIENCE_SECONDS = 4.0
ALL_IS_WELL = b"\0"


def watch_parent(parent: int) -> None:
    """End this process when ``parent`` ends, even by SIGKILL."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(WATCH_SECONDS)
        os._exit(1)

    # Ctrl-C reaches the whole group. The parent ends its workers, which need not each report it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


def watch(command: int) -> None:
    deadline = None
    while select.select([0], [], [], deadline and max(0.0, deadline - time.monotonic()))[0]:
        heard = os.read(0, 1)
        if not heard:
            return
        if heard == ALL_IS_WELL:
            deadline = None
        elif heard[0] in (signal.SIGINT, signal.SIGTERM):
            deadline = deadline or time.monotonic() + PATIENCE_SECONDS
            os.write(1, heard)
    if os.getppid() == command:
        os.kill(command, signal.SIGKILL)


if __name__ == "__main__":
    watch(int(sys.argv[1]))

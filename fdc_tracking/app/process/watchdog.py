"""A process that kills the command if it does not answer a signal in time.

It reads each signal's number as a byte, and passes it back. It needs the standard library alone.
"""

import os
import select
import signal
import sys
import time

PATIENCE_SECONDS = 4.0
ALL_IS_WELL = b"\0"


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

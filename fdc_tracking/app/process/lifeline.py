"""Tying a worker to the process that started it. Workers import this first, so it stays light."""

import os
import signal
import threading
import time

WATCH_SECONDS = 0.25


def exit_with(parent: int) -> None:
    """End this process when ``parent`` ends, even by SIGKILL."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(WATCH_SECONDS)
        os._exit(1)

    # Ctrl-C reaches the whole group. The parent ends its workers, which need not each report it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()

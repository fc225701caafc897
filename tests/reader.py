"""A reader's Python: a new interpreter in which nothing has been imported or set."""

import builtins
import multiprocessing
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager

NAMES = {}


def _start(folder, filters):
    sys.path.insert(0, folder)  # as in a notebook there
    for action, message, category in ([*text.split(":"), "", ""][:3] for text in filters):
        warnings.filterwarnings(action, message, getattr(builtins, category or "Warning"))


def _execute(code):
    exec(code, NAMES)


def _end():
    if "joblib" in sys.modules:  # its idle workers would keep this process waiting
        from joblib.externals.loky import get_reusable_executor

        get_reusable_executor(reuse=True).shutdown(kill_workers=True)


@contextmanager
def python_in(folder, warning_filters):
    """Yield a function that runs code there. The interpreter starts at its first call."""
    spawn = multiprocessing.get_context("spawn")
    used = []
    with ProcessPoolExecutor(1, spawn, _start, (str(folder), warning_filters)) as process:

        def execute(code):
            used.append(code)
            process.submit(_execute, code).result()

        try:
            yield execute
        finally:
            if used:
                process.submit(_end).result()

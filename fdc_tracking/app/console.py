"""What a command prints: results on standard output, all else on standard error."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import TextIO

from fdc_tracking.redaction import redact

# Escape sequences in a column's name would steer the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
said_by_jobs: set[str] = set()


def warn(text: str) -> None:
    _print(text, sys.stderr)


def _print(text: str, stream: TextIO) -> None:
    shown = _CONTROL.sub(lambda match: repr(match[0])[1:-1], redact(text))
    encoding = stream.encoding or "utf-8"
    stream.write(shown.encode(encoding, "backslashreplace").decode(encoding) + "\n")
    stream.flush()


class Console:
    """Prints, and keeps every line for ``run.log``. A job of a multirun is ``brief``."""

    def __init__(self, *, brief: bool = False) -> None:
        self.brief = brief
        self._lines: list[str] = []

    def log(self, text: str) -> None:
        self._lines.append(f"{datetime.now():%Y-%m-%d %H:%M:%S} {redact(text)}\n")

    def say(self, text: str, *, even_if_brief: bool = False) -> None:
        self.log(text)
        if even_if_brief or not self.brief:
            warn(text)

    def say_once(self, text: str) -> None:
        """For what the jobs of a multirun have in common."""
        self.say(text, even_if_brief=text not in said_by_jobs)
        if self.brief:
            said_by_jobs.add(text)

    def result(self, text: str) -> None:
        self.log(text)
        if not self.brief:
            _print(text, sys.stdout)

    def transcript(self) -> str:
        return "".join(self._lines)


@contextmanager
def progress(label: str, done: int, total: int, *, shown: bool) -> Iterator[Callable[[int], None]]:
    """A bar with the time left. Yields the function that advances it."""
    from rich import progress as bars
    from rich.console import Console as Terminal
    from rich.markup import escape

    terminal = Terminal(stderr=True)
    with bars.Progress(
        bars.TextColumn("{task.description}"),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeRemainingColumn(elapsed_when_finished=True),
        console=terminal,
        transient=True,
        redirect_stdout=False,
        disable=not (shown and terminal.is_terminal),
    ) as bar:
        task = bar.add_task(escape(redact(label)), total=total, completed=done)
        yield lambda amount: bar.advance(task, amount)

"""What a command prints: results on standard output, all else on standard error."""

import io
import re
import sys
from datetime import datetime
from typing import TYPE_CHECKING, TextIO

from fdc_tracking.redaction import redact

if TYPE_CHECKING:  # help and typos do not wait for pandas
    from fdc_tracking.report.report import Report
    from fdc_tracking.report.tables import TextTable

WIDEST_TABLE = 10_000
# Escape sequences in a column's name would steer the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
said_by_jobs: set[str] = set()


def warn(text: str) -> None:
    _print(text, sys.stderr)


def _visible(text: str) -> str:
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], redact(text))


def _print(text: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    stream.write(_visible(text).encode(encoding, "backslashreplace").decode(encoding) + "\n")
    stream.flush()


class Console:
    """Prints, and keeps every line for ``run.log``. A job of a multirun is ``brief``."""

    def __init__(self, *, brief: bool = False) -> None:
        self.brief = brief
        self._lines: list[str] = []

    def log(self, text: str) -> None:
        """Keep a line for ``run.log`` alone."""
        self._lines.append(f"{datetime.now():%Y-%m-%d %H:%M:%S} {redact(text)}\n")

    def say(self, text: str, *, even_if_brief: bool = False) -> None:
        """Print on standard error."""
        self.log(text)
        if even_if_brief or not self.brief:
            warn(text)

    def say_once(self, text: str) -> None:
        """Say what the jobs of a multirun have in common, for the first of them alone."""
        self.say(text, even_if_brief=text not in said_by_jobs)
        if self.brief:
            said_by_jobs.add(text)

    def result(self, text: str) -> None:
        """Print on standard output."""
        self.log(text)
        if not self.brief:
            _print(text, sys.stdout)

    def show(self, report: "Report", name: str = "") -> None:
        """Print a report or, for the job ``name`` of a multirun, its warnings and headline."""
        lead = f"{name}: " if self.brief else ""
        for warning in report.warnings:
            self.say(lead + warning, even_if_brief=True)
        for part in report.parts:
            end = [_as_text(part.planning), ""] if part.planning else []
            said = [*part.sentences, *part.advice]
            self.result("\n".join(["", _as_text(part.overview), "", *said, "", *end]))
        if self.brief:
            self.say(lead + report.sentences[0], even_if_brief=True)

    def transcript(self) -> str:
        return "".join(self._lines)


def _as_text(table: "TextTable") -> str:
    """Lay out a table whose cells are users' text, which is neither read as markup nor cut."""
    from rich.console import Console as Terminal
    from rich.table import Column, Table
    from rich.text import Text

    columns = (Column(Text(_visible(name)), justify="right") for name in table.header)
    drawn = Table(*columns, box=None, pad_edge=False)
    for row in table.rows:
        drawn.add_row(*(Text(_visible(cell)) for cell in row))
    page = io.StringIO()
    Terminal(file=page, width=WIDEST_TABLE, color_system=None, force_jupyter=False).print(drawn)
    return page.getvalue() + "\n".join(f"  {_visible(note)}" for note in table.notes)

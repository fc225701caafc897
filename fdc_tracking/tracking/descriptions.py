"""A run's description. The UI reads it as Markdown, and users' text in it must stay text."""

import re
from collections.abc import Iterable, Sequence

from fdc_tracking.redaction import redact
from fdc_tracking.report.tables import TextTable
from fdc_tracking.tracking.keys import LONGEST_VALUE

LONGEST_CELL = 80
_MARKUP = re.compile(r"[\\`*<>\[\]$&~|#@]|(?<!\w)_|:(?=\S)|(?<=www)\.|^[-+](?= )")
_CUT = "The rest is in the artifacts."


def as_markdown(blocks: Sequence[str | TextTable]) -> str:
    """Paragraphs and tables. What does not fit into a tag is left out, by whole lines."""
    text = "\n\n".join(_text(each) if isinstance(each, str) else _table(each) for each in blocks)
    if len(text) <= LONGEST_VALUE:
        return text
    fitting = text[: LONGEST_VALUE - len(_CUT) - 2]
    lines = fitting.rpartition("\n")[0] or fitting
    return f"{lines.rstrip()}\n\n{_CUT}"


def _text(text: str) -> str:
    """Secrets go first, since one that is escaped would no longer be found."""
    return _MARKUP.sub(lambda match: f"&#{ord(match[0])};", " ".join(redact(text).splitlines()))


def _table(table: TextTable) -> str:
    lines = [_row(table.header), "|" + " :-- |" * len(table.header), *map(_row, table.rows)]
    return "\n".join([*lines, "", _text(table.footnote)]).rstrip()


def _row(cells: Iterable[str]) -> str:
    short = (cell if len(cell) <= LONGEST_CELL else _ends_of(cell) for cell in map(redact, cells))
    return f"| {'&emsp; | '.join(map(_text, short))} |"  # the UI leaves no gap between columns


def _ends_of(cell: str) -> str:
    return f"{cell[: LONGEST_CELL // 2]}…{cell[-LONGEST_CELL // 2 :]}"

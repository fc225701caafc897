"""Names, values and descriptions within MLflow's limits."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from fdc_tracking.curve import Curve
from fdc_tracking.redaction import redact
from fdc_tracking.report.tables import TextTable

Point = tuple[str, float, int]  # key, value, step

KIND_TAG = "fdc.kind"  # on a run that holds a curve
SCORER_TAG = "fdc.scorer"  # on one that holds a curve or a comparison
LONGEST_KEY_PART = 100
LONGEST_VALUE = 5000

LONGEST_CELL = 80
_MARKUP = re.compile(r"[\\`*<>\[\]$&~|#@]|(?<!\w)_|:(?=\S)|(?<=www)\.|^[-+](?= )")
_CUT = "The rest is in the artifacts."


def safe_key(name: str, longest: int = LONGEST_KEY_PART) -> str:
    """Return ``name`` if MLflow takes it; otherwise a likeness, told from others by a digest."""
    likeness = re.sub(r"[^\w.\- ]|^\.", "_", name)[:longest]
    if likeness == name:
        return name
    return f"{likeness}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def shorten(value: str) -> str:
    return value if len(value) <= LONGEST_VALUE else value[: LONGEST_VALUE - 3] + "..."


def metric_section(curve: Curve, scorer: str) -> str:
    """Return the prefix of a scorer's curve metrics."""
    if not curve.axis.is_swept:
        return safe_key(scorer)
    return f"{safe_key(scorer)}_by_{safe_key(curve.x_name)}"


def flatten(config: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Yield a config as params."""
    for name, value in config.items():
        if isinstance(value, Mapping) and value:
            yield from flatten(value, f"{prefix}{name}.")
        else:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            yield safe_key(f"{prefix}{name}", 2 * LONGEST_KEY_PART), shorten(text)


def as_markdown(blocks: Sequence[str | TextTable]) -> str:
    """Return paragraphs and tables as Markdown, cut by whole lines to fit into a tag."""
    text = "\n\n".join(_text(each) if isinstance(each, str) else _table(each) for each in blocks)
    if len(text) <= LONGEST_VALUE:
        return text
    fitting = text[: LONGEST_VALUE - len(_CUT) - 2]
    lines = fitting.rpartition("\n")[0] or fitting
    return f"{lines.rstrip()}\n\n{_CUT}"


def _text(text: str) -> str:
    """Redact text and then escape it, since an escaped secret would no longer be found."""
    return _MARKUP.sub(lambda match: f"&#{ord(match[0])};", " ".join(redact(text).splitlines()))


def _table(table: TextTable) -> str:
    lines = [_row(table.header), "|" + " :-- |" * len(table.header), *map(_row, table.rows)]
    return "\n".join([*lines, "", _text(table.footnote)]).rstrip()


def _row(cells: Iterable[str]) -> str:
    short = (cell if len(cell) <= LONGEST_CELL else _ends_of(cell) for cell in map(redact, cells))
    return f"| {'&emsp; | '.join(map(_text, short))} |"  # the UI leaves no gap between columns


def _ends_of(cell: str) -> str:
    return f"{cell[: LONGEST_CELL // 2]}…{cell[-LONGEST_CELL // 2 :]}"

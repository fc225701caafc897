"""Columns that are set apart by runs of spaces, as numpy.savetxt and Fortran write them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from statistics import mode

from fdc_tracking.data.text.header import lower_half
from fdc_tracking.data.text.spelling import is_number

CELL = re.compile(r'^#\s+\S+|"[^"]*"|\S+')  # numpy.savetxt puts "# " before the first name
SAMPLED = 200  # characters of a line


def is_spaced(lines: Sequence[str], delimiter: str | None) -> bool:
    """Whether spaces set the columns apart, and ``delimiter`` is a decimal comma or a stray."""
    filled = [line.strip() for line in lines if line.strip() and not line.startswith("#")]
    data = lower_half(filled)
    if not data or mode(len(CELL.findall(line)) for line in data) < 2:
        return False
    if delimiter is None or not any(delimiter in line for line in data):
        return any(is_number(cell) for line in data for cell in line[:SAMPLED].split())
    if any(delimiter in line and len(line.split()) < 2 for line in filled):
        return False
    return all(_splits_better(line[:SAMPLED], delimiter) for line in data)


def _splits_better(line: str, delimiter: str) -> bool:
    cells = [cell.strip() for cell in line.split(delimiter)]
    glued = (cell.split() for cell in cells if " " in cell and not is_number(cell))
    if not any(sum(map(is_number, parts)) > 1 for parts in glued):
        return False
    return sum(map(is_number, line.split())) >= sum(map(is_number, cells))


def with_tabs(lines: Iterable[str], first_lines: Sequence[str]) -> Iterator[str]:
    """The lines with a tab between cells. A title stays one cell, and a comment is emptied."""
    width = mode(len(CELL.findall(line)) for line in lower_half([*filter(str.strip, first_lines)]))
    in_table = False
    for line in lines:
        is_comment = line.startswith("#")
        cells = CELL.findall(line) if is_comment or '"' in line else line.split()
        # R's header is one cell short.
        fits = len(cells) == width or (len(cells) == width - 1 and line.startswith('"'))
        if is_comment:
            yield "\t".join(cells if fits and not in_table else []) + "\n"
        else:
            in_table = in_table or fits or (len(cells) > 1 and all(map(is_number, cells)))
            yield ("\t" if in_table else " ").join(cells) + "\n"

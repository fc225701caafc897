"""Headers of several rows: ``nose, nose, tail, tail`` over ``x, y, x, y``."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from fdc_tracking.data.text.spelling import name_key

Row = Sequence[str]
MOST_LEVELS = 4
BLANK_LEVEL = re.compile(r"Unnamed: \d+_level_\d+")  # pandas saves an empty header cell so


def join_header(
    rows: Sequence[Row], index: int, body: int, wanted: Sequence[str]
) -> tuple[list[str], range] | None:
    """Names made of the rows around ``index``, and those rows, if it needs them and they do.

    ``rows[index + 1 : body]`` hold words where the data has numbers.
    """
    keys = {name_key(name) for name in wanted}
    if body < len(rows) - 1 and _numbers_the_repeats(rows[body - 1], rows[body]):
        body += 1
    top = index
    while top and body - top < MOST_LEVELS and n_filled(rows[top - 1]) >= 2:
        needed = _lacks_a_name(rows[top:body], keys, rows[top - 1])
        if not needed and not (_repeats(rows[index]) and _repeats(rows[top - 1])):
            break
        top -= 1
    if body - top < 2 or not (
        _repeats(rows[index])
        or _lacks_a_name([rows[index]], keys, *rows[top:body])
        or any(_has_holes(rows[index], row) for row in rows[index + 1 : body])
    ):
        return None
    levels = _padded(rows[top:body])
    n_named = sum(map(any, zip(*levels, strict=True)))
    # A last row of units is not part of the names, unless they need it.
    for depth in range(2, len(levels) + 1):
        names = _joined(levels[:depth], keys)
        if len(set(names) - {""}) == n_named:
            return names, range(top, body)
    return None


def n_filled(row: Row) -> int:
    return sum(map(bool, row))


def _repeats(row: Row) -> bool:
    return len(set(row) - {""}) < n_filled(row)


def _has_holes(upper: Row, lower: Row) -> bool:
    """Whether a cell of ``upper`` spans several of ``lower``, as a merged one does."""
    start = next((index for index, cell in enumerate(upper) if cell), 0)
    return any(b and not a for a, b in zip(upper[start:], lower[start:], strict=False))


def _lacks_a_name(levels: Sequence[Row], keys: Collection[str], *others: Row) -> bool:
    """Whether ``levels`` leave two columns alike, or lack a wanted name that ``others`` have."""
    held = {name_key(cell) for row in levels for cell in row}
    offered = {name_key(cell) for row in others for cell in row}
    return _repeats(_joined(_padded(levels), keys)) or any(key in offered - held for key in keys)


def _numbers_the_repeats(upper: Row, lower: Row) -> bool:
    """Whether ``lower`` gives each repeated name the same numbers, as time bins do."""
    below: dict[str, list[str]] = {}
    name = ""
    for above, cell in zip(*_padded([upper, lower]), strict=True):
        name = above or (name if cell else "")
        below.setdefault(name, []).append(cell)
    runs = [tuple(cells) for name, cells in below.items() if name and len(cells) > 1]
    lone = all(cells[0] in ("", name) for name, cells in below.items() if len(cells) == 1)
    return lone and len(runs) > 1 and len(set(runs)) == 1 and not _repeats(runs[0])


def _padded(levels: Sequence[Row]) -> list[list[str]]:
    width = max(map(len, levels))
    cleared = [["" if BLANK_LEVEL.fullmatch(cell) else cell for cell in row] for row in levels]
    return [row + [""] * (width - len(row)) for row in cleared]


def _joined(levels: Sequence[Row], keys: Collection[str]) -> list[str]:
    columns = [list(parts) for parts in zip(*levels, strict=True)]
    counts = Counter(key for parts in columns for key in set(map(name_key, parts)))
    own = [
        next((p for p in c if name_key(p) in keys and counts[name_key(p)] == 1), "")
        for c in columns
    ]
    _spread(columns, own)
    # A row that says the same of every column, as DeepLabCut's scorer does, adds nothing.
    nested = [parts for parts in columns[1:] if all(parts)]
    while len(columns[0]) > 2 and len({parts[0] for parts in nested}) == 1:
        for parts in columns:
            first = parts.pop(0)
            parts[0] = parts[0] if any(parts) else first
    return [
        name or "_".join(dict.fromkeys(filter(None, parts)))
        for parts, name in zip(columns, own, strict=True)
    ]


def _spread(columns: list[list[str]], own: Sequence[str]) -> None:
    """Copy a name to the right, over the empty cells that a merged cell leaves."""
    leaves = Counter(parts[-1] for parts in columns if parts[-1])
    end = len(columns)
    # After the last x and y come columns of their own, such as a speed.
    while len(leaves) < leaves.total() and leaves[columns[end - 1][-1]] < 2:
        end -= 1
    for index in range(1, end):
        parts, left = columns[index], columns[index - 1]
        if parts[-1] and not own[index] and not own[index - 1]:
            for level in range(len(parts) - 1):
                if parts[level]:
                    break
                parts[level] = left[level]

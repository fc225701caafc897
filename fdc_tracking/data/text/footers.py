"""Totals and footnotes under a table, which would otherwise pass for rows of data."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fdc_tracking.data.table import Table
from fdc_tracking.data.text.header import HEAD_COLUMNS
from fdc_tracking.data.text.spelling import DATE, cell_text, is_number, is_word

MOST_FOOTERS = 10
SUMMARY = re.compile(
    r"((grand )?totals?|sum|summe|gesamt|mean|mittelwert|moyenne|average|avg|median"
    r"|sd|std|stdev|sem|min|max|count)[.:]?",
    re.IGNORECASE,
)


def without_footers(table: Table) -> Table:
    end = n_rows = len(table.rows)
    while end > max(n_rows - MOST_FOOTERS, 2) and _is_footer(table, end - 1):
        end -= 1
    if end == n_rows:
        return table
    note = f"Left out the totals or notes from {table.line(end)} on."
    return table.keeping(np.arange(n_rows) < end).noting(note)


def _is_footer(table: Table, row: int) -> bool:
    filled = [
        (cells, text)
        for cells in table.columns
        if not pd.isna(cells[row]) and (text := cell_text(cells[row]))
    ]
    words = [(cells, text) for cells, text in filled if is_word(text) and not DATE.match(text)]
    for cells, text in words[:1]:
        footnote = len(filled) == 1 and len(table.columns) > 2 and " " in text
        # A word that also occurs above is a label, even if it is "mean".
        if (footnote or SUMMARY.fullmatch(text)) and text not in map(cell_text, cells[:row]):
            return True
    return _holds_sums(table, row)


def _holds_sums(table: Table, row: int) -> bool:
    """Whether most of the row's numbers are the sums of those above."""
    columns = (_numbers(cells[: row + 1], table.decimal) for cells in table.columns[:HEAD_COLUMNS])
    is_sum = [
        np.isclose(cells[row], above.sum(), rtol=1e-4, atol=0)
        for cells in columns
        if cells is not None and np.isfinite(cells[row])
        # In a sparse column, one count equals the sum of the others by chance.
        if np.count_nonzero(above := cells[:row][np.isfinite(cells[:row])]) >= 5 and cells[row]
    ]
    return sum(is_sum) >= 2 and 2 * sum(is_sum) > len(is_sum)


def _numbers(cells: NDArray[Any], decimal: str | None) -> NDArray[Any] | None:
    """The cells as numbers, if the last is one. A target's are still text."""
    if cells.dtype.kind in "if":
        return cells
    if not is_number(cell_text(cells[-1])):
        return None
    texts = pd.Series(cells).astype(str).str.replace(decimal or ".", ".")
    return pd.to_numeric(texts, errors="coerce").to_numpy(dtype=float)

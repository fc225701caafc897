"""Which columns are features, and the frame that holds them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fdc_tracking.data.codes import check_for_codes
from fdc_tracking.data.columns import Column, read_column
from fdc_tracking.data.counters import is_clock, is_row_counter
from fdc_tracking.data.names import check_distinct, find_columns, same_names
from fdc_tracking.data.settings import DatasetSettings
from fdc_tracking.data.table import Table, listed
from fdc_tracking.errors import DataError

EMPTY = "empty columns"


@dataclass(frozen=True, eq=False)
class Features:
    frame: pd.DataFrame
    positions: Sequence[int]
    notes: Sequence[str]


def choose_features(table: Table, selection: DatasetSettings, labels: Collection[int]) -> Features:
    """The features among the columns other than ``labels``, in the file's order."""
    barred = {*labels, *(c for pattern in selection.exclude for c in find_columns(table, pattern))}
    patterns: Sequence[str | None] = (None,) if selection.features is None else selection.features
    chosen: dict[int, Column] = {}
    reasons: dict[int, str] = {}
    for pattern in patterns:
        found = range(len(table.names)) if pattern is None else find_columns(table, pattern)
        columns = {p: read_column(table, p) for p in found if p not in barred}
        unfit = {p: why for p, column in columns.items() if (why := _reason_to_leave_out(column))}
        # A name, or a glob that finds nothing else, asks for these very columns.
        if pattern is not None and (same_names(pattern, table.names) or len(unfit) == len(columns)):
            unfit = {p: why for p, why in unfit.items() if why == EMPTY}
        chosen |= {p: column for p, column in columns.items() if p not in unfit}
        reasons |= unfit
    notes = _notes(table, {p: why for p, why in reasons.items() if p not in chosen})
    if not chosen:
        raise DataError(
            " ".join([f"{table.name} has no columns left to use as features.", *notes])
            + " Check dataset.features and dataset.exclude."
        )
    positions = sorted(chosen)
    check_distinct(table, [*positions, *labels])
    return Features(_frame(table, [chosen[p] for p in positions]), positions, notes)


def _reason_to_leave_out(column: Column) -> str | None:
    table, position = column.table, column.position
    name = table.names[position]
    if column.words.empty and np.isnan(column.numbers).all():
        return EMPTY
    if position in table.unnamed:
        return "columns without a name"
    if column.is_text:
        return "dates and times" if column.is_dates else "text"
    if is_clock(name, column.numbers):
        return "dates and times"
    return "row counters" if is_row_counter(name, column.numbers) else None


def _notes(table: Table, reasons: dict[int, str]) -> list[str]:
    names = defaultdict(list)
    for position, reason in sorted(reasons.items()):
        if reason != EMPTY or position not in table.unnamed:
            names[reason].append(table.names[position])
    return [f"Left out {reason}: {listed(columns)}." for reason, columns in names.items()]


def _frame(table: Table, columns: Sequence[Column]) -> pd.DataFrame:
    way_out = ", or leave the column out with dataset.exclude"
    numeric = {c.position: c.checked_numbers(way_out) for c in columns if not c.is_text}
    check_for_codes(table, numeric)
    block = np.array(list(numeric.values()), dtype=float).reshape(len(numeric), len(table.rows))
    frame = pd.DataFrame(block.T, columns=[table.names[p] for p in numeric], copy=False)
    if len(numeric) == len(columns):
        return frame
    text = {table.names[c.position]: c.checked_labels() for c in columns if c.is_text}
    frame = pd.concat([frame, pd.DataFrame(text, dtype="str")], axis=1)
    return frame[[table.names[column.position] for column in columns]]

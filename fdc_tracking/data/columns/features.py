"""Which columns are features, and the frame that holds them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fdc_tracking.data.columns.cells import Column, check_for_codes, read_column
from fdc_tracking.data.columns.leakage import (
    is_date,
    is_named_clock,
    is_row_counter,
    is_time_within,
    keeps_time,
    recodings,
)
from fdc_tracking.data.names import check_distinct, find_columns, same_names
from fdc_tracking.data.settings import DatasetSettings
from fdc_tracking.data.table import Table
from fdc_tracking.errors import DataError
from fdc_tracking.wording import counted, quoted

EMPTY = "empty columns"
MOSTLY_MISSING = "columns with too many missing values"
STEADY = "columns that advance like a clock"
RECODED = "the target in another coding"
MOST_CLOCKS = 5


@dataclass(frozen=True, eq=False)
class Features:
    frame: pd.DataFrame
    positions: Sequence[int]
    left_out: Sequence[str]  # notes, as the next are
    missing: Sequence[str]
    unasked: Sequence[str]  # the names of those that ``features`` or ``exclude`` leave out


def choose_features(
    table: Table,
    settings: DatasetSettings,
    labels: Collection[int],
    conditions: Collection[int],
    targets: Sequence[Column],
) -> Features:
    """Return the features among the columns other than ``labels``, in the file's order."""
    excluded = {*labels, *(c for pattern in settings.exclude for c in find_columns(table, pattern))}
    excluded |= table.excluded
    patterns: Sequence[str | None] = (None,) if settings.features is None else settings.features
    chosen: dict[int, Column] = {}
    reasons: dict[int, str] = {}
    named = set[int]()
    for pattern in patterns:
        found = range(len(table.names)) if pattern is None else find_columns(table, pattern)
        columns = {p: read_column(table, p) for p in found if p not in excluded}
        exact = {p for p in columns if pattern is not None and _is_named(table, p, pattern)}
        columns = {p: column for p, column in columns.items() if p in exact or p not in conditions}
        omitted = _reasons_to_omit(columns, pattern, settings.max_gaps, exact)
        named |= exact
        chosen |= {p: column.in_seconds() for p, column in columns.items() if p not in omitted}
        reasons |= omitted
    unasked = {p: c for p, c in chosen.items() if p not in named and p not in table.measured}
    for position in {p for target in targets for p in recodings(target.in_seconds(), unasked)}:
        reasons[position] = RECODED
        del chosen[position]
    notes = _notes(table, {p: why for p, why in reasons.items() if p not in chosen})
    if not chosen:
        raise DataError(
            " ".join([f"{table.name} has no columns left to use as features.", *notes])
            + " Check dataset.features and dataset.exclude."
        )
    positions = sorted(chosen)
    check_distinct(table, [*positions, *labels])
    kept = [chosen[p] for p in positions]
    told = {*labels, *conditions, *table.excluded, *chosen, *reasons}
    others = [name for position, name in enumerate(table.names) if position not in told]
    return Features(frame_of(table, kept), positions, notes, _missing_notes(table, kept), others)


def _reasons_to_omit(
    columns: dict[int, Column], pattern: str | None, max_gaps: float, named: set[int]
) -> dict[int, str]:
    """Return why to leave out each of the columns that ``pattern`` found, if there is a reason."""
    shares = {p: c.n_missing / len(c.numbers) for p, c in columns.items()}
    empty = {p: EMPTY for p, share in shares.items() if share == 1}
    if columns.keys() <= named:
        return empty
    kinds = {p: kind for p, c in columns.items() if p not in empty and (kind := other_kind(c))}
    steady = [p for p, kind in kinds.items() if kind == STEADY]
    if len(steady) > max(MOST_CLOCKS, len(columns) / 2):  # ranks, or sensors that drift together
        kinds = {p: kind for p, kind in kinds.items() if kind != STEADY}
    if pattern is not None and len(kinds) + len(empty) == len(columns):
        kinds = {}  # a glob that finds nothing else asks for these very columns
    return {p: MOSTLY_MISSING for p, share in shares.items() if share > max_gaps} | kinds | empty


def _is_named(table: Table, position: int, pattern: str) -> bool:
    return bool(same_names(pattern, [table.names[position], *table.own_aliases.get(position, ())]))


def other_kind(column: Column) -> str | None:
    """Return what the column is, if it is no measurement."""
    name, numbers = column.table.names[column.position], column.numbers
    if column.position in column.table.measured:
        return None
    if column.position in column.table.kinds:
        return column.table.kinds[column.position]
    if column.position in column.table.unnamed:
        return "columns without a name"
    if column.is_text:
        return "dates and times" if column.is_dates else "text"
    if is_date(name) or (is_named_clock(name, numbers) and not is_time_within(numbers)):
        return "dates and times"
    steady = keeps_time(numbers)
    if is_row_counter(name, numbers, steady):
        return "row counters"
    return STEADY if steady and not is_time_within(numbers) else None


def _missing_notes(table: Table, columns: Sequence[Column]) -> list[str]:
    worst = max(columns, key=lambda column: column.n_missing)
    if not worst.n_missing:
        return []
    total = sum(column.n_missing for column in columns)
    return [
        f"The features have {counted(total, 'missing values')} in "
        f"{len(table.rows) * len(columns):,} cells, the most in "
        f"{table.names[worst.position]!r} ({worst.n_missing:,})."
    ]


def _notes(table: Table, reasons: dict[int, str]) -> list[str]:
    names = defaultdict(list)
    for position, reason in sorted(reasons.items()):
        if reason != EMPTY or position not in table.unnamed:
            names[reason].append(table.names[position])
    return [f"Left out {reason}: {quoted(columns)}." for reason, columns in names.items()]


def frame_of(table: Table, columns: Sequence[Column]) -> pd.DataFrame:
    way_out = ", or leave the column out with dataset.exclude"
    numeric = {c.position: c.checked_numbers(way_out) for c in columns if not c.is_text}
    check_for_codes(table, {p: cells for p, cells in numeric.items() if p not in table.measured})
    block = np.array(list(numeric.values()), dtype=float).reshape(len(numeric), len(table.rows))
    frame = pd.DataFrame(block.T, columns=[table.names[p] for p in numeric], copy=False)
    if len(numeric) == len(columns):
        return frame
    text = {table.names[c.position]: c.checked_labels() for c in columns if c.is_text}
    frame = pd.concat([frame, pd.DataFrame(text, dtype="str")], axis=1)
    return frame[[table.names[column.position] for column in columns]]

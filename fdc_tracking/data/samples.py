"""A table whose rows are raw samples: its channels, and its windows."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fdc_tracking.angles import TURNS
from fdc_tracking.data.columns.cells import MOST_LEVELS, Column, check_for_codes, read_column
from fdc_tracking.data.columns.features import choose_features
from fdc_tracking.data.columns.labels import check_angles, is_whole
from fdc_tracking.data.columns.leakage import is_named_clock
from fdc_tracking.data.history import group_keys
from fdc_tracking.data.limits import check_bins
from fdc_tracking.data.names import matching_columns
from fdc_tracking.data.recordings.measures import MEASURES, SLACK, Measures, with_measurements
from fdc_tracking.data.recordings.recording import Floats, Indices, Mask, Recording, Series, Traces
from fdc_tracking.data.recordings.selection import described_by
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.data.table import Table
from fdc_tracking.errors import DataError
from fdc_tracking.wording import counted

USUAL_MEASURES = tuple(MEASURES)
PROBED_ROWS = 50_000  # from which channels are told from clocks and text
FEWEST_RUNS = 5  # for the default folds to keep each whole

# What raw samples look like.
FEWEST_SAMPLES, SHORTEST_RUN = 1000, 50
SMOOTH, DEPENDENT = 0.98, 0.1  # correlations with the row before: of a target, and of a channel
SKEWED = 0.2  # by Kelly's measure; an oscillation goes as far up as down


def in_windows(
    table: Table,
    source: FileSettings,
    target: Sequence[int],
    weights: Sequence[int],
    groups: Sequence[int],
    conditions: Collection[int],
) -> Table:
    """Return a row per window. None spans a change of class, group or condition."""
    if source.window or not (source.bin and source.rate):
        raise DataError(
            f"The rows of {table.name} are samples. Set dataset.bin to the seconds that make a "
            "row, as with dataset.bin=0.5. dataset.window goes with the trials of dataset.events."
        )
    size = source.bin * source.rate
    measures = Measures.chosen(source, source.rate, USUAL_MEASURES)
    measures.check(source.bin)
    channels, traces, notes = _channels(table, source, target, [*weights, *groups, *conditions])
    columns = [read_column(table, position).in_seconds() for position in (*target, *weights)]
    averaged = [c for c in columns if c.position in weights or _is_measured(c, size)]
    classes = set(target) - {column.position for column in averaged}
    runs = _changes(
        len(table.rows),
        *(group_keys(table, p) for p in (*classes, *conditions)),
        *(group_keys(table, p, source.groups_from) for p in groups),
    )
    left_out = _changes(len(runs), table.row_mask, *(column.missing for column in averaged))
    firsts, ends, stretch = _windows(table, runs | left_out | _clock_jumps(table), size, source)
    if rest := int(table.row_mask.sum() - (ends - firsts).sum()):
        notes.append(f"Left out {counted(rest, 'samples')} that fill no whole window.")
    cells = {p: table.columns[p][firsts] for p in range(len(table.names)) if p not in channels}
    for column in averaged:
        turn = table.circular if column.position in target else None
        cells[column.position] = _means(column, firsts, ends, turn)
    rows = Table(
        table.name,
        [table.names[position] for position in cells],
        list(cells.values()),
        table.rows[firsts],
        table.decimal,
        table.missing,
        target=table.target,
        excluded=frozenset(range(len(cells))),
        circular=table.circular,
        continuous=True,
        after_pause=np.diff(stretch, prepend=-1) > 0,
        runs=np.cumsum(runs, dtype=np.intp)[firsts] if classes else None,
        transposed=table.transposed,
        notes=(*table.notes, *notes),
    )
    count = len(channels) * len(measures)
    check_bins(table.name, source, (1, len(firsts), count), source.bin, lagged=count)
    values = measures.along(traces, np.arange(len(channels)), firsts, ends)
    rows = with_measurements(rows, [table.names[p] for p in channels], measures.names, values)
    return with_patterns(rows, table, source, source.label_columns)


def as_recording(table: Table, source: FileSettings) -> Recording:
    """Return the channels, for the trials of ``dataset.events``. Named columns are series."""
    named = matching_columns(table, source.label_columns)
    channels, traces, notes = _channels(table, source, [], named)
    names = [table.names[position] for position in channels]

    def series(column: Column) -> Series:
        values = column.checked_labels() if column.is_text else column.checked_numbers()
        return Series(np.arange(traces.length) / traces.rate, values)

    return Recording(
        traces,
        names,
        described_by("channels", pd.DataFrame({"channel": names})),
        {},
        {table.names[p]: partial(series, read_column(table, p)) for p in named},
        notes=(*table.notes, *notes),
    )


def with_patterns(
    rows: Table, samples: Table, source: FileSettings, others: Sequence[str] = ()
) -> Table:
    """Return ``rows``, in which a name of the samples' columns stands for what became of them."""
    variables = dict(rows.variables)
    for pattern in (*(source.features or ()), *source.exclude, *others):
        if names := {samples.names[p] for p in matching_columns(samples, [pattern])}:
            variables[pattern] = [p for p, unit in enumerate(rows.units or ()) if unit in names]
    return replace(rows, variables=variables)


def _channels(
    table: Table, source: FileSettings, target: Sequence[int], labels: Collection[int]
) -> tuple[Sequence[int], Traces, list[str]]:
    """Return the columns that would be features, their samples, and notes on the others."""
    if not np.isnan(table.times or np.nan).all():
        raise DataError(
            f"{table.name} has a row per trial, and dataset.rate says that its rows are samples. "
            "Remove dataset.rate."
        )
    # A pattern that finds no column here may be meant for the measures, as emg1__mean is.
    wanted = source.features and tuple(
        name if matching_columns(table, [name]) else name.rpartition("__")[0] or name
        for name in source.features
    )
    exclude = tuple(name for name in source.exclude if matching_columns(table, [name]))
    known = np.all([table.row_mask, *(~read_column(table, p).missing for p in target)], axis=0)
    if not known.any():
        raise DataError(f"{table.name} has no row with a value for {table.names[target[0]]!r}.")
    probe = table.keeping(known & (np.cumsum(known) % (1 + known.sum() // PROBED_ROWS) == 0))
    features = choose_features(
        replace(probe, kinds=dict.fromkeys(_clocks(table), "dates and times")),
        source.model_copy(update={"features": wanted, "exclude": exclude}),
        [*target, *labels],
        (),
        [read_column(probe, position) for position in target],
    )
    columns = []
    for position in features.positions:
        numbers = read_column(table, position).checked_numbers(", or use dataset.exclude")
        check_for_codes(table, {position: numbers})
        is_plain = table.columns[position].dtype != object and not table.missing
        columns.append(table.columns[position] if is_plain else numbers)  # which spares a copy
    traces = replace(Traces.of_columns(columns, source.rate or 1), usual=USUAL_MEASURES)
    return features.positions, traces, list(features.left_out)


def _clocks(table: Table) -> list[int]:
    numeric = (p for p, cells in enumerate(table.columns) if cells.dtype != object)
    return [p for p in numeric if is_named_clock(table.names[p], table.columns[p])]


def _clock_jumps(table: Table) -> Mask:
    """Return the rows before which a steady clock shows that samples are lacking."""
    jumps = np.zeros(len(table.rows), dtype=bool)
    for position in _clocks(table):
        steps = np.diff(table.columns[position].astype(float))
        usual = np.nanmedian(steps)
        if np.mean(np.abs(steps - usual) < usual / 2) > 0.99:
            jumps[1:] |= (steps < 0) | (steps > 1.75 * usual)
    return jumps


def _is_measured(column: Column, size: float) -> bool:
    """Return whether a target is no classes. Many whole numbers are, if each holds for long."""
    if column.is_text or column.n_levels <= MOST_LEVELS:
        return False
    numbers = column.numbers[~np.isnan(column.numbers)]
    return not is_whole(numbers) or bool(np.median(_run_lengths(numbers)) < size)


def _changes(n_rows: int, *keys: NDArray[Any]) -> Mask:
    """Return the first row, and those in which any key differs from the row before."""
    changes = np.arange(n_rows) == 0
    for key in keys:
        changes[1:] |= key[1:] != key[:-1]
    return changes


def _run_lengths(values: NDArray[Any]) -> Indices:
    return np.diff(np.flatnonzero(_changes(len(values), values)), append=len(values))


def _windows(
    table: Table, afresh: Mask, size: float, source: FileSettings
) -> tuple[Indices, Indices, Indices]:
    """Return each window's first row, its end, and the number of its stretch."""
    starts = np.flatnonzero(afresh)
    lengths = np.diff(starts, append=len(afresh)) * table.row_mask[starts]
    counts = ((lengths + SLACK) // size).astype(np.intp)
    if not counts.any():
        raise DataError(
            f"dataset.bin={source.bin:g} is {size:g} samples at {source.rate:g} Hz, and "
            f"{table.name} has at most {lengths.max():,} in a row of one class, group and "
            "condition. Shorten dataset.bin, which is in seconds, and keep the rows in time order."
        )
    stretch = np.repeat(np.arange(len(starts)), counts)
    places = np.arange(len(stretch)) - (np.cumsum(counts) - counts)[stretch]
    firsts, ends = starts[stretch] + np.ceil(size * np.array([places, places + 1]) - SLACK)
    return firsts.astype(np.intp), ends.astype(np.intp), stretch


def _means(column: Column, firsts: Indices, ends: Indices, circular: str | None) -> Floats:
    """Return the mean in each window. That of angles is taken the short way round."""
    numbers: NDArray[Any] = column.checked_numbers().astype(float)
    lowest = np.nanmin(numbers)
    if circular:
        check_angles(column.table, column.position, numbers, circular)
        numbers = np.exp(2j * np.pi * numbers / TURNS[circular])
    else:
        check_for_codes(column.table, {column.position: numbers})
    means = np.add.reduceat(np.r_[numbers, 0], np.c_[firsts, ends].ravel())[::2] / (ends - firsts)
    if not circular:
        return means
    turns = np.angle(means) / (2 * np.pi)
    return (turns if lowest < 0 else turns % 1) * TURNS[circular]


def runs_as_groups(
    table: Table, y: NDArray[Any] | None, conditions: Collection[NDArray[Any]]
) -> NDArray[Any] | None:
    """Return the run of one class that each window is from, if folds can keep the runs whole.

    The windows of a run are alike whatever its class, so one would give the others away.
    """
    if table.runs is None or y is None:
        return None
    files = np.zeros(len(y)) if table.origins is None else table.origins
    starts = _changes(len(y), table.runs, files, *conditions)
    fewest = pd.DataFrame(y[starts]).value_counts().min()
    return np.cumsum(starts) if starts.sum() >= FEWEST_RUNS and fewest > 1 else None


def looks_like_samples(X: pd.DataFrame, y: NDArray[Any] | None) -> bool:
    """Return whether the target holds or glides over many rows, while the features oscillate."""
    if y is None or len(y) < FEWEST_SAMPLES:
        return False
    target = y.reshape(len(y), -1)[:, 0]
    runs = _run_lengths(target)
    holds = np.median(runs) >= SHORTEST_RUN
    if not (holds or (target.dtype != object and _serial_correlation(target) > SMOOTH)):
        return False
    values = X.iloc[:PROBED_ROWS, :MOST_LEVELS].select_dtypes("number").dropna().to_numpy()
    if len(values) < FEWEST_SAMPLES or not values.size:
        return False
    if is_whole(values) and values.min() >= 0 and np.median(values) < MOST_LEVELS:  # counts
        return False
    low, middle, high = np.percentile(values, [10, 50, 90], axis=0)
    if np.mean(np.abs(low + high - 2 * middle) <= SKEWED * (high - low)) < 0.5:
        return False
    sizes = np.abs(values - values.mean(axis=0))
    is_serial = any(abs(_serial_correlation(x)) > DEPENDENT for x in (*values.T, *sizes.T))
    return is_serial or bool(holds and len(runs) >= 2 * len(pd.unique(target)))


def _serial_correlation(values: NDArray[Any]) -> float:
    with np.errstate(all="ignore"):  # a constant has none
        return float(np.corrcoef(values[1:], values[:-1])[0, 1])

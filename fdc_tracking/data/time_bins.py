"""The time bins that a table's columns stand for, and their sums."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fdc_tracking.data.columns.cells import check_for_codes, read_column
from fdc_tracking.data.names import matching_columns, times_in_names
from fdc_tracking.data.recordings.checks import PROBED_CHANNELS, segment_starts
from fdc_tracking.data.recordings.times import Rebinning, rebin, step_of
from fdc_tracking.data.settings import DatasetSettings, FileSettings
from fdc_tracking.data.table import Table
from fdc_tracking.errors import DataError
from fdc_tracking.wording import quoted

TimedColumns = Mapping[int, tuple[str, float]]  # what each measures, and when


def with_times(table: Table, settings: DatasetSettings, labels: Collection[int]) -> Table:
    """Return the table in the bins that were asked for. A sum takes the place of its first part."""
    if table.measured:  # its reader has seen to all this
        return table
    series = {p: each for p, each in _series(table, settings.units).items() if p not in labels}
    own = np.unique([time for _, time in series.values()])
    if series:
        times = [series[p][1] if p in series else np.nan for p in range(len(table.names))]
        table = replace(
            table, times=times, bin_width=step_of(own), spans=_spans(table, series, own)
        )
    if not isinstance(settings, FileSettings) or (settings.window, settings.bin) == (None, None):
        return table
    if not series:
        found = f"{settings.units!r} finds no number for it" if settings.units else "it has none"
        raise DataError(
            f"dataset.{'window' if settings.window else 'bin'} needs the time of each column of "
            f"{table.name}, and {found}. Give dataset.units "
            "a second group that finds it, as '(.*)__t(.*)' does in 'n1__t100'."
        )
    bins = rebin(own, settings, samples=False)
    if table.spans is not None:
        first, end = bins.parts[0][0], bins.parts[-1][-1] + 1
        table = replace(table, spans=table.spans[:, :1] + [first, end])
    table = replace(table, bin_width=bins.width).noting(*bins.notes)
    if bins.width == step_of(own) or len(own) == 1:
        inside = set(own[np.concatenate(bins.parts)])
        outside = {p for p, (_, time) in series.items() if time not in inside}
        return replace(table, excluded=table.excluded | outside)
    named = matching_columns(table, settings.exclude)
    return _summed(table, {p: each for p, each in series.items() if p not in named}, own, bins)


def _series(table: Table, pattern: str | None) -> TimedColumns:
    if pattern is not None and (found := times_in_names(table.names, pattern)):
        return {p: found[name] for p, name in enumerate(table.names) if name in found}
    if table.times is None or table.units is None:
        return {}
    timed = enumerate(zip(table.units, table.times, strict=True))
    return {p: (unit, time) for p, (unit, time) in timed if not np.isnan(time)}


def _spans(table: Table, series: TimedColumns, own: np.ndarray) -> NDArray[np.float64] | None:
    """Return each row's span in bins, as far as the values that neighbours share show it."""
    by_measure = defaultdict(list)
    for position in sorted(series, key=lambda p: series[p][1]):
        if table.columns[position].dtype != object:
            by_measure[series[position][0]].append(table.columns[position])
    whole = [columns for columns in by_measure.values() if len(columns) == len(own)]
    if not whole:
        return None
    starts = segment_starts(np.array(whole[:PROBED_CHANNELS], dtype=float).transpose(2, 0, 1))
    return starts[:, None] + [0, len(own)]


def _summed(table: Table, series: TimedColumns, own: np.ndarray, bins: Rebinning) -> Table:
    bin_of = {own[index]: number for number, part in enumerate(bins.parts) for index in part}
    sums = defaultdict(list)
    for position, (measure, time) in sorted(series.items(), key=lambda item: item[1][1]):
        if time in bin_of:
            sums[measure, bin_of[time]].append(position)
    size = round((bins.width or 1) / (step_of(own) or 1))
    columns, whole, short = list(table.columns), {}, []
    for positions in sums.values():
        if len(positions) != size:
            short.append(table.names[positions[0]])
            continue
        parts = {p: read_column(table, p).checked_numbers() for p in positions}
        check_for_codes(table, parts)
        columns[positions[0]] = np.sum(list(parts.values()), axis=0, dtype=float)
        whole[positions[0]] = [table.names[position] for position in positions]
    if short:
        table = table.noting(f"Left out bins that lack a part, starting at {quoted(short)}.")
    return replace(
        table,
        columns=columns,
        excluded=table.excluded | (series.keys() - whole),
        sums={names[0]: names for names in whole.values()},
    )

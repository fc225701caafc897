"""Time in a table: the bins that its columns stand for, cut to a window and summed."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from fdc_tracking.data.columns.cells import read_column
from fdc_tracking.data.columns.codes import check_for_codes
from fdc_tracking.data.columns.names import matching_columns
from fdc_tracking.data.columns.units import times_in_names
from fdc_tracking.data.recordings.windows import Bins, regroup, step_of
from fdc_tracking.data.settings import DatasetSettings, FileSettings
from fdc_tracking.data.table import Table, listed
from fdc_tracking.errors import DataError

Series = Mapping[int, tuple[str, float]]  # for each timed column: what it measures, and when


def with_times(table: Table, settings: DatasetSettings, labels: Collection[int]) -> Table:
    """Every column keeps its place. A sum stands in its first part's, and the rest are barred."""
    if table.measured:  # its reader has seen to all this
        return table
    series = {p: each for p, each in _series(table, settings.units).items() if p not in labels}
    own = np.unique([time for _, time in series.values()])
    if series:
        times = [series[p][1] if p in series else np.nan for p in range(len(table.names))]
        table = replace(table, times=times, bin_width=step_of(own))
    if not isinstance(settings, FileSettings) or (settings.window, settings.bin) == (None, None):
        return table
    if not series:
        found = f"{settings.units!r} finds no number for it" if settings.units else "it has none"
        raise DataError(
            f"dataset.{'window' if settings.window else 'bin'} needs the time of each column of "
            f"{table.name}, and {found}. Give dataset.units "
            "a second group that finds it, as '(.*)__t(.*)' does in 'n1__t100'."
        )
    bins = regroup(own, settings, samples=False)
    table = replace(table, bin_width=bins.width).noting(*bins.notes)
    if bins.width == step_of(own) or len(own) == 1:
        inside = set(own[np.concatenate(bins.parts)])
        outside = {p for p, (_, time) in series.items() if time not in inside}
        return replace(table, barred=table.barred | outside)
    excluded = matching_columns(table, settings.exclude)
    return _summed(table, {p: each for p, each in series.items() if p not in excluded}, own, bins)


def _series(table: Table, pattern: str | None) -> Series:
    if pattern is not None and (found := times_in_names(table.names, pattern)):
        return {p: found[name] for p, name in enumerate(table.names) if name in found}
    if table.times is None or table.units is None:
        return {}
    timed = enumerate(zip(table.units, table.times, strict=True))
    return {p: (unit, time) for p, (unit, time) in timed if not np.isnan(time)}


def _summed(table: Table, series: Series, own: np.ndarray, bins: Bins) -> Table:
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
        table = table.noting(f"Left out bins that lack a part, starting at {listed(short)}.")
    return replace(
        table,
        columns=columns,
        barred=table.barred | (series.keys() - whole),
        sums={names[0]: names for names in whole.values()},
    )

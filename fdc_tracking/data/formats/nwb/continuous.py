"""A row per bin of a continuous recording, with a time series as the target."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fdc_tracking.data import limits
from fdc_tracking.data.formats.nwb.contents import Contents
from fdc_tracking.data.formats.nwb.series import read_series
from fdc_tracking.data.formats.nwb.trials import times_in
from fdc_tracking.data.formats.nwb.units import Units
from fdc_tracking.data.formats.recorded import Sheet, with_columns, with_measurements
from fdc_tracking.data.recordings.resampling import in_gaps
from fdc_tracking.data.recordings.spikes import NANOSECOND, Floats
from fdc_tracking.data.recordings.windows import count_bins
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.data.table import Table, counted
from fdc_tracking.errors import DataError


def by_time(source: FileSettings, contents: Contents, units: Units) -> Table:
    name, target = source.file.name, next(iter(contents.series))
    if source.bin is None or source.window or source.align:
        raise DataError(
            f"{target!r} is a time series of {name}, so a row is a bin of time. Set its length in "
            "seconds, as with dataset.bin=0.1, and no dataset.window or dataset.align."
        )
    series = [read_series(source, title, part) for title, part in contents.series.items()]
    start, stop = max(each.times[0] for each in series), min(each.times[-1] for each in series)
    if start >= stop:
        raise DataError(f"{name}: the series of dataset.target share no time. Name one of them.")
    n_bins = count_bins(start, stop, source.bin, NANOSECOND / source.bin)
    limits.check_cells(name, n_bins * len(units.names), limits.FEWER_BINS)
    edges = start + source.bin * np.arange(n_bins + 1)
    counts = units.counts(edges[None]).transpose(0, 2, 1)  # as one bin to each row
    blind = np.isnan(counts[:, 0]).all(axis=0)
    paused = np.any([in_gaps(each.times, edges) for each in series], axis=0)
    counts[..., paused] = np.nan  # the spikes' recording may have paused too
    table, outside = Table(name, [], [], np.arange(n_bins)), np.zeros(n_bins, dtype=bool)
    if contents.trials:
        table, outside = _by_interval(source, contents.trials, contents, edges)
    reasons = {
        f"in pauses of {target!r}": paused,
        "in which no unit was observed": blind & ~paused,
        f"outside {contents.trials and contents.trials.title!r}": outside & ~blind & ~paused,
    }
    notes = [f"{counted(int(r.sum()), 'bin')} {why}" for why, r in reasons.items() if r.any()]
    if not (wanted := ~(paused | blind | outside)).any():
        raise DataError(
            f"{name} has only {' and '.join(notes)}: {target!r} runs from {start:g} to {stop:g} s, "
            f"and {units.observed}. Check dataset.target and dataset.bin."
        )
    centres = edges[:-1] + source.bin / 2
    table = with_columns(table, {each.name: each.at(centres) for each in series})
    return replace(
        with_measurements(table, units.names, counts, None),
        circular=next(filter(None, (each.circular for each in series)), None),
        continuous=True,
        wanted=wanted,
        notes=(*(f"Left out {note}." for note in notes), *(n for s in series for n in s.notes)),
    )


def _by_interval(
    source: FileSettings, trials: Sheet, contents: Contents, edges: Floats
) -> tuple[Table, NDArray[np.bool_]]:
    """For each bin, the columns of the interval that it lies in; and the bins that lie in none."""
    starts, stops = (times_in(source, trials, key) for key in ("start_time", "stop_time"))
    firsts = np.searchsorted(edges, starts - NANOSECOND)
    ends = np.searchsorted(edges, stops + NANOSECOND, side="right") - 1
    rows = np.full(len(edges) - 1, -1)
    for row in np.flatnonzero((firsts < ends) & ~np.isnan(stops)):
        if contents.of_trials and (other := rows[firsts[row] : ends[row]].max()) >= 0:
            raise DataError(
                f"{source.file.name}: rows {other} and {row} of {trials.title!r} overlap, so a bin "
                "would have two values. Use the columns of another table."
            )
        rows[firsts[row] : ends[row]] = row
    table = trials.table(source, contents.of_trials)
    columns = [np.where(rows < 0, np.nan, np.array([*c], object)[rows]) for c in table.columns]
    return replace(table, columns=columns, rows=np.arange(len(rows))), rows < 0

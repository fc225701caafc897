"""A row per trial: spike counts in a window, beside columns of a table of intervals."""

from dataclasses import replace

import numpy as np

from fdc_tracking.data import limits
from fdc_tracking.data.columns.cells import read_column
from fdc_tracking.data.columns.names import find_one_column
from fdc_tracking.data.formats.nwb.contents import Contents
from fdc_tracking.data.formats.nwb.units import Units
from fdc_tracking.data.formats.recorded import Sheet, no_column, with_measurements
from fdc_tracking.data.recordings.spikes import Floats
from fdc_tracking.data.recordings.windows import clean, count_bins, rest_notes
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.data.table import Table, counted, listed
from fdc_tracking.errors import DataError


def by_trial(source: FileSettings, contents: Contents, units: Units) -> Table:
    name, trials, align = source.file.name, contents.trials, source.align or "start_time"
    if not (trials and trials.length):
        raise DataError(f"{name} has no trials in that table. Check dataset.trials.")
    onsets = times_in(source, trials, align)
    if source.window is None:
        left = times_in(source, trials, "stop_time") - onsets
        raise DataError(
            f"Set dataset.window=[from,to], in seconds from {align!r}. The trials of {name} end "
            f"{np.nanmin(left):.3g} to {np.nanmax(left):.3g} s after it."
        )
    start, stop = source.window
    width = source.bin or clean(stop - start)
    n_bins = count_bins(start, stop, width)
    limits.check_cells(name, trials.length * n_bins * len(units.names), limits.FEWER_BINS)
    offsets = start + width * np.arange(n_bins + 1)
    edges = onsets[:, None] + offsets
    counts = units.counts(edges)
    unaligned, blind = np.isnan(onsets), np.isnan(counts).all(axis=0).any(axis=0)
    if blind.all():
        raise DataError(
            f"dataset.window=[{start:g},{stop:g}] is outside the recording in every trial of "
            f"{name}: {align!r} runs from {np.nanmin(onsets):g} to {np.nanmax(onsets):g} s, and "
            f"{units.observed}. The window is in seconds."
        )
    reasons = {
        f"without {align!r}": unaligned,
        "not observed throughout the window": blind & ~unaligned,
    }
    notes = [
        f"Left out {counted(int(rows.sum()), 'trial')} {why}: rows {listed(np.flatnonzero(rows))}."
        for why, rows in reasons.items()
        if rows.any()
    ]
    table = trials.table(source, contents.of_trials)
    return replace(
        with_measurements(table, units.names, counts, [*map(clean, offsets[:-1])]),
        bin_width=width,
        wanted=np.asarray(~blind),
        spans=edges[:, [0, -1]],
        notes=(*notes, *rest_notes(offsets[-1], stop, width)),
    )


def times_in(source: FileSettings, trials: Sheet, name: str) -> Floats:
    """A column of times, with NaN where a trial has none."""
    if len(trials.find(name)) != 1:
        raise no_column(source, name, [trials])
    table = trials.table(source, [name])
    column = read_column(table, find_one_column(table, "align", name))
    if not column.words.empty or column.n_gaps == trials.length:
        raise DataError(
            f"{source.file.name}: {name!r} holds no time for each trial. Set dataset.align to "
            f"another column of {trials}."
        )
    return np.where(np.isfinite(column.numbers), column.numbers, np.nan)

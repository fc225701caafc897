"""Small NWB files, written by pynwb."""

from datetime import UTC, datetime

import numpy as np

N_TRIALS = 12
ONSETS = 2.0 + 3 * np.arange(N_TRIALS)
LABELS = ["left", "right"] * (N_TRIALS // 2)
SPIKES = [np.sort(np.random.default_rng(unit).uniform(0, 40, 800)) for unit in range(3)]


def session(spikes=SPIKES, **columns):
    """A file with these units. Each keyword is a column of theirs."""
    from pynwb import NWBFile

    file = NWBFile("a session", "id", datetime(2020, 1, 1, tzinfo=UTC))
    for name in columns.keys() - {"obs_intervals", "electrodes", "electrode_group"}:
        file.add_unit_column(name, name)
    for unit, times in enumerate(spikes):
        file.add_unit(spike_times=times, **{name: cells[unit] for name, cells in columns.items()})
    return file


def with_trials(file, onsets=ONSETS, table="trials", lengths=2, **columns):
    from pynwb.epoch import TimeIntervals

    trials = TimeIntervals(name=table, description=table)
    columns = {"side": (LABELS * len(onsets))[: len(onsets)]} | columns
    for name, cells in columns.items():
        trials.add_column(name, name, index=isinstance(cells[0], list))
    for row, (onset, stop) in enumerate(zip(onsets, np.add(onsets, lengths), strict=True)):
        trials.add_row(start_time=onset, stop_time=stop, **{k: c[row] for k, c in columns.items()})
    if table == "trials":
        file.trials = trials
    else:
        file.add_time_intervals(trials)
    return file


def with_series(file, data, name="speed", module="behavior", compass=None, **timing):
    """``compass`` is the unit of a compass direction."""
    from pynwb import TimeSeries
    from pynwb.behavior import CompassDirection, SpatialSeries

    if compass:
        series = SpatialSeries(
            name=name, data=data, reference_frame="north", unit=compass, **timing
        )
        part = CompassDirection(spatial_series=series)
    else:
        part = TimeSeries(name=name, data=data, unit="m", **timing)
    (file.processing.get(module) or file.create_processing_module(module, module)).add(part)
    return file


def poisson_spikes(stop, n_units=5, rate=10, seed=0):
    rng = np.random.default_rng(seed)
    return [np.sort(rng.uniform(0, stop, rng.poisson(rate * stop))) for _ in range(n_units)]


def written(file, path):
    from pynwb import NWBHDF5IO

    with NWBHDF5IO(path, "w") as io:
        io.write(file)
    return path


def counted_in(starts, width, spikes=SPIKES):
    """Rows × units, by comparing every spike with every bin."""
    starts = np.asarray(starts)[:, None]
    return np.column_stack([((s >= starts) & (s < starts + width)).sum(axis=1) for s in spikes])

"""MNE's epochs. A row is an epoch, and a column is a channel at one time."""

import warnings
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import mne
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fdc_tracking.data import limits
from fdc_tracking.data.recordings.binning import Bins, clean, regroup
from fdc_tracking.data.recordings.metadata import (
    MetadataTable,
    about_units,
    kept_units,
    no_column,
    with_measurements,
)
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.data.table import Table, as_cells
from fdc_tracking.errors import DataError
from fdc_tracking.wording import counted, quoted

DATA_TYPES = dict.fromkeys(("meg", "eeg", "csd", "seeg", "ecog", "dbs", "fnirs"), True)
CELLS_AT_ONCE = 10_000_000


def read(source: FileSettings) -> Table:
    with mne.use_log_level("error"), warnings.catch_warnings(action="ignore"):
        epochs = _open(source)
        good, trials, channels, of_units = _sheets(source, epochs)
        picks = good[kept_units(source, channels, of_units)]
        bins = regroup(epochs.times, source, samples=True)
        cells = len(epochs) * len(picks) * len(bins.starts)
        limits.check_cells(source.file.name, cells, limits.FEWER_BINS)
        values = _values(source, epochs, picks, bins)
    table = trials.table(source, (name for name in source.label_columns if name not in of_units))
    names = [epochs.ch_names[pick] for pick in picks]
    return replace(
        with_measurements(table, names, values, [*map(clean, bins.starts)]),
        bin_width=bins.width,
        of_units=frozenset(of_units),
        after_pause=_after_rejected(epochs),
        notes=(*_channel_notes(epochs, good), *bins.notes),
    )


def describe(source: FileSettings) -> Mapping[str, Table]:
    with mne.use_log_level("error"), warnings.catch_warnings(action="ignore"):
        _, trials, channels, of_units = _sheets(source, _open(source))
    others = [name for name in source.where if name not in of_units]
    return dict.fromkeys(of_units, channels.table(source, of_units)) | dict.fromkeys(
        others, trials.table(source, others)
    )


def _open(source: FileSettings) -> Any:
    try:
        epochs = mne.read_epochs(source.file, preload=False)
    except ValueError:
        if (kind := mne.what(source.file)) in ("epochs", "unknown"):
            raise
        raise DataError(
            f"{source.file.name} holds {kind} data, not epochs. Make them with mne.Epochs, and "
            "save them as NAME-epo.fif."
        ) from None
    if not len(epochs):
        raise DataError(f"{source.file.name} has no epochs left. See its drop_log in MNE.")
    return epochs


def _sheets(
    source: FileSettings, epochs: Any
) -> tuple[NDArray[np.intp], MetadataTable, MetadataTable, list[str]]:
    """The good data channels, what describes epochs and channels, and which ``where`` is theirs."""
    good = mne.pick_types(epochs.info, **DATA_TYPES, ref_meg=False, exclude="bads")
    if not len(good):
        left_out = " ".join(_channel_notes(epochs, good))
        raise DataError(f"{source.file.name} has no good data channel. {left_out}")
    names, types = (
        np.array(c, object)[good] for c in (epochs.ch_names, epochs.get_channel_types())
    )
    channels = MetadataTable(
        "channels", len(good), {"channel": names.copy, "channel_type": types.copy}
    )
    metadata = () if epochs.metadata is None else epochs.metadata.items()
    columns = {
        f"{'metadata.' * (name == 'event')}{name}": partial(_cells, cells)
        for name, cells in metadata
    }
    trials = MetadataTable("epochs", len(epochs), {"event": partial(_events, epochs), **columns})
    of_units = about_units(source, channels, trials)
    for name in source.label_columns:
        if name not in of_units and not trials.find(name):
            raise no_column(source, name, [trials, channels])
    return good, trials, channels, of_units


def _events(epochs: Any) -> NDArray[np.object_]:
    names = defaultdict(list)
    for name, code in epochs.event_id.items():
        names[code].append(name)
    return np.array(["/".join(names[code]) or str(code) for code in epochs.events[:, 2]], object)


def _cells(column: pd.Series) -> NDArray[Any]:
    if isinstance(column.dtype, np.dtype) and column.dtype != object:
        return as_cells(column.to_numpy())
    cells = [cell if np.isscalar(cell) else str(cell) for cell in column]
    return np.where(column.isna(), np.nan, np.array(cells, dtype=object))


def _values(source: FileSettings, epochs: Any, picks: NDArray[np.intp], bins: Bins) -> NDArray[Any]:
    """Channels × bins × epochs. A bin is its samples' mean, since their number may vary."""
    values = np.empty((len(picks), len(bins.parts), len(epochs)))
    first, end = bins.parts[0][0], bins.parts[-1][-1] + 1
    starts, sizes = [part[0] - first for part in bins.parts], [*map(len, bins.parts)]
    step = max(1, CELLS_AT_ONCE // (len(epochs.ch_names) * len(epochs.times)))
    for start in range(0, len(epochs), step):
        some = slice(start, start + step)
        samples = epochs.get_data(picks, item=some)[..., first:end]
        if np.iscomplexobj(samples):
            raise DataError(f"{source.file.name} holds complex numbers. Save their size instead.")
        values[..., some] = (np.add.reduceat(samples, starts, axis=2) / sizes).transpose(1, 2, 0)
    return values


def _after_rejected(epochs: Any) -> NDArray[np.bool_]:
    """The epochs whose forerunner is not in the file. An ignored event was never an epoch."""
    rejected = np.cumsum([log not in ((), ("IGNORED",)) for log in epochs.drop_log])
    before = rejected[epochs.selection]
    return (np.diff(before, prepend=before[0]) != 0) | (np.diff(epochs.selection, prepend=-1) < 0)


def _channel_notes(epochs: Any, good: NDArray[np.intp]) -> list[str]:
    left_out = defaultdict(list)
    for index, (name, kind) in enumerate(
        zip(epochs.ch_names, epochs.get_channel_types(), strict=True)
    ):
        if index not in good:
            left_out["bad" if name in epochs.info["bads"] else kind].append(name)
    return [
        f"Left out {counted(len(names), kind.replace('stim', 'stimulus') + ' channels')}: "
        f"{quoted(names)}."
        for kind, names in left_out.items()
    ]

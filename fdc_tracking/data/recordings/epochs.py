"""The reader of MNE's epochs."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import mne
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fdc_tracking.data.recordings.recording import Floats, MetadataTable, Recording, Samples
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.data.table import as_cells, folded
from fdc_tracking.errors import DataError
from fdc_tracking.wording import counted, quoted

BRAIN_TYPES = dict.fromkeys(("meg", "eeg", "csd", "seeg", "ecog", "dbs", "fnirs"), True)


@contextmanager
def open_recording(source: FileSettings) -> Iterator[Recording]:
    """Yield the file's good data channels, with a segment and a row of metadata for each epoch."""
    with mne.use_log_level("error"), warnings.catch_warnings(action="ignore"):
        epochs = _open(source)
        good, notes = _good_channels(source, epochs)
        names = np.array(epochs.ch_names, object)[good]
        types = np.array(epochs.get_channel_types(), object)[good]
        columns = {"event": partial(_events, epochs)}
        for name, cells in () if epochs.metadata is None else epochs.metadata.items():
            columns["metadata.event" if name == "event" else str(name)] = partial(_cells, cells)
        yield Recording(
            Samples(
                lambda channels, some: epochs.get_data(good[channels], item=some),
                epochs.times,
                _onsets(epochs),
                _after_rejected(epochs),
            ),
            list(names),
            MetadataTable(
                "channels", len(good), {"channel": names.copy, "channel_type": types.copy}
            ),
            {"epochs": MetadataTable("epochs", len(epochs), columns, frozenset({"event"}))},
            notes=notes,
        )


def _open(source: FileSettings) -> Any:
    try:
        epochs = mne.read_epochs(source.file, preload=False)
    except ValueError:
        kind = mne.what(source.file)
        # MNE takes whatever has a header and nothing else for an empty list of averages.
        if kind in ("epochs", "unknown") or (
            kind == "evoked" and not mne.read_evokeds(source.file)
        ):
            raise
        raise DataError(
            f"{source.file.name} holds {kind} data, not epochs. Make them with mne.Epochs, and "
            "save them as NAME-epo.fif."
        ) from None
    if not len(epochs):
        raise DataError(f"{source.file.name} has no epochs left. See its drop_log in MNE.")
    return epochs


def _good_channels(source: FileSettings, epochs: Any) -> tuple[NDArray[np.intp], tuple[str, ...]]:
    """Return the channels of the brain, or else of muscles, or else any, and notes on the rest."""
    types, bad = np.array(epochs.get_channel_types()), np.isin(epochs.ch_names, epochs.info["bads"])
    brain = mne.pick_types(epochs.info, **BRAIN_TYPES, ref_meg=False, exclude=())
    choices = np.isin(np.arange(len(types)), brain), types == "emg", types != "stim"
    usual = next(filter(np.any, choices), choices[-1])
    asked = np.isin(types, [*map(folded, source.where.get("channel_type", ()))])
    good, left_out = (usual | asked) & ~bad, defaultdict(list)
    for index in np.flatnonzero(~good):
        kind = "bad" if bad[index] else types[index].replace("stim", "stimulus")
        left_out[kind].append(epochs.ch_names[index])
    notes = tuple(
        f"Left out {counted(len(names), f'{kind} channels')}: {quoted(names)}."
        for kind, names in left_out.items()
    )
    if not good.any():
        raise DataError(f"{source.file.name} has no good data channel. {' '.join(notes)}")
    return np.flatnonzero(good), notes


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


def _onsets(epochs: Any) -> Floats:
    """Return the events' times. They count samples at a rate that only annotations reveal."""
    start = min(epochs.tmin, 0)
    epochs.set_annotations(mne.Annotations(start, 1e9, "all"), on_missing="ignore")
    return np.array([start - found[0][0] for found in epochs.get_annotations_per_epoch()])


def _after_rejected(epochs: Any) -> NDArray[np.bool_]:
    """Return the epochs whose forerunner is not in the file. An ignored event was no epoch."""
    rejected = np.cumsum([log not in ((), ("IGNORED",)) for log in epochs.drop_log])
    before = rejected[epochs.selection]
    return (np.diff(before, prepend=before[0]) != 0) | (np.diff(epochs.selection, prepend=-1) < 0)

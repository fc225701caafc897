"""The reader of what MNE opens: continuous recordings, and epochs."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import mne
import numpy as np
from numpy.typing import NDArray

from fdc_tracking.data.recordings.recording import (
    Floats,
    MetadataTable,
    Recording,
    Samples,
    Series,
    Traces,
)
from fdc_tracking.data.recordings.selection import frame_cells
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.data.table import folded
from fdc_tracking.errors import DataError, cause_of
from fdc_tracking.wording import counted, quoted

BRAIN_TYPES = dict.fromkeys(("meg", "eeg", "csd", "seeg", "ecog", "dbs", "fnirs"), True)
HEADERS = {".eeg": ".vhdr", ".vmrk": ".vhdr", ".fdt": ".set"}  # of the files that hold only a part
CUT = re.compile(r"(?i)edge\b|boundary$|new segment/")  # where two stretches were joined
NEEDS_LIBRARY = re.compile(r"(?i)pip install|module .*is (needed|required)")
TAGGED = frozenset({"event"})


@contextmanager
def open_recording(source: FileSettings) -> Iterator[Recording]:
    """Yield the file's good data channels."""
    with mne.use_log_level("error"), warnings.catch_warnings(action="ignore"):
        try:
            data = _open(source)
        except (ImportError, RuntimeError) as error:
            if isinstance(error, RuntimeError) and not NEEDS_LIBRARY.search(str(error)):
                raise
            raise DataError(
                f"MNE needs another package to read {source.file.name}. {cause_of(error)}"
            ) from error
        good, notes = _good_channels(source, data)
        names = np.array(data.ch_names, object)[good]
        types = np.array(data.get_channel_types(), object)[good]
        columns = {"channel": names.copy, "channel_type": types.copy}
        parts = _of_raw(data, good) if isinstance(data, mne.io.BaseRaw) else _of_epochs(data, good)
        channels = MetadataTable("channels", len(good), columns)
        yield Recording(names=list(names), units=channels, notes=notes, **parts)


def _open(source: FileSettings) -> Any:
    file, suffix = source.file, source.file.suffix.lower()
    if suffix in HEADERS and (header := file.with_suffix(HEADERS[suffix])).exists():
        raise DataError(f"{file.name} is a part of {header.name}. Set dataset.path to that.")
    if suffix == ".set":
        try:
            return mne.io.read_raw(file)
        except TypeError:  # it has several trials
            epochs = mne.read_epochs_eeglab(file)
    elif not re.search(r"\.fif(\.gz)?$", file.name.lower()):
        return _whole(file, mne.io.read_raw(file))
    else:
        try:
            epochs = mne.read_epochs(file, preload=False)
        except ValueError:
            if (kind := mne.what(file)) == "raw":
                return mne.io.read_raw(file)
            # MNE takes whatever has a header and nothing else for an empty list of averages.
            if kind in ("epochs", "unknown") or (kind == "evoked" and not mne.read_evokeds(file)):
                raise
            raise DataError(
                f"{file.name} holds {kind} data, not single trials. Use the raw file, or epochs."
            ) from None
    if not len(epochs):
        raise DataError(f"{file.name} has no epochs left. See its drop_log in MNE.")
    if source.align or source.events:
        key = "events" if source.events else "align"
        raise DataError(f"{file.name} is cut into epochs already. Remove dataset.{key}.")
    return epochs


def _whole(file: Path, raw: Any) -> Any:
    """Refuse an EDF or BDF file that is shorter than its header says. MNE reads what is there."""
    if file.suffix.lower() in (".edf", ".bdf"):
        with file.open("rb") as stream:
            header = stream.read(252).replace(b"\0", b" ")
        stated = float(header[236:244]) * float(header[244:])  # records, and the length of one
        if stated > (found := raw.n_times / raw.info["sfreq"]) * (1 + 1e-6):
            raise DataError(
                f"{file.name} is cut short: it holds {found:g} of its {stated:g} s. Fetch it "
                "again, or open it in MNE and save what there is."
            )
    return raw


def _of_epochs(epochs: Any, good: NDArray[np.intp]) -> dict[str, Any]:
    """Return a segment and a row of metadata for each epoch."""
    columns = {"event": partial(_events, epochs)}
    for name, cells in () if epochs.metadata is None else epochs.metadata.items():
        columns["metadata.event" if name == "event" else str(name)] = partial(frame_cells, cells)
    signal = Samples(
        lambda channels, some: epochs.get_data(good[channels], item=some),
        epochs.times,
        epochs.info["sfreq"],
        _onsets(epochs),
        _after_rejected(epochs),
    )
    table = MetadataTable("epochs", len(epochs), columns, TAGGED)
    return {"signal": signal, "intervals": {"epochs": table}}


def _of_raw(raw: Any, good: NDArray[np.intp]) -> dict[str, Any]:
    """Return the samples from 0 s on, the annotations as trials, and other channels as series."""
    rate, marks = raw.info["sfreq"], raw.annotations
    names = np.array(list(marks.description), object)
    is_cut = np.array([bool(CUT.match(name)) for name in names], bool)
    is_bad = is_cut | np.array([name.lower().startswith("bad") for name in names], bool)
    starts = marks.onset - raw.first_time
    # Files round an onset, so it is put at its nearest sample, as in MNE's own epochs.
    spans = np.rint(rate * np.c_[starts, starts + np.where(is_cut, 0, marks.duration)]) / rate
    events, (starts, stops) = names[~is_bad], spans[~is_bad].T
    if not len(events) and "stim" in raw.get_channel_types():
        found = mne.find_events(raw, shortest_event=1, initial_event=True)
        events, starts = found[:, 2], (found[:, 0] - raw.first_samp) / rate
        stops = np.full(len(found), np.nan)
    columns = {"event": events, "start_time": starts, "stop_time": stops}
    columns["id"] = np.arange(len(events))
    table = MetadataTable(
        "annotations", len(events), {k: v.copy for k, v in columns.items()}, TAGGED
    )

    def read(channels: NDArray[np.intp], some: slice) -> Any:
        return raw.get_data(good[channels], int(some.start), int(some.stop))

    def series(channel: int) -> Series:
        return Series(raw.times, raw.get_data([channel])[0])

    return {
        "signal": Traces(read, raw.n_times, rate, usual=()),
        "intervals": {"annotations": table} if len(events) else {},
        "series": {n: partial(series, at) for at, n in enumerate(raw.ch_names) if at not in good},
        "invalid": spans[is_bad],
    }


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

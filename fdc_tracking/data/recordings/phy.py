"""The reader of the folders that Kilosort and Phy write."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from fdc_tracking.data.recordings.recording import Indices, Recording, Spikes
from fdc_tracking.data.recordings.selection import described_by
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.errors import DataError
from fdc_tracking.wording import counted, quoted

RATE = re.compile(r"(?m)^sample_rate *= *(?:[\w.]+\()?(\d[\d_]*\.?\d*(?:[eE]\+?\d+)?)\)?\s*(?:#|$)")


@contextmanager
def open_recording(source: FileSettings) -> Iterator[Recording]:
    """Yield the clusters that are not labelled as noise."""
    folder, rate = source.file, source.rate or _stated_rate(source.file)
    # Before any curation, the templates are the clusters.
    names = "spike_clusters.npy", "spike_templates.npy"
    file = next((folder / name for name in names if (folder / name).exists()), None)
    if file is None:
        raise DataError(f"{folder.name} has no {names[0]}, which says whose each spike is.")
    ticks, clusters = np.load(folder / "spike_times.npy").ravel(), np.load(file).ravel()
    if len(ticks) != len(clusters) or not len(ticks):
        raise DataError(
            f"{folder.name} has {counted(len(ticks), 'spike times')}, and {len(clusters):,} in "
            f"{file.name}. Use the files of one sorting."
        )
    if ticks.dtype.kind == "f" and (ticks % 1).any():
        raise DataError(f"{folder.name}: spike_times.npy must count samples, as Kilosort's does.")
    order = np.argsort(clusters, kind="stable")
    ids, firsts = np.unique(clusters[order], return_index=True)
    table, spikes = _cluster_table(folder, ids.astype(np.intp)), np.split(ticks[order], firsts[1:])
    is_noise = (table["group"].astype(str).str.strip().str.lower() == "noise").to_numpy()
    if is_noise.all():
        raise DataError(f"Every cluster of {folder.name} is labelled as noise.")
    kept, noise = np.flatnonzero(~is_noise), ids[is_noise].tolist()
    note = f"Left out {counted(len(noise), 'clusters')} labelled as noise: {quoted(noise)}."
    yield Recording(
        Spikes(lambda unit: np.sort(spikes[kept[unit]], kind="stable") / rate),
        [f"unit_{id_}" for id_ in ids[kept]],
        described_by("clusters", table.iloc[kept].reset_index()),
        {},
        notes=(note,) if noise else (),
    )


def _stated_rate(folder: Path) -> float:
    """Return the rate in ``params.py``, which is Python source and so is only searched."""
    params = folder / "params.py"
    found = RATE.findall(params.read_text("utf-8-sig", "replace")) if params.exists() else []
    if not found or not float(found[-1]):
        lack = "no plain sample_rate in its params.py" if params.exists() else "no params.py"
        raise DataError(
            f"{folder.name} counts time in samples, and has {lack} to tell their rate. Set it in "
            "Hz, as with dataset.rate=30000."
        )
    return float(found[-1])


def _cluster_table(folder: Path, ids: Indices) -> pd.DataFrame:
    """Return the columns of all tables, with a row for each cluster that has spikes."""
    columns = {"group": pd.Series(index=ids, dtype=object)}
    files = sorted(folder.glob("cluster_*.[tc]sv"))
    # Later ones win: cluster_info is only a summary, and may be out of date.
    for file in sorted(files, key=lambda f: (f.stem != "cluster_info", f.suffix == ".tsv")):
        text = file.read_text("utf-8-sig", "replace")
        if not text.strip():
            continue
        table = pd.read_csv(file, sep="\t" if "\t" in text else ",", encoding_errors="replace")
        if key := next((key for key in ("cluster_id", "id") if key in table), None):
            table = table.drop_duplicates(key, keep="last").set_index(key).reindex(ids)
            if file.stem == "cluster_group" and "group" not in table:  # as Kilosort writes it
                table["group"] = table.get("KSLabel")
            columns |= dict(table.items())
    return pd.DataFrame(columns).rename_axis("cluster_id")

"""The time and memory of measuring an hour of 64 channels at 1 kHz, in windows of half a second.

Run with ``python -m benchmarks.signals``. It needs the extra ``mne``, and 3 GB of memory.
"""

import tempfile
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import mne
import numpy as np
import pandas as pd

from fdc_tracking import Dataset, Recording, load_dataset

CHANNELS, RATE, SECONDS, BIN = 64, 1000, 3600, 0.5
MEASURES = ["mean", "log_std", "log_length"]


def measure(name: str, load: Callable[[], Dataset], own_bytes: int, plain_seconds: float) -> None:
    """Print the processor time, and the peak of the memory that was allocated."""
    start = time.process_time()
    data = load()
    seconds = time.process_time() - start
    tracemalloc.start()
    load()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(
        f"{name:<22} {len(data.X):,} rows",
        f"{seconds:4.1f} s ({seconds / plain_seconds:3.1f}× plain numpy)",
        f"{peak / 1e6:5.0f} MB ({peak / own_bytes:4.2f}× the samples)",
        sep="   ",
    )


def plain_numpy(samples: np.ndarray) -> float:
    """Return the time of the three measures, a channel at a time."""
    start = time.process_time()
    for channel in samples:
        windows = channel.astype(float).reshape(-1, int(BIN * RATE))
        windows.mean(1), np.log(windows.std(1)), np.log(np.abs(np.diff(windows)).mean(1))
    return time.process_time() - start


def main() -> None:
    samples = np.random.default_rng(0).standard_normal((CHANNELS, SECONDS * RATE), np.float32)
    gesture = np.arange(SECONDS * RATE) // (5 * RATE) % 4
    show = partial(measure, own_bytes=samples.nbytes, plain_seconds=plain_numpy(samples))
    load = partial(load_dataset, target="gesture", bin=BIN)
    recording = Recording(samples=samples, rate=RATE, series={"gesture": gesture})
    show("Arrays", lambda: load(recording, measures=MEASURES))
    show("Arrays, in two bands", lambda: load(recording, bands=[[8, 13], [13, 30]]))
    with tempfile.TemporaryDirectory() as folder:
        table, fif = Path(folder, "hour.parquet"), Path(folder, "hour_raw.fif")
        pd.DataFrame(samples.T).add_prefix("emg").assign(gesture=gesture).to_parquet(table)
        show("A Parquet table", lambda: load(table, rate=RATE))
        info = mne.create_info(
            [*map(str, range(CHANNELS)), "gesture"], RATE, ["eeg"] * CHANNELS + ["misc"]
        )
        mne.io.RawArray(np.vstack([samples, gesture]), info, verbose="error").save(
            fif, verbose="error"
        )
        show("A FIF file", lambda: load(fif, measures=MEASURES))


if __name__ == "__main__":
    main()

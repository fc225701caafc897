"""How the time and memory of binning an NWB file grow with its spikes.

Run with ``python -m benchmarks.binning``. It needs the extra ``nwb``.
"""

import tempfile
import time
import tracemalloc
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from pynwb import NWBHDF5IO, NWBFile, TimeSeries
from pynwb.core import VectorData, VectorIndex
from pynwb.misc import Units

from fdc_tracking.data import load_dataset

N_UNITS = 500
BIN = 0.1
REPEATS = 3
# Minutes, and each unit's spikes per second.
CASES = ((15, 10), (30, 10), (60, 10), (60, 2.5), (60, 40))


def write(path: Path, seconds: int, rate: float) -> int:
    rng, each = np.random.default_rng(0), int(seconds * rate)
    spikes = np.sort(rng.uniform(0, seconds, (N_UNITS, each)))
    times = VectorData(name="spike_times", description="spikes", data=spikes.ravel())
    ends = VectorIndex(
        name="spike_times_index", data=each * np.arange(1, N_UNITS + 1), target=times
    )
    file = NWBFile("simulated", "binning", datetime(2020, 1, 1, tzinfo=UTC))
    file.units = Units(name="units", id=np.arange(N_UNITS), columns=[times, ends])
    speed = rng.normal(size=50 * seconds + 1)
    file.add_acquisition(TimeSeries(name="speed", data=speed, unit="m/s", rate=50.0))
    with NWBHDF5IO(path, "w") as io:
        io.write(file)
    return spikes.size


def measure(path: Path, n_spikes: int) -> tuple[float, float]:
    """The least processor time, and the peak of the memory that was allocated."""
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        load_dataset(path, target="speed", bin=BIN)
        times.append(time.process_time() - start)
    tracemalloc.start()
    data = load_dataset(path, target="speed", bin=BIN)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert data.X.to_numpy().sum() == n_spikes
    return min(times), peak


def main() -> None:
    first = None
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "session.nwb"
        for minutes, rate in CASES:
            n_spikes = write(path, 60 * minutes, rate)
            figures = np.array([n_spikes, *measure(path, n_spikes)])
            first = figures if first is None else first
            spikes, seconds, memory = figures / first
            print(
                f"{minutes} min at {rate:>3} Hz",
                f"{n_spikes / 1e6:4.1f} M spikes ({spikes:4.1f}×)",
                f"{figures[1]:4.2f} s ({seconds:3.1f}×)",
                f"{figures[2] / 1e6:3.0f} MB ({memory:3.1f}×)",
                sep="   ",
            )


if __name__ == "__main__":
    main()

"""The default curve on an hour of 1,000 units in 20 ms bins: its time, memory and scores.

Run with ``python -m benchmarks.long_recording``. It needs the extra ``nwb``, and 8 GB.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from scipy.signal import lfilter
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fdc_tracking import Dropping, compute_curve, load_dataset
from fdc_tracking.decoders import ridge_cv

N_UNITS, BIN, FOLDS, DRAWS = 1000, 0.02, 5, 20
HERE = Path(__file__).resolve().parents[1]


def drifting(rng: np.random.Generator, *shape: int, memory: float = 0.95) -> np.ndarray:
    """Noise of variance 1, in which each row is like the one before."""
    return lfilter([(1 - memory**2) ** 0.5], [1, -memory], rng.standard_normal(shape), axis=0)


def write(path: Path, minutes: float) -> None:
    """Units of about 5 Hz, tuned to a speed and to a state that they share."""
    from pynwb import NWBHDF5IO, NWBFile, TimeSeries
    from pynwb.core import VectorData, VectorIndex
    from pynwb.misc import Units

    rng, trains = np.random.default_rng(0), []
    causes = drifting(rng, round(60 * minutes / BIN) + 1, 2)
    for _ in range(N_UNITS):
        counts = rng.poisson(BIN * np.exp(rng.normal(1, 1) + causes @ rng.normal(0, 0.2, 2)))
        bins = np.repeat(np.arange(len(counts)), counts)
        trains.append(np.sort(BIN * (bins + rng.random(len(bins)))))
    times = VectorData(name="spike_times", description="spikes", data=np.concatenate(trains))
    ends = VectorIndex(name="spike_times_index", data=np.cumsum([*map(len, trains)]), target=times)
    file = NWBFile("simulated", "long", datetime(2020, 1, 1, tzinfo=UTC))
    file.units = Units(name="units", id=np.arange(N_UNITS), columns=[times, ends])
    file.add_acquisition(TimeSeries(name="speed", data=causes[:, 0], unit="m/s", rate=1 / BIN))
    with NWBHDF5IO(path, "w") as io:
        io.write(file)


def measure(path: str, *, projects: bool) -> None:
    """Print the processor time of loading and the curve, the peak memory, and the data's size.

    A projection is of ``ridge_cv``. It stops after two draws of one fold, takes the rest to cost
    as these, and leaves out whatever follows the scores.
    """
    stamps = []

    def stop_early(done: int, total: int) -> None:
        stamps.append(time.process_time())
        if len(stamps) == 3:
            raise KeyboardInterrupt

    data = load_dataset(path, target="speed", bin=BIN)
    try:
        model = make_pipeline(StandardScaler(), ridge_cv()) if projects else "auto"
        compute_curve(model, data, n_jobs=1, progress=projects and stop_early)
        seconds = time.process_time()
    except KeyboardInterrupt:
        first, later = np.diff(stamps)
        seconds = stamps[0] + FOLDS * (first + (DRAWS - 1) * later)
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    print(json.dumps([seconds, peak, 8 * int(data.X.size)]))


def measured(path: Path, label: str, mode: str, checkout: Path) -> float:
    """Measure in a fresh process on one thread, print the line, and return the seconds."""
    settings = os.environ | {"PYTHONPATH": str(checkout), "OMP_NUM_THREADS": "1"}
    printed = subprocess.check_output([sys.executable, __file__, mode, path], env=settings)
    seconds, peak, size = json.loads(printed)
    print(f"{label}: {seconds:,.0f} s, peak {peak / 1e9:.1f} GB, {peak / size:.1f}× the data")
    return seconds


def speed(minutes: list[float], beside: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "session.nwb")
        for length in minutes:
            write(path, length)
            ours = measured(path, f"{length:g} minutes", "--measure", HERE)
        theirs = measured(path, "ridge_cv, projected", "--project", beside.resolve())
        print(f"Ratio: {theirs / ours:.0f}×")


def agreement(seed: int) -> None:
    """Print how far the mean scores of ``ridge_gcv`` are from those of ``ridge_cv``.

    The rows are the fewest for which ``auto`` picks it, where the two differ most.
    """
    print("| Features | Columns | R² 0 | R² 0.01 | R² 0.1 | R² 0.8 |\n|---|--:|--:|--:|--:|--:|")
    rng, n_rows = np.random.default_rng(seed), 20_000
    kinds = {
        "independent": lambda n: rng.standard_normal((n_rows, n)),
        "heavy tails": lambda n: rng.lognormal(0, 2, (n_rows, n)),
        "drifting": lambda n: drifting(rng, n_rows, n) + drifting(rng, n_rows, 1),
        "sparse spikes": lambda n: rng.poisson(
            np.exp(drifting(rng, n_rows, n) + rng.normal(-3, 2, n))
        ),
    }
    for kind, features in kinds.items():
        for n_columns in (10, 50, 200):
            largest = []
            for r2 in (0, 0.01, 0.1, 0.8):
                X = features(n_columns).astype(float)
                signal = (X / np.maximum(X.std(axis=0), 1e-9)) @ rng.standard_normal(n_columns)
                noise = drifting(rng, n_rows, memory=0 if kind == "independent" else 0.95)
                y = r2**0.5 * signal / signal.std() + (1 - r2) ** 0.5 * noise
                old, new = (
                    compute_curve(model, X, y, sweep=Dropping(draws=1), cv="kfold", n_jobs=1)
                    for model in ("ridge_cv", "ridge_gcv")
                )
                largest.append(np.abs(old.primary.mean() - new.primary.mean()).max())
            print(f"| {kind} | {n_columns} |", *(f"{each:.4f} |" for each in largest), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, nargs="+", default=[20, 40, 60])
    parser.add_argument("--beside", type=Path, default=HERE, help="the checkout for ridge_cv")
    parser.add_argument("--scores", type=int, metavar="SEED", help="compare scores, not times")
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    parser.add_argument("--project", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if path := given.measure or given.project:
        measure(path, projects=bool(given.project))
    elif given.scores is not None:
        agreement(given.scores)
    else:
        speed(given.minutes, given.beside)


if __name__ == "__main__":
    main()

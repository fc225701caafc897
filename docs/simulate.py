"""Write the simulated recordings that the manual's examples read, into ``simulated/``.

Run it with ``python docs/simulate.py``. The NWB file needs pynwb.
"""

from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

OBJECTS = np.array(["car", "face", "hand", "kiwi"])
POSITIONS = np.array(["upper", "middle", "lower"])
GESTURES = np.array(["rest", "fist", "open", "flex", "extend", "pinch"])


def day(rng: Generator) -> pd.DataFrame:
    """Return 120 trials of spike counts in 50 ms bins, as 4 objects are shown at 3 positions.

    The neurons respond one after another from 50 ms on, and the last ones hold from 350 ms.
    """
    neurons, times = rng.integers(24, 31), np.arange(-100, 600, 50)
    shown, position = np.divmod(rng.permutation(120) % 12, 3)
    latencies = np.linspace(30, 430, neurons)[:, None]
    response = np.exp(-(((np.minimum(times, 350) - latencies) / 55) ** 2)) * (times > 0)
    tuning = rng.normal(0, rng.uniform(0.3, 0.5), (4, neurons))[shown]
    tuning += rng.normal(0, 0.15, (3, neurons))[position]
    counts = rng.poisson(3 * np.exp(tuning[..., None] * response)).reshape(120, -1)
    names = [f"n{neuron}__t{time}" for neuron in range(neurons) for time in times]
    labels = pd.DataFrame({"object": OBJECTS[shown], "position": POSITIONS[position]})
    return labels.join(pd.DataFrame(counts, columns=names))


def armband(rng: Generator) -> pd.DataFrame:
    """Return 8 electrodes at 200 Hz, while 6 gestures are held for 5 s each, in 4 cycles."""
    cycle, gesture = np.divmod(np.arange(24), 6)
    around = 2 * np.pi * (np.arange(8) / 8 - gesture[:, None] / 5) + rng.normal(0, 0.4)
    strength = np.exp((gesture[:, None] > 0) * (0.4 + 0.6 * np.cos(around)))
    strength *= rng.lognormal(0, 0.15, strength.shape)
    swing = strength.repeat(10, axis=0) * rng.lognormal(0, 0.3, (240, 8))
    samples = rng.normal(0, 10 * swing.repeat(100, axis=0)).round().astype(int)
    table = pd.DataFrame(samples, columns=[f"emg{number}" for number in range(1, 9)])
    return table.assign(cycle=cycle.repeat(1000) + 1, gesture=GESTURES[gesture].repeat(1000))


def spike_times(rng: Generator, rates: np.ndarray, step: float) -> np.ndarray:
    """Return the spikes of a neuron whose rate, in Hz, is given for each step of time."""
    steps = np.arange(len(rates)).repeat(rng.poisson(rates * step))
    return np.sort(steps + rng.random(len(steps))) * step


def write_phy(rng: Generator, folder: Path) -> None:
    """Write 12 clusters sorted at 20 kHz, of which 2 are noise, and a table of 60 tones."""
    folder.mkdir(exist_ok=True)
    is_high = rng.permutation(60) % 2
    onsets = 2 * np.arange(1, 61)
    drive = np.zeros(125)
    drive[onsets] = 2 * is_high - 1
    trains = [spike_times(rng, 10 * np.exp(gain * drive), 1) for gain in rng.normal(0, 0.2, 12)]
    times, clusters = np.concatenate(trains), np.arange(12).repeat([len(t) for t in trains])
    np.save(folder / "spike_times.npy", (np.sort(times) * 20_000).astype(np.uint64))
    np.save(folder / "spike_clusters.npy", clusters[times.argsort()])
    labels = pd.DataFrame({"cluster_id": range(12), "group": ["good"] * 10 + ["noise"] * 2})
    labels.to_csv(folder / "cluster_group.tsv", sep="\t", index=False)
    tones = pd.DataFrame({"onset": onsets, "tone": np.where(is_high, "high", "low")})
    tones.to_csv(folder.with_name("tones.csv"), index=False)


def write_mouse(rng: Generator, path: Path) -> None:
    """Write five minutes in a corridor of 200 cm, with 20 neurons in each of three areas.

    CA1 has narrow place fields, the subiculum wide ones, and the thalamus follows the head.
    """
    from pynwb import NWBHDF5IO, NWBFile
    from pynwb.behavior import CompassDirection, Position

    step, steps = 0.02, 15_000
    pace, turn = gaussian_filter1d(rng.normal(size=(2, steps)), 25)
    x = np.abs((step * (30 + 80 * pace)).cumsum() % 400 - 200)
    heading = (0.4 * turn).cumsum() % (2 * np.pi)
    tuning = {
        "CA1": lambda at: 0.3 + 15 * np.exp(-(((x - 200 * at) / 12) ** 2)),
        "subiculum": lambda at: 6 + 6 * np.exp(-(((x - 200 * at) / 40) ** 2)),
        "thalamus": lambda at: 1 + 20 * np.exp(3 * (np.cos(heading - 2 * np.pi * at) - 1)),
    }
    file = NWBFile("A simulated mouse", "mouse", datetime(2020, 1, 1, tzinfo=UTC))
    file.add_unit_column("location", "The brain area")
    for area, rates in tuning.items():
        for at in (np.arange(20) + rng.random(20)) / 20:
            file.add_unit(spike_times=spike_times(rng, rates(at), step), location=area)
    position, direction = Position(), CompassDirection()
    shared = {"reference_frame": "The corridor", "rate": 1 / step}
    position.create_spatial_series("x", x, unit="cm", **shared)
    direction.create_spatial_series("heading", heading, unit="radians", **shared)
    file.create_processing_module("behavior", "Tracking").add([position, direction])
    with NWBHDF5IO(path, "w") as io:
        io.write(file)


def write_all(folder: Path) -> None:
    """Write every file. Each has its own seed."""
    folder.mkdir(exist_ok=True)
    for number in range(1, 7):
        day(np.random.default_rng(number)).to_csv(folder / f"day{number}.csv", index=False)
    for number in range(1, 4):
        samples = armband(np.random.default_rng(10 + number))
        samples.to_csv(folder / f"armband{number}.csv", index=False)
    write_phy(np.random.default_rng(20), folder / "phy")
    if find_spec("pynwb"):
        write_mouse(np.random.default_rng(30), folder / "mouse.nwb")
    else:
        print("mouse.nwb was not written: it needs pip install pynwb.")


if __name__ == "__main__":
    write_all(Path("simulated"))

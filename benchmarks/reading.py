"""How long a large CSV takes to load, as a multiple of the time that pandas.read_csv takes.

Run with ``python benchmarks/reading.py``.
"""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from fdc_tracking.data import load_dataset

SHAPE = (100_000, 256)
REPEATS = 3


def seconds(read: Callable[[], object]) -> float:
    """Processor time, which other work on the machine disturbs less than it does the clock."""
    start = time.process_time()
    read()
    return time.process_time() - start


def measure(title: str, values: np.ndarray, path: Path, **dialect: str) -> None:
    frame = pd.DataFrame(values).add_prefix("u").assign(label=np.resize(["a", "b"], len(values)))
    frame.to_csv(path, index=False, **dialect)
    plain = partial(pd.read_csv, path, **dialect)
    ours = partial(load_dataset, path, target="label")
    np.testing.assert_allclose(ours().X, values, rtol=1e-15)
    theirs_s, ours_s = np.min([(seconds(plain), seconds(ours)) for _ in range(REPEATS)], axis=0)
    print(
        f"{title:<28}{path.stat().st_size / 1e6:5.0f} MB   read_csv {theirs_s:5.2f} s   "
        f"load_dataset {ours_s:5.2f} s   ratio {ours_s / theirs_s:.2f}"
    )


def main() -> None:
    rng = np.random.default_rng(0)
    rates = rng.normal(20, 5, SHAPE).round(3)
    rates[rng.random(SHAPE) < 0.01] = np.nan
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        measure("spike counts", rng.poisson(5, SHAPE), path)
        measure("decimals with missing values", rates, path)
        measure("semicolons, decimal commas", rates, path, sep=";", decimal=",")


if __name__ == "__main__":
    main()

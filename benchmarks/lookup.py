"""How much longer it takes to find a run by name among 3,000 runs than among 30.

Run with ``python benchmarks/lookup.py``.
"""

import tempfile
import time
from contextlib import suppress
from pathlib import Path

from fdc_tracking.errors import StoreError
from fdc_tracking.tracking.runs import Destination
from fdc_tracking.tracking.store import Store, find_run

SIZES = (30, 3000)
REPEATS = 30
NAMES = {
    "a plain name": "pilot",
    "both quotes": """Ann's "best" 100%""",
    "shared by every third run": "lda-digits-dropping",
    "not found": "nowhere",
}


def fill(folder: Path, n_runs: int) -> str:
    """A store whose runs have about as many params, tags and metrics as ours."""
    destination = Destination.for_command(folder, uri="mlflow.db", experiment="fdc", run_name=None)
    shared = NAMES["shared by every third run"]
    others = [f"C={number}" if number % 3 else shared for number in range(n_runs - 2)]
    for name in (NAMES["a plain name"], NAMES["both quotes"], *others):
        writer = destination.start(name)
        writer.log_config({f"key_{number}": number for number in range(25)})
        writer.log_tags({f"tag_{number}": "text" for number in range(15)})
        writer.log_metrics((f"metric_{number}", 0.5, 0) for number in range(20))
        writer.finish()
    return destination.store.uri


def seconds(uri: str, name: str) -> float:
    """Processor time to open the store and look, as ``load_curve`` does."""
    start = time.process_time()
    with suppress(StoreError):
        find_run(Store(uri, create=False), name)
    return time.process_time() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        uris = [fill(Path(folder) / str(size), size) for size in SIZES]
        for title, name in NAMES.items():
            few, many = (min(seconds(uri, name) for _ in range(REPEATS)) for uri in uris)
            print(f"{title:<28}{few * 1e3:5.1f} ms {many * 1e3:6.1f} ms   ratio {many / few:.2f}")


if __name__ == "__main__":
    main()

"""The first estimate of a wait beside the truth, and a budget beside a straight run.

    python -m benchmarks.waiting [PATTERN]

Each row runs the command to its end on one core, at a size that takes under a minute. The clock is
processor time, so other work on the machine does not count. The wait from which an estimate is said
is lowered to suit; the seconds that it rests on are as always.
"""

import io
import re
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.datasets import load_wine
from sklearn.naive_bayes import GaussianNB

from fdc_tracking import Dropping, compute_curve, progress, summarize
from fdc_tracking.app.cli import main
from fdc_tracking.compute import meter


def table(n_rows: int, n_units: int, n_bins: int = 1, n_classes: int = 4) -> pd.DataFrame:
    """Spike counts and a class; or, with no classes, a measurement."""
    rng = np.random.default_rng(0)
    y = rng.integers(n_classes or 100, size=n_rows)
    rates = 1 + 0.3 * rng.random((n_classes or 100, n_units * n_bins))
    names = [f"u{unit}__t{at}" for unit in range(n_units) for at in range(n_bins)]
    counts = pd.DataFrame(rng.poisson(rates[y]).astype(float), columns=names)
    return counts.assign(y=y if n_classes else y + rng.random(n_rows))


UNITS = "dataset.units='(.*)__t.*'"
# For each row: its tables, and the command's words.
ROWS: dict[str, tuple[Callable[[], list[pd.DataFrame]], list[str]]] = {
    "default, 100,000 × 500": (lambda: [table(100_000, 500, n_classes=0)], []),
    "ridge_cv, 20,000 × 200": (lambda: [table(20_000, 200, n_classes=0)], ["estimator=ridge_cv"]),
    "logistic, 20,000 × 100": (
        lambda: [table(20_000, 100)],
        ["estimator=logistic", "sweep.draws=5"],
    ),
    "random_forest, 1,000 × 100": (
        lambda: [table(1000, 100)],
        ["estimator=random_forest", "sweep.draws=2", "cv.folds=3"],
    ),
    "forward, 26 units × 40 bins × 500": (
        lambda: [table(500, 26, 40)],
        ["sweep=forward", "sweep.max_size=5", UNITS],
    ),
    "forward, 12 units × 40 bins × 500": (
        lambda: [table(500, 12, 40)],
        ["sweep=forward", UNITS],
    ),
    "each, 5,000 × 60": (lambda: [table(5000, 60)], ["sweep=each"]),
    "chance=permute, 2,000 × 100": (lambda: [table(2000, 100)], ["chance=permute"]),
    "outage, logistic, 5,000 × 150": (
        lambda: [table(5000, 150)],
        ["sweep=outage", "estimator=logistic", "sweep.draws=5"],
    ),
    "by=file, 20 files": (
        lambda: [table(300 + size, 30) for size in range(20)],
        ["by=file"],
    ),
}


class Stamped(io.StringIO):
    """A stream that notes when computing began, and when the first estimate was written."""

    def __init__(self) -> None:
        super().__init__()
        self.began = self.said_at = self.estimate = 0.0

    def write(self, text: str) -> int:
        if text.startswith("Sweep:"):
            self.began = meter.now()
        if not self.estimate and (found := re.search(r"(take|done in) about ([\d.]+) s", text)):
            self.said_at, self.estimate = meter.now(), float(found[2])
        return super().write(text)


def first_estimate(name: str) -> str:
    tables, words = ROWS[name]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for number, frame in enumerate(tables()):
            frame.to_parquet(f"{number}.parquet")
        path = "*.parquet" if "by=file" in words else "0.parquet"
        command = ["dataset=file", f"dataset.path={path}", "dataset.target=y", "n_jobs=1", *words]
        ends, leave = [], progress.Display.__exit__

        def note_the_end(*arguments: Any) -> None:
            leave(*arguments)
            ends.append(meter.now())

        with (
            redirect_stderr(lines := Stamped()),
            redirect_stdout(io.StringIO()),
            patch.object(progress.Display, "__exit__", note_the_end),
        ):
            began = meter.now()
            code = main(command)
        if code:
            raise SystemExit(lines.getvalue())
    if not lines.estimate:
        return f"| {name} | too short for an estimate |"
    # One curve's estimate is of its computing, and that of several jobs is of all that is left.
    start = lines.began or lines.said_at
    truth, waited = ends[-1] - start, lines.said_at - (lines.began or began)
    cells = (
        f"{waited:.0f} s | {lines.estimate:.0f} s | {truth:.0f} s | {lines.estimate / truth:.2f}"
    )
    return f"| {name} | {cells} |"


class Counted(GaussianNB):
    fits = 0

    def fit(self, X: Any, y: Any) -> Any:
        Counted.fits += 1
        return super().fit(X, y)


def budget() -> None:
    def run(draws: int, **options: Any) -> tuple[Any, int]:
        Counted.fits, sweep = 0, Dropping([2, 4, 8, 13], draws)
        X, y = load_wine(return_X_y=True)
        with warnings.catch_warnings(action="ignore"):
            return compute_curve(Counted(), X, y, sweep=sweep, n_jobs=1, **options), Counted.fits

    def are_equal(one: Any, other: Any) -> bool:
        return one.table().equals(other.table()) and summarize(one) == summarize(other)

    began, (straight, all_fits) = meter.now(), run(20)
    minutes = (meter.now() - began) / 60 / 2
    with tempfile.TemporaryDirectory() as folder:
        cut, first_fits = run(20, max_minutes=minutes, checkpoint=Path(folder))
        resumed, more_fits = run(20, checkpoint=Path(folder))
    is_same = are_equal(cut, run(cut.n_draws)[0])
    print(f"Half the time made {cut.n_draws} of 20 draws. Equal to a run of that many: {is_same}.")
    print(f"Resumed to 20, equal to a run of 20: {are_equal(resumed, straight)}.")
    print(f"Fits: {first_fits} and then {more_fits}; in a straight run, {all_fits}.")


if __name__ == "__main__":
    meter.clock = time.process_time
    progress.LONG_SECONDS, progress.duration = 0, lambda seconds: f"{seconds:.1f} s"
    pattern = sys.argv[1] if sys.argv[1:] else ""
    print("| Run | Said after | First estimate | Truth | Ratio |\n|---|--:|--:|--:|--:|")
    for name in filter(re.compile(pattern).search, ROWS):
        print(first_estimate(name), flush=True)
    if re.search(pattern, "budget"):
        budget()

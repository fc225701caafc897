"""Time the shortcuts against a plain loop and Yellowbrick: ``python -m benchmarks.speed``."""

import argparse
import re
import tracemalloc
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from importlib.util import find_spec

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.speed_cores import cores
from benchmarks.speed_rows import ROWS, Row
from benchmarks.speed_scaling import growth, memory
from benchmarks.speed_timing import our_curve, plain_loop, timed, yellowbrick
from benchmarks.workloads import Workload, workload
from fdc_tracking import Dropping

HEADER = """\
| Curve | Data | Ours | Plain loop | Ratio | Target | Yellowbrick | Refits | Difference | Peak |
|---|---|--:|--:|--:|--:|--:|--:|--:|--:|"""


def ratios(rows: list[Row]) -> Iterator[str]:
    yield HEADER
    for row in rows:
        if (data := workload(row.data)) is not None:
            yield "| " + " | ".join([row.label, row.data, *_measure(row, data)]) + " |"


def _measure(row: Row, data: Workload) -> list[str]:
    ours, curve = timed(partial(our_curve, row.estimator, data, row.sweep, scoring=row.scoring))
    sample = data._replace(splits=data.splits[: row.baseline_folds])
    scale = curve.n_draws * len(data.splits) / len(sample.splits)
    plain, expected = timed(partial(plain_loop, row.estimator, sample, curve))
    found = np.array([(scores.train, scores.valid) for scores in curve.scores.values()])
    difference = np.nanmax(np.abs(found[..., : len(sample.splits), 0] - expected))
    theirs = "–"  # it takes one scorer, and no gaps
    if find_spec("yellowbrick") and len(curve.scores) == 1 and not np.isnan(data.X).any():
        theirs = _seconds(scale * timed(partial(yellowbrick, row.estimator, sample, curve))[0])
    ratio = scale * plain / ours
    missed = row.target is not None and ratio < row.target
    return [
        _seconds(ours),
        _seconds(scale * plain),
        f"{ratio:.0f}×" if ratio >= 10 else f"{ratio:.2g}×",
        "–" if row.target is None else f"{row.target}×" + " (missed)" * missed,
        theirs,
        str(curve.evaluation.refits),
        f"{difference:.0e}" if difference else "0",
        f"{_peak_bytes(row, sample) / 1e6:.0f} MB",
    ]


def _peak_bytes(row: Row, data: Workload) -> int:
    """In a run of its own, since tracing is slow. One draw's arrays are freed before the next."""
    sweep = replace(row.sweep, draws=1) if isinstance(row.sweep, Dropping) else row.sweep
    tracemalloc.start()
    our_curve(row.estimator, data, sweep, scoring=row.scoring)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def _seconds(seconds: float) -> str:
    return f"{seconds:.{0 if seconds >= 10 else 1 if seconds >= 1 else 2}f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "only",
        nargs="?",
        default="",
        help="a pattern for rows, named as 'lda shrunk on A', or for growth, memory or cores",
    )
    wanted = re.compile(parser.parse_args().only).search
    rows = [row for row in ROWS if wanted(f"{row.label} on {row.data}")]
    tables = [ratios(rows)] if rows else []
    tables += [table() for table in (growth, memory, cores) if wanted(table.__name__)]
    if not tables:
        parser.error("no row or table matches")
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for table in tables:
            for line in table:
                print(line, flush=True)
            print()


if __name__ == "__main__":
    main()

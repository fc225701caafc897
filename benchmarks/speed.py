"""Time the shortcuts against a plain loop: ``python -m benchmarks.speed``."""

import argparse
import re
import tracemalloc
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.speed_cores import cores
from benchmarks.speed_forward import forward
from benchmarks.speed_rows import ROWS, Row
from benchmarks.speed_scaling import growth, memory
from benchmarks.speed_timing import fit_each_fold, our_curve, plain_loop, timed, yellowbrick
from benchmarks.workloads import Workload, workload
from fdc_tracking import Outage

COLUMNS = ["Ours", "Plain loop", "Ratio", "Target", "Refits", "Difference", "Peak"]


def ratios(rows: list[Row], with_yellowbrick: bool) -> Iterator[str]:
    columns = COLUMNS + ["Yellowbrick"] * with_yellowbrick
    yield "| " + " | ".join(["Curve", "Data", *columns]) + " |"
    yield "|---|---|" + "--:|" * len(columns)
    for row in rows:
        if (data := workload(row.data)) is not None:
            figures = _measure(row, data, with_yellowbrick)
            yield "| " + " | ".join([row.label, row.data, *figures]) + " |"


def _measure(row: Row, data: Workload, with_yellowbrick: bool) -> list[str]:
    ours, curve = timed(partial(our_curve, row.estimator, data, row.sweep, scoring=row.scoring))
    sample = data._replace(splits=data.splits[: row.baseline_folds])
    scale = len(data.splits) / len(sample.splits)
    is_outage = isinstance(row.sweep, Outage)  # whose fits serve every draw
    fitting, fitted = (
        timed(partial(fit_each_fold, row.estimator, sample)) if is_outage else (0, None)
    )
    one_draw, expected = timed(partial(plain_loop, row.estimator, sample, curve, fitted))
    plain = scale * (fitting + curve.n_draws * one_draw)
    found = np.array([(scores.train, scores.valid) for scores in curve.scores.values()])
    difference = np.nanmax(np.abs(found[..., : len(sample.splits), 0] - expected))
    ratio = plain / ours
    missed = row.target is not None and ratio < row.target
    figures = [
        _seconds(ours),
        _seconds(plain),
        f"{ratio:.0f}×" if ratio >= 10 else f"{ratio:.2g}×",
        "–" if row.target is None else f"{row.target}×" + " (missed)" * missed,
        str(curve.evaluation.refits),
        f"{difference:.0e}" if difference else "0",
        f"{_peak_bytes(row, sample) / 1e6:.0f} MB",
    ]
    if not with_yellowbrick:
        return figures
    if is_outage or len(curve.scores) > 1 or np.isnan(data.X).any():
        return [*figures, "–"]
    theirs = timed(partial(yellowbrick, row.estimator, sample, curve))[0]
    return [*figures, _seconds(scale * curve.n_draws * theirs)]


def _peak_bytes(row: Row, data: Workload) -> int:
    """In a run of its own, since tracing is slow. One draw's arrays are freed before the next."""
    sweep = replace(row.sweep, draws=1) if hasattr(row.sweep, "draws") else row.sweep
    tracemalloc.start()
    our_curve(row.estimator, data._replace(splits=data.splits[:1]), sweep, scoring=row.scoring)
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
        help="a pattern for rows, named as 'shrunk_lda on A', or forward, growth, memory, cores",
    )
    parser.add_argument("--yellowbrick", action="store_true", help="time Yellowbrick as well")
    arguments = parser.parse_args()
    wanted = re.compile(arguments.only).search
    rows = [row for row in ROWS if wanted(f"{row.label} on {row.data}")]
    tables = [ratios(rows, arguments.yellowbrick)] if rows else []
    tables += [table() for table in (forward, growth, memory, cores) if wanted(table.__name__)]
    if not tables:
        parser.error("no row or table matches")
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for table in tables:
            for line in table:
                print(line, flush=True)
            print()


if __name__ == "__main__":
    main()

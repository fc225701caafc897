"""What a second core gains. This needs two idle cores, and reads the wall clock."""

import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

from joblib.externals.loky import get_reusable_executor
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from benchmarks.speed_timing import TWENTY_SIZES, our_curve
from benchmarks.workloads import workload
from fdc_tracking import Dropping

FOREST = RandomForestClassifier(10, random_state=0)
# Label, estimator, draws, repeats, target.
CURVES = (
    ("forest, refitted", FOREST, 20, 3, "≥ 1.6×"),
    ("lda", LinearDiscriminantAnalysis(), 20, 3, "1×"),
    ("tree, refitted, one draw", DecisionTreeClassifier(max_depth=5, random_state=0), 1, 3, "1×"),
)


def cores() -> Iterator[str]:
    yield "| Curve on A | One core | Two cores | Ratio | Target |\n|---|--:|--:|--:|--:|"
    # A fresh process for every run, so that each pays for starting its workers.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for label, estimator, draws, repeats, target in CURVES:
            seconds = [
                pool.submit(_wall_seconds, estimator, draws, n_jobs).result()
                for n_jobs in (1, 2) * repeats
            ]
            one, two = min(seconds[::2]), min(seconds[1::2])
            yield f"| {label} | {one:.2f} s | {two:.2f} s | {one / two:.2f}× | {target} |"
    # Two virtual cores may share one physical core, and then no program can double its speed.
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        runs = [[FOREST] * 2, [2] * 2, [1] * 2]
        together = max(pool.map(_wall_seconds, *runs))
        alone = pool.submit(_wall_seconds, FOREST, 2, 1).result()
    cells = f"{2 * alone:.2f} s | {together:.2f} s | {2 * alone / together:.2f}×"
    yield f"| this machine's limit: two unrelated runs | {cells} | – |"


def _wall_seconds(estimator: Any, draws: int, n_jobs: int) -> float:
    data = workload("A")
    started = time.perf_counter()
    our_curve(estimator, data, Dropping(TWENTY_SIZES, draws), n_jobs=n_jobs)
    seconds = time.perf_counter() - started
    get_reusable_executor(reuse=True).shutdown()  # idle workers would keep this process alive
    return seconds

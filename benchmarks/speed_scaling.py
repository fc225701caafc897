"""How time grows with rows and draws, and the memory that a large table takes."""

import resource
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.speed_timing import DRAWS, TWENTY_SIZES, our_curve
from benchmarks.workloads import Workload, regression, spikes
from fdc_tracking import Dropping

LARGE_ROWS = 100_000


def growth() -> Iterator[str]:
    yield "| Curve | Data | 10× the rows | 10× the draws | Target |\n|---|---|--:|--:|--:|"
    for label, estimator, name, make, n_rows in (
        ("ridge", Ridge(), "C", regression, 10_000),
        ("lda", LinearDiscriminantAnalysis(), "B", spikes, 2000),
        ("gaussian_nb", GaussianNB(), "B", spikes, 2000),
    ):
        data = make(n_rows)
        usual = (data, DRAWS)
        # The short run goes before, between and after the long ones, as the machine's pace drifts.
        runs = [usual, usual, (make(10 * n_rows), DRAWS), usual, (data, 10 * DRAWS), usual]
        _, before, tall, between, drawn, after = (_seconds(estimator, *run) for run in runs)
        tall, drawn = 2 * tall / (before + between), 2 * drawn / (between + after)
        yield f"| {label} | {name} | {tall:.1f}× | {drawn:.1f}× | ≤ 12× |"


def _seconds(estimator: Any, data: Workload, draws: int) -> float:
    started = time.process_time()
    our_curve(estimator, data, Dropping(TWENTY_SIZES, draws))
    return time.process_time() - started


def memory() -> Iterator[str]:
    yield f"| Curve at {LARGE_ROWS:,} × 256 | Array | Frame, imputed and scaled | Target |"
    yield "|---|--:|--:|--:|"
    # A fresh process each, since a process's peak never falls.
    with ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as pool:
        for label, estimator in (("ridge", Ridge()), ("gaussian_nb", GaussianNB())):
            bare, behind = pool.map(_peak_over_data, [estimator] * 2, [False, True])
            yield f"| {label} | {bare:.1f}× | {behind:.1f}× | < 4× |"


def _peak_over_data(estimator: Any, preprocessed: bool) -> float:
    """Peak resident memory above the interpreter's, the data included, over the data's size."""
    before = _peak_bytes()
    data = regression(LARGE_ROWS)
    size = data.X.nbytes
    if is_classifier(estimator):
        data = data._replace(y=np.digitize(data.y[:, 0], np.linspace(-1.5, 1.5, 7)))
    if preprocessed:
        data.X[::7, ::3] = np.nan
        data = data._replace(X=pd.DataFrame(data.X))
        estimator = make_pipeline(SimpleImputer(), StandardScaler(), estimator)
    our_curve(estimator, data, Dropping(TWENTY_SIZES, draws=2))
    return (_peak_bytes() - before) / size


def _peak_bytes() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit

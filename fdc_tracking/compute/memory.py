"""Refusing a model that plainly cannot fit in memory, before it takes the machine down."""

import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
from sklearn import cluster, gaussian_process, linear_model, mixture
from sklearn.base import OneToOneFeatureMixin
from sklearn.decomposition import KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.kernel_ridge import KernelRidge

from fdc_tracking.compute.estimators import Estimator, steps_of
from fdc_tracking.compute.sweeps import Plan
from fdc_tracking.errors import ConfigError

CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
INSTEAD = {
    "classifier": "estimator=ridge_classifier_cv (RidgeClassifierCV)",
    "regressor": "estimator=ridge_cv (RidgeCV)",
    "clusterer": "estimator=kmeans (KMeans)",
}


class Square(NamedTuple):
    """The square matrices that a fit holds at once, at the least."""

    side: str  # "rows" or "columns"
    copies: Callable[[Estimator], float]


def _full_covariances(mixed: Estimator) -> float:
    count = mixed.n_components if isinstance(mixed.n_components, int) else 1
    return 2 * (count if mixed.covariance_type == "full" else mixed.covariance_type == "tied")


SQUARES = {
    LinearDiscriminantAnalysis: Square(
        "columns", lambda lda: 3 * (lda.solver in ("lsqr", "eigen") or lda.store_covariance is True)
    ),
    linear_model.BayesianRidge: Square("columns", lambda _: 1),
    linear_model.ARDRegression: Square("columns", lambda _: 1),
    linear_model.LogisticRegression: Square("columns", lambda m: m.solver == "newton-cholesky"),
    mixture.GaussianMixture: Square("columns", _full_covariances),
    mixture.BayesianGaussianMixture: Square("columns", _full_covariances),
    KernelRidge: Square("rows", lambda _: 1),
    KernelPCA: Square("rows", lambda _: 1),
    gaussian_process.GaussianProcessRegressor: Square("rows", lambda _: 2),
    gaussian_process.GaussianProcessClassifier: Square("rows", lambda _: 2),
    cluster.AffinityPropagation: Square("rows", lambda _: 4),
    cluster.SpectralClustering: Square("rows", lambda m: m.affinity == "rbf"),
    cluster.AgglomerativeClustering: Square(
        "rows", lambda m: (m.connectivity is None and m.linkage != "single") / 2
    ),
}


def refuse_oversized(plan: Plan, *, has_final_model: bool) -> None:
    """Whether a shortcut serves or not, since any of its cells may be handed back to a refit."""
    problem = plan.problem
    sizes = {"rows": max(len(fold.train) for fold in problem.folds)}
    sizes["columns"] = plan.widest
    if has_final_model:
        sizes["rows"] = len(problem.sample)
        if not plan.has_model_at(len(plan.x) - 1) and problem.X.ndim == 2:
            sizes["columns"] = problem.X.shape[1]
    elif plan.axis.role == "rows":
        sizes["rows"] = int(np.array(plan.x).max())
    for step in steps_of(problem.estimator):
        if square := SQUARES.get(type(step)):
            needed, limit = 8 * square.copies(step) * sizes[square.side] ** 2, memory_limit()
            if needed > limit:
                raise ConfigError(
                    f"{type(step).__name__} needs at least {needed / 1e9:,.1f} GB for "
                    f"{sizes[square.side]:,} {square.side}, and this process can have "
                    f"{limit / 1e9:,.1f} GB. Use {INSTEAD[problem.role]}, whose memory does not "
                    f"grow with the square of the {square.side}."
                )
        if not isinstance(step, OneToOneFeatureMixin | SimpleImputer):
            sizes["columns"] = 0  # only a fit would tell how many it passes on
        if hasattr(step, "fit_resample"):
            return


def memory_limit() -> int:
    """The least of the machine's memory, the container's, and what ``ulimit -v`` has left."""
    limits = [psutil.virtual_memory().total]
    for path in CGROUP_LIMITS:
        with suppress(OSError, ValueError):  # there is no such file, or it says "max"
            limits.append(int(Path(path).read_text(encoding="ascii")))
    if sys.platform == "linux":
        process = psutil.Process()
        if (address_space := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            limits.append(address_space - process.memory_info().vms)
    return int(min(limits))

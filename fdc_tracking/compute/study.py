"""A curve that is ready to be computed, its memory limit and its final model."""

import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd
import psutil
from sklearn import cluster, gaussian_process, linear_model, mixture
from sklearn.base import OneToOneFeatureMixin
from sklearn.decomposition import KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.kernel_ridge import KernelRidge

from fdc_tracking.angles import AnglePredictor
from fdc_tracking.compute.arrays import column_names, take_columns
from fdc_tracking.compute.draws import ByDraw, PermutationTest, PlanEvaluator
from fdc_tracking.compute.estimators import Estimator, steps_of
from fdc_tracking.compute.fitting import TRAIN, VALID, Refitter
from fdc_tracking.compute.problem import DataSplit, Problem
from fdc_tracking.compute.problem.folds import Fold
from fdc_tracking.compute.sweeps import Plan
from fdc_tracking.curve import Axis, Curve, Final, Metric, XValue
from fdc_tracking.errors import ConfigError
from fdc_tracking.kept import KeptColumns, needing_only

CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
INSTEAD = {
    "classifier": "estimator=ridge_classifier_cv (RidgeClassifierCV)",
    "regressor": "estimator=ridge_cv (RidgeCV)",
    "clusterer": "estimator=kmeans (KMeans)",
}


class Selector(Protocol):
    """Says which point the final model is for. That is part of the answer, so it is handed in."""

    def check(self, axis: Axis, x: tuple[XValue, ...], metric: Metric) -> int | None:
        """The point, if it is named outright. Refuses what this curve could not give."""

    def point(self, curve: Curve) -> int: ...

    def kept_in(self, curve: Curve) -> Curve:
        """Return the curve with what it was asked, so that later answers are for the same."""


@dataclass(frozen=True, eq=False)
class Study:
    plan: Plan
    evaluator: PlanEvaluator  # a shortcut, or the plan itself
    declined: str | None  # why it is no shortcut
    data: DataSplit  # every row, those of ``holdout`` too
    holdout: Fold | None
    holdout_data: DataSplit | None  # held-out rows that came as a dataset of their own
    refit: bool
    selector: Selector | None
    chance: PermutationTest | None = None

    @cached_property
    def work(self) -> ByDraw:
        """All the tasks, and what scores them. One object, by which a cluster knows its copy."""
        return ByDraw(self.evaluator, self.plan, self.chance)

    @property
    def problem(self) -> Problem:
        """On the rows that are not held out."""
        return self.plan.problem

    @property
    def n_held_out(self) -> int:
        return len(self.holdout.valid) if self.holdout else len(self.holdout_data or ())

    @property
    def has_final_model(self) -> bool:
        return self.refit or self.n_held_out > 0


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
        sizes["rows"] = len(problem.data)
        if not plan.has_model_at(len(plan.x) - 1) and problem.X.ndim == 2:
            sizes["columns"] = problem.X.shape[1]
    elif plan.axis.is_count and not plan.axis.is_over_features:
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


def fit_final(study: Study, curve: Curve) -> Final:
    point = study.selector.point(curve) if study.selector else curve.primary.best_point()
    columns, every_row = study.plan.columns_at(point, curve), np.arange(len(study.data))
    problem = replace(
        study.problem,
        estimator=study.plan.model_at(point, curve),
        data=study.data,
        folds=(study.holdout or Fold(every_row, every_row),),
        scorers=study.problem.scorers[:1],
        baseline=np.full((1, 2, 1), np.nan),
    )
    with warnings.catch_warnings(action="ignore"):  # the sweep has reported them
        refitter = Refitter(problem, 0, valid=study.holdout_data)
        model, cell = refitter.fit_and_score(columns=columns)
    if cell.failure:
        error = cell.failure.as_error("the final model has no score.")
        error.curve = curve
        raise error
    features = take_columns(refitter.X[TRAIN], columns)
    if isinstance(features, pd.DataFrame):  # how its columns were read, which a saved model repeats
        features.attrs = getattr(study.problem.X, "attrs", {})
    if angle := study.data.angle:
        model = AnglePredictor(model, angle.unit, angle.signed)
    names = column_names(study.problem.X) if features.ndim > 1 else ()
    if columns is not None:
        step = KeptColumns(columns.tolist(), [names[at] for at in columns], len(names))
        model, names = needing_only(model, features, step), tuple(step.names)
    train, valid = (float(cell.scores[side, 0]) for side in (TRAIN, VALID))
    scores = (valid if study.n_held_out else None, train if study.refit else None)
    return Final(point, *scores, model, features, names)

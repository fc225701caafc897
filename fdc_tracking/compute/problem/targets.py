"""Whether a target suits the estimator."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fdc_tracking.compute.estimators import Role
from fdc_tracking.errors import DataError

Target = NDArray[Any] | None

# Whole numbers are measurements, not classes, when there are many and the tails are thin.
MOST_PLAIN_CLASSES = 20
SHARE_SEEN_ONCE = 0.05


def as_target(y: Any, role: Role, n_rows: int, estimator_name: str) -> Target:
    if y is None:
        if role != "clusterer":
            raise DataError(f"{estimator_name} is a {role} and needs a target. Set dataset.target.")
        return None
    target = np.asarray(y)
    if target.ndim == 2 and target.shape[1] == 1:
        target = target[:, 0]
    if target.ndim not in (1, 2) or len(target) != n_rows:
        raise DataError(f"the target has shape {target.shape}, but the data has {n_rows} rows.")
    if (gaps := pd.isna(target)).any():
        raise DataError(
            f"the target is missing in row {np.argwhere(gaps)[0, 0]} (from 0). Leave such rows out."
        )
    if target.dtype == object and all(isinstance(value, int | float) for value in target.flat):
        target = np.array(target.tolist())
    if role == "regressor":
        if target.dtype.kind not in "biuf":
            raise DataError(
                f"{estimator_name} is a regressor, but the target holds text such as "
                f"{str(target.flat[0])!r}. Use a classifier, such as estimator=lda or logistic."
            )
    elif looks_continuous(target):
        instead = "a regressor, such as estimator=ridge or linear"
        raise DataError(
            f"{estimator_name} is a {role}, but the target looks continuous: "
            f"{len(np.unique(target))} different numbers in {n_rows} rows. Use {instead}"
            + (", or no target: dataset.target=null." if role == "clusterer" else ".")
        )
    elif role == "classifier" and len(labels := np.unique(target)) < 2:
        raise DataError(f"the target has one class, {labels.tolist()[0]!r}; there must be two.")
    elif _has_fractions(target):
        return target.astype(str)  # scikit-learn takes "22.5" as a class, but not 22.5
    return target


def looks_continuous(target: NDArray[Any]) -> bool:
    if target.dtype.kind not in "iuf":
        return False
    values, counts = np.unique(target, return_counts=True)
    if _has_fractions(values):
        return len(values) > min(MOST_PLAIN_CLASSES, len(target) / 2)
    return len(values) > MOST_PLAIN_CLASSES and bool(np.mean(counts == 1) >= SHARE_SEEN_ONCE)


def _has_fractions(target: NDArray[Any]) -> bool:
    return target.dtype.kind == "f" and bool((target != np.round(target)).any())


def class_labels(y: Target, role: Role) -> Target:
    """The target where it is one column of classes, which is what can be stratified."""
    return y if y is not None and y.ndim == 1 and role != "regressor" else None


def absent_class(labels: NDArray[Any], rows: NDArray[np.intp]) -> Any:
    """The first class that ``rows`` lack, or None."""
    absent = set(pd.unique(labels).tolist()) - set(pd.unique(labels[rows]).tolist())
    return min(absent, default=None)

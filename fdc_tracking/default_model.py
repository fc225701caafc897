"""The model that an ``estimator`` choice stands for, in the command and in Python alike.

That is the choice's estimator, or the one that ``auto`` picks, behind the steps that the data calls
for: encoding, imputation and scaling.
"""

import pkgutil
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.utils import get_tags

from fdc_tracking import decoders
from fdc_tracking.choices import TARGET, read_seeded_choice
from fdc_tracking.compute.arrays import Matrix, as_matrix, is_numeric, take_rows
from fdc_tracking.compute.estimators import Estimator, parts_of, steps_of
from fdc_tracking.compute.problem.folds import Scheme
from fdc_tracking.compute.problem.scorers import NEED_PROBABILITIES
from fdc_tracking.compute.sweeps import Learning, Sweep, Time, Validation
from fdc_tracking.data import Dataset
from fdc_tracking.data.columns.labels import looks_like_classes
from fdc_tracking.errors import ConfigError, DataError, did_you_mean
from fdc_tracking.pca import SelectivePCA
from fdc_tracking.sections import as_list

AUTO = "auto"
MOST_COLUMNS_FOR_LDA = 1000
MOST_CATEGORIES = 1000
# Generalised cross-validation overlooks a rare spike's leverage, which on fewer rows shows in R².
FEWEST_ROWS_FOR_GCV, ROWS_PER_COLUMN_FOR_GCV = 20_000, 50

ESTIMATOR_STEP, IMPUTE_STEP = "estimator", "fill_gaps"
PREPROCESS_STEPS = OWN_STEP, PCA_STEP = "preprocess", "pca"
SCALE_SENSITIVE = (SVC, KNeighborsClassifier, LogisticRegression, KMeans, NearestCentroid)
# Trees take values within 1e-7 for equal, and GaussianNB adds 1e-9 of the largest variance to each.
SMALLEST_SPREAD, WIDEST_RATIO = 1e-4, 3e5
ROWS_FOR_SIZES = 2000

Step = tuple[str, Any]


def named_model(
    name: str, dataset: Dataset, sweep: Sweep, *, cv: Any, scoring: Any, holdout: Any, seed: int
) -> tuple[str, Estimator, Sweep]:
    """Return the label, the pipeline and the sweep that the command has with ``estimator=name``."""
    keys = read_seeded_choice("estimator", name, seed)
    if (target := keys.pop(TARGET)) == AUTO:
        pick = pick_decoder(dataset, cv, sweep, scoring)
        name, target = pick.decoder, pick.target
    estimator = seeded(pkgutil.resolve_name(target)(**keys), seed)
    scale = needs_scaling(estimator, target, dataset)
    model = build_pipeline(estimator, dataset, holdout, scale=scale)
    return name, model, aimed_at(sweep, estimator, model)


class Pick(NamedTuple):
    """What ``auto`` chose, and why."""

    decoder: str  # its name in ``decoders`` and in the config group
    reason: str

    @property
    def target(self) -> str:
        return f"{decoders.__name__}.{self.decoder}"


def pick_decoder(
    dataset: Dataset,
    cv: Any,
    sweep: Sweep | None = None,
    scoring: Any = None,
    settings: Collection[str] = (),
) -> Pick:
    """Choose the model of ``auto``, once, so that every point is scored with the same one.

    ``settings`` are the names of those that were given for it.
    """
    pick = _pick_by_target(dataset, cv, sweep, scoring)
    # A learning curve has few rows too, and other settings may be scikit-learn's alone.
    is_free = not isinstance(sweep, Learning | Validation) and {*settings} <= {TARGET, "alphas"}
    faster = for_many_rows(pick.decoder)
    if is_free and faster != pick.decoder and _is_long(dataset, sweep):
        return Pick(faster, f"{pick.reason}, and the rows are many")
    return pick


def for_many_rows(decoder: str) -> str:
    """Return a decoder's form with generalised cross-validation, or itself if it has none."""
    return decoder.replace("_cv", "_gcv")


def _is_long(dataset: Dataset, sweep: Sweep | None) -> bool:
    """Return whether the rows are so many that each has little leverage."""
    X = as_matrix(dataset.X)
    if sparse.issparse(X) or dataset.weights is not None or X.ndim != 2:
        return False
    text = X.select_dtypes(exclude="number") if isinstance(X, pd.DataFrame) else pd.DataFrame()
    encoded = _width(dataset, sweep) + (text.nunique(dropna=False) - 1).sum()
    return bool(len(X) >= max(FEWEST_ROWS_FOR_GCV, ROWS_PER_COLUMN_FOR_GCV * encoded))


def _width(dataset: Dataset, sweep: Sweep | None) -> int:
    """Return the most columns that a model is given, before any is encoded."""
    if isinstance(sweep, Time) and dataset.times is not None:
        return int(np.unique(dataset.times, return_counts=True)[1].max())
    X = as_matrix(dataset.X)
    return int(X.shape[1]) if X.ndim > 1 else 0


def _pick_by_target(dataset: Dataset, cv: Any, sweep: Sweep | None, scoring: Any) -> Pick:
    if dataset.y is None:
        raise DataError(
            f"{dataset.name} needs a target to predict. Set dataset.target, or find clusters "
            "with estimator=kmeans."
        )
    if dataset.circular:
        return Pick("ridge_cv", "the target is an angle")
    if not _holds_classes(dataset, _n_folds(cv)):
        return Pick("ridge_cv", "the target is a measurement")
    if dataset.weights is not None:  # which LDA does not take
        scorers = scoring.values() if isinstance(scoring, Mapping) else scoring
        if any(map(_needs_probabilities, as_list(scorers))):
            return Pick("logistic", "the rows have weights, and a scorer needs probabilities")
        return Pick("ridge_classifier_cv", "the target is classes, and the rows have weights")
    if sparse.issparse(dataset.X):
        return Pick("ridge_classifier_cv", "the target is classes, and the features are sparse")
    if _width(dataset, sweep) > MOST_COLUMNS_FOR_LDA:
        many = f"there are over {MOST_COLUMNS_FOR_LDA:,} columns"
        return Pick("ridge_classifier_cv", f"the target is classes, and {many}")
    return Pick("shrunk_lda", "the target is classes")


def advice_for(dataset: Dataset) -> str:
    """Return the note that offers another model than that of ``auto``, if one may do far better."""
    if not (dataset.spatial and is_numeric(X := as_matrix(dataset.X))):
        return ""
    X = take_rows(X, np.arange(0, X.shape[0], 1 + X.shape[0] // ROWS_FOR_SIZES))
    values = np.nan_to_num(np.asarray(X.data if sparse.issparse(X) else X, dtype=float))
    if np.any(values < 0) or np.any(values % 1):
        return ""
    return (
        f"The default model is linear, and spike counts are seldom linear in "
        f"{'direction' if dataset.circular else 'position'}. The usual Bayesian decoder may do "
        "much better: try estimator=poisson_bayes."
    )


def _n_folds(cv: Any) -> int:
    """Return how many folds each class must fill. A splitter is trusted with any classes."""
    if isinstance(cv, Integral):
        return int(cv)
    scheme = Scheme(cv or AUTO) if isinstance(cv, str | None) else cv
    is_k_fold = isinstance(scheme, Scheme) and scheme.name not in ("split", "none")
    return scheme.folds if is_k_fold else 1


def _needs_probabilities(scorer: Any) -> bool:
    return str(scorer).startswith(NEED_PROBABILITIES) or "method='predict_proba'" in str(scorer)


def _holds_classes(dataset: Dataset, n_folds: int) -> bool:
    labels = np.asarray(dataset.target(as_classes=True))
    try:
        numbers = np.asarray(dataset.target(as_classes=False))
    except DataError:
        return True
    if numbers.dtype.kind not in "iuf":
        return True
    return numbers.size == len(numbers) and looks_like_classes(labels, n_folds)


def is_decoder(target: object) -> bool:
    """Return whether a ``_target_`` names a function of ``decoders``."""
    return str(target).rpartition(".")[0] == decoders.__name__


def seeded(estimator: Estimator, seed: int) -> Estimator:
    """Set every ``random_state`` that is None to ``seed``, and return the estimator."""
    unseeded = [
        name
        for name, value in estimator.get_params(deep=True).items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return estimator.set_params(**dict.fromkeys(unseeded, seed))


def needs_scaling(estimator: Estimator, target: object, dataset: Dataset) -> bool:
    """Return whether ``preprocess=auto`` scales for the estimator that ``target`` made."""
    is_sensitive = isinstance(estimator, SCALE_SENSITIVE) and not dataset.shared_scale
    return is_sensitive or is_decoder(target) or _sizes_hide_a_feature(estimator, dataset.X)


def _sizes_hide_a_feature(estimator: Estimator, X: Matrix) -> bool:
    """Return whether a column is too small for the estimator to see, as tesla are beside volts."""
    X = as_matrix(X)
    prepares_itself = _has_step(estimator, "Scaler", "Encoder", "ColumnTransformer")
    if prepares_itself or sparse.issparse(X) or X.ndim != 2:
        return False
    frame = pd.DataFrame(X).iloc[:: 1 + len(X) // ROWS_FOR_SIZES].select_dtypes("number")
    with np.errstate(all="ignore"):  # an infinite value is refused later
        spreads = frame.std()
        spreads = spreads[spreads > 1e-12 * frame.mean().abs()]  # a constant has no size
    is_hidden = spreads.min() < max(SMALLEST_SPREAD, spreads.max() / WIDEST_RATIO)
    return bool(is_hidden) and not any(
        get_tags(step).input_tags.positive_only for step in steps_of(estimator)
    )


def build_pipeline(
    estimator: Estimator,
    dataset: Dataset,
    holdout: Any,
    *,
    scale: bool,
    preprocess: Sequence[Step] = (),
) -> Estimator:
    """Return the estimator behind the steps that the data needs, and then ``preprocess``."""
    X = as_matrix(dataset.X)
    chosen = [*preprocess, (ESTIMATOR_STEP, estimator)]
    rest = Pipeline(chosen)
    steps: list[Step] = []
    text = X.select_dtypes(exclude="number") if isinstance(X, pd.DataFrame) else pd.DataFrame()
    if len(text.columns) and not _has_step(rest, "Encoder", "ColumnTransformer"):
        steps.append(("encode", _encoder(text)))
    has_missing = count_missing(X) or (isinstance(holdout, Dataset) and count_missing(holdout.X))
    if has_missing and not _allows_nan(rest):
        steps.append((IMPUTE_STEP, SimpleImputer(keep_empty_features=True)))
    if scale:
        steps.append(("scale", StandardScaler(with_mean=not sparse.issparse(X))))
    for _, step in steps:
        if needs_column_names(rest):
            step.set_output(transform="pandas")
        elif sparse.issparse(X):  # which no frame can hold, whatever transform_output says
            step.set_output(transform="default")
    if not (steps or preprocess):
        return estimator
    if any(hasattr(step, "fit_resample") for _, step in preprocess):
        from imblearn.pipeline import Pipeline as SamplingPipeline

        return SamplingPipeline(steps + chosen)
    return Pipeline(steps + chosen)


def count_missing(X: Matrix) -> int:
    """Count the missing numbers. In text, a missing value is a category of its own."""
    X = as_matrix(X)
    if isinstance(X, pd.DataFrame):
        return int(X.select_dtypes("number").isna().to_numpy().sum())
    return int(pd.isna(X.data if sparse.issparse(X) else X).sum())


def needs_column_names(estimator: Estimator) -> bool:
    return any(
        isinstance(part, ColumnTransformer) or (isinstance(part, SelectivePCA) and part.cols)
        for part in parts_of(estimator)
    )


def _allows_nan(model: Estimator) -> bool:
    """Return whether NaN passes through every step, or through all before one that fills it."""
    for step in steps_of(model):
        if _has_step(step, "Imputer"):
            return True
        if not get_tags(step).input_tags.allow_nan:
            return False
    return True


def _has_step(estimator: Estimator, *endings: str) -> bool:
    """Return whether the estimator holds a part whose class name has one of these endings."""
    return any(type(part).__name__.endswith(endings) for part in parts_of(estimator))


def _encoder(text: pd.DataFrame) -> ColumnTransformer:
    categories = text.nunique()
    if categories.max() > MOST_CATEGORIES:
        raise DataError(
            f"the text column {categories.idxmax()!r} has {categories.max():,} different values, "
            f"past the limit of {MOST_CATEGORIES:,}. Leave it out of dataset.features."
        )
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return ColumnTransformer(
        [("text", one_hot, make_column_selector(dtype_exclude="number"))],
        remainder="passthrough",
        verbose_feature_names_out=False,
    )


def aimed_at(sweep: Sweep, estimator: Estimator, model: Estimator) -> Sweep:
    """Return the sweep with a parameter of ``estimator`` named as the pipeline ``model`` has it."""
    if not isinstance(sweep, Validation):
        return sweep
    param = str(sweep.param)
    if param.startswith("preprocess."):
        if model is estimator or model.steps[-2][0] not in PREPROCESS_STEPS:
            raise ConfigError(
                f"sweep.param={param} needs preprocess=pca, scale_pca or a preprocess._target_."
            )
        name, step = param.removeprefix("preprocess."), model.steps[-2][0]
    else:
        name, step = param.removeprefix("estimator."), ESTIMATOR_STEP
    owner = model if model is estimator else model[step]
    check_parameter(owner, name)
    return replace(sweep, param=name if model is estimator else f"{step}__{name}")


def check_parameter(estimator: Estimator, name: str) -> None:
    """Raise unless ``set_params`` takes this name."""
    if name not in (known := estimator.get_params(deep=True)):
        raise ConfigError(
            f"{type(estimator).__name__} has no parameter {name!r}. {did_you_mean(name, known)}"
        )

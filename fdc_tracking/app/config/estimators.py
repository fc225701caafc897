"""The estimator that settings name, behind the steps that the data calls for."""

from collections.abc import Iterable, Mapping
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
from fdc_tracking.app.config.parts import TARGET, as_value, build_own, instantiate, locate
from fdc_tracking.app.config.settings import PcaSettings, Settings
from fdc_tracking.compute.arrays import Matrix, as_matrix, column_labels
from fdc_tracking.compute.estimators import Estimator, parts_of, role_of, steps_of
from fdc_tracking.compute.problem.scorers import NEED_PROBABILITIES
from fdc_tracking.compute.problem.targets import MOST_PLAIN_CLASSES, looks_continuous
from fdc_tracking.data import Dataset
from fdc_tracking.errors import ConfigError, DataError, did_you_mean
from fdc_tracking.pca import SelectivePCA, column_positions

AUTO = "auto"
MOST_COLUMNS_FOR_LDA = 1000

ESTIMATOR_STEP, IMPUTE_STEP = "estimator", "fill_gaps"
PREPROCESS_STEPS = OWN_STEP, PCA_STEP = "preprocess", "pca"
SCALE_SENSITIVE = (SVC, KNeighborsClassifier, LogisticRegression, KMeans, NearestCentroid)
MOST_CATEGORIES = 1000


class Pick(NamedTuple):
    decoder: str  # its name in ``decoders`` and in the config group
    reason: str

    @property
    def target(self) -> str:
        return f"{decoders.__name__}.{self.decoder}"


def is_auto(section: Mapping[str, Any]) -> bool:
    return section.get(TARGET) == AUTO


def is_decoder(section: Mapping[str, Any]) -> bool:
    return str(section.get(TARGET)).rpartition(".")[0] == decoders.__name__


def build_estimator(section: Mapping[str, Any], seed: int) -> Estimator:
    estimator = _decoder(section) if is_decoder(section) else instantiate(section, "estimator")
    role_of(estimator)
    return seeded(estimator, seed)


def seeded(estimator: Estimator, seed: int) -> Estimator:
    """With ``seed`` for every ``random_state`` that is not set."""
    unseeded = [
        name
        for name, value in estimator.get_params(deep=True).items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return estimator.set_params(**dict.fromkeys(unseeded, seed))


def pick_decoder(
    dataset: Dataset, n_folds: int, *, one_bin_at_a_time: bool = False, scorers: Iterable[Any] = ()
) -> Pick:
    """Once for the whole curve, so that every size is scored with the same model."""
    if dataset.y is None:
        raise DataError(
            f"{dataset.name} needs a target to predict. Set dataset.target, or find clusters "
            "with estimator=kmeans."
        )
    if dataset.circular:
        return Pick("ridge_cv", "the target is an angle")
    if not _holds_classes(dataset, n_folds):
        return Pick("ridge_cv", "the target is a measurement")
    if dataset.weights is not None:  # which LDA does not take
        if any(map(_needs_probabilities, scorers)):
            return Pick("logistic", "the rows have weights, and a scorer needs probabilities")
        return Pick("ridge_classifier_cv", "the target is classes, and the rows have weights")
    X = as_matrix(dataset.X)
    if sparse.issparse(X):
        return Pick("ridge_classifier_cv", "the target is classes, and the features are sparse")
    width = X.shape[1] if X.ndim > 1 else 0
    if one_bin_at_a_time and dataset.times is not None:
        width = np.unique(dataset.times, return_counts=True)[1].max()
    if width > MOST_COLUMNS_FOR_LDA:
        many = f"there are over {MOST_COLUMNS_FOR_LDA:,} columns"
        return Pick("ridge_classifier_cv", f"the target is classes, and {many}")
    return Pick("shrunk_lda", "the target is classes")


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
    if numbers.size > len(numbers) or looks_continuous(labels):
        return False
    # Classes too rare for the folds are a slip if the others are few and common.
    counts = np.unique(labels, return_counts=True)[1]
    are_few = len(counts) <= MOST_PLAIN_CLASSES and np.median(counts) >= n_folds
    return bool(counts.min() >= n_folds or are_few)


def _decoder(section: Mapping[str, Any]) -> Estimator:
    """It takes the parameters of the class that it makes."""
    estimator = locate(section[TARGET], f"estimator.{TARGET}")()
    known, given = estimator.get_params(), {k: v for k, v in section.items() if k != TARGET}
    for name in given.keys() - known.keys():
        advice = did_you_mean(name, known)
        raise ConfigError(f"{type(estimator).__name__} has no parameter {name!r}. {advice}")
    return estimator.set_params(**as_value(given, "estimator"))


def build_pipeline(
    estimator: Estimator, settings: Settings, dataset: Dataset, *, missing_in_holdout: bool = False
) -> Estimator:
    """Every step is fitted inside each fold, on the columns that are left."""
    X = as_matrix(dataset.X)
    chosen = [*_preprocessing(settings, X), (ESTIMATOR_STEP, estimator)]
    rest = Pipeline(chosen)
    steps: list[tuple[str, Any]] = []
    text = X.select_dtypes(exclude="number") if isinstance(X, pd.DataFrame) else pd.DataFrame()
    if len(text.columns) and not _has_step(rest, "Encoder", "ColumnTransformer"):
        steps.append(("encode", _encoder(text)))
    if (missing_in_holdout or count_missing(X)) and not _allows_nan(rest):
        steps.append((IMPUTE_STEP, SimpleImputer(keep_empty_features=True)))
    if _is_scaled(estimator, settings, dataset):
        steps.append(("scale", StandardScaler(with_mean=not sparse.issparse(X))))
    for _, step in steps:
        if needs_column_names(rest):
            step.set_output(transform="pandas")
        elif sparse.issparse(X):  # which no frame can hold, whatever transform_output says
            step.set_output(transform="default")
    if len(steps + chosen) == 1:
        return estimator
    if any(hasattr(step, "fit_resample") for _, step in chosen[:-1]):
        from imblearn.pipeline import Pipeline as SamplingPipeline

        return SamplingPipeline(steps + chosen)
    return Pipeline(steps + chosen)


def count_missing(X: Matrix) -> int:
    """Among numbers. A missing value in text is a category of its own."""
    if isinstance(X, pd.DataFrame):
        return int(X.select_dtypes("number").isna().to_numpy().sum())
    return int(pd.isna(X.data if sparse.issparse(X) else X).sum())


def needs_column_names(estimator: Estimator) -> bool:
    return any(
        isinstance(part, ColumnTransformer) or (isinstance(part, SelectivePCA) and part.cols)
        for part in parts_of(estimator)
    )


def _is_scaled(estimator: Estimator, settings: Settings, dataset: Dataset) -> bool:
    choice = None if isinstance(settings.preprocess, dict) else settings.preprocess.name
    if choice != "auto":
        return choice in ("scale", "scale_pca")
    needs_it = isinstance(estimator, SCALE_SENSITIVE) and not dataset.shared_scale
    return needs_it or is_decoder(settings.estimator)


def _allows_nan(model: Estimator) -> bool:
    """Whether NaN passes through every step, or through all before one that fills it."""
    for step in steps_of(model):
        if _has_step(step, "Imputer"):
            return True
        if not get_tags(step).input_tags.allow_nan:
            return False
    return True


def _has_step(estimator: Estimator, *endings: str) -> bool:
    """Whether the user's own pipeline already sees to this."""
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


def _preprocessing(settings: Settings, X: Matrix) -> list[tuple[str, Any]]:
    """The step that ``preprocess`` puts just before the estimator, if any."""
    choice = settings.preprocess
    if isinstance(choice, dict):
        step = build_own(choice, "preprocess")
        transforms = hasattr(step, "transform") or hasattr(step, "fit_resample")
        if not (transforms and hasattr(step, "__sklearn_tags__")):
            raise ConfigError(
                f"preprocess is {type(step).__name__}, which is no scikit-learn transformer. "
                "Your own class needs fit and transform, TransformerMixin and BaseEstimator."
            )
        return [(OWN_STEP, seeded(step, settings.seed))]
    if not isinstance(choice, PcaSettings):
        return []
    cols = None
    if choice.cols is not None:  # as names, since an encoder moves the columns
        names = column_labels(X)
        cols = [names[position] for position in column_positions(choice.cols, names)]
    pca = SelectivePCA(cols, choice.n_components, choice.whiten, choice.weight, as_df=False)
    return [(PCA_STEP, pca)]

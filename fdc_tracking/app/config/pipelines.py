"""The estimator, behind the steps that the data and ``preprocess`` call for."""

from typing import Any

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

from fdc_tracking.app.config.estimators import is_decoder, seeded
from fdc_tracking.app.config.parts import build_own
from fdc_tracking.app.config.settings import Components, Settings
from fdc_tracking.compute.arrays import Matrix, as_matrix, column_labels
from fdc_tracking.compute.estimators import Estimator, parts_of, steps_of
from fdc_tracking.data import Dataset
from fdc_tracking.errors import ConfigError, DataError
from fdc_tracking.pca import SelectivePCA, column_positions

ESTIMATOR_STEP, IMPUTE_STEP = "estimator", "fill_gaps"
PREPROCESS_STEPS = OWN_STEP, PCA_STEP = "preprocess", "pca"
SCALE_SENSITIVE = (SVC, KNeighborsClassifier, LogisticRegression, KMeans, NearestCentroid)
MOST_CATEGORIES = 1000


def build_pipeline(
    estimator: Estimator, settings: Settings, dataset: Dataset, *, gaps_to_come: bool = False
) -> Estimator:
    """Every step is fitted inside each fold, on the columns that are left."""
    X = as_matrix(dataset.X)
    chosen = [*_preprocessing(settings, X), (ESTIMATOR_STEP, estimator)]
    rest = Pipeline(chosen)
    steps: list[tuple[str, Any]] = []
    text = X.select_dtypes(exclude="number") if isinstance(X, pd.DataFrame) else pd.DataFrame()
    if len(text.columns) and not _has_step(rest, "Encoder", "ColumnTransformer"):
        steps.append(("encode", _encoder(text)))
    if (gaps_to_come or count_gaps(X)) and not _takes_gaps(rest):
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


def count_gaps(X: Matrix) -> int:
    """Among numbers. A gap in text is a category of its own."""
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


def _takes_gaps(model: Estimator) -> bool:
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
    if not isinstance(choice, Components):
        return []
    cols = None
    if choice.cols is not None:  # as names, since an encoder moves the columns
        names = column_labels(X)
        cols = [names[position] for position in column_positions(choice.cols, names)]
    pca = SelectivePCA(cols, choice.n_components, choice.whiten, choice.weight, as_df=False)
    return [(PCA_STEP, pca)]

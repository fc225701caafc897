"""The estimator, behind the steps that the data and ``preprocess`` call for."""

from typing import Any

import pandas as pd
from sklearn.cluster import KMeans
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.utils import get_tags

from fdc_tracking.app.instantiate import instantiate
from fdc_tracking.app.settings import Choice, Components, Settings
from fdc_tracking.compute.estimators import Estimator, parts_of, role_of, steps_of
from fdc_tracking.data import Dataset
from fdc_tracking.errors import DataError
from fdc_tracking.pca import SelectivePCA, column_positions

ESTIMATOR_STEP, PCA_STEP = "estimator", "pca"
SCALE_SENSITIVE = (SVC, KNeighborsClassifier, LogisticRegression, KMeans, NearestCentroid)
MOST_CATEGORIES = 1000


def build_estimator(settings: Settings) -> Estimator:
    estimator = instantiate(settings.estimator, "estimator")
    role_of(estimator)
    unseeded = [
        name
        for name, value in estimator.get_params(deep=True).items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return estimator.set_params(**dict.fromkeys(unseeded, settings.seed))


def build_pipeline(estimator: Estimator, preprocess: Choice, dataset: Dataset) -> Estimator:
    """Every step is fitted inside each fold, on the columns that are left."""
    steps: list[tuple[str, Any]] = []
    text = dataset.X.select_dtypes(exclude="number")
    if len(text.columns) and not _has_step(estimator, "Encoder", "ColumnTransformer"):
        steps.append(("encode", _encoder(text)))
    takes_gaps = _has_step(estimator, "Imputer") or all(
        get_tags(step).input_tags.allow_nan for step in steps_of(estimator)
    )
    has_gaps = dataset.X.select_dtypes("number").isna().any(axis=None)
    if has_gaps and (isinstance(preprocess, Components) or not takes_gaps):
        steps.append(("impute", SimpleImputer(keep_empty_features=True)))
    needs_scaling = isinstance(estimator, SCALE_SENSITIVE) and not dataset.shared_scale
    if preprocess.name in ("scale", "scale_pca") or (preprocess.name == "auto" and needs_scaling):
        steps.append(("scale", StandardScaler()))
    pca = _pca(preprocess, dataset) if isinstance(preprocess, Components) else None
    if needs_column_names(estimator) or (pca and pca.cols is not None):
        for _, step in steps:
            step.set_output(transform="pandas")
    if pca:
        steps.append((PCA_STEP, pca))
    return Pipeline([*steps, (ESTIMATOR_STEP, estimator)]) if steps else estimator


def needs_column_names(estimator: Estimator) -> bool:
    return any(
        isinstance(part, ColumnTransformer) or (isinstance(part, SelectivePCA) and part.cols)
        for part in parts_of(estimator)
    )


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


def _pca(settings: Components, dataset: Dataset) -> SelectivePCA:
    cols = None
    if settings.cols is not None:  # as names, since an encoder moves the columns
        names = list(dataset.X.columns)
        cols = [names[position] for position in column_positions(settings.cols, names)]
    return SelectivePCA(cols, settings.n_components, settings.whiten, settings.weight, as_df=False)

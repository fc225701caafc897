"""Seeded data, ordinary and awkward, and every estimator that has a shortcut."""

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils import get_tags

from fdc_tracking import MaxCorrelationClassifier, PoissonBayes, PoissonNB
from fdc_tracking.decoders import (
    ridge_classifier_cv,
    ridge_classifier_gcv,
    ridge_cv,
    ridge_gcv,
    shrunk_lda,
)

# Keyed by the evaluator's name, and after a colon the variant.
ESTIMATORS = {
    "ridge": Ridge(),
    "linear": LinearRegression(),
    "ridge_classifier": RidgeClassifier(),
    "lda": LinearDiscriminantAnalysis(),
    "lda:shrunk": LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.3),
    "shrunk_lda": shrunk_lda(),
    "ridge_cv": ridge_cv(),
    "ridge_classifier_cv": ridge_classifier_cv(),
    "ridge_gcv": ridge_gcv(),
    "ridge_classifier_gcv": ridge_classifier_gcv(),
    "nearest_centroid": NearestCentroid(),
    "gaussian_nb": GaussianNB(),
    "multinomial_nb": MultinomialNB(),
    "poisson_nb": PoissonNB(),
    "poisson_bayes": PoissonBayes(5),
    "max_correlation": MaxCorrelationClassifier(),
    "knn": KNeighborsClassifier(),
    "svc": SVC(),
}


def population(rng, estimator, n_rows=90, n_columns=12, n_classes=3):
    """Positive rates that depend on the class, and a target to suit the estimator."""
    y = rng.permutation(np.arange(n_rows) % n_classes)
    X = rng.gamma(4, rng.uniform(0.5, 1.5, (n_classes, n_columns))[y])
    if is_classifier(estimator):
        return X, y
    return X, X @ rng.standard_normal((n_columns, 2)) + rng.standard_normal((n_rows, 2))


def splits_of(X, n_folds=3):
    return list(KFold(n_folds).split(X))


def behind_preprocessing(estimator):
    scaler = StandardScaler(with_mean=not get_tags(estimator).input_tags.positive_only)
    return make_pipeline(SimpleImputer(keep_empty_features=True), scaler, estimator)


def _some(rng, X, count):
    return rng.choice(X.shape[1], min(count, X.shape[1]), replace=False)


def constant_columns(rng, X, y):
    X[:, _some(rng, X, 4)] = rng.choice([0, 0, 0, 0, 7, 0.1], 4)
    return X, y


def duplicate_columns(rng, X, y):
    a, b, c, d, e = _some(rng, X, 5)
    X[:, a] = X[:, b]
    X[:, c] = X[:, d] + 2 * X[:, e] + rng.choice([0, 0, 1e-9, 1e-5]) * rng.random(len(X))
    return X, y


def lone_spikes(rng, X, y):
    """Channels that fire once or twice: dead in some folds, and collinear in others."""
    quiet = _some(rng, X, 4)
    X[:, quiet] = 0
    for row in rng.choice(len(X), 2):
        X[row, quiet] = rng.integers(0, 4, len(quiet))
    return X, y


def wide(rng, X, y):
    n_rows = min(len(X), 30)
    return np.hstack([X[:n_rows], rng.gamma(4, 1, (n_rows, 50))]), y[:n_rows]


def small_counts(rng, X, y):
    return rng.poisson(X * rng.choice([0.02, 0.1, 0.5])), y


def wild_scales(rng, X, y):
    span = rng.choice([1, 2, 3.5, 6])
    return X * 10 ** rng.uniform(-span, span, X.shape[1]), y


def wild_offsets(rng, X, y):
    return X + 10 ** rng.uniform(0, rng.choice([2, 4, 6, 9]), X.shape[1]), y


def rare_rows(rng, X, y):
    """A class of a few rows; or, for a measurement, a few outliers."""
    y[rng.choice(len(y), rng.integers(1, 5), replace=False)] = y.max() * 3 + 1
    return X, y


def perfect_fit(rng, X, y):
    X[:, 0] = y if y.ndim == 1 else y[:, 0] - y[:, 0].min()
    return X, y if y.ndim == 1 else y[:, 0]


def single_precision(rng, X, y):
    return X.astype(np.float32), y


def missing(rng, X, y):
    X = np.where(rng.random(X.shape) < 0.1, np.nan, X)
    X[: rng.choice([0, len(X) * 2 // 3]), 0] = np.nan  # perhaps empty in one fold
    return pd.DataFrame(X), y


AWKWARD = (
    constant_columns,
    duplicate_columns,
    lone_spikes,
    wide,
    small_counts,
    wild_scales,
    wild_offsets,
    rare_rows,
    perfect_fit,
    single_precision,
    missing,
)

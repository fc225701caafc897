"""The curves that are timed, and the ratio that each should reach."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from benchmarks.speed_timing import DRAWS, TWENTY_SIZES
from fdc_tracking import Dropping, Validation


class Row(NamedTuple):
    label: str
    data: str
    estimator: Any
    target: float | None = None
    sweep: Any = Dropping(TWENTY_SIZES, DRAWS)
    scoring: list[str] | None = None
    baseline_folds: int | None = None  # slow baselines are timed on this many folds, and scaled


LDA = LinearDiscriminantAnalysis()
CLASSIFIERS = [
    ("lda", LDA, 30),
    ("lda shrunk", LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.5), 30),
    ("nearest_centroid", NearestCentroid(), 30),
    ("gaussian_nb", GaussianNB(), 18),
    ("multinomial_nb", MultinomialNB(), 18),
    ("ridge_classifier", RidgeClassifier(), 18),
    ("knn", KNeighborsClassifier(), 2),
]
ALL_SIZES = Dropping("all", DRAWS)
ALPHAS = Validation("alpha", np.logspace(-2, 4, 20))
COUNTS = Validation("n_neighbors", range(1, 21))
TREE = DecisionTreeClassifier(max_depth=5, random_state=0)
THREE_SCORERS = ["accuracy", "balanced_accuracy", "f1_macro"]

ROWS = [
    Row("ridge", "C", Ridge(), 100),
    Row("linear", "C", LinearRegression(), 100),
    Row("ridge", "wide", Ridge(), 8),
    *(Row(label, data, model, target) for label, model, target in CLASSIFIERS for data in "AB"),
    Row("svc", "A", SVC(), 2, baseline_folds=1),
    Row("svc", "B", SVC(), 2, baseline_folds=1),
    Row("ridge over alpha", "C", Ridge(), 5, ALPHAS),
    Row("knn over n_neighbors", "A", KNeighborsClassifier(), 5, COUNTS),
    Row("knn over n_neighbors", "B", KNeighborsClassifier(), 5, COUNTS),
    Row("ridge, all sizes", "C", Ridge(), 50, ALL_SIZES, baseline_folds=1),
    Row("lda, all sizes", "A", LDA, 50, ALL_SIZES),
    Row("lda, all sizes", "B", LDA, 50, ALL_SIZES, baseline_folds=1),
    Row("gaussian_nb, all sizes", "A", GaussianNB(), 50, ALL_SIZES),
    Row("gaussian_nb, all sizes", "B", GaussianNB(), 50, ALL_SIZES, baseline_folds=1),
    Row("tree, refitted, five draws", "A", TREE, 1, Dropping(TWENTY_SIZES, 5)),
    Row("lda, three scorers", "A", LDA, scoring=THREE_SCORERS),
    Row("lda", "zd_it_objects", LDA),
    Row("gaussian_nb", "zd_it_objects", GaussianNB()),
    Row("ridge", "reach", Ridge(100)),
    Row("linear", "reach", LinearRegression()),
    Row(
        "ridge, imputed and scaled",
        "pm10_germany",
        make_pipeline(SimpleImputer(), StandardScaler(), Ridge()),
        scoring=["r2", "neg_mean_absolute_error"],
    ),
]

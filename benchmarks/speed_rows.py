"""The curves that are timed, and the ratio that each should reach."""

from dataclasses import replace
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
from fdc_tracking import (
    Dropping,
    MaxCorrelationClassifier,
    Outage,
    PoissonBayes,
    PoissonNB,
    Validation,
)
from fdc_tracking.decoders import ridge_classifier_cv, ridge_cv, ridge_gcv, shrunk_lda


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
    ("lda, shrinkage 0.5", LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.5), 30),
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
MEDIAN = ["neg_median_absolute_error"]
THREE_SCORERS = ["accuracy", "balanced_accuracy", "f1_macro"]

BARE = [
    Row("ridge", "C", Ridge(), 120),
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
    *(Row("poisson_nb", data, PoissonNB(), 15) for data in ("A", "B", "zd_it_objects")),
    Row("poisson_nb, neg_log_loss", "B", PoissonNB(), 15, scoring=["neg_log_loss"]),
    Row("poisson_bayes", "track", PoissonBayes(), 15),
    Row("poisson_bayes, median error", "track", PoissonBayes(), 15, scoring=MEDIAN),
    Row("poisson_bayes, median error", "linear_track", PoissonBayes(), 15, scoring=MEDIAN),
    Row("poisson_bayes, median error", "arena", PoissonBayes(), 15, scoring=MEDIAN),
    Row("ridge, median error", "C", Ridge(), 15, scoring=MEDIAN, baseline_folds=1),
    Row("ridge_cv, median error", "linear_track", ridge_cv(), 7, scoring=MEDIAN),
    Row("ridge", "reach", Ridge(100)),
    Row("linear", "reach", LinearRegression()),
    Row(
        "ridge, imputed and scaled",
        "pm10_germany",
        make_pipeline(SimpleImputer(), StandardScaler(), Ridge()),
        scoring=["r2", "neg_mean_absolute_error"],
    ),
]


def preprocessed(row: Row) -> Row:
    """The same curve behind an imputer and a scaler."""
    scaler = StandardScaler(with_mean=not isinstance(row.estimator, MultinomialNB | PoissonNB))
    pipeline, sweep = make_pipeline(SimpleImputer(), scaler, row.estimator), row.sweep
    if isinstance(sweep, Validation):
        sweep = replace(sweep, param=f"{pipeline.steps[-1][0]}__{sweep.param}")
    return row._replace(label=f"{row.label}, scaled", estimator=pipeline, sweep=sweep)


def graded(label: str, estimator: Any, scorer: str, data: str) -> Row:
    return Row(f"{label}, {scorer}", data, estimator, 15, scoring=[scorer])


OUTAGE = Outage(TWENTY_SIZES, DRAWS)
BARE_OR_SCALED = [
    Row("shrunk_lda", "A", shrunk_lda(), 25),
    Row("shrunk_lda", "B", shrunk_lda(), 25),
    Row("ridge_cv", "D", ridge_cv(), 7),
    Row("ridge_gcv", "C", ridge_gcv()),
    Row("ridge_classifier_cv", "D8", ridge_classifier_cv(), 7),
    *(
        Row("max_correlation", data, MaxCorrelationClassifier(), 15)
        for data in ("A", "B", "zd_it_objects")
    ),
    graded("max_correlation", MaxCorrelationClassifier(), "roc_auc", "B2"),
    graded("shrunk_lda", shrunk_lda(), "roc_auc", "A2"),
    graded("shrunk_lda", shrunk_lda(), "roc_auc_ovr", "B"),
    graded("lda", LDA, "roc_auc", "A2"),
    graded("lda", LDA, "roc_auc_ovr", "A"),
    graded("lda", LDA, "roc_auc_ovo", "A"),
    graded("lda", LDA, "average_precision", "B2"),
    graded("lda", LDA, "neg_log_loss", "A"),
    graded("lda", LDA, "neg_brier_score", "B2"),
    graded("ridge_classifier", RidgeClassifier(), "roc_auc", "B2"),
    graded("nearest_centroid", NearestCentroid(), "roc_auc", "B2"),
    graded("gaussian_nb", GaussianNB(), "roc_auc", "A2"),
    graded("gaussian_nb", GaussianNB(), "roc_auc_ovr", "A"),
    graded("gaussian_nb", GaussianNB(), "neg_log_loss", "B"),
    graded("multinomial_nb", MultinomialNB(), "average_precision", "A2"),
    graded("multinomial_nb", MultinomialNB(), "neg_brier_score", "B"),
    Row("ridge, outage", "C", Ridge(), 10, OUTAGE),
    Row("lda, outage", "A", LDA, 10, OUTAGE),
    Row("shrunk_lda, outage", "B", shrunk_lda(), 10, OUTAGE),
    Row("svc over C", "A", SVC(), 2, Validation("C", np.logspace(-2, 3, 20))),
    Row("svc over C", "B", SVC(), 2, Validation("C", np.logspace(-2, 3, 20))),
]

ROWS = BARE + [
    form._replace(baseline_folds=1) for row in BARE_OR_SCALED for form in (row, preprocessed(row))
]

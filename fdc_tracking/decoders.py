"""The default models, and others that always need scaling. Stored configs name this path.

Each expects scaled features, which the command gives it under ``preprocess=auto``.
"""

from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV, RidgeCV

from fdc_tracking.classifiers import MaxCorrelationClassifier


def shrunk_lda(**settings: Any) -> LinearDiscriminantAnalysis:
    """Return LDA with Ledoit and Wolf's shrinkage, which does not collapse on many features."""
    return LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto").set_params(**settings)


def ridge_cv(**settings: Any) -> RidgeCV:
    """Return ridge regression that picks its penalty by leaving out one row at a time."""
    return RidgeCV(alphas=np.logspace(-3, 6, 10)).set_params(**settings)


def ridge_classifier_cv(**settings: Any) -> RidgeClassifierCV:
    """Return ``ridge_cv`` for classes, whose memory is not quadratic in the features."""
    return RidgeClassifierCV(alphas=np.logspace(-3, 6, 10)).set_params(**settings)


def logistic(**settings: Any) -> LogisticRegression:
    """Return logistic regression, which takes weights and gives probabilities."""
    return LogisticRegression(max_iter=1000).set_params(**settings)


def max_correlation(**settings: Any) -> MaxCorrelationClassifier:
    """Return the max-correlation classifier. Unscaled, the busiest neurons would decide."""
    return MaxCorrelationClassifier().set_params(**settings)

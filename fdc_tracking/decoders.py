"""The default models, and others that need scaling. Stored configs and models name this path.

Each expects scaled features, which the command gives it under ``preprocess=auto``.
"""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV, RidgeCV
from sklearn.utils import check_array, check_consistent_length, gen_batches
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from fdc_tracking.classifiers import ROWS_AT_ONCE, Floats, MaxCorrelationClassifier

ALPHAS = tuple(np.logspace(-3, 6, 10).tolist())
# Of the target's variance. On many rows, small penalties differ by no more than rounding does.
GCV_TIE = 1e-9


class _GeneralisedCV(BaseEstimator):
    def __init__(self, alphas: Sequence[float] = ALPHAS) -> None:
        self.alphas = alphas

    def _fit(self, X: Floats, y: Floats, sample_weight: Any) -> Self:
        alphas = np.unique(check_array(np.ravel(self.alphas), ensure_2d=False, dtype=float))
        if alphas[0] <= 0:
            raise ValueError(f"alphas holds {alphas[0]:g}. Give penalties above 0.")
        weights = np.ones(len(X)) if sample_weight is None else np.asarray(sample_weight, float)
        check_consistent_length(X, weights)
        if weights.ndim > 1 or weights.min() < 0 or np.count_nonzero(weights) < 2:
            raise ValueError("sample_weight must be zero or more in each row, and above it in two.")
        means, target_means = (weights @ each / weights.sum() for each in (X, y))
        roots = np.sqrt(weights)[:, None]
        targets = (y - target_means).reshape(len(y), -1) * roots
        gram, cross = np.zeros((len(means),) * 2), np.zeros((len(means), targets.shape[1]))
        for rows in gen_batches(len(X), ROWS_AT_ONCE):  # which spares a copy of them all
            centred = (X[rows] - means) * roots[rows]
            gram += centred.T @ centred
            cross += centred.T @ targets[rows]

        live, total = np.diag(gram) > 0, np.vdot(targets, targets)
        spectrum, vectors = np.linalg.eigh(gram[np.ix_(live, live)])
        spectrum, along = np.maximum(spectrum, 0), vectors.T @ cross[live]
        inverses = 1 / (spectrum + alphas[:, None])  # (alpha, direction)
        explained = (inverses + alphas[:, None] * inverses**2) @ np.square(along).sum(axis=1)
        # Each row is given the mean leverage, of which the intercept's is a part.
        leverages = (1 + inverses @ spectrum) / np.count_nonzero(weights)
        errors = (total - explained) / np.maximum(1 - leverages, GCV_TIE) ** 2
        best = np.flatnonzero(errors <= errors.min() + GCV_TIE * total)[-1]

        coef = np.zeros((targets.shape[1], len(gram)))
        coef[:, live] = (along.T * inverses[best]) @ vectors.T
        self.alpha_, self.coef_ = float(alphas[best]), coef if y.ndim > 1 else coef[0]
        self.intercept_ = target_means - self.coef_ @ means
        return self

    def _outputs(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return np.asarray(X @ self.coef_.T + self.intercept_)


class RidgeGCV(MultiOutputMixin, RegressorMixin, _GeneralisedCV):
    """Ridge regression for many rows, whose penalty is picked by generalised cross-validation.

    That is leaving one row out, with each row's leverage replaced by the mean of all (Golub, Heath
    and Wahba, 1979), and needs only the Gram matrix. Where rows far outnumber the columns, it
    scores as ``RidgeCV`` does.

    Parameters
    ----------
    alphas : sequence of float, default=(0.001, 0.01, ..., 1e6)
        The penalties to try. One serves all targets, and a tie goes to the larger.

    Attributes
    ----------
    alpha_ : float
    coef_ : ndarray of shape (n_features,) or (n_targets, n_features)
    intercept_ : float or ndarray of shape (n_targets,)

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from fdc_tracking import RidgeGCV
    >>> RidgeGCV().fit(*load_diabetes(return_X_y=True)).alpha_
    0.01
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, multi_output=True, ensure_min_samples=2)
        return self._fit(X, np.asarray(y, dtype=float), sample_weight)

    def predict(self, X: Any) -> Floats:
        return self._outputs(X)


class RidgeClassifierGCV(ClassifierMixin, _GeneralisedCV):
    """:class:`RidgeGCV` for classes, each a target of ±1, as in ``RidgeClassifierCV``.

    Parameters
    ----------
    alphas : sequence of float, default=(0.001, 0.01, ..., 1e6)
        The penalties to try.

    Examples
    --------
    >>> from fdc_tracking import RidgeClassifierGCV
    >>> RidgeClassifierGCV().fit([[0], [1], [4], [5]], list("aabb")).predict([[6]]).tolist()
    ['b']
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        targets = np.where(y[:, None] == self.classes_, 1.0, -1.0)
        return self._fit(X, targets[:, 1:] if len(self.classes_) == 2 else targets, sample_weight)

    def decision_function(self, X: Any) -> Floats:
        """Return each class's output. Of two classes, the second's."""
        outputs = self._outputs(X)
        return outputs[:, 0] if len(self.classes_) == 2 else outputs

    def predict(self, X: Any) -> NDArray[Any]:
        outputs = self.decision_function(X)
        best = outputs.argmax(axis=1) if outputs.ndim > 1 else (outputs > 0).astype(int)
        return np.asarray(self.classes_[best])


def shrunk_lda(**settings: Any) -> LinearDiscriminantAnalysis:
    """Return LDA with Ledoit and Wolf's shrinkage, which does not collapse on many features."""
    return LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto").set_params(**settings)


def ridge_cv(**settings: Any) -> RidgeCV:
    """Return ridge regression that picks its penalty by leaving out one row at a time."""
    return RidgeCV(alphas=np.array(ALPHAS)).set_params(**settings)


def ridge_classifier_cv(**settings: Any) -> RidgeClassifierCV:
    """Return ``ridge_cv`` for classes, whose memory is not quadratic in the features."""
    return RidgeClassifierCV(alphas=np.array(ALPHAS)).set_params(**settings)


def ridge_gcv(**settings: Any) -> RidgeGCV:
    """Return the counterpart of ``ridge_cv`` for many rows."""
    return RidgeGCV().set_params(**settings)


def ridge_classifier_gcv(**settings: Any) -> RidgeClassifierGCV:
    """Return the counterpart of ``ridge_classifier_cv`` for many rows."""
    return RidgeClassifierGCV().set_params(**settings)


def logistic(**settings: Any) -> LogisticRegression:
    """Return logistic regression, which takes weights and gives probabilities."""
    return LogisticRegression(max_iter=1000).set_params(**settings)


def max_correlation(**settings: Any) -> MaxCorrelationClassifier:
    """Return the max-correlation classifier. Unscaled, the busiest neurons would decide."""
    return MaxCorrelationClassifier().set_params(**settings)

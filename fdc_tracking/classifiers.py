"""Two classifiers of neural decoding, built on each class's mean. Logged models name this path."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from fdc_tracking.errors import DataError

Floats = NDArray[np.float64]

# Both are far above rounding noise, which would otherwise decide.
TIE = 1e-9  # a class this close to the best ties with it
FLAT = 1e-10  # values that deviate by this share of the largest training value are all the same


class MaxCorrelationClassifier(ClassifierMixin, BaseEstimator):
    """Predict the class whose training mean has the highest Pearson correlation with the row.

    Scale the features first, or those with the largest values decide. A row or a mean that is the
    same in every feature has correlation 0, and a tie goes to the first of ``classes_``. So one
    feature tells nothing, and two tell only which of them is larger.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    means_ : ndarray of shape (n_classes, n_features)

    Examples
    --------
    >>> from fdc_tracking import MaxCorrelationClassifier
    >>> model = MaxCorrelationClassifier().fit([[1, 2, 3], [3, 2, 1]], ["rising", "falling"])
    >>> model.predict([[10, 30, 40]]).tolist()
    ['rising']
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        self.classes_, members = _members(y, sample_weight)
        self.means_ = members @ X / members.sum(axis=1)[:, None]
        self._least_deviation = FLAT * np.abs(X).max(axis=1)[members.sum(axis=0) > 0].max()
        return self

    def decision_function(self, X: Any) -> Floats:
        """Return the correlation with each class. Of two classes, the second's less the first's."""
        correlations = self._correlations(X)
        return np.diff(correlations)[:, 0] if len(self.classes_) == 2 else correlations

    def predict(self, X: Any) -> NDArray[Any]:
        best = self._correlations(X).argmax(axis=1)
        return self.classes_[best]

    def _correlations(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        products = self._standardised(X) @ self._standardised(self.means_).T
        # Rounded, so that all the rows at 1, 0 or -1 rank as equals.
        return _with_ties(np.round(products / X.shape[1], 14))

    def _standardised(self, rows: Floats) -> Floats:
        centred = rows - rows[:, :1]  # which leaves a constant row as zeros, however large it is
        centred -= centred.mean(axis=1, keepdims=True)
        deviations = np.sqrt(np.mean(centred**2, axis=1, keepdims=True))
        return np.asarray(
            centred / np.where(deviations > self._least_deviation, deviations, np.inf)
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on the two features that scikit-learn tries
        return tags


class PoissonNB(ClassifierMixin, BaseEstimator):
    """Naive Bayes for counts: within a class, each feature is an independent Poisson count.

    A feature's rate in a class is its training mean there. Where that is 0 in a class of ``n``
    rows, the rate is ``1 / (n + 1)``, so that one stray count does not rule the class out.
    A tie goes to the first of ``classes_``.

    Parameters
    ----------
    fit_prior : bool, default=True
        Take each class's share of the training rows as its prior. Otherwise all are equally likely.

    Attributes
    ----------
    classes_, class_log_prior_ : ndarray of shape (n_classes,)
    rates_ : ndarray of shape (n_classes, n_features)

    Examples
    --------
    >>> from fdc_tracking import PoissonNB
    >>> model = PoissonNB().fit([[9, 0], [7, 0], [1, 4], [3, 6]], ["left", "left", "up", "up"])
    >>> model.predict([[8, 1], [2, 3]]).tolist()
    ['left', 'up']
    """

    def __init__(self, fit_prior: bool = True) -> None:
        self.fit_prior = fit_prior

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if not isinstance(self.fit_prior, bool | np.bool_):
            raise ValueError(f"fit_prior must be true or false, not {self.fit_prior!r}.")
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64)
        _refuse_negative(X)
        self.classes_, members = _members(y, sample_weight)
        sums, n_rows = members @ X, members.sum(axis=1)
        self.rates_ = poisson_rates(sums.toarray() if sparse.issparse(sums) else sums, n_rows)
        shares = n_rows if self.fit_prior else np.ones_like(n_rows)
        self.class_log_prior_ = np.log(shares / shares.sum())
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        best = self._log_joint(X).argmax(axis=1)
        return self.classes_[best]

    def predict_log_proba(self, X: Any) -> Floats:
        return np.asarray(log_softmax(self._log_joint(X), axis=1))

    def predict_proba(self, X: Any) -> Floats:
        return np.exp(self.predict_log_proba(X))

    def _log_joint(self, X: Any) -> Floats:
        """Return the joint log likelihood, without the factorials that all classes share."""
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        _refuse_negative(X)
        biases = self.class_log_prior_ - self.rates_.sum(axis=1)
        return _with_ties(X @ np.log(self.rates_).T + biases)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = tags.input_tags.sparse = True
        tags.classifier_tags.poor_score = True  # on scikit-learn's blobs, which are no counts
        return tags


def poisson_rates(sums: Floats, n_rows: Floats) -> Floats:
    """Return the rates as (class, feature), from each class's summed counts and its rows."""
    return np.where(sums > 0, sums / n_rows[:, None], 1 / (n_rows[:, None] + 1))


def _members(y: NDArray[Any], sample_weight: Any) -> tuple[NDArray[Any], sparse.csr_array]:
    """Return the classes that have any weight, and each row's weight in each, as (class, row)."""
    check_classification_targets(y)
    weights = np.ones(len(y))
    if sample_weight is not None:
        weights = check_array(
            sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
        )
        if weights.shape != y.shape or weights.min() < 0 or not weights.any():
            raise DataError(
                "sample_weight needs one weight for each row, none negative and not all zero."
            )
    rows = np.flatnonzero(weights)
    classes, codes = np.unique(y[rows], return_inverse=True)
    return classes, sparse.csr_array((weights[rows], (codes, rows)), (len(classes), len(y)))


def _with_ties(outputs: Floats) -> Floats:
    best = outputs.max(axis=1, keepdims=True)
    return np.where(outputs >= best - TIE, best, outputs)


def _refuse_negative(X: Any) -> None:
    if X.min() < 0:
        raise DataError(
            "Negative values in data passed to PoissonNB, which needs counts. "
            "Give it the counts with no scaling or PCA (preprocess=none), or choose another model."
        )

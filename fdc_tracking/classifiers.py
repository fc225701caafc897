"""Neural decoders that are built on the mean of each class or bin. Logged models name this path."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, gen_batches
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from fdc_tracking.errors import DataError

Floats = NDArray[np.float64]

# Both are far above rounding noise, which would otherwise decide.
TIE = 1e-9  # a class this close to the best ties with it
FLAT = 1e-10  # values that deviate by this share of the largest training value are all the same
ROWS_AT_ONCE = 4096  # a grid has many bins, and each row a likelihood in each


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
        _refuse_negative(self, X)
        self.classes_, members = _members(y, sample_weight)
        n_rows = members.sum(axis=1)
        self.rates_ = poisson_rates(members @ X, n_rows)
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
        _refuse_negative(self, X)
        biases = self.class_log_prior_ - self.rates_.sum(axis=1)
        return _with_ties(X @ np.log(self.rates_).T + biases)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = tags.input_tags.sparse = True
        tags.classifier_tags.poor_score = True  # on scikit-learn's blobs, which are no counts
        return tags


class PoissonBayes(RegressorMixin, BaseEstimator):
    """The Bayesian decoder of position: predict the centre of the likeliest bin of the target.

    The training rows' range is cut into equal bins, and each feature's rate in each is learnt as
    in :class:`PoissonNB`. The prior is flat, a bin that was never visited is left out, and a tie
    goes to the first bin. Two targets make a grid. If they all lie on the unit circle, they are the
    sine and cosine of an angle, as a ``circular`` dataset gives them, and the bins go round from 0.

    Parameters
    ----------
    bins : int, default=30
        The number of bins along each target, or round the circle.

    Attributes
    ----------
    centres_ : ndarray of shape (n_visited,) or (n_visited, n_targets)
    rates_ : ndarray of shape (n_visited, n_features)

    Examples
    --------
    >>> from fdc_tracking import PoissonBayes
    >>> model = PoissonBayes(bins=2).fit([[9, 0], [7, 0], [1, 4], [3, 6]], [0, 10, 90, 100])
    >>> model.predict([[8, 1], [2, 3]]).tolist()
    [25.0, 75.0]
    """

    def __init__(self, bins: int = 30) -> None:
        self.bins = bins

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if isinstance(self.bins, bool) or not isinstance(self.bins, Integral) or self.bins < 1:
            raise ValueError(f"bins must be a whole number from 1, not {self.bins!r}.")
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64, multi_output=True)
        _refuse_negative(self, X)
        rows, weights = _weighted_rows(len(y), sample_weight)
        codes, centres = _binned(y[rows].reshape(len(rows), -1).astype(float), int(self.bins))
        members = sparse.csr_array((weights, (codes, rows)), (len(centres), len(y)))
        self.rates_: Floats = poisson_rates(members @ X, members.sum(axis=1))
        self.centres_: Floats = centres.reshape(-1, *y.shape[1:])
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        _refuse_negative(self, X)
        weights, totals = np.log(self.rates_).T, self.rates_.sum(axis=1)
        likeliest = [
            _with_ties(X[rows] @ weights - totals).argmax(axis=1)
            for rows in gen_batches(X.shape[0], ROWS_AT_ONCE)
        ]
        return np.asarray(self.centres_[np.concatenate(likeliest)])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = tags.input_tags.sparse = True
        tags.target_tags.multi_output = True
        tags.regressor_tags.poor_score = True  # on scikit-learn's data, which are no counts
        return tags


def _binned(targets: Floats, bins: int) -> tuple[NDArray[np.intp], Floats]:
    """Return each row's bin among those that are visited, and their centres as (bin, target)."""
    is_angle = targets.shape[1] == 2 and np.allclose(np.hypot(*targets.T), 1, rtol=0, atol=1e-6)
    if is_angle:
        low, width = np.zeros(1), np.array([2 * np.pi / bins])
        places = np.floor(np.arctan2(*targets.T)[:, None] / width + TIE) % bins
    else:
        low, width = targets.min(axis=0), np.ptp(targets, axis=0) / bins
        places = np.floor((targets - low) / np.where(width > 0, width, 1) + TIE).clip(max=bins - 1)
    codes = np.zeros(len(places), dtype=np.intp)
    for column in places.T:  # many times quicker than unique rows
        _, firsts, codes = np.unique(codes * bins + column, return_index=True, return_inverse=True)
    centres = low + (places[firsts] + 0.5) * width
    return codes, np.hstack([np.sin(centres), np.cos(centres)]) if is_angle else centres


def poisson_rates(sums: Any, n_rows: Floats) -> Floats:
    """Return the rates as (class, feature), from each class's summed counts and its rows."""
    sums = sums.toarray() if sparse.issparse(sums) else sums
    return np.where(sums > 0, sums / n_rows[:, None], 1 / (n_rows[:, None] + 1))


def _members(y: NDArray[Any], sample_weight: Any) -> tuple[NDArray[Any], sparse.csr_array]:
    """Return the classes that have any weight, and each row's weight in each, as (class, row)."""
    check_classification_targets(y)
    rows, weights = _weighted_rows(len(y), sample_weight)
    classes, codes = np.unique(y[rows], return_inverse=True)
    return classes, sparse.csr_array((weights, (codes, rows)), (len(classes), len(y)))


def _weighted_rows(n_rows: int, sample_weight: Any) -> tuple[NDArray[np.intp], Floats]:
    """Return the rows that have any weight, and their weights."""
    if sample_weight is None:
        return np.arange(n_rows), np.ones(n_rows)
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if weights.shape != (n_rows,) or weights.min() < 0 or not weights.any():
        raise DataError(
            "sample_weight needs one weight for each row, none negative and not all zero."
        )
    return np.flatnonzero(weights), weights[weights > 0]


def _with_ties(outputs: Floats) -> Floats:
    best = outputs.max(axis=1, keepdims=True)
    return np.where(outputs >= best - TIE, best, outputs)


def _refuse_negative(model: BaseEstimator, X: Any) -> None:
    if X.min() < 0:
        raise DataError(
            f"Negative values in data passed to {type(model).__name__}, which needs counts. "
            "Give it the counts with no scaling or PCA (preprocess=none), or choose another model."
        )

"""What the shortcuts are held against: clone, fit and score, with nothing shared."""

import warnings

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import check_scoring
from threadpoolctl import ThreadpoolController

THREAD_POOLS = ThreadpoolController()


def cut(X, rows, columns):
    return X.iloc[rows].iloc[:, columns] if isinstance(X, pd.DataFrame) else X[rows][:, columns]


def plain_cell(model, X, y, split, columns, scoring):
    """(side, scorer); NaN where the fit fails."""
    score = check_scoring(scoring=scoring)
    try:
        model.fit(cut(X, split[0], columns), y[split[0]])
    except (ValueError, IndexError):
        return np.full((2, len(scoring)), np.nan)
    sides = [score(model, cut(X, rows, columns), y[rows]) for rows in split]
    return [[side[name] for name in scoring] for side in sides]


def plain_scores(curve, estimator, X, y, splits, param=None, scoring=None):
    """(point, fold, draw, side, scorer) for the cells of a dropping or validation curve."""
    scoring = scoring or list(curve.scores)
    scores = np.empty((*curve.lead.valid.shape, 2, len(scoring)))
    with THREAD_POOLS.limit(limits=1), warnings.catch_warnings(action="ignore"):
        for point, fold, draw in np.ndindex(curve.lead.valid.shape):
            model, columns = clone(estimator), slice(None)
            if param:
                model.set_params(**{param: curve.x[point]})
            else:
                columns = curve.subset(curve.x[point], draw)
                train = np.asarray(X)[splits[fold][0]][:, columns]
                if not np.any(np.fmin.reduce(train) < np.fmax.reduce(train)):
                    model = DummyClassifier() if is_classifier(model) else DummyRegressor()
            scores[point, fold, draw] = plain_cell(model, X, y, splits[fold], columns, scoring)
    return scores


def disagreement(curve, estimator, X, y, splits, **options):
    """The largest difference from refits. An error counts against the dummy's, if that is more."""
    expected = plain_scores(curve, estimator, X, y, splits, **options)
    found = np.stack([np.stack([s.train, s.valid], -1) for s in curve.scores.values()], -1)
    if not np.array_equal(np.isnan(found), np.isnan(expected)):
        return np.inf
    units = [-s.baseline if name.startswith("neg_") else 1 for name, s in curve.scores.items()]
    return np.nanmax(np.abs(found - expected) / np.maximum(np.abs(expected), units))


def tolerance(estimator, X):
    """Scores of equal predictions differ only in the order in which classes are averaged."""
    if is_classifier(estimator):
        return 1e-14
    return 1e-5 if np.asarray(X).dtype == np.float32 else 1e-9


def assert_equals_refits(curve, estimator, X, y, splits, **options):
    assert disagreement(curve, estimator, X, y, splits, **options) <= tolerance(estimator, X)


def assert_served(curve, name, most_refitted=0.05):
    assert (curve.evaluation.evaluator, curve.evaluation.declined) == (name, None)
    assert curve.evaluation.refits <= most_refitted * curve.lead.valid.size

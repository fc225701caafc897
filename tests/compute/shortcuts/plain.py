"""What the shortcuts are held against: clone, fit and score, with nothing shared."""

import warnings

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import get_scorer
from threadpoolctl import ThreadpoolController

THREAD_POOLS = ThreadpoolController()


def cut(X, rows, columns):
    return X.iloc[rows].iloc[:, columns] if isinstance(X, pd.DataFrame) else X[rows][:, columns]


def plain_cell(model, X, y, split, columns, scoring, failed=()):
    """(side, scorer); NaN where the fit fails. ``failed`` columns read as their training mean."""
    scorers = scoring.values() if isinstance(scoring, dict) else list(map(get_scorer, scoring))
    try:
        model.fit(cut(X, split[0], columns), y[split[0]])
    except (ValueError, IndexError):
        return np.full((2, len(scoring)), np.nan)
    if len(failed):
        X = X.astype(float)
        X[:, failed] = np.nanmean(X[split[0]], axis=0)[failed]
    sides = [(cut(X, rows, columns), y[rows]) for rows in split]
    with config_context(skip_parameter_validation=True):  # which costs more than the scores
        return [[score(model, *side) for score in scorers] for side in sides]


def plain_scores(curve, estimator, X, y, splits, param=None, scoring=None):
    """(point, fold, draw, side, scorer) for the cells of a dropping, outage or validation curve."""
    scoring = scoring or list(curve.scores)
    scores = np.empty((*curve.primary.valid.shape, 2, len(scoring)))
    with THREAD_POOLS.limit(limits=1), warnings.catch_warnings(action="ignore"):
        for point, fold, draw in np.ndindex(curve.primary.valid.shape):
            model, columns, failed = clone(estimator), slice(None), ()
            if param:
                model.set_params(**{param: curve.x[point]})
            elif not curve.subsets.retrained:
                failed = np.setdiff1d(range(X.shape[1]), curve.subset(curve.x[point], draw))
            else:
                columns = curve.subset(curve.x[point], draw)
                train = np.asarray(X)[splits[fold][0]][:, columns]
                if not np.any(np.fmin.reduce(train) < np.fmax.reduce(train)):
                    model = DummyClassifier() if is_classifier(model) else DummyRegressor()
            scores[point, fold, draw] = plain_cell(
                model, X, y, splits[fold], columns, scoring, failed
            )
    return scores


def disagreement(curve, estimator, X, y, splits, **options):
    """The largest difference from refits. An error counts against the dummy's, if that is more."""
    expected = plain_scores(curve, estimator, X, y, splits, **options)
    found = np.stack([np.stack([s.train, s.valid], -1) for s in curve.scores.values()], -1)
    if not np.array_equal(np.isnan(found), np.isnan(expected)):
        return np.inf
    units = [-s.baseline if name.startswith("neg_") else 1 for name, s in curve.scores.items()]
    return np.nanmax(np.abs(found - expected) / np.maximum(np.abs(expected), units))


def tolerance(curve, estimator, X):
    """Scores of equal predictions differ only in the order in which classes are averaged."""
    if is_classifier(estimator):
        return 1e-9 if any(name.startswith("neg_") for name in curve.scores) else 1e-14
    return 1e-5 if np.asarray(X).dtype == np.float32 else 1e-9


def assert_equals_refits(curve, estimator, X, y, splits, **options):
    """By the shortcut's own merit: refits that a failed self-check brought on do not count."""
    assert "self-check" not in (curve.evaluation.declined or "")
    assert disagreement(curve, estimator, X, y, splits, **options) <= tolerance(curve, estimator, X)


def assert_served(curve, name, most_refitted=0.05):
    assert (curve.evaluation.evaluator, curve.evaluation.declined) == (name, None)
    assert curve.evaluation.refits <= most_refitted * curve.primary.valid.size

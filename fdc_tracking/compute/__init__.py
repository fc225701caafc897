"""From an estimator, data, folds and a sweep to a curve."""

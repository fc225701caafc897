"""Expected values, from plain scikit-learn."""

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import get_scorer


def rows_and_columns(X, rows, columns):
    return X.iloc[rows, columns] if isinstance(X, pd.DataFrame) else X[rows][:, columns]


def assert_cells_equal_plain_fits(curve, estimator, X, y, splits):
    splits = list(splits)
    table = curve.table()
    assert len(table) == len(curve.x) * len(splits) * curve.n_draws * len(curve.scores)
    for cell in table.itertuples():
        columns = curve.subset(cell.x, cell.draw)
        train, valid = splits[cell.fold]
        model = clone(estimator).fit(rows_and_columns(X, train, columns), y[train])
        expected = [
            get_scorer(cell.scorer)(model, rows_and_columns(X, rows, columns), y[rows])
            for rows in (train, valid)
        ]
        np.testing.assert_allclose([cell.train, cell.valid], expected, rtol=1e-9, atol=1e-9)


def three_classes():
    """90 rows on which plain LDA scores 0.755556, and the class of each from 0 to 2."""
    code = np.tile([0, 1, 2], 30)
    noise = np.random.default_rng(0).normal(size=(90, 4))
    return (noise + code[:, None] * [0.3, 1.5, 0.3, 1.5]).round(4), code

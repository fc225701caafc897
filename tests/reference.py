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

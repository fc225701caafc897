import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import MultinomialNB

from fdc_tracking import Dropping, Outage, compute_curve


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame, sparse.csr_matrix])
def test_failed_features_read_as_their_training_mean_for_a_model_trained_on_all(container):
    X, y = load_digits(return_X_y=True)
    X, y = X[:300].astype(int), y[:300]
    curve = compute_curve(MultinomialNB(), container(X), y, sweep=Outage([8, 40, 64], 3), cv=2)
    same_draws = compute_curve(MultinomialNB(), X, y, sweep=Dropping([8], 3), cv=2)
    assert list(curve.subset(8, 2)) == list(same_draws.subset(8, 2))
    splits = list(StratifiedKFold(2).split(X, y))
    for cell in curve.table().itertuples():
        train, valid = splits[cell.fold]
        working = np.isin(np.arange(64), curve.subset(cell.x, cell.draw))
        damaged = np.where(working, X[valid], X[train].mean(axis=0))
        assert cell.valid == MultinomialNB().fit(X[train], y[train]).score(damaged, y[valid])

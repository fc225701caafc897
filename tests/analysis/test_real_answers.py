import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from fdc_tracking import Dropping, compare, compute_curve, summarize


def test_the_verdict_equals_a_corrected_t_on_plain_cross_validation():
    X, y = load_iris(return_X_y=True)
    models = [LinearDiscriminantAnalysis(), GaussianNB()]
    gaps = cross_val_score(models[1], X, y) - cross_val_score(models[0], X, y)
    expected = stats.t.interval(
        0.95, 4, gaps.mean(), np.sqrt((1 / 5 + 30 / 120) * gaps.var(ddof=1))
    )
    curves = [compute_curve(model, X, y, sweep=Dropping(draws=2), n_jobs=1) for model in models]
    assert tuple(compare(curves).ranking.loc[1, ["low", "high"]]) == pytest.approx(expected)


def test_a_planner_needs_more_stations_than_the_average_does(real_data):
    X = pd.read_csv(real_data("pm10_germany.csv")).select_dtypes("number").dropna(subset="DETH026")
    y = X.pop("DETH026")
    model = make_pipeline(SimpleImputer(), Ridge())
    summary = summarize(compute_curve(model, X, y, n_jobs=1), goal=0.7)
    assert summary.needed < summary.needed_safe <= summary.new_needed_safe


def test_shuffled_neurons_have_no_signal(real_data):
    X = pd.read_csv(real_data("zd_it_objects.csv")).drop(columns="position")
    y = np.random.default_rng(0).permutation(X.pop("object"))
    curve = compute_curve(LinearDiscriminantAnalysis(), X, y, sweep=Dropping(draws=3), n_jobs=1)
    assert "not shown to beat chance" in summarize(curve).sentence

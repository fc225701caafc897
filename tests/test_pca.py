import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.datasets import load_iris, load_wine
from sklearn.decomposition import PCA
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from fdc_tracking import Dropping, SelectivePCA, compute_curve
from fdc_tracking.errors import ConfigError, DataError
from tests.reference import assert_cells_equal_plain_fits

X, Y = load_iris(return_X_y=True)
FRAME = pd.DataFrame(X, columns=list("abcd"), index=np.arange(150)[::-1] * 3)


@parametrize_with_checks([SelectivePCA(), SelectivePCA(weight=True, as_df=False)])
def test_it_passes_the_estimator_checks(estimator, check):
    check(estimator)


def test_the_older_iris_table_gives_the_published_weights():
    older = X.copy()
    older[[34, 37]] = [4.9, 3.1, 1.5, 0.1]
    weights = SelectivePCA(n_components=0.99, weight=True).fit(older).weights_
    assert weights == pytest.approx([1.87160064, 1, 0.96416957], abs=5e-9)


def test_components_come_first_and_the_index_and_other_columns_stay():
    frame = FRAME.assign(note="text")
    result = SelectivePCA(["d", "b"], n_components=1).fit_transform(frame)
    assert list(result.columns) == ["PC1", "a", "c", "note"]
    assert result["PC1"].to_numpy() == pytest.approx(PCA(1).fit_transform(X[:, [3, 1]])[:, 0])
    pd.testing.assert_frame_equal(result[["a", "c", "note"]], frame[["a", "c", "note"]])


def test_fitting_changes_neither_cols_nor_the_variance_ratio():
    pca = SelectivePCA(weight=True).fit(FRAME)
    assert pca.cols is None
    assert pca.pca_.explained_variance_ratio_ == pytest.approx(
        PCA().fit(X).explained_variance_ratio_
    )


def test_the_inverse_undoes_the_weights_and_restores_the_order():
    pca = SelectivePCA(["d", "b"], weight=True, whiten=True)
    pd.testing.assert_frame_equal(pca.inverse_transform(pca.fit_transform(FRAME)), FRAME)


def test_reordered_columns_are_taken_by_name():
    pca = SelectivePCA(["a", "b"]).fit(FRAME)
    pd.testing.assert_frame_equal(pca.transform(FRAME[list("dcba")]), pca.transform(FRAME))


def test_an_untouched_column_with_a_components_name_is_refused():
    with pytest.raises(DataError, match="'PC1' has the name of a component"):
        SelectivePCA(["a"]).fit(FRAME.rename(columns={"d": "PC1"}))


def test_rows_stay_aligned_inside_cross_validation():
    model, cv = make_pipeline(SelectivePCA(["a", "b"]), SVC()), KFold(shuffle=True, random_state=0)
    by_position = make_pipeline(SelectivePCA([0, 1], as_df=False), SVC())
    assert list(cross_val_score(model, FRAME, Y, cv=cv)) == list(
        cross_val_score(by_position, X, Y, cv=cv)
    )


def test_a_subset_narrower_than_n_components_keeps_all_it_has():
    model = make_pipeline(SelectivePCA(n_components=3), SVC())
    curve = compute_curve(model, X, Y, sweep=Dropping([1, 2], draws=2))
    expected = make_pipeline(PCA(), SVC())
    assert_cells_equal_plain_fits(curve, expected, X, Y, StratifiedKFold().split(X, Y))


@pytest.mark.parametrize(("data", "cols"), [(FRAME, ["c", "d"]), (X, [2, 3])])
def test_a_dropping_curve_uses_the_cols_that_remain(data, cols):
    model = make_pipeline(SelectivePCA(cols, n_components=1), SVC())
    curve = compute_curve(model, data, Y, sweep=Dropping([2], draws=12), cv=2)
    train, valid = next(StratifiedKFold(2).split(X, Y))
    for draw in range(12):
        subset = curve.subset(2, draw)
        reduced = X[:, subset[subset < 2]]
        if (chosen := X[:, subset[subset >= 2]]).size:
            reduced = np.hstack([PCA(1).fit(chosen[train]).transform(chosen), reduced])
        expected = SVC().fit(reduced[train], Y[train]).score(reduced[valid], Y[valid])
        assert curve.primary.valid[0, 0, draw] == expected


def test_a_misspelt_column_is_refused_even_in_a_dropping_curve():
    with pytest.raises(ConfigError, match="cols names 'aa'"):
        compute_curve(make_pipeline(SelectivePCA(["aa"]), SVC()), FRAME, Y)


@pytest.mark.parametrize("as_df", [True, False])
def test_rows_keep_their_place_under_pandas_output(as_df):
    features, y = load_wine(return_X_y=True, as_frame=True)
    tree = DecisionTreeClassifier(random_state=0)
    expected = cross_val_score(make_pipeline(StandardScaler(), PCA(2), tree), features, y)
    model = make_pipeline(StandardScaler(), SelectivePCA(n_components=2, as_df=as_df), tree)
    with config_context(transform_output="pandas"):
        assert cross_val_score(model, features, y) == pytest.approx(expected)
        pca = SelectivePCA(["a", "c"], weight=True, as_df=as_df).fit(FRAME)
        assert np.asarray(pca.inverse_transform(pca.transform(FRAME))) == pytest.approx(X)

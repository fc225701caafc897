import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.datasets import load_diabetes, load_digits, load_iris, load_linnerud, load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, StratifiedGroupKFold, StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from fdc_tracking import Dataset, Dropping, Outage, compute_curve
from fdc_tracking.compute.sweeps.plan import resolve_sizes
from fdc_tracking.errors import ConfigError
from tests.reference import assert_cells_equal_plain_fits

IRIS = load_iris(return_X_y=True)
TREE = DecisionTreeClassifier(random_state=0)


@pytest.mark.parametrize("shortcuts", [True, False])
@pytest.mark.parametrize(
    ("estimator", "load", "splitter", "scoring"),
    [
        (make_pipeline(StandardScaler(), SVC()), load_wine, StratifiedKFold(3), ["f1_macro"]),
        (LinearDiscriminantAnalysis(), load_iris, StratifiedKFold(3), ["accuracy", "neg_log_loss"]),
        (Ridge(0.1), load_diabetes, KFold(3), ["r2", "neg_mean_absolute_error"]),
        (Ridge(), load_linnerud, KFold(3), ["r2"]),
    ],
)
def test_cells_equal_plain_fits(estimator, load, splitter, scoring, shortcuts):
    X, y = load(return_X_y=True)
    sweep = Dropping([1, 2, 1.0], draws=4)
    curve = compute_curve(estimator, X, y, sweep=sweep, cv=3, scoring=scoring, shortcuts=shortcuts)
    assert_cells_equal_plain_fits(curve, estimator, X, y, splitter.split(X, y))


def test_one_draw_gives_the_figures_of_yellowbrick():
    sweep = Dropping([7, 21, 36, 50, 64], draws=1, seed=0)
    curve = compute_curve(GaussianNB(), *load_digits(return_X_y=True), sweep=sweep)
    expected = [0.267679, 0.643305, 0.727886, 0.758490, 0.806928]
    assert curve.primary.mean() == pytest.approx(expected, abs=5e-7)


def test_subsets_follow_the_seed_and_stay_when_draws_are_added():
    X, y = load_wine(return_X_y=True)
    noise = np.random.default_rng(7).standard_normal((5, 13))
    for draws in (2, 5):
        curve = compute_curve(GaussianNB(), X, y, sweep=Dropping([4], draws, seed=7))
        for draw in range(draws):
            assert list(curve.subset(4, draw)) == sorted(np.argsort(noise[draw])[-4:])


def test_units_drop_whole():
    X, y = load_wine(return_X_y=True)
    units = np.array(list("abcabcddeeefg"))
    curve = compute_curve(TREE, X, y, sweep=Dropping("all", draws=2, units=units), cv=2)
    assert (curve.x_name, curve.x) == ("n_units", (1, 2, 3, 4, 5, 6, 7))
    for size in curve.x:
        kept = set(units[curve.subset(size, 1)])
        assert len(kept) == size
        assert list(curve.subset(size, 1)) == list(np.flatnonzero(np.isin(units, list(kept))))
    assert_cells_equal_plain_fits(curve, TREE, X, y, StratifiedKFold(2).split(X, y))


@pytest.mark.parametrize(
    ("sizes", "total", "expected"),
    [
        (np.linspace(0.1, 1, 5), 4, (1, 2, 3, 4)),
        ([1.0], 4, (4,)),
        ([1], 4, (1,)),
        ([0.07], 100, (7,)),
        ([4, 0.5, 2], 4, (2, 4)),
        ("all", 3, (1, 2, 3)),
    ],
)
def test_sizes_are_counts_or_fractions_rounded_up(sizes, total, expected):
    assert resolve_sizes(sizes, total, "features", "the data") == expected


def test_auto_sizes_are_few_and_fill_the_top_two_octaves():
    for total in [*range(1, 300), 2000, 50_000]:
        sizes = np.array(resolve_sizes("auto", total, "features", "the data"))
        assert (sizes[0], sizes[-1]) == (1, total)
        assert len(sizes) <= 16
        for high in (total, total / 2):
            available = int(high) - int(high / 2)
            assert np.sum((sizes > high / 2) & (sizes <= high)) >= min(3, available)


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        (Dropping([2, 9]), "9 features, but the data has 4"),
        (Dropping([0, 2]), "0 features, but the data has 4"),
        (Dropping([2.0]), "without a decimal point"),
        (Dropping([]), "empty"),
        (Dropping("some"), "auto, all"),
        (Dropping(draws=0), "sweep.draws"),
        (Dropping(units=["a"]), "each of the 4 columns"),
    ],
)
def test_impossible_sweeps_are_refused(sweep, message):
    with pytest.raises(ConfigError, match=message):
        compute_curve(SVC(), *IRIS, sweep=sweep)


def test_a_curve_past_the_limit_of_cells_is_refused():
    X = np.random.default_rng(0).random((150, 300))
    with pytest.raises(ConfigError, match=r"15,000,000 cells.*limit of 10,000,000"):
        compute_curve(SVC(), X, IRIS[1], sweep=Dropping("all", draws=10_000))


@pytest.mark.parametrize("shortcuts", [True, False])
def test_dead_channels_alone_score_as_the_baseline(shortcuts):
    X, y = np.column_stack([np.zeros(140), IRIS[0][10:, 2]]), IRIS[1][10:]
    curve = compute_curve(
        LinearDiscriminantAnalysis(), X, y, sweep=Dropping([1], draws=6), shortcuts=shortcuts
    )
    dummy = cross_val_score(DummyClassifier(), X, y)
    dead = [draw for draw in range(6) if curve.subset(1, draw)[0] == 0]
    assert dead
    assert curve.primary.baseline == pytest.approx(dummy.mean())
    for draw in dead:
        assert curve.primary.valid[0, :, draw] == pytest.approx(dummy)


@pytest.mark.parametrize("container", [sparse.csr_matrix, sparse.coo_array, np.ndarray.tolist])
def test_other_containers_give_the_same_scores(container):
    X, y = IRIS
    curve = compute_curve(MultinomialNB(), container(X), list(y), sweep=Dropping([2, 4], draws=2))
    assert_cells_equal_plain_fits(curve, MultinomialNB(), X, y, StratifiedKFold().split(X, y))


def test_sparse_stays_sparse():
    def is_sparse(model, X, y):
        return float(sparse.issparse(X))

    curve = compute_curve(MultinomialNB(), sparse.coo_matrix(IRIS[0]), IRIS[1], scoring=is_sparse)
    assert set(curve.table()["valid"]) == {1.0}


def test_frames_keep_their_text_and_missing_values_for_the_pipeline():
    X, y = pd.DataFrame(IRIS[0], columns=list("abcd")), IRIS[1]
    X["size"] = np.where(X["c"] > 4, "large", "small")
    X.loc[::7, "a"] = np.nan
    by_dtype = [("text", OneHotEncoder(), make_column_selector(dtype_exclude="number"))]
    model = make_pipeline(ColumnTransformer(by_dtype, remainder=SimpleImputer()), TREE)
    curve = compute_curve(model, X, y, sweep=Dropping([1, 3], draws=3), cv=2)
    assert_cells_equal_plain_fits(curve, model, X, y, StratifiedKFold(2).split(X, y))


def test_a_step_that_names_its_columns_is_refused():
    model = make_pipeline(ColumnTransformer([("scale", StandardScaler(), [0, 1])]), SVC())
    with pytest.raises(ConfigError, match="Select by dtype"):
        compute_curve(model, *IRIS)


def test_too_many_draws_of_too_many_features_are_refused():
    X = sparse.random(150, 100_000, density=1e-4, rng=np.random.default_rng(0))
    with pytest.raises(ConfigError, match="limit of 10,000,000 for draws × features"):
        compute_curve(MultinomialNB(), X, IRIS[1], sweep=Dropping([1], draws=10_000))


def test_a_dataset_brings_its_units_groups_and_names():
    units, groups = ["sepal", "sepal", "petal", "petal"], np.arange(150) % 6
    curve = compute_curve(TREE, Dataset(*IRIS, units=units, groups=groups), cv=3)
    splits = StratifiedGroupKFold(3).split(*IRIS, groups)
    assert_cells_equal_plain_fits(curve, TREE, *IRIS, splits)
    for draw in range(curve.n_draws):
        assert curve.names(1, draw) == [units[curve.subset(1, draw)[0]]]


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

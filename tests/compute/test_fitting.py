"""Models that need more than ``fit(X, y)``, that write into their data, or that cluster."""

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import RandomOverSampler
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.compose import make_column_transformer
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import load_diabetes, load_iris, load_wine
from sklearn.exceptions import FitFailedWarning
from sklearn.feature_selection import RFECV
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.model_selection import GridSearchCV, GroupKFold, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC
from xgboost import XGBClassifier, XGBRegressor

from fdc_tracking import (
    Dropping,
    Elimination,
    Learning,
    NoSweep,
    Outage,
    Validation,
    compute_curve,
)
from fdc_tracking.compute.problem.scorers import matched_accuracy
from fdc_tracking.errors import ConfigError
from tests.reference import assert_cells_equal_plain_fits, three_classes

X, CODE = three_classes()
DIABETES = load_diabetes(return_X_y=True)
AWKWARD = pd.DataFrame(X, columns=["a [mV]", "b:c", "d e", "d_e"])
WORDS = np.array(["car", "face", "kiwi"])[CODE]
GROUPS = np.arange(90) // 6
XGB = XGBClassifier(n_estimators=3, n_jobs=1)
LGBM = LGBMClassifier(n_estimators=3, min_child_samples=3, n_jobs=1, verbose=-1)
SWEEPS = [Dropping([3, 10], 2), Outage([3], 2), Elimination(4), Learning([200], 1), NoSweep()]


@pytest.mark.parametrize("sweep", SWEEPS)
@pytest.mark.parametrize(
    "build",
    [
        lambda copy: make_pipeline(StandardScaler(copy=copy), Ridge()),
        lambda copy: PLSRegression(1, copy=copy),
        lambda copy: Ridge(copy_X=copy),
    ],
)
def test_a_step_without_copies_changes_no_rows_that_are_scored(sweep, build):
    features, y = (part.copy() for part in DIABETES)
    scoring = ["r2", "neg_mean_absolute_error", lambda model, X, y: model.score(X, y)]
    options = {"sweep": sweep, "cv": 2, "scoring": scoring, "shortcuts": False}
    careless, careful = (compute_curve(build(c), features, y, **options) for c in (False, True))
    pd.testing.assert_frame_equal(careless.table(), careful.table())
    assert np.array_equal(features, DIABETES[0])
    assert np.array_equal(y, DIABETES[1])


@pytest.mark.parametrize("labels", [WORDS, CODE + 1, np.array([22.5, 67.5, 92.5])[CODE]])
@pytest.mark.parametrize("model", [XGB, LGBM, GridSearchCV(XGB, {"max_depth": [1, 3]}, cv=2)])
def test_boosters_take_any_labels_and_names(model, labels):
    scoring = ["accuracy", "neg_log_loss"]
    curve = compute_curve(model, AWKWARD, labels, sweep=Dropping([4]), cv=2, scoring=scoring)
    for name in scoring:
        expected = cross_val_score(model, X, CODE, cv=2, scoring=name)
        assert curve.scores[name].by_fold()[0] == pytest.approx(expected, rel=1e-6)
    assert curve.names(4) == list(AWKWARD.columns)


@pytest.mark.parametrize("model", [XGBRegressor(n_estimators=3), LGBMRegressor(verbose=-1)])
def test_boosters_regress_on_any_names(model):
    y = X[:, 1] + CODE
    curve = compute_curve(model, AWKWARD, y, sweep=NoSweep(), cv=2)
    assert curve.primary.by_fold()[0] == pytest.approx(cross_val_score(model, X, y, cv=2))


@pytest.mark.parametrize("sweep", [Elimination(), Validation("max_depth", [1, 2]), Outage(draws=1)])
def test_a_boosters_final_model_speaks_the_users_words(sweep):
    curve = compute_curve(XGB, AWKWARD, WORDS, sweep=sweep, cv=2, refit=True)
    plain = compute_curve(XGB, X, CODE, sweep=sweep, cv=2, refit=True)
    assert np.array_equal(curve.primary.valid, plain.primary.valid)
    assert list(curve.final.estimator.predict(AWKWARD)) == [
        ["car", "face", "kiwi"][code] for code in plain.final.estimator.predict(X)
    ]


def test_steps_before_a_booster_see_the_users_names():
    kept = make_column_transformer(("passthrough", ["a [mV]", "b:c"]))
    model = make_pipeline(kept.set_output(transform="pandas"), XGB)
    curve = compute_curve(model, AWKWARD, WORDS, sweep=NoSweep(), cv=2)
    assert curve.primary.by_fold()[0] == pytest.approx(cross_val_score(XGB, X[:, :2], CODE, cv=2))


def test_elimination_ranks_behind_a_sampler():
    y = (CODE == 2).astype(int)
    steps = (StandardScaler(), RandomOverSampler(random_state=0), LogisticRegression())
    model = make_sampling_pipeline(*steps)
    curve = compute_curve(model, X, y, sweep=Elimination(), cv=3)
    oracle = RFECV(model, cv=3, importance_getter="named_steps.logisticregression.coef_").fit(X, y)
    assert curve.primary.mean() == pytest.approx(oracle.cv_results_["mean_test_score"])


def test_elimination_ranks_by_what_a_search_found():
    search = GridSearchCV(Ridge(), {"alpha": [0.1]}, cv=2)
    searched, plain = (
        compute_curve(model, *DIABETES, sweep=Elimination(3)) for model in (search, Ridge(0.1))
    )
    assert searched.primary.valid == pytest.approx(plain.primary.valid)


@pytest.mark.parametrize(
    "wrap", [lambda model: model, lambda m: make_pipeline(FunctionTransformer(), m)]
)
def test_an_inner_search_gets_the_groups_of_the_training_rows(wrap):
    search = GridSearchCV(SVC(), {"C": [0.01, 0.1, 1, 10]}, cv=GroupKFold(3))
    options = {"sweep": Dropping([4]), "cv": GroupKFold(3), "groups": GROUPS, "refit": True}
    curve = compute_curve(wrap(search), X, CODE, **options)
    expected = cross_val_score(
        search, X, CODE, groups=GROUPS, cv=GroupKFold(3), params={"groups": GROUPS}
    )
    assert curve.primary.by_fold()[0] == pytest.approx(expected)
    assert "GroupKFold" in repr(curve.final.estimator)
    assert "groups" not in repr(curve.final.estimator)


def test_any_inner_splitter_gets_them():
    model = CalibratedClassifierCV(SVC(), cv=GroupKFold(3))
    curve = compute_curve(model, X, CODE, sweep=NoSweep(), cv=GroupKFold(2), groups=GROUPS)
    for fold, (train, valid) in enumerate(GroupKFold(2).split(X, CODE, GROUPS)):
        inner = list(GroupKFold(3).split(X[train], groups=GROUPS[train]))
        fitted = clone(model).set_params(cv=inner).fit(X[train], CODE[train])
        assert curve.primary.valid[0, fold, 0] == pytest.approx(fitted.score(X[valid], CODE[valid]))


IRIS, SPECIES = load_iris(return_X_y=True)
KMEANS = KMeans(3, random_state=0)


def test_with_a_target_the_default_is_adjusted_rand_on_stratified_folds():
    curve = compute_curve(KMEANS, IRIS, SPECIES, sweep=Dropping([2], draws=2))
    assert (curve.scorer, curve.primary.baseline) == ("adjusted_rand_score", None)
    assert_cells_equal_plain_fits(
        curve, KMEANS, IRIS, SPECIES, StratifiedKFold().split(IRIS, SPECIES)
    )


def test_silhouette_is_measured_on_all_columns_as_the_pipeline_scales_them():
    IRIS = load_wine().data
    model = make_pipeline(StandardScaler(), KMEANS)
    curve = compute_curve(model, IRIS, sweep=Dropping([2], draws=1), cv="none")
    clusters = model.fit_predict(IRIS[:, curve.subset(2, 0)])
    assert curve.scorer == "silhouette"
    assert curve.primary.mean()[0] == pytest.approx(
        silhouette_score(StandardScaler().fit_transform(IRIS), clusters)
    )


def test_one_feature_of_noise_has_no_silhouette():
    noise = np.random.default_rng(0).standard_normal((200, 20))
    assert compute_curve(KMEANS, noise, sweep=Dropping([1], draws=2)).primary.mean()[0] < 0.05


def test_matched_accuracy_gives_each_class_one_cluster():
    assert matched_accuracy(list("aaaabb"), [0, 0, 1, 1, 2, 2]) == 4 / 6


def test_one_cluster_is_undefined_and_the_others_stand():
    with pytest.warns(FitFailedWarning, match="silhouette is undefined"):
        curve = compute_curve(
            KMEANS, IRIS, sweep=Validation("n_clusters", [1, 2, 3]), cv="shuffled"
        )
    assert list(np.isnan(curve.primary.mean())) == [True, False, False]


def test_a_clusterer_that_cannot_predict_is_scored_on_its_own_rows():
    model = AgglomerativeClustering(3)
    with pytest.raises(ConfigError, match="cv=none"):
        compute_curve(model, IRIS, SPECIES)
    curve = compute_curve(model, IRIS, SPECIES, sweep=NoSweep(), cv="none")
    assert curve.primary.mean()[0] == pytest.approx(
        adjusted_rand_score(SPECIES, model.fit_predict(IRIS))
    )


@pytest.mark.parametrize(
    ("y", "scoring", "offer"),
    [
        (None, "adjusted_rand_score", "scoring=silhouette"),
        (SPECIES, "accuracy", "matched_accuracy"),
    ],
)
def test_scorers_that_do_not_suit_clusters_are_refused(y, scoring, offer):
    with pytest.raises(ConfigError, match=offer):
        compute_curve(KMEANS, IRIS, y, scoring=scoring)

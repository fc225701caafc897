import numpy as np
import pytest
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.datasets import load_iris, load_wine
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fdc_tracking import Dropping, NoSweep, Validation, compute_curve
from fdc_tracking.compute.problem.scorers import matched_accuracy
from fdc_tracking.errors import ConfigError
from tests.reference import assert_cells_equal_plain_fits

X, Y = load_iris(return_X_y=True)
KMEANS = KMeans(3, random_state=0)


def test_with_a_target_the_default_is_adjusted_rand_on_stratified_folds():
    curve = compute_curve(KMEANS, X, Y, sweep=Dropping([2], draws=2))
    assert (curve.scorer, curve.primary.baseline) == ("adjusted_rand_score", None)
    assert_cells_equal_plain_fits(curve, KMEANS, X, Y, StratifiedKFold().split(X, Y))


def test_silhouette_is_measured_on_all_columns_as_the_pipeline_scales_them():
    X = load_wine().data
    model = make_pipeline(StandardScaler(), KMEANS)
    curve = compute_curve(model, X, sweep=Dropping([2], draws=1), cv="none")
    clusters = model.fit_predict(X[:, curve.subset(2, 0)])
    assert curve.scorer == "silhouette"
    assert curve.primary.mean()[0] == pytest.approx(
        silhouette_score(StandardScaler().fit_transform(X), clusters)
    )


def test_one_feature_of_noise_has_no_silhouette():
    noise = np.random.default_rng(0).standard_normal((200, 20))
    assert compute_curve(KMEANS, noise, sweep=Dropping([1], draws=2)).primary.mean()[0] < 0.05


def test_matched_accuracy_gives_each_class_one_cluster():
    assert matched_accuracy(list("aaaabb"), [0, 0, 1, 1, 2, 2]) == 4 / 6


def test_one_cluster_is_undefined_and_the_others_stand():
    with pytest.warns(FitFailedWarning, match="silhouette is undefined"):
        curve = compute_curve(KMEANS, X, sweep=Validation("n_clusters", [1, 2, 3]), cv="shuffled")
    assert list(np.isnan(curve.primary.mean())) == [True, False, False]


def test_a_clusterer_that_cannot_predict_is_scored_on_its_own_rows():
    model = AgglomerativeClustering(3)
    with pytest.raises(ConfigError, match="cv=none"):
        compute_curve(model, X, Y)
    curve = compute_curve(model, X, Y, sweep=NoSweep(), cv="none")
    assert curve.primary.mean()[0] == pytest.approx(adjusted_rand_score(Y, model.fit_predict(X)))


@pytest.mark.parametrize(
    ("y", "scoring", "offer"),
    [(None, "adjusted_rand_score", "scoring=silhouette"), (Y, "accuracy", "matched_accuracy")],
)
def test_scorers_that_do_not_suit_clusters_are_refused(y, scoring, offer):
    with pytest.raises(ConfigError, match=offer):
        compute_curve(KMEANS, X, y, scoring=scoring)

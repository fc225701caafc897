import mlflow
import numpy as np
import pytest
from scipy import sparse, stats
from scipy.special import softmax
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from fdc_tracking import (
    Dataset,
    Dropping,
    FdcError,
    MaxCorrelationClassifier,
    NoSweep,
    PoissonBayes,
    PoissonNB,
    compute_curve,
    load_dataset,
    summarize,
)
from fdc_tracking.default_model import advice_for


@pytest.fixture
def counts():
    rng = np.random.default_rng(0)
    y = rng.choice(4, 120, p=[0.1, 0.2, 0.3, 0.4])
    return rng.poisson(rng.uniform(1, 6, (4, 9))[y]), y


def class_means(X, y):
    return np.array([X[y == label].mean(axis=0) for label in np.unique(y)])


@parametrize_with_checks([MaxCorrelationClassifier(), PoissonNB(), PoissonBayes()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_decisions_are_pearson_correlations_with_the_class_means(counts):
    X, y = counts
    expected = np.corrcoef(X, class_means(X, y))[: len(X), len(X) :]
    model = MaxCorrelationClassifier().fit(X, y)
    np.testing.assert_allclose(model.decision_function(X), expected, atol=1e-12)
    np.testing.assert_array_equal(model.predict(X), expected.argmax(axis=1))


def test_an_undefined_correlation_is_zero_and_the_first_class_wins(counts):
    X, y = counts
    constant = np.array([[0.1] * 9, [1e12 / 3] * 9, [0.3] * 8 + [0.1 + 0.2]])
    model = MaxCorrelationClassifier().fit(X, y)
    assert not model.decision_function(constant).any()
    assert not model.predict(constant).any()
    assert not MaxCorrelationClassifier().fit(X[:, :1], y).predict(X[:, :1]).any()


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (0.1, 0.7), (1e-9, 0), (np.pi, 1e4)])
def test_two_features_give_the_first_class_that_slopes_as_the_row_does(counts, scale, shift):
    X, y = counts[0][:, 2:4], counts[1]
    expected = np.sign(np.diff(X) * np.diff(class_means(X, y)).T)
    assert len(np.unique(expected.argmax(axis=1))) == 2
    model = MaxCorrelationClassifier().fit(X * scale + shift, y)
    np.testing.assert_array_equal(model.decision_function(X * scale + shift), expected)
    np.testing.assert_array_equal(model.predict(X * scale + shift), expected.argmax(axis=1))


@pytest.mark.parametrize("fit_prior", [True, False])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_probabilities_follow_bayes_rule_on_poisson_counts(counts, fit_prior, container):
    X, y = counts
    joint = stats.poisson.logpmf(X[:, None], class_means(X, y)).sum(axis=2)
    expected = softmax(joint + fit_prior * np.log(np.bincount(y)), axis=1)
    model = PoissonNB(fit_prior).fit(container(X), y)
    np.testing.assert_allclose(model.predict_proba(container(X)), expected, rtol=1e-9)


def test_a_count_from_a_silent_neuron_does_not_rule_its_class_out():
    model = PoissonNB().fit([[20, 0], [22, 0], [18, 0], [2, 1], [4, 1]], list("aaabb"))
    assert model.rates_[0, 1] == 1 / 4
    assert model.predict([[20, 1]]) == ["a"]


def test_equal_likelihoods_go_to_the_first_class_whatever_the_rounding():
    X = [[0.1, 0.2], [0.15, 0.15]]  # in floating point, the first sum is the larger
    assert PoissonNB(fit_prior=False).fit(np.multiply(X, 11), [0, 1]).predict([[0, 0]]) == [0]
    assert PoissonNB().fit(X, [0, 1]).predict([[0, 0]]) == [0]


def test_negative_counts_are_refused_in_fitting_and_in_predicting(counts):
    X, y = counts
    with pytest.raises(FdcError, match=r"needs counts.*preprocess=none"):
        PoissonNB().fit(X - 1, y)
    with pytest.raises(FdcError, match="needs counts"):
        PoissonNB().fit(X, y).predict(X - 1)


@pytest.mark.parametrize(
    ("name", "plain"),
    [
        ("max_correlation", make_pipeline(StandardScaler(), MaxCorrelationClassifier())),
        ("poisson_nb", PoissonNB()),
    ],
)
@pytest.mark.stress
def test_the_command_logs_a_model_that_loads_and_predicts(finished, name, plain):
    run = finished("dataset=spikes", f"estimator={name}", "sweep=none", "refit=true")
    data = load_dataset("spikes")
    model = mlflow.pyfunc.load_model(f"{run.info.artifact_uri}/model")
    np.testing.assert_array_equal(model.predict(data.X), plain.fit(data.X, data.y).predict(data.X))
    assert run.info.run_name.startswith(name)


def test_the_command_says_why_scaled_counts_are_refused(fdc):
    outcome = fdc("dataset=iris", "estimator=poisson_nb", "preprocess=scale", "sweep.draws=1")
    assert outcome.code != 0
    assert "needs counts" in outcome.err


def place_cells(n_targets, seed=0):
    """Counts of 12 cells with Gaussian fields, on a track whose middle is never visited."""
    rng = np.random.default_rng(seed)
    places = rng.uniform(0, 30, (300, n_targets)) + rng.choice([0, 70], (300, 1))
    distances = np.linalg.norm(places[:, None] - rng.uniform(0, 100, (12, n_targets)), axis=2)
    return rng.poisson(6 * np.exp(-((distances / 25) ** 2))), places


def likeliest_centres(X, bins, centres, rows):
    visited = np.unique(bins, axis=0)
    members = [X[(bins == each).all(axis=1)] for each in visited]
    rates = np.array([np.where(m.any(axis=0), m.mean(axis=0), 1 / (len(m) + 1)) for m in members])
    likelihoods = stats.poisson.logpmf(rows[:, None], rates).sum(axis=2)
    return centres(visited[likelihoods.round(9).argmax(axis=1)])


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("n_targets", [1, 2])
def test_a_position_is_the_centre_of_the_likeliest_visited_bin(n_targets, container):
    X, places = place_cells(n_targets)
    found = stats.binned_statistic_dd(places[:200], None, "count", 8, expand_binnumbers=True)
    edges, bins = np.array(found.bin_edges), found.binnumber.reshape(n_targets, -1).T
    low, width = edges[:, 0], edges[:, 1] - edges[:, 0]
    expected = likeliest_centres(X[:200], bins, lambda at: low + (at - 0.5) * width, X[200:])
    model = PoissonBayes(8).fit(container(X[:200]), places[:200].squeeze())
    np.testing.assert_allclose(model.predict(container(X[200:])), expected.squeeze())
    assert len(model.centres_) == np.count_nonzero(found.statistic) < 8**n_targets


@pytest.mark.parametrize("shortcuts", [True, False])
@pytest.mark.parametrize("lowest", [0, -180])
def test_the_bins_of_an_angle_go_round_the_circle(lowest, shortcuts):
    rng = np.random.default_rng(0)
    angles = rng.integers(0, 360, 300) + lowest  # whole degrees, so some lie on an edge
    X = rng.poisson(np.exp(2 * np.cos(np.radians(angles[:, None] - np.arange(0, 360, 40)))))
    bins = angles[:200, None] % 360 // 30
    expected = likeliest_centres(X[:200], bins, lambda at: 30 * at[:, 0] + 15, X[200:])
    misses = np.abs((expected - angles[200:] + 180) % 360 - 180)
    curve = compute_curve(
        PoissonBayes(12),
        Dataset(X, angles, circular="degrees"),
        sweep=Dropping([9]),
        cv=[(np.arange(200), np.arange(200, 300))],
        scoring=["neg_median_absolute_error", "neg_mean_absolute_error"],
        shortcuts=shortcuts,
    )
    assert curve.evaluation.evaluator == ("poisson_bayes" if shortcuts else "refit")
    scores = [-scores.mean()[0] for scores in curve.scores.values()]
    assert scores == pytest.approx([np.median(misses), misses.mean()])


@pytest.mark.parametrize("bins", [0, 2.5, True, "many"])
def test_bins_must_be_a_count(bins):
    with pytest.raises(ValueError, match="bins must be a whole number"):
        PoissonBayes(bins).fit(*place_cells(2))


@pytest.mark.parametrize(("name", "pixels"), [("poisson_bayes", 17.719854), ("auto", 37.018717)])
def test_the_error_on_a_real_linear_track(name, pixels, real_data):
    keys = {"target": "x", "bin": 0.25, "trials": "trials", "groups": "id"}
    data = load_dataset(real_data("linear_track.nwb"), **keys)
    curve = compute_curve(name, data, sweep=NoSweep(), scoring="neg_median_absolute_error")
    assert -curve.primary.mean()[0] == pytest.approx(pixels, abs=1e-6)


@pytest.mark.parametrize(
    ("file", "target", "name", "is_offered"),
    [
        ("linear_track.nwb", "x", "auto", True),
        ("linear_track.nwb", "x", "ridge_cv", False),
        ("linear_track.nwb", "speed", "auto", False),
        ("A2929-200711.nwb", "ry", "auto", True),
    ],
)
def test_it_is_offered_for_the_default_model_on_a_place(file, target, name, is_offered, real_data):
    data = load_dataset(real_data(file), target=target, bin=2)
    curve = compute_curve(name, data, sweep=NoSweep(), scoring="neg_median_absolute_error")
    summary = summarize(curve)
    assert any("seldom linear" in note for note in summary.notes) == is_offered
    assert any("estimator=poisson_bayes" in each for each in summary.advice) == is_offered


def test_it_is_not_offered_for_features_that_are_no_counts():
    X, places = place_cells(2)
    advice = [advice_for(Dataset(values, places, spatial=True)) for values in (X, X / 3, X - 1)]
    assert list(map(bool, advice)) == [True, False, False]

"""Too many failed fits give no curve, and no setting of ``sklearn.set_config`` changes one."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context, get_config
from sklearn.base import is_classifier
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_wine
from sklearn.exceptions import FitFailedWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_score, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fdc_tracking as fdc
from fdc_tracking import Dropping, Learning, NoSweep, Validation, compute_curve
from fdc_tracking.errors import FdcError, FitError
from tests.compute.shortcuts.cases import ESTIMATORS, population

WINE = load_wine(return_X_y=True)


class Fussy(GaussianNB):
    def __init__(self, columns=99, rows=999, odd_rows=True):
        super().__init__()
        self.columns, self.rows, self.odd_rows = columns, rows, odd_rows

    def fit(self, X, y):
        is_odd = len(X) % 2 and not self.odd_rows and X.shape[1] > 1
        if X.shape[1] > self.columns or len(X) > self.rows or is_odd:
            raise ValueError("that is too much")
        return super().fit(X, y)


@pytest.mark.parametrize(
    ("model", "sweep"),
    [
        (Fussy(columns=1), Dropping(draws=2)),
        (Fussy(columns=1), Dropping([1, 13], draws=2)),
        (Fussy(rows=20), Learning(draws=1)),
        (Fussy(odd_rows=False), Dropping(draws=2)),  # two folds of five, but at every size
    ],
)
def test_a_curve_that_mostly_fails_is_an_error_with_the_cause(model, sweep):
    with pytest.raises(FitError, match=r"fits of Fussy failed.*that is too much"):
        compute_curve(model, *WINE, sweep=sweep)


@pytest.mark.parametrize(
    ("model", "sweep"),
    [(Fussy(columns=11), Dropping(draws=2)), (Fussy(), Validation("columns", [1, 2, 3, 13]))],
)
def test_a_few_holes_or_a_bold_grid_only_warn(model, sweep):
    with pytest.warns(FitFailedWarning, match="that is too much"):
        assert compute_curve(model, *WINE, sweep=sweep).primary.complete().any()


def test_the_scores_outlive_a_final_model_that_fails():
    with pytest.raises(FitError, match="the final model has no score") as caught:
        compute_curve(Fussy(rows=170), *WINE, sweep=NoSweep(), refit=True)
    assert caught.value.curve.primary.complete().all()


UNUSUAL = {
    "assume_finite": True,
    "working_memory": 1,
    "print_changed_only": False,
    "pairwise_dist_chunk_size": 20,
    "enable_cython_pairwise_dist": False,
    "transform_output": "pandas",
    "enable_metadata_routing": True,
    "skip_parameter_validation": True,
    "sparse_interface": "sparray",
}
RNG = np.random.default_rng(0)
VALUES, Y = population(RNG, LogisticRegression(), n_columns=4)
X = pd.DataFrame(VALUES, columns=list("abcd"), index=RNG.permutation(90))
WEIGHTS = RNG.exponential(size=90)
SWEEP = fdc.Dropping([2, 4], draws=2)


def scaled(*steps):
    return make_pipeline(SimpleImputer(), StandardScaler(), *steps)


def assert_unchanged(*arguments, **options):
    usual = fdc.compute_curve(*arguments, cv=3, **options)
    with config_context(**UNUSUAL):
        curve = fdc.compute_curve(*arguments, cv=3, **options)
        assert get_config().items() >= UNUSUAL.items()
    pd.testing.assert_frame_equal(curve.table(), usual.table())
    assert (curve.model, curve.evaluation.evaluator) == (usual.model, usual.evaluation.evaluator)
    assert not curve.failures
    return curve, usual


@pytest.mark.parametrize("name", ESTIMATORS)
def test_each_shortcut(name):
    model = ESTIMATORS[name]
    model = (
        make_pipeline(SimpleImputer(), model) if name.endswith(("_nb", "_bayes")) else scaled(model)
    )
    assert_unchanged(model, X, Y if is_classifier(model) else Y + VALUES[:, 0], sweep=SWEEP)


@pytest.mark.parametrize(
    ("model", "sweep"),
    [
        (scaled(fdc.SelectivePCA([0, 1], 1), LogisticRegression()), SWEEP),
        (scaled(LogisticRegression()), fdc.Elimination()),
        (scaled(LogisticRegression()), fdc.Outage([2, 4], draws=2)),
        (scaled(fdc.MaxCorrelationClassifier()), fdc.Forward(4)),
    ],
)
def test_other_sweeps_and_their_final_models(model, sweep):
    data = fdc.Dataset(VALUES, Y, weights=WEIGHTS)
    curve, usual = assert_unchanged(model, data, sweep=sweep, refit=True, select=4, n_jobs=1)
    with config_context(transform_output="pandas"):
        predicted = curve.final.estimator.predict(VALUES)
    assert list(predicted) == list(usual.final.estimator.predict(VALUES))


def test_clusters():
    assert_unchanged(scaled(KMeans(3, random_state=0)), X, sweep=SWEEP)


@pytest.mark.parametrize("shortcuts", [True, False])
def test_ties_among_neighbours(shortcuts):
    counts = np.random.default_rng(0).integers(2, size=(90, 4)).astype(float)
    model = KNeighborsClassifier(algorithm="brute")
    assert_unchanged(model, counts, Y, sweep=SWEEP, shortcuts=shortcuts)


def test_a_fit_that_should_fail_still_does():
    with config_context(**UNUSUAL), pytest.raises(FdcError, match="alpha"):
        fdc.compute_curve(Ridge(-1), X, Y, sweep=fdc.NoSweep())


def test_a_pipeline_may_rely_on_pandas_output():
    by_name = make_column_transformer(("passthrough", ["a", "c"]))
    model = scaled(by_name, LogisticRegression())
    with config_context(transform_output="pandas"):
        curve = fdc.compute_curve(model, X, Y, sweep=fdc.NoSweep())
        assert curve.primary.by_fold()[0] == pytest.approx(cross_val_score(model, X, Y))


def test_weights_go_where_routing_asks_for_them():
    with config_context(enable_metadata_routing=True):
        steps = (StandardScaler(), Ridge(30).set_score_request(sample_weight=True))
        model = make_pipeline(*(step.set_fit_request(sample_weight=True) for step in steps))
        curve = fdc.compute_curve(model, fdc.Dataset(X, Y, weights=WEIGHTS), sweep=fdc.NoSweep())
        expected = cross_validate(model, X, Y, params={"sample_weight": WEIGHTS})["test_score"]
    assert curve.primary.by_fold()[0] == pytest.approx(expected)


def test_the_commands_own_steps_on_sparse_features(own_module):
    sparse.save_npz("X.npz", sparse.csr_array(VALUES))
    source = "from scipy.sparse import load_npz\ndef data(): return load_npz('X.npz'), {}"
    own_module("lab", source.format(Y.tolist()))
    settings = {"dataset": {"_target_": "lab.data"}, "sweep": "none", "estimator": "logistic"}
    model = make_pipeline(StandardScaler(with_mean=False), LogisticRegression(max_iter=1000))
    with config_context(**UNUSUAL):
        curve = fdc.run(settings | {"tracking.uri": "sqlite:///mlflow.db"}).curve
    assert curve.primary.by_fold()[0] == pytest.approx(cross_val_score(model, VALUES, Y))

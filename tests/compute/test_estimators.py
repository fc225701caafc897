"""An estimator's description, and the memory that it is sure to need."""

import subprocess
import sys

import numpy as np
import psutil
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import VotingClassifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from xgboost import XGBClassifier

from fdc_tracking import Dataset, Dropping, Learning, Outage
from fdc_tracking.compute import estimators
from fdc_tracking.compute.engine import prepare
from fdc_tracking.compute.estimators import describe
from fdc_tracking.decoders import ridge_classifier_cv, shrunk_lda
from fdc_tracking.errors import ConfigError

TEXT = make_column_transformer((OneHotEncoder(), make_column_selector(dtype_exclude="number")))


@pytest.mark.parametrize(
    ("model", "line"),
    [
        (SVC(C=10), "SVC(C=10)"),
        (make_pipeline(TEXT, SVC()), "OneHotEncoder on some columns → SVC()"),
        (
            make_pipeline(FunctionTransformer(np.log1p), SVC()),
            "FunctionTransformer(func=log1p) → SVC()",
        ),
        (RidgeCV(np.logspace(-3, 6, 10)), "RidgeCV(alphas=[0.001, ..., 1000000.0])"),
        (SVC(random_state=np.random.RandomState(0)), "SVC(random_state=RandomState)"),
        (XGBClassifier(max_depth=2), "XGBClassifier(max_depth=2)"),
        (
            GridSearchCV(SVC(), {"C": [1, 2]}),
            "GridSearchCV(estimator=SVC(), param_grid={'C': [1, 2]})",
        ),
        (
            VotingClassifier([("a", SVC()), ("b", LogisticRegression())]),
            "VotingClassifier(estimators=[SVC, LogisticRegression])",
        ),
    ],
)
def test_a_model_is_one_readable_line(model, line):
    assert describe(model).description == line


RNG = np.random.default_rng(0)
WIDE = Dataset(RNG.random((20, 30_000)), np.arange(20) % 2)
TALL = Dataset(RNG.random((40_000, 2)), RNG.random(40_000))
ALL_SIZES, FEW_COLUMNS = Dropping(draws=1), Dropping([10, 100], draws=1)


@pytest.fixture
def small_container(monkeypatch, tmp_path):
    limits = [tmp_path / name for name in ("absent", "unlimited", "limited")]
    limits[1].write_text("max\n", encoding="ascii")
    limits[2].write_text("2000000000\n", encoding="ascii")
    monkeypatch.setattr("fdc_tracking.data.limits.CGROUP_LIMITS", limits)


@pytest.mark.parametrize(
    ("estimator", "data", "sweep", "options", "named"),
    [
        (make_pipeline(StandardScaler(), shrunk_lda()), WIDE, ALL_SIZES, {}, "30,000 columns"),
        (LinearDiscriminantAnalysis(solver="eigen"), WIDE, ALL_SIZES, {}, "ridge_classifier_cv"),
        (shrunk_lda(), WIDE, Outage([10], draws=1), {}, "can have 2.0 GB"),
        (shrunk_lda(), WIDE, FEW_COLUMNS, {"refit": True}, "30,000 columns"),
        (KernelRidge(), TALL, ALL_SIZES, {}, "20,000 rows.*ridge_cv"),
    ],
)
@pytest.mark.usefixtures("small_container")
def test_a_model_that_cannot_fit_is_refused(estimator, data, sweep, options, named):
    with pytest.raises(ConfigError, match=named):
        prepare(estimator, data, sweep, cv=2, **options)


@pytest.mark.parametrize(
    ("estimator", "data", "sweep"),
    [
        (ridge_classifier_cv(), WIDE, ALL_SIZES),
        (LinearDiscriminantAnalysis(), WIDE, ALL_SIZES),
        (make_pipeline(PCA(5), shrunk_lda()), WIDE, ALL_SIZES),
        (shrunk_lda(), WIDE, FEW_COLUMNS),
        (KernelRidge(), TALL, Learning([100, 1000])),
    ],
)
@pytest.mark.usefixtures("small_container")
def test_a_model_whose_matrices_stay_small_is_not(estimator, data, sweep):
    assert prepare(estimator, data, sweep, cv=2).plan.x


def test_the_limit_is_no_more_than_the_machine_has():
    assert 0 < estimators.memory_limit() <= psutil.virtual_memory().total


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux holds a process to ulimit -v")
def test_the_limit_is_what_is_left_of_the_address_space():
    script = (
        "import psutil, resource; from fdc_tracking.compute.estimators import memory_limit;"
        "cap = psutil.Process().memory_info().vms + 10**8;"
        "resource.setrlimit(resource.RLIMIT_AS, (cap, cap)); print(memory_limit())"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert int(printed) == pytest.approx(10**8, rel=0.1)

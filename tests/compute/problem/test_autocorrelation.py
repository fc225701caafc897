import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.signal import lfilter
from sklearn.dummy import DummyClassifier, DummyRegressor

from fdc_tracking import NoSweep, compute_curve
from fdc_tracking.curve.storage import read_curve_files, write_curve_files

RNG = np.random.default_rng(0)
X = lfilter([1], [1, -0.6], RNG.standard_normal((6000, 8)), axis=0)
BLOCKS = np.arange(6000) // 2000


def rows_of(X, y=BLOCKS, model=DummyClassifier, **options):
    return compute_curve(model(), X, y, sweep=NoSweep(), n_jobs=1, **options).rows


def test_the_factor_is_bartletts():
    assert rows_of(X).order.drift == pytest.approx((1 + 0.6) / (1 - 0.6), rel=0.1)
    assert rows_of(X, RNG.permutation(BLOCKS)).order.drift == pytest.approx(1, abs=0.1)
    both = rows_of(X[:, 1:], X[:, 0], DummyRegressor).order.drift
    assert both == pytest.approx((1 + 0.36) / (1 - 0.36), rel=0.1)


def test_differences_between_classes_are_no_drift():
    shifted = RNG.standard_normal(X.shape) + 5 * BLOCKS[:, None]
    assert rows_of(shifted).order.drift == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X * np.logspace(-200, 200, 8),
        lambda X: X + 1e6,
        sparse.csr_array,
        lambda X: X[:, :, None],
        lambda X: pd.DataFrame(X).assign(text="a", dead=1.0, empty=np.nan).rename(columns=str),
    ],
)
def test_the_factor_depends_on_neither_unit_nor_form(change):
    assert rows_of(change(X)).order.drift == pytest.approx(rows_of(X).order.drift, abs=0.002)


def test_drift_within_whole_groups_does_not_count():
    groups = np.arange(6000) // 60
    assert rows_of(X, groups=groups, cv="shuffled").order.drift < 1.5


@pytest.mark.parametrize(
    ("cv", "blocks", "shuffled", "few"),
    [("auto", 4, False, True), ("auto", 5, False, False), ("shuffled", 5, True, False)],
)
def test_folds_that_mix_neighbours_are_told(cv, blocks, shuffled, few):
    order = rows_of(X, np.arange(6000) * 2 * blocks // 6000 % 2, cv=cv).order
    assert (order.shuffled, order.few_blocks) == (shuffled, few)


def test_the_targets_digest_leaves_out_the_features():
    assert rows_of(X[:, :2]).target_digest == rows_of(X).target_digest
    assert rows_of(X, BLOCKS[::-1]).target_digest != rows_of(X).target_digest


def test_the_facts_are_stored(tmp_path):
    options = {"sweep": NoSweep(), "scoring": "neg_mean_absolute_error", "n_jobs": 1}
    curve = compute_curve(DummyRegressor(), X[:, 1:], X[:, 0], **options)
    write_curve_files(curve, tmp_path)
    stored = read_curve_files(tmp_path)
    assert stored.rows == curve.rows
    assert len(stored.rows.constants[curve.scorer]) == 5

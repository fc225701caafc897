from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.answers.drift import WITH_SIGNAL, WITHOUT_SIGNAL, blocks, share_with_signal
from fdc_tracking import NoSweep, compute_curve, load_dataset, summarize
from fdc_tracking.curve import Order
from tests.analysis.curves import unswept

RNG = np.random.default_rng(0)
X, NOISE = RNG.standard_normal((400, 4)), RNG.standard_normal(400)


def summary_of(model, X, y, **options):
    return summarize(compute_curve(model, X, y, sweep=NoSweep(), n_jobs=1, **options))


@pytest.mark.parametrize(
    "case",
    ["walks, absolute error", "walks, pooled_r2", "walks, cv=shuffled", "three blocks"],
)
def test_drift_is_no_signal(case):
    assert share_with_signal(WITHOUT_SIGNAL[case], range(10)) <= 0.1


@pytest.mark.parametrize("case", ["walks that carry the target", "three blocks, independent rows"])
def test_real_signal_is_kept(case):
    assert share_with_signal(WITH_SIGNAL[case], range(5)) >= 0.8


@pytest.mark.parametrize("name", ["iris", "wine"])
@pytest.mark.parametrize("cv", ["auto", "shuffled"])
def test_data_that_is_sorted_by_class_keeps_its_signal(name, cv):
    assert summary_of(LinearDiscriminantAnalysis(), load_dataset(name), None, cv=cv).beats_chance


@pytest.mark.parametrize(
    ("order", "beats"),
    [
        (Order(drift=2.5, few_blocks=True), True),
        (Order(drift=2.6, few_blocks=True), False),
        (Order(drift=2.6, shuffled=True), False),
        (Order(drift=50), True),
    ],
)
def test_the_margin_is_multiplied_by_bartletts_factor_where_folds_mix(order, beats):
    # 2.5 standard errors of a coin on 1,000 rows are 0.0395, which the gain holds 2.53 times.
    assert summarize(unswept(0.6, baseline=0.5, order=order)).beats_chance == beats


def test_no_score_on_shuffled_folds_of_a_strong_drift_shows_signal():
    curve = unswept(1.0, baseline=0.5, rows=100_000, order=Order(drift=5, shuffled=True))
    assert not summarize(curve).beats_chance


@pytest.mark.parametrize(("cv", "way_out"), [("auto", "more blocks"), ("shuffled", "cv=kfold")])
def test_drift_is_named_with_its_way_out(cv, way_out):
    summary = summarize(blocks(0, cv=cv))
    (_, note), (advice,) = summary.notes, summary.advice
    assert "drift can pass for signal" in note
    assert (way_out in note, way_out in advice) == (False, True)


def test_an_error_must_beat_the_best_constant_of_each_fold():
    curve = unswept(-5, scorer="neg_mean_absolute_error", baseline=-10)
    rows = replace(curve.rows, constants={curve.scorer: (-4.0,) * 5})
    assert summarize(curve).beats_chance
    assert summarize(replace(curve, rows=rows)).sentence == (
        "The model is not shown to beat chance: its best score is mean absolute error 5.00, "
        "against 4.00 for the best constant of each fold."
    )


def test_rare_classes_are_sent_to_another_scorer():
    y = X[:, 0] + 1.5 * NOISE > 3
    assert "scoring=balanced_accuracy" in summary_of(LogisticRegression(), X, y).advice[0]
    assert summary_of(LogisticRegression(), X, y, scoring="roc_auc").beats_chance


def test_sorted_but_independent_rows_are_sent_to_shuffling():
    y = X[:, 0] + 0.5 * NOISE
    rows = X[y.argsort()], np.sort(y)
    assert "cv=shuffled" in summary_of(Ridge(), *rows, cv="kfold").advice[0]
    assert summary_of(Ridge(), *rows, cv="shuffled").beats_chance
    iris = summary_of(LinearDiscriminantAnalysis(), *load_iris(return_X_y=True), cv=KFold(3))
    assert "cv=shuffled" in iris.advice[0]


def test_tiny_values_are_sent_to_scaling():
    rows = X * 1e-12, X[:, 0] + NOISE
    assert "preprocess=scale" in summary_of(Ridge(), *rows).advice[0]
    assert summary_of(make_pipeline(StandardScaler(), Ridge()), *rows).beats_chance


def test_groups_that_differ_are_sent_to_pooling():
    groups = np.arange(400) // 40
    y = 10 * RNG.standard_normal(10)[groups] + NOISE
    rows, options = (X + y[:, None] / 4, y), {"groups": groups, "cv": 10}
    assert "scoring=pooled_r2" in summary_of(Ridge(), *rows, **options).advice[0]
    assert summary_of(Ridge(), *rows, scoring="pooled_r2", **options).beats_chance


def test_plain_noise_gets_no_advice():
    for model, y in ((Ridge(), NOISE), (LinearDiscriminantAnalysis(), NOISE > 0)):
        summary = summary_of(model, X, y)
        (note,) = summary.notes
        assert (note.startswith("Do not plan on this result."), summary.advice) == (True, ())

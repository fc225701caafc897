"""Which class a score is about, and where that is said."""

import re
from functools import partial

import numpy as np
import pytest
from sklearn import metrics
from sklearn.datasets import load_breast_cancer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.metrics import make_scorer
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB

import fdc_tracking as fdc
from fdc_tracking.report.curves import report_curve, summarize

FEATURES, CODE = load_breast_cancer(return_X_y=True)
X, Y = FEATURES[:, :4], np.array(["fault", "normal"])[CODE]
SWEEP = fdc.Dropping(draws=2)


def hits(y, predicted, pos_label="normal"):
    return np.mean(predicted[y == pos_label] == pos_label)


def recall_curve(model, sweep=SWEEP, **options):
    return fdc.compute_curve(model, X, Y, sweep=sweep, cv=3, scoring="recall", **options)


@pytest.mark.parametrize(("y", "positive"), [(Y, "fault"), (CODE, 0)])
@pytest.mark.parametrize(
    ("function", "options"),
    [
        (metrics.recall_score, {}),
        (metrics.fbeta_score, {"beta": 2}),
        (metrics.average_precision_score, {"response_method": "predict_proba"}),
        (
            metrics.average_precision_score,
            {"response_method": ("decision_function", "predict_proba")},
        ),
        (
            metrics.brier_score_loss,
            {"response_method": "predict_proba", "greater_is_better": False},
        ),
        (hits, {}),
    ],
)
def test_positive_label_reaches_a_made_scorer(function, options, y, positive):
    scoring = make_scorer(function, **options)
    curve = fdc.compute_curve(
        LDA(), X, y, sweep=fdc.NoSweep(), scoring=scoring, positive_label=positive
    )
    told = make_scorer(function, pos_label=positive, **options)
    assert curve.primary.by_fold()[0] == pytest.approx(cross_val_score(LDA(), X, y, scoring=told))
    assert f"(class {positive})" in fdc.summarize(curve).sentence
    assert curve.primary.baseline is not None


@pytest.mark.parametrize(
    ("scoring", "named"),
    [
        (make_scorer(metrics.recall_score, pos_label="normal", zero_division=0), "normal"),
        (make_scorer(partial(metrics.recall_score, pos_label="normal")), "normal"),
        (metrics.get_scorer("f1_macro"), None),
        (make_scorer(metrics.cohen_kappa_score), None),
    ],
)
def test_a_scorer_with_its_own_class_or_none_is_left_alone(scoring, named):
    curve = fdc.compute_curve(
        LDA(), X, Y, sweep=fdc.NoSweep(), scoring=scoring, positive_label="fault"
    )
    assert curve.primary.by_fold()[0] == pytest.approx(
        cross_val_score(LDA(), X, Y, scoring=scoring)
    )
    assert curve.metric.positive_class == named


def test_weights_reach_a_made_scorer_along_with_its_class():
    weights = np.random.default_rng(0).exponential(size=len(Y))
    options = {"scoring": make_scorer(metrics.recall_score), "positive_label": "fault"}
    data = fdc.Dataset(X, Y, weights=weights)
    curve = fdc.compute_curve(GaussianNB(), data, sweep=fdc.NoSweep(), **options)
    train, valid = next(StratifiedKFold().split(X, Y))
    predicted = GaussianNB().fit(X[train], Y[train], weights[train]).predict(X[valid])
    assert curve.primary.by_fold()[0, 0] == pytest.approx(
        metrics.recall_score(Y[valid], predicted, pos_label="fault", sample_weight=weights[valid])
    )


def assert_named(sentences, name):
    with_a_score = [sentence for sentence in sentences if re.search(r"\b0\.\d", sentence)]
    assert with_a_score
    assert [each for each in with_a_score if f"recall (class {name})" not in each] == []


@pytest.mark.parametrize(
    ("sweep", "options"),
    [
        (SWEEP, {"holdout": 0.2, "refit": True}),
        (fdc.Forward(3), {"goal": 0.7}),
        (fdc.Each(), {}),
        (fdc.NoSweep(), {"goal": 0.7, "chance": {"name": "permute", "draws": 5}}),
        (fdc.Learning([50, 100, 200], 2), {}),
    ],
)
def test_sentences_and_the_plot_name_the_class(sweep, options, ax):
    curve = recall_curve(LDA(), sweep, positive_label="fault", **options)
    assert_named(report_curve(summarize(curve)).sentences, "fault")
    fdc.plot_curve(curve, ax)
    assert "Recall (class fault)" in (ax.get_xlabel(), ax.get_ylabel())


def test_comparisons_and_pools_name_the_default_class(ax):
    curves = [recall_curve(model) for model in (LDA(), GaussianNB())]
    comparison, pooled = fdc.compare(curves), fdc.pool(curves)
    assert_named(comparison.verdicts, "normal")
    assert_named(pooled.sentences, "normal")
    assert fdc.plot_comparison(comparison, ax).get_ylabel() == "Recall (class normal)"
    assert fdc.plot_pool(pooled).get_ylabel() == "Recall (class normal)"


def test_curves_about_different_classes_say_which_is_whose():
    curves = {"a": recall_curve(LDA()), "b": recall_curve(LDA(), positive_label="fault")}
    for sentences in (fdc.compare(curves).verdicts, fdc.pool(curves).sentences):
        assert_named(sentences, "fault or normal")
        assert "The positive class is normal for a." in sentences
        assert "The positive class is fault for b." in sentences

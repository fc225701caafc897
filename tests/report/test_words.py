"""What people read: scorers in words, errors as positive numbers, and their own noun."""

import re
from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import get_scorer_names

from fdc_tracking import (
    Dropping,
    Each,
    Forward,
    Learning,
    NoSweep,
    Time,
    Validation,
    compare,
    compute_curve,
    load_dataset,
    plot_comparison,
    plot_curve,
    plot_pool,
    pool,
)
from fdc_tracking.curve import Metric
from fdc_tracking.report.comparisons import report_comparison
from fdc_tracking.report.curves import report_curve, summarize
from fdc_tracking.report.pools import report_pool
from fdc_tracking.wording import counted, number
from tests.analysis.curves import make_curve
from tests.plots.reading import legend

DATA = replace(load_dataset("diabetes", noun="assays"), times=[0] * 5 + [1] * 5)
SWEEPS = [
    Dropping(draws=3),
    Forward(3),
    Each(),
    NoSweep(),
    Time(),
    Learning(draws=1),
    Validation("alpha", [0.01, 0.1, 10]),
]
NEGATIVE = re.compile(r"neg_|(?<![\w.])[-−][1-9]\d\b")  # each error here is from 10 to 99


def errors(sweep, alpha=0.1, **options):
    scoring = "neg_mean_absolute_error"
    return compute_curve(Ridge(alpha), DATA, sweep=sweep, scoring=scoring, cv=3, **options)


def cells(*tables):
    return [
        cell for table in tables if table for row in (table.header, *table.rows) for cell in row
    ]


def assert_positive(ax, *texts):
    upright = ax.get_xlabel() == "Mean absolute error"
    assert upright or ax.get_ylabel() == "Mean absolute error"
    low, high = ax.get_xlim() if upright else ax.get_ylim()
    assert 0 < low < high
    assert not NEGATIVE.search(" | ".join([*texts, *legend(ax)]))


@pytest.mark.parametrize("sweep", SWEEPS, ids=lambda sweep: type(sweep).__name__)
def test_an_error_is_positive_wherever_it_is_read_and_negative_where_it_is_stored(sweep, ax):
    curve = errors(sweep, holdout=20, refit=True, chance={"name": "permute", "draws": 2})
    report = report_curve(summarize(curve, goal=55))
    plot_curve(curve, ax, goal=55)
    assert_positive(ax, *report.sentences, *cells(report.overview, report.planning))
    assert report.metrics["best_score"] < 0
    assert (report.tables["curve"]["valid_mean"] < 0).all()


@pytest.mark.parametrize("sweep", [SWEEPS[0], NoSweep()], ids=["curves", "single scores"])
def test_so_it_is_among_several_runs(sweep, ax):
    curves = {name: errors(sweep, alpha) for name, alpha in zip("abc", (0.01, 1, 9), strict=True)}
    comparison, pooled = compare(curves, 55), pool(curves, 55)
    for report, draw in (
        (report_comparison(comparison), lambda: plot_comparison(comparison, ax)),
        (report_pool(pooled), lambda: plot_pool(pooled, ax)),
    ):
        ax.clear()
        scores = [sentence.partition("a difference of")[0] for sentence in report.sentences]
        assert_positive(draw(), *scores, *cells(report.overview))


def test_a_wild_error_is_marked_above_the_axis(ax):
    curve = make_curve([1, 2, 3], [-9000, -6, -4], scorer="neg_mean_squared_error", baseline=-10)
    plot_curve(curve, ax)
    assert ax.get_ylim()[0] < 4 < 10 < ax.get_ylim()[1] < 20
    assert "above the axis, up to 9000" in legend(ax)


def test_the_noun_is_in_sentences_tables_and_axes_but_not_in_keys(ax):
    curve = errors(SWEEPS[0])
    report = report_curve(summarize(curve, goal=55))
    text = " ".join([*report.sentences, *cells(report.overview, report.planning)])
    assert ("assays" in text, "feature" in text) == (True, False)
    assert (plot_curve(curve, ax).get_xlabel(), curve.x_name) == ("Number of assays", "n_features")


@pytest.mark.parametrize(
    ("noun", "one"),
    [("neurons", "neuron"), ("electrodes", "electrode"), ("patches", "patch"), ("bodies", "body")],
)
def test_one_of_a_kind(noun, one):
    assert counted(1, noun) == f"1 {one}"


@pytest.mark.parametrize(
    ("name", "measure", "label"),
    [
        ("r2", "r2", "R²"),
        ("f1_macro", "f1_macro", "F1 (macro)"),
        ("roc_auc_ovr", "roc_auc_ovr", "ROC AUC (one against the rest)"),
        ("neg_brier_score", "neg_brier_score", "Brier score"),
        ("score", "accuracy", "accuracy"),
        ("mae", "neg_mean_absolute_error", "mae"),
    ],
)
def test_a_scorer_is_named_in_words_unless_the_user_named_it(name, measure, label):
    assert Metric.of(name, measure).label == label


@pytest.mark.parametrize(
    ("score", "margin", "text"),
    [
        (0.80721, 0.068, "0.81"),
        (0.80721, 0.004, "0.807"),
        (0.80721, 0.4, "0.81"),
        (0.0312, 0.1, "0.03"),
        (0.9961, 0.05, "0.996"),  # it is not perfect
        (44.27, 3.1, "44"),
        (44.27, 0.5, "44.3"),
    ],
)
def test_a_score_has_the_digits_that_its_interval_supports(score, margin, text):
    assert number(score, margin=margin) == text


def test_every_scorer_has_words_of_its_own():
    labels = [Metric.of(name, name).label for name in get_scorer_names()]
    assert len(np.unique(labels)) == len(labels)
    assert not any("_" in label for label in labels)

"""What a report says of predictions, false alarms, failures and swaps."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine, make_classification, make_regression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.metrics import confusion_matrix, make_scorer, recall_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict, cross_val_score
from sklearn.naive_bayes import GaussianNB

from fdc_tracking import (
    Dataset,
    Dropping,
    Each,
    Forward,
    NoSweep,
    Outage,
    compare,
    compute_curve,
    load_dataset,
    pool,
    summarize,
)
from fdc_tracking.errors import ConfigError
from fdc_tracking.plots.style import USUAL
from fdc_tracking.report.curves import report_curve
from fdc_tracking.report.pools import report_pool

WINE = load_wine(return_X_y=True, as_frame=True)


def report_of(*arguments, goal=None, **options):
    return report_curve(summarize(compute_curve(*arguments, **options), goal))


def test_classes_get_a_confusion_matrix_with_their_recalls():
    report = report_of(GaussianNB(), *WINE, sweep=NoSweep())
    predicted = cross_val_predict(GaussianNB(), *WINE)
    table, recalls = report.tables["confusion"], recall_score(WINE[1], predicted, average=None)
    np.testing.assert_array_equal(table.iloc[:, 2:], confusion_matrix(WINE[1], predicted))
    np.testing.assert_allclose(table["recall"], recalls)
    (ax,) = report.figures["predictions"]("", USUAL).axes
    assert [text.get_text() for text in ax.texts[-3:]] == [f"{each:.2f}" for each in recalls]
    without = report_curve(summarize(replace(report.curves[0], out_of_fold=None)))
    assert [section.heading for section in without.sections] == ["", "Scores"]


@pytest.mark.parametrize(("continuous", "label"), [(False, "True y"), (True, "Row")])
def test_each_output_is_scored_and_rows_in_time_are_a_trace(continuous, label):
    X, y = make_regression(80, 4, n_targets=2, noise=40, random_state=0)
    data = Dataset(X, y, target_names=("x", "y"), continuous=continuous)
    report = report_of(Ridge(), data, sweep=NoSweep())
    for column, scoring in (("R²", "r2"), ("mean absolute error", "neg_mean_absolute_error")):
        expected = [abs(cross_val_score(Ridge(), X, each, scoring=scoring).mean()) for each in y.T]
        np.testing.assert_allclose(report.tables["outputs"][column], expected)
    ax = report.figures["predictions"]("", USUAL).axes[1]
    assert ax.get_xlabel() == label
    decoded = ax.lines[int(continuous)].get_ydata()
    np.testing.assert_allclose(decoded, cross_val_predict(Ridge(), X, y[:, 1]))


def test_sentences_on_recall_give_the_false_alarms():
    X, y = make_classification(300, 4, flip_y=0.1, random_state=3)
    specificity = cross_val_score(
        GaussianNB(), X, y, scoring=make_scorer(recall_score, pos_label=0)
    )
    plain = compute_curve(GaussianNB(), X, y, sweep=NoSweep(), scoring="recall")
    said = re.search(r"with ([\d.]+)% false alarms", summarize(plain).sentence)
    assert float(said[1]) == pytest.approx(100 * (1 - specificity.mean()), abs=0.05)
    for sweep in (Dropping(draws=2), Outage(draws=2), Forward(2), Each()):
        report = report_of(GaussianNB(), X, y, sweep=sweep, scoring="precision", holdout=0.2)
        assert "% false alarms" in report.sentences[0]
        held_out = r"On the held-out rows, .* precision .*% false alarms"
        assert any(re.match(held_out, each) for each in report.sentences[1:3])
    other = compute_curve(LinearDiscriminantAnalysis(), X, y, sweep=NoSweep(), scoring="recall")
    assert said[0] in " ".join(compare([plain, other]).verdicts)
    other = compute_curve(GaussianNB(), X[:200], y[:200], sweep=NoSweep(), scoring="recall")
    on_recall = [each for each in pool([plain, other]).sentences if "recall" in each]
    assert ["% false alarms" in each for each in on_recall] == [True, True]


@pytest.mark.parametrize("shortcuts", [True, False])
@pytest.mark.parametrize("failed_value", [None, 0, {"colour": 0}])
def test_single_failures_equal_a_plain_loop(failed_value, shortcuts):
    X, y = WINE[0].iloc[:, [0, 6, 9, 10, 12]], WINE[1]
    units = np.array(["alcohol", "flavanoids", "colour", "colour", "proline"])
    expected = dict.fromkeys(units.tolist(), 0)
    for train, test in StratifiedKFold(3).split(X, y):
        model = LinearDiscriminantAnalysis().fit(X.iloc[train], y[train])
        for unit in expected:
            is_zero = failed_value == 0 or unit in (failed_value or {})
            values = X.iloc[train].mean()[units == unit] * (not is_zero)
            expected[unit] += model.score(X.iloc[test].assign(**values), y[test]) / 3
    sweep = Outage(draws=2, units=units, failed_value=failed_value)
    report = report_of(LinearDiscriminantAnalysis(), X, y, sweep=sweep, cv=3, shortcuts=shortcuts)
    table = report.tables["failures"]
    assert dict(zip(table["name"], table["score"], strict=True)) == pytest.approx(expected)
    assert f"The worst to fail is {min(expected, key=expected.get)}," in report.sentences[1]


@pytest.mark.parametrize(
    ("value", "message"),
    [({"prolin": 0}, "Did you mean 'proline'"), ("dead", "holds numbers"), ([0, 1], "one value")],
)
def test_a_failed_value_that_fits_no_column_is_refused(value, message):
    with pytest.raises(ConfigError, match=message):
        compute_curve(GaussianNB(), *WINE, sweep=Outage(failed_value=value))


def test_an_outage_says_how_many_may_fail():
    curve = compute_curve(LinearDiscriminantAnalysis(), load_dataset("wine"), sweep=Outage())
    summary = summarize(curve.called("sensors"), goal=0.85)
    spare, safely = 13 - summary.needed, 13 - summary.needed_safe
    assert summary.sentence.startswith(f"Up to {safely} of the 13 sensors may fail at random")
    assert summary.notes[1].startswith(f"On average {spare} may fail")
    report = report_curve(summary)
    planning = report.tables["planning"]
    assert (planning["may_fail"] + planning["needed"] == 13).all()
    assert "may fail" in report.planning.header
    assert summarize(curve, goal=0.999).sentence.startswith("None may fail.")


def test_only_swaps_that_were_scored_are_named(real_data):
    data = load_dataset(real_data("pm10_germany.csv"), target="DETH026", features=["DE*"])
    data = replace(data, X=data.X.fillna(data.X.mean()))
    curve = compute_curve(Ridge(), data, sweep=Forward(4), select=3)
    summary = summarize(curve)
    swaps = report_curve(summary).tables["swaps"]
    for name, left, score in swaps[["name", "in_place_of", "score"]].to_numpy():
        columns = [name, *(set(summary.selected) - {left})]
        assert score == pytest.approx(cross_val_score(Ridge(), data.X[columns], data.y).mean())
    assert re.search(r"DEUB029 in place of DENW065 \S+, but not of DEHE043", summary.naming[-1])
    assert "as well" not in " ".join(summarize(curve, select=4).naming)
    own = cross_val_score(Ridge(), data.X[list(summary.selected)], data.y).mean()
    assert f"each fold's own set. This very set has R² {own:.2f} " in summary.naming[-1]


def test_a_recall_that_is_forecast_or_held_against_a_goal_has_its_false_alarms():
    data, options = load_dataset("breast_cancer"), {"scoring": "recall", "positive_label": 0}
    curves = [
        compute_curve(GaussianNB(), data, sweep=Dropping(draws=3, sizes=[1, 2, 3, 4, 6]), **options)
    ]
    curves.append(
        compute_curve(
            LinearDiscriminantAnalysis(),
            data,
            sweep=Dropping(draws=3, sizes=[1, 2, 3, 4, 6]),
            **options,
        )
    )
    said = [*compare(curves, 0.7).verdicts, *compare(curves).verdicts, *pool(curves, 0.7).sentences]
    for goal in (None, 0.7, 0.9):
        said += report_curve(summarize(curves[1], goal)).sentences
    on_recall = [each for each in said if "recall" in each]
    assert any(each.startswith("Forecast") for each in on_recall)
    assert [each for each in on_recall if "false alarms" not in each.lower()] == []


def test_a_pool_counts_how_many_chose_each_feature():
    rng, curves = np.random.default_rng(0), {}
    for person, own in (("ann", "b"), ("bob", "b"), ("cy", "c")):
        X = pd.DataFrame(rng.normal(size=(100, 4)), columns=list("abcd"))
        curves[person] = compute_curve(Ridge(), X, X["a"] + X[own], sweep=Forward(2), cv=3)
    pooled = pool(curves)
    assert "Their sets hold a (3 of 3), b (2 of 3) and c (1 of 3)." in pooled.sentences
    assert report_pool(pooled).tables["chosen"]["chosen"].tolist() == [3, 2, 1, 0]

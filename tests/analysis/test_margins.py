import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import t

from benchmarks.answers.coverage import measure
from benchmarks.answers.simulators import SIMULATORS
from fdc_tracking.analysis.intervals import HalfWidths
from fdc_tracking.report.curves import summarize
from tests.analysis.curves import make_curve, unswept

SIZES = np.array([1, 20, 50, 75, 90, 100])
LINE = 0.3 + 0.005 * SIZES
FOLDS = np.array([-2, -1, 0, 1, 2]) / 100
DRAWS = np.outer([4, 3, 2, 1, 0.9, 0], np.linspace(-0.01, 0.01, 20))


def line(**options):
    return make_curve(SIZES.tolist(), LINE, **{"by_fold": FOLDS, "by_draw": DRAWS, **options})


def by_formula():
    """h, u, and both for new features."""
    s2, of_folds = DRAWS.var(axis=1, ddof=1), FOLDS.var(ddof=1) / 5
    zeta = (s2[:4] / (1 - SIZES[:4] / 100))[[0, 1, 2, 3, 3, 3]]
    of_draws, of_features = s2 / 20, zeta * SIZES / 100
    return [
        np.sqrt(t.ppf(quantile, 19) ** 2 * variance + t.ppf(quantile, 4) ** 2 * of_folds)
        for quantile, variance in (
            (0.95, of_draws),
            (0.9, s2 + of_draws),
            (0.95, of_draws + of_features),
            (0.9, zeta + of_draws + of_features),
        )
    ]


def first_size(scores, goal):
    return next(size for size in range(1, 101) if np.interp(size, SIZES, scores) >= goal)


def test_sizes_are_read_off_where_the_shifted_means_reach_the_goal():
    h, u, h_new, u_new = by_formula()
    summary = summarize(line(), goal=0.7)
    expected = [first_size(LINE + shift, 0.7) for shift in (h, -h, -u, h_new, -h_new, -u_new)]
    assert expected == [
        *(summary.needed_low, summary.needed_high, summary.needed_safe),
        *(summary.new_needed_low, summary.new_needed_high, summary.new_needed_safe),
    ]
    assert summary.forecast_error == pytest.approx(h_new[-1])
    low, high, safe, new_low, new_high, new_safe = expected
    assert (summary.sentence, *summary.notes[:2]) == (
        f"Plan on {safe} of the 100 features to reach the goal of accuracy 0.7.",
        f"Nine in ten random sets of {safe} reach the goal. An average set needs 80 features "
        f"(90% interval on new trials: {low} to {high}).",
        f"With new features of the same kind, plan on {new_safe}. An average set of those needs "
        f"{new_low} to {new_high} (90% interval).",
    )


def test_margins_follow_their_formulas():
    same, new = HalfWidths.on_new_trials(line()), HalfWidths.on_new_features(line())
    np.testing.assert_allclose([same.interval, same.safe, new.interval, new.safe], by_formula())


@pytest.mark.parametrize(("kind", "safe"), [("rfe", 83), ("dropping", None)])
def test_without_draws_the_folds_alone_count(kind, safe):
    # 2.132 and 1.533 standard errors of 0.00707 are 3.02 and 2.17 features.
    summary = summarize(line(kind=kind, by_draw=[0]), goal=0.7)
    assert (summary.needed_low, summary.needed_high, summary.needed_safe) == (77, 84, safe)
    assert (summary.new_needed_low, summary.forecast_error) == (None, None)


def test_an_outage_says_nothing_of_new_features():
    summary = summarize(line(kind="outage"), goal=0.7)
    assert summary.needed_low < summary.needed < summary.needed_safe
    assert (summary.new_needed_low, summary.new_needed_safe) == (None, None)


@pytest.mark.parametrize("goal", [None, 0.7])
def test_one_fold_gives_no_interval_and_says_so(goal):
    summary = summarize(line(by_fold=[0]), goal)
    assert "one split gives no interval" in f"{summary.sentence} {summary.notes[0]}".lower()
    assert (summary.needed_low, summary.needed_safe, summary.forecast_error) == (None, None, None)


def test_repeated_folds_are_no_new_trials():
    scores, repeated = np.tile(FOLDS, 10), unswept(0.8, by_fold=np.tile(FOLDS, 10))
    rows = replace(repeated.rows, train_sizes=(800,) * 50, valid_sizes=(200,) * 50)
    expected = t.ppf(0.95, 49) * math.sqrt(scores.var(ddof=1) / 5)
    assert HalfWidths.on_new_trials(replace(repeated, rows=rows)).interval == pytest.approx(
        [expected]
    )


def test_perfect_folds_on_few_rows_promise_no_perfect_score():
    curve = unswept(1.0, baseline=0.5, rows=50, class_counts=(25, 25))
    assert "new trials: 0.95 to 1.0" in summarize(curve).sentence  # Wilson: 50 / (50 + 1.645²)


def test_answers_hold_on_fresh_data():
    (regression,) = (each for each in SIMULATORS if each.name == "A regression")
    found = measure([regression.study(seed, experiments=3) for seed in range(8)]).mean()
    assert found[["interval", "safe", "new interval", "new safe", "forecast"]].min() >= 0.8

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from fdc_tracking.analysis import check_goal, summarize
from fdc_tracking.curve import Failure, Metric
from fdc_tracking.errors import ConfigError
from tests.analysis.curves import make_curve

SIZES = [1, 10, 20, 40, 64]
RISING = [0.2, 0.5, 0.7, 0.8, 0.9]


def test_default_goal_and_interpolated_size():
    summary = summarize(make_curve(SIZES, RISING))
    assert summary.goal == pytest.approx(0.86)  # 0.1 + 0.95 * 0.8
    assert summary.needed == 55  # 40 + 24 * 0.6 = 54.4
    assert (summary.best_x, summary.baseline_score) == (64, 0.1)
    assert summary.best_score == pytest.approx(0.9)


@pytest.mark.parametrize(
    ("goal", "needed"), [(0.15, 1), (0.5, 10), (0.6, 15), (0.601, 16), (0.9, 64), (0.91, None)]
)
def test_given_goal(goal, needed):
    assert summarize(make_curve(SIZES, RISING), goal).needed == needed


def test_sentence_gives_the_mean_its_interval_and_the_safe_size():
    # A slope of 0.01 per feature, so the draws' luck is in features: -9.5 to 9.5.
    luck = np.arange(20) - 9.5
    summary = summarize(make_curve([1, 64], [0.31, 0.94], by_draw=luck / 100), goal=0.675)
    low, high = stats.t.interval(0.9, 19, 37.5, stats.sem(luck))  # 35.2 to 39.8
    assert (summary.needed_low, summary.needed_high) == (math.ceil(low), math.ceil(high))
    assert summary.needed_safe == 46  # the 10th percentile is 7.6 features behind
    assert summary.sentence == (
        "38 of 64 features reach accuracy 0.675 on average (36 to 40); "
        "46 do in nine subsets of ten."
    )
    assert any("luck of the draws on this data" in note for note in summary.notes)


def test_a_default_goal_moves_with_the_resampled_peak():
    # Luck that lifts a whole draw lifts the goal by 95% as much: 60.05 features, give or take 0.1.
    curve = make_curve([1, 64], [0.31, 0.94], by_draw=(np.arange(20) - 9.5) / 100, baseline=0.25)
    summary = summarize(curve)
    assert (summary.needed_low, summary.needed, summary.needed_high) == (61, 61, 61)


def test_bounds_beyond_the_measured_sizes_are_not_made_up():
    summary = summarize(make_curve([1, 64], [0.3, 0.8], by_draw=[-0.1, 0.1] * 10), goal=0.79)
    assert (summary.needed, summary.needed_high, summary.needed_safe) == (63, None, None)
    assert "or more); no measured size does" in summary.sentence


def test_mean_must_stay_at_the_goal_up_to_the_peak():
    summary = summarize(make_curve(SIZES, [0.2, 0.85, 0.4, 0.9, 0.9]), goal=0.8)
    assert summary.needed == 36  # 20 + 20 * 0.8, not 10
    assert "The curve dips from 0.85 at 10 features to 0.40 at 20 features" in summary.notes[0]


def test_a_curve_that_peaks_and_falls_says_so():
    summary = summarize(make_curve(SIZES, [0.2, 0.5, 0.9, 0.8, 0.5]))
    assert (summary.needed, summary.best_x) == (19, 20)
    assert "peaks and falls: from 0.90 at 20 features to 0.50 at 64 features" in summary.notes[0]


def test_a_wobble_is_no_fall():
    notes = summarize(make_curve(SIZES, [0.2, 0.5, 0.8, 0.9, 0.89])).notes
    assert not any("peaks and falls" in note for note in notes)


def test_r2_counts_from_zero_at_least():
    summary = summarize(make_curve(SIZES, RISING, scorer="r2", baseline=-3.0))
    assert (summary.goal, summary.baseline_score) == (pytest.approx(0.855), -3.0)


@pytest.mark.parametrize(("goal", "aim", "needed"), [(None, -2.4, 55), (4, -4, 20), (-4, -4, 20)])
def test_errors_keep_their_sign(goal, aim, needed):
    errors = make_curve(SIZES, [-9, -6, -4, -3, -2], scorer="neg_mean_absolute_error", baseline=-10)
    summary = summarize(errors, goal)
    assert (summary.goal, summary.needed, summary.best_x) == (pytest.approx(aim), needed, 64)
    assert f"neg_mean_absolute_error {aim}" in summary.sentence


@pytest.mark.parametrize(("scorer", "baseline"), [("recall", 1.0), ("silhouette", None)])
def test_without_a_baseline_to_beat_a_goal_is_needed(scorer, baseline):
    curve = make_curve(SIZES, RISING, scorer=scorer, baseline=baseline)
    summary = summarize(curve)
    assert (summary.goal, summary.needed) == (None, None)
    assert any("goal is needed" in note for note in summary.notes)
    assert summarize(curve, goal=0.7).needed == 20


def test_points_that_lack_a_fold_are_left_out():
    by_fold = np.zeros((5, 5))
    by_fold[2] = [0.29, *[np.nan] * 4]
    curve = replace(make_curve(SIZES, RISING, by_fold=by_fold), failures=(Failure(2, "why", 4),))
    summary = summarize(curve, goal=0.7)
    assert (summary.best_x, summary.needed, summary.failed_fits) == (64, 30, 4)
    assert "leaves out 1 point" in summary.notes[0]


def test_an_infinitely_bad_point_is_simply_short_of_the_goal():
    curve = make_curve(SIZES, [-np.inf, *RISING[1:]], by_draw=[-0.01, 0.01])
    assert summarize(curve, goal=0.3).needed == 10


def test_a_goal_met_at_the_smallest_measured_size_says_fewer_may_do():
    summary = summarize(make_curve([8, 16], [0.9, 0.9]))
    assert summary.needed == 8
    assert any("Fewer may do" in note for note in summary.notes)


@pytest.mark.parametrize(
    ("options", "sentence"),
    [
        ({}, "55 of 64 features reach accuracy 0.86 in one random draw."),
        ({"kind": "rfe"}, "55 of 64 features, chosen by elimination, reach accuracy 0.86."),
        (
            {"kind": "outage", "columns_per_unit": 4},
            "Without retraining, 55 of 64 units reach accuracy 0.86 in one random draw.",
        ),
    ],
)
def test_one_ranking_gives_no_interval(options, sentence):
    summary = summarize(make_curve(SIZES, RISING, **options))
    assert summary.sentence == sentence
    assert (summary.needed_low, summary.needed_high, summary.needed_safe) == (None, None, None)


def test_a_goal_near_one_is_not_shown_as_one():
    assert "accuracy 0.997 " in summarize(make_curve([1, 2], [0.97, 1.0], baseline=0.94)).sentence


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(st.dictionaries(st.integers(1, 60), st.integers(0, 64), min_size=1), st.integers(0, 64))
def test_needed_equals_a_walk_down_from_the_peak(scores, goal):
    sizes = sorted(scores)
    mean, goal = np.array([scores[size] for size in sizes]) / 64, goal / 64
    expected = None
    for size in range(sizes[mean.argmax()], sizes[0] - 1, -1):
        if np.interp(size, sizes, mean) < goal - 1e-9:
            break
        expected = size
    curve = make_curve(sizes, mean, baseline=None, by_draw=[-1 / 64, 0, 1 / 64])
    summary = summarize(curve, goal)
    assert summary.needed == expected
    assert summary == summarize(curve, goal)
    if expected:
        assert summary.needed_low <= expected <= (summary.needed_high or math.inf)


@pytest.mark.parametrize(
    ("scorer", "goal", "message"),
    [
        ("accuracy", 90, r"at most 1\. Did you mean goal=0\.9\?"),
        ("roc_auc_ovr_weighted", 1.01, "at most 1"),
        ("r2", math.nan, "finite"),
        ("neg_log_loss", -math.inf, "finite"),
    ],
)
def test_a_goal_out_of_the_scorers_reach_is_refused(scorer, goal, message):
    with pytest.raises(ConfigError, match=message):
        check_goal(Metric.of(scorer, scorer), goal)


@pytest.mark.parametrize("scorer", ["mutual_info_score", "accuracy_percent", "score"])
def test_a_scorer_of_unknown_scale_takes_any_goal(scorer):
    assert check_goal(Metric.of(scorer, scorer), 90) == 90

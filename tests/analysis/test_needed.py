import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fdc_tracking.analysis.sizes import check_goal
from fdc_tracking.curve import Failure, Metric
from fdc_tracking.errors import ConfigError
from fdc_tracking.report.curves import summarize
from tests.analysis.curves import make_curve, power_law

SIZES = [1, 10, 20, 40, 64]
RISING = [0.2, 0.5, 0.7, 0.8, 0.9]
LEVELLING = [0.2, 0.7, 0.88, 0.89, 0.9]


def test_a_curve_that_has_levelled_off_gets_the_size_for_the_default_goal():
    summary = summarize(make_curve(SIZES, LEVELLING))
    assert summary.goal == pytest.approx(0.86)  # 0.1 + 0.95 * 0.8
    assert (summary.levelled, summary.needed) == (True, 19)  # 10 + 10 * 0.16 / 0.18 = 18.9
    assert (summary.best_x, summary.baseline_score) == (64, 0.1)
    assert summary.sentence.startswith("The score has levelled off: ")
    assert "19 of the 64 features reach the default goal of accuracy 0.86." in summary.sentence
    assert (
        "95% of the way from guessing (0.10) to the best score (accuracy 0.90" in summary.notes[0]
    )


@pytest.mark.parametrize(("size", "levelled"), [(32, True), (33, False)])
def test_levelled_off_means_at_most_half(size, levelled):
    summary = summarize(make_curve([1, size, 64], [0.2, 0.86, 0.9]))
    assert (summary.levelled, summary.needed) == (levelled, size if levelled else None)


def test_a_rising_curve_gives_scores_and_no_size():
    folds = np.array([-2, -1, 0, 1, 2]) / 100  # t is 2.132, and the standard error 0.00707
    summary = summarize(power_law(by_fold=folds, by_draw=[0, 0]))
    assert (summary.levelled, summary.goal, summary.needed) == (False, None, None)
    assert (summary.sentence, *summary.notes[:2]) == (
        "The score is still rising: all 64 features give accuracy 0.900 (90% interval on new "
        "trials: 0.885 to 0.915).",
        "Forecast: 128 features would give accuracy 0.929, a gain of 0.029 (90% interval for new "
        "features: 0.013 to 0.052).",
        "With 32 features, the score is accuracy 0.859.",
    )


@pytest.mark.parametrize(
    ("sizes", "scores", "opening"),
    [
        ([1, 32, 48, 64], [0.2, 0.6, 0.9, 0.7], "The score has not levelled off"),
        ([48, 64], [0.9, 0.9], "Too few sizes were measured"),
        ([1], [0.9], "Too few sizes were measured"),
    ],
)
def test_only_a_curve_that_rises_is_said_to(sizes, scores, opening):
    assert summarize(make_curve(sizes, scores)).sentence.startswith(opening)


def test_a_curve_that_stops_early_has_not_levelled_off_for_that():
    whole = make_curve([2, 4, 8, 64], [0.3, 0.5, 0.7, 0.9])
    early = replace(make_curve([2, 4, 8], [0.3, 0.5, 0.7]), subsets=whole.subsets)
    assert summarize(early).levelled is False
    assert ": 8 features give accuracy 0.70" in summarize(early).sentence


@pytest.mark.parametrize(
    ("goal", "needed"), [(0.15, 1), (0.5, 10), (0.6, 15), (0.601, 16), (0.9, 64), (0.91, None)]
)
def test_given_goal(goal, needed):
    assert summarize(make_curve(SIZES, RISING), goal).needed == needed


def test_bounds_beyond_the_measured_sizes_are_not_made_up():
    summary = summarize(make_curve([1, 64], [0.3, 0.8], by_draw=[-0.1, 0.1] * 10), goal=0.79)
    assert (summary.needed, summary.needed_high, summary.needed_safe) == (63, None, None)
    assert summary.notes[1].endswith("or more (90% interval).")
    assert summary.notes[0].startswith("No measured size is safe")


def test_mean_must_stay_at_the_goal_up_to_the_peak():
    summary = summarize(make_curve(SIZES, [0.2, 0.85, 0.4, 0.9, 0.9]), goal=0.8)
    assert summary.needed == 36  # 20 + 20 * 0.8, not 10
    assert "dips from 0.85 at 10 features to 0.40 at 20 features" in summary.notes[1]


def test_a_curve_that_peaks_and_falls_says_so():
    summary = summarize(make_curve(SIZES, [0.2, 0.5, 0.9, 0.8, 0.5]))
    assert (summary.needed, summary.best_x) == (19, 20)
    assert "peaks and falls: from 0.90 at 20 features to 0.50 at 64 features" in summary.notes[2]


def test_a_wobble_is_no_fall():
    notes = summarize(make_curve(SIZES, [0.2, 0.5, 0.8, 0.9, 0.89])).notes
    assert not any("peaks and falls" in note for note in notes)


def test_r2_counts_from_zero_at_least():
    summary = summarize(make_curve(SIZES, LEVELLING, scorer="r2", baseline=-3.0))
    assert (summary.goal, summary.baseline_score) == (pytest.approx(0.855), -3.0)


@pytest.mark.parametrize(("goal", "aim", "needed"), [(None, -2.4, 55), (4, -4, 20), (-4, -4, 20)])
def test_errors_keep_their_sign_in_figures_and_lose_it_in_sentences(goal, aim, needed):
    options = {"scorer": "neg_mean_absolute_error", "baseline": -10, "kind": "outage"}
    errors = make_curve(SIZES, [-9, -6, -4, -3, -2], **options)
    summary = summarize(errors, goal)
    assert (summary.goal, summary.needed, summary.best_x) == (pytest.approx(aim), needed, 64)
    assert f"goal of mean absolute error {-aim}" in summary.sentence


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
    assert "leaves out 1 point" in summary.notes[-1]


def test_an_infinitely_bad_point_is_simply_short_of_the_goal():
    curve = make_curve(SIZES, [-np.inf, *RISING[1:]], by_draw=[-0.01, 0.01])
    assert summarize(curve, goal=0.3).needed == 10


def test_a_goal_met_at_the_smallest_measured_size_says_fewer_may_do():
    summary = summarize(make_curve([8, 16], [0.9, 0.9]))
    assert summary.needed == 8
    assert any("Fewer may do" in note for note in summary.notes)


@pytest.mark.parametrize(
    ("options", "claim"),
    [
        ({"kind": "rfe"}, "That is the smallest set that was scored to reach the default goal"),
        ({"kind": "outage", "columns_per_unit": 4}, "Up to 9 of the 64 units may fail at random"),
    ],
)
def test_chosen_subsets_and_outages_keep_their_size_while_rising(options, claim):
    summary = summarize(make_curve(SIZES, RISING, **options))
    # No set of 55 was chosen, so there the sentence is about the next size that was.
    assert (summary.notes[0] if summary.selected else summary.sentence).startswith(claim)
    assert "the default goal of accuracy 0.86" in f"{summary.sentence} {summary.notes[0]}"
    assert (summary.needed, summary.levelled) == (55, None)  # 40 + 24 * 0.6 = 54.4


def test_a_goal_near_one_is_not_shown_as_one():
    curve = make_curve([1, 2], [1.0, 1.0], baseline=0.994, rows=10_000)
    assert "accuracy 0.9997." in summarize(curve).sentence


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

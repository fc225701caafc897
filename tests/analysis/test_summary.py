import numpy as np
import pytest
from scipy import stats

from fdc_tracking.report.curves import report_curve, summarize
from tests.analysis.curves import make_curve, power_law, unswept

FOLDS = np.array([-0.1, -0.05, 0, 0.05, 0.1])


@pytest.mark.parametrize("goal", [None, 0.3])
def test_no_signal_gives_no_number(goal):
    summary = summarize(make_curve([1, 2, 3, 4], [0.5, 0.51, 0.5, 0.51], baseline=0.5), goal)
    assert "not shown to beat chance" in summary.sentence
    assert (summary.needed, summary.needed_safe, summary.forecast_score) == (None, None, None)


@pytest.mark.parametrize(("beyond", "signal"), [(0.001, True), (-0.001, False)])
def test_signal_starts_at_the_one_sided_corrected_t(beyond, signal):
    edge = stats.t.ppf(0.95, 4) * np.sqrt((1 / 5 + 1 / 4) * FOLDS.var(ddof=1))
    summary = summarize(unswept(0.5 + edge + beyond, by_fold=FOLDS, baseline=0.5))
    assert summary.beats_chance == signal


@pytest.mark.parametrize(("score", "signal"), [(0.66, True), (0.64, False)])
def test_one_split_is_judged_by_its_rows(score, signal):
    # Three standard errors of a coin on 100 rows are 0.15.
    summary = summarize(unswept(score, by_fold=[0], baseline=0.5, rows=200))
    assert summary.beats_chance == signal


@pytest.mark.parametrize(
    "curve",
    [
        unswept(0.04, baseline=0.01, rows=400),  # six standard errors above one class in 100
        unswept(0.25, by_fold=[0], baseline=0, rows=200, scorer="r2"),  # r is 0.5 on 100 rows
    ],
)
def test_a_modest_but_certain_gain_is_signal(curve):
    assert summarize(curve).beats_chance


def test_a_dummy_that_is_unlucky_on_one_split_makes_no_signal():
    # With seven classes, guessing scores 0.19 on 100 rows about one time in eight.
    assert (
        "not shown to beat chance"
        in summarize(unswept(0.19, by_fold=[0], baseline=0.09, rows=200)).sentence
    )


def test_an_error_that_varies_with_the_target_still_has_signal():
    options = {"scorer": "neg_mean_squared_error", "baseline": -10, "kind": "rfe"}
    summary = summarize(make_curve([1, 2], [-9, -5], by_fold=[-12, 3, 3, 3, 3], **options))
    assert summary.needed == 2


def test_a_negative_r2_is_no_signal_even_above_the_dummy():
    summary = summarize(make_curve([1, 2], [-2, -0.5], scorer="r2", baseline=-3))
    assert "not shown to beat chance" in summary.sentence


@pytest.mark.parametrize(
    ("curve", "best_x", "sentence"),
    [
        (
            unswept(0.8, by_fold=FOLDS),
            None,
            "The model scores accuracy 0.80 (90% interval on new trials: 0.72 to 0.88).",
        ),
        (
            make_curve([0.1, "scale", None], [0.5, 0.7, 0.7], kind="validation", by_fold=[0]),
            "scale",
            "The best score is accuracy 0.70 (one split gives no interval) at C=scale.",
        ),
        (
            make_curve([10, 80], [0.5, 0.7], kind="learning", by_fold=FOLDS),
            80,
            "The best score is accuracy 0.70 (90% interval on new trials: 0.62 to 0.78) "
            "at 80 training rows.",
        ),
        (
            make_curve([10, 40, 80], [0.5, 0.6, 0.7], kind="learning", by_fold=FOLDS),
            80,
            "The score is still rising: 80 training rows give accuracy 0.70 "
            "(90% interval on new trials: 0.62 to 0.78).",
        ),
        (  # a steady rise, but half the rows give over 95% of the gain
            make_curve([10, 40, 80], [0.5, 0.69, 0.7], kind="learning", by_fold=FOLDS),
            80,
            "The score has levelled off: 80 training rows give accuracy 0.70 "
            "(90% interval on new trials: 0.62 to 0.78).",
        ),
    ],
)
def test_other_sweeps_give_their_best_point(curve, best_x, sentence):
    summary = summarize(curve)
    assert (summary.best_x, summary.sentence) == (best_x, sentence)
    assert (summary.goal, summary.needed, summary.forecast_score) == (None, None, None)


@pytest.mark.parametrize(("means", "at_edge"), [([0.7, 0.5, 0.6], False), ([0.6, 0.5, 0.7], True)])
def test_a_best_value_at_the_edge_of_the_grid_is_pointed_out(means, at_edge):
    notes = summarize(make_curve([1, 0.1, 10], means, kind="validation")).notes
    assert any("edge of the grid" in note for note in notes) == at_edge


@pytest.mark.parametrize("goal", [None, 0.99])
def test_a_score_on_the_training_rows_is_called_that(goal):
    for curve in (
        power_law(by_fold=[0], in_sample=True),
        unswept(0.9, by_fold=[0], in_sample=True),
    ):
        assert "training score" in summarize(curve, goal).sentence


@pytest.mark.parametrize(
    ("score", "goal", "reached"),
    [(0.8, None, None), (0.8, 0.8, True), (0.8, 0.81, False), (0.1, 0.05, False)],
)
def test_the_verdicts_are_metrics_and_a_score_at_chance_reaches_no_goal(score, goal, reached):
    metrics = report_curve(summarize(unswept(score), goal)).metrics
    assert metrics.get("goal_reached") is reached
    assert metrics["beats_chance"] is (score > 0.1)

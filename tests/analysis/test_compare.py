from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from fdc_tracking.analysis.comparison import comparable_groups
from fdc_tracking.curve import Axis, Model
from fdc_tracking.errors import ConfigError
from fdc_tracking.report.comparisons import compare
from tests.analysis.curves import make_curve, power_law, unswept

SHARED = np.array([-0.1, 0.1, 0, 0.05, -0.05])  # hard and easy folds, which pairing cancels
OWN = np.array([-0.02, -0.01, 0, 0.01, 0.02])
OWN_VARIANCE = (1 / 5 + 200 / 800) * 0.00025  # Nadeau and Bengio's (1/k + test/train) * s²
MARGIN = stats.t.ppf(0.975, 4) * np.sqrt(OWN_VARIANCE)  # 0.0294


def pair(gap, **options):
    sizes, mean = [1, 2, 4], np.array([0.4, 0.6, 0.8])
    return {
        "b": make_curve(sizes, mean - gap, by_fold=SHARED + OWN, **options),
        "a": make_curve(sizes, mean, by_fold=SHARED),
    }


def test_differences_follow_the_corrected_resampled_t():
    comparison = compare(pair(np.array([-0.1, 0, 0.05])))
    table = comparison.differences
    assert (table["run"].tolist(), table["x"].tolist()) == (["b"] * 3, [1, 2, 4])
    np.testing.assert_allclose(table["difference"], [0.1, 0, -0.05], atol=1e-12)
    np.testing.assert_allclose(table["low"], table["difference"] - MARGIN)
    np.testing.assert_allclose(table["high"], table["difference"] + MARGIN)
    assert comparison.verdicts[0] == (
        "a is better than b: accuracy 0.80 against 0.75 at 4 features, "
        "a difference of 0.05 (95% interval: 0.02 to 0.08)."
    )
    assert comparison.ranking["run"].tolist() == ["a", "b"]
    assert comparison.ranking["verdict"].tolist() == ["leader", "worse"]
    assert comparison.ranking["needed"].tolist() == [4, 4]


def test_the_verdict_is_reached_at_the_largest_size_alone():
    comparison = compare(pair(np.array([0.3, 0.3, 0.029])))
    assert comparison.verdicts[0].startswith("No clear difference between a and b")


def test_a_leader_that_falls_can_lose_at_the_largest_size():
    comparison = compare(pair(np.array([0, -0.3, 0.2])))
    assert comparison.leader == "b"
    assert comparison.verdicts[0].startswith("a is better than b: accuracy 0.80 against 0.60 ")
    assert comparison.ranking["verdict"].tolist() == ["leader", "better"]


def test_parameter_sweeps_are_tested_at_each_best_point():
    a = make_curve([None, 1], [0.9, 0.5], kind="validation", by_fold=SHARED)
    b = make_curve([1, 5], [0.5, 0.8], kind="validation", by_fold=SHARED + OWN)
    comparison = compare({"a": a, "b": b})
    assert "0.90 at C=None against 0.80 at C=5" in comparison.verdicts[0]
    assert comparison.ranking["high"][1] == pytest.approx(-0.1 + MARGIN)
    assert comparison.ranking["best_x"].tolist() == [None, 5]
    assert comparison.differences["x"].tolist() == [1]


def test_shared_draws_cancel_and_extra_ones_are_left_aside():
    a = make_curve([1, 4], [0.5, 0.9], by_fold=SHARED, by_draw=[-0.1, 0.1, -0.3])
    b = make_curve([1, 4], [0.4, 0.7], by_fold=SHARED + OWN, by_draw=[-0.1, 0.1])
    first = compare({"a": a, "b": b}).differences.iloc[0]
    assert (first["difference"], first["high"]) == pytest.approx((-0.1, -0.1 + MARGIN))


def test_other_draws_add_their_luck_to_the_interval():
    luck = np.array([-0.03, 0, 0.03])
    first = compare(pair(0.1, by_draw=luck, seed=1)).differences.iloc[0]
    margin = stats.t.ppf(0.975, 4) * np.sqrt(OWN_VARIANCE + stats.sem(luck) ** 2)
    assert first["high"] == pytest.approx(-0.1 + margin)


def test_rounding_is_no_difference():
    comparison = compare(
        {"a": unswept(0.8, by_fold=SHARED), "b": unswept(0.8 - 2e-16, by_fold=SHARED)}
    )
    assert comparison.ranking["verdict"][1] == "no clear difference"


def test_one_fold_gives_no_interval():
    comparison = compare({"a": unswept(0.9, by_fold=[0]), "b": unswept(0.6, by_fold=[0])})
    assert "one fold gives no interval" in comparison.verdicts[0]
    assert comparison.differences["difference"][0] == pytest.approx(-0.3)
    assert comparison.differences[["low", "high"]].isna().all(axis=None)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"data_digest": "x"}, "other data"),
        ({"folds_digest": "x"}, "other folds"),
        ({"positive_label": "x"}, "another positive label"),
    ],
)
def test_runs_that_cannot_be_paired_say_why(change, reason):
    comparison = compare(pair(0.2, **change))
    assert comparison.differences.empty
    assert comparison.verdicts[1] == f"Not paired with a, having {reason}: b."


def test_runs_without_a_shared_size_are_not_tested():
    comparison = compare([make_curve([3], [0.9]), make_curve([4], [0.8])])
    assert comparison.ranking["verdict"].tolist() == ["leader", "not tested"]


def test_a_training_score_does_not_lead():
    seen = unswept(1.0, by_fold=[0], in_sample=True, folds_digest="all")
    assert compare({"seen": seen, "held out": unswept(0.8)}).leader == "held out"


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (power_law(scorer="r2"), "Different scorers"),
        (power_law(columns_per_unit=2), "Different axes"),
        (unswept(0.9), "Different axes"),
        (replace(power_law(), axis=Axis("n_features")), "Different axes"),
    ],
)
def test_other_scorers_and_axes_never_share_a_chart(other, message):
    curves = {"other": other, "random": power_law(), "chosen": power_law(kind="rfe")}
    with pytest.raises(ConfigError, match=message):
        compare(curves)
    assert [list(group) for group in comparable_groups(curves)] == [["random", "chosen"], ["other"]]


def test_chosen_features_are_held_against_the_random_runs_goal():
    random = make_curve([1, 10, 20], [0.2, 0.5, 0.9])  # its highest round goal is 0.9
    chosen = make_curve([1, 5, 20], [0.59, 0.95, 0.9], kind="rfe")  # 0.9 at 4.4
    assert compare([random, chosen]).verdicts[0] == (
        "5 chosen features (Model rfe) match the 20 random ones (Model dropping) needed for "
        "the goal of accuracy 0.9."
    )


def test_an_outage_is_held_against_retraining_at_half_the_features():
    outage = make_curve([1, 10, 20], [0.2, 0.6, 0.9], kind="outage")
    comparison = compare({"outage": outage, "refit": make_curve([1, 10, 20], [0.3, 0.8, 0.9])})
    assert comparison.leader == "refit"
    assert (
        "10 features left, retraining (refit) gives accuracy 0.80, against accuracy 0.60"
        in comparison.verdicts[0]
    )


def test_labels_are_unique_and_telling():
    models = [Model("SVC", "SVC()"), Model("SVC", "SVC(C=2)"), Model("LDA"), Model("LDA")]
    labels = list(compare([power_law(model=model) for model in models]).curves)
    assert labels == ["SVC()", "SVC(C=2)", "LDA", "LDA #2"]


def test_one_curve_alone_and_none():
    comparison = compare([power_law()], goal=0.8)
    assert (comparison.leader, comparison.ranking["needed"][0]) == ("Model", 16)
    assert comparison.verdicts[0].startswith("In one random draw, 16 of the 64 features")
    with pytest.raises(ConfigError, match="no curves"):
        compare([])


def test_a_hundred_runs_get_a_few_sentences():
    runs = {f"{{{n}}}": unswept(0.9 - n / 200, by_fold=OWN * bool(n)) for n in range(100)}
    verdicts = compare(runs).verdicts
    # With 4,950 pairs and 396 degrees of freedom, nine runs lie within the margin.
    assert 0.045 < stats.t.ppf(1 - 0.025 / 4950, 396) * np.sqrt(OWN_VARIANCE) < 0.05
    assert verdicts[0] == (
        "There is no clear winner: {0} has the highest score, accuracy 0.90, but {1}, {2}, {3} "
        "and 6 more are not clearly behind."
    )
    assert verdicts[-1] == "Clearly worse than {0}: {10}; {11}; {12}; and 87 more."
    assert len(verdicts) == 4


def test_a_wild_run_does_not_hide_a_steady_gap():
    steady = unswept(0.8, by_fold=OWN)
    wild = {name: unswept(0.3, by_fold=20 * OWN) for name in "cd"}
    ranking = compare({"a": unswept(0.9), "b": steady, **wild}).ranking
    margin = stats.t.ppf(1 - 0.025 / 6, 4) * np.sqrt(OWN_VARIANCE)  # Bonferroni over six pairs
    assert (ranking["verdict"][1], ranking["high"][1]) == ("worse", pytest.approx(margin - 0.1))


@pytest.mark.parametrize("count", [2, 6, 24])
def test_equal_models_are_seldom_told_apart(count):
    called = 0
    for scores in np.random.default_rng(count).binomial(200, 0.8, (40, count, 5)) / 200:
        ranking = compare([unswept(0, by_fold=folds) for folds in scores]).ranking
        called += "worse" in set(ranking["verdict"])
    assert called <= 2


def test_other_features_on_the_same_rows_are_paired_whole():
    facts = {"target_digest": "trials"}
    a = make_curve([1, 30], [0.3, 0.9], by_fold=SHARED, **facts)
    b = make_curve([1, 50], [0.3, 0.8], by_fold=SHARED + OWN, data_digest="b", **facts)
    comparison = compare({"a": a, "b": b})
    assert comparison.ranking["high"][1] == pytest.approx(-0.1 + MARGIN)
    assert "0.90 at 30 features against 0.80 at 50 features" in comparison.verdicts[0]


def test_one_goal_serves_all_and_a_run_without_signal_does_not_lower_it():
    sizes = [1, 11, 21]
    scores = {"good": [0.2, 0.7, 0.95], "poor": [0.2, 0.6, 0.63], "none": [0.1, 0.1, 0.1]}
    curves = {name: make_curve(sizes, mean) for name, mean in scores.items()}
    comparison = compare(curves)
    assert comparison.goal == 0.6
    assert comparison.ranking["needed"].fillna(0).tolist() == [9, 11, 0]
    default, good, poor = comparison.verdicts[-3:]
    assert "the default goal is accuracy 0.6: the highest round score" in default
    assert good.startswith("On average good needs 9 features")
    assert poor == "Of the others, on average, poor needs 11."
    assert compare(curves, goal=0.7).verdicts[0] == (
        "On average it takes 11 features, with good, to reach the goal of accuracy 0.7; poor and "
        "none miss it."
    )


def test_runs_that_tie_are_told_alike_and_one_that_misses_the_goal_is_named():
    tops = {"a": 0.9, "b": 0.89, "slow": 0.75, "weak": 0.6}
    options = {"by_fold": SHARED / 4, "by_draw": [-0.01, 0.01] * 10}
    curves = {name: make_curve([1, 100], [0.2, top], **options) for name, top in tops.items()}
    comparison = compare(curves, goal=0.7)
    table = comparison.ranking.set_index("run")
    assert table["needed"].tolist()[:3] == [72, 73, 91]  # 1 + 99 * 0.5 / (top - 0.2)
    headline, tied, others, short = comparison.verdicts[:4]
    assert headline == (
        f"Plan on {table['needed_safe'][['a', 'b']].max()} features, with a or b, to reach the "
        "goal of accuracy 0.7; weak misses it."
    )
    for run in "ab":
        sizes = table.loc[run, ["needed", "needed_low", "needed_high", "needed_safe"]]
        assert (
            "On average {} needs {} features (90% interval on new trials: {} to {}), and with {} it"
        ).format(run, *sizes) in tied
    assert others == "Of the others, on average, slow needs 91."
    assert "weak has accuracy 0.600 at 100 features" in short


def test_equal_scores_share_a_rank():
    curves = [unswept(score) for score in (0.7, 0.9, 0.8, 0.8 + 1e-15)]
    assert compare(curves).ranking["rank"].tolist() == [1, 2, 2, 4]
    assert compare(curves).goal is None

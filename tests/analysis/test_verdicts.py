"""Designs on which a verdict is easily wrong: subjects, pools, areas, recall, drift, holdouts."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from benchmarks.answers.populations import time_courses, two_areas
from benchmarks.answers.shuffles import left_out, noise
from fdc_tracking import (
    Across,
    Dataset,
    Dropping,
    Forward,
    NoSweep,
    Outage,
    compare,
    compute_curve,
    load_dataset,
    pool,
    summarize,
)
from fdc_tracking.analysis.pooling import sign_flip_p
from fdc_tracking.compute.draws import PermutationTest
from fdc_tracking.compute.engine import prepare
from fdc_tracking.compute.problem.folds import Scheme
from fdc_tracking.curve import NullDistribution, Order
from fdc_tracking.report.caveats import family_warnings
from fdc_tracking.report.curves import report_curve
from fdc_tracking.report.pools import report_pool
from tests.analysis.curves import make_curve, power_law, unswept

TWO_CLASSES = {"baseline": 0.5, "rows": 90, "class_counts": (45, 45)}


def with_shuffles(curve, scores, **options):
    null = NullDistribution("permute", np.array([scores]), **options)
    return replace(curve, scores={curve.scorer: replace(curve.primary, shuffles=null)})


def test_subjects_that_are_left_out_must_beat_a_blind_guess_and_count_once():
    curve = left_out(0, chance=None)
    assert curve.primary.baseline == 0
    assert summarize(curve).sentence.endswith("against 0.50 for a blind guess.")

    def beats(score):
        scores = replace(curve.primary, valid=np.full_like(curve.primary.valid, score))
        return summarize(replace(curve, scores={"accuracy": scores})).beats_chance

    assert (beats(0.72), beats(0.74)) == (False, True)  # 0.5 + 2.5 * 0.5 / sqrt(30)


@pytest.mark.stress
def test_subjects_with_a_signal_get_a_small_p():
    summary = summarize(left_out(0, effect=2))
    assert (summary.p_value, summary.beats_chance) == (0.05, True)


@pytest.mark.parametrize("design", ["subjects", "one is mixed", "sessions of subjects"])
def test_whatever_has_one_label_swaps_it_whole(design):
    subject, session = np.arange(96) // 8, np.arange(96) // 4 % 2
    y = (subject + session * (design == "sessions of subjects")) % 2
    y[0] ^= design == "one is mixed"
    conditions = pd.DataFrame({"subject": subject, "session": session})
    data = Dataset(np.arange(96.0)[:, None], y, conditions=conditions)
    problem = prepare(GaussianNB(), data, NoSweep(), cv=Across("subject")).problem
    shuffled = np.array([PermutationTest("permute").applied(problem, d).y for d in range(10)])
    assert np.mean(shuffled == y) == pytest.approx(0.5, abs=0.15)
    assert np.ptp(shuffled[:, 8:].reshape(10, -1, 4), axis=2).max() == 0


def test_a_null_that_is_the_data_gives_no_p():
    summary = summarize(with_shuffles(unswept(0.93, baseline=0.5), [0.93] * 20))
    assert (summary.p_value, summary.beats_chance) == (None, True)
    assert "There is no p" in summary.notes[0]


@pytest.mark.parametrize(("lucky", "is_open"), [(1, True), (8, False)])
def test_few_shuffles_with_a_lucky_one_decide_nothing(lucky, is_open):
    scores = [0.9] * lucky + [0.5] * (20 - lucky)
    summary = summarize(with_shuffles(unswept(0.7, baseline=0.5), scores))
    assert summary.sentence.startswith("20 shuffles are too few to decide") == is_open
    assert ("chance.draws=200" in " ".join(summary.advice)) == is_open


@pytest.mark.parametrize(("drift", "p"), [(1, 0.01), (2, 0.21), (5, None)])
def test_p_allows_for_drift_or_is_absent(drift, p):
    scores = [0.56] * 20 + [0.5] * 79
    curve = with_shuffles(unswept(0.6, baseline=0.5), scores, drift=drift)
    assert report_curve(summarize(curve)).metrics.get("p_value") == p


def test_sign_flips_are_scipys_and_allow_for_every_point():
    gains = np.random.default_rng(0).normal([0, 0.3, 2], 1, (7, 3))
    options = {"permutation_type": "samples", "alternative": "greater"}
    plain = stats.permutation_test((gains[:, 1],), np.mean, **options).pvalue
    assert sign_flip_p(gains[:, [1]]) == pytest.approx([plain])
    peaks = np.max(np.array(list(product((1, -1), repeat=7))) @ gains, axis=1)
    assert sign_flip_p(gains).min() == np.mean(peaks >= gains.sum(axis=0).max() - 1e-9)


@pytest.mark.parametrize("effect", [0, 1.5])
def test_a_pool_of_time_courses_has_its_own_test(effect):
    pooled = pool(time_courses(1, effect), by="file")
    metrics = report_pool(pooled).metrics
    assert metrics["beats_chance"] is summarize(pooled.as_curve()).beats_chance is bool(effect)
    assert (metrics["p_value"] == 1 / 64) == bool(effect)
    assert pooled.clear_times == (tuple(range(20, 25)) if effect else ())
    assert ("90% interval" in pooled.sentences[0]) == bool(effect)


def test_areas_are_tested_at_one_size_and_have_no_mean():
    areas = two_areas(0, (60, 12))
    assert areas["a"].primary.mean()[-1] > areas["b"].primary.mean()[-1] + 0.1
    pooled = pool(areas, by="area")
    assert pooled.sentences[0].startswith("No clear difference")
    assert "at 12 features" in pooled.sentences[0]
    assert "mean of" not in " ".join(pooled.sentences)
    assert "mean_score" not in report_pool(pooled).metrics


def test_folds_that_agree_leave_the_doubt_that_the_trials_do():
    runs = {"a": unswept(0.8 + 4 / 90, **TWO_CLASSES), "b": unswept(0.8, **TWO_CLASSES)}
    assert stats.binomtest(4, 4).pvalue > 0.05  # McNemar's exact test
    assert compare(runs).outcomes == {"b": "no clear difference"}
    low = stats.binomtest(72, 90).proportion_ci(0.9, "wilson").low
    assert f"new trials: {low:.2f} to" in summarize(runs["b"]).sentence


def test_no_interval_leaves_the_scorers_range():
    runs = [unswept(score, folds_digest=str(score), **TWO_CLASSES) for score in (0.3, 0.9)]
    assert (pool(runs).low, pool(runs).high) == (0, 1)
    wild = unswept(0.5, by_fold=[-0.45, 0.45], baseline=None)
    assert "0 to 1.0)" in summarize(wild).sentence


class Nervous(DummyClassifier):
    """Flags all rows but those that are far on the other side."""

    def predict(self, X):
        return (X.mean(axis=1) > -1.75 / np.sqrt(X.shape[1])).astype(int)


@pytest.mark.parametrize("sweep", [Dropping(draws=2), Outage(draws=2), Forward(1)])
def test_flagging_nearly_everything_gets_no_size_and_no_set(sweep):
    y = np.arange(400) % 4 == 0
    X = np.random.default_rng(0).normal(size=(400, 2)) + y[:, None]
    curve = compute_curve(Nervous(), X, y * 1, sweep=sweep, scoring="recall", goal=0.9, cv=2)
    summary = summarize(curve)
    assert summary.best_score > 0.95
    assert (summary.beats_chance, summary.goal_reached) == (False, False)
    assert (summary.needed, summary.selected, summary.selected_x) == (None, (), None)
    assert "flagging every row" in summary.sentence


def test_a_size_that_flags_everything_does_not_reach_the_goal():
    curve = make_curve([1, 2, 3], [1, 0.8, 0.95], scorer="recall", class_counts=(500, 500))
    scores = replace(curve.primary, false_alarms=(0.99, 0.1, 0.05))
    summary = summarize(replace(curve, scores={"recall": scores}), goal=0.9)
    assert (summary.beats_chance, summary.best_x, summary.needed) == (True, 3, 3)


def test_a_holdout_is_tested_by_shifting_its_predictions():
    y, *X = noise(np.random.default_rng(0), 352, 3, 0.9).T
    X = np.transpose(X) + y[:, None]
    curve = compute_curve(Ridge(), X, y, sweep=NoSweep(), cv="kfold", holdout=152)
    model, middle = Ridge().fit(X[:200], y[:200]), np.arange(238, 314)
    plain = [model.score(X[middle + 2 * k], y[middle]) for k in range(-19, 20)]
    assert curve.final.holdout_p == np.sum(np.array(plain) >= plain[19]) / 20 == 0.05


@pytest.mark.stress
def test_drift_in_columns_that_are_not_chosen_does_not_count(real_data):
    data = load_dataset(real_data("tennessee/fault11.csv.gz"), target="state")
    options = {"scoring": "average_precision", "positive_label": "fault", "n_jobs": 1}
    summary = summarize(compute_curve(GaussianNB(), data, sweep=Forward(2), **options))
    assert (summary.beats_chance, summary.selected) == (True, ("xmeas9", "xmv10"))


def test_a_holdout_is_evidence_where_the_folds_are_none(real_data):
    train, test = (
        load_dataset(real_data(f"tennessee/{name}.csv.gz"), target="fault")
        for name in ("train", "test")
    )
    curve = compute_curve(LinearDiscriminantAnalysis(), train, sweep=NoSweep(), holdout=test)
    assert summarize(replace(curve, final=None)).beats_chance is False
    assert summarize(curve).beats_chance


def test_male_penguins_beat_chance_on_one_shuffled_split(real_data):
    data = load_dataset(real_data("penguins_raw.csv"), target="Species", where={"Sex": "MALE"})
    model = make_pipeline(SimpleImputer(), LinearDiscriminantAnalysis())
    curve = compute_curve(model, data, sweep=NoSweep(), cv=Scheme("split", shuffle=True))
    assert summarize(curve).beats_chance


@pytest.mark.parametrize(
    ("score", "shuffled", "is_told"),
    [(0.9, False, False), (0.9, True, True), (0.56, False, True), (0.5, False, False)],
)
def test_drift_is_told_where_it_changes_the_verdict_or_flatters(score, shuffled, is_told):
    curve = unswept(score, baseline=0.5, order=Order(2, shuffled=shuffled, few_blocks=True))
    assert any("drift" in note for note in summarize(curve).notes) == is_told


def test_advice_that_the_members_share_is_given_once():
    members = {str(n): unswept(0.9, baseline=0.9, class_counts=(n, 1000 - n)) for n in (900, 950)}
    (warning,), (advice,) = family_warnings(members, {})
    assert warning.startswith("One class has over")
    assert "scoring=balanced_accuracy" in advice


def test_the_gain_of_a_power_law_without_noise():
    summary, gain = summarize(power_law(by_draw=[0, 0])), 0.1 - 0.8 / np.sqrt(128)
    found = summary.forecast_gain, summary.forecast_gain_low, summary.forecast_gain_high
    assert found == pytest.approx((gain, 0.5 * gain, 1.7 * gain))


def test_a_curve_that_is_flat_at_its_end_is_not_still_rising():
    offsets = np.outer([0, 0, 0, 0, 1], [-0.02, -0.01, 0, 0.01, 0.02])
    curve = make_curve([1, 99, 118, 160, 198], [0.2, 0.66, 0.705, 0.705, 0.706], by_fold=offsets)
    assert "not shown to improve further" in summarize(curve).sentence

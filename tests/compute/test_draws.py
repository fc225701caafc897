"""Draws with data of their own: permutation tests and pseudo-populations."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.signal import lfilter
from sklearn.cluster import KMeans
from sklearn.datasets import load_wine
from sklearn.linear_model import Ridge
from sklearn.model_selection import StratifiedKFold, cross_val_score, permutation_test_score
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier

from fdc_tracking import (
    Across,
    Dataset,
    Dropping,
    FdcError,
    Forward,
    NoSweep,
    compute_curve,
    plot_curve,
    summarize,
)
from fdc_tracking.compute.draws import PermutationTest
from fdc_tracking.compute.engine import prepare
from fdc_tracking.curve.storage import read_curve_files, write_curve_files
from fdc_tracking.data.pseudo import pseudo_population

X, Y = load_wine(return_X_y=True)
ROWS = np.arange(120)


def few(draws, name="permute"):
    return {"name": name, "draws": draws}


def shuffled(data, method="permute", draw=0):
    """The features are row numbers, so they show where each row went."""
    study = prepare(GaussianNB(), data, NoSweep(), cv=3, chance=PermutationTest(method))
    return study.chance.applied(study.problem, draw)


def test_the_band_and_p_are_those_of_scikit_learns_permutation_test():
    curve = compute_curve(GaussianNB(), X, Y, sweep=Dropping([13], 1), cv=3, chance="permute")
    _, plain, p = permutation_test_score(GaussianNB(), X, Y, cv=3, n_permutations=100)
    summary = summarize(curve)
    assert [summary.chance_low, summary.chance_high] == pytest.approx(
        np.percentile(plain, [5, 95]), abs=0.025
    )
    assert summary.p_value == p == 1 / 101


def test_a_shuffle_scores_as_plain_fits_on_its_rows_and_leaves_the_curve_as_it_is():
    options = {"sweep": Dropping([2, 5], draws=2), "cv": 3}
    curve = compute_curve(GaussianNB(), X, Y, chance=few(3), **options)
    assert np.array_equal(
        curve.primary.valid, compute_curve(GaussianNB(), X, Y, **options).primary.valid
    )
    for draw in range(3):
        moved = shuffled(Dataset(X, Y), draw=draw).X
        for point, size in enumerate(curve.x):
            plain = cross_val_score(GaussianNB(), moved[:, curve.subset(size, draw % 2)], Y, cv=3)
            assert curve.primary.shuffles.scores[point, draw] == pytest.approx(plain.mean())


def test_rows_move_within_their_group_and_their_condition():
    conditions = pd.DataFrame({"side": ROWS % 4 // 2})
    data = Dataset(ROWS[:, None], ROWS % 2, groups=ROWS // 20, conditions=conditions)
    moved = shuffled(data).X.ravel()
    assert sorted(moved) == list(ROWS)
    assert np.array_equal(moved // 20, ROWS // 20)
    assert np.array_equal(moved % 4 // 2, ROWS % 4 // 2)
    assert 0.3 < np.mean(moved % 2 == ROWS % 2) < 0.7


def test_groups_with_one_label_each_swap_their_labels():
    groups = np.repeat(np.arange(24), np.resize([3, 5, 7], 24))
    data = Dataset(ROWS[:, None], groups % 2, groups=groups)
    labels = pd.Series(shuffled(data).y).groupby(groups)
    assert labels.nunique().max() == 1
    assert labels.first().sum() == 12
    assert not np.array_equal(labels.first(), np.arange(24) % 2)


def test_a_shift_keeps_the_order_of_the_rows():
    moved = shuffled(Dataset(ROWS[:, None], ROWS % 2), "shift").X.ravel()
    assert moved[0] != 0
    assert np.array_equal(moved, (ROWS + moved[0]) % 120)


def test_p_allows_for_the_best_of_all_points():
    rng = np.random.default_rng(0)
    curve = compute_curve(GaussianNB(), rng.normal(size=(60, 8)), ROWS[:60] % 2, chance=few(39))
    best_of_each = curve.primary.shuffles.scores.max(axis=0)
    summary = summarize(curve)
    assert summary.p_value == (1 + np.sum(best_of_each >= curve.primary.mean().max() - 1e-12)) / 40
    assert summary.p_value > 0.05
    assert "not shown to beat chance (p = " in summary.sentence


def test_a_choice_of_features_is_made_again_for_each_shuffle():
    noise = np.random.default_rng(1).normal(size=(40, 60))
    curve = compute_curve(GaussianNB(), noise, ROWS[:40] % 2, sweep=Forward(2), chance=few(10))
    assert curve.primary.shuffles.scores.mean() == pytest.approx(0.5, abs=0.08)


def test_shuffles_give_no_p_on_rows_that_drift():
    rng = np.random.default_rng(2)
    walks = np.cumsum(rng.normal(size=(600, 6)), axis=0)
    data = Dataset(walks[:, 1:], walks[:, 0])
    curve = compute_curve(Ridge(), data, sweep=NoSweep(), cv="shuffled", chance=few(19))
    summary = summarize(curve)
    assert summary.p_value is None
    assert summary.beats_chance is False
    assert "use chance=shift" in " ".join(summary.advice)


def test_the_shift_test_is_harriss_on_the_middle_rows():
    series = lfilter([1], [1, -0.9], np.random.default_rng(2).normal(size=(152, 3)), axis=0)
    X, y = series[:, 1:], series[:, 0] + 0.3 * series[:, 1]
    curve = compute_curve(Ridge(), X, y, sweep=Dropping([2], 1), cv=2, chance=few(19, "shift"))
    middle = np.arange(38, 114)
    plain = [cross_val_score(Ridge(), X[middle - 2 * k], y[middle], cv=2) for k in range(-19, 20)]
    plain = np.mean(plain, axis=1)
    assert curve.primary.shuffles.scores[0] == pytest.approx(np.delete(plain, 19))
    assert summarize(curve).p_value == min(1, np.sum(plain >= plain[19]) / 20)


def test_shifts_keep_the_classes_at_the_ends_and_are_stored(tmp_path):
    curve = compute_curve(GaussianNB(), X, Y, sweep=Dropping([13], 1), chance=few(100, "shift"))
    write_curve_files(curve, tmp_path)
    assert summarize(read_curve_files(tmp_path)).p_value == 0.05


def test_a_choice_of_features_is_made_again_for_each_shift():
    X = np.random.default_rng(0).normal(size=(40, 2))
    curve = compute_curve(Ridge(), X, X[:, 0], sweep=Forward(1), cv=2, chance=few(1, "shift"))
    assert curve.primary.shuffles.unshifted[0] > 0.9
    assert curve.primary.shuffles.scores.max() < 0.5


def test_weights_stay_with_their_labels_and_sparse_rows_move_as_dense_ones():
    weights = np.random.default_rng(0).uniform(0.1, 2, len(Y))
    data = Dataset(sparse.csr_array(X), Y, weights=weights)
    curve = compute_curve(MultinomialNB(), data, sweep=NoSweep(), cv=3, chance=few(1))
    moved, plain = shuffled(Dataset(X, Y)).X, []
    for train, test in StratifiedKFold(3).split(X, Y):
        model = MultinomialNB().fit(moved[train], Y[train], weights[train])
        plain.append(model.score(moved[test], Y[test], weights[test]))
    assert curve.primary.shuffles.scores.item() == pytest.approx(np.mean(plain))


@pytest.mark.stress
def test_the_shuffles_do_not_depend_on_the_workers():
    options = {"sweep": Dropping([2, 5], 2), "chance": few(60), "shortcuts": False}
    one, two = (compute_curve(GaussianNB(), X, Y, n_jobs=n, **options) for n in (1, 2))
    assert np.array_equal(one.primary.shuffles.scores, two.primary.shuffles.scores)


def test_the_shuffles_are_stored_resumed_and_drawn(tmp_path):
    def curve_of(**options):
        options = {"chance": few(20), "scoring": ["accuracy", "f1_macro"]} | options
        return compute_curve(GaussianNB(), X, Y, sweep=Dropping([2, 5], 2), cv=2, **options)

    curve, seen = curve_of(checkpoint=tmp_path), []
    again = curve_of(checkpoint=tmp_path, progress=lambda *counts: seen.append(counts))
    assert seen == [(88, 88)]
    write_curve_files(again, tmp_path)
    loaded = read_curve_files(tmp_path)
    pd.testing.assert_frame_equal(loaded.points("f1_macro"), curve.points("f1_macro"))
    assert summarize(loaded) == replace(summarize(curve))
    other = curve_of(checkpoint=tmp_path, seed=1)
    assert not np.array_equal(other.primary.shuffles.scores, curve.primary.shuffles.scores)
    legend = [text.get_text() for text in plot_curve(loaded).get_legend().get_texts()]
    assert any(label.startswith("shuffled labels") for label in legend)


@pytest.mark.parametrize(
    ("chance", "message"),
    [
        ("shuffle", "there is no chance 'shuffle'"),
        (few(0), "chance.draws is 0"),
        ({}, "takes name"),
    ],
)
def test_a_chance_that_cannot_be_drawn_is_refused(chance, message):
    with pytest.raises(FdcError, match=message):
        compute_curve(GaussianNB(), X, Y, chance=chance)


def test_there_is_nothing_to_shuffle_without_a_target():
    with pytest.raises(FdcError, match="needs a target"):
        compute_curve(KMeans(3), X, cv="shuffled", chance="permute")


def sessions(effect, seed=0, per_class=(12, 15, 20)):
    rng, files = np.random.default_rng(seed), {}
    for number, count in enumerate(per_class):
        y = rng.permutation(np.repeat(["car", "face"], count)).astype(object)
        X = rng.normal(size=(len(y), 3)) + effect * (y == "car")[:, None]
        frame = pd.DataFrame(X, columns=["n1", "n2", "n3"])
        files[f"day{number}"] = Dataset(frame, y, name=f"day{number}.csv")
    return files


def joined(files, trials=10, seed=0):
    return pseudo_population(files, name="days", trials=trials, seed=seed)


def test_a_draw_takes_whole_trials_of_the_right_class_and_none_twice():
    files = sessions(1)
    data = joined(files)
    assert pd.Series(data.y).value_counts().tolist() == [10, 10]
    for draw in range(3):
        X = data.pseudo.draw(draw)
        for label, day in files.items():
            taken = pd.Index(day.X["n1"]).get_indexer(X[f"{label}/n1"])
            assert len(set(taken)) == 20
            assert np.array_equal(X.filter(like=label), day.X.iloc[taken])
            assert np.array_equal(day.y[taken], data.y)
    assert not data.X.equals(data.pseudo.draw(1))
    assert not data.X.equals(joined(files, seed=1).X)


def test_a_column_of_text_stays_with_its_trial():
    files = {
        label: replace(day, X=day.X.assign(sign=np.where(day.X["n1"] > 0, "+", "-")))
        for label, day in sessions(1).items()
    }
    X = joined(files).pseudo.draw(1)
    assert np.array_equal(X["day1/sign"] == "+", X["day1/n1"] > 0)
    pd.testing.assert_frame_equal(X.filter(regex="/n"), joined(sessions(1)).pseudo.draw(1))


@pytest.mark.parametrize("shortcuts", [True, False])
def test_each_draw_is_scored_on_its_own_population(shortcuts):
    data = joined(sessions(0.5))
    curve = compute_curve(GaussianNB(), data, sweep=Dropping([2, 9], 3), shortcuts=shortcuts)
    assert (curve.evaluation.evaluator != "refit") == shortcuts
    for draw in range(3):
        for point, size in enumerate(curve.x):
            X = data.pseudo.draw(draw)[curve.names(size, draw)]
            plain = cross_val_score(GaussianNB(), X, data.y)
            assert curve.primary.valid[point, :, draw] == pytest.approx(plain)


def test_without_signal_even_a_model_that_memorises_stays_at_chance():
    curves = [
        compute_curve(KNeighborsClassifier(1), joined(sessions(0, seed)), sweep=Dropping([9], 4))
        for seed in range(12)
    ]
    assert np.mean([curve.primary.mean() for curve in curves]) == pytest.approx(0.5, abs=0.06)
    assert not any(summarize(curve).beats_chance for curve in curves)


def test_small_draws_from_many_trials_can_show_a_signal():
    data = joined(sessions(0.85, per_class=(60, 60, 60)))
    curve = compute_curve(GaussianNB(), data, sweep=Dropping([9], 20))
    assert curve.primary.mean() < 0.5 + 2.5 * 0.5 / np.sqrt(20)  # too little for one draw's 20 rows
    assert summarize(curve).beats_chance


@pytest.mark.parametrize(("memory", "effect"), [(0.4, 0), (0, 0.4)])
def test_a_little_drift_in_many_units_is_no_signal_where_classes_come_in_blocks(memory, effect):
    rng, y = np.random.default_rng(0), np.repeat([0, 1], 40)
    noise = lfilter([1], [1, -memory], rng.normal(size=(4, 80, 50)), axis=1)
    files = {str(n): Dataset(pd.DataFrame(X + effect * y[:, None]), y) for n, X in enumerate(noise)}
    curve = compute_curve(GaussianNB(), joined(files, trials=40), sweep=Dropping([200], 4))
    assert curve.primary.mean() > 0.8
    assert summarize(curve).beats_chance == bool(effect)


def test_a_sweep_without_draws_averages_several_and_says_what_is_lost():
    curve = compute_curve(GaussianNB(), joined(sessions(1)), sweep=NoSweep())
    assert curve.n_draws == 10
    assert "correlations between files are lost" in " ".join(summarize(curve).notes)


def test_trials_are_joined_within_their_condition():
    files = {
        label: replace(day, conditions=pd.DataFrame({"side": np.where(day.X["n3"] > 0, "l", "r")}))
        for label, day in sessions(0).items()
    }
    data = joined(files, trials=None)
    is_left = data.conditions["side"] == "l"
    assert (data.pseudo.draw(2).filter(like="n3") > 0).eq(is_left, axis=0).all(axis=None)
    curve = compute_curve(GaussianNB(), data, sweep=Dropping([9], 2), cv=Across("side"))
    assert curve.rows.fold_names == ("l", "r")


def test_a_file_with_too_few_trials_is_named_with_the_number_that_fits():
    with pytest.raises(FdcError, match=r"day0.csv has 12 trials .*'day1.csv'.*=12 would fit"):
        joined(sessions(1), trials=16)


def test_what_the_draws_would_undo_is_refused():
    data = joined(sessions(1))
    with pytest.raises(FdcError, match="none can be held out"):
        compute_curve(GaussianNB(), data, holdout=4)
    with pytest.raises(FdcError, match="X was changed"):
        compute_curve(GaussianNB(), replace(data, X=data.X**2))
    with pytest.raises(FdcError, match="no order to shift"):
        compute_curve(GaussianNB(), data, chance="shift")

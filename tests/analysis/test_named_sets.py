"""Which features to keep, and what each is worth."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB

from fdc_tracking import (
    Dataset,
    Dropping,
    Each,
    Elimination,
    Forward,
    Validation,
    compare,
    compute_curve,
    summarize,
)
from fdc_tracking.analysis.answer import each_table
from fdc_tracking.errors import ConfigError, DataError
from fdc_tracking.report.curves import report_curve
from fdc_tracking.wording import listed

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.standard_normal((300, 6)), columns=["idle", "b", "a", "twin", "faint", "off"])
X["twin"] = X["b"] + 0.02 * RNG.standard_normal(300)
Y = (2 * X["a"] + X["b"] + 0.2 * X["faint"] + 0.3 * RNG.standard_normal(300)).to_numpy()


@pytest.mark.parametrize("sweep", [Forward(), Elimination()])
@pytest.mark.parametrize(("options", "size"), [({"goal": 0.5}, 1), ({"select": 4}, 4)])
def test_sentence_set_holdout_and_model_describe_one_point(sweep, options, size):
    curve = compute_curve(Ridge(), X, Y, sweep=sweep, holdout=50, refit=True, **options)
    summary = summarize(curve, **options)
    kept = list(summary.selected)
    assert (summary.selected_x, len(kept), "a" in kept) == (size, size, True)
    assert summary.sentence.startswith(f"Keep {size} of the 6 features ({listed(kept, 6)}): ")
    assert summary.selected_score == curve.primary.mean()[size - 1]
    model = Ridge().fit(X[kept][:250], Y[:250])
    assert summary.holdout_score == pytest.approx(model.score(X[kept][250:], Y[250:]))
    for given in (X, X[kept], X[kept[::-1]]):
        assert curve.final.estimator.predict(given) == pytest.approx(model.predict(X[kept]))
    assert summarize(curve).selected == summary.selected  # a stored curve remembers its point


def test_a_model_of_arrays_takes_all_columns_or_the_chosen():
    A = X.to_numpy()
    model = compute_curve(Ridge(), A, Y, sweep=Forward(1), refit=True).final.estimator
    expected = Ridge().fit(A[:, [2]], Y).predict(A[:, [2]])
    assert model.predict(A) == pytest.approx(expected)
    assert model.predict(A[:, [2]]) == pytest.approx(expected)
    with pytest.raises(ValueError, match=r"all 6 columns, or just \['x2'\]"):
        model.predict(A[:, :3])


def test_by_default_the_set_is_the_needed_one_and_its_rivals_are_named():
    curve = compute_curve(Ridge(), X, Y, sweep=Forward(), cv=10)
    summary = summarize(curve)
    assert summary.needed == summary.selected_x == 2
    (second,) = set(summary.selected) - {"a"}
    (rival,) = {"b", "twin"} - {second}
    votes = sum(second in curve.names(2, fold=fold) for fold in range(10))
    assert f"{second} ({votes} of 10 folds)" in summary.naming[0]
    assert f"chose other features: {rival} ({10 - votes} of 10 folds)." in summary.naming[1]
    assert f"others would do as well: {rival} in place of " in summary.naming[2]
    assert summarize(curve, select="best").selected_x == summary.best_x > 2


def test_every_size_that_is_recommended_has_its_names():
    rows = X[:60], Y[:60] + np.random.default_rng(1).standard_normal(60)
    curve = compute_curve(Ridge(), *rows, sweep=Forward())
    scores, order = curve.primary.mean(), X.columns[curve.subsets.overall]
    summary = summarize(curve, goal=scores[0] - 0.001)
    assert summary.sentence.startswith(f"Keep 1 of the 6 features ({order[0]}): ")
    assert f"it scores R² {scores[0]:.2f} (90% interval on new trials: " in summary.sentence
    assert summary.needed_safe == 2
    assert f"keep 2 features (the named set with {order[1]}): " in summary.notes[1]
    larger = summarize(curve, goal=scores[0] - 0.001, select=3)
    assert f"The smallest set to reach it is 1 of the 6 features ({order[0]})." in larger.notes[0]
    assert "default goal" in summarize(curve).notes[0]
    assert "95% of the way from guessing (0) to the best score" in summarize(curve).notes[0]


def test_between_measured_sizes_the_next_one_is_selected():
    summary = summarize(compute_curve(Ridge(), X, Y, sweep=Elimination(step=5)), goal=0.85)
    assert 1 < summary.needed < summary.selected_x == len(summary.selected) == 6
    assert summary.sentence.startswith("Keep all 6 features")


@pytest.mark.parametrize("estimator", [LinearDiscriminantAnalysis(), Ridge()])
def test_noise_stays_at_chance_and_no_set_is_recommended(estimator):
    rng = np.random.default_rng(15)
    noise, is_ridge = rng.standard_normal((100, 500)), isinstance(estimator, Ridge)
    y = rng.standard_normal(100) if is_ridge else np.arange(100) % 2
    summary = summarize(compute_curve(estimator, noise, y, sweep=Forward(8), n_jobs=1))
    report = report_curve(summary)
    assert summary.curve.primary.mean().mean() < (0 if is_ridge else 0.6)
    assert (summary.selected, summary.needed) == ((), None)
    assert "No set of features is recommended." in report.sentences
    assert not report.tables["ranking"]["keep"].any()


def test_chosen_features_are_held_against_random_ones():
    sweeps = {"chosen": Forward(), "random": Dropping()}
    curves = {name: compute_curve(Ridge(), X, Y, sweep=sweep) for name, sweep in sweeps.items()}
    random = summarize(curves["random"], goal=0.95).needed
    assert any(
        verdict.startswith(f"2 chosen features (chosen) match the {random} random ones (random)")
        for verdict in compare(curves, goal=0.95).verdicts
    )


def test_each_tells_the_informative_from_the_irreplaceable():
    curve = compute_curve(Ridge(), X, Y, sweep=Each())
    table = each_table(curve).set_index("name")
    for name, row in table.iterrows():
        assert row["alone"] == pytest.approx(cross_val_score(Ridge(), X[[name]], Y).mean())
        assert row["without"] == pytest.approx(
            cross_val_score(Ridge(), X.drop(columns=name), Y).mean()
        )
    assert table["alone"].is_monotonic_decreasing
    assert set(table.query("informative").index) == {"a", "b", "twin"}
    assert list(table.query("irreplaceable").index) == ["a"]
    assert summarize(curve).naming[1] == "The others cannot replace a."


def test_the_best_of_many_noise_columns_is_not_informative():
    noise = np.random.default_rng(15).standard_normal((60, 80))
    curve = compute_curve(GaussianNB(), noise, np.arange(60) % 2, sweep=Each(), cv=3, n_jobs=1)
    assert summarize(curve).beats_chance is False


def test_a_value_of_a_parameter_can_be_selected():
    sweep = Validation("alpha", [0.1, 1000])
    curve = compute_curve(Ridge(), X, Y, sweep=sweep, select=1000, refit=True)
    assert curve.final.estimator.alpha == 1000
    assert summarize(curve).sentence.startswith("The score at alpha=1000 is R²")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sweep": Forward(3), "select": 4}, "Its sizes are 1, 2, 3"),
        ({"sweep": Forward(3), "select": "bset"}, "Did you mean 'best'"),
        ({"select": 3, "refit": True}, "random features, which give no one model"),
    ],
)
def test_a_point_that_cannot_be_given_is_refused(options, message):
    with pytest.raises(ConfigError, match=message):
        compute_curve(Ridge(), X, Y, **options)


def test_a_second_dataset_is_matched_by_name_and_by_class():
    labels, model = np.where(Y > 0, "1", "0"), GaussianNB()
    held = Dataset(X[200:].iloc[:, ::-1].rename(columns=str.upper), labels[200:].astype(int))
    curve = compute_curve(model, X[:200], labels[:200], sweep=Dropping([6]), holdout=held)
    expected = clone(model).fit(X[:200], labels[:200]).score(X[200:], labels[200:])
    assert curve.final.holdout_score == expected


@pytest.mark.parametrize(
    ("held", "message"),
    [
        (Dataset(X[200:].drop(columns="twin"), Y[200:] > 0), "no values for 'twin'"),
        (Dataset(X[200:].assign(a="low"), Y[200:] > 0), "'a' holds text in the holdout"),
        (Dataset(X[200:], ["maybe"] * 100), "has the class 'maybe'"),
        (Dataset(X[200:]), "no target"),
        (Dataset(X[200:].to_numpy(), Y[200:] > 0), "both in one form"),
        (Dataset(X[:200], Y[:200] > 0), "the very rows that are trained on"),
    ],
)
def test_a_second_dataset_that_does_not_fit_is_refused(held, message):
    with pytest.raises(DataError, match=message):
        compute_curve(GaussianNB(), X[:200], Y[:200] > 0, holdout=held)

"""Forward selection from shared sums, against that by refits."""

import zlib

import numpy as np
import pytest
from sklearn.base import is_classifier
from sklearn.linear_model import Ridge
from sklearn.metrics import get_scorer

from fdc_tracking import Dataset, Forward, compute_curve
from fdc_tracking.compute.engine import prepare
from fdc_tracking.compute.shortcuts.candidates import StackedRidge
from fdc_tracking.compute.shortcuts.families.ridge import GramRidge
from fdc_tracking.compute.sweeps.forward import CandidateScores
from tests.compute.shortcuts import cases
from tests.compute.shortcuts.cases import AWKWARD, ESTIMATORS, population, splits_of
from tests.compute.shortcuts.plain import THREAD_POOLS, plain_cell

SERVED = [name for name in ESTIMATORS if name not in ("knn", "svc")]


def checked_share(estimator, X, y, rng, scoring, width=1):
    """Of one step's inner scores, the share that needs no refit. Each must equal its refit."""
    study = prepare(estimator, Dataset(X, y), Forward(1), cv=splits_of(X)[-1:], scoring=scoring)
    inner = study.plan.inner_problem(0).on(study.plan.inner[0][-1:])
    order, served = rng.permutation(X.shape[1]), []
    for size in (0, 3) if study.declined is None else ():
        chosen, candidates = np.sort(order[:size]), order[size:][:8].reshape(-1, width)
        with THREAD_POOLS.limit(limits=1):
            found = study.evaluator.estimates(inner).scores(chosen, list(candidates))[:, 0]
            for score, added in zip(found, candidates, strict=True):
                served.append(np.isfinite(score))
                if served[-1]:
                    columns, scorers = np.sort([*chosen, *added]), {"": get_scorer(scoring)}
                    _, (expected,) = plain_cell(estimator, X, y, inner.folds[0], columns, scorers)
                    near = 1e-5 if np.asarray(X).dtype == np.float32 else 1e-9
                    near *= scoring != "accuracy"
                    assert score == pytest.approx(expected, rel=near, abs=near)
    return np.mean(served or 0)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("spoil", AWKWARD)
@pytest.mark.parametrize("name", SERVED)
def test_inner_scores_equal_plain_refits_on_awkward_data(name, spoil):
    rng = np.random.default_rng(zlib.crc32(f"forward {name} {spoil.__name__}".encode()))
    estimator = ESTIMATORS[name]
    X, y = spoil(rng, *population(rng, estimator, n_classes=rng.choice([2, 3, 5])))
    if spoil is cases.missing or rng.random() < 0.2:
        estimator = cases.behind_preprocessing(estimator)
    scoring = "accuracy" if is_classifier(estimator) else "r2"
    checked_share(estimator, X, y, rng, scoring, width=rng.choice([1, 1, 2]))
    if name in ("ridge", "linear"):  # which take another way where a score needs the rows
        checked_share(estimator, X, y, rng, "neg_mean_absolute_error")
    if name in ("ridge", "poisson_bayes"):
        checked_share(estimator, X, y, rng, "neg_median_absolute_error")


@pytest.mark.filterwarnings("ignore:.*zero standard deviation", "ignore:.*in divide")
@pytest.mark.parametrize("width", [1, 4])
@pytest.mark.parametrize("name", SERVED)
def test_ordinary_data_with_a_dead_channel_is_served(name, width):
    rng, estimator = np.random.default_rng(1), ESTIMATORS[name]
    X, y = population(rng, estimator, n_rows=150)
    X[:, 4] = 0
    scoring = "f1_macro" if is_classifier(estimator) else "neg_mean_absolute_error"
    share = checked_share(estimator, X, y, rng, scoring, width)
    # With one column of counts, every class of MultinomialNB has the same likelihood.
    assert share >= (0.5 if name == "multinomial_nb" else 0.9)


def test_ranks_are_served():
    rng, estimator = np.random.default_rng(1), ESTIMATORS["shrunk_lda"]
    X, y = population(rng, estimator, n_classes=2)
    assert checked_share(estimator, X, y, rng, "roc_auc") == 1


def assert_as_by_refits(curve, X, y):
    plain = compute_curve(Ridge(), X, y, sweep=Forward(3), cv=2, n_jobs=1, shortcuts=False)
    assert np.array_equal(curve.subsets.rankings, plain.subsets.rankings)
    assert np.array_equal(curve.subsets.overall, plain.subsets.overall)
    assert curve.primary.valid == pytest.approx(plain.primary.valid, abs=1e-9)


def test_a_near_tie_is_settled_by_refitting_just_those(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((100, 4))
    X[:, 3] = X[:, 1]
    y, refit, refitted = X @ [1, 4, 2, 0] + rng.standard_normal(100), CandidateScores.refit, set()

    def counting(self, columns, fold):
        refitted.update([tuple(columns)] * int(fold > 0))  # the self-check has one fold
        return refit(self, columns, fold)

    with monkeypatch.context() as patch:
        patch.setattr(CandidateScores, "refit", counting)
        curve = compute_curve(Ridge(), X, y, sweep=Forward(3), cv=2, n_jobs=1)
    assert (curve.evaluation.evaluator, refitted) == ("ridge", {(1,), (3,)})
    assert_as_by_refits(curve, X, y)


@pytest.mark.parametrize(("family", "method"), [(StackedRidge, "scores"), (GramRidge, "scores")])
def test_a_broken_shortcut_gives_way_to_refits(monkeypatch, family, method):
    X, y = population(np.random.default_rng(0), Ridge(), n_columns=4)
    sound = getattr(family, method)
    monkeypatch.setattr(family, method, lambda *arguments: -sound(*arguments))
    curve = compute_curve(Ridge(), X, y, sweep=Forward(3), cv=2, n_jobs=1)
    assert curve.evaluation.evaluator == "refit"
    assert "failed its self-check" in curve.evaluation.declined
    assert_as_by_refits(curve, X, y)

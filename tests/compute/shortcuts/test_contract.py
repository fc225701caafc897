"""What every family in the catalogue must do, for every sweep that it claims."""

import pickle

import numpy as np
import pytest
from sklearn.base import is_classifier

from fdc_tracking import Dataset, Dropping, Outage, Validation, compute_curve
from fdc_tracking.compute.engine import prepare
from fdc_tracking.compute.shortcuts.catalogue import CATALOGUE
from tests.compute.shortcuts import cases
from tests.compute.shortcuts.cases import ESTIMATORS, population, splits_of
from tests.compute.shortcuts.plain import assert_equals_refits, assert_served


def example_of(family):
    """A new family needs just a line in ``ESTIMATORS`` to come under these tests and the others."""
    (example,) = [estimator for estimator in ESTIMATORS.values() if family.includes(estimator)]
    return example


def claims():
    for family in CATALOGUE:
        sweeps = {"dropping": Dropping([2, 5, 12], draws=2)}
        sweeps |= {"outage": Outage([2, 5, 12], draws=2)} if family.outage else {}
        sweeps |= {param: Validation(param, [7, 1, 3]) for param in family.grids}
        for label, sweep in sweeps.items():
            yield pytest.param(family, sweep, id=f"{family.name}-{label}")


every_family = pytest.mark.parametrize("family", CATALOGUE, ids=lambda family: family.name)


@pytest.mark.parametrize("preprocessed", [False, True], ids=["bare", "imputed and scaled"])
@pytest.mark.parametrize(("family", "sweep"), list(claims()))
def test_it_serves_with_the_scores_of_a_refit_and_leaves_the_data(family, sweep, preprocessed):
    rng, estimator = np.random.default_rng(0), example_of(family)
    X, y = population(rng, estimator)
    X[:, 4], param = 0, getattr(sweep, "param", None)
    if preprocessed:
        X[rng.random(X.shape) < 0.05] = np.nan
        estimator = cases.behind_preprocessing(estimator)
        if param:
            param = f"{estimator.steps[-1][0]}__{param}"
            sweep = Validation(param, sweep.grid)
    scoring = ["accuracy"] if is_classifier(estimator) else ["r2", "neg_mean_absolute_error"]
    scoring += ["average_precision"] * family.has_decisions
    splits, given = splits_of(X)[-1:], X.copy()
    curve = compute_curve(estimator, X, y, sweep=sweep, cv=splits, scoring=scoring, n_jobs=1)
    assert_served(curve, family.name)
    assert_equals_refits(curve, estimator, X, y, splits, param=param)
    np.testing.assert_array_equal(X, given)


@pytest.mark.parametrize(("family", "sweep"), list(claims()))
def test_a_worker_gives_the_same_scores_in_any_order(family, sweep):
    X, y = population(np.random.default_rng(0), example_of(family))
    here = prepare(example_of(family), Dataset(X, y), sweep, cv=splits_of(X)[-1:]).evaluator
    score_here, score_there = here.for_fold(0), pickle.loads(pickle.dumps(here)).for_fold(0)
    found = {task: score_there(task).scores for task in reversed(here.tasks())}
    for task in here.tasks():
        np.testing.assert_allclose(found[task], score_here(task).scores, rtol=1e-12)


@every_family
def test_it_declines_a_subclass_and_names_any_setting_that_it_does_not_know(family):
    example = example_of(family)
    X, y = population(np.random.default_rng(0), example)

    def reason(estimator):
        return prepare(estimator, Dataset(X, y), Dropping([2], 1), cv=splits_of(X)).declined

    assert "Own" in reason(type("Own", (family.estimator,), {})(**example.get_params()))
    for name in example.get_params():
        assert name in reason(family.estimator(**example.get_params() | {name: "unheard of"}))

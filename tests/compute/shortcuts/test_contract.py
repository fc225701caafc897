"""What every family in the catalogue must do, for every sweep that it claims."""

import pickle
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.base import clone, is_classifier

from fdc_tracking import Axis, Dataset, Dropping, Outage, Validation, compute_curve
from fdc_tracking.compute.engine import prepare
from fdc_tracking.compute.shortcuts.catalogue import CATALOGUE
from fdc_tracking.compute.sweeps.plan import ColumnsPlan
from tests.compute.shortcuts import cases
from tests.compute.shortcuts.cases import ESTIMATORS, population, splits_of
from tests.compute.shortcuts.plain import assert_equals_refits, assert_served, plain_cell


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
    if family.has_decisions:
        scoring.append("average_precision")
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


class StridePlan(ColumnsPlan):
    varies = "columns"

    def columns(self, point, draw):
        return np.arange(draw, 12, self.x[point])


def strides(plan):
    return SimpleNamespace(plan=lambda problem: plan(problem, Axis("stride"), [2, 3], draws=2))


@every_family
def test_it_serves_a_new_sweep_over_subsets_of_columns(family):
    model = example_of(family)
    X, y = population(np.random.default_rng(0), model)
    splits, scoring = splits_of(X)[-1:], ["accuracy" if is_classifier(model) else "r2"]
    curve = compute_curve(model, X, y, sweep=strides(StridePlan), cv=splits, scoring=scoring)
    assert_served(curve, family.name)
    for point, draw in np.ndindex(2, 2):
        columns = slice(draw, None, curve.x[point])
        _, (expected,) = plain_cell(clone(model), X, y, splits[0], columns, scoring)
        assert curve.primary.valid[point, 0, draw] == pytest.approx(expected, abs=1e-9)


def test_a_subclass_of_a_served_plan_is_refitted():
    class RoundedPlan(StridePlan):
        def refit(self, refitter, point, draw):
            return refitter.cell(X=[side.round() for side in refitter.X])

    model = ESTIMATORS["ridge"]
    data = Dataset(*population(np.random.default_rng(0), model))
    assert "sweep=custom" in prepare(model, data, strides(RoundedPlan), cv=2).declined

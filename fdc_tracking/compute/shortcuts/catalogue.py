"""Which shortcut serves which estimator, sweep, data and scorers."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from fdc_tracking.compute.arrays import dtypes_of, is_numeric
from fdc_tracking.compute.draws import PlanEvaluator
from fdc_tracking.compute.estimators import Estimator, name_of, parts_of, steps_of
from fdc_tracking.compute.problem.problem import Problem
from fdc_tracking.compute.problem.targets import CLASS_MEASURES
from fdc_tracking.compute.shortcuts.evaluators import (
    ColumnsShortcut,
    ForwardShortcut,
    GridShortcut,
    NestedShortcut,
    OutageShortcut,
)
from fdc_tracking.compute.shortcuts.families import (
    bayes,
    centroids,
    discriminant,
    neighbours,
    ridge,
    svc,
)
from fdc_tracking.compute.shortcuts.family import Family, Rules, flag, one_of
from fdc_tracking.compute.shortcuts.metrics import ERROR_MEASURES
from fdc_tracking.compute.shortcuts.rows import DECISION_MEASURES, Declined

CATALOGUE = (
    ridge.RIDGE,
    ridge.RIDGE_CLASSIFIER,
    ridge.LINEAR,
    ridge.RIDGE_CV,
    ridge.RIDGE_CLASSIFIER_CV,
    ridge.RIDGE_GCV,
    ridge.RIDGE_CLASSIFIER_GCV,
    discriminant.PLAIN_LDA,
    discriminant.FIXED_SHRINKAGE,
    discriminant.AUTOMATIC_SHRINKAGE,
    centroids.NEAREST_CENTROID,
    bayes.GAUSSIAN_NB,
    bayes.MULTINOMIAL_NB,
    bayes.POISSON_NB,
    bayes.POISSON_BAYES,
    centroids.MAX_CORRELATION,
    neighbours.KNN,
    svc.RBF_SVC,
)

# Steps that treat each column alone.
COLUMN_STEPS: dict[type, Rules] = {
    SimpleImputer: {"keep_empty_features": flag},
    StandardScaler: {"with_mean": flag, "with_std": flag},
}

CHEAP_GRAM_COLUMNS = 500


def shortcut_for(plan: Any) -> PlanEvaluator:
    """Return the shortcut for a plan, by what ``plan.varies``. Raise ``Declined`` if none fits."""
    estimator = steps_of(plan.problem.estimator)[-1]
    family = _family_of(estimator)
    _check_settings(estimator, {**family.settings, **family.requires})
    _check_steps(plan.problem)
    _check_data(plan.problem)
    _check_scorers(plan.problem, family)
    predicts = plan.problem.role == "regressor"
    match plan.varies:
        case "columns":
            return ColumnsShortcut(family.name, plan, family.dropping)
        case "nested columns":
            if family.multiplies_all_columns:
                _refuse_costly_gram(plan)
            return NestedShortcut(family.name, plan, family.dropping, predicts=predicts)
        case "working columns" if family.outage:
            return OutageShortcut(family.name, plan, family.outage, predicts=predicts)
        case "chosen columns" if family.forward:
            return ForwardShortcut(family.name, plan, family)
        case "parameter":
            param = plan.param.rpartition("__")[2]  # no earlier step has one of a family's grids
            grid = plan.grid if param in family.grids else ()
            if points := tuple(p for p, value in enumerate(grid) if family.settings[param](value)):
                return GridShortcut(family.name, plan, family.grids[param], points)
            raise Declined(f"no shortcut serves a validation curve over these values of {param}")
    raise Declined(f"no shortcut serves sweep={plan.kind} with {type(estimator).__name__}")


def _family_of(estimator: Estimator) -> Family:
    for family in CATALOGUE:
        if family.includes(estimator):
            return family
    telling = {name for f in CATALOGUE if type(estimator) is f.estimator for name in f.requires}
    settings = " and ".join(f"{name}={getattr(estimator, name)!r}" for name in sorted(telling))
    reason = f"no shortcut serves {type(estimator).__name__}"
    raise Declined(f"{reason} with {settings}" if settings else reason)


def _check_settings(estimator: Estimator, rules: Rules) -> None:
    """Decline unless each parameter is at its default, or at a value that its rule accepts."""
    defaults = type(estimator)().get_params(deep=False)
    for name, value in estimator.get_params(deep=False).items():
        default = defaults[name]
        # NaN, the imputer's default, does not equal itself.
        is_default = one_of(default)(value) or repr(value) == repr(default) == "nan"
        if not is_default and not (name in rules and rules[name](value)):
            setting = " ".join(f"{name}={value!r}".split())
            raise Declined(f"no shortcut serves {type(estimator).__name__} with {setting}")


def _check_steps(problem: Problem) -> None:
    for part in parts_of(problem.estimator):
        if isinstance(part, Pipeline) and type(part) is not Pipeline:
            raise Declined(f"no shortcut serves {type(part).__name__}")
    for step in steps_of(problem.estimator)[:-1]:
        if type(step) not in COLUMN_STEPS:
            raise Declined(f"no shortcut serves behind {type(step).__name__}")
        _check_settings(step, COLUMN_STEPS[type(step)])


def _check_data(problem: Problem) -> None:
    X = problem.X
    if problem.data.weights is not None or problem.data.params:
        raise Declined("no shortcut serves weights or other arguments of fit")
    if sparse.issparse(X):
        raise Declined("no shortcut serves sparse data")
    if X.ndim != 2 or not is_numeric(X):
        raise Declined("the data is not a table of plain numbers")
    dtypes = set(dtypes_of(X))
    # scikit-learn computes in float32 for just those subsets that hold nothing wider.
    if dtypes != {np.dtype(np.float32)}:
        for dtype in sorted(dtypes, key=str):
            if dtype.kind not in "iu" and dtype != np.float64:
                mixed = " mixed with others" if dtype == np.float32 else ""
                raise Declined(f"no shortcut serves {dtype} columns{mixed}")
    if problem.role == "classifier" and np.asarray(problem.y).ndim > 1:
        raise Declined("no shortcut serves several columns of classes")


def _check_scorers(problem: Problem, family: Family) -> None:
    known = CLASS_MEASURES if problem.role == "classifier" else ERROR_MEASURES
    for scorer in problem.scorers:
        reason = f"no shortcut computes {scorer.name}"
        if scorer.standard and scorer.metric.measure in DECISION_MEASURES:
            if not family.has_decisions or problem.role != "classifier":
                raise Declined(f"{reason} for {name_of(problem.estimator)}")
            if set(dtypes_of(problem.X)) == {np.dtype(np.float32)}:
                raise Declined(f"{reason} in float32")
        elif not scorer.standard or scorer.metric.measure not in known:
            kind = "the scorer" if scorer.standard else "the custom scorer"
            raise Declined(f"no shortcut computes {kind} {scorer.name}")


def _refuse_costly_gram(plan: Any) -> None:
    """Decline if a product of all the columns would cost more than all subsets together."""
    n_rows, n_columns = plan.problem.X.shape
    widths = np.array(plan.x) * (n_columns / len(plan.subsets.unit_names))
    shared = n_columns * min(n_columns, n_rows)
    separate = plan.draws * np.sum(widths * np.minimum(widths, n_rows))
    if min(n_columns, n_rows) > CHEAP_GRAM_COLUMNS and separate < shared:
        raise Declined("so few small subsets of so many columns are quicker to refit")

"""Which shortcut serves which estimator."""

import numpy as np

from fdc_tracking.compute.estimators import Estimator, steps_of
from fdc_tracking.compute.shortcuts.evaluators import (
    DroppingShortcut,
    GridShortcut,
    OutageShortcut,
    Shortcut,
    TimeShortcut,
)
from fdc_tracking.compute.shortcuts.families import (
    bayes,
    centroids,
    discriminant,
    neighbours,
    ridge,
    ridge_cv,
    svc,
)
from fdc_tracking.compute.shortcuts.family import Family, refuse_unknown_settings
from fdc_tracking.compute.shortcuts.forward import ForwardShortcut
from fdc_tracking.compute.shortcuts.inputs import refuse_unknown_inputs
from fdc_tracking.compute.shortcuts.rows import Declined
from fdc_tracking.compute.sweeps import Plan
from fdc_tracking.compute.sweeps.dropping import DroppingPlan, OutagePlan
from fdc_tracking.compute.sweeps.forward import ForwardPlan
from fdc_tracking.compute.sweeps.time import TimePlan
from fdc_tracking.compute.sweeps.validation import ValidationPlan

CHEAP_GRAM_COLUMNS = 500

CATALOGUE = (
    ridge.RIDGE,
    ridge.RIDGE_CLASSIFIER,
    ridge.LINEAR,
    ridge_cv.RIDGE_CV,
    ridge_cv.RIDGE_CLASSIFIER_CV,
    discriminant.PLAIN_LDA,
    discriminant.FIXED_SHRINKAGE,
    discriminant.AUTOMATIC_SHRINKAGE,
    centroids.NEAREST_CENTROID,
    bayes.GAUSSIAN_NB,
    bayes.MULTINOMIAL_NB,
    bayes.POISSON_NB,
    centroids.MAX_CORRELATION,
    neighbours.KNN,
    svc.RBF_SVC,
)


def shortcut_for(plan: Plan) -> Shortcut | ForwardShortcut:
    """The shortcut that serves ``plan``. Raises ``Declined`` if there is none."""
    estimator = steps_of(plan.problem.estimator)[-1]
    family = _family_of(estimator)
    refuse_unknown_settings(estimator, {**family.settings, **family.requires})
    refuse_unknown_inputs(plan.problem, grades=family.grades)
    # A subclass of a plan may fit something else.
    if type(plan) is DroppingPlan:
        if family.multiplies_all_columns:
            _refuse_costly_gram(plan)
        return DroppingShortcut(family.name, plan, family.dropping)
    if type(plan) is OutagePlan and family.outage:
        return OutageShortcut(family.name, plan, family.outage)
    if type(plan) is ForwardPlan and family.forward:
        return ForwardShortcut(family.name, plan, family)
    if type(plan) is TimePlan:
        return TimeShortcut(family.name, plan, family.dropping)
    if type(plan) is ValidationPlan:
        return _grid_shortcut(plan, family)
    raise Declined(f"no shortcut serves sweep={plan.kind} with {type(estimator).__name__}")


def _family_of(estimator: Estimator) -> Family:
    for family in CATALOGUE:
        if family.includes(estimator):
            return family
    telling = {name for f in CATALOGUE if type(estimator) is f.estimator for name in f.requires}
    settings = " and ".join(f"{name}={getattr(estimator, name)!r}" for name in sorted(telling))
    raise Declined(
        f"no shortcut serves {type(estimator).__name__}{settings and ' with '}{settings}"
    )


def _grid_shortcut(plan: ValidationPlan, family: Family) -> GridShortcut:
    # The earlier steps have no parameter of these names.
    param = plan.param.rpartition("__")[2]
    if param in family.grids:
        points = tuple(p for p, value in enumerate(plan.grid) if family.settings[param](value))
        if points:
            return GridShortcut(family.name, plan, family.grids[param], points)
    raise Declined(f"no shortcut serves a validation curve over these values of {param}")


def _refuse_costly_gram(plan: DroppingPlan) -> None:
    """A product of all the columns can cost more than every small subset put together."""
    n_rows, n_columns = plan.problem.X.shape
    widths = np.array(plan.x) * (n_columns / len(plan.subsets.unit_names))
    shared = n_columns * min(n_columns, n_rows)
    separate = plan.draws * np.sum(widths * np.minimum(widths, n_rows))
    if min(n_columns, n_rows) > CHEAP_GRAM_COLUMNS and separate < shared:
        raise Declined("so few small subsets of so many columns are quicker to refit")

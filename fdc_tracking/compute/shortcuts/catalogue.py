"""Which shortcut serves which estimator."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.svm import SVC

from fdc_tracking.compute.estimators import Estimator, steps_of
from fdc_tracking.compute.shortcuts.alphas import RidgeAlphas
from fdc_tracking.compute.shortcuts.bayes import GaussianBayes, MultinomialBayes
from fdc_tracking.compute.shortcuts.declined import Declined
from fdc_tracking.compute.shortcuts.discriminant import Centroids, discriminant
from fdc_tracking.compute.shortcuts.evaluators import (
    GridFamily,
    GridShortcut,
    Shortcut,
    SubsetFamily,
    SubsetShortcut,
)
from fdc_tracking.compute.shortcuts.inputs import refuse_unknown_inputs
from fdc_tracking.compute.shortcuts.neighbours import NeighbourCounts, Neighbours
from fdc_tracking.compute.shortcuts.parameters import (
    Rules,
    count,
    either,
    flag,
    fraction,
    one_of,
    positive,
    refuse_unknown_settings,
    seed,
)
from fdc_tracking.compute.shortcuts.ridge import ridge
from fdc_tracking.compute.shortcuts.rows import FoldRows
from fdc_tracking.compute.shortcuts.svc import SupportVectors
from fdc_tracking.compute.sweeps import Plan
from fdc_tracking.compute.sweeps.dropping import DroppingPlan
from fdc_tracking.compute.sweeps.validation import ValidationPlan

CHEAP_GRAM_COLUMNS = 500


@dataclass(frozen=True)
class Entry:
    name: str
    family: Callable[[FoldRows, Estimator], SubsetFamily]
    rules: Rules  # any other parameter must be at its default
    grids: dict[str, Callable[[FoldRows, Estimator], GridFamily]] = field(default_factory=dict)


_RIDGE = {"alpha": positive, "solver": one_of("cholesky"), "random_state": seed}
CATALOGUE = {
    Ridge: Entry("ridge", ridge, _RIDGE, {"alpha": RidgeAlphas}),
    RidgeClassifier: Entry("ridge_classifier", ridge, _RIDGE, {"alpha": RidgeAlphas}),
    LinearRegression: Entry("linear", ridge, {}),
    LinearDiscriminantAnalysis: Entry(
        "lda",
        discriminant,
        {"solver": one_of("lsqr"), "shrinkage": fraction, "store_covariance": flag},
    ),
    NearestCentroid: Entry("nearest_centroid", Centroids, {}),
    GaussianNB: Entry("gaussian_nb", GaussianBayes, {"var_smoothing": positive}),
    MultinomialNB: Entry(
        "multinomial_nb", MultinomialBayes, {"alpha": positive, "fit_prior": flag}
    ),
    KNeighborsClassifier: Entry(
        "knn",
        Neighbours,
        {"n_neighbors": count, "metric": one_of("euclidean")},
        {"n_neighbors": NeighbourCounts},
    ),
    SVC: Entry(
        "svc",
        SupportVectors,
        {
            "C": positive,
            "gamma": either(positive, one_of("auto")),
            "class_weight": one_of("balanced"),
            "cache_size": positive,
            "random_state": seed,
        },
    ),
}


def shortcut_for(plan: Plan) -> Shortcut:
    """The shortcut that serves ``plan``. Raises ``Declined`` if there is none."""
    estimator = steps_of(plan.problem.estimator)[-1]
    entry = CATALOGUE.get(type(estimator))  # a subclass may do anything
    if entry is None:
        raise Declined(f"no shortcut serves {type(estimator).__name__}")
    refuse_unknown_settings(estimator, entry.rules)
    if entry.family is discriminant and (estimator.solver == "lsqr") != bool(estimator.shrinkage):
        raise Declined("LDA's shortcut serves svd without shrinkage, and lsqr with it")
    refuse_unknown_inputs(plan.problem)
    if isinstance(plan, DroppingPlan):
        if entry.family in (ridge, discriminant):
            _refuse_costly_gram(plan)
        return SubsetShortcut(entry.name, plan, entry.family)
    if isinstance(plan, ValidationPlan):
        return _grid_shortcut(plan, entry)
    raise Declined(f"no shortcut serves sweep={plan.kind}")


def _grid_shortcut(plan: ValidationPlan, entry: Entry) -> GridShortcut:
    # The earlier steps have no parameter of these names.
    param = plan.param.rpartition("__")[2]
    if param in entry.grids:
        points = tuple(p for p, value in enumerate(plan.grid) if entry.rules[param](value))
        if points:
            return GridShortcut(entry.name, plan, entry.grids[param], points)
    raise Declined(f"no shortcut serves a validation curve over these values of {param}")


def _refuse_costly_gram(plan: DroppingPlan) -> None:
    """A product of all the columns can cost more than every small subset put together."""
    n_rows, n_columns = plan.problem.X.shape
    widths = np.array(plan.x) * (n_columns / len(plan.subsets.unit_names))
    shared = n_columns * min(n_columns, n_rows)
    separate = plan.draws * np.sum(widths * np.minimum(widths, n_rows))
    if min(n_columns, n_rows) > CHEAP_GRAM_COLUMNS and separate < shared:
        raise Declined("so few small subsets of so many columns are quicker to refit")

"""The clock, and the two ways of making a curve that ours is timed against."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from sklearn.base import clone
from sklearn.metrics import get_scorer

from benchmarks.workloads import Workload
from fdc_tracking import Curve, Dropping, compute_curve
from fdc_tracking.compute.estimators import steps_of

TWENTY_SIZES = np.linspace(0.05, 1, 20)
DRAWS = 20
MOST_REPEATS = 3
LONG_ENOUGH_SECONDS = 1.5


def timed(run: Callable[[], Any]) -> tuple[float, Any]:
    """The least processor time of a few runs, or of one long one; and the result."""
    seconds: list[float] = []
    while len(seconds) < MOST_REPEATS and sum(seconds) < LONG_ENOUGH_SECONDS:
        started = time.process_time()
        result = run()
        seconds.append(time.process_time() - started)
    return min(seconds), result


def our_curve(estimator: Any, data: Workload, sweep: Any = None, **options: Any) -> Curve:
    sweep = sweep or Dropping(TWENTY_SIZES, DRAWS)
    options = {"n_jobs": 1} | options
    return compute_curve(estimator, data.X, data.y, sweep=sweep, cv=data.splits, **options)


def plain_loop(estimator: Any, data: Workload, curve: Curve, fitted: Any = None) -> Any:
    """Score every cell of the curve's first draw: (scorer, side, point, fold).

    Each is cloned and fitted, unless ``fitted`` holds the one model of each fold of an outage.
    """
    scorers = [get_scorer(name) for name in curve.scores]
    scores = np.full((len(scorers), 2, len(curve.x), len(data.splits)), np.nan)
    for fold, split in enumerate(data.splits):
        whole = [(data.X[rows], data.y[rows]) for rows in split]
        means = whole[0][0].mean(axis=0) if fitted else None
        for point, x in enumerate(curve.x):
            if fitted:
                works = np.isin(np.arange(len(means)), curve.subset(x))
                model, sides = fitted[fold], [(np.where(works, X, means), y) for X, y in whole]
            elif curve.subsets:
                columns = curve.subset(x)
                sides = [(X[:, columns], y) for X, y in whole]
                if _is_constant(sides[0][0]):
                    continue  # a plain fit crashes or guesses here
                model = clone(estimator).fit(*sides[0])
            else:
                model, sides = clone(estimator), whole
                steps_of(model)[-1].set_params(**{curve.axis.name: x})
                model.fit(*sides[0])
            scores[..., point, fold] = [[s(model, *side) for side in sides] for s in scorers]
    return scores


def fit_each_fold(estimator: Any, data: Workload) -> list[Any]:
    return [clone(estimator).fit(data.X[train], data.y[train]) for train, _ in data.splits]


def _is_constant(X: Any) -> bool:
    return bool((X[0] == X[1]).all() and (X[0] == X).all())


def yellowbrick(estimator: Any, data: Workload, curve: Curve) -> None:
    """One call, which is one draw. It draws its plot too, as it always does."""
    from yellowbrick.model_selection import DroppingCurve, ValidationCurve

    options = {"ax": Figure().add_subplot(), "cv": data.splits, "scoring": curve.scorer}
    if curve.subsets:
        visualizer = DroppingCurve(estimator, feature_sizes=curve.x, random_state=0, **options)
    else:
        visualizer = ValidationCurve(estimator, curve.axis.name, curve.x, **options)
    visualizer.fit(data.X, data.y)

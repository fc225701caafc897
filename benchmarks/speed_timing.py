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


def plain_loop(estimator: Any, data: Workload, curve: Curve) -> Any:
    """Clone, fit and score every cell of the curve's first draw: (scorer, side, point, fold)."""
    scorers = [get_scorer(name) for name in curve.scores]
    scores = np.full((len(scorers), 2, len(curve.x), len(data.splits)), np.nan)
    for fold, split in enumerate(data.splits):
        whole = [(data.X[rows], data.y[rows]) for rows in split]
        for point, x in enumerate(curve.x):
            model, sides = clone(estimator), whole
            if curve.kind == "dropping":
                columns = curve.subset(x)
                sides = [(X[:, columns], y) for X, y in whole]
                if _is_constant(sides[0][0]):
                    continue  # a plain fit crashes or guesses here
            else:
                model.set_params(**{curve.x_name: x})
            model.fit(*sides[0])
            scores[..., point, fold] = [[s(model, *side) for side in sides] for s in scorers]
    return scores


def _is_constant(X: Any) -> bool:
    return bool((X[0] == X[1]).all() and (X[0] == X).all())


def yellowbrick(estimator: Any, data: Workload, curve: Curve) -> None:
    """One call, which is one draw. It draws its plot too, as it always does."""
    from yellowbrick.model_selection import DroppingCurve, ValidationCurve

    options = {"ax": Figure().add_subplot(), "cv": data.splits, "scoring": curve.scorer}
    if curve.kind == "dropping":
        visualizer = DroppingCurve(estimator, feature_sizes=curve.x, random_state=0, **options)
    else:
        visualizer = ValidationCurve(estimator, curve.x_name, curve.x, **options)
    visualizer.fit(data.X, data.y)

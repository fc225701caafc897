"""Scoring a fitted model, so that no scorer's value depends on the others."""

from dataclasses import replace
from typing import Any

from sklearn.utils import Tags, get_tags

from fdc_tracking.compute.arrays import Matrix, copy_of
from fdc_tracking.compute.estimators import Estimator
from fdc_tracking.compute.fitting.clusters import Assignment
from fdc_tracking.compute.problem import Problem, Sample
from fdc_tracking.compute.problem.named_scorers import SILHOUETTE

_PREDICTIONS = ("predict", "predict_proba", "predict_log_proba", "decision_function")


def outcomes(
    problem: Problem, model: Estimator, sample: Sample, all_columns: Matrix | None = None
) -> list[float | Exception]:
    """Each scorer's score, or why it has none. A silhouette is measured on ``all_columns``."""
    stand_in = (Assignment if problem.role == "clusterer" else _Predictions)(model, sample.X)
    found: list[float | Exception] = []
    for scorer in problem.scorers:
        try:
            if not scorer.standard:  # it may do anything, to its rows too
                own = replace(sample, X=copy_of(sample.X), y=copy_of(sample.y))
                found.append(scorer.score(model, replace(own, weights=copy_of(sample.weights))))
            elif scorer.metric.measure == SILHOUETTE:
                found.append(scorer.score(stand_in, replace(sample, X=all_columns)))
            else:
                found.append(scorer.score(stand_in, sample))
        except MemoryError:
            raise
        except Exception as error:
            found.append(error)
    return found


class _Predictions:
    """Stands in for a model, and predicts once for all scorers.

    scikit-learn's own sharing keeps a prediction after turning it to one scorer's positive class.
    """

    def __init__(self, model: Estimator, X: Matrix) -> None:
        self._model, self._X = model, X
        self._made: dict[str, Any] = {}

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._model, name)
        if name not in _PREDICTIONS:
            return found

        def prediction(X: Matrix) -> Any:
            if name not in self._made:
                self._made[name] = found(copy_of(self._X))
            return self._made[name]

        prediction.__name__ = name  # by which scikit-learn knows what it was given
        return prediction

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self._model)

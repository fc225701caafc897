"""The immutable result of a sweep."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fdc_tracking.curve.axis import Axis, XValue
from fdc_tracking.curve.facts import Evaluation, Failure, Final, Model, Rows, Source
from fdc_tracking.curve.metric import Metric
from fdc_tracking.curve.predictions import Predictions
from fdc_tracking.curve.scores import BAND, FloatArray, IntArray, Scores, Subsets
from fdc_tracking.errors import ConfigError, did_you_mean
from fdc_tracking.wording import Displayed


@dataclass(frozen=True, eq=False)
class Curve(Displayed):
    """Training and validation scores for every point, fold and draw of a sweep.

    It comes from :func:`compute_curve`, :func:`run` or :func:`tracking.load_curve`.

    Parameters
    ----------
    kind : str
        The sweep's name, for people to read.
    axis : Axis
        What ``x`` stands for.
    x : tuple
        The value at each point.
    scores : mapping
        Each scorer's scores, by its name. The first is the primary one.
    model, rows, subsets, failures, evaluation
        Facts on the estimator, the data and folds, the features of each cell, the cells without a
        score, and what computed the scores.
    final : Final or None
        The final model's scores, after ``holdout`` or ``refit``.
    tables, shuffled_tables : mapping
        Whatever else the sweep measured, as a DataFrame for each name: on the real target, and
        under ``chance``.
    source
        The data and the folds in words.
    goal, select
        What it was computed for. Its answers are for these, unless others are given.
    out_of_fold
        What :meth:`predictions` returns, with the facts that its report needs.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from fdc_tracking import compute_curve
    >>> curve = compute_curve(GaussianNB(), *load_iris(return_X_y=True, as_frame=True))
    >>> curve.x
    (1, 2, 3, 4)
    >>> curve.names(2, draw=0)
    ['sepal length (cm)', 'petal length (cm)']
    """

    kind: str
    axis: Axis
    x: tuple[XValue, ...]
    scores: Mapping[str, Scores] = field(repr=False)
    model: Model
    rows: Rows = field(repr=False)
    subsets: Subsets | None = field(default=None, repr=False)
    failures: tuple[Failure, ...] = ()
    evaluation: Evaluation = field(default_factory=Evaluation)
    final: Final | None = None
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict, repr=False)
    source: Source = field(default_factory=Source, repr=False)
    goal: float | None = None  # a score of the primary scorer
    select: XValue = "auto"
    shuffled_tables: Mapping[str, pd.DataFrame] = field(default_factory=dict, repr=False)
    out_of_fold: Predictions | None = field(default=None, repr=False)

    @property
    def x_name(self) -> str:
        return self.axis.name

    @property
    def metric(self) -> Metric:
        """What the primary scorer measures."""
        return self.primary.metric

    @property
    def scorer(self) -> str:
        """The name of the primary scorer."""
        return next(iter(self.scores))

    @property
    def primary(self) -> Scores:
        return self.scores[self.scorer]

    @property
    def n_folds(self) -> int:
        return int(self.primary.valid.shape[1])

    @property
    def has_one_fold(self) -> bool:
        """Whether it has one split. A deployed model is scored on all rows, which is no split."""
        return self.n_folds == 1 and self.rows.trained

    @property
    def n_draws(self) -> int:
        return int(self.primary.valid.shape[2])

    @property
    def numeric_x(self) -> FloatArray | None:
        """x as numbers, or None where its values are categories."""
        if all(type(value) in (int, float) for value in self.x):
            return np.array(self.x, dtype=float)
        return None

    def scores_of(self, scorer: str | None) -> Scores:
        """Return the scores of one scorer; of the primary one for None."""
        if scorer is not None and scorer not in self.scores:
            raise ConfigError(
                f"the curve has no scorer {scorer!r}. {did_you_mean(scorer, self.scores)}"
            )
        return self.scores[scorer or self.scorer]

    def for_scorer(self, scorer: str | None) -> "Curve":
        """Return the curve of one scorer. The goal and the final scores are the primary one's."""
        alone = replace(self, scores={scorer or self.scorer: self.scores_of(scorer)})
        return alone if alone.scorer == self.scorer else replace(alone, final=None, goal=None)

    def called(self, noun: str | None) -> "Curve":
        """Return the curve with another word for its features or units, such as "neurons"."""
        if not noun:
            return self
        axis = replace(self.axis, noun=noun) if self.axis.is_over_features else self.axis
        return replace(self, axis=axis, source=replace(self.source, noun=noun))

    def subset(self, size: int, draw: int = 0, *, fold: int = 0) -> IntArray:
        """Return the columns of one subset.

        Parameters
        ----------
        size : int
            The number of features, or of units where the curve has them.
        draw, fold : int
            Random subsets differ by draw, and chosen ones by fold.

        Returns
        -------
        ndarray
            Column positions, ascending.
        """
        subsets, ranking = self._ranking(size, draw, fold)
        return subsets.columns(size, ranking)

    def names(self, size: int, draw: int = 0, *, fold: int = 0) -> list[str]:
        """Return one subset by name.

        Parameters
        ----------
        size, draw, fold : int
            As for :meth:`subset`.

        Returns
        -------
        list of str
            The names of its ``size`` features, or units, in the data's order.
        """
        subsets, ranking = self._ranking(size, draw, fold)
        return [subsets.unit_names[unit] for unit in np.sort(subsets.units(size, ranking))]

    def _ranking(self, size: int, draw: int, fold: int) -> tuple[Subsets, int]:
        if self.subsets is None:
            raise ConfigError(
                f"a curve of kind {self.kind!r} uses every column; it has no subsets."
            )
        n_units = self.subsets.depth or len(self.subsets.unit_names)
        if not (1 <= size <= n_units and 0 <= draw < self.n_draws and 0 <= fold < self.n_folds):
            raise ConfigError(
                f"there is no subset of size {size} in draw {draw}, fold {fold}: sizes run from 1 "
                f"to {n_units}, draws from 0 to {self.n_draws - 1}, folds to {self.n_folds - 1}."
            )
        return self.subsets, fold if self.subsets.varies_by == "fold" else draw

    def table(self) -> pd.DataFrame:
        """Return every score.

        Returns
        -------
        DataFrame
            A row per cell: x, fold, draw, scorer, train, valid.
        """
        shape = (len(self.scores), *self.primary.valid.shape)
        scorer, point, fold, draw = np.indices(shape).reshape(4, -1)
        return pd.DataFrame(
            {
                "x": self._x_column()[point],
                "fold": fold,
                "draw": draw,
                "scorer": np.array(list(self.scores), dtype=object)[scorer],
                "train": np.ravel([scores.train for scores in self.scores.values()]),
                "valid": np.ravel([scores.valid for scores in self.scores.values()]),
            }
        ).astype({"x": self._x_column().dtype})

    def points(self, scorer: str | None = None) -> pd.DataFrame:
        """Return the curve as it is drawn.

        Parameters
        ----------
        scorer : str, optional
            By default, the primary one.

        Returns
        -------
        DataFrame
            A row per point: its means, both spreads, how many cells have a score, and any chance
            band. Recall and precision of two classes come with the share of ``false_alarms``.
        """
        scores = self.scores_of(scorer)
        shuffles = scores.shuffles
        band = {f"chance_p{p}": shuffles.percentile(p) for p in BAND} if shuffles else {}
        return pd.DataFrame(
            {
                "x": pd.Series(self._x_column(), dtype=self._x_column().dtype),
                "valid_mean": scores.mean(),
                "valid_std": scores.std(),
                "valid_p10": scores.percentile(10),
                "valid_p90": scores.percentile(90),
                "train_mean": scores.mean("train"),
                "train_std": scores.std("train"),
                "cells": scores.cells(),
                **band,
                **({"false_alarms": scores.false_alarms} if scores.false_alarms else {}),
            }
        )

    def predictions(self) -> pd.DataFrame:
        """Return the out-of-fold predictions at the point of the final model.

        Each fold has its own chosen set. After random features or rows, the model has them all.

        Returns
        -------
        DataFrame
            A line for each test row of each fold, in the data's order: ``row`` (its position in
            the dataset), ``fold``, ``truth`` and ``prediction``. Several targets each have
            ``truth_NAME`` and ``prediction_NAME``. Where the model gives them, classes have
            ``probability_CLASS``, or else ``score_CLASS``; and two classes have the positive
            one's ``score``, which is the decision function or else the probability. An angle
            has the predicted ``sine`` and ``cosine``, and weighted rows their ``weight``.
        """
        if self.out_of_fold is None:
            why = " ".join(self.evaluation.omitted) or "Compute it again to get them."
            raise ConfigError(f"this curve has no predictions. {why}")
        return self.out_of_fold.table.copy()

    def _x_column(self) -> NDArray[Any]:
        return np.array(self.x, dtype=object if self.numeric_x is None else None)


def is_convergence(warning: str) -> bool:
    return warning.startswith("ConvergenceWarning")

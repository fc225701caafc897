"""What a family of estimators tells the catalogue about itself."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any, Protocol, runtime_checkable

from fdc_tracking.compute.estimators import Estimator
from fdc_tracking.compute.shortcuts.candidates import Sets, StackedRidge
from fdc_tracking.compute.shortcuts.rows import FoldRows
from fdc_tracking.curve import FloatArray, IntArray

Rule = Callable[[Any], bool]
Rules = Mapping[str, Rule]


def positive(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and 0 < float(value) < math.inf


def fraction(value: Any) -> bool:
    return positive(value) and value <= 1


def count(value: Any) -> bool:
    return isinstance(value, Integral) and positive(value)


def seed(value: Any) -> bool:
    return isinstance(value, Integral) and 0 <= int(value) < 2**32


def one_of(*choices: Any) -> Rule:
    return lambda value: any(type(value) is type(c) and value == c for c in choices)


def either(*rules: Rule) -> Rule:
    return lambda value: any(rule(value) for rule in rules)


flag = one_of(True, False)


class SubsetScorer(Protocol):
    def scores(self, order: IntArray, widths: IntArray) -> FloatArray:
        """Return (point, side, scorer) for the columns ``order[:width]``; NaN asks for a refit."""


@runtime_checkable
class Predicting(Protocol):
    """A scorer of subsets that can spare a regression the fits for its predictions."""

    def predictions(self) -> FloatArray | None:
        """Return (validation row, output) from all the columns; None asks for a refit."""


class GridScorer(Protocol):
    def scores(self, grid: Sequence[Any]) -> FloatArray:
        """Return (point, side, scorer) for each value in the grid; NaN asks for a refit."""


class CandidateScorer(Protocol):
    def joined(self, sets: Sets) -> FloatArray:
        """Return the one scorer's validation score for each set; NaN asks for a refit."""


# Each does a fold's shared work, given the pipeline's last step, or raises ``Declined``.
ForSubsets = Callable[[FoldRows, Estimator], SubsetScorer]
ForGrid = Callable[[FoldRows, Estimator], GridScorer]
ForCandidates = Callable[[FoldRows, Estimator], CandidateScorer]


@dataclass(frozen=True)
class Family:
    name: str  # recorded as the curve's evaluator
    estimator: type
    dropping: ForSubsets
    settings: Rules = field(default_factory=dict)  # any other must be at its default
    requires: Rules = field(default_factory=dict)  # what tells it from others of its class
    grids: Mapping[str, ForGrid] = field(default_factory=dict)  # by parameter
    outage: ForSubsets | None = None  # is given that step fitted on all the columns
    forward: ForCandidates | None = None
    stacked: Callable[[Sequence[Any]], StackedRidge | None] | None = None  # of several of those
    has_decisions: bool = False  # so that it can score ranks and probabilities
    multiplies_all_columns: bool = False  # which a few small subsets do not repay

    def includes(self, estimator: Estimator) -> bool:
        return type(estimator) is self.estimator and all(  # a subclass may do anything
            rule(getattr(estimator, name)) for name, rule in self.requires.items()
        )

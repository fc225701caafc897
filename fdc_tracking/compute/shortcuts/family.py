"""What a family of estimators tells the catalogue about itself."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from fdc_tracking.compute.estimators import Estimator
from fdc_tracking.compute.shortcuts.algebra.joined import Sets
from fdc_tracking.compute.shortcuts.parameters import Rules
from fdc_tracking.compute.shortcuts.rows import FoldRows
from fdc_tracking.curve import FloatArray, IntArray


class SubsetScorer(Protocol):
    def scores(self, order: IntArray, widths: IntArray) -> FloatArray:
        """(point, side, scorer) for the columns ``order[:width]``; NaN asks for a refit."""


class GridScorer(Protocol):
    def scores(self, grid: Sequence[Any]) -> FloatArray:
        """(point, side, scorer) for each value of the parameter; NaN asks for a refit."""


class CandidateScorer(Protocol):
    def joined(self, sets: Sets) -> FloatArray:
        """The one scorer's validation score for each set; NaN asks for a refit."""


class StackedScorer(Protocol):
    def scores(self, chosen: IntArray) -> FloatArray:
        """(column, inner fold), each column joined to ``chosen``; NaN asks the fold's scorer."""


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
    stacked: Callable[[Sequence[Any]], StackedScorer | None] | None = None  # of several of those
    grades: bool = False  # its tallies get true decisions, so it can score ranks and probabilities
    multiplies_all_columns: bool = False  # which a few small subsets do not repay

    def includes(self, estimator: Estimator) -> bool:
        return type(estimator) is self.estimator and all(  # a subclass may do anything
            rule(getattr(estimator, name)) for name, rule in self.requires.items()
        )

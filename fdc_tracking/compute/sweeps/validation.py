"""Score against one parameter, and plain cross-validation."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import clone

from fdc_tracking.compute.estimators import Estimator
from fdc_tracking.compute.fitting import Refitter
from fdc_tracking.compute.problem import Problem
from fdc_tracking.compute.sweeps.plan import CellPlan
from fdc_tracking.compute.tasks import Cell
from fdc_tracking.curve import NO_AXIS, Axis, Curve
from fdc_tracking.errors import ConfigError, did_you_mean
from fdc_tracking.redaction import learn_secrets

MOST_SPACED_VALUES = 100_000


@dataclass(frozen=True)
class Validation:
    """Refit with each of some values for one parameter.

    Parameters
    ----------
    param : str
        The parameter's name, as ``set_params`` takes it. For an estimator that is given by name,
        it is the model's own, such as ``C``.
    grid : iterable, optional
        Its values.
    logspace : (start, stop, count), optional
        In place of ``grid``, values from ``10**start`` to ``10**stop``. They are rounded if the
        parameter takes no fractions, which a trial fit shows.

    Examples
    --------
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from fdc_tracking import Validation, compute_curve, load_dataset
    >>> sweep = Validation("n_neighbors", logspace=(0, 1, 3))
    >>> compute_curve(KNeighborsClassifier(), load_dataset("iris"), sweep=sweep).x
    (1, 3, 10)
    """

    param: str
    grid: Iterable[Any] | None = None
    logspace: Sequence[float] | None = None

    def plan(self, problem: Problem) -> "ValidationPlan":
        known = problem.estimator.get_params(deep=True)
        if self.param not in known:
            nested = [name for name in known if name.endswith(f"__{self.param}")]
            advice = f"Did you mean {nested[0]!r}?" if nested else did_you_mean(self.param, known)
            raise ConfigError(f"the estimator has no parameter {self.param!r}. {advice}")
        if (self.grid is None) == (self.logspace is None):
            raise ConfigError(
                "sweep=validation needs either 'sweep.grid=[0.1,1,10]' or "
                "'sweep.logspace=[start,stop,count]', and not both."
            )
        grid = self._listed() if self.logspace is None else self._spaced(problem, self.logspace)
        learn_secrets(grid, self.param)
        axis = Axis(self.param.rpartition("__")[2])
        return ValidationPlan(problem, axis, grid, problem.usual_draws, self.param, grid)

    def _listed(self) -> tuple[Any, ...]:
        grid = tuple(self.grid) if isinstance(self.grid, Iterable) else ()
        if not grid or isinstance(self.grid, str):
            raise ConfigError(f"sweep.grid must be a list of one or more values for {self.param}.")
        return grid

    def _spaced(self, problem: Problem, logspace: Any) -> tuple[Any, ...]:
        match logspace:
            case [Real(), Real(), Integral() as count] if 1 <= int(count) <= MOST_SPACED_VALUES:
                grid = np.logspace(*logspace).tolist()
            case _:
                raise ConfigError(
                    f"sweep.logspace is {logspace!r}. Give [start,stop,count]: two powers of ten, "
                    f"and a whole number from 1 to {MOST_SPACED_VALUES:,}."
                )
        # Up to 1, a parameter that counts may also take a share, as max_features does.
        trial = min((value for value in grid if value > 1), default=None)
        if trial and not self._fits(problem, trial) and self._fits(problem, int(np.ceil(trial))):
            return tuple(sorted({round(value) if value >= 1 else value for value in grid}))
        return tuple(grid)

    def _fits(self, problem: Problem, value: float) -> bool:
        """Return whether a fit takes this value, which no estimator tells in public beforehand."""
        with warnings.catch_warnings(action="ignore"):
            return Refitter(problem, 0).cell(params={self.param: value}).failure is None


@dataclass(frozen=True, eq=False)
class ValidationPlan(CellPlan):
    param: str
    grid: tuple[Any, ...]

    kind = "validation"
    varies = "parameter"

    def refit(self, refitter: Refitter, point: int, draw: int) -> Cell:
        return refitter.cell(params={self.param: self.grid[point]})

    def model_at(self, point: int, curve: Curve) -> Estimator:
        return clone(clone(self.problem.estimator).set_params(**{self.param: self.grid[point]}))


@dataclass(frozen=True)
class NoSweep:
    """Plain cross-validation: a curve of one point.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from fdc_tracking import NoSweep, compute_curve, load_dataset
    >>> curve = compute_curve(GaussianNB(), load_dataset("iris"), sweep=NoSweep())
    >>> curve.table()["valid"].round(2).tolist()
    [0.93, 0.97, 0.93, 0.93, 1.0]
    """

    def plan(self, problem: Problem) -> "SinglePlan":
        return SinglePlan(problem, NO_AXIS, (None,), problem.usual_draws)


class SinglePlan(CellPlan):
    kind = "none"

    def refit(self, refitter: Refitter, point: int, draw: int) -> Cell:
        return refitter.cell()

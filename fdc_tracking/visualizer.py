"""``DroppingCurve`` and ``dropping_curve``, with the names that Yellowbrick's users know."""

from collections.abc import Sequence
from inspect import signature
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.backends import BackendFilter, backend_registry
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from fdc_tracking.compute.engine import compute_curve
from fdc_tracking.compute.estimators import Estimator
from fdc_tracking.compute.sweeps import Dropping
from fdc_tracking.compute.sweeps.sizes import FIVE_FRACTIONS, Sizes
from fdc_tracking.plots import plot_curve

RandomState = int | np.random.RandomState | None


class DroppingCurve(BaseEstimator):
    """Cross-validated score against the size of random feature subsets.

    Parameters
    ----------
    feature_sizes : fractions or counts of the features, ``"auto"`` or ``"all"``
    cv : None (five folds), a number of folds, a splitter or an iterable of splits
    scoring : a scorer's name, or a callable
    n_jobs : the most cores to use; all of them for None
    random_state : an int, a RandomState, or None for numpy's global one
    draws : the number of random subsets of each size
    units : a label per column; whole units drop together
    size : the figure's width and height in pixels

    Attributes
    ----------
    curve_ : the whole :class:`Curve`
    feature_sizes_ : the sizes that were fitted
    train_scores_, valid_scores_ : sizes × folds, averaged over draws
    train_scores_mean_, train_scores_std_, valid_scores_mean_, valid_scores_std_ : across folds
    """

    def __init__(
        self,
        estimator: Estimator,
        ax: Axes | None = None,
        feature_sizes: Sizes = FIVE_FRACTIONS,
        groups: Any = None,
        logx: bool = False,
        cv: Any = None,
        scoring: Any = None,
        n_jobs: int | None = None,
        pre_dispatch: int | str = "all",
        random_state: RandomState = None,
        *,
        draws: int = 20,
        units: Sequence[Any] | None = None,
        title: str | None = None,
        size: tuple[float, float] | None = None,
    ) -> None:
        self.estimator = estimator
        self.ax = ax
        self.feature_sizes = feature_sizes
        self.groups = groups
        self.logx = logx
        self.cv = cv
        self.scoring = scoring
        self.n_jobs = n_jobs
        self.pre_dispatch = pre_dispatch
        self.random_state = random_state
        self.draws = draws
        self.units = units
        self.title = title
        self.size = size

    @property
    def ax(self) -> Axes:
        """The axes that were given; otherwise a figure of its own, made on first use."""
        if self._given_ax is None and self._own_ax is None:
            self._own_ax: Axes | None = pyplot.subplots(layout="constrained")[1]
        return self._given_ax or self._own_ax  # type: ignore[return-value]

    @ax.setter
    def ax(self, ax: Axes | None) -> None:
        self._given_ax, self._own_ax = ax, None

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """As they were given: asking for them opens no figure."""
        params = {name: getattr(self, name) for name in _PARAMETERS} | {"ax": self._given_ax}
        if deep:
            params |= {f"estimator__{k}": v for k, v in self.estimator.get_params().items()}
        return params

    def fit(self, X: Any, y: Any = None) -> Self:
        """Compute the curve, and draw it."""
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        self.curve_ = compute_curve(
            self.estimator,
            X,
            y,
            sweep=Dropping(self.feature_sizes, self.draws, int(seed), self.units),
            cv=self.cv,
            groups=self.groups,
            scoring=self.scoring,
            n_jobs=self.n_jobs,
            pre_dispatch=self.pre_dispatch,
        )
        scores = self.curve_.lead
        self.feature_sizes_ = np.array(self.curve_.x)
        self.train_scores_, self.valid_scores_ = scores.by_fold("train"), scores.by_fold("valid")
        self.train_scores_mean_, self.train_scores_std_ = scores.mean("train"), scores.std("train")
        self.valid_scores_mean_, self.valid_scores_std_ = scores.mean("valid"), scores.std("valid")
        self.draw()
        return self

    def draw(self) -> Axes:
        check_is_fitted(self, "curve_")
        if self._own_ax is not None:  # the user's own axes may hold more than our curve
            self._own_ax.clear()
        return plot_curve(self.curve_, self.ax, title=self.title, logx=self.logx)

    def finalize(self) -> Axes:
        """Size the figure. Titles, labels and the legend are drawn with the curve."""
        figure = self.ax.get_figure(root=True)
        if figure is not None and self.size is not None:
            figure.set_size_inches(self.size[0] / figure.dpi, self.size[1] / figure.dpi)
        return self.ax

    def show(
        self, outpath: str | Path | None = None, clear_figure: bool = False, **kwargs: Any
    ) -> Axes:
        """Save the figure to ``outpath``, with ``savefig``'s keywords; or show it."""
        check_is_fitted(self, "curve_")
        figure = self.finalize().get_figure(root=True)
        assert figure is not None
        if outpath is not None:
            figure.savefig(outpath, **kwargs)
        elif pyplot.get_backend().lower() not in _file_only_backends():
            pyplot.show()
        if clear_figure:
            figure.clear()
        return self.ax


_PARAMETERS = [name for name in signature(DroppingCurve).parameters if name != "ax"]


def _file_only_backends() -> list[str]:
    return list(backend_registry.list_builtin(BackendFilter.NON_INTERACTIVE))


def dropping_curve(
    estimator: Estimator,
    X: Any,
    y: Any = None,
    feature_sizes: Sizes = FIVE_FRACTIONS,
    groups: Any = None,
    ax: Axes | None = None,
    logx: bool = False,
    cv: Any = None,
    scoring: Any = None,
    n_jobs: int | None = None,
    pre_dispatch: int | str = "all",
    random_state: RandomState = None,
    show: bool = True,
    **options: Any,
) -> DroppingCurve:
    """Fit a :class:`DroppingCurve` and return it. ``options`` are its keyword-only arguments."""
    visualizer = DroppingCurve(
        estimator,
        ax,
        feature_sizes,
        groups,
        logx,
        cv,
        scoring,
        n_jobs,
        pre_dispatch,
        random_state,
        **options,
    ).fit(X, y)
    if show:
        visualizer.show()
    else:
        visualizer.finalize()
    return visualizer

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
from matplotlib.figure import Figure
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from fdc_tracking.api import compute_curve
from fdc_tracking.compute.estimators import Estimator, name_of
from fdc_tracking.compute.sweeps import Dropping
from fdc_tracking.compute.sweeps.plan import FIVE_FRACTIONS, Sizes
from fdc_tracking.plots.style import literal
from fdc_tracking.plotting import plot_curve

RandomState = int | np.random.RandomState | None
_FILE_ONLY_BACKENDS = backend_registry.list_builtin(BackendFilter.NON_INTERACTIVE)


class DroppingCurve(BaseEstimator):
    """Cross-validated score against the size of random feature subsets.

    Parameters
    ----------
    estimator : str or estimator
        As for :func:`compute_curve`.
    ax : Axes, optional
        Where to draw. By default on ``fig``, or else on a new figure.
    feature_sizes : iterable, "auto" or "all"
        Fractions or counts of the features.
    groups, cv, scoring, n_jobs, pre_dispatch, max_minutes
        As for :func:`compute_curve`.
    logx : bool, default=False
    random_state : int, RandomState or None
        None takes a seed from numpy's global state.
    draws, units
        As for :class:`Dropping`.
    title : str, optional
        By default, ``name``.
    size : (width, height), optional
        Of the figure, in pixels.
    fig : Figure, optional
    force_model : bool, default=False
        Taken as Yellowbrick takes it. It changes nothing, since every kind of model is served.

    Attributes
    ----------
    curve_ : Curve
    feature_sizes_ : ndarray
        The sizes that were fitted.
    train_scores_, valid_scores_ : ndarray
        Sizes × folds, averaged over draws.
    train_scores_mean_, train_scores_std_, valid_scores_mean_, valid_scores_std_ : ndarray
        Across folds.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from fdc_tracking import DroppingCurve
    >>> visualizer = DroppingCurve(GaussianNB(), random_state=0).fit(*load_wine(return_X_y=True))
    >>> visualizer.feature_sizes_.tolist()
    [2, 5, 8, 11, 13]
    """

    _name: str | None = None

    def __init__(
        self,
        estimator: Estimator | str,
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
        max_minutes: float | None = None,
        units: Sequence[Any] | None = None,
        title: str | None = None,
        size: tuple[float, float] | None = None,
        fig: Figure | None = None,
        force_model: bool = False,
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
        self.max_minutes = max_minutes
        self.units = units
        self.title = title
        self.size = size
        self.fig = fig
        self.force_model = force_model

    @property
    def name(self) -> str:
        """The model's name, which is the default title."""
        if self._name or not isinstance(self.estimator, str):
            return self._name or name_of(self.estimator)
        return self.curve_.model.label if hasattr(self, "curve_") else self.estimator

    @name.setter
    def name(self, name: str) -> None:
        self._name = name

    @property
    def fig(self) -> Figure:
        """The figure that was given, or else that of ``ax``."""
        figure = self._given_fig or self.ax.get_figure(root=True)
        assert figure is not None
        return figure

    @fig.setter
    def fig(self, fig: Figure | None) -> None:
        self._given_fig = fig

    @property
    def ax(self) -> Axes:
        """The axes that were given, or the given figure's; else its own, made on first use."""
        if self._given_ax is None and self._given_fig is not None:
            return self._given_fig.gca()
        if self._given_ax is None and self._own_ax is None:
            self._own_ax: Axes | None = pyplot.subplots(layout="constrained")[1]
        return self._given_ax or self._own_ax  # type: ignore[return-value]

    @ax.setter
    def ax(self, ax: Axes | None) -> None:
        self._given_ax, self._own_ax = ax, None

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters as they were given, without opening a figure."""
        params = {"ax": self._given_ax, "fig": self._given_fig}
        names = [name for name in signature(DroppingCurve).parameters if name not in params]
        params = {name: getattr(self, name) for name in names} | params
        if deep and not isinstance(self.estimator, str):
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
            max_minutes=self.max_minutes,
            n_jobs=self.n_jobs,
            pre_dispatch=self.pre_dispatch,
        )
        scores = self.curve_.primary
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
        return plot_curve(self.curve_, self.ax, title=self.title or self.name, logx=self.logx)

    def set_title(self, title: str | None = None) -> None:
        """Title the plot. As in Yellowbrick, the ``title`` argument of the constructor wins."""
        if title := self.title or title:
            literal(self.ax.title).set_text(title)  # in place, so that it stays above the answer

    def finalize(self) -> Axes:
        """Size the figure. Titles, labels and the legend are drawn with the curve."""
        if self.size is not None:
            self.fig.set_size_inches(self.size[0] / self.fig.dpi, self.size[1] / self.fig.dpi)
        return self.ax

    def show(
        self, outpath: str | Path | None = None, clear_figure: bool = False, **kwargs: Any
    ) -> Axes:
        """Save the figure to ``outpath``, with ``savefig``'s keywords; or show it."""
        check_is_fitted(self, "curve_")
        self.finalize()
        if outpath is not None:
            self.fig.savefig(outpath, **kwargs)
        elif pyplot.get_backend().lower() not in _FILE_ONLY_BACKENDS:
            pyplot.show()
        if clear_figure:
            self.fig.clear()
        return self.ax


def dropping_curve(
    estimator: Estimator | str,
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
    """Fit and show a :class:`DroppingCurve` in one call.

    Parameters
    ----------
    estimator, feature_sizes, groups, ax, logx, cv, scoring, n_jobs, pre_dispatch, random_state
        As for :class:`DroppingCurve`.
    X, y : array-like
        The features and the target.
    show : bool, default=True
        False draws the figure without showing it.
    **options
        The keyword-only arguments of :class:`DroppingCurve`.

    Returns
    -------
    DroppingCurve

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from fdc_tracking import dropping_curve
    >>> X, y = load_iris(return_X_y=True)
    >>> dropping_curve(GaussianNB(), X, y, [2, 4], show=False).valid_scores_.shape
    (2, 5)
    """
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

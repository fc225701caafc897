"""Figures for Python: on a user's axes, or in a new pyplot window."""

from collections.abc import Callable

from matplotlib.axes import Axes

from fdc_tracking.analysis import Comparison, Pool, summarize
from fdc_tracking.curve import Curve
from fdc_tracking.plots import panels
from fdc_tracking.plots.style import Look, Style, StyleName, style_named
from fdc_tracking.plots.text import Entry, set_legend


def plot_curve(
    curve: Curve,
    ax: Axes | None = None,
    *,
    scorer: str | None = None,
    goal: float | None = None,
    title: str | None = None,
    logx: bool | None = None,
    style: StyleName = "screen",
) -> Axes:
    """Draw one scorer's curve and its answer.

    Parameters
    ----------
    curve : Curve
    ax : Axes, optional
        By default, those of a new pyplot figure.
    scorer : str, optional
        By default, the primary one.
    goal : float, optional
        A score of that scorer. The primary one's is by default the curve's own.
    title : str, optional
        By default, the model's name.
    logx : bool, optional
        By default, the values of x decide.
    style : {"screen", "paper"}, default="screen"
        "paper" is one column wide, and has no title or sentence.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from fdc_tracking import compute_curve, load_dataset, plot_curve
    >>> plot_curve(compute_curve(GaussianNB(), load_dataset("iris"))).get_xlabel()
    'Number of features'
    """
    curve, look = curve.for_scorer(scorer), Look(style_named(style), logx)
    summary, heading = summarize(curve, goal), curve.model.label if title is None else title
    height = panels.curve_height(curve, look.style)
    return _on(
        ax, look.style, height, lambda ax: panels.curve_panel(ax, curve, summary, heading, look)
    )


def plot_comparison(
    comparison: Comparison,
    ax: Axes | None = None,
    *,
    title: str | None = None,
    style: StyleName = "screen",
) -> Axes:
    """Overlay the validation means of compared curves.

    Parameters
    ----------
    comparison : Comparison
        From :func:`compare`.
    ax : Axes, optional
        By default, those of a new pyplot figure.
    title : str, optional
    style : {"screen", "paper"}, default="screen"

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB, MultinomialNB
    >>> from fdc_tracking import compare, compute_curve, load_dataset, plot_comparison
    >>> iris = load_dataset("iris")
    >>> curves = [compute_curve(model, iris) for model in (GaussianNB(), MultinomialNB())]
    >>> plot_comparison(compare(curves)).get_ylabel()
    'Accuracy'
    """
    look = Look(style_named(style))
    height = panels.comparison_height(comparison, look.style)
    return _on(
        ax,
        look.style,
        height,
        lambda ax: panels.comparison_panel(ax, comparison, title or "", look),
    )


def plot_pool(
    pool: Pool, ax: Axes | None = None, *, title: str | None = None, style: StyleName = "screen"
) -> Axes:
    """Draw pooled curves and their mean.

    Parameters
    ----------
    pool : Pool
        From :func:`pool`.
    ax : Axes, optional
        By default, those of a new pyplot figure.
    title : str, optional
    style : {"screen", "paper"}, default="screen"

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from fdc_tracking import compute_curve, load_dataset, plot_pool, pool
    >>> days = [load_dataset("spikes", n_neurons=4, seed=day) for day in range(3)]
    >>> plot_pool(pool([compute_curve(GaussianNB(), day) for day in days])).get_xlabel()
    'Number of features'
    """
    look = Look(style_named(style))
    height = panels.pool_height(pool, look.style)
    return _on(ax, look.style, height, lambda ax: panels.pool_panel(ax, pool, title or "", look))


def _on(ax: Axes | None, style: Style, height: float, draw: Callable[[Axes], list[Entry]]) -> Axes:
    if ax is not None:
        set_legend(ax, draw(ax))
        return ax
    from matplotlib import pyplot  # which picks a backend, so only when asked for a window

    own: Axes = pyplot.subplots(figsize=(style.width, height), layout="constrained")[1]
    set_legend(own, draw(own), style)
    return own

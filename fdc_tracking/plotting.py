"""Results shown in Python: on a user's axes, in a pyplot window, or in a notebook."""

from dataclasses import replace

from matplotlib.axes import Axes

from fdc_tracking.curve import Curve
from fdc_tracking.plots.figures import Panel, comparison_panel, lay_out
from fdc_tracking.plots.style import Look, StyleName, set_legend, style_named
from fdc_tracking.report.comparisons import Comparison, report_comparison, shared_axis
from fdc_tracking.report.curves import Summary, curve_panel, report_curve, summarize
from fdc_tracking.report.pools import Pool, mean_panel, report_pool


def plot_curve(
    curve: Curve,
    ax: Axes | None = None,
    *,
    scorer: str | None = None,
    goal: float | None = None,
    title: str | None = None,
    logx: bool | None = None,
    style: StyleName = "screen",
    train: bool | None = None,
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
        "paper" is one column wide, and has no title, sentence or forecast.
    train : bool, optional
        Whether to draw the training scores. By default, only in the style "screen".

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
    panel = curve_panel(summarize(curve.for_scorer(scorer), goal))
    return _draw(
        panel,
        ax,
        curve.model.label if title is None else title,
        Look(style_named(style), logx, train),
    )


def plot_comparison(
    comparison: Comparison,
    ax: Axes | None = None,
    *,
    title: str | None = None,
    style: StyleName = "screen",
    train: bool | None = None,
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
    train : bool, optional
        Whether to draw the training scores too.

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
    panel = comparison_panel(comparison, shared_axis(comparison.curves), comparison.verdicts[0])
    return _draw(panel, ax, title or "", Look(style_named(style), train=train))


def plot_pool(
    pool: Pool,
    ax: Axes | None = None,
    *,
    title: str | None = None,
    style: StyleName = "screen",
    train: bool | None = None,
) -> Axes:
    """Draw pooled curves and their mean or, for areas of one recording, their comparison.

    Parameters
    ----------
    pool : Pool
        From :func:`pool`.
    ax : Axes, optional
        By default, those of a new pyplot figure.
    title : str, optional
    style : {"screen", "paper"}, default="screen"
    train : bool, optional
        Whether to draw the training scores too.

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
    if pool.comparison:
        return plot_comparison(pool.comparison, ax, title=title, style=style, train=train)
    return _draw(mean_panel(pool), ax, title or "", Look(style_named(style), train=train))


def _draw(panel: Panel, ax: Axes | None, title: str, look: Look) -> Axes:
    style = look.style
    if ax is not None:
        set_legend(ax, panel.on(ax, title, look), style, may_grow=False)
        return ax
    from matplotlib import pyplot  # which picks a backend, so only when asked for a window

    figure = pyplot.figure(figsize=(style.width, panel.height(style)), layout="constrained")
    own = figure.add_subplot()
    set_legend(own, panel.on(own, title, look), style)
    lay_out(figure, style)
    return own


def as_html(result: Curve | Summary | Comparison | Pool) -> str:
    """Return what a notebook shows of a result: its sentences, its plot and its table."""
    if isinstance(result, Comparison):
        report = report_comparison(result)
    elif isinstance(result, Pool):
        report = report_pool(result)
    else:
        report = report_curve(summarize(result) if isinstance(result, Curve) else result)
    table = report.planning if isinstance(result, Summary) and report.planning else report.overview
    paragraphs = [*report.sentences[1:], *report.warnings, *report.advice]
    return replace(report.sections[0], paragraphs=paragraphs, table=table).as_html()

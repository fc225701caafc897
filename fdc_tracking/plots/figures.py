"""Whole figures: on a user's axes, or saved to files."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fdc_tracking.analysis import Comparison, Pool, Summary, summarize
from fdc_tracking.curve import Curve
from fdc_tracking.plots.each import draw_each, rows_shown
from fdc_tracking.plots.folds import MOST_ROWS, draw_folds, draw_ranking, draw_ranking_differences
from fdc_tracking.plots.frame import tidy
from fdc_tracking.plots.overlay import draw_differences, draw_overlay
from fdc_tracking.plots.pool import MOST_ROWS_NAMED, draw_members, draw_pool, has_lines
from fdc_tracking.plots.single import draw_curve
from fdc_tracking.plots.text import Entry, set_heading, set_legend

WIDTH, HEIGHT, ROW_HEIGHT = 9.0, 4.4, 0.34  # inches
DPI = 160
WITHOUT_A_LINE: dict[str, Callable[..., list[Entry]]] = {"each": draw_each, "none": draw_folds}


def plot_curve(
    curve: Curve,
    ax: Axes | None = None,
    *,
    scorer: str | None = None,
    goal: float | None = None,
    title: str | None = None,
    logx: bool | None = None,
) -> Axes:
    """Draw one scorer's curve and its answer.

    Parameters
    ----------
    curve : Curve
    ax : Axes, optional
        By default, those of a new pyplot figure.
    scorer : str, optional
        By default, the leading one.
    goal : float, optional
        A score of that scorer.
    title : str, optional
        By default, the model's name.
    logx : bool, optional
        By default, the values of x decide.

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
    curve = curve.led_by(scorer)
    summary, ax = summarize(curve, goal), ax or _new_axes(_panel_height(curve))
    _draw_panel(ax, curve, summary, curve.model.label if title is None else title, logx)
    return ax


def plot_comparison(
    comparison: Comparison, ax: Axes | None = None, *, title: str | None = None
) -> Axes:
    """Overlay the validation means of compared curves.

    Parameters
    ----------
    comparison : Comparison
        From :func:`compare`.
    ax : Axes, optional
        By default, those of a new pyplot figure.
    title : str, optional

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
    'accuracy'
    """
    ax = ax or _new_axes(_height(comparison))
    set_legend(ax, _draw_runs(ax, comparison, title))
    return ax


def plot_pool(pool: Pool, ax: Axes | None = None, *, title: str | None = None) -> Axes:
    """Draw pooled curves and their mean.

    Parameters
    ----------
    pool : Pool
        From :func:`pool`.
    ax : Axes, optional
        By default, those of a new pyplot figure.
    title : str, optional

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
    ax = ax or _new_axes(_pool_height(pool))
    tidy(ax)
    set_legend(ax, (draw_pool if has_lines(pool) else draw_members)(ax, pool))
    set_heading(ax, title or "", pool.sentences[0])
    return ax


def save_pool_plot(pool: Pool, folder: Path, title: str) -> None:
    figure = Figure((WIDTH, _pool_height(pool)), layout="constrained")
    plot_pool(pool, figure.subplots(), title=title)
    _save(figure, folder, "curve")


def _pool_height(pool: Pool) -> float:
    rows = 0 if has_lines(pool) else min(len(pool.curves), MOST_ROWS_NAMED)
    return max(HEIGHT, 1.6 + 0.2 * rows)


def save_curve_plot(curve: Curve, summaries: Sequence[Summary], folder: Path, title: str) -> None:
    """Write ``curve.png`` and ``curve.svg``, with a panel for each scorer's summary."""
    height = _panel_height(curve) * (1 + 0.8 * (len(summaries) - 1))
    figure = Figure((WIDTH, height), layout="constrained")
    panels = figure.subplots(len(summaries), squeeze=False)[:, 0]
    for ax, summary in zip(panels, summaries, strict=True):
        _draw_panel(ax, curve.led_by(summary.scorer), summary, title * (ax is panels[0]), None)
    _save(figure, folder, "curve")


def save_comparison_plot(
    comparison: Comparison, folder: Path, *, stem: str = "curve", title: str | None = None
) -> None:
    """Write ``<stem>.png`` and ``<stem>.svg``: the overlay and, where paired, the differences."""
    figure = Figure((WIDTH, _height(comparison)), layout="constrained")
    if comparison.differences.empty:
        plot_comparison(comparison, figure.subplots(), title=title)
    elif _is_unswept(comparison):
        figure.set_figwidth(1.25 * WIDTH)
        scores, differences = figure.subplots(1, 2, sharey=True, width_ratios=(2, 1))
        draw_ranking_differences(differences, comparison)
        set_legend(differences, _draw_runs(scores, comparison, title))
        tidy(differences)
    else:
        figure.set_figheight(1.45 * HEIGHT)
        scores, differences = figure.subplots(2, sharex=True, height_ratios=(2, 1))
        plot_comparison(comparison, scores, title=title).set_xlabel("")
        draw_differences(differences, comparison)
        tidy(differences)
    _save(figure, folder, stem)


def _draw_panel(ax: Axes, curve: Curve, summary: Summary, title: str, logx: bool | None) -> None:
    tidy(ax)
    draw = WITHOUT_A_LINE.get(curve.axis.role, partial(draw_curve, logx=logx))
    set_legend(ax, draw(ax, curve, summary))
    set_heading(ax, title, summary.sentence)


def _draw_runs(ax: Axes, comparison: Comparison, title: str | None) -> list[Entry]:
    tidy(ax)
    set_heading(ax, title or "", comparison.verdicts[0])
    return (draw_ranking if _is_unswept(comparison) else draw_overlay)(ax, comparison)


def _is_unswept(comparison: Comparison) -> bool:
    return not comparison.curves[comparison.leader].axis.is_swept


def _panel_height(curve: Curve) -> float:
    return max(HEIGHT, 1.6 + 0.22 * rows_shown(curve)) if curve.axis.role == "each" else HEIGHT


def _height(comparison: Comparison) -> float:
    if _is_unswept(comparison):
        return 2.2 + ROW_HEIGHT * min(len(comparison.curves), MOST_ROWS)
    return HEIGHT


def _new_axes(height: float) -> Axes:
    from matplotlib import pyplot  # which picks a backend, so only when asked for a window

    return pyplot.subplots(figsize=(WIDTH, height), layout="constrained")[1]


def _save(figure: Figure, folder: Path, stem: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    # Text stays text in the SVG, so it can be edited and its viewer can supply any script.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": stem}), warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", r"Glyph \d+ .* missing from|Matplotlib currently does not"
        )
        figure.savefig(folder / f"{stem}.png", dpi=DPI)
        figure.set_layout_engine("none")  # one layout serves both files
        figure.savefig(folder / f"{stem}.svg", metadata={"Date": None})

"""Whole figures: on a user's axes, or saved to files."""

import warnings
from dataclasses import replace
from pathlib import Path

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fdc_tracking.analysis import Comparison, summarize
from fdc_tracking.curve import Curve
from fdc_tracking.plots.folds import MOST_ROWS, draw_folds, draw_ranking, draw_ranking_differences
from fdc_tracking.plots.frame import tidy
from fdc_tracking.plots.overlay import draw_differences, draw_overlay
from fdc_tracking.plots.single import draw_curve
from fdc_tracking.plots.text import Entry, set_heading, set_legend

WIDTH, HEIGHT, ROW_HEIGHT = 9.0, 4.4, 0.34  # inches
DPI = 160


def plot_curve(
    curve: Curve,
    ax: Axes | None = None,
    *,
    scorer: str | None = None,
    goal: float | None = None,
    title: str | None = None,
    logx: bool | None = None,
) -> Axes:
    """Draw one scorer's curve and its answer, on ``ax`` or else on a new pyplot figure.

    ``goal`` is a score of that scorer. ``logx=None`` lets the grid decide.
    """
    curve = replace(curve, scores={scorer or curve.scorer: curve.scores_of(scorer)})
    summary = summarize(curve, goal)
    ax = ax or _new_axes(HEIGHT)
    tidy(ax)
    if curve.kind == "none":
        set_legend(ax, draw_folds(ax, curve, summary))
    else:
        set_legend(ax, draw_curve(ax, curve, summary, logx))
    set_heading(ax, curve.model.label if title is None else title, summary.sentence)
    return ax


def plot_comparison(
    comparison: Comparison, ax: Axes | None = None, *, title: str | None = None
) -> Axes:
    """Overlay the runs' validation means, on ``ax`` or else on a new pyplot figure."""
    ax = ax or _new_axes(_height(comparison))
    set_legend(ax, _draw_runs(ax, comparison, title))
    return ax


def save_curve_plot(
    curve: Curve, folder: Path, *, goal: float | None = None, title: str | None = None
) -> None:
    """Write ``curve.png`` and ``curve.svg``, with a panel per scorer. ``goal`` is the first's."""
    figure = Figure((WIDTH, HEIGHT + 0.8 * HEIGHT * (len(curve.scores) - 1)), layout="constrained")
    first, *others = figure.subplots(len(curve.scores), squeeze=False).flat
    plot_curve(curve, first, goal=goal, title=title)
    for ax, scorer in zip(others, list(curve.scores)[1:], strict=True):
        plot_curve(curve, ax, scorer=scorer, title="")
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


def _draw_runs(ax: Axes, comparison: Comparison, title: str | None) -> list[Entry]:
    tidy(ax)
    set_heading(ax, title or "", comparison.verdicts[0])
    return (draw_ranking if _is_unswept(comparison) else draw_overlay)(ax, comparison)


def _is_unswept(comparison: Comparison) -> bool:
    return comparison.curves[comparison.leader].kind == "none"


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

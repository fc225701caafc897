"""Charts of several curves: overlaid, ranked, pooled, or as a heat map."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.patches import Rectangle

from fdc_tracking.analysis.comparison import Grid, Ranking
from fdc_tracking.analysis.intervals import usual_half_width
from fdc_tracking.analysis.pooling import MeanCurve
from fdc_tracking.curve import Curve
from fdc_tracking.curve.formatting import format_score
from fdc_tracking.plots import frame
from fdc_tracking.plots.frame import (
    BLACK,
    BLUE,
    COLOURS,
    GREY,
    ORANGE,
    PALE,
    SKY,
    VERMILION,
    XAxis,
    finite,
    limits_without_outliers,
    lowest_difference_shown,
    lowest_shown,
)
from fdc_tracking.plots.style import (
    SMALL,
    Entry,
    Look,
    Style,
    literal,
    name_rows,
    set_labels,
    wrapped,
)
from fdc_tracking.wording import number, plural

DIFFERENCE_LABEL = "Difference from leader\n(95% interval)"
MARKERS = "os^Dv<P"
MOST_BANDS = 3  # more would hide each other
DODGE = 0.07  # between the runs within one category
MOST_RUNS_RANKED = 25
MOST_NAMED = 6  # curves with a colour of their own
MOST_MEMBERS_NAMED = 40
FEWEST_FOR_A_BAND = 3  # that of two would hide them both
MOST_GRID_ROWS_NAMED = 25
BESIDE_CELLS = 1.1  # inches, for the labels of a heat map and its colour bar


def shared_baseline(curves: Sequence[Curve]) -> float | None:
    """Return the baseline, unless the runs have different ones."""
    baselines = np.array([curve.primary.baseline for curve in curves], dtype=float)
    return float(baselines[0]) if np.allclose(baselines, baselines[0], atol=0) else None


def draw_overlay(ax: Axes, comparison: Ranking, axis: XAxis, look: Look) -> list[Entry]:
    """Draw the runs' means on one chart."""
    curves = list(comparison.curves.values())
    frame.set_x_axis(ax, axis)
    entries: list[Entry] = []
    spreads: list[Entry] = []
    trained: list[Entry] = []
    drawn = []
    for rank, label, shift, style in _styled(comparison, axis):
        curve = comparison.curves[label]
        x, order = axis.place(curve.x)
        # A mean over some of the folds cannot be held against one over all of them.
        mean = np.where(curve.primary.complete(), curve.primary.mean(), np.nan)[order]
        shown = curve.metric.shown
        (line,) = ax.plot(x + shift, shown(finite(mean)), label=label, **style)
        drawn.append((x + shift, mean))
        if rank < len(COLOURS):
            entries.append((line, label))
            trained += _training(ax, curve, axis, shift, style, look)
        elif rank == len(COLOURS):
            rest = len(curves) - rank
            entries.append((line, label if rest == 1 else f"{rest} other runs"))
        if len(curves) <= MOST_BANDS and curve.n_folds > 1:
            low, high = np.where(curve.primary.complete(), frame.interval(curve), np.nan)[:, order]
            band = frame.band(ax, axis, x + shift, shown(low), shown(high), style["color"])
            spreads.append((band, frame.interval_label(look.style)))
    baseline = shared_baseline(curves)
    leader = comparison.first
    tuning = leader.axis.is_setting
    entries += (
        trained[:1]
        + spreads[:1]
        + frame.reference_lines(ax, leader, baseline, comparison.goal, look.style, close_up=tuning)
    )
    x, means = np.concatenate(drawn, axis=1)
    others = np.array([baseline, comparison.goal], dtype=float)
    entries += frame.cut_off_outliers(ax, leader, x, means, others, lowest_shown(leader))
    set_labels(ax, axis.label, frame.score_label(leader))
    return entries


def _training(
    ax: Axes, curve: Curve, axis: XAxis, shift: float, style: dict[str, Any], look: Look
) -> list[Entry]:
    """Draw the training scores of one of several curves in its colour, if they are asked for."""
    if not (look.train and curve.rows.has_training_scores):
        return []
    x, order = axis.place(curve.x)
    marks = {"linestyle": ":"} | frame.line_style(axis, len(x), style["marker"])
    scores = curve.metric.shown(curve.primary.mean("train"))[order]
    return [frame.training(ax, x + shift, scores, marks, style["color"])]


def draw_differences(ax: Axes, comparison: Ranking, axis: XAxis) -> None:
    """Draw each run's difference from the leader."""
    leader = comparison.first
    shown = leader.metric.shown
    frame.set_x_axis(ax, axis)
    ax.axhline(0, color=COLOURS[0], linewidth=1.2)
    by_run = dict(list(comparison.differences.groupby("run")))
    drawn, ends = [], [np.zeros(1)]
    for rank, label, shift, style in _styled(comparison, axis):
        if label not in by_run:
            continue
        x, order = axis.place(by_run[label]["x"].tolist())
        mean, low, high = by_run[label][["difference", "low", "high"]].to_numpy()[order].T
        ax.plot(x + shift, shown(finite(mean)), label=label, **style)
        drawn.append((x + shift, mean))
        if rank < len(COLOURS):
            frame.band(ax, axis, x + shift, shown(low), shown(high), style["color"])
            ends.append(low)
    lowest = lowest_difference_shown(leader)
    x, means = np.concatenate(drawn, axis=1)
    frame.cut_off_outliers(ax, leader, x, means, np.concatenate(ends), lowest)
    set_labels(ax, axis.label, "")
    ax.set_ylabel(DIFFERENCE_LABEL)


def _styled(comparison: Ranking, axis: XAxis) -> Iterator[tuple[int, str, float, dict[str, Any]]]:
    """Yield each run's rank, label, sideways shift and style. Past the best few they are grey."""
    named = min(len(comparison.curves), len(COLOURS))
    for rank, label in enumerate(comparison.ranking["run"]):
        n_points = len(comparison.curves[label].x)
        if rank < named:
            style = frame.line_style(axis, n_points, MARKERS[rank])
            style |= {"color": COLOURS[rank], "linewidth": 1.4, "zorder": 3 - rank / 10}
        else:
            style = frame.line_style(
                axis, n_points, "." if axis.categorical or n_points == 1 else ""
            )
            style |= {"color": PALE, "linewidth": 0.7, "zorder": 1}
        shift = DODGE * (min(rank, named) - (named - 1) / 2) if axis.categorical else 0.0
        yield rank, label, shift, style


def draw_ranking(ax: Axes, comparison: Ranking, look: Look) -> list[Entry]:
    """Draw runs without a curve: a row each, so that long names can be read."""
    labels = comparison.ranking["run"].tolist()
    curves = [comparison.curves[label] for label in labels[:MOST_RUNS_RANKED]]
    by_fold = [curve.primary.by_fold()[0] for curve in curves]
    rows = np.arange(len(curves))
    scores, row_of = np.concatenate(by_fold), np.repeat(rows, [len(folds) for folds in by_fold])
    means = finite(np.array([curve.primary.mean()[0] for curve in curves]))
    leader, shown = curves[0], curves[0].metric.shown
    spreads = frame.error_bars(
        leader, *np.abs(np.hstack([frame.interval(c) for c in curves]) - means)
    )
    (dots,) = ax.plot(shown(finite(scores)), row_of + 0.2, "o", c=SKY, ms=3.5, label="folds")
    bars = ax.errorbar(
        shown(means), rows, xerr=spreads, fmt="D", color=BLUE, markersize=5, capsize=2
    )
    entries: list[Entry] = [(bars.lines[0], "mean")]
    if any(curve.n_folds > 1 for curve in curves):
        by = curves[0].rows.pooled_by
        interval = frame.interval_label(
            look.style, f"across {plural(by)}" if by else "on new trials"
        )
        entries = [(bars.lines[0], f"mean, {interval}"), (dots, f"one {by or 'fold'}")]
    if look.train and (at := [row for row in rows if curves[row].rows.has_training_scores]):
        train = np.array([curves[row].primary.mean("train")[0] for row in at])
        entries.append(frame.training(ax, shown(train), np.array(at), frame.LONE_SQUARES, ORANGE))
    baseline = shared_baseline(curves)
    entries += frame.reference_lines(
        ax, leader, baseline, comparison.goal, look.style, close_up=True, upright=True
    )
    values = np.array([*scores, baseline, comparison.goal], dtype=float)
    if limits := limits_without_outliers(values, lowest_shown(leader)):
        ax.set_xlim(frame.shown_limits(leader, limits))
        _name_outliers(ax, leader, means, limits[0])
    name_rows(ax, rows, labels[:MOST_RUNS_RANKED], 2, look.style)
    ax.set_ylim(len(rows) - 0.4, -0.6)
    selection = f"The best {len(curves)} of {len(labels)} runs" if len(labels) > len(curves) else ""
    set_labels(ax, frame.score_label(curves[0]), selection)
    return entries


def draw_ranking_differences(ax: Axes, comparison: Ranking) -> None:
    table = comparison.ranking.head(MOST_RUNS_RANKED)
    means, low, high = (finite(table[k].to_numpy()) for k in ("difference", "low", "high"))
    ax.axvline(0, color=GREY, linewidth=0.8)
    leader, rows = comparison.first, np.arange(len(table))
    shown, lowest = leader.metric.shown(means), lowest_difference_shown(leader)
    ax.errorbar(shown, rows, xerr=high - means, fmt="o", c=BLACK, ms=4, capsize=2)
    ends = np.concatenate([[0], means, low, np.where(low >= lowest, high, np.nan)])
    if limits := limits_without_outliers(ends, lowest):
        ax.set_xlim(frame.shown_limits(leader, limits))
    ax.tick_params(labelleft=False)
    ax.set_xlabel(DIFFERENCE_LABEL)


def _name_outliers(ax: Axes, leader: Curve, means: np.ndarray, lowest: float) -> None:
    style: dict[str, Any] = {"transform": ax.get_yaxis_transform(), "size": SMALL, "color": GREY}
    at, text, side = (0.99, "{} →", "right") if leader.metric.is_error else (0.01, "← {}", "left")
    for row in np.flatnonzero(means < lowest):
        ax.text(
            at,
            float(row),
            text.format(format_score(leader, means[row])),
            ha=side,
            va="bottom",
            **style,
        )


def has_lines(pool: MeanCurve) -> bool:
    return pool.first.axis.is_swept and pool.first.axis.reference_x is None


def draw_pool(ax: Axes, pool: MeanCurve, axis: XAxis, look: Look) -> list[Entry]:
    """Draw the members' curves and their mean."""
    count = len(pool.curves)
    frame.set_x_axis(ax, axis)
    entries: list[Entry] = []
    trained: list[Entry] = []
    drawn = []
    for at, (label, curve) in enumerate(pool.curves.items()):
        x, order = axis.place(curve.x)
        mean = np.where(curve.primary.complete(), curve.primary.mean(), np.nan)[order]
        style = frame.line_style(axis, len(x), "." if axis.categorical or len(x) == 1 else "")
        style |= {"color": PALE, "linewidth": 0.8}
        if count <= MOST_NAMED:
            style = frame.line_style(axis, len(x), MARKERS[at]) | {"color": COLOURS[at]}
        (line,) = ax.plot(x, curve.metric.shown(finite(mean)), label=label, **style)
        drawn.append((x, mean))
        trained += _training(ax, curve, axis, 0, style, look)
        if count <= MOST_NAMED or not entries:
            entries.append((line, label if count <= MOST_NAMED else f"each {pool.by}"))
    entries += trained[:1] + _mean(ax, pool, axis, BLACK if count <= MOST_NAMED else BLUE, look)
    baseline = _mean_baseline(pool)
    close_up = pool.first.axis.is_setting
    entries += frame.reference_lines(
        ax, pool.first, baseline, pool.goal, look.style, close_up=close_up
    )
    x, means = np.concatenate(drawn, axis=1)
    others = np.array([baseline, pool.goal], dtype=float)
    entries += frame.cut_off_outliers(ax, pool.first, x, means, others, lowest_shown(pool.first))
    set_labels(ax, axis.label, frame.score_label(pool.first))
    return entries


def _mean(ax: Axes, pool: MeanCurve, axis: XAxis, colour: str, look: Look) -> list[Entry]:
    x, order = axis.place(pool.points["x"].tolist())
    points, shown = pool.points.iloc[order], pool.first.metric.shown
    of_all = (points["curves"] == len(pool.curves)).to_numpy()
    mean, low, high = (
        shown(np.where(of_all, points[name], np.nan)) for name in ("mean", "low", "high")
    )
    style: dict[str, Any] = {"color": colour, "linewidth": 2, "zorder": 4}
    marks = frame.line_style(axis, len(x), "o")
    entries: list[Entry] = [(ax.plot(x, mean, label="mean", **style, **marks)[0], "mean")]
    if len(pool.curves) >= FEWEST_FOR_A_BAND:
        entries.append((frame.band(ax, axis, x, low, high, colour), _interval_label(pool, look)))
    if pool.first.axis.is_count and pool.members["x"].nunique() > 1:
        ends = np.array([pool.low, pool.high], dtype=float)
        at, lengths = (
            pool.members["x"].mean(),
            frame.error_bars(pool.first, *np.abs(ends - pool.mean)),
        )
        spread = lengths if len(pool.curves) >= FEWEST_FOR_A_BAND else None
        bars = ax.errorbar(at, shown(pool.mean), spread, fmt="D", c=BLACK, capsize=3, zorder=5)
        entries.append(
            (
                bars.lines[0],
                f"mean at their largest sizes, {frame.figure_text(pool.as_curve(), pool.mean)}",
            )
        )
    return entries


def draw_members(ax: Axes, pool: MeanCurve, look: Look) -> list[Entry]:
    """Draw a pool without a curve: a row for each member."""
    rows, scores = np.arange(len(pool.members)), finite(pool.members["score"].to_numpy(float))
    shown = pool.first.metric.shown
    (dots,) = ax.plot(shown(scores), rows, "o", color=BLACK, markersize=4, zorder=3)
    line = ax.axvline(shown(pool.mean), color=BLUE, linewidth=1.6, label="mean")
    entries: list[Entry] = [
        (dots, f"each {pool.by}"),
        (line, f"mean, {frame.figure_text(pool.as_curve(), pool.mean)}"),
    ]
    if look.train and pool.first.rows.has_training_scores:
        train = shown(pool.members["train"].to_numpy(float))
        entries.append(frame.training(ax, train, rows.astype(float), frame.LONE_SQUARES, ORANGE))
    if pool.low is not None and pool.high is not None and len(rows) >= FEWEST_FOR_A_BAND:
        band = ax.axvspan(shown(pool.low), shown(pool.high), color=BLUE, alpha=0.17, linewidth=0)
        entries.append((band, _interval_label(pool, look)))
    baseline = _mean_baseline(pool)
    entries += frame.reference_lines(
        ax, pool.first, baseline, pool.goal, look.style, close_up=False, upright=True
    )
    named = rows[:: -(-len(rows) // MOST_MEMBERS_NAMED)]
    name_rows(ax, named, pool.members["run"][named], frame.lines_for_a_name(len(rows)), look.style)
    ax.set_ylim(len(rows) - 0.4, -0.6)
    set_labels(ax, frame.score_label(pool.first), "")
    return entries


def _mean_baseline(pool: MeanCurve) -> float | None:
    return pool.as_curve().primary.baseline


def _interval_label(pool: MeanCurve, look: Look) -> str:
    return frame.interval_label(look.style, f"across {plural(pool.by)}")


def heat_map_height(grid: Grid, style: Style) -> float:
    return max(style.height, 1.5 + 0.32 * style.scale * min(len(grid.rows), MOST_GRID_ROWS_NAMED))


def draw_heat_map(ax: Axes, grid: Grid, style: Style) -> Axes:
    """Draw the best score of each job, lighter for better, and return the colour bar's axes."""
    metric, scores = grid.leader.metric, frame.finite(grid.scores)
    shown = metric.shown(scores)
    inside = shown[scores >= lowest_shown(grid.leader)]
    norm = Normalize(inside.min(), inside.max()) if len(inside) else Normalize()
    colours = colormaps["cividis_r" if metric.is_error else "cividis"].with_extremes(bad="white")
    edges = (np.arange(len(values) + 1) - 0.5 for values in (grid.columns, grid.rows))
    cells = ax.pcolormesh(*edges, shown, cmap=colours, norm=norm)
    bar = ax.figure.colorbar(cells, ax=ax)
    literal(bar.ax.set_ylabel(wrapped(frame.score_label(grid.leader), 28)))
    outline = {"fill": False, "edgecolor": VERMILION, "linewidth": 3 * style.scale, "zorder": 4}
    for row, column in grid.best:
        corner = (column - 0.5, row - 0.5)
        ax.add_patch(Rectangle(corner, 1, 1, label="best", clip_on=False, **outline))  # type: ignore[arg-type]
    named = range(0, len(grid.rows), -(-len(grid.rows) // MOST_GRID_ROWS_NAMED))
    name_rows(ax, named, [grid.rows[at] for at in named], 2, style)
    names = "\n".join(label.get_text() for label in ax.get_yticklabels()).splitlines()
    margin = usual_half_width(grid.leader)
    figures = [number(score, digits=3, margin=margin) for score in shown.ravel()]
    letters = max(map(len, names)) + len(grid.columns) * (max(map(len, figures)) + 0.5)
    has_room = len(named) == len(grid.rows)
    has_room &= letters * 0.64 * style.small_text / 72 < style.width - BESIDE_CELLS
    for (at, score), figure in zip(np.ndenumerate(shown), figures, strict=True):
        is_best, is_light = at in grid.best, sum(colours(norm(score))[:3]) > 1.5
        if has_room or is_best:
            text = "-" if np.isnan(score) else figure
            if is_best:
                text = f"★\n{text}" if has_room else "★"
            ax.text(
                at[1],
                at[0],
                text,
                color="black" if is_light or np.isnan(score) else "white",
                size=SMALL,
                weight="bold" if is_best else "normal",
                ha="center",
                va="center",
            )
    frame.set_x_axis(ax, XAxis("", "linear", grid.columns, categorical=True))
    set_labels(ax, grid.keys[1], grid.keys[0])
    return bar.ax

"""The best score of each job, over two swept keys."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.patches import Rectangle

from fdc_tracking.analysis.grid import Grid
from fdc_tracking.analysis.prose.wording import number
from fdc_tracking.plots import frame
from fdc_tracking.plots.frame import VERMILION
from fdc_tracking.plots.scales import XAxis, lowest_shown
from fdc_tracking.plots.style import Style
from fdc_tracking.plots.text import SMALL, literal, set_labels, wrapped

MOST_ROWS_NAMED = 25
CELL_WIDTH = 0.45  # inches that a figure needs


def heat_map_height(grid: Grid, style: Style) -> float:
    return max(style.height, 1 + 0.25 * style.scale * min(len(grid.rows), MOST_ROWS_NAMED))


def draw_heat_map(ax: Axes, grid: Grid, style: Style) -> Axes:
    """Lighter is better, in grey too. Returns the axes of the colour bar."""
    metric, scores = grid.leader.metric, frame.finite(grid.scores)
    shown = metric.shown(scores)
    tame = shown[scores >= lowest_shown(grid.leader)]
    norm = Normalize(tame.min(), tame.max()) if len(tame) else Normalize()
    colours = colormaps["cividis_r" if metric.is_error else "cividis"].with_extremes(bad="white")
    edges = (np.arange(len(values) + 1) - 0.5 for values in (grid.columns, grid.rows))
    cells = ax.pcolormesh(*edges, shown, cmap=colours, norm=norm)
    bar = ax.figure.colorbar(cells, ax=ax)
    literal(bar.ax.set_ylabel(wrapped(frame.score_label(grid.leader), 40)))
    outline = {"fill": False, "edgecolor": VERMILION, "linewidth": 3 * style.scale, "zorder": 4}
    for row, column in grid.best:
        corner = (column - 0.5, row - 0.5)
        ax.add_patch(Rectangle(corner, 1, 1, label="best", clip_on=False, **outline))  # type: ignore[arg-type]
    has_room = len(grid.columns) * CELL_WIDTH * style.scale < 0.7 * style.width
    has_room &= len(grid.rows) <= MOST_ROWS_NAMED
    for at, score in np.ndenumerate(shown):
        is_best, is_light = at in grid.best, sum(colours(norm(score))[:3]) > 1.5
        if has_room or is_best:
            text = "-" if np.isnan(score) else number(score, digits=3)
            ax.text(
                at[1],
                at[0],
                "\n".join(["★"] * is_best + [text] * has_room),
                color="black" if is_light or np.isnan(score) else "white",
                size=SMALL,
                weight="bold" if is_best else "normal",
                ha="center",
                va="center",
            )
    frame.set_x_axis(ax, XAxis("", "linear", grid.columns, categorical=True))
    named = range(0, len(grid.rows), -(-len(grid.rows) // MOST_ROWS_NAMED))
    ax.set_yticks(named, [wrapped(grid.rows[at], 24) for at in named])
    for tick in ax.get_yticklabels():
        literal(tick)
    set_labels(ax, grid.keys[1], grid.keys[0])
    return bar.ax

"""Figures of out-of-fold predictions: a confusion matrix, or decoded against true."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fdc_tracking.curve import FloatArray, Predictions
from fdc_tracking.plots.figures import finish
from fdc_tracking.plots.frame import BLACK, GREY, VERMILION, lines_for_a_name
from fdc_tracking.plots.style import SMALL, Look, literal, name_rows, set_labels, shortened

MOST_CLASSES_NAMED = 60
MOST_OUTPUTS_DRAWN = 4
MOST_TRACED_ROWS, MOST_DOTS = 600, 5000
WIDTH = 6.4  # inches, unless the style is narrower
BESIDE_CELLS = 1  # inches, for the y-axis' label and the recalls


def confusion_figure(counts: pd.DataFrame, title: str, look: Look) -> Figure:
    """Return the confusion matrix, shaded by each row's shares, with the recalls beside it."""
    style, count = look.style, len(counts)
    width, letter = min(style.width, WIDTH), 0.64 * style.small_text / 72  # inches
    figure = Figure((width, 0.85 * width), layout="constrained")
    ax, shares = figure.subplots(), counts.div(counts.sum(axis=1), axis=0).to_numpy()
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="none", aspect="auto")
    if count > MOST_CLASSES_NAMED:
        set_labels(ax, "Predicted class, by its place in confusion.csv", "True class")
    else:
        set_labels(ax, "Predicted", "True")
        lines = lines_for_a_name(count)
        name_rows(ax, range(count), map(str, counts.index), lines, style)
        longest = max(
            len(line) for each in ax.get_yticklabels() for line in each.get_text().split("\n")
        )
        cell = (width - BESIDE_CELLS - letter * longest) / len(counts.columns)
        is_upright = cell / letter < min(longest, 8)
        room = longest if is_upright else max(int(cell / letter), 1)
        names = shortened(map(str, counts.columns), room, lines)
        ax.set_xticks(range(len(names)), names, rotation=90 if is_upright else 0)
        ax.tick_params(labelsize=SMALL)
        for label in ax.get_xticklabels():
            literal(label)
        row_height = max(min(cell, 0.14 * width), 2.1 * letter * lines)
        figure.set_figheight(0.6 + count * row_height + letter * (longest if is_upright else 3))
        _write_cells(ax, counts, shares, cell / letter)
    finish(ax, style)
    ax.grid(visible=False)
    return figure


def _write_cells(ax: Axes, counts: pd.DataFrame, shares: FloatArray, letters: float) -> None:
    """Write the recalls, and the counts too if a cell has room for their ``letters``."""
    texts = counts.map(lambda value: f"{value:.0f}" if value >= 100 else f"{value:.3g}").to_numpy()
    if max(map(len, texts.ravel())) + 0.5 <= letters:
        for row, column in np.argwhere(shares > 0):
            colour = "white" if shares[row, column] > 0.6 else BLACK
            ax.text(column, row, texts[row, column], c=colour, ha="center", va="center", size=SMALL)
    beside: dict[str, Any] = {"transform": ax.get_yaxis_transform(), "size": SMALL}
    ax.text(1.03, -0.6, "Recall", va="bottom", **beside)
    for row, recall in enumerate(shares.diagonal()):
        ax.text(
            1.03, row, "no rows" if np.isnan(recall) else f"{recall:.2f}", va="center", **beside
        )


def decoded_figure(
    predictions: Predictions, target: str, is_trace: bool, title: str, look: Look
) -> Figure:
    """Return a chart for each of the first outputs: a trace over the rows, or else a scatter."""
    pairs = list(predictions.pairs().items())[:MOST_OUTPUTS_DRAWN]
    width = min(look.style.width, WIDTH)
    columns = 2 if len(pairs) > 1 and not is_trace and width > 4 else 1
    lines = -(-len(pairs) // columns)
    height = 0.6 + 1.9 * lines if is_trace else lines * max(0.6 * width if columns == 1 else 3, 2.6)
    figure = Figure((width, height), layout="constrained")
    for place, (name, (truth, decoded)) in enumerate(pairs, start=1):
        ax = figure.add_subplot(lines, columns, place)
        if is_trace:
            _draw_trace(ax, predictions, truth, decoded)
            set_labels(ax, "Row" if place == len(pairs) else "", name or target)
        else:
            step = -(-len(truth) // MOST_DOTS)
            dots: dict[str, Any] = {"color": VERMILION, "ms": 4, "alpha": 0.5, "mew": 0}
            is_image = len(truth) > MOST_TRACED_ROWS and not look.style.is_for_print  # a small file
            ax.plot(truth[::step], decoded[::step], ".", rasterized=is_image, **dots)
            ax.axline((truth.iloc[0],) * 2, slope=1, color=GREY, linewidth=1)
            set_labels(ax, f"True {name or target}", f"Decoded {name or target}")
        finish(ax, look.style)
    if is_trace:
        options = {"ncols": 2, "frameon": False, "fontsize": look.style.small_text}
        figure.legend(handles=figure.axes[0].lines, loc="outside upper right", **options)
    return figure


def _draw_trace(ax: Axes, predictions: Predictions, truth: pd.Series, decoded: pd.Series) -> None:
    rows = predictions.table["row"].drop_duplicates()[:MOST_TRACED_ROWS]
    # An angle jumps where it comes full circle, so no line joins its rows.
    marks: dict[str, Any] = {"ls": "none", "marker": ".", "ms": 3} if predictions.turn else {}
    ax.plot(rows, truth[rows.index], color=BLACK, linewidth=1.2, label="True", **marks)
    ax.plot(rows, decoded[rows.index], color=VERMILION, linewidth=0.8, label="Decoded", **marks)

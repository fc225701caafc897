"""Figures of out-of-fold predictions: a confusion matrix, or decoded against true."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fdc_tracking.curve import Predictions
from fdc_tracking.plots.figures import finish
from fdc_tracking.plots.frame import BLACK, GREY, VERMILION
from fdc_tracking.plots.style import SMALL, Look, literal, set_labels, wrapped

MOST_CLASSES_NAMED = 60
MOST_CLASSES_COUNTED = 12  # with a number in each cell
MOST_OUTPUTS_DRAWN = 4
MOST_TRACED_ROWS, MOST_DOTS = 600, 5000
WIDTH = 6.4  # inches, unless the style is narrower or there are many classes
NAME_WIDTH = 20  # letters


def confusion_figure(counts: pd.DataFrame, title: str, look: Look) -> Figure:
    """Return the confusion matrix, shaded by each row's shares, with the recalls beside it."""
    style, count = look.style, len(counts)
    width = min(style.width, max(WIDTH, 0.2 * count))
    figure = Figure((width, width * (0.5 if count < 5 else 0.85)), layout="compressed")
    ax, shares = figure.subplots(), counts.div(counts.sum(axis=1), axis=0).to_numpy()
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="nearest")
    size = min(SMALL * style.scale, 40 * width / count)
    if count <= MOST_CLASSES_COUNTED:
        for row, column in np.argwhere(shares > 0):
            value, colour = (
                counts.iloc[row, column],
                "white" if shares[row, column] > 0.6 else BLACK,
            )
            text = f"{value:.0f}" if value >= 100 else f"{value:.3g}"
            ax.text(column, row, text, color=colour, ha="center", va="center", size=SMALL)
    set_labels(ax, "Predicted", "True")
    finish(ax, style)
    ax.grid(visible=False)
    if count > MOST_CLASSES_NAMED:
        set_labels(ax, "Predicted class, by its place in confusion.csv", "True class")
        return figure
    names = [wrapped(str(name), NAME_WIDTH, lines=1) for name in counts.columns]
    fit_across = max(map(len, names)) * len(names) < 5 * width
    ax.set_xticks(range(len(names)), names, size=size, rotation=0 if fit_across else 90)
    ax.set_yticks(range(count), names[:count], size=size)
    for label in (*ax.get_xticklabels(), *ax.get_yticklabels()):
        literal(label)
    beside: dict[str, Any] = {"transform": ax.get_yaxis_transform(), "size": size}
    ax.text(1.03, -0.5, "Recall", va="bottom", **beside)
    for row, recall in enumerate(shares.diagonal()):
        ax.text(1.03, row, "-" if np.isnan(recall) else f"{recall:.2f}", va="center", **beside)
    return figure


def decoded_figure(
    predictions: Predictions, target: str, is_trace: bool, title: str, look: Look
) -> Figure:
    """Return a chart for each of the first outputs: a trace over the rows, or else a scatter."""
    pairs = list(predictions.pairs().items())[:MOST_OUTPUTS_DRAWN]
    width, columns = min(look.style.width, WIDTH), 1 if is_trace else min(len(pairs), 2)
    lines = -(-len(pairs) // columns)
    height = 0.1 + 0.3 * lines if is_trace else lines * (0.6 if columns == 1 else 0.48)
    figure = Figure((width, width * height), layout="constrained")
    for place, (name, (truth, decoded)) in enumerate(pairs, start=1):
        ax = figure.add_subplot(lines, columns, place)
        if is_trace:
            _draw_trace(ax, predictions, truth, decoded)
            set_labels(ax, "Row" if place == len(pairs) else "", name or target)
        else:
            step = -(-len(truth) // MOST_DOTS)
            ax.plot(truth[::step], decoded[::step], ".", color=VERMILION, ms=4, alpha=0.5, mew=0)
            ax.axline((truth.iloc[0],) * 2, slope=1, color=GREY, linewidth=1)
            set_labels(ax, f"True {name or target}", f"Decoded {name or target}")
        finish(ax, look.style)
    if is_trace:
        options = {"ncols": 2, "frameon": False, "fontsize": SMALL * look.style.scale}
        figure.legend(handles=figure.axes[0].lines, loc="outside upper right", **options)
    return figure


def _draw_trace(ax: Axes, predictions: Predictions, truth: pd.Series, decoded: pd.Series) -> None:
    rows = predictions.table["row"].drop_duplicates()[:MOST_TRACED_ROWS]
    # An angle jumps where it comes full circle, so no line joins its rows.
    marks: dict[str, Any] = {"ls": "none", "marker": ".", "ms": 3} if predictions.turn else {}
    ax.plot(rows, truth[rows.index], color=BLACK, linewidth=1.2, label="True", **marks)
    ax.plot(rows, decoded[rows.index], color=VERMILION, linewidth=0.8, label="Decoded", **marks)

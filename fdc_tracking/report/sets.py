"""The tables that name features."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fdc_tracking.curve import Curve, Subsets
from fdc_tracking.report.tables import MOST_TABLE_ROWS, TextTable, cell_text

MOST_ADDED_SHOWN = 3


def sets_table(curve: Curve, subsets: Subsets) -> pd.DataFrame:
    """For each size, what the named set has beyond the one before, and what it costs."""
    sizes = np.array(curve.x, dtype=int)
    added = np.split(subsets.kept(sizes[-1]), sizes[:-1])
    table = pd.DataFrame({"size": sizes, "score": curve.primary.mean()})
    table["adds"] = [[subsets.unit_names[unit] for unit in units] for units in added]
    return table.assign(cost=[subsets.cost(size) for size in sizes]) if subsets.costs else table


def with_sets(overview: TextTable, sets: pd.DataFrame) -> TextTable:
    """Each shown row says what has been added since the row above."""
    rows, pending, by_size = [], [], {row[0]: row for row in overview.rows}
    for entry in sets.to_dict("records"):
        pending += entry["adds"]
        if row := by_size.get(str(entry["size"])):
            names = ", ".join(
                pending[:MOST_ADDED_SHOWN] + ["..."] * (len(pending) > MOST_ADDED_SHOWN)
            )
            rows.append((*row, *([f"{entry['cost']:.10g}"] if "cost" in entry else []), names))
            pending = []
    header = (*overview.header, *(["cost"] if "cost" in sets else []), "adds")
    return replace(overview, header=header, rows=tuple(rows))


def each_overview(curve: Curve, table: pd.DataFrame) -> TextTable:
    shown, metric = table.head(MOST_TABLE_ROWS), curve.metric
    header = [curve.axis.noun, f"{metric.label} alone", "all without it", "loss"]
    scores = (metric.shown(shown[side]) for side in ("alone", "without"))
    cells = zip(shown["name"], *scores, shown["loss"], strict=True)
    rest = len(table) - len(shown)
    footnote = f"... and {rest} more in each.csv. " * (rest > 0)
    every = cell_text(metric.shown(float(curve.primary.mean()[-1])))
    footnote += f"With all, {metric.label} is {every}."
    return replace(TextTable.of(header, cells), footnote=footnote)

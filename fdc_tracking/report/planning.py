"""The planning table: a few round goals, and the sizes that each needs."""

from collections.abc import Sequence
from dataclasses import astuple, fields, replace

import pandas as pd

from fdc_tracking.analysis.needed import Need
from fdc_tracking.analysis.prose.wording import size_range
from fdc_tracking.curve import Curve
from fdc_tracking.report.tables import TextTable


def planning_table(needs: Sequence[Need]) -> pd.DataFrame:
    goal, *sizes = (field.name for field in fields(Need))
    table = pd.DataFrame(map(astuple, needs), columns=[goal, *sizes])
    return table.astype({goal: float} | dict.fromkeys(sizes, "Int64"))


def planning_overview(curve: Curve, needs: Sequence[Need]) -> TextTable:
    noun = curve.axis.noun
    columns: dict[str, Sequence[object]] = {
        f"for {curve.metric.label}": [f"{curve.metric.shown(need.goal):.12g}" for need in needs],
        f"{noun} needed": [need.needed for need in needs],
    }
    legend = []
    if any(need.needed_low for need in needs):
        columns["90% interval"] = [_interval(n.needed_low, n.needed_high) for n in needs]
        legend.append(f"The interval is for these {noun} on new trials.")
    if any(need.needed_safe for need in needs):
        columns["safe"] = [need.needed_safe for need in needs]
        legend.append("A safe size reaches the goal nine times in ten.")
    if any(need.new_needed_low for need in needs):
        columns[f"with new {noun}"] = [
            _interval(need.new_needed_low, need.new_needed_high) for need in needs
        ]
        columns["safe with new"] = [need.new_needed_safe for need in needs]
    table = TextTable.of(columns, zip(*columns.values(), strict=True))
    return replace(table, footnote=" ".join(legend))


def _interval(low: int | None, high: int | None) -> str | None:
    return size_range(low, high) if low else None
